"""What scoring again adds to `verify`, against the first verification. The target is at most as much again.

python -m tests.benchmarks.assurance
"""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import league
from tests.benchmarks.crowd import Crowd
from tests.world import write_prices

CUSTOM = {"cash_rate": 0.02, "benchmark": "none"}
LEAGUES = {
    "200 entries, a board a round": (200, 52, True, {}),
    "200 entries, one board": (200, 52, False, {}),
    "1 entry, a board a round": (1, 260, True, {}),
    "1 entry, one board": (1, 260, False, {}),
    "200 entries, a board a round, custom rules": (200, 52, True, CUSTOM),
    "1 entry, one board, custom rules": (1, 260, False, CUSTOM),
}


def seconds(folder, **evidence):
    began = time.process_time()
    report = league.verify(folder, **evidence)
    assert report.ok
    assert bool(report.own_board) == bool(evidence)
    return time.process_time() - began


def measure(root, entrants, rounds, boards, rules):
    crowd = Crowd(root / "league", entrants, rounds, **rules)
    crowd.play(range(1, rounds), boards=boards)
    crowd.play([rounds], last=True)
    prices = {asset: {day: row[asset] for day, row in crowd.prices.items()} for asset in crowd.assets}
    own = {"prices": write_prices(root / "mine.csv", prices), "close": "14:15 Europe/Berlin"}
    seconds(crowd.folder, **own)
    turns = [(seconds(crowd.folder), seconds(crowd.folder, **own)) for _ in range(3)]
    return median(first for first, _ in turns), [(both - first) / first for first, both in turns]


def main():
    worst = 0
    for name, shape in LEAGUES.items():
        with TemporaryDirectory() as scratch:
            first, ratios = measure(Path(scratch), *shape)
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"{name:<44}first {first:5.2f} s of CPU; again {median(ratios):.2f} times that ({spread})")
        worst = max(worst, median(ratios))
    return worst > 1


if __name__ == "__main__":
    sys.exit(main())
