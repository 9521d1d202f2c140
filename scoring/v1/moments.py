"""Moments and serial dependence from running sums. Arrays are bars by tracks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scoring.v1.exact import Floats, ratio, total

MAX_LAGS = 10

# The rule floor(4 (T/100)^(2/9)) of Newey and West (1994), as the least T^2 for each lag, in whole numbers.
_LEAST_SQUARED = np.array([-(-(lag**9) * 100**2 // 4**9) for lag in range(1, MAX_LAGS + 1)], dtype=np.float64)
_CELLS = 2**13


@dataclass(frozen=True)
class Sums:
    """Sums of y, a track less its first value, which keeps a steady track's variance from cancelling.

    Adding bars in one call or in many gives the same bits.
    """

    bars: Floats
    origin: Floats
    powers: Floats
    """Of y, y^2, y^3 and y^4, and then of y times its value 1 to `MAX_LAGS` bars before."""
    head: Floats
    """The first `MAX_LAGS` values of y."""
    tail: Floats
    """The last `MAX_LAGS` values of y."""

    @classmethod
    def empty(cls, tracks: int) -> Self:
        shapes = [(), (), (4 + MAX_LAGS,), (MAX_LAGS,), (MAX_LAGS,)]
        return cls(*(np.zeros((*shape, tracks)) for shape in shapes))

    def add(self, returns: Floats) -> "Sums":
        """With more bars. Every track must have the same number so far."""
        if not returns.size:
            return self
        seen = int(self.bars[0])
        origin = self.origin if seen else returns[0].copy()
        y = np.concatenate([self.tail, returns - origin])
        head, fresh = self.head.copy(), y[MAX_LAGS : max(2 * MAX_LAGS - seen, 0)]
        head[seen : seen + len(fresh)] = fresh
        powers, step = self.powers, max(_CELLS // y.shape[1], 1)
        for at in range(0, len(returns), step):
            powers = total(_terms(y[at : at + step + MAX_LAGS]), powers)
        return Sums(self.bars + len(returns), origin, powers, head, y[-MAX_LAGS:].copy())


def _terms(y: Floats) -> Floats:
    now = y[MAX_LAGS:]
    square = now * now
    lagged = [now * y[MAX_LAGS - lag : -lag] for lag in range(1, MAX_LAGS + 1)]
    return np.stack([now, square, square * now, square * square, *lagged], axis=1)


@dataclass(frozen=True)
class Moments:
    """Per track and per bar. A constant track has deviation 0, and NaN for Sharpe, skew and kurtosis."""

    bars: Floats
    mean: Floats
    deviation: Floats
    """With ddof 1."""
    sharpe: Floats
    skew: Floats
    kurtosis: Floats
    """3 for a normal. It and the skew use population moments."""
    newey_west: Floats
    """Long-run variance over variance, with Bartlett weights."""
    dependence: Floats
    """What the bar count is divided by: the most of 1, `newey_west` and an AR(1)'s (1 + rho) / (1 - rho)."""


def moments(returns: Floats) -> Moments:
    """Of bars by tracks. A single track may be one-dimensional, and gives arrays of one."""
    columns = returns[:, None] if returns.ndim == 1 else returns
    return moments_of(Sums.empty(columns.shape[1]).add(columns))


def moments_of(sums: Sums) -> Moments:
    count = np.maximum(sums.bars, 1.0)
    m, s2, s3, s4 = sums.powers[:4] / count
    mean = sums.origin + m
    variance = s2 - m * m
    # Rounding alone makes a steady return wobble in its last digits.
    variance = np.where(variance > 1e-18 * mean * mean + 1e-60, variance, 0.0)
    third = s3 - m * (3 * s2 - 2 * m * m)
    fourth = s4 - m * (4 * s3 - m * (6 * s2 - 3 * m * m))
    deviation = np.sqrt(variance * ratio(count, count - 1))
    newey_west, rho = _serial(sums, m, variance * count)
    return Moments(
        bars=sums.bars,
        mean=mean,
        deviation=deviation,
        sharpe=ratio(mean, deviation, np.nan),
        skew=ratio(third, variance * np.sqrt(variance), np.nan),
        kurtosis=ratio(fourth, variance * variance, np.nan),
        newey_west=newey_west,
        # Bartlett weights on a few lags see only part of a long smoothing, which the first lag betrays.
        dependence=np.maximum(np.maximum(newey_west, ratio(1 + rho, 1 - rho, 1.0)), 1.0),
    )


def lags(bars: Floats) -> Floats:
    """How many lags the Newey-West estimate takes."""
    usual = np.searchsorted(_LEAST_SQUARED, bars * bars, side="right")
    return np.minimum(usual, np.maximum(bars - 1, 0.0))


def _serial(sums: Sums, m: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """The Newey-West factor and the first autocorrelation."""
    lag = np.arange(1.0, MAX_LAGS + 1)[:, None]
    ends = np.add.accumulate(sums.head) + np.add.accumulate(sums.tail[::-1])
    products = sums.powers[4:] - m * (2 * sums.powers[0] - ends) + (sums.bars - lag) * m * m
    rho = ratio(products, squares)
    weights = np.maximum(1 - lag / (lags(sums.bars) + 1), 0.0)
    return 1 + 2 * total(weights * rho), rho[0]
