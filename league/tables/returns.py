"""Read tracks of returns. What could be prices or percents is refused until the caller says which."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike

import numpy as np

from league.config.names import fold
from league.errors import BadInput
from league.tables import words
from league.tables.columns import Indexes, Numbers, read_numbers
from league.tables.documents import Json, document
from league.tables.grid import Grid, quote, quote_some
from league.tables.layouts import is_row_numbers
from league.tables.objects import Named, document_grids, grids, object_grids
from league.tables.series import Series, groups, join, places
from league.tables.submissions import is_submissions, read_submissions, submission_tracks
from league.tables.time_column import find_times, read_times
from league.tables.trades import is_trades, read_trades, trades_in
from league.tables.types import UNANSWERED, Clock, Reading, ReturnsTable, Trades
from league.tables.units import fractions, refuse_absurd
from scoring.v1.field import Track

__all__ = ["read_returns", "read_submissions", "read_supplied", "read_trades"]

_LEVELS = (*words.ADJUSTED, *words.CLOSE, "equity", "nav", "balance")
_BESIDE_RETURNS = ("position", "weight", "exposure", "signal", "turnover", "volume", "drawdown")


def read_supplied(
    source: object, reading: Reading = UNANSWERED, *, seeds: int = 1
) -> ReturnsTable | Trades | tuple[Track, ...]:
    """Whichever a source holds: returns by bar, a list of trades, or SharpeBench's submissions."""
    found = (
        document(source, reading)
        if isinstance(source, str | PathLike)
        else Json("returns", "returns", source)
    )
    if isinstance(found, Json) and is_submissions(found.value):
        return submission_tracks(found, reading, seeds)
    named = list(document_grids(found))
    if len(named) == 1 and is_trades(named[0][1]):
        return trades_in(named[0][1], reading)
    return _table(named, reading)


def read_returns(source: object, reading: Reading = UNANSWERED, *, name: str = "returns") -> ReturnsTable:
    """The tracks in a file, a list, an array of bars by tracks, a pandas object or a mapping of these.

    `name` is what to call a source that is not a file, in messages and if its one track has no name.
    """
    is_path = isinstance(source, str | PathLike)
    return _table(grids(source, name, reading) if is_path else object_grids(source, name, name), reading)


def _table(named: Iterable[Named], reading: Reading) -> ReturnsTable:
    series: list[Series] = []
    notes: list[str] = []
    for given, grid in named:
        if is_trades(grid):
            raise BadInput(
                f"{grid.head}: these are trades, not returns by bar. Judge them with `league check`."
            )
        found, how = _tracks(grid, reading)
        if given is not None and len(found) > 1:
            raise BadInput(
                f"{grid.name}: this is a table, where one track should be. Give each its own name."
            )
        series += [replace(each, name=given or each.name) for each in found]
        notes += [*grid.notes, f"{grid.name}: {how}."] if given is None else []
    names: dict[str, Series] = {}
    for each in series:
        if names.setdefault(each.name, each) is not each:
            raise BadInput(f"{each.place(0)}: two tracks are called {quote(each.name)}. Name each apart.")
    joined = join(series, list(names), "returns")
    if len(series) == 1 and (empty := int(np.isnan(series[0].values).sum())):
        notes.append(f"Rows that have no return, and are left out: {empty:,}.")
    return ReturnsTable(
        tuple(names), joined.times if joined.clock else None, joined.values, joined.clock, tuple(notes)
    )


def _tracks(grid: Grid, reading: Reading) -> tuple[list[Series], str]:
    timed = find_times(grid)
    free = [column for column in range(len(grid.names)) if column not in (timed or ())]
    numbering = [column for column in free[:-1] if _numbers_bars(grid, column)]
    free = [column for column in free if column not in numbering]
    clock: Clock | None = None
    keys, how = None, "no times, so bars are in the order given"
    if timed:
        keys, clock, how = read_times(grid, timed, reading)
    elif numbering and words.word(grid.names[numbering[-1]]) not in ("", "id"):
        keys, how = _bar_numbers(grid, numbering[-1]), f"bars by {quote(grid.names[numbering[-1]])}"
    track_column = _track_column(grid, free, keys)
    columns = _value_columns(
        grid, [column for column in free if column != track_column], track_column, reading
    )
    mark = grid.decimal_mark(columns, reading.decimal)
    order = np.arange(len(grid.lines)) if keys is None else keys
    found = []
    for column in columns:
        numbers = read_numbers(grid, column, mark)
        if track_column is None:
            name = _track_name(grid, column, columns)
            parts = [(Series(name, order, clock, numbers.values, places(grid)), numbers)]
        else:
            parts = list(_long_tracks(grid, track_column, numbers, keys, clock))
        found += [
            _as_returns(grid, column, each, own, reading, is_keyed=keys is not None) for each, own in parts
        ]
    kind = (
        "a column for each track" if track_column is None else f"long, by {quote(grid.names[track_column])}"
    )
    if words.find(grid.names, words.LOG_RETURN, columns):
        how += "; log returns made simple"
    unused = [grid.names[column] for column in free if column not in (*columns, track_column)]
    return found, f"{kind}; {how}" + (f"; left out {quote_some(unused)}" if unused else "")


def _numbers_bars(grid: Grid, column: int) -> bool:
    if not isinstance(grid.columns[column], str):
        return False
    sample, label = grid.sample(column), words.word(grid.names[column])
    if label in (*words.ROW_NUMBER, *words.TIME, "year"):
        return all(cell.isascii() and cell.isdigit() for cell in sample) and set(sample) != {"0"}
    return is_row_numbers(grid, column) and len(set(sample)) == len(sample)


def _bar_numbers(grid: Grid, column: int) -> Indexes:
    cells = grid.cells(column)
    for row, cell in enumerate(cells):
        if not re.fullmatch(r"\s*[0-9]{1,15}\s*", cell):
            raise grid.bad_cell(row, column, "is not a bar's number. Mend it, or remove the row.")
    return np.array([int(cell.strip()) for cell in cells])


def _track_column(grid: Grid, free: list[int], keys: Indexes | None) -> int | None:
    """The column that names each row's track, if the table is long."""
    texts = [column for column in free if grid.holds_text(column) and not grid.holds_times(column)]
    named = words.find(grid.names, (*words.TRACK, "name", "id"), texts)
    is_long = keys is not None and len(np.unique(keys)) < len(keys)
    if is_long and not named:
        named = words.find(grid.names, words.TRACK, free) or texts[:1]
    if named and len(free) > 1:
        return named[0]
    for column in texts if keys is None and len(free) > 1 else ():
        cells = grid.cells(column)
        if words.word(cells[-1]) in words.SUMMARY:
            raise grid.bad_cell(len(cells) - 1, column, "sums up the others, and is no bar. Remove the row.")
        if 1 < len(set(cells)) < len(cells):
            raise grid.bad_cell(
                0, column, 'may name a track. If so, call its column "strategy", or remove it.'
            )
    return None


def _value_columns(grid: Grid, free: list[int], track_column: int | None, reading: Reading) -> list[int]:
    for column in words.find(grid.names, ("seed", "run"), free):
        if all(map(str.isdigit, grid.sample(column))):
            raise BadInput(
                f"{grid.head}: a table cannot have a {quote(grid.names[column])} column, since seeds are no"
                " extra bars. Average them, or give the runs as a submissions file."
            )
    numeric = [column for column in free if not grid.holds_text(column)] or free[-1:]
    returns, levels = (
        words.find(grid.names, words.RETURN, numeric),
        words.find(grid.names, _LEVELS, numeric),
    )
    if reading.units == "prices" and levels:
        return levels[:1]
    if returns and (levels or track_column is not None):
        return returns[:1]
    if levels and not reading.units and (len(numeric) == 1 or not words.may_be_ticker(grid.names[levels[0]])):
        raise BadInput(
            f"{grid.head}: {quote(grid.names[levels[0]])} says that these are prices, not returns."
            " Say which with --units prices or --units fraction."
        )
    if returns:
        numeric = [column for column in numeric if words.word(grid.names[column]) not in _BESIDE_RETURNS]
    if len(grid.lines) == 1 and len(numeric) == len(grid.names) > 1 and not grid.has_header:
        raise BadInput(f"{grid.where(0)}: one row is one bar of many tracks. Put a track in a column.")
    if not numeric or (track_column is not None and len(numeric) > 1):
        raise BadInput(f'{grid.head}: it is not clear which column holds the returns. Call it "return".')
    return numeric


def _track_name(grid: Grid, column: int, columns: list[int]) -> str:
    labels = [row[column] for row in grid.labels] if grid.header_line is None else [grid.names[column]]
    label = " ".join(filter(None, labels)) or grid.names[column]
    if len(columns) > 1:
        return label or f"track-{columns.index(column) + 1}"
    return grid.stem if words.word(label) in ("", "0", *words.RETURN, *_LEVELS) else label


def _long_tracks(
    grid: Grid, column: int, numbers: Numbers, keys: Indexes | None, clock: Clock | None
) -> Iterator[tuple[Series, Numbers]]:
    by_name: dict[str, tuple[str, list[Indexes]]] = {}
    for name, rows in groups(grid, column):
        by_name.setdefault(fold(name), (name, []))[1].append(rows)
    for name, parts in by_name.values():
        rows = np.sort(np.concatenate(parts))
        own = Numbers(numbers.values[rows], numbers.signs, numbers.bare[rows])
        order = np.arange(len(rows)) if keys is None else keys[rows]
        yield Series(name, order, clock, own.values, places(grid, rows)), own


def _as_returns(
    grid: Grid, column: int, series: Series, numbers: Numbers, reading: Reading, *, is_keyed: bool
) -> Series:
    given = np.flatnonzero(~np.isnan(series.values))
    if not len(given):
        raise BadInput(f"{series.place(0)}: {quote(series.name)} has no returns. Fill it in, or remove it.")
    if not is_keyed and len(holes := np.flatnonzero(np.diff(given) > 1)):
        raise BadInput(
            f"{series.place(int(given[holes[0]]) + 1)}: {quote(series.name)} has NaN or a gap here."
            " Write 0 for a flat bar, or give the bars dates."
        )
    if reading.units == "prices":
        return _from_levels(series)
    return replace(series, values=fractions(grid, column, numbers, series.place, reading))


def _from_levels(series: Series) -> Series:
    levels = join([series], [series.name], "prices")
    prices = levels.values[:, 0]
    if (prices <= 0).any():
        row = int((prices <= 0).argmax())
        raise BadInput(
            f"{levels.where(row, 0)}: {prices[row]} is not above zero, as a price is. See --units."
        )
    if len(prices) < 2:
        raise BadInput(f"{series.place(0)}: one price of {quote(series.name)} gives no return. Give more.")

    def place(item: int) -> str:
        return levels.where(item + 1, 0)

    with np.errstate(over="ignore"):
        returns = prices[1:] / prices[:-1] - 1
    refuse_absurd(returns, place)
    return Series(series.name, levels.times[1:].astype(np.int64), series.clock, returns, place)
