"""What luck alone would give: the same gains and losses, each with its sign decided by a coin.

A sum of such terms has mean 0 and variance equal to the sum of their squares, however fat their tails are,
so no distribution of returns is assumed.
"""

import math
from statistics import NormalDist

import numpy as np

from scoring.v1.exact import LOG_ZERO, Floats
from scoring.v1.prices import MAX_RETURN

LEVEL = 0.05
"""How often luck ends above a band, and how often below."""

RISK = 0.10
"""The yearly volatility to which curves are scaled where they share a chart."""

_LARGEST_TOSS = 0.99


def edge(trials: int = 1) -> float:
    """The deviations that the luckiest of so many passes with chance `LEVEL` at most (Bonferroni)."""
    return -NormalDist().inv_cdf(LEVEL / trials)


def at_equal_risk(returns: Floats, periods_per_year: float) -> Floats:
    """The running sum from 0, once the returns are scaled to a root mean square of `RISK` a year."""
    known = _known(returns)
    size = math.sqrt(np.mean(known * known) * periods_per_year)
    return _running(known * (RISK / size if size else 0.0))


def equal_risk_band(bars: int, periods_per_year: float, trials: int) -> Floats:
    """The upper edge for `at_equal_risk`. Before the last bar it takes risk to be evenly spread."""
    return edge(trials) * RISK * np.sqrt(np.arange(bars + 1.0) / periods_per_year)


def log_equity(returns: Floats) -> Floats:
    """From 0. Ruin is final."""
    return _running(log_returns(returns))


def log_returns(returns: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.maximum(np.log1p(_known(returns)), LOG_ZERO)


def drawdown(level: Floats) -> Floats:
    """How far a `log_equity` is below its last peak, from 0 to -1."""
    return np.expm1(level - np.maximum.accumulate(level))


def own_band(returns: Floats, trials: int = 1) -> tuple[Floats, Floats]:
    """The edges for `log_equity`. With a coin's sign s, log(1 + s r) is log(1 - r^2) / 2 + s atanh(r)."""
    tossed = _known(returns).clip(-_LARGEST_TOSS, _LARGEST_TOSS)
    middle = _running(np.log1p(-tossed * tossed) / 2)
    reach = edge(trials) * np.sqrt(_running(np.arctanh(tossed) ** 2))
    return middle - reach, middle + reach


def _known(returns: Floats) -> Floats:
    return np.where(np.isnan(returns), 0.0, returns).clip(-1.0, MAX_RETURN)


def _running(terms: Floats) -> Floats:
    return np.concatenate([[0.0], terms.cumsum()])
