"""Fuzz the parsers with atheris: `python -m tests.fuzz.run [TARGET] [--seconds N]`.

A run goes on past a fault, and keeps the smallest input for each place that raised. Once a fault is mended,
its input belongs in `test_cases.py`.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

SLOW_SECONDS = 2
"""Of processor time, for one input of at most `LONGEST` bytes."""
LONGEST = 8_192

_VALUE = re.compile(rb'"[^"]*"|\[[^][]*\]|\{[^{}]*\}|[\w.:%+-]+')
_AWKWARD = [
    *b"null true 0 -1 0.5 1e308 1e999 5e-324 NaN nan inf Infinity [] {} [[]]".split(),
    *b"[null] 9223372036854775808".split(),
    *rb'"" "\ud800" "\u0000" "." "1e999" "999999999999d" "0001-01-01" "9999-12-31" 9999-12-31'.split(),
    *(b'"9999-12-31T23:59:59-23:00"', b'"0001-01-01T00:00:00+23:00"', b"9" * 400, b"9" * 4_400),
    *(b"[" * depth + b"]" * depth for depth in (300, 1_500)),
]


def mutate(data, most, seed):
    """Changing bytes seldom gives a text that parses, so every other change replaces a whole value."""
    import atheris

    draw, values = random.Random(seed), list(_VALUE.finditer(data))
    if not values or draw.random() < 0.5:
        return atheris.Mutate(data, most)
    start, end = draw.choice(values).span()
    return (data[:start] + draw.choice(_AWKWARD) + data[end:])[:most]


def fuzz(name, seconds, folder):
    """This never returns: libFuzzer ends the process."""
    import atheris

    with atheris.instrument_imports(include=["league", "ledger"], enable_loader_override=False):
        from tests.fuzz.targets import TARGETS, attempt

        seeds = TARGETS[name].seeds()
        for seed in seeds:
            attempt(name, seed)

    def keep(kind, data, report):
        path = folder / f"fault-{kind}"
        if not path.exists() or len(data) < path.stat().st_size:
            path.write_bytes(data)
            (folder / f"report-{kind}").write_text(report, errors="backslashreplace")

    def run_one(data):
        start = time.process_time()
        try:
            attempt(name, data)
        except BaseException as error:  # A panic in a Rust library is no `Exception`.
            if isinstance(error, KeyboardInterrupt):
                raise
            frames = traceback.extract_tb(error.__traceback__)
            last = [
                frame
                for frame in frames
                if Path(frame.filename).is_relative_to(Path.cwd()) and "site-packages" not in frame.filename
            ][-1]
            keep(
                f"{type(error).__name__}-{Path(last.filename).stem}-{last.name.strip('<>')}",
                data,
                traceback.format_exc(),
            )
        if (spent := time.process_time() - start) > SLOW_SECONDS:
            keep("slow", data, f"It took {spent:.1f} seconds.\n")

    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = {"max_total_time": seconds, "max_len": LONGEST, "timeout": 30, "print_final_stats": 1}
    options |= {"artifact_prefix": folder / "fault-", "len_control": 0}
    flags = [f"-{key}={value}" for key, value in options.items()]
    atheris.Setup([name, str(corpus), *flags], run_one, custom_mutator=mutate)
    atheris.Fuzz()


def watch(name, seconds, folder):
    """Fuzz one target in a process of its own, and say whether all went well."""
    command = [sys.executable, "-m", "tests.fuzz.run", name, f"--seconds={seconds}", f"--out={folder}"]
    for old in [*(folder / name).glob("fault-*"), *(folder / name).glob("report-*")]:
        old.unlink()
    ran = subprocess.run([*command, "--here"], capture_output=True, text=True, errors="replace")
    runs = [line.split()[-1] for line in ran.stderr.splitlines() if "number_of_executed_units" in line]
    faults = sorted((folder / name).glob("fault-*"))
    lines = [f"{name}: {int(runs[0]):,} executions, {len(faults)} faults" if runs else ran.stderr[-2000:]]
    sys.stdout.write("\n  ".join([*lines, *map(str, faults)]) + "\n")
    sys.stdout.flush()
    return not (faults or ran.returncode)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", nargs="?", help="by default, each in turn")
    parser.add_argument("--seconds", type=int, default=45, help="for each target")
    parser.add_argument("--out", type=Path, help="a folder for the corpus and the faults, to carry on from")
    parser.add_argument("--here", action="store_true", help="in this process, with libFuzzer's own output")
    given = parser.parse_args()
    folder = given.out or Path(tempfile.mkdtemp(prefix="league-fuzz-"))
    if given.here and given.target:
        fuzz(given.target, given.seconds, folder / given.target)

    from tests.fuzz.targets import TARGETS

    if given.target not in (None, *TARGETS):
        parser.error(f"choose a target from {', '.join(TARGETS)}")
    passed = [watch(name, given.seconds, folder) for name in TARGETS if given.target in (None, name)]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
