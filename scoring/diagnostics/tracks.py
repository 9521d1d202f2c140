"""What can be said of each track alone. NaN means undefined."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from scoring.v1.deflation import sharpe_variance
from scoring.v1.exact import Floats, floats, ratio
from scoring.v1.moments import MAX_LAGS, Moments, Sums, moments, moments_of

_STEADY = 1e-10
"""A window with less than this share of its track's variance is constant, but for rounding."""


def quick_moments(returns: Floats) -> Moments:
    """`moments`, but for rounding. It adds in whatever order is fastest, so nothing signed may use it."""
    bars, tracks = returns.shape
    if bars <= MAX_LAGS:
        return moments(returns)
    y = returns - returns[0]
    square = y * y
    lagged = [(y[lag:], y[:-lag]) for lag in range(1, MAX_LAGS + 1)]
    products = [np.einsum("ij,ij->j", *pair) for pair in ((y, y), (square, y), (square, square), *lagged)]
    powers = np.array([y.sum(axis=0), *products])
    return moments_of(Sums(np.full(tracks, float(bars)), returns[0], powers, y[:MAX_LAGS], y[-MAX_LAGS:]))


def effective_bars(found: Moments) -> Floats:
    """How many independent bars would say as much about the mean. A constant track says as much as one."""
    return np.where(found.deviation > 0, np.maximum(found.bars / found.dependence, 1.0), 1.0)


def cautious_variance(found: Moments) -> Floats:
    """`sharpe_variance`, never narrowed by lucky skew, and widened for serial dependence."""
    shaped = sharpe_variance(found.sharpe, found.skew, found.kurtosis)
    return np.maximum(shaped, sharpe_variance(found.sharpe)) * found.dependence


def sharpe_interval(
    sharpe: ArrayLike, variance: ArrayLike, bars: ArrayLike, level: float = 0.95
) -> tuple[Floats, Floats]:
    """The two-sided normal interval, given a `sharpe_variance` (Mertens 2002)."""
    reach = NormalDist().inv_cdf((1 + level) / 2) * np.sqrt(ratio(variance, floats(bars) - 1, np.nan))
    return floats(sharpe) - reach, floats(sharpe) + reach


def min_track_length(sharpe: ArrayLike, variance: ArrayLike, bar: float = 0.0, level: float = 0.95) -> Floats:
    """The bars after which this Sharpe ratio stands above `bar` (Bailey and Lopez de Prado 2012)."""
    return 1 + floats(variance) * ratio(NormalDist().inv_cdf(level), floats(sharpe) - bar, np.nan) ** 2


def sortino(returns: Floats) -> Floats:
    """The mean over the root mean square loss, a gain counting as no loss (Sortino and Price 1994)."""
    return ratio(returns.mean(axis=0), np.sqrt((np.minimum(returns, 0.0) ** 2).mean(axis=0)), np.nan)


def expected_shortfall(returns: Floats, worst: float = 0.05) -> Floats:
    """The mean loss on the `worst` share of bars. The bar on the edge counts in part."""
    size = worst * len(returns)
    whole = min(int(size), len(returns) - 1)
    lowest = np.partition(returns, whole, axis=0)
    return floats(-(lowest[:whole].sum(axis=0) + (size - whole) * lowest[whole]) / size)


def rolling_sharpe(returns: Floats, window: int) -> Floats:
    """Row i is the Sharpe ratio of the `window` bars from bar i."""
    level = returns.mean(axis=0)
    centred = returns - level
    squares = centred * centred
    mean = _rolling_mean(centred, window)
    variance = (_rolling_mean(squares, window) - mean * mean) * (window / (window - 1))
    variance[variance <= _STEADY * squares.mean(axis=0)] = np.nan
    return floats((mean + level) / np.sqrt(variance))


def _rolling_mean(values: Floats, window: int) -> Floats:
    sums = np.cumsum(values, axis=0)
    means = sums[window - 1 :] / window
    means[1:] -= sums[:-window] / window
    return floats(means)


def decay(early: Moments, late: Moments) -> Floats:
    """How many standard errors the Sharpe ratio fell from one stretch to the next."""
    variance = sum(ratio(cautious_variance(part), part.bars - 1, np.nan) for part in (early, late))
    return floats((early.sharpe - late.sharpe) / np.sqrt(variance))
