"""Deletes each trust check in turn, and sees whether a test fails. It exits 1 if any can go unnoticed.

    python -m tests.mutation [PATH[:LINE]...] [--since REVISION] [--tests TEST...]

A check is a `raise` in a branch of the GUARDED files. In the REPORTING ones, it is also any call, `yield` or
`return` of something in a branch. The tests run once, to learn which of them reach each check. Those then run
again with that one statement skipped, until one fails. Each run is a fork of one pytest, so a test that
starts another Python reaches nothing there.
"""

import argparse
import ast
import builtins
import gc
import inspect
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from functools import cache, partial
from importlib import import_module
from importlib.machinery import SourceFileLoader
from itertools import groupby, pairwise
from pathlib import Path

import pytest

from tests import outside
from tests.outside import ROOT
from tests.services.guard import forbid_outside


def _within(folder, names):
    return [f"{folder}/{name}" for name in names.split()]


REPORTING = (
    "league/verifier/assurance",
    *_within("league/verifier", "verify.py verification.py *_check.py timing"),
    *_within("league/reader", "cautions.py chains.py private.py settling.py"),
    *_within("league/protocol", "chains.py claims.py decisions.py"),
)
GUARDED = (
    *REPORTING,
    *_within("ledger", "codec.py records.py note.py checkpoint.py receipt.py tiles.py parallel_checks.py"),
    *_within("ledger", "workers.py published.py publisher.py sources.py store_tables.py timelock"),
    *_within("ledger/anchors", "cosignature.py roots.py timestamp.py witness.py"),
    *_within("league", "protocol verifier reader/replay.py runner/rerun.py config/view_keys.py"),
    *_within("league", "entrant/remote/proofs.py entrant/remote/client.py entrant/identity.py"),
    *_within("league", "server/routes.py server/write_queue.py"),
)
TESTS = (
    *_within("tests", "ledger golden cli/test_hostile_folder.py cli/test_one_changed_byte.py"),
    *_within("tests", "cli/test_refusals.py league/config/test_season.py league/config/test_bundle.py"),
    *_within("tests/league", "protocol private verifier entrant server"),
    *_within("tests/league/auditor", "test_cautions.py test_rules_2.py"),
    *_within("tests/league/site", "test_cautions.py test_rules_2.py test_short_pages.py"),
    *_within("tests/league/operator", "test_unsealing.py test_corrections_and_rulings.py"),
    *_within("tests/league/runner", "test_seasons.py test_first_reading.py test_libraries.py"),
    *_within("tests/league/runner", "test_warmup.py test_side_data.py"),
    *_within("tests/league/store", "test_damage.py test_clock_check.py"),
    "tests/league/lab/test_entrant.py",
)
_RANDOM = _within("tests/league", "protocol/test_random_histories.py verifier/test_dishonest_operators.py")
_SHORTCUTS = {
    "league/protocol/claims.py": "return {}",
    "league/protocol/decisions.py": "return decision",
    "league/reader/cautions.py": "return rows",
    "league/reader/private.py": "return season.board",
    "league/verifier/price_check.py": "return len(pairs)",
}
"""These only save time, so no test can miss them."""
_HUNG_SECONDS = 120
_BRANCHES = ast.If | ast.match_case | ast.ExceptHandler | ast.For


def _files(paths):
    if gone := [path for path in paths if not any(ROOT.glob(path))]:
        sys.exit(f"There is no {gone[0]}. Give a path from the project's root.")
    found = (each for path in paths for each in ROOT.glob(path))
    return {file for each in found for file in (each.rglob("*.py") if each.is_dir() else [each])}


def _passes_on(statement, path):
    if isinstance(statement, ast.Return):
        idle = ("return", "return None", "return []", "return set()", _SHORTCUTS.get(path))
        return ast.unparse(statement) not in idle
    return isinstance(statement, ast.Expr | ast.AugAssign)


def _guarded(file, reports):
    """Turns each check into `if _is_kept("file:line"): check`. Also gives their names and their lines."""
    tree, path, checks = ast.parse(file.read_text("utf-8")), file.relative_to(ROOT).as_posix(), {}
    for branch in [node for node in ast.walk(tree) if isinstance(node, _BRANCHES)]:
        for body in (branch.body, getattr(branch, "orelse", [])):
            for place, each in enumerate(body):
                if isinstance(each, ast.Raise) or (reports and _passes_on(each, path)):
                    name = f"{path}:{each.lineno}"
                    checks[name] = range(getattr(branch, "pattern", branch).lineno, each.end_lineno + 1)
                    test = ast.Call(ast.Name("_is_kept", ast.Load()), [ast.Constant(name)], [])
                    body[place] = ast.copy_location(ast.If(test, [each], []), each)
    return compile(ast.fix_missing_locations(tree), file, "exec"), checks


def _changed(file, since):
    blame = subprocess.check_output(["git", "blame", "-s", f"^{since}", "--", file], cwd=ROOT)
    return {number for number, line in enumerate(blame.splitlines(), 1) if not line.startswith(b"^")}


def _words(*texts):
    return set(re.findall("[a-z]+", " ".join(texts).lower()))


@cache
def _words_of(item):
    return _words(item.nodeid, inspect.getsource(item.function))


def _likeliest_first(words, items):
    """A test that shares rare words with a check is likely to be about it."""
    shared = {item: words & _words_of(item) for item in items}
    counts = Counter(word for each in shared.values() for word in each)
    return sorted(items, key=lambda item: -sum(1 / counts[word] for word in shared[item]))


def _install(paths, since):
    """Imports the files with their checks guarded, and gives the words of each that was asked for."""
    codes, chosen, reporting, get_code = {}, {}, _files(REPORTING), SourceFileLoader.get_code
    for path, _, line in (each.partition(":") for each in paths):
        for file in sorted(_files([path])):
            codes[file], checks = _guarded(file, file in reporting)
            changed = _changed(file, since) if since else None
            text = file.read_text("utf-8").splitlines()
            chosen |= {
                name: _words(name, *(text[number - 1] for number in lines))
                for name, lines in checks.items()
                if (not line or name.endswith(f":{line}")) and (not since or changed.intersection(lines))
            }
    builtins._is_kept = lambda _: True
    SourceFileLoader.get_code = lambda loader, name: codes.get(Path(loader.path)) or get_code(loader, name)
    for file in codes:
        import_module(".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"))
    return chosen


def _forked(jobs):
    """Runs each job in a process of its own, on all cores. Yields their names and exit codes."""
    waiting, running = list(jobs)[::-1], {}
    while waiting or running:
        if waiting and len(running) < os.cpu_count():
            name = waiting.pop()
            if not (child := os.fork()):
                try:
                    os._exit(0 if jobs[name]() else 1)
                finally:
                    os._exit(2)
            running[child] = name
        else:
            child, status = os.wait()
            yield running.pop(child), os.waitstatus_to_exitcode(status)


def _passes(item, following):
    before = item.session.testsfailed
    item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
    return item.session.testsfailed == before


def _learn(items, log):
    for item, following in pairwise([*items, None]):
        reached, start = set(), time.monotonic()
        builtins._is_kept = lambda check, reached=reached: reached.add(check) or True
        passed = _passes(item, following)
        with log.open("a") as file:
            file.write(json.dumps([time.monotonic() - start, item.nodeid, passed, sorted(reached)]) + "\n")
    return True


def _survives(check, items):
    builtins._is_kept = check.__ne__
    items[0].config.option.maxfail = 1  # So that a failure tears down every fixture.
    for item, following in pairwise([*items, None]):
        signal.alarm(_HUNG_SECONDS)  # Without a time limit's check, its test never ends.
        if not _passes(item, following):
            return False
    return True


def _say(line):
    sys.stdout.write(f"{line}\n")
    sys.stdout.flush()


class _Mutation:
    """The pytest plugin that runs the collected tests."""

    def __init__(self, checks, log):
        self.checks, self.log, self.caught = checks, log, 0

    def pytest_report_teststatus(self):
        return "", "", ""

    def pytest_runtestloop(self, session):
        if session.testsfailed:
            raise session.Interrupted("some tests cannot be collected")
        gc.freeze()
        reaching, jobs = self._reaching(session.items), {}
        for check, words in self.checks.items():
            if tried := _likeliest_first(words, reaching[check]):
                jobs[check] = partial(_survives, check, tried)
            else:
                _say(f"{check} can be deleted: no test reaches it")
        for check, status in _forked(jobs):
            if status in (1, -signal.SIGALRM):
                self.caught += 1
            else:
                _say(f"{check} {'broke the run of its tests' if status else 'can be deleted'}")
        _say(f"A test failed for {self.caught} of {len(self.checks)} checks.")
        return True

    def _reaching(self, items):
        """By check, the tests that reach it, quickest first."""
        files = groupby(items, lambda item: item.path)
        for file, status in _forked({file: partial(_learn, list(its), self.log) for file, its in files}):
            if status:
                _say(f"{file} did not run to its end")
        reaching, named = defaultdict(list), {item.nodeid: item for item in items}
        for _, test, passed, checks in sorted(map(json.loads, self.log.read_text().splitlines())):
            if not passed:
                _say(f"{test} fails with every check in place, and is left out")
            for check in checks if passed else ():
                reaching[check].append(named[test])
        return reaching


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("paths", nargs="*", default=GUARDED)
    parser.add_argument("--since", help="only the checks that have changed since this revision")
    parser.add_argument("--tests", nargs="+", default=TESTS)
    asked = parser.parse_args()
    outside.has_node_modules = lambda: False  # The TypeScript verifier's second opinion is slow.
    forbid_outside()  # Without a check on redirects, a test could follow one.
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PYTEST_DEBUG_TEMPROOT"] = folder
        plugin = _Mutation(_install(asked.paths, asked.since), Path(folder, "reached"))
        quiet = ["-qq", "--tb=line", "--disable-warnings", "-o", "tmp_path_retention_policy=failed"]
        status = pytest.main([*quiet, *(f"--ignore={each}" for each in _RANDOM), *asked.tests], [plugin])
    return status or plugin.caught < len(plugin.checks)


if __name__ == "__main__":
    sys.exit(main())
