"""A track against a benchmark: the intercept, the slope and how sure the intercept is."""

import math
from typing import NamedTuple

from scoring.v1.exact import Floats, mean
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


def _t(estimate: float, influence: Floats, returns: Floats, fitted: int) -> float:
    bars = len(returns)
    if bars <= fitted:
        return math.nan
    noise = moments(influence)
    deviation = max(float(noise.deviation[0]), _ROUNDING * math.sqrt(mean(returns * returns)))
    error = deviation * math.sqrt(float(noise.dependence[0]) * (bars - 1) / (bars * (bars - fitted)))
    return estimate / error if error > 0 else math.nan
