"""Find a grid's column of times and read it, in seconds since 1970."""

import re
from contextlib import suppress
from datetime import date, timedelta, tzinfo
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from league.config.times import DAY
from league.errors import BadInput
from league.protocol.values import EPOCH
from league.tables import words
from league.tables.choice import chosen
from league.tables.columns import Indexes, factorize, first_row
from league.tables.date_cells import (
    YEARS,
    Order,
    TimeOfDay,
    date_parts,
    is_day_number,
    parse_date,
    parse_time,
    split_stamp,
)
from league.tables.grid import Grid
from league.tables.numbers import is_gap, is_number
from league.tables.types import UNANSWERED, Clock, Reading
from league.tables.zones import in_zone, time_zone

# A spreadsheet counts days from 30 December 1899. These bounds are 1927 and 2119.
_SERIAL_1970, _SERIALS = 25_569, (10_000, 80_000)
# Unix times from 1973 to 2128, in seconds or in any thousandth of them.
_UNIX, _UNIX_UNITS = (1e8, 5e9), (1, 10**3, 10**6, 10**9)
_PLAIN_NUMBER = re.compile(r"(\d{5}|\d{9,10}|\d{12,13}|\d{15,16}|\d{18,19})([.,]\d+)?", re.A)
_MONTH = re.compile(r"(18|19|20)\d\d(0[1-9]|1[0-2])", re.A)
_SAYS_UTC = re.compile(r"(utc|gmt)(?! ?[+-])", re.I)
_OPEN_DAY = "has a time of day, but most rows are dates. Remove the time, or the row if its day is open."
_DATE_REMEDY = "Write it like 2025-03-10 or 2025-03-10T16:00:00Z."


class Times(NamedTuple):
    seconds: Indexes
    clock: Clock
    note: str


class TimeColumns(NamedTuple):
    date: int
    time_of_day: int | None = None


def find_times(grid: Grid, reading: Reading = UNANSWERED) -> TimeColumns | None:
    """`--column time=NAME` names the dates, and given again their times of day."""
    given = chosen(grid, reading, "time")
    if len(given) > 2 or (given[1:] and not _holds_times_of_day(grid, given[1], is_named=True)):
        raise BadInput(
            f"{grid.head}: --column names {len(given)} columns of times. Name the dates, and after them at"
            " most their times of day."
        )
    if given[1:]:
        return TimeColumns(*given)
    texts = [column for column, held in enumerate(grid.columns) if isinstance(held, str)]
    labels = words.OPEN_TIME + words.TIME + words.CLOSE_TIME
    labelled = [column for row in (grid.names, *grid.labels) for column in words.find(row, labels)]
    found = next(
        chain(
            given,
            (column for column in labelled if may_hold_times(grid, column)),
            # A number may be a time only under a label that says so, or at the very left.
            (c for c in texts if (c == 0 or grid.holds_text(c)) and grid.holds_times(c)),
            words.find(grid.names, ("date", "datetime", "timestamp"), texts),
            [0] if _starts_with_months(grid) else [],
        ),
        None,
    )
    if found is None:
        return None
    beside = [column for column in (*labelled, found + 1) if column in texts and column != found]
    has_own = any(split_stamp(cell)[1] or _PLAIN_NUMBER.fullmatch(cell) for cell in grid.sample(found))
    hours = (column for column in beside if not has_own and _holds_times_of_day(grid, column))
    return TimeColumns(found, next(hours, None))


def _starts_with_months(grid: Grid) -> bool:
    """Such as 199001, which would otherwise pass for a row's number or for a value."""
    sample = grid.sample(0) if len(grid.names) > 1 and not words.is_known(grid.names[0]) else []
    return bool(sample) and 2 * sum(bool(_MONTH.fullmatch(cell)) for cell in sample) > len(sample)


def may_hold_times(grid: Grid, column: int) -> bool:
    """For a column whose label speaks of times. Day numbers then count too."""
    sample = grid.sample(column)
    return grid.holds_times(column) or (bool(sample) and all(map(is_day_number, sample)))


def _holds_times_of_day(grid: Grid, column: int, *, is_named: bool = False) -> bool:
    sample = [] if is_named and grid.holds_times(column) else grid.sample(column)
    if sample and (is_named or words.word(grid.names[column]) == "time") and all(map(str.isdigit, sample)):
        return True
    return any(map(parse_time, sample))


class _Written(NamedTuple):
    wall: Indexes
    """What a clock on the wall shows, rounded up to a second."""
    offsets: Indexes | None
    ends_day: NDArray[np.bool_] | bool
    """Whether a midnight was written as the end of a day: 24:00, or 23:59:59.999."""
    note: str
    has_hours: bool = True
    """False for dates with no time of day at all."""


def read_times(
    grid: Grid, columns: TimeColumns, reading: Reading, *, as_instants: bool = False, snapshots: bool = False
) -> Times:
    """Times that are all midnight, at whatever offset, are dates.

    The end of a day has that day's date, or with `as_instants` the next one's. With `snapshots`, a time
    that is written as 00:00 in a known zone is that instant.
    """
    cells = grid.cells(columns.date)
    zone = time_zone(reading.timezone) if reading.timezone else None
    if _PLAIN_NUMBER.fullmatch(cells[0].strip()):
        wall, offsets, ends_day, how, has_hours = _from_numbers(grid, columns.date, cells)
    else:
        wall, offsets, ends_day, how, has_hours = _from_text(grid, columns, cells, reading.dates)
    at_midnight, says_utc = wall % DAY == 0, _SAYS_UTC.search(grid.names[columns.date])
    is_zoned = has_hours and (offsets is not None or says_utc or zone)
    if not (snapshots and is_zoned and not np.all(ends_day & at_midnight)):
        if at_midnight.all():
            return Times(wall if as_instants else np.where(ends_day, wall - DAY, wall), "date", f"dates{how}")
        if offsets is not None and zone and (days := _midnights(wall - offsets, zone)) is not None:
            return Times(days, "date", f"dates, from midnights in {zone}")
        if at_midnight.mean() > 0.75:
            hint = " If each is a price at that very instant, give --stamps close." if is_zoned else ""
            raise grid.bad_cell(int(at_midnight.argmin()), columns.date, _OPEN_DAY + hint)
    if offsets is not None:
        return Times(wall - offsets, "utc", f"times{how}, as UTC")
    if says_utc:
        return Times(wall, "utc", f"times{how} in UTC, as the header says")
    if zone is None:
        return Times(wall, "local", f"times{how}, in no named zone")
    return Times(in_zone(grid, columns.date, wall, zone), "utc", f"times{how} in {zone}")


def _from_numbers(grid: Grid, column: int, cells: list[str]) -> _Written:
    try:
        numbers = np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        numbers = np.array([_float_or_nan(cell) for cell in cells])
    seconds = np.full(len(cells), np.nan)
    offsets: Indexes | None = None
    if numbers[0] < _SERIALS[1]:
        fits, how = (numbers >= _SERIALS[0]) & (numbers < _SERIALS[1]), " from spreadsheet day numbers"
        seconds[fits] = np.round((numbers[fits] - _SERIAL_1970) * DAY)
    else:
        offsets, how = np.zeros(len(cells), np.int64), " from Unix time"
        # Each row has its own unit: Binance changed from one to another.
        for unit in _UNIX_UNITS:
            fits = (numbers >= _UNIX[0] * unit) & (numbers < _UNIX[1] * unit)
            seconds[fits] = numbers[fits] / unit
    if (bad := np.isnan(seconds)).any():
        raise grid.bad_cell(int(bad.argmax()), column, f"is not a time like those around it. {_DATE_REMEDY}")
    wall = np.ceil(seconds)
    has_hours = offsets is not None or bool((wall % DAY).any())
    return _Written(wall.astype(np.int64), offsets, wall > seconds, how, has_hours)


def _float_or_nan(cell: str) -> float:
    with suppress(ValueError):
        return float(cell.replace(",", "."))
    return np.nan


def _from_text(grid: Grid, columns: TimeColumns, cells: list[str], order: Order | None) -> _Written:
    day_cells, hour_cells = (
        _split_stamps(cells) if columns.time_of_day is None else (cells, grid.cells(columns.time_of_day))
    )
    days, how = _days(grid, columns.date, day_cells, order)
    if hour_cells is None:
        return _Written(days * DAY, None, False, how, has_hours=False)
    column = columns.date if columns.time_of_day is None else columns.time_of_day
    distinct, codes = factorize(hour_cells)
    digits = 6 if any(len(cell.strip()) > 4 for cell in distinct) else 4
    hours = []
    for code, cell in enumerate(distinct):
        if (found := _time_of_day(cell.strip(), digits)) is None:
            cause = f"has a time or a zone that is not understood. {_DATE_REMEDY}"
            raise grid.bad_cell(first_row(codes, code), column, cause)
        hours.append(found)
    seconds = np.array([hour.seconds for hour in hours], np.int64)[codes]
    wall = days * DAY + seconds
    is_bare = np.array([not cell.strip() for cell in distinct])[codes]
    if is_bare.mean() > 0.5 and (wall % DAY).any():
        raise grid.bad_cell(int((wall % DAY > 0).argmax()), column, _OPEN_DAY)
    unzoned = np.array([hour.offset is None for hour in hours])[codes]
    if unzoned.all():
        return _Written(wall, None, seconds == DAY, how, not is_bare.all())
    if unzoned.any() and (wall % DAY).any():
        is_rare = unzoned.mean() <= 0.5
        cause = "no offset, but other rows have one" if is_rare else "an offset, but other rows have none"
        row = int((unzoned == is_rare).argmax())
        raise grid.bad_cell(row, column, f"has {cause}. Give them all one, or none.")
    offsets = np.array([hour.offset or 0 for hour in hours])[codes]
    return _Written(wall, offsets, seconds == DAY, how, not is_bare.any())


def _split_stamps(cells: list[str]) -> tuple[list[str], list[str] | None]:
    colons = {cell.find(":") for cell in cells}
    if colons == {-1} and not split_stamp(cells[0])[1]:
        return cells, None
    if len(colons) == 1 and (cut := colons.pop() - 2) > 0:
        return [cell[:cut] for cell in cells], [cell[cut:] for cell in cells]
    return [split_stamp(cell)[0] for cell in cells], [split_stamp(cell)[1] for cell in cells]


def _time_of_day(cell: str, digits: int) -> TimeOfDay | None:
    if cell.isdigit() and len(cell) <= digits:
        padded = cell.zfill(digits).ljust(6, "0")
        cell = f"{padded[:2]}:{padded[2:4]}:{padded[4:]}"
    return parse_time(cell) if cell else TimeOfDay(0, None)


def _days(grid: Grid, column: int, cells: list[str], order: Order | None) -> tuple[Indexes, str]:
    distinct, codes = factorize(cells)
    with suppress(ValueError):
        if all(len(cell.rstrip("T ")) == 10 and cell[4] == cell[7] == "-" for cell in distinct):
            found = [date.fromisoformat(cell[:10]) for cell in distinct]
            if min(found).year in YEARS and max(found).year in YEARS:
                return _day_numbers(found)[codes], ""
    if _MONTH.fullmatch(distinct[0].strip()):
        distinct = [re.sub(r"^\s*(\d{4})(\d\d)\s*$", r"\1-\2", cell) for cell in distinct]
    orders: tuple[Order, ...] = (order,) if order else ("dmy", "mdy")
    readings = {each: [parse_date(cell, each) for cell in distinct] for each in orders}
    valid = {each: [day for day in days if day] for each, days in readings.items() if all(days)}
    if not valid:
        raise _bad_date(grid, column, codes, distinct, readings)
    if order is None and _year_may_lead(distinct):
        cause = "may start with its year. Write years in full, or use --dates dmy or mdy if it ends with it."
        raise grid.bad_cell(0, column, cause)
    if len(valid) == 2 and valid["dmy"] != valid["mdy"]:
        code = next(code for code in range(len(distinct)) if valid["dmy"][code] != valid["mdy"][code])
        cause = f"could be {valid['dmy'][code]} or {valid['mdy'][code]}. Say which with --dates dmy or mdy."
        raise grid.bad_cell(first_row(codes, code), column, cause)
    taken = next(iter(valid))
    matters = len(valid) < len(orders) or parse_date(distinct[0], "dmy") != parse_date(distinct[0], "mdy")
    how = (" with the day first" if taken == "dmy" else " with the month first") if matters else ""
    return _day_numbers(valid[taken])[codes], how


def _day_numbers(days: list[date]) -> Indexes:
    return np.array([day.toordinal() - EPOCH.toordinal() for day in days], np.int64)


def _year_may_lead(cells: list[str]) -> bool:
    """Whether the likes of 25-03-10 and 25-03-11 lie closer together with the year first."""
    parts = [date_parts(cell) for cell in cells]
    if any([len(part) for part in each] != [2, 2, 2] for each in parts):
        return False
    first, _, last = (len(set(values)) for values in zip(*parts, strict=True))
    return last > first and all(parse_date("-".join(reversed(each)), "dmy") for each in parts)


def _bad_date(
    grid: Grid, column: int, codes: Indexes, cells: list[str], readings: dict[Order, list[date | None]]
) -> BadInput:
    failures = {order: days.index(None) for order, days in readings.items()}
    order = max(failures, key=failures.__getitem__)
    cell, row = cells[failures[order]], first_row(codes, failures[order])
    if is_gap(cell):
        return BadInput(f"{grid.where(row)}: this row has no date. Give it one, or remove it.")
    if parse_date(cell, "mdy" if order == "dmy" else "dmy"):
        lead = "day" if order == "dmy" else "month"
        return grid.bad_cell(row, column, f"is no date with the {lead} first. Mend it, or see --dates.")
    is_unformatted = is_number(cell) or "##" in cell
    hint = "Format the column as dates, and save it again." if is_unformatted else _DATE_REMEDY
    return grid.bad_cell(row, column, f"is not a date. {hint}")


def _midnights(instants: Indexes, zone: tzinfo) -> Indexes | None:
    """The dates, if every instant is midnight in the zone."""
    distinct, codes = np.unique(instants, return_inverse=True)
    days = []
    for instant in distinct.tolist():
        local = (EPOCH + timedelta(seconds=instant)).astimezone(zone)
        if local.hour or local.minute or local.second:
            return None
        days.append(local.date())
    return _day_numbers(days)[codes] * DAY


def time_texts(times: NDArray[np.datetime64], clock: Clock | None) -> list[str]:
    """ISO 8601: a date, an instant that ends in Z, or a time with no zone."""
    texts: list[str] = np.datetime_as_string(times, unit="D" if clock == "date" else "s").tolist()
    return [f"{text}Z" for text in texts] if clock == "utc" else texts
