"""Read a list of closed trades: when each was entered and left, and what it returned."""

from dataclasses import replace

import numpy as np

from league.config.names import fold
from league.errors import BadInput
from league.tables import words
from league.tables.columns import Floats, factorize, first_row, read_numbers
from league.tables.grid import Grid, quote
from league.tables.objects import grids
from league.tables.series import places
from league.tables.time_column import TimeColumns, Times, may_hold_times, read_times
from league.tables.types import UNANSWERED, Reading, Trades
from league.tables.units import fractions, refuse_absurd

_ENTRY = (
    *("entrytime", "entrytimestamp", "entrydatetime", "entrydate", "entryts", "entry", "entered"),
    *("opened", "openedat", "opendate", "opentime", "start", "startdate", "starttime", "t0"),
)
_EXIT = (
    *("exittime", "exittimestamp", "exitdatetime", "exitdate", "exitts", "exit", "exited"),
    *("closed", "closedat", "closedate", "closetime", "end", "enddate", "endtime", "t1"),
)
_RETURN = (*words.RETURN, "net", "profitratio", "pnlpct", "profitpct")
_ENTRY_PRICE = ("entryprice", "avgentryprice", "entrypx", "openprice", "openrate", "entry")
_EXIT_PRICE = ("exitprice", "avgexitprice", "exitpx", "closeprice", "closerate", "exit")
_SIGN = ("side", "direction", "dir", "longshort")
_SIDE = (*_SIGN, "type", "position", "size", "quantity", "qty")
_SIDES = {"long": 1.0, "buy": 1.0, "l": 1.0, "b": 1.0, "short": -1.0, "sell": -1.0, "s": -1.0}


def read_trades(source: object, reading: Reading = UNANSWERED) -> Trades:
    """The trades in a file, a DataFrame or a list of mappings.

    Each has entry and exit times, and either its return or its side and both prices.
    """
    found = list(grids(source, "trades", reading))
    grid = found[0][1]
    if len(found) > 1 or not _time_columns(grid):
        raise BadInput(
            f'{grid.head}: a list of trades is one table with "entry_time" and "exit_time". Add them.'
        )
    return trades_in(grid, reading)


def is_trades(grid: Grid) -> bool:
    # Bars may have an open and a close time too, but they have a high.
    return bool(_time_columns(grid)) and not words.find(grid.names, ("high",))


def trades_in(grid: Grid, reading: Reading) -> Trades:
    for column in words.find(grid.names, ("strategy", "agent", "track")):
        if len((found := factorize(grid.cells(column)))[0]) > 1:
            raise grid.bad_cell(first_row(found[1], 1), column, "is a second track. Give one track's trades.")
    entries, exits = _times(grid, reading)
    if (early := exits.seconds < entries.seconds).any():
        raise BadInput(
            f"{grid.where(int(early.argmax()))}: this trade ends before it starts. Mend its times."
        )
    sides = _sides(grid, reading)
    returns, how = _returns(grid, sides, reading)
    if (missing := np.isnan(returns)).any():
        raise BadInput(
            f"{grid.where(int(missing.argmax()))}: this trade has no result. Remove it if it is open."
        )
    order = np.lexsort((exits.seconds, entries.seconds))
    return Trades(
        name=grid.stem,
        entries=entries.seconds[order].astype("datetime64[s]"),
        exits=exits.seconds[order].astype("datetime64[s]"),
        returns=returns[order],
        sides=None if sides is None else sides[order],
        clock=exits.clock if entries.clock == "date" else entries.clock,
        notes=(*grid.notes, f"{grid.name}: trades, {how}; {entries.note}."),
    )


def _time_columns(grid: Grid) -> list[int]:
    found = [[c for c in words.find(grid.names, each) if may_hold_times(grid, c)] for each in (_ENTRY, _EXIT)]
    return [columns[0] for columns in found] if all(found) else []


def _times(grid: Grid, reading: Reading) -> tuple[Times, Times]:
    """Both columns are read as one, so that either can show whether the day comes first."""
    entry, leave = _time_columns(grid)
    label = f"{grid.names[entry]} or {grid.names[leave]}"
    cells = "\0".join(grid.cells(entry) + grid.cells(leave))
    both = Grid(grid.name, grid.stem, [label], [cells], [*grid.lines, *grid.lines], grid.unit)
    seconds, clock, note = read_times(both, TimeColumns(0), reading)
    entries, exits = np.split(seconds, 2)
    return Times(entries, clock, note), Times(exits, clock, note)


def _sides(grid: Grid, reading: Reading) -> Floats | None:
    for column in words.find(grid.names, _SIDE):
        label = words.word(grid.names[column])
        if grid.holds_text(column):
            distinct, codes = factorize(list(map(fold, grid.cells(column))))
            unknown = [code for code, side in enumerate(distinct) if side not in _SIDES]
            if not unknown:
                return np.array([_SIDES[side] for side in distinct])[codes]
            if label != "type":
                raise grid.bad_cell(
                    first_row(codes, unknown[0]), column, 'is no side. Write "long" or "short".'
                )
            continue
        signs = np.sign(read_numbers(grid, column, grid.decimal_mark([column], reading.decimal)).values)
        # A size says the side only if it is ever negative.
        if label in _SIGN or (signs < 0).any():
            if (unsigned := np.abs(signs) != 1).any():
                raise grid.bad_cell(int(unsigned.argmax()), column, "is no side. Write 1 or -1.")
            return signs
    return None


def _returns(grid: Grid, sides: Floats | None, reading: Reading) -> tuple[Floats, str]:
    if found := words.find(grid.names, _RETURN):
        numbers = read_numbers(grid, found[0], grid.decimal_mark(found[:1], reading.decimal))
        # A trade's return is never a price, so those units answer for another file only.
        asked = replace(reading, units=None) if reading.units == "prices" else reading
        returns = fractions(grid, found[0], numbers, places(grid), asked)
        return returns, f"returns from {quote(grid.names[found[0]])}"
    free = [column for column in range(len(grid.names)) if column not in _time_columns(grid)]
    columns = [c for each in (_ENTRY_PRICE, _EXIT_PRICE) for c in words.find(grid.names, each, free)[:1]]
    if len(columns) < 2 or sides is None:
        raise BadInput(
            f'{grid.head}: a trade needs "return", or "side", "entry_price" and "exit_price". Add them.'
        )
    mark = grid.decimal_mark(columns, reading.decimal)
    prices = [read_numbers(grid, column, mark).values for column in columns]
    for column, values in zip(columns, prices, strict=True):
        if (values <= 0).any():
            raise grid.bad_cell(int((values <= 0).argmax()), column, "is not above zero. Mend the price.")
    with np.errstate(over="ignore"):
        returns = sides * (prices[1] / prices[0] - 1)
    refuse_absurd(returns, places(grid))
    return returns, "returns from sides and prices, before costs"
