"""Leagues of 1,000 entrants over 50 and 500 rounds, about a million records, and a solo record of 1,000 days.

    python -m tests.benchmarks.scale [ROUNDS ...] [--keep FOLDER]

Every figure is a whole `league` command in a process of its own, beside a floor, a peer or the first release
from the same run. The floor is as many bare Ed25519 checks as the log has signatures, spread over all cores.
The first release comes from git's history, and works on its own copy of each league, with its own site.
`--keep` holds the built leagues for the next run. It exits with 1 if a target is missed.
"""

import argparse
import copy
import os
import pickle
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event
from nacl.bindings import crypto_sign_open
from nacl.signing import SigningKey

from league.store.access import read_league
from tests.benchmarks.crowd import Crowd
from tests.benchmarks.first_release import first_release

ENTRANTS, SOLO_DAYS = 1_000, 1_000
_TODAY = (Path(sys.executable).parent / "league",)
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def league(*arguments, program=_TODAY):
    """A small process starts the command, since a child's peak memory counts its parent's."""
    began = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", _PEAK, *program, *map(str, arguments)])
    return Cost(time.perf_counter() - began, int(peak) / (1e9 if sys.platform == "darwin" else 1e9 / 1024))


def bare_checks(count):
    key = SigningKey(bytes(32))
    signed, public = bytes(key.sign(bytes(400))), bytes(key.verify_key)
    for _ in range(count):
        crypto_sign_open(signed, public)


def floor(count):
    cores = os.cpu_count()
    with ProcessPoolExecutor(cores) as pool:
        began = time.perf_counter()
        list(pool.map(bare_checks, [count // cores] * cores))
        return time.perf_counter() - began


class Account(Aggregate):
    @event("Decided")
    def decide(self, number, weights):
        self.last = number, weights


def peers_replay(events, folder):
    """`eventsourcing` rebuilds as many aggregates from as many events. It checks no hash or rule."""
    env = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(folder / "peer.sqlite")}
    application, ids = Application(env=env), []
    for _ in range(ENTRANTS):
        account = Account()
        for number in range(events // ENTRANTS - 1):
            account.decide(number, [0.1] * 10)
        application.save(account)
        ids.append(account.id)
    began = time.perf_counter()
    for each in ids:
        application.repository.get(each)
    return time.perf_counter() - began


class Copy:
    """One release, with its own copy of a built league. Today's writer plays the rounds for both."""

    def __init__(self, program, built, root):
        self.program, self.root, self.crowd = program, root, copy.deepcopy(built)
        site = shutil.ignore_patterns("*.html", "*.css", "*.js", "site.json")
        self.folder = self.crowd.folder = shutil.copytree(built.folder, root / "league", ignore=site)
        self.public, self.key = self.folder / "public", built.key_file(root / "entrant.key")
        self.run("publish", self.folder)

    def run(self, *arguments):
        return league(*arguments, program=self.program)

    def commit(self, attempt):
        (weights := self.root / "weights.csv").write_text(f"asset,weight\nUSD,0.{attempt}\n")
        return self.run("commit", "decision", self.folder, weights, "--key", self.key).seconds

    def publish(self, number):
        """The time for one more round, and that of only replacing the files which that changed."""
        self.crowd.play([number], boards=False)
        began = time.time()
        seconds = self.run("publish", self.folder).seconds
        files = (each for each in self.public.rglob("*") if each.is_file() and each.stat().st_mtime > began)
        changed, draft = {each: (each.read_bytes(), each.stat()) for each in files}, self.root / "draft"
        began = time.perf_counter()
        for file, (data, _) in changed.items():
            draft.write_bytes(data)
            draft.replace(file)
        floor = time.perf_counter() - began
        for file, (_, was) in changed.items():
            os.utime(file, ns=(was.st_atime_ns, was.st_mtime_ns))
        return seconds, floor

    def gigabytes(self):
        return sum(each.stat().st_size for each in self.public.rglob("*") if each.is_file()) / 1e9


def copies(kept, first, scratch, entrants, rounds, unplayed, **rules):
    """Today's and the first release's. A league is built only if `kept` lacks it."""
    home = kept / f"{entrants}-by-{rounds}"
    if not (saved := home / "crowd.pickle").exists():
        shutil.rmtree(home, ignore_errors=True)
        crowd = Crowd(home / "league", entrants, rounds, **rules)
        for start in range(1, rounds - unplayed + 1, 25):
            crowd.play(range(start, min(start + 25, rounds - unplayed + 1)))
        saved.write_bytes(pickle.dumps(crowd))
    crowd = pickle.loads(saved.read_bytes())
    crowd.folder = home / "league"
    return Copy(_TODAY, crowd, scratch / "today"), Copy(first, crowd, scratch / "first")


def commit(both):
    """The best of five, taken in turns."""
    runs = [[each.commit(attempt) for each in both] for attempt in range(1, 6)]
    return dict(zip(("commit", "first commit"), map(min, zip(*runs, strict=True)), strict=True))


def verify(both, *others):
    """Medians of three, taken in turns, since a shared machine's speed drifts."""
    runs = [
        [*(part for each in both for part in each.run("verify", each.public)), *(one() for one in others)]
        for _ in range(3)
    ]
    names = ("verify", "memory", "first verify", "first memory", "floor")
    return dict(zip(names, map(statistics.median, zip(*runs, strict=True)), strict=False))


def finish(each, rounds):
    """Publishes the final board, and gives the size of the log."""
    each.run("publish", each.folder)
    with read_league(each.folder) as log:
        board = log.archive.board(log.state.season("crowd")[0].board.digest)
        assert (board.final, board.through_round) == (True, rounds)
        return log.head.size


def measure(both, rounds):
    """Plays the last three rounds, with the commands that an operator and a mirror would run."""
    today, found = both[0], {}
    follow = ("follow", today.public, today.root / "mirror")
    today.run(*follow)
    runs = [[part for each in both for part in each.publish(rounds - 2)]]
    found |= {"follow": today.run(*follow).seconds} | commit(both)
    runs += [[part for each in both for part in each.publish(rounds - 1)]]
    found |= dict(zip(("publish", "files", "first publish"), map(min, zip(*runs, strict=True)), strict=False))
    for each in both:
        each.crowd.play([rounds], last=True, boards=False)
        each.run("reveal", "decision", each.folder, "--key", each.key)
        found["records"] = finish(each, rounds)
    signatures = found["records"] - ENTRANTS * rounds - 1
    found |= verify(both, lambda: floor(signatures))
    found |= {"size": today.gigabytes(), "first size": both[1].gigabytes(), "signatures": signatures}
    return found | {"peer": peers_replay(found["records"], today.root)}


def measure_solo(both):
    for each in both:
        each.crowd.play([SOLO_DAYS], last=True, boards=False)
        finish(each, SOLO_DAYS)
    return verify(both)


_ROWS = {
    "records": "records",
    "signatures": "signatures",
    "verify": "verify, seconds",
    "first verify": "  the first release",
    "floor": "  a bare check for each signature",
    "peer": "  eventsourcing's replay",
    "memory": "verify's peak memory, GB",
    "first memory": "  the first release",
    "publish": "publish one more round, seconds",
    "first publish": "  the first release",
    "files": "  only replacing its files",
    "commit": "commit decision, seconds",
    "first commit": "  the first release",
    "follow": "follow one more round, seconds",
    "size": "public/, GB",
    "first size": "  the first release",
}


def targets(found, solo, smallest):
    """Each as its label, its value, and the most that it may be."""
    yield "solo verify / the first release's", solo["verify"] / solo["first verify"], 1 / 3
    for rounds, each in found.items():
        for label, value, most in [
            ("verify / its floor", each["verify"] / each["floor"], 3),
            ("verify's memory, GB", each["memory"], 1),
            ("publish / the first release's", each["publish"] / each["first publish"], 1 / 4),
            ("commit / the first release's", each["commit"] / each["first commit"], 1 / 2),
            ("commit / commit at 1,000 records", each["commit"] / smallest["commit"], 2),
            ("public/, GB", each["size"], 0.8),
        ]:
            yield f"{rounds} rounds: {label}", value, most
    if (few := min(found)) < (many := max(found)):
        for name, most in (("verify", 1.1 * many / few), ("publish", 2), ("follow", 2)):
            yield f"{name} at {many} rounds / at {few}", found[many][name] / found[few][name], most


def report(found, solo, smallest):
    columns = {f"{rounds} rounds": each for rounds, each in found.items()}
    columns |= {"solo": solo, "10 entrants": smallest}
    print(" " * 36, *(f"{name:>12}" for name in columns))
    for key, label in _ROWS.items():
        form = "12," if key in ("records", "signatures") else "12.2f"
        cells = (format(each[key], form) if key in each else " " * 12 for each in columns.values())
        print(f"{label:36}", *cells)
    aims = list(targets(found, solo, smallest))
    for label, value, most in aims:
        print(f"{label:50}{value:8.2f}  at most {most:.3g}: {'met' if value <= most else 'MISSED'}")
    return any(value > most for _, value, most in aims)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("rounds", nargs="*", type=int, default=[50, 500])
    parser.add_argument("--keep", type=Path)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        first, kept = first_release(Path(folder, "release")), (asked.keep or Path(folder)).resolve()

        def on_copies(work, *shape, **rules):
            with tempfile.TemporaryDirectory() as scratch:
                return work(copies(kept, first, Path(scratch), *shape, **rules))

        solo = on_copies(measure_solo, 1, SOLO_DAYS, 1, days=1, periods_per_year=365)
        found = {n: on_copies(partial(measure, rounds=n), ENTRANTS, n, 3) for n in asked.rounds}
        return report(found, solo, on_copies(commit, 10, 50, 3))


if __name__ == "__main__":
    sys.exit(main())
