"""Arithmetic that gives the same bits on every machine.

IEEE 754 fixes the result of + - * / and sqrt, of rounding to a whole number and of scaling by a power of
two. It does not fix the order of `np.sum` or `@`, nor the last digit of any logarithm. So everything here
is built from the first kind, in a stated order, and nothing signed uses the second.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scoring.v1.board import FIGURE_LIMIT, FIGURE_SCALE

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

LOG_ZERO = -1e15
"""Stands for log 0. It is finite, so sums with it raise no warning, and no run of gains undoes it."""

_LN2 = 0.6931471805599453
_ROOT_HALF = math.sqrt(0.5)
_ROOT_2PI = math.sqrt(2 * math.pi)
_CACHED_CELLS = 2**14


def floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)


def total(rows: Floats, start: Floats | None = None) -> Floats:
    """The sum over the first axis, added to `start` one row at a time, first to last."""
    if rows.size > 64 * len(rows) or not len(rows):
        result = np.zeros(rows.shape[1:]) if start is None else start.copy()
        for row in rows:
            result += row
        return result
    # The same additions in the same order, without a Python loop over narrow rows.
    return floats((np.add.accumulate(rows) if start is None else running(rows, start))[-1]).copy()


def running(rows: Floats, start: Floats) -> Floats:
    """What `total` has reached after each row."""
    return np.add.accumulate(np.concatenate([start[None], rows]))[1:]


def mean(rows: Floats) -> Floats:
    """The mean over the first axis, or 0 if it is empty."""
    return total(rows) / max(len(rows), 1)


def ratio(above: ArrayLike, below: ArrayLike, otherwise: float = 0.0) -> Floats:
    """`above / below` where `below` is positive."""
    defined = floats(below) > 0
    return np.where(defined, floats(above) / np.where(defined, below, 1.0), otherwise)


def quantise(values: Floats, bits: int, axis: int = 0) -> tuple[Floats, Floats]:
    """Whole numbers of at most 2**bits in size, and the power of two that they count, one along `axis`.

    A matrix product of whole numbers is exact in any order while its sums stay within 2**53.
    """
    _, exponent = np.frexp(np.abs(values).max(axis=axis, keepdims=True, initial=0.0))
    unit = np.ldexp(1.0, np.maximum(exponent, -400) - bits)
    return np.rint(values / unit), unit


def log(values: ArrayLike) -> Floats:
    """The natural logarithm, or `LOG_ZERO` at and below 0."""
    source = floats(values)
    flat, result = source.ravel(), np.empty(source.size)
    for at in range(0, source.size, _CACHED_CELLS):
        result[at : at + _CACHED_CELLS] = _log(flat[at : at + _CACHED_CELLS])
    return result.reshape(source.shape)


def _log(values: Floats) -> Floats:
    # log m = 2 (s + s^3/3 + ... + s^21/21), where s = (m - 1) / (m + 1) and m is within sqrt 2 of 1.
    mantissa, exponent = np.frexp(np.abs(values))
    low = mantissa < _ROOT_HALF
    mantissa *= 1.0 + low
    s = (mantissa - 1) / (mantissa + 1)
    square, series = s * s, np.full_like(s, 1 / 21)
    for odd in range(19, 0, -2):
        series *= square
        series += 1 / odd
    return np.where(values > 0, (exponent - low) * _LN2 + 2 * s * series, LOG_ZERO)


def exp(values: ArrayLike) -> Floats:
    """e to a power, which is first clipped to [-700, 700]."""
    power = np.clip(floats(values), -700.0, 700.0)
    twos = np.rint(power / _LN2)
    rest, series = power - twos * _LN2, np.ones_like(power)
    for term in range(14, 0, -1):
        series = 1 + series * rest / term
    return floats(np.ldexp(series, twos.astype(np.int32)))


def _density(z: Floats) -> Floats:
    return exp(-z * z / 2) / _ROOT_2PI


def _mills(z: Floats) -> Floats:
    """The normal tail over the density, for z >= 0: a power series below 3, Laplace's fraction from 3."""
    near, far = np.minimum(z, 3.0), np.maximum(z, 3.0)
    square, series, fraction = near * near, np.ones_like(z), far
    for term in range(40, 0, -1):
        series = 1 + series * square / (2 * term + 1)
        fraction = far + term / fraction
    return np.where(z < 3, 0.5 / _density(near) - near * series, 1 / fraction)


def normal_cdf(values: ArrayLike) -> Floats:
    """The standard normal distribution function. NaN stays NaN."""
    z = floats(values)
    size = np.fmin(np.abs(z), 37.0)
    tail = _density(size) * _mills(size)
    return np.where(np.isnan(z), np.nan, np.where(z < 0, tail, 1 - tail))


def normal_above(tail: ArrayLike) -> Floats:
    """The point that a standard normal exceeds with probability `tail`, which lies strictly in (0, 1)."""
    chance = floats(tail)
    target = log(np.minimum(chance, 1 - chance) * _ROOT_2PI)
    z = np.sqrt(np.maximum(-2 * target, 0.0))
    for _ in range(7):  # Newton's method on the logarithm of the tail, which is concave
        mills = _mills(z)
        z = np.maximum(z + (log(mills) - z * z / 2 - target) * mills, 0.0)
    return np.where(chance > 0.5, -z, z)


def figure(value: float) -> int | None:
    """A number as a board signs it: scaled, rounded half to even and saturated. NaN is None."""
    scaled = value * FIGURE_SCALE
    if abs(scaled) < 2.0**63:
        return round(scaled)
    if math.isnan(scaled):
        return None
    return FIGURE_LIMIT if scaled > 0 else -FIGURE_LIMIT


def figures(values: Floats) -> list[int | None]:
    """`figure` of each."""
    ordinary = np.abs(values) < 2.0**62 / FIGURE_SCALE
    signed: list[int | None] = (
        np.rint(np.where(ordinary, values, 0.0) * FIGURE_SCALE).astype(np.int64).tolist()
    )
    for index in np.flatnonzero(~ordinary).tolist():
        signed[index] = figure(float(values[index]))
    return signed
