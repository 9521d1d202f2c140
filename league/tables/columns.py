"""A grid's columns as arrays."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from league.tables.grid import JOINT, Grid
from league.tables.numbers import Mark, is_gap, parse_number

Floats = NDArray[np.float64]
Indexes = NDArray[np.int64]

# A whole column of numbers that have nothing unusual but thousands marks.
_GROUPED = {
    mark: re.compile(rf"(?:(?:-?(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})++|\d++)(?:[{point}]\d++)?)?\0)*+", re.A)
    for mark, group, point in (("point", ",", "."), ("comma", ".", ","))
}
_MULTIPLES = {"K": "e3", "M": "e6", "B": "e9"}


class Numbers(NamedTuple):
    values: Floats
    """NaN is a gap. A value with a percent sign is already a fraction."""
    signs: dict[str, int]
    """Each percent or currency sign that was found, and the first row that has it."""
    bare: NDArray[np.bool_]
    """The values that have no such sign."""


def read_numbers(
    grid: Grid, column: int, mark: Mark, wanted: NDArray[np.bool_] | None = None, *, multiples: bool = False
) -> Numbers:
    """A column's numbers. Rows that are not `wanted` are gaps, whatever they hold.

    With `multiples`, 1.2M is 1,200,000.
    """
    held = grid.columns[column]
    values = _plain(grid, column, mark) if isinstance(held, str) else held
    if values is None:
        numbers = _cell_by_cell(grid, column, mark, wanted, multiples)
    else:
        values = values if wanted is None else np.where(wanted, values, np.nan)
        numbers = Numbers(values, {}, ~np.isnan(values))
    if (infinite := np.isinf(numbers.values)).any():
        raise grid.bad_cell(int(infinite.argmax()), column, "is not finite. Mend it, or leave it empty.")
    return numbers


def _plain(grid: Grid, column: int, mark: Mark) -> Floats | None:
    """The usual case, in which `float` reads every cell rightly."""
    cells = grid.cells(column)
    text = JOINT.join(cells)
    group, point = (",", ".") if mark == "point" else (".", ",")
    if "_" in text or (group in text and not _GROUPED[mark].fullmatch(text + JOINT)):
        return None
    if group in text or mark == "comma":
        cells = text.replace(group, "").replace(point, ".").split(JOINT)
    with suppress(ValueError):
        return np.fromiter(map(float, cells), np.float64, len(cells))
    gaps = {cell for cell in set(cells) if len(cell) < 12 and is_gap(cell)}
    with suppress(ValueError):
        return np.array([np.nan if cell in gaps else float(cell) for cell in cells])
    return None


def _cell_by_cell(
    grid: Grid, column: int, mark: Mark, wanted: NDArray[np.bool_] | None, multiples: bool
) -> Numbers:
    cells = grid.cells(column)
    if wanted is not None:
        cells = [cell if is_wanted else "" for cell, is_wanted in zip(cells, wanted.tolist(), strict=True)]
    distinct, codes = factorize(cells)
    values, bare = np.full(len(distinct), np.nan), np.zeros(len(distinct), np.bool_)
    signs: dict[str, int] = {}
    for code, cell in enumerate(distinct):
        if is_gap(cell):
            continue
        power = _MULTIPLES.get(cell.rstrip()[-1]) if multiples else None
        number = parse_number(cell.rstrip()[:-1] + power if power else cell, mark)
        if number is None:
            raise grid.not_a_number(cells.index(cell), column, mark, "Mend it, or leave it empty for a gap.")
        values[code] = _hundredth(number.text) if number.unit == "%" else float(number.text)
        bare[code] = not number.unit
        if number.unit and number.unit not in signs:
            signs[number.unit] = cells.index(cell)
    return Numbers(values[codes], signs, bare[codes])


def _hundredth(text: str) -> float:
    """Rounded once, so that 0.07% is the same double as 0.0007."""
    digits, _, exponent = text.lower().partition("e")
    return float(f"{digits}e{int(exponent or 0) - 2}")


def factorize(cells: Sequence[str]) -> tuple[list[str], Indexes]:
    """The distinct cells in order of appearance, and each cell's place among them."""
    places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    return list(places), np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))


def first_row(codes: Indexes, code: int) -> int:
    return int((codes == code).argmax())
