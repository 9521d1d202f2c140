"""The ranked probability score of quintile forecasts, as in the M6 competition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from scoring.v1.book import decode
from scoring.v1.exact import Floats, mean, ratio
from scoring.v1.inputs import Bars, Decision, NoDecision, Terms
from scoring.v1.prices import change, marks, retired_in

CLASSES = 5


def cumulative_outcomes(returns: Floats) -> Floats:
    """Classes by assets: the share of each asset in that quintile or a worse one. Ties share their places."""
    ordered = np.sort(returns)
    low, high = (np.searchsorted(ordered, returns, side=side) for side in ("left", "right"))
    edges = np.arange(1.0, CLASSES + 1)[:, None] * len(returns) / CLASSES
    return np.clip((edges - low) / (high - low), 0.0, 1.0)


@dataclass(frozen=True)
class Forecasts:
    latest: Floats
    """Assets by classes by runs. An asset without a forecast has zeros, which count as uniform."""
    scores: Floats
    rounds: Floats

    @classmethod
    def empty(cls, assets: int, runs: int) -> Self:
        return cls(np.zeros((assets, CLASSES, runs)), np.zeros(runs), np.zeros(runs))

    def add(self, decisions: Sequence[Decision | NoDecision], bars: Bars, terms: Terms) -> "Forecasts":
        """With one more round."""
        assets = len(self.latest)
        rows = [b"" if isinstance(made, NoDecision) else made.forecasts or b"" for made in decisions]
        latest = decode(rows, assets * CLASSES).reshape(self.latest.shape)
        if terms.missed != "flat":
            latest = np.where([made is NoDecision.MISSED for made in decisions], self.latest, latest)
        mark = marks(bars, assets)
        ranked = ~np.isnan(mark[0]) | retired_in(bars, assets)
        if len(mark) < 2 or not ranked.any():
            return Forecasts(latest, self.scores, self.rounds)
        given = latest[ranked].swapaxes(0, 1)
        expected = np.add.accumulate(np.where(given.any(axis=0), given, 1 / CLASSES))
        gaps = expected - cumulative_outcomes(change(mark[0], mark[-1])[ranked])[:, :, None]
        return Forecasts(latest, self.scores + mean(mean(gaps * gaps)), self.rounds + 1)

    @property
    def rps(self) -> Floats:
        return ratio(self.scores, self.rounds, np.nan)
