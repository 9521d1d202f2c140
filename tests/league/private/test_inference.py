"""What a stranger who has the prices can work out from a private board. docs/private.md gives the counts."""

import re

import numpy as np

from tests.outside import ROOT

TRIALS = 30
PERCENTS = np.array([(a, b, c) for a in range(101) for b in range(101 - a) for c in range(101 - a - b)])


def figures(returns):
    """Total return, Sharpe ratio and drawdown. Bars are the first axis."""
    equity = np.cumprod(1 + returns, axis=0)
    fall = 1 - equity / np.maximum(np.maximum.accumulate(equity), 1)
    with np.errstate(invalid="ignore"):
        sharpe = returns.mean(axis=0) / returns.std(axis=0, ddof=1) * 252**0.5
    return np.array([equity[-1] - 1, sharpe, fall.max(axis=0)])


def test_the_page_says_how_often_one_board_gives_three_fixed_weights_away():
    table = np.genfromtxt(ROOT / "league/showcase/ecb-2015-2024.csv", delimiter=",", skip_header=1)[:, 1:4]
    moves, draw, found = table[1:] / table[:-1] - 1, np.random.default_rng(16), np.zeros(3, int)
    for _ in range(TRIALS):
        first, held = draw.integers(len(moves) - 22), draw.integers(len(PERCENTS))
        returns = moves[first : first + 22] @ PERCENTS.T / 100
        day, month = returns[0], figures(returns).round(4)
        fits = [day.round(9) == day[held].round(9), day.round(4) == day[held].round(4)]
        found += [each.sum() == 1 for each in (*fits, (month == month[:, [held]]).all(axis=0))]
    said = re.findall(rf"\| (\d+) of {TRIALS} \|", (ROOT / "docs/private.md").read_text("utf-8"))
    assert list(map(int, said)) == found.tolist()
