"""A track against a benchmark: the intercept, the slope and how sure the intercept is."""

import math
from typing import NamedTuple

import numpy as np

from scoring.v1.exact import Floats, mean, total
from scoring.v1.moments import moments

_ROUNDING = 1e-6
"""A residual below this share of the track's own size is rounding, and no evidence."""


class Fit(NamedTuple):
    alpha: float
    """Per bar."""
    beta: float
    t: float
    """Of alpha, allowing for unequal variances and serial dependence. NaN if it is undefined."""


def regress(returns: Floats, benchmark: Floats) -> Fit:
    """Least squares on two tracks of the same bars. A constant benchmark is simply subtracted."""
    level = float(mean(benchmark))
    centred = benchmark - level
    variance = float(mean(centred * centred))
    if variance <= 1e-18 * level * level + 1e-60:
        return Fit(float(mean(returns)) - level, 0.0, lead_t(returns, benchmark))
    beta = float(mean(centred * returns)) / variance
    alpha = float(mean(returns)) - beta * level
    influence = (returns - alpha - beta * benchmark) * (1 - level * centred / variance)
    return Fit(alpha, beta, _t(alpha, influence, returns, fitted=2))


def lead_t(returns: Floats, rival: Floats) -> float:
    """The t statistic of a track's mean lead over a rival on the same bars."""
    lead = returns - rival
    return _t(float(mean(lead)), lead, returns, fitted=1)


def best_side(market: Floats) -> int:
    """1 if always being long gained, and else -1."""
    return 1 if total(market) >= 0 else -1


def control_t(returns: Floats, market: Floats) -> float:
    """The lesser t of the lead over the best constant bet and of the intercept. NaN if either is.

    A larger constant bet has a lead too, so the intercept must agree.
    """
    return float(np.minimum(lead_t(returns, best_side(market) * market), regress(returns, market).t))


def _t(estimate: float, influence: Floats, returns: Floats, fitted: int) -> float:
    bars = len(returns)
    if bars <= fitted:
        return math.nan
    noise = moments(influence)
    deviation = max(float(noise.deviation[0]), _ROUNDING * math.sqrt(mean(returns * returns)))
    error = deviation * math.sqrt(float(noise.dependence[0]) * (bars - 1) / (bars * (bars - fitted)))
    return estimate / error if error > 0 else math.nan
