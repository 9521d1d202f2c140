"""Read a list of closed trades: when each was entered and left, and what it returned."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from league.config.names import fold
from league.errors import BadInput
from league.protocol.values import counted
from league.tables import words
from league.tables.choice import VALUE, chosen, named, refuse_roles
from league.tables.columns import Floats, factorize, first_row, read_numbers
from league.tables.documents import Json, document_or_value
from league.tables.grid import JOINT, Grid, quote, quote_some
from league.tables.numbers import is_gap
from league.tables.objects import Named, document_grids
from league.tables.records import is_records, records_grid
from league.tables.series import places
from league.tables.time_column import TimeColumns, Times, may_hold_times, read_times
from league.tables.trade_rows import leg_column, paired
from league.tables.types import UNANSWERED, Reading, Trades
from league.tables.units import fractions, is_cumulative, refuse_absurd, says_return

_ENTRY = (
    *("entrytime", "entrytimestamp", "entrydatetime", "entrydate", "entryts", "entry", "entered"),
    *("opened", "openedat", "opendate", "opentime", "start", "startdate", "starttime", "t0"),
)
_EXIT = (
    *("exittime", "exittimestamp", "exitdatetime", "exitdate", "exitts", "exit", "exited"),
    *("closed", "closedat", "closedate", "closetime", "end", "enddate", "endtime", "t1"),
)
_RETURN = (*words.RETURN, "net", "profitratio", "pnlpct", "profitpct")
_PROFIT = ("profit", "netprofit", "pnl", "netpnl", "pl", "netpl")
"""These are money, unless the label says percent."""
_ENTRY_PRICE = ("entryprice", "avgentryprice", "entrypx", "openprice", "openrate", "entry")
_EXIT_PRICE = ("exitprice", "avgexitprice", "exitpx", "closeprice", "closerate", "exit")
_SIGN = ("side", "direction", "dir", "longshort", "isshort")
_SIDE = (*_SIGN, "type", "position", "size", "quantity", "qty")
_SIDES = {"long": 1.0, "buy": 1.0, "l": 1.0, "b": 1.0, "short": -1.0, "sell": -1.0, "s": -1.0}
_IS_SHORT = {"true": -1.0, "1": -1.0, "false": 1.0, "0": 1.0}
_TRACK = ("column", *(each for each in words.TRACK if each not in ("entry", *words.ASSET)))
_OPEN = {"status": ("open",), "state": ("open",), "isopen": ("true", "1")}
_DEEPEST = 4


def read_trades(source: object, reading: Reading = UNANSWERED) -> Trades:
    """The trades in a file, a DataFrame or a list of mappings.

    Each has entry and exit times, and either its return or its side and both prices.
    """
    held = document_or_value(source, "trades", reading)
    found = nested_trades(held, reading) or list(document_grids(held))
    if len(found) > 1:
        raise BadInput(f"{held.name}: a list of trades is one table, and this holds several. Give one.")
    return trades_in(found[0][1], reading)


def is_trades(grid: Grid, reading: Reading) -> bool:
    if named(reading, "entry") or named(reading, "exit") or leg_column(grid) is not None:
        return True
    # Bars may have an open and a close time too, but they have a high.
    is_bars = named(reading, "time") or words.find(grid.names, ("high",))
    return not is_bars and all(_time_candidates(grid, each) for each in (_ENTRY, _EXIT))


def nested_trades(found: Grid | Json, reading: Reading) -> list[Named]:
    """The list of trades inside a JSON object, such as a backtester's report, if there is one."""
    if isinstance(found, Grid) or not isinstance(found.value, Mapping):
        return []
    lists = [
        records_grid(rows, found.name + "".join(f"[{quote(key)}]" for key in keys), found.stem)
        for keys, rows in _lists(found.value, ())
        if _has_trade_keys(list(map(str, rows[0])), reading)
    ]
    lists = [grid for grid in lists if is_trades(grid, reading)]
    if lists[1:]:
        raise BadInput(f"{lists[0].name} and {lists[1].name} are both lists of trades. Keep one in the file.")
    return [(None, grid) for grid in lists]


def _lists(value: Mapping[Any, Any], keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, each in value.items():
        if is_records(each):
            yield (*keys, str(key)), each
        elif isinstance(each, Mapping) and len(keys) < _DEEPEST:
            yield from _lists(each, (*keys, str(key)))


def _has_trade_keys(keys: list[str], reading: Reading) -> bool:
    return bool(words.find(keys, (*_ENTRY, *map(words.word, named(reading, "entry")))))


def trades_in(table: Grid, reading: Reading) -> Trades:
    grid = paired(table, reading)
    refuse_roles(
        grid.head, reading, ("weight", *words.FIELDS, *(("time",) if grid is table else ())), "trades"
    )
    timed = [_time_column(grid, reading, *each) for each in (("entry", _ENTRY), ("exit", _EXIT))]
    free = set(range(len(grid.names))) - {*chosen(grid, reading)}
    for column in chosen(grid, reading, "track") or words.find(grid.names, _TRACK, free):
        if len((found := factorize(list(map(fold, grid.cells(column)))))[0]) > 1:
            raise grid.bad_cell(first_row(found[1], 1), column, "is a second track. Give one track's trades.")
    entries, exits = _times(grid, timed, reading)
    if (early := exits.seconds < entries.seconds).any():
        raise BadInput(
            f"{grid.where(int(early.argmax()))}: this trade ends before it starts. Mend its times."
        )
    sides, sided = _sides(grid, reading)
    returns, valued = _returns(grid, timed, sides, reading)
    if (missing := np.isnan(returns)).any():
        raise BadInput(
            f"{grid.where(int(missing.argmax()))}: this trade has no result. Remove it if it is open."
        )
    order = np.lexsort((exits.seconds, entries.seconds))
    used = _description(grid, timed, sided, valued, entries.note)
    return Trades(
        name=grid.stem,
        entries=entries.seconds[order].astype("datetime64[s]"),
        exits=exits.seconds[order].astype("datetime64[s]"),
        returns=returns[order],
        sides=None if sides is None else sides[order],
        clock=exits.clock if entries.clock == "date" else entries.clock,
        notes=(*grid.notes, used, *_remarks(grid, reading)),
    )


def _description(grid: Grid, timed: list[int], sided: list[int], valued: list[int], when: str) -> str:
    def labels(columns: list[int]) -> str:
        return " and ".join(quote(grid.names[column]) for column in columns)

    parts = [f"returns from {labels(valued)}" + (", before costs" if valued[1:] else "")]
    parts += [f"sides from {labels(sided)}"] if sided else []
    parts.append(f"{when}, in {labels(timed)}")
    if unused := [
        label for c, label in enumerate(grid.names) if label and c not in (*timed, *sided, *valued)
    ]:
        parts.append(f"left out {quote_some(unused)}")
    return f"{grid.name}: trades, {'; '.join(parts)}."


def _remarks(grid: Grid, reading: Reading) -> Iterator[str]:
    """An open trade counts, since to leave it out would reward holding on to losses."""
    for column in words.find(grid.names, _OPEN):
        says_open = _OPEN[words.word(grid.names[column])]
        if rows := [row for row, cell in enumerate(grid.cells(column)) if fold(cell) in says_open]:
            more = f", as do {len(rows) - 1:,} more" if rows[1:] else ""
            yield f"{grid.where(rows[0])}: this trade is still open, and counts with the result shown{more}."
    for column in chosen(grid, reading, "asset") or words.find(grid.names, words.ASSET)[:1]:
        if (count := len(set(grid.cells(column)))) > 1:
            assets = f"{counted(count, 'asset')} under {quote(grid.names[column])}"
            yield f"{grid.name}: the trades in {assets} are one track."


def _one(grid: Grid, reading: Reading, role: str) -> list[int]:
    given = chosen(grid, reading, role)
    if given[1:]:
        what = "return" if role == VALUE else role
        raise BadInput(f"{grid.head}: a trade has one {what}, and --column names {len(given)}. Name one.")
    return given


def _time_candidates(grid: Grid, labels: tuple[str, ...]) -> list[int]:
    return [column for column in words.find(grid.names, labels) if may_hold_times(grid, column)]


def _time_column(grid: Grid, reading: Reading, role: str, labels: tuple[str, ...]) -> int:
    if not (found := _one(grid, reading, role) or _time_candidates(grid, labels)):
        raise BadInput(
            f'{grid.head}: a list of trades needs "entry_time" and "exit_time". Add them, or name the column'
            f' of each {role} with --column "{role}=NAME".'
        )
    return found[0]


def _times(grid: Grid, timed: list[int], reading: Reading) -> tuple[Times, Times]:
    """Both columns are read as one, so that either can show whether the day comes first."""
    entry, leave = timed
    if entry == leave:
        raise BadInput(f"{grid.head}: entries and exits need a column each. Check --column.")
    for row, cell in enumerate(grid.cells(leave)):
        if is_gap(cell):
            raise BadInput(f"{grid.where(row)}: this trade has no exit. Remove it if it is open.")
    label = f"{grid.names[entry]} or {grid.names[leave]}"
    cells = JOINT.join(grid.cells(entry) + grid.cells(leave))
    both = Grid(grid.name, grid.stem, [label], [cells], [*grid.lines, *grid.lines], grid.unit)
    seconds, clock, note = read_times(both, TimeColumns(0), reading)
    entries, exits = np.split(seconds, 2)
    return Times(entries, clock, note), Times(exits, clock, note)


def _sides(grid: Grid, reading: Reading) -> tuple[Floats | None, list[int]]:
    """With the column that gave them."""
    given = _one(grid, reading, "side")
    for column in given or words.find(grid.names, _SIDE):
        label = words.word(grid.names[column])
        if label == "isshort" or grid.holds_text(column):
            known = _IS_SHORT if label == "isshort" else _SIDES
            distinct, codes = factorize(list(map(fold, grid.cells(column))))
            unknown = [code for code, side in enumerate(distinct) if side not in known]
            if not unknown:
                return np.array([known[side] for side in distinct])[codes], [column]
            if given or label != "type":
                remedy = "true or false" if label == "isshort" else '"long" or "short"'
                raise grid.bad_cell(first_row(codes, unknown[0]), column, f"is no side. Write {remedy}.")
            continue
        signs = np.sign(read_numbers(grid, column, grid.decimal_mark([column], reading.decimal)).values)
        # A size says the side only if it is ever negative.
        if given or label in _SIGN or (signs < 0).any():
            if (unsigned := np.abs(signs) != 1).any():
                raise grid.bad_cell(int(unsigned.argmax()), column, "is no side. Write 1 or -1.")
            return signs, [column]
    return None, []


def _return_column(grid: Grid, reading: Reading) -> list[int]:
    if given := _one(grid, reading, VALUE):
        return given
    found = words.find(grid.names, _RETURN)
    found += [column for column in words.find(grid.names, _PROFIT) if words.says_percent(grid.names[column])]
    if found and words.word(grid.names[found[0]]) in ("netreturn", "profitratio"):
        return found[:1]
    others = [
        column
        for column, label in enumerate(grid.names)
        if says_return(label) and not is_cumulative(label) and "gross" not in words.word(label)
    ]
    choices = sorted({*found, *others})
    if choices[1:] or (choices and not found):
        flags = " or ".join(f"--column {quote(grid.names[column])}" for column in choices[:4])
        raise BadInput(
            f"{grid.head}: it is not clear which column has each trade's return. Say with {flags}."
        )
    return found


def _returns(
    grid: Grid, timed: list[int], sides: Floats | None, reading: Reading
) -> tuple[Floats, list[int]]:
    """With the column that gave them, or the two columns of prices."""
    if found := _return_column(grid, reading):
        numbers = read_numbers(grid, found[0], grid.decimal_mark(found, reading.decimal))
        # A trade's return is never a price, so those units answer for another file only.
        asked = replace(reading, units=None) if reading.units == "prices" else reading
        return fractions(grid, found[0], numbers, places(grid), asked), found
    free = [column for column in range(len(grid.names)) if column not in timed]
    columns = [c for each in (_ENTRY_PRICE, _EXIT_PRICE) for c in words.find(grid.names, each, free)[:1]]
    if len(columns) < 2 or sides is None:
        raise BadInput(
            f'{grid.head}: a trade needs "return", or "side", "entry_price" and "exit_price". Add them, or'
            " name the column of returns with --column."
        )
    mark = grid.decimal_mark(columns, reading.decimal)
    prices = [read_numbers(grid, column, mark).values for column in columns]
    for column, values in zip(columns, prices, strict=True):
        if (values <= 0).any():
            raise grid.bad_cell(int((values <= 0).argmax()), column, "is not above zero. Mend the price.")
    with np.errstate(over="ignore"):
        returns = sides * (prices[1] / prices[0] - 1)
    refuse_absurd(returns, places(grid))
    return returns, columns
