"""The auditor's tools on an operator's folder, against the floor: checking each record's form and signature.

python -m tests.benchmarks.auditor [ENTRANTS]
"""

import sys
import time
from collections import deque
from pathlib import Path
from tempfile import TemporaryDirectory

import league
from league.store.access import read_league


def seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def main(entrants):
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) / "demo"
        league.demo(folder, entrants=entrants)
        with read_league(folder) as snapshot:
            size, floor = snapshot.head.size, seconds(lambda: deque(snapshot.records(), maxlen=0))
        print(f"{size:,} records are checked in {floor:.2f} s of CPU. As multiples of that:")
        tools = {
            "log": lambda: deque(league.log(folder), maxlen=0),
            "log --entry": lambda: list(league.log(folder, entry="momentum")),
            "log --last 20": lambda: list(league.log(folder, last=20)),
            "explain": lambda: league.explain(folder, "momentum"),
            "export --sqlite": lambda: league.export(folder, sqlite=Path(scratch) / "demo.sqlite"),
        }
        for name, work in tools.items():
            print(f"  {name:<16}{seconds(work) / floor:6.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 60)
