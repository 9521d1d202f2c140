"""The tracks of returns in one table: its times, its names, and its numbers as fractions."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from league.config.names import fold
from league.errors import BadInput
from league.protocol.values import counted
from league.tables import words
from league.tables.by_year import dated
from league.tables.choice import VALUE, chosen, named
from league.tables.columns import Indexes, Numbers, read_numbers
from league.tables.grid import Grid, quote, quote_some
from league.tables.layouts import is_row_numbers
from league.tables.return_columns import LEVELS, Candidates
from league.tables.series import Series, groups, join, places
from league.tables.time_column import TimeColumns, find_times, may_hold_times, read_times
from league.tables.types import Clock, Reading
from league.tables.units import fractions, is_logarithmic, refuse_absurd, without_codes


def tracks_in(grid: Grid, reading: Reading) -> tuple[list[Series], list[str]]:
    """With notes on how they were read."""
    grid, timed, numbering = _time_columns(grid, reading)
    free = [column for column in range(len(grid.names)) if column not in (*(timed or ()), *numbering)]
    clock: Clock | None = None
    keys, when = None, "no times, so bars are in the order given"
    if timed:
        keys, clock, when = read_times(grid, timed, reading)
        when += f", in {quote(grid.names[timed.date])}" if grid.names[timed.date] else ""
    elif numbering and (named(reading, "time") or words.word(grid.names[numbering[-1]]) not in ("", "id")):
        keys, when = _bar_numbers(grid, numbering[-1]), f"bars by {quote(grid.names[numbering[-1]])}"
    order = np.arange(len(grid.lines)) if keys is None else keys
    columns = chosen(grid, reading)
    if taken := [column for column in columns if column not in free]:
        raise BadInput(
            f"{grid.head}: {quote(grid.names[taken[0]])} says when each bar is. Name another --column."
        )
    by = _track_column(grid, free, keys, columns, reading)
    tracks = {"": np.arange(len(order))} if by is None else _long_tracks(grid, by)
    free = [column for column in free if column != by]
    if not columns:
        in_order = [rows[np.argsort(order[rows], kind="stable")] for rows in tracks.values()]
        columns = Candidates(grid, _numeric(grid, free), in_order, by is not None, reading).choose()
    _refuse_misfits(grid, free, columns, by, reading)
    mark = grid.decimal_mark(columns, reading.decimal)
    read, coded = without_codes(grid, {column: read_numbers(grid, column, mark) for column in columns})
    found = []
    for column, numbers in read.items():
        if by is None:
            name = _track_name(grid, column, columns)
            parts = [(Series(name, order, clock, numbers.values, places(grid)), numbers)]
        else:
            parts = list(_split(grid, tracks, numbers, keys, clock))
        try:
            found += [_as_returns(grid, column, *part, reading, is_keyed=keys is not None) for part in parts]
        except BadInput as error:
            if len(columns) == 1 or not grid.names[column] or named(reading):
                raise
            label = quote(grid.names[column])
            raise BadInput(f"{error} If {label} is no track, name those that are with --column.") from None
    how = [_description(grid, columns, by, reading), when, *coded]
    if unused := [grid.names[column] for column in free if column not in columns]:
        how.append(f"left out {quote_some(unused)}")
    return found, [*grid.notes, f"{grid.name}: {'; '.join(how)}."]


def _description(grid: Grid, columns: list[int], by: int | None, reading: Reading) -> str:
    labels = [grid.names[column] for column in columns]
    what = "returns of the prices in" if reading.units == "prices" else "returns from"
    said = f"{what} {quote_some(labels)}" if all(labels) else f"{what} {counted(len(labels), 'column')}"
    if logs := [label for label in labels if is_logarithmic(label) and reading.units != "prices"]:
        said += f"; log returns in {quote_some(logs)} made simple"
    return said if by is None else f"long, by {quote(grid.names[by])}; {said}"


def _time_columns(grid: Grid, reading: Reading) -> tuple[Grid, TimeColumns | None, list[int]]:
    """The table, dated if it goes by years. Then its columns of times, and those that number its bars."""
    given = chosen(grid, reading, "time")
    timed = find_times(grid, reading)
    is_dated = timed is not None and may_hold_times(grid, timed.date)
    if not is_dated and (by_date := dated(grid, reading)) is not grid:
        grid, timed, given = by_date, TimeColumns(0), []
    if len(given) == 1 and _counts(grid, given[0]):
        return grid, None, given
    free = [column for column in range(len(grid.names)) if column not in (timed or ())]
    wanted = [column for role in (VALUE, "track", "asset") for column in chosen(grid, reading, role)]
    return (
        grid,
        timed,
        [column for column in free[:-1] if column not in wanted and _numbers_bars(grid, column)],
    )


def _counts(grid: Grid, column: int) -> bool:
    """Whether a column holds whole numbers that are too small to be dates."""
    sample = grid.sample(column)
    return all(map(str.isdigit, sample)) and len(min(sample, key=len, default="too long")) < 5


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


def _track_column(
    grid: Grid, free: list[int], keys: Indexes | None, values: list[int], reading: Reading
) -> int | None:
    """The column that names each row's track, if the table is long."""
    if given := [*chosen(grid, reading, "track"), *chosen(grid, reading, "asset")]:
        if given[1:] or given[0] in values or given[0] not in free:
            raise BadInput(
                f"{grid.head}: one column names the tracks, and does nothing else. Check --column."
            )
        return given[0]
    others = [column for column in free if column not in values]
    texts = [column for column in others if grid.holds_text(column) and not grid.holds_times(column)]
    found = words.find(grid.names, (*words.TRACK, "name", "id"), texts)
    is_long = keys is not None and len(np.unique(keys)) < len(keys)
    if is_long and not found:
        found = words.find(grid.names, words.TRACK, others) or texts
    varied = [column for column in found if len(set(grid.cells(column))) > 1] if found[1:] else []
    if any(_differ(grid, varied[0], column) for column in varied[1:]):
        flags = " or ".join(f"--column {quote(f'track={grid.names[column]}')}" for column in varied[:4])
        raise BadInput(f"{grid.head}: several columns could name the tracks. Say which with {flags}.")
    if found and len(free) > 1:
        return (varied if is_long and varied else found)[0]
    if keys is not None or len(free) < 2:
        return None
    for column in texts:
        cells = grid.cells(column)
        if words.word(cells[-1]) in words.SUMMARY:
            raise grid.bad_cell(len(cells) - 1, column, "sums up the others, and is no bar. Remove the row.")
        if 1 < len(set(cells)) < len(cells):
            flag = quote(f"track={grid.names[column]}")
            raise grid.bad_cell(
                0, column, f"may name a track. If so, give --column {flag}. If not, remove it."
            )
    return None


def _differ(grid: Grid, column: int, other: int) -> bool:
    """Whether two columns of names group the rows in different ways."""
    first, second = grid.cells(column), grid.cells(other)
    return not len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


def _numeric(grid: Grid, free: list[int]) -> list[int]:
    return [column for column in free if not grid.holds_text(column)] or free[-1:]


def _refuse_misfits(
    grid: Grid, free: list[int], columns: list[int], by: int | None, reading: Reading
) -> None:
    for column in words.find(grid.names, ("seed", "run"), free):
        if all(map(str.isdigit, grid.sample(column))):
            raise BadInput(
                f"{grid.head}: a table cannot have a {quote(grid.names[column])} column, since seeds are no"
                " extra bars. Average them, or give the runs as a submissions file."
            )
    if not columns:
        raise BadInput(f"{grid.head}: no column holds returns. Check that the export worked.")
    if by is not None and columns[1:]:
        raise BadInput(f"{grid.head}: a long table has one column of returns. Name just one with --column.")
    if len(columns) == 1 and words.find(grid.names, LEVELS, columns) and not reading.units:
        raise BadInput(
            f"{grid.head}: {quote(grid.names[columns[0]])} says that these are prices, not returns."
            " Say which with --units prices or --units fraction."
        )
    if len(grid.lines) == 1 and len(columns) == len(grid.names) > 1 and not grid.has_header:
        raise BadInput(f"{grid.where(0)}: one row is one bar of many tracks. Put a track in a column.")


def _track_name(grid: Grid, column: int, columns: list[int]) -> str:
    labels = [row[column] for row in grid.labels] if grid.header_line is None else [grid.names[column]]
    label = " ".join(filter(None, labels)) or grid.names[column]
    if len(columns) > 1:
        return label or f"track-{columns.index(column) + 1}"
    return grid.stem if words.word(label) in ("", "0", *words.RETURN, *LEVELS) else label


def _long_tracks(grid: Grid, column: int) -> dict[str, Indexes]:
    """Each track's rows."""
    by_name: dict[str, tuple[str, list[Indexes]]] = {}
    for name, rows in groups(grid, column):
        by_name.setdefault(fold(name), (name, []))[1].append(rows)
    return {name: np.sort(np.concatenate(parts)) for name, parts in by_name.values()}


def _split(
    grid: Grid, tracks: dict[str, Indexes], numbers: Numbers, keys: Indexes | None, clock: Clock | None
) -> Iterator[tuple[Series, Numbers]]:
    for name, rows in tracks.items():
        own = Numbers(numbers.values[rows], numbers.signs, numbers.bare[rows])
        order = np.arange(len(rows)) if keys is None else keys[rows]
        yield Series(name, order, clock, own.values, places(grid, rows)), own


def _as_returns(
    grid: Grid, column: int, series: Series, numbers: Numbers, reading: Reading, *, is_keyed: bool
) -> Series:
    given = np.flatnonzero(~np.isnan(series.values))
    if not len(given):
        raise BadInput(f"{series.place(0)}: {quote(series.name)} has no returns. Fill it in, or remove it.")
    if not is_keyed and given[-1] - given[0] >= len(given):
        holes = np.flatnonzero(np.diff(given) > 1)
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
