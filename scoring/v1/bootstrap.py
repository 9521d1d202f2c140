"""The circular stationary bootstrap (Politis and Romano 1994), as an exact matrix product."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from scoring.v1.draws import integers, words
from scoring.v1.exact import Floats, quantise

Counts = NDArray[np.float32]
"""Whole numbers, which single precision holds exactly up to 2**24."""

_CELLS, _KEPT_CELLS = 2**19, 2**23
"""Counts drawn at once, and kept for the next caller. Neither changes a result."""


def count_batches(seed: bytes, bars: int, resamples: int, block: float) -> Iterable[Counts]:
    """How often each resample takes each bar, as resamples by bars, a few resamples at a time.

    A resample opens a block at its first bar, and at each later one with probability 1 / `block`. A block
    starts at a uniform bar and runs forward, wrapping at the end.
    """
    source = kept_counts if bars * resamples <= _KEPT_CELLS else _draw
    return source(seed, bars, resamples, block)


@lru_cache(maxsize=1)
def kept_counts(seed: bytes, bars: int, resamples: int, block: float) -> tuple[Counts, ...]:
    """A board's gates and its diagnostics ask for the same counts, one after the other."""
    return tuple(_draw(seed, bars, resamples, block))


def _draw(seed: bytes, bars: int, resamples: int, block: float) -> Iterator[Counts]:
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
        # Mark where each block begins and ends, and add up the marks along each resample.
        steps = np.bincount(starts + row * bars, minlength=rows * bars)
        np.subtract.at(steps, ends + (row - wraps) * bars, 1)
        steps[::bars] += np.bincount(row[wraps], minlength=rows)
        counts = np.cumsum(steps.reshape(rows, bars), axis=1).astype(np.float32)
        counts.flags.writeable = False
        yield counts


def resampled_means(
    returns: Floats, seed: bytes, resamples: int = 2000, block: float = 10
) -> tuple[Floats, Floats]:
    """Each column's mean, and its mean in each resample (resamples by columns). It needs at least one bar.

    Each column is rounded on its own scale, so that no column's result depends on another.
    """
    bars = len(returns)
    whole, unit = quantise(returns, 52 - bars.bit_length())
    batches = count_batches(seed, bars, resamples, block)
    sums = np.concatenate([counts.astype(np.float64) @ whole for counts in batches])
    sums *= unit / bars
    return whole.sum(axis=0) * (unit[0] / bars), sums


def p_values(means: Floats, resampled: Floats) -> Floats:
    """One-sided: how often the centred resampled mean reaches the observed one, as (hits + 1) / (B + 1)."""
    hits: Floats = np.count_nonzero(resampled >= 2 * means, axis=0) + 1.0
    return hits / (len(resampled) + 1)
