"""What scoring again adds to `verify`, against the first verification. The target is at most as much again.

python -m tests.benchmarks.assurance
"""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import league
from league.verifier.assurance.assess import Assessment
from tests.benchmarks.crowd import Crowd
from tests.world import write_prices

TURNS = 5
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
    """Of the whole call, and of its assessment."""
    spent, assess = [], Assessment.assess

    def timed(assessment):
        began = time.process_time()
        found = assess(assessment)
        spent.append(time.process_time() - began)
        return found

    with patch.object(Assessment, "assess", timed):
        began = time.process_time()
        report = league.verify(folder, **evidence)
        whole = time.process_time() - began
    assert report.ok
    assert bool(report.own_board) == bool(evidence)
    return whole, spent[0]


def measure(root, entrants, rounds, boards, rules):
    crowd = Crowd(root / "league", entrants, rounds, **rules)
    crowd.play(range(1, rounds), boards=boards)
    crowd.play([rounds], last=True)
    prices = {asset: {day: row[asset] for day, row in crowd.prices.items()} for asset in crowd.assets}
    own = {"prices": write_prices(root / "mine.csv", prices), "close": "14:15 Europe/Berlin"}
    seconds(crowd.folder, **own)
    turns = [(seconds(crowd.folder)[0], *seconds(crowd.folder, **own)) for _ in range(TURNS)]
    return (
        median(first for first, _, _ in turns),
        sorted(again / first for first, _, again in turns),
        median(whole / first - 1 for first, whole, _ in turns),
    )


def main():
    print("Plain `verify`. Then, as multiples of that: scoring again, and all that --prices adds.")
    worst = 0
    for name, shape in LEAGUES.items():
        with TemporaryDirectory() as scratch:
            first, again, added = measure(Path(scratch), *shape)
        print(
            f"{name:<44}{first:5.2f} s of CPU  {median(again):.2f} ({again[0]:.2f} to {again[-1]:.2f})  "
            f"{added:.2f}"
        )
        worst = max(worst, median(again))
    return worst > 1


if __name__ == "__main__":
    sys.exit(main())
