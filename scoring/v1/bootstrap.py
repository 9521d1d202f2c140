"""The circular stationary bootstrap (Politis and Romano 1994), as an exact matrix product."""

from collections.abc import Iterator

import numpy as np

from scoring.v1.draws import integers, words
from scoring.v1.exact import Floats, quantise

_CELLS = 2**20
"""Counts held at once. It changes no result."""


def count_batches(seed: bytes, bars: int, resamples: int, block: float) -> Iterator[Floats]:
    """How often each resample takes each bar, as resamples by bars, a few resamples at a time.

    A resample opens a block at its first bar, and at each later one with probability 1 / `block`. A block
    starts at a uniform bar and runs forward, wrapping at the end.
    """
    batch, used = max(_CELLS // bars, 1), 0
    for first in range(0, resamples, batch):
        rows = min(batch, resamples - first)
        opens = words(seed, "opens", rows * bars, width=2, skip=first * bars) <= round(2**16 / block) - 1
        opens[::bars] = True
        places = np.flatnonzero(opens)
        starts = integers(seed, "starts", len(places), bars, skip=used)
        used += len(places)
        ends = starts + np.diff(places, append=rows * bars)
        wraps = ends >= bars
        row = places // bars
        # Mark where each block begins and ends. Whole numbers add up exactly in any order.
        marks = np.concatenate([starts, ends - bars * wraps]) + np.tile(row * bars, 2)
        steps = np.bincount(marks, np.repeat([1.0, -1.0], len(places)), rows * bars).reshape(rows, bars)
        steps[:, 0] += np.bincount(row[wraps], minlength=rows)
        yield np.cumsum(steps, axis=1, dtype=np.float64)


def resampled_means(
    returns: Floats, seed: bytes, resamples: int = 2000, block: float = 10
) -> tuple[Floats, Floats]:
    """Each column's mean, and its mean in each resample (resamples by columns). It needs at least one bar.

    Each column is rounded on its own scale, so that no column's result depends on another.
    """
    bars = len(returns)
    whole, unit = quantise(returns, 52 - bars.bit_length())
    sums = np.concatenate([counts @ whole for counts in count_batches(seed, bars, resamples, block)])
    sums *= unit / bars
    return whole.sum(axis=0) * (unit[0] / bars), sums


def p_values(means: Floats, resampled: Floats) -> Floats:
    """One-sided: how often the centred resampled mean reaches the observed one, as (hits + 1) / (B + 1)."""
    hits: Floats = np.count_nonzero(resampled >= 2 * means, axis=0) + 1.0
    return hits / (len(resampled) + 1)
