"""Tracks against several factors: least squares, with Newey and West's (1987) standard errors.

With X the factors and a column of ones, a coefficient's error is the sum over the bars of its row of
(X'X)^-1 X' times the residual. The variance of that sum is estimated with Bartlett's weights, and then
multiplied by T / (T - k) for T bars and k coefficients. The lags are those of Newey and West (1994).
"""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from scoring.diagnostics.report import alike
from scoring.diagnostics.resample import varies
from scoring.errors import ScoringError
from scoring.v1.exact import Floats

SPARE_BARS = 12
"""A fit needs this many more bars than it has factors."""

_OWN_SHARE = 1e-3
"""The least of a factor's variance that the others must leave unexplained. It allows for rounding."""
_ROUNDING = 1e-6
"""A residual below this share of the track's own size is rounding, and no evidence."""


def fit_factors(
    tracks: Sequence[str], returns: Floats, names: Sequence[str], factors: Floats, periods_per_year: float
) -> dict[str, dict[str, Any]]:
    """By track, figures that are ready for JSON. Every key is always there, and None where undefined.

    `returns` is bars by tracks and `factors` is bars by factors. A track is fitted on the bars on which
    neither it nor any factor is NaN.
    """
    returns = np.where(np.isnan(factors).any(axis=1, keepdims=True), np.nan, returns)
    bars = np.count_nonzero(~np.isnan(returns), axis=0)
    estimates, t = np.full((2, 1 + len(names), len(tracks)), np.nan)
    explained = np.full(len(tracks), np.nan)
    for columns, rows in alike(returns):
        if rows.sum() >= len(names) + SPARE_BARS:
            _require_distinct(names, factors[rows])
            estimates[:, columns], t[:, columns], explained[columns] = _fit(
                returns[:, columns][rows], factors[rows]
            )
    return {
        track: {
            "bars": int(bars[column]),
            "lags": _lags(int(bars[column])),
            "alpha": _defined(estimates[0, column] * periods_per_year),
            "alpha_t": _defined(t[0, column]),
            "loadings": dict(zip(names, map(_defined, estimates[1:, column]), strict=True)),
            "loadings_t": dict(zip(names, map(_defined, t[1:, column]), strict=True)),
            "r_squared": _defined(explained[column]),
        }
        for column, track in enumerate(tracks)
    }


def _lags(bars: int) -> int:
    return math.floor(4 * math.pow(bars / 100, 2 / 9))


def _defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


@np.errstate(divide="ignore", invalid="ignore")
def _fit(returns: Floats, factors: Floats) -> tuple[Floats, Floats, Floats]:
    """The estimates and their t, as coefficients by tracks with the intercept first, and each R squared."""
    design = np.column_stack([np.ones(len(factors)), factors])
    (bars, fitted), solver = design.shape, np.linalg.pinv(design)
    estimates = solver @ returns
    residuals = returns - design @ estimates
    variances = np.array([_variance_of_sum(row[:, None] * residuals) for row in solver])
    unexplained = (residuals**2).sum(axis=0)
    is_exact = unexplained <= _ROUNDING**2 * (returns**2).sum(axis=0)
    t = np.where(is_exact, np.nan, estimates / np.sqrt(variances * bars / (bars - fitted)))
    return estimates, t, np.where(varies(returns), 1 - unexplained / (bars * returns.var(axis=0)), np.nan)


def _variance_of_sum(terms: Floats) -> Floats:
    lags = _lags(len(terms))
    variance: Floats = (terms**2).sum(axis=0)
    for lag in range(1, lags + 1):
        variance += 2 * (1 - lag / (lags + 1)) * (terms[lag:] * terms[:-lag]).sum(axis=0)
    return variance


def _require_distinct(names: Sequence[str], factors: Floats) -> None:
    remedy = "Leave it out, by naming each factor to keep with --column factor=NAME."
    if not (moving := varies(factors)).all():
        raise ScoringError(
            f'The factor "{names[int(moving.argmin())]}" never varies on these bars, so it cannot be told'
            f" from alpha. {remedy}"
        )
    centred = factors - factors.mean(axis=0)
    triangle = np.linalg.qr(centred / np.linalg.norm(centred, axis=0)).R
    if len(spanned := np.flatnonzero(triangle.diagonal() ** 2 < _OWN_SHARE)):
        last = int(spanned[0])
        shares = np.abs(np.linalg.solve(triangle[:last, :last], triangle[:last, last]))
        others = " and ".join(f'"{name}"' for name in compress(names, shares > 0.05 * shares.max()))
        raise ScoringError(
            f'The factors are collinear: "{names[last]}" can be made from {others}, so their loadings cannot'
            f" be told apart. {remedy}"
        )
