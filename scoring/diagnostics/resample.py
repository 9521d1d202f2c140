"""The one stationary bootstrap that every comparison between tracks shares.

A t statistic divides by a standard error that is itself noisy. A bootstrap that holds that error fixed
misses the noise, and finds skill in short tracks several times too often. So each resample gets its own
standard error, at the cost of a matrix product: a track is first smoothed so that its mean square is its
long-run variance, and the smoothed bars are resampled along with the plain ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scoring.v1.bootstrap import count_batches
from scoring.v1.exact import Floats, floats

Singles = NDArray[np.float32]

RESAMPLES, BLOCK = 2000, 10

MIN_BARS = 20
"""Two mean blocks. With fewer bars, every resample is much the same as the sample."""

_CACHED_CELLS = 2**15

_LEAST_VARIANCE = 1 / 4
"""Of the sample's. Without a floor, a resample that misses a sparse track's few losses has an enormous t,
which hides every other track's skill."""


@dataclass(frozen=True, eq=False)
class Resampled:
    """Per track, or resamples by tracks."""

    bars: int
    t: Floats
    """The mean over its standard error."""
    error: Floats
    """That standard error, which allows for serial dependence."""
    shifts: Singles
    """A resample's mean less the sample's, in the sample's standard errors."""
    scales: Singles
    """A resample's standard error over the sample's."""
    sharpe: Floats
    """Of the track itself, with no benchmark taken off."""
    sharpe_noise: Singles
    """Tracks by bars. The mean product of two rows is the covariance of their Sharpe ratios over all possible
    resamples, to first order."""


def varies(returns: Floats) -> NDArray[np.bool_]:
    """Which columns move by more than rounding. NaN is no bar."""
    high, low = np.fmax.reduce(returns, initial=-np.inf), np.fmin.reduce(returns, initial=np.inf)
    moving: NDArray[np.bool_] = high - low > 1e-8 * np.abs(high) + 1e-28
    return moving


def resample(
    returns: Floats,
    benchmark: Floats | None = None,
    seed: bytes = b"",
    resamples: int = RESAMPLES,
    block: float = BLOCK,
    known: Sequence[Floats] | None = None,
) -> Resampled:
    """Resamples each track's lead over the benchmark. Neither a track nor its lead may be constant.

    `known` is each lead's mean in each of these resamples, which spares a third of the matrix product.
    """
    bars, tracks = returns.shape
    t, error, sharpe = np.empty((3, tracks))
    kinds = 3 if known is None else 2
    series = np.empty((kinds, tracks, bars), dtype=np.float32)
    noise, gain = np.empty((tracks, bars), dtype=np.float32), _smoothing(bars, block)
    step = max(_CACHED_CELLS // bars, 1)
    for first in range(0, tracks, step):
        part = slice(first, first + step)
        own = np.ascontiguousarray(returns[:, part].T)
        lead = own if benchmark is None else own - benchmark
        mean = lead.mean(axis=1, keepdims=True)
        centred = lead - mean
        smooth = _smoothed(centred, gain)
        long_run = _root_mean_square(smooth)
        smooth /= long_run
        error[part] = long_run[:, 0] / np.sqrt(bars)
        t[part] = mean[:, 0] / error[part]
        sharpe[part], influence = _sharpe(own)
        noise[part] = _smoothed(influence, gain / np.sqrt(bars))
        series[0, part], series[1, part] = smooth, smooth * smooth
        if known is None:
            series[2, part] = centred / error[part, None]

    flat = series.reshape(-1, bars).T
    means, done = np.empty((resamples, kinds * tracks), dtype=np.float32), 0
    for counts in count_batches(seed, bars, resamples, block):
        np.matmul(counts, flat, out=means[done : done + len(counts)])
        done += len(counts)
    means /= bars
    level, square, *rest = np.split(means, kinds, axis=1)
    shifts = rest[0] if known is None else (np.transpose(known) / error - t).astype(np.float32)
    scales = np.sqrt(np.maximum(square - level * level, _LEAST_VARIANCE))
    return Resampled(bars, t, error, shifts, scales, sharpe, noise)


def _smoothing(bars: int, block: float) -> Floats:
    """Per frequency, the root of the kernel of this bootstrap's variance (Politis and Romano 1994)."""
    lag, stay = np.arange(bars), 1 - 1 / block
    kernel = (1 - lag / bars) * stay**lag + lag / bars * stay ** (bars - lag)
    gain: Floats = np.sqrt(np.maximum(np.fft.rfft(kernel).real, 0.0))
    return gain


def _smoothed(rows: Floats, gain: Floats) -> Floats:
    return np.fft.irfft(np.fft.rfft(rows) * gain, rows.shape[1])


def _sharpe(rows: Floats) -> tuple[Floats, Floats]:
    """Each row's Sharpe ratio, and how much each bar moves it."""
    mean = rows.mean(axis=1, keepdims=True)
    deviation = _root_mean_square(centred := rows - mean)
    sharpe, z = mean / deviation, centred / deviation
    return sharpe[:, 0], z - sharpe / 2 * (z * z - 1)


def _root_mean_square(rows: Floats) -> Floats:
    return floats(np.sqrt(np.einsum("ij,ij->i", rows, rows) / rows.shape[1])[:, None])
