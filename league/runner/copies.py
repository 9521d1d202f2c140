"""Finds stretches of a table's columns among the numbers of a text, in either order and at any stride."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from scoring.v1.exact import Floats

Codes = NDArray[np.uint64]
"""Numbers as they are compared: rounded to whole ones."""

_DIGITS = 4
_RUN = 6
"""Values that must match in order. At four digits each, chance alone does not produce six."""
_BITS = 56
"""How unlikely a run of shorter values must be. A large scan makes about 2**46 comparisons."""
_NUDGE = 1e-6
"""Rounds a tie the same way whether it was parsed or computed."""
_GAP = 2**62
_FACTOR = 0x9E3779B97F4A7C15


class Copy(NamedTuple):
    columns: NDArray[np.intp]
    places: NDArray[np.intp]
    """Of the numbers that match."""


class Runs:
    """The runs of a table that chance would not repeat, by their hashes."""

    def __init__(self, codes: Codes, length: int, telling: NDArray[np.bool_]) -> None:
        self._length, self._columns = length, np.nonzero(telling)[1]
        self._hashes = _hashes(codes, length, 1)[telling]
        # Looking up a hash's leading bits is faster than a search, and rules out nearly all others.
        self._bits = min(len(self._hashes).bit_length() + 6, 26)
        self._prefixes = np.zeros(2**self._bits, dtype=bool)
        self._prefixes[self._leading(self._hashes)] = True
        self._sorted = np.sort(self._hashes)

    def copies(self, codes: Codes, strides: Collection[int]) -> Iterator[Copy]:
        for step in (1, -1):
            ordered = np.ascontiguousarray(codes[::step])
            for stride in strides:
                hashes = _hashes(ordered, self._length, stride)
                starts = np.flatnonzero(self._prefixes[self._leading(hashes)])
                nearest = np.searchsorted(self._sorted, hashes[starts]).clip(max=len(self._sorted) - 1)
                if len(starts := starts[self._sorted[nearest] == hashes[starts]]):
                    places = np.unique(starts[:, None] + stride * np.arange(self._length))
                    columns = np.unique(self._columns[np.isin(self._hashes, hashes[starts])])
                    yield Copy(columns, places if step == 1 else len(codes) - 1 - places)

    def _leading(self, hashes: Codes) -> NDArray[np.int64]:
        return (hashes >> np.uint64(64 - self._bits)).view(np.int64)


def leading_digits(values: Floats) -> Codes:
    """An integer for each value's first four digits, whatever its power of ten. A zero has none."""
    with np.errstate(all="ignore"):
        return whole(values * 10.0 ** (_DIGITS - 1 - np.floor(np.log10(values))))


def whole(values: Floats) -> Codes:
    return np.where(np.abs(values) < _GAP, np.rint(np.abs(values) + _NUDGE), _GAP).astype(np.uint64)


def runs_of_digits(table: Floats) -> Runs:
    """A run with a gap or a repeat proves little."""
    codes = leading_digits(table)
    repeats = _windows(codes[1:] == codes[:-1], _RUN - 1).sum(axis=-1)
    return Runs(codes, _RUN, _windows(codes == _GAP, _RUN).sum(axis=-1) + repeats == 0)


def runs_of_whole(table: Floats, length: int) -> Runs:
    """Small whole numbers agree by chance, so a run counts only if its values are rare enough together."""
    codes = whole(table)
    bits = np.full(codes.shape, -np.inf)
    for column, own in enumerate(codes.T):
        _, value, counts = np.unique(own[own != _GAP], return_inverse=True, return_counts=True)
        bits[own != _GAP, column] = -np.log2(counts[value] / len(value))
    return Runs(codes, length, _windows(bits, length).sum(axis=-1) >= _BITS)


def _windows(table: NDArray[np.generic], length: int) -> NDArray[np.float64]:
    if len(table) < length:
        return np.zeros((0, table.shape[1], length))
    return sliding_window_view(table, length, axis=0)


def _hashes(codes: Codes, length: int, stride: int) -> Codes:
    """A polynomial hash of the run that starts at each row, from those of its two halves."""
    if length == 1:
        return codes
    first = length // 2 if length % 2 == 0 else length - 1
    heads = _hashes(codes, first, stride)
    tails = (heads if length % 2 == 0 else codes)[first * stride :]
    return heads[: len(tails)] * np.uint64(pow(_FACTOR, length - first, 2**64)) + tails
