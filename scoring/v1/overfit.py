"""The probability of backtest overfitting, by combinatorially symmetric cross-validation.

Bailey, Borwein, Lopez de Prado and Zhu (2017). Cut the bars into contiguous blocks. For every way to take
half of the blocks, pick the configuration with the best Sharpe ratio on them and rank it on the other
half. PBO is the share of picks that land at or below the median.

A half's Sharpe ratios need only its blocks' sums and sums of squares. They are added in a fixed order, so
the result is the same on every machine.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scoring.errors import ScoringError

if TYPE_CHECKING:
    from scoring.v1.inputs import Floats

MAX_SPLITS = 24
"""24 blocks can be halved in 2.7 million ways, and each further pair of blocks makes that four times more."""

_ROUNDING = 1e-11
"""Scores lie in [-1, 1]. Closer than this they differ by rounding alone, as a track and its triple do."""


class _Sums(NamedTuple):
    """Per set of blocks: its bars, and each configuration's sum and sum of squares."""

    bars: Floats
    first: Floats
    second: Floats


def pbo(matrix: Floats, splits: int = 16) -> float | None:
    """PBO of finite returns, bars by configurations. The first blocks take any bars left over.

    A configuration that is constant on a half scores 0 there. Ties pick the first configuration and share
    their rank. None means undefined: too few bars, or no two configurations that ever score differently.
    """
    if splits % 2 or not 2 <= splits <= MAX_SPLITS:
        raise ScoringError(f"PBO cannot use {splits} splits. Give an even number from 2 to {MAX_SPLITS}.")
    bars, configurations = matrix.shape
    if configurations < 2 or bars < max(splits, 4):
        return None
    overfit = total = 0
    differ = False
    for one, other in _halves(_block_sums(matrix, splits)):
        overfit += _overfit(one, other) + _overfit(other, one)
        total += 2 * len(one)
        differ = differ or max(np.ptp(one, axis=1).max(), np.ptp(other, axis=1).max()) > _ROUNDING
    return overfit / total if differ else None


def _block_sums(matrix: Floats, splits: int) -> _Sums:
    # Scaling by a power of two is exact, leaves Sharpe ratios alone and keeps the squares finite.
    _, exponents = np.frexp(np.maximum(matrix.max(axis=0), -matrix.min(axis=0)))
    bars, first, second = [], [], []
    for block in np.array_split(matrix, splits):
        scaled = np.ldexp(block, -exponents)
        bars.append([float(len(block))])
        # A running sum has one possible order, which `sum` does not promise.
        first.append(np.cumsum(scaled, axis=0)[-1].copy())
        second.append(np.cumsum(scaled * scaled, axis=0)[-1].copy())
    return _Sums(np.array(bars), np.array(first), np.array(second))


def _subset_sums(rows: Floats) -> Floats:
    """Row m is the sum of the rows whose bit is set in m."""
    sums = np.zeros((1, rows.shape[1]))
    for row in rows:
        sums = np.concatenate([sums, sums + row])
    return sums


def _halves(blocks: _Sums) -> Iterator[tuple[Floats, Floats]]:
    """The scores on both sides of every split, a batch of splits at a time.

    A side is some early blocks and some late ones, so its sums are one addition from two small tables.
    """
    half = len(blocks.bars) // 2
    early = _Sums(*(_subset_sums(sums[:half]) for sums in blocks))
    late = _Sums(*(_subset_sums(sums[half:]) for sums in blocks))
    every = 2**half - 1
    sizes = np.array([subset.bit_count() for subset in range(every + 1)])
    for size in range(1, half + 1):
        partners = np.flatnonzero(sizes == half - size)
        taken = _Sums(*(sums[partners] for sums in late))
        left = _Sums(*(sums[every - partners] for sums in late))
        # Odd subsets hold the first block, which meets each pair of sides once.
        for subset in (odd for odd in range(1, every + 1, 2) if sizes[odd] == size):
            yield _scores(early, subset, taken), _scores(early, every - subset, left)


def _scores(early: _Sums, subset: int, late: _Sums) -> Floats:
    """The mean over the root mean square: in the order of the Sharpe ratios, but free of cancellation."""
    scale = np.sqrt((early.second[subset] + late.second) * (early.bars[subset] + late.bars))
    with np.errstate(divide="ignore", invalid="ignore"):
        scores: Floats = (early.first[subset] + late.first) / scale
    varies = np.abs(scores) < 1 - _ROUNDING
    scores[~varies] = 0.0
    return scores


def _overfit(train: Floats, test: Floats) -> int:
    """In how many splits the best on `train` beats no more on `test` than beat it."""
    picks = np.argmax(train >= train.max(axis=1, keepdims=True) - _ROUNDING, axis=1)
    picked = test[np.arange(len(test)), picks][:, None]
    worse, better = test < picked - _ROUNDING, test > picked + _ROUNDING
    margins = (worse.view(np.int8) - better.view(np.int8)).sum(axis=1, dtype=np.int32)
    return int(np.count_nonzero(margins <= 0))
