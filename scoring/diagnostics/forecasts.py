"""Proper scores for forecasts given as probabilities. Lower is better, and 0 is perfect."""

from typing import NamedTuple

import numpy as np

from scoring.errors import ScoringError
from scoring.v1.exact import Floats

_ROUNDING = 1e-4


class ForecastScores(NamedTuple):
    brier: float
    """The squared gaps to the outcome, summed over the classes (Brier 1950)."""
    rps: float
    """The squared gaps of the running totals, averaged over the classes as in the M6 competition."""


def forecast_scores(forecasts: Floats, outcomes: Floats) -> ForecastScores:
    """Means over the rows. Both arrays are cases by ordered classes, and each row sums to 1."""
    if forecasts.shape != outcomes.shape or not forecasts.size:
        raise ScoringError(
            f"The forecasts have shape {forecasts.shape} and the outcomes {outcomes.shape}. "
            "Give both a row for each case and a column for each class."
        )
    for name, rows in (("Forecast", forecasts), ("Outcome", outcomes)):
        sound = (rows.min(axis=1) >= 0) & (np.abs(rows.sum(axis=1) - 1) <= _ROUNDING)
        if not sound.all():
            raise ScoringError(f"{name} {sound.argmin()} is not a distribution. Give shares that sum to 1.")
    gaps = forecasts - outcomes
    return ForecastScores(float((gaps**2).sum(axis=1).mean()), float((gaps.cumsum(axis=1) ** 2).mean()))
