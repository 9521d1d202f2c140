"""Evidence of skill that may be read at any time: a betting e-value, and discoveries from many of them."""

import math
from collections.abc import Sequence

import numpy as np

from scoring.v1.board import FIGURE_LIMIT, FIGURE_SCALE
from scoring.v1.exact import Floats, exp, floats, log, mean

STAKES = (0.5, 1.0, 2.0, 3.0)
"""Each is the best stake against a true annual Sharpe ratio of that size."""


def log_gains(u: Floats, periods_per_year: float) -> Floats:
    """Bars by bettors by tracks: the log of what each bettor's wealth is multiplied by."""
    stakes = floats(STAKES)[:, None] / math.sqrt(periods_per_year)
    return log(1 + np.clip(stakes * u[:, None], -1.0, 1.0))


def log_e_value(log_wealth: Floats) -> Floats:
    """The log of the bettors' mean wealth. Bettors are the first axis."""
    richest = log_wealth.max(axis=0)
    return floats(richest + log(mean(exp(log_wealth - richest))))


def carry(signed: int, carried: int) -> int:
    """The product of two signed e-values. An e-value of 0 stays 0."""
    if min(signed, carried) <= -FIGURE_LIMIT:
        return -FIGURE_LIMIT
    return max(min(signed + carried, FIGURE_LIMIT), -FIGURE_LIMIT)


def e_bh(log_e_values: Sequence[int], level: float = 0.05, among: int = 0) -> tuple[bool, ...]:
    """Which signed `log_e_value` figures are discoveries (Wang and Ramdas 2022).

    Of n, the k largest are, for the greatest k whose k-th largest e-value is at least n / (level k).
    If n is `among`, which is more than those given, the rest count as 0.
    """
    count = len(log_e_values)
    needed = log(max(count, among) / (level * np.arange(1.0, count + 1))) * FIGURE_SCALE
    ranked = zip(sorted(log_e_values, reverse=True), needed.tolist(), strict=True)
    least = min((value for value, bar in ranked if value >= round(bar)), default=math.inf)
    return tuple(value >= least for value in log_e_values)
