"""Whether the best of many tracks leads the benchmark by more than the best of as many lucky ones would."""

from typing import Literal

import numpy as np

from scoring.diagnostics.resample import Resampled, Singles
from scoring.v1.exact import Floats

Null = Literal["lower", "consistent", "upper"]
"""Which tracks are assumed to keep their losses: all that lose, the clear losers, or none (Hansen 2005)."""

_ROUNDING = 1e-5
"""In standard errors. With returns of a few sizes, many resamples tie with the sample. Each tie counts."""


def reality_check(sample: Resampled) -> float:
    """White (2000): the p-value of the largest mean. A noisy track with no skill blunts it."""
    luck = ((sample.shifts + _ROUNDING) * sample.error).max(axis=1)
    return float(_p_values(luck, (sample.t * sample.error).max()))


def spa(sample: Resampled, null: Null = "consistent") -> float:
    """Hansen (2005), the test of superior predictive ability: the p-value of the largest t."""
    return float(_p_values(_lucky_t(sample, null).max(axis=1), sample.t.max()))


def step_down(sample: Resampled, null: Null = "consistent") -> Floats:
    """Romano and Wolf (2005, 2016): a p-value per track that holds the family-wise error rate.

    Each t is compared with the luckiest among its own track and those with a lower t.
    """
    rising = np.argsort(sample.t, kind="stable")
    luck = np.maximum.accumulate(_lucky_t(sample, null)[:, rising], axis=1)
    adjusted = np.empty(len(rising))
    adjusted[rising[::-1]] = np.maximum.accumulate(_p_values(luck, sample.t[rising])[::-1])
    return adjusted


def _lucky_t(sample: Resampled, null: Null) -> Singles:
    """Resampled t statistics in a world where no track has skill."""
    limit = {"lower": 0.0, "consistent": -np.sqrt(2 * np.log(np.log(sample.bars))), "upper": -np.inf}[null]
    losses = np.where(sample.t < limit, sample.t, 0.0)
    return (sample.shifts + (losses + _ROUNDING).astype(np.float32)) / sample.scales


def _p_values(luck: Singles | Floats, observed: Floats) -> Floats:
    hits: Floats = np.count_nonzero(luck >= observed, axis=0) + 1.0
    return hits / (len(luck) + 1)
