"""Reads a table of weights by date, wide or long."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from league.backtests.row_bars import Rows, Stamps, place_rows
from league.config.names import fold, match_asset
from league.errors import BadInput, suggest
from league.protocol.values import counted
from league.tables import words
from league.tables.choice import chosen, named
from league.tables.columns import Floats, Indexes, Numbers, read_numbers
from league.tables.grid import Grid, quote, quote_some
from league.tables.layouts import is_row_numbers
from league.tables.objects import grids
from league.tables.series import Joined, Series, groups, join, places
from league.tables.time_column import Times, find_times, read_times, time_texts
from league.tables.types import PriceTable, Reading
from league.tables.weight_columns import NO_WEIGHTS, refuse_sides
from league.tables.weights import looks_like_percents

SUPPLIED = (
    "A row of weights counts as known at the close of its date. Nothing shows that it was worked out without "
    "later prices."
)

_BOOKS = [each for each in words.TRACK if each not in words.ASSET]
_ABSURD = 1e6


@dataclass(frozen=True)
class DatedWeights:
    bars: Indexes
    """For each row, the row of the prices at whose close it is known. They never fall."""
    weights: Floats
    """Rows by the assets of the prices."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def split_reading(reading: Reading) -> tuple[Reading, Reading]:
    """The answers for the prices, and those for a table of weights. They differ only in their columns."""
    given = [reading.column] if isinstance(reading.column, str) else reading.column or ()
    others = [each for each in given if not named(Reading(column=each), "weight")]
    return replace(reading, column=others or None), replace(reading, column=named(reading, "weight") or None)


def read_dated_weights(
    source: object,
    name: str,
    prices: PriceTable,
    aliases: Mapping[str, str],
    reading: Reading,
    stamps: Stamps | None,
) -> DatedWeights:
    """A wide table has a column for each asset. A long one has a row for each date and asset."""
    found = [grid for _, grid in grids(source, name, reading)]
    if len(found) != 1:
        raise BadInput(f"{name}: there are several tables in it. Give one, with a row for each date.")
    (grid,) = found
    if (timed := find_times(grid, reading)) is None:
        raise BadInput(
            f"{grid.head}: no column holds dates. A table of weights needs the date on which each row was "
            "decided."
        )
    times = read_times(grid, timed, reading)
    free = [c for c in range(len(grid.names)) if c not in timed and not is_row_numbers(grid, c)]
    series, how = _series(grid, free, times, reading, prices.assets)
    notes = [*grid.notes, f"{grid.name}: weights, {how}; {times.note}."]
    series = list(_priced(series, grid, prices, aliases, notes))
    if not series:
        raise BadInput(f"{grid.head}: there are dates, but no weights. Give a column for each asset.")
    table = join(series, prices.assets, "weights", keep_empty=True)
    first = _first_row(table, grid)
    weights = np.nan_to_num(table.values[first:])
    _refuse_doubtful_units(weights, table, first, reading)
    if any(np.isnan(each.values[each.seconds >= table.times[first].astype(int)]).any() for each in series):
        notes.append(f"{grid.name}: an empty cell is a weight of 0.")
    zoned = read_times(grid, timed, replace(reading, timezone=None), snapshots=True)
    midnights = zoned.seconds if zoned.clock == "utc" else None
    rows = Rows(grid.name, table.times[first:].astype(np.int64), times.clock, stamps, midnights)
    bars, placing, warnings = place_rows(rows, prices, reading)
    return DatedWeights(bars, weights, (*notes, *placing), (*warnings, *_unpriced(bars, weights, prices)))


def _unpriced(bars: Indexes, weights: Floats, prices: PriceTable) -> Iterator[str]:
    priced = ~np.isnan(prices.close)
    first, last = priced.argmax(axis=0), len(priced) - 1 - priced[::-1].argmax(axis=0)
    inside = np.minimum(bars, len(priced) - 1)[:, None]
    stray = (weights != 0) & ((inside < first) | (inside > last) | ~priced.any(axis=0))
    if stray.any():
        assets = quote_some([prices.assets[asset] for asset in np.flatnonzero(stray.any(axis=0))])
        yield (
            f"it gives weight to {assets} before its first price or after its last, in "
            f"{counted(int(stray.any(axis=1).sum()), 'row')}. That weight stays in cash while it has none"
        )


def _series(
    grid: Grid, free: list[int], times: Times, reading: Reading, assets: Sequence[str]
) -> tuple[list[Series], str]:
    names = words.find(grid.names, words.ASSET + words.LOOSE_ASSET, free)
    repeats = len(np.unique(times.seconds)) < len(times.seconds)
    texts = [column for column in free if grid.holds_text(column)]
    # A stacked pandas object has its assets in an unnamed column between its dates and its numbers.
    names += [free[0]] if len(free) == 2 and not grid.names[free[0]] else []
    by = [column for column in names if repeats or column in texts] or (texts if repeats else [])
    return _long(grid, free, by[0], times, reading) if by else _wide(grid, free, times, reading, assets)


def _wide(
    grid: Grid, free: list[int], times: Times, reading: Reading, assets: Sequence[str]
) -> tuple[list[Series], str]:
    texts = [column for column in free if grid.holds_text(column)]
    if len(free) - len(texts) == 1:
        refuse_sides(grid, next(column for column in free if column not in texts))
    remarks = [column for column in texts if not match_asset(grid.names[column], assets)]
    free = chosen(grid, reading) or [column for column in free if column not in remarks]
    unused = f", without the text under {quote_some([grid.names[c] for c in remarks])}" if remarks else ""
    mark = grid.decimal_mark(free, reading.decimal)
    labels = [" ".join(filter(None, (row[c] for row in grid.labels))) for c in free]
    return [
        Series(
            grid.names[column] if grid.header_line else label or grid.names[column],
            times.seconds,
            times.clock,
            _fractions(grid, column, read_numbers(grid, column, mark), reading),
            places(grid),
        )
        for column, label in zip(free, labels, strict=True)
    ], f"a column for each asset{unused}"


def _long(grid: Grid, free: list[int], by: int, times: Times, reading: Reading) -> tuple[list[Series], str]:
    column = _weight_column(
        grid, [each for each in free if each != by and not grid.holds_text(each)], reading
    )
    refuse_sides(grid, column)
    others = [each for each in free if each not in (by, column)]
    for each in words.find(grid.names, _BOOKS, others):
        if len(set(grid.cells(each))) > 1:
            raise BadInput(
                f"{grid.head}: {quote(grid.names[each])} tells several strategies apart. Give each a table "
                "of its own, or remove the column to hold them as one."
            )
    unused = f", leaving out {quote_some([grid.names[each] for each in others])}" if others else ""
    numbers = read_numbers(grid, column, grid.decimal_mark([column], reading.decimal))
    values = _fractions(grid, column, numbers, reading)
    return [
        Series(asset, times.seconds[rows], times.clock, values[rows], places(grid, rows))
        for asset, rows in groups(grid, by)
    ], f"from {quote(grid.names[column] or 'its numbers')}, by {quote(grid.names[by] or 'asset')}{unused}"


def _weight_column(grid: Grid, numeric: list[int], reading: Reading) -> int:
    found = chosen(grid, reading) or [c for c in numeric if c not in words.find(grid.names, NO_WEIGHTS)]
    if len(found) > 1:
        found = words.find(grid.names, ("weight", "weights", "targetweight"), found) or found
    if len(found) != 1:
        raise BadInput(
            f"{grid.head}: it is not clear which of {quote_some(grid.names)} holds the weights. Say which "
            "with --column weight=NAME."
        )
    return found[0]


def _fractions(grid: Grid, column: int, numbers: Numbers, reading: Reading) -> Floats:
    if money := [row for sign, row in numbers.signs.items() if sign != "%"]:
        raise grid.bad_cell(money[0], column, "is an amount of money. Write a share of equity, such as 0.25.")
    if numbers.signs and not reading.units and (unsigned := numbers.bare & (numbers.values != 0)).any():
        cause = "has no percent sign, and others have one. Say what it is with --units percent or fraction."
        raise grid.bad_cell(int(unsigned.argmax()), column, cause)
    return np.where(numbers.bare & (reading.units == "percent"), numbers.values / 100, numbers.values)


def _priced(
    series: list[Series], grid: Grid, prices: PriceTable, aliases: Mapping[str, str], notes: list[str]
) -> Iterator[Series]:
    """Each under its name in the prices."""
    names = [*(each.name for each in series), *prices.assets]
    if len(names) == 2 and fold(names[0]) != fold(names[1]) and not all(map(words.may_be_ticker, names)):
        notes.append(f"{grid.name}: its one column is taken as the weight of the one asset.")
        series = [replace(each, name=names[1]) for each in series]
    left_out = []
    for each in series:
        if asset := match_asset(each.name, prices.assets, aliases):
            yield replace(each, name=asset)
        elif words.is_cash(each.name) or not np.nan_to_num(each.values).any():
            left_out.append(each.name)
        else:
            what = quote(each.name) if each.name else "a column with no name"
            raise BadInput(
                f"{grid.head}: {what} has weights, but no prices. Give its prices, or remove it. "
                f"{suggest(each.name, prices.assets)}"
            )
    if left_out:
        notes.append(f"{grid.name}: left out {quote_some(left_out)}. What is not invested stays in cash.")


def _first_row(table: Joined, grid: Grid) -> int:
    """Empty rows at the top are a signal's warm-up. Later, one may mean "sell everything" or "hold"."""
    empty = np.asarray(np.isnan(table.values).all(axis=1))
    if empty.all():
        raise BadInput(f"{grid.name}: every weight is missing. Check how the table was made.")
    first = int(empty.argmin())
    if empty[first:].any():
        row = first + int(empty[first:].argmax())
        raise BadInput(
            f"{table.where(row, 0)}: {time_texts(table.times[row : row + 1], table.clock)[0]} has no weight "
            "at all. To hold only cash, write 0 (`fillna(0)`). To keep what is held, remove the row "
            '(`dropna(how="all")`).'
        )
    return first


def _refuse_doubtful_units(weights: Floats, table: Joined, first: int, reading: Reading) -> None:
    sizes = np.abs(weights)
    row, asset = divmod(int(sizes.argmax()), sizes.shape[1])
    if sizes[row, asset] > _ABSURD:
        raise BadInput(
            f"{table.where(first + row, asset)}: a weight of {weights[row, asset]:g} is absurdly large. "
            "Write a share of equity, such as 0.25."
        )
    gross = sizes.sum(axis=1)
    if not reading.units and looks_like_percents(sizes.max(), gross.max()):
        raise BadInput(
            f"{table.where(first + int(gross.argmax()), asset)}: the sizes in this row add up to "
            f"{gross.max():g}, and a weight of 1 is the whole equity. Divide signals by their sum, or say "
            "what these are with --units percent or fraction."
        )
