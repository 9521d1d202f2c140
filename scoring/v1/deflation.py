"""The probabilistic and the deflated Sharpe ratio (Bailey and Lopez de Prado 2012 and 2014).

Sharpe ratios here are per bar, unless a name says otherwise.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from scoring.v1.exact import Floats, floats, normal_above, normal_cdf, ratio

_EULER = 0.5772156649015329


def expected_maximum(trials: ArrayLike) -> Floats:
    """Of that many independent standard normals. It is 0 for one trial."""
    counts = floats(trials)
    distinct, places = np.unique(counts.ravel(), return_inverse=True)
    return _expected_maxima(tuple(distinct.tolist()))[places].reshape(counts.shape)


@lru_cache(maxsize=16)
def _expected_maxima(trials: tuple[float, ...]) -> Floats:
    count = np.maximum(floats(trials), 2.0)
    near, far = normal_above([1 / count, 1 / (count * math.e)])
    return np.where(floats(trials) > 1, (1 - _EULER) * near + _EULER * far, 0.0)


def sharpe_variance(sharpe: ArrayLike, skew: ArrayLike = 0.0, kurtosis: ArrayLike = 3.0) -> Floats:
    """The sampling variance of a Sharpe ratio, times T - 1."""
    value = floats(sharpe)
    return 1 - floats(skew) * value + (floats(kurtosis) - 1) / 4 * value * value


def z_score(sharpe: ArrayLike, bars: ArrayLike, variance: ArrayLike, bar: ArrayLike = 0.0) -> Floats:
    """How many standard errors a Sharpe ratio stands above `bar`, given its `sharpe_variance`."""
    root = np.sqrt(np.maximum(floats(bars) - 1, 0.0))
    return floats((floats(sharpe) - floats(bar)) * root / np.sqrt(np.maximum(variance, 1e-12)))


def psr(
    sharpe: ArrayLike, bars: ArrayLike, skew: ArrayLike = 0.0, kurtosis: ArrayLike = 3.0, bar: ArrayLike = 0.0
) -> Floats:
    """The probabilistic Sharpe ratio. Against `spread * expected_maximum(trials)` it is the deflated one."""
    return normal_cdf(z_score(sharpe, bars, sharpe_variance(sharpe, skew, kurtosis), bar))


def null_spread(bars: ArrayLike) -> Floats:
    """The standard error of a skill-less Sharpe ratio: 1 / sqrt(T - 1)."""
    return np.sqrt(ratio(1.0, floats(bars) - 1))


def sharpe_needed(bars: int, periods_per_year: float, trials: int, min_dsr: float = 0.95) -> float:
    """The annual Sharpe ratio that independent normal returns must show to pass the standard deflation.

    It is infinite where so few bars can never pass.
    """
    z = float(normal_above(min(max(1 - min_dsr, 1e-15), 1 - 1e-15)))
    luck, freedom = float(expected_maximum(trials)), bars - 1
    # The root of (s sqrt(T - 1) - luck) / sqrt(1 + s^2 / 2) = z.
    lead = freedom - z * z / 2
    if lead <= 0:
        return math.inf
    per_bar = (luck * math.sqrt(freedom) + z * math.sqrt(lead + luck * luck / 2)) / lead
    return per_bar * math.sqrt(periods_per_year)
