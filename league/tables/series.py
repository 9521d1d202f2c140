"""Named series of values in time, and how any number of them join into one table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from league.config.names import fold, tidy
from league.errors import BadInput
from league.tables.columns import Floats, Indexes, factorize, first_row
from league.tables.grid import Grid, nearby, quote
from league.tables.rows import check_size
from league.tables.time_column import time_texts
from league.tables.types import Clock

_CLOCKS = {
    "date": "dates",
    "utc": "times in a known zone",
    "local": "times with no zone",
    None: "no times",
}


@dataclass(frozen=True)
class Series:
    name: str
    seconds: Indexes
    """In any order. Where `clock` is None, these only count the bars."""
    clock: Clock | None
    values: Floats
    place: Callable[[int], str]
    extras: Mapping[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True)
class Joined:
    times: NDArray[np.datetime64]
    clock: Clock | None
    values: Floats
    extras: dict[str, Floats]
    where: Callable[[int, int], str]


def places(grid: Grid, rows: Indexes | None = None) -> Callable[[int], str]:
    """Where a series' items are. It holds on to the line numbers, and lets the cells go."""
    prefix, lines = f"{grid.name} {grid.unit}", grid.lines
    return lambda item: f"{prefix} {lines[item if rows is None else int(rows[item])]}"


def groups(grid: Grid, column: int, *more: int) -> Iterator[tuple[str, Indexes]]:
    """Each name in a long table's column of names, and its rows. `more` columns add words to the name."""
    cells = grid.cells(column)
    for other in more:
        cells = [f"{a.strip()} {b.strip()}" for a, b in zip(cells, grid.cells(other), strict=True)]
    distinct, codes = factorize(cells)
    order = np.argsort(codes, kind="stable")
    for code, rows in enumerate(np.split(order, np.cumsum(np.bincount(codes))[:-1])):
        if not fold(distinct[code]):
            raise grid.bad_cell(first_row(codes, code), column, "should hold a name. Give every row one.")
        yield tidy(distinct[code]), rows


def join(series: Sequence[Series], names: Sequence[str], things: str, *, keep_empty: bool = False) -> Joined:
    """A table with a column for each of `names`, and a row for each time at which any has a value.

    A value may be given twice, as where two downloads overlap, if it is the same both times.
    """
    clock = _one_clock(series)
    # Most series have the same times as the one before, as the columns of a wide table do.
    runs = list(accumulate((each.seconds for each in series), _same_or_new))
    shared = {id(each): each for each in runs}
    seconds = np.unique(np.concatenate(list(shared.values())))
    check_size(series[0].place(0).rsplit(" ", 2)[0], len(seconds), len(names))
    rows = {key: np.searchsorted(seconds, each) for key, each in shared.items()}
    values = np.full((len(seconds), len(names)), np.nan, order="F")
    extras = {key: values.copy() for key in dict.fromkeys(key for each in series for key in each.extras)}
    column_of = {name: column for column, name in enumerate(names)}
    sources: list[list[Series]] = [[] for _ in names]
    for each, times in zip(series, runs, strict=True):
        column, given = column_of[each.name], ~np.isnan(each.values)
        at, new, cells = rows[id(times)][given], each.values[given], values[:, column]
        sources[column].append(each)
        before = cells[at]
        cells[at] = new
        # A time that is repeated within the series keeps only its last value, which shows here.
        if (clash := (cells[at] != new) | (~np.isnan(before) & (before != new))).any():
            raise _clash(sources[column], int(seconds[at[clash.argmax()]]), things)
        for key, extra in each.extras.items():
            extras[key][at, column] = extra[given]
    kept = ~np.isnan(values).all(axis=1)
    if not (keep_empty or kept.all()):
        seconds, values = seconds[kept], values[kept]
        extras = {key: extra[kept] for key, extra in extras.items()}

    def where(row: int, column: int) -> str:
        found = _items_at(sources[column], int(seconds[row])) or _items_at(series, int(seconds[row]))
        each, item = min(found, key=lambda pair: bool(np.isnan(pair[0].values[pair[1]])))
        return each.place(item)

    return Joined(seconds.astype("datetime64[s]"), clock, values, extras, where)


def _same_or_new(last: Indexes, seconds: Indexes) -> Indexes:
    return last if last is seconds or np.array_equal(last, seconds) else seconds


def _one_clock(series: Sequence[Series]) -> Clock | None:
    first = series[0]
    for each in series:
        if each.clock != first.clock:
            is_zone = {each.clock, first.clock} == {"utc", "local"}
            raise BadInput(
                f"{each.place(0)}: this has {_CLOCKS[each.clock]}, but {first.place(0)} has"
                f" {_CLOCKS[first.clock]}. {'Use --timezone' if is_zone else 'Give them alike'}."
            )
    return first.clock


def _items_at(series: Sequence[Series], second: int) -> list[tuple[Series, int]]:
    return [(each, int(item)) for each in series for item in np.flatnonzero(each.seconds == second)]


def _clash(series: Sequence[Series], second: int, things: str) -> BadInput:
    found = [(each, item) for each, item in _items_at(series, second) if not np.isnan(each.values[item])]
    first, first_item = found[0]
    value = first.values[first_item]
    other, item = next((each, item) for each, item in found if each.values[item] != value)
    when = time_texts(np.array([second], "datetime64[s]"), first.clock)[0] if first.clock else f"bar {second}"
    here = other.place(item)
    return BadInput(
        f"{here}: {quote(first.name)} has two {things} for {when}:"
        f" {other.values[item]} here and {value} at {nearby(first.place(first_item), here)}. Keep one."
    )
