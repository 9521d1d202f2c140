"""Finds the bar at whose close each row of a table of weights is known. A slip here reads the future."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Literal, NamedTuple

import numpy as np

from league.config.times import DAY
from league.errors import BadInput
from league.protocol.values import EPOCH, counted
from league.tables import bar_rate
from league.tables.bar_closes import period_ends
from league.tables.columns import Indexes
from league.tables.time_column import time_texts
from league.tables.types import Clock, PriceTable, Reading
from league.tables.zones import time_zone

Stamps = Literal["open", "close"]

_LONG_WEEKEND = 4
"""A week's or a month's last trading day is among its last four."""
_UNEVEN = 1.25
"""Periods of one kind, such as months, differ in length by less than this."""


class Rows(NamedTuple):
    name: str
    seconds: Indexes
    """They rise."""
    clock: Clock
    stamps: Stamps | None
    """Which end of its period a row's time names, if the user said."""
    midnights: Indexes | None
    """The instants at which its dates begin, if they came with a zone."""


class Placed(NamedTuple):
    bars: Indexes
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def place_rows(rows: Rows, prices: PriceTable, reading: Reading) -> Placed:
    closes, name = prices.times.astype("datetime64[s]").astype(np.int64), rows.name
    if rows.clock not in ("date", prices.clock):
        remedy = "Give the weights by date." if prices.clock == "date" else "Use --timezone."
        raise BadInput(f"{name}: its times and those of the prices are not of one kind. {remedy}")
    names_starts = _stamps(rows, closes, reading) == "open"
    ends = _ends(rows) if names_starts else rows.seconds
    notes = [f"{name}: each row is known when its period ends, before the next row."] if names_starts else []
    if rows.clock != "date":
        # Prices that were stamped with their opens have been moved to their closes.
        first = np.searchsorted(closes, rows.seconds, "right" if reading.stamps == "open" else "left")
        bars = np.maximum(np.searchsorted(closes, ends, "right") - 1, first)
    elif prices.clock == "date":
        bars = _by_date(ends, closes)
        notes += _moves(name, (closes[np.minimum(bars, len(closes) - 1)] - ends)[bars < len(closes)])
    else:
        starts, ends = (_in_zone(each, rows, prices.clock, reading) for each in (rows.seconds, ends + DAY))
        # A day's row may use all of that day, so it is known at the day's last bar, or else at the next.
        bars = np.maximum(
            np.searchsorted(closes, ends, "right") - 1, np.searchsorted(closes, starts, "right")
        )
    if bars[0] >= len(closes) - 1:
        raise BadInput(
            f"{name}: its first row is no earlier than the last price, of "
            f"{time_texts(prices.times[-1:], prices.clock)[0]}, so nothing can be scored. Give later prices."
        )
    if late := int((bars == len(closes)).sum()):
        notes.append(f"{name}: left out {counted(late, 'row')} after the last price.")
    after = len(closes) - 1 - int(bars[-1])
    stops_early = len(bars) > 1 and after > 2 * np.diff(bars).max() + 1
    warning = f"its last row is followed by {after:,} bars, through which those positions are kept"
    return Placed(bars, tuple(notes), (warning,) if stops_early else ())


def _stamps(rows: Rows, closes: Indexes, reading: Reading) -> Stamps:
    """pandas and polars label most periods by their start, whatever prices the row has used."""
    if rows.clock != "date" and reading.stamps is None:
        raise BadInput(
            f"{rows.name}: a row that is worked out from a bar's close, and has the time of its open, would "
            "trade too early. Say what the times of the prices name with --stamps open or close."
        )
    if rows.stamps:
        return rows.stamps
    step, bar = bar_rate.step(rows.seconds), bar_rate.step(closes)
    if step < _UNEVEN * max(bar, DAY if rows.clock == "date" else 0):
        # There is a row for each bar, so the rows are labelled as the bars are.
        if step < _UNEVEN * DAY or np.isin(rows.seconds, closes).all():
            return "close"
        if reading.stamps == "open" and _may_start_periods(rows):
            return "open"
    if _may_start_periods(rows):
        raise BadInput(
            f"{rows.name}: each row may be labelled by the start of a period whose prices it uses, as "
            "`resample` often labels them. If so, give --weight-stamps open. If a row uses nothing after its "
            "own date or time, give --weight-stamps close."
        )
    return "close"


def _may_start_periods(rows: Rows) -> bool:
    """Whether the rows come at even steps, and do not plainly end weeks or months."""
    steps, step = np.diff(rows.seconds), bar_rate.step(rows.seconds)
    if rows.clock == "date" and period_ends(rows.seconds):
        return True
    if len(steps) < 2 or np.mean((steps < _UNEVEN * step) & (_UNEVEN * steps > step)) < 0.5:
        return False
    if rows.clock != "date":
        return True
    days = _days(rows.seconds)
    ends_week = ~np.is_busday(days, weekmask="1111000") & (step % bar_rate.WEEK == 0)
    return bool(np.mean(ends_week | _ends_month(days, _LONG_WEEKEND)) < 0.8)


def _ends(rows: Rows) -> Indexes:
    """The last day, or the last instant, of the period that each row starts."""
    unit, step = DAY if rows.clock == "date" else 1, bar_rate.step(rows.seconds)
    steps = np.diff(rows.seconds, append=rows.seconds[-1] + int(step))
    longest = max(int(_UNEVEN * step) // unit * unit, unit)
    ends: Indexes = rows.seconds + np.clip(steps, unit, longest)
    return ends - DAY if rows.clock == "date" else ends


def _days(seconds: Indexes) -> np.typing.NDArray[np.datetime64]:
    return (seconds // DAY).astype("datetime64[D]")


def _ends_month(days: np.typing.NDArray[np.datetime64], within: int) -> np.typing.NDArray[np.bool_]:
    return days.astype("datetime64[M]") < (days + within).astype("datetime64[M]")


def _by_date(seconds: Indexes, closes: Indexes) -> Indexes:
    """The first bar at or after each day, unless the market has been shut since the bar before."""
    before, days = np.searchsorted(closes, seconds, "right") - 1, _days(seconds)
    is_recent = (before >= 0) & (seconds - closes[np.maximum(before, 0)] < _LONG_WEEKEND * DAY)
    # Daily rows have one for the bar before already.
    rests = np.is_busday(_days(closes)).mean() > 0.95 and bar_rate.step(seconds) != DAY
    # Weekly prices do not show whether a month's last day was a holiday.
    is_holiday = _ends_month(days, 1) & (not bar_rate.WEEK <= bar_rate.step(closes) < bar_rate.SHORTEST_MONTH)
    is_shut = rests & is_recent & (~np.is_busday(days) | is_holiday)
    return np.where(is_shut, before, np.searchsorted(closes, seconds))


def _moves(name: str, moved: Indexes) -> Iterator[str]:
    if earlier := int((moved < 0).sum()):
        yield (
            f"{name}: a row of a weekend, or of a holiday that ends a month, is taken as known at the close "
            f"before it. That moves {counted(earlier, 'row')}."
        )
    if later := int((moved > 0).sum()):
        yield f"{name}: a row whose date has no bar waits for the next. That moves {counted(later, 'row')}."


def _in_zone(days: Indexes, rows: Rows, clock: Clock, reading: Reading) -> Indexes:
    """When these days begin, on the clock of the prices."""
    if clock != "utc":
        return days
    if not reading.timezone:
        raise BadInput(
            f"{rows.name}: its rows have dates and the prices have times, so it is not clear when a day "
            "ends. Name the zone of its dates with --timezone."
        )
    epoch = EPOCH.replace(tzinfo=time_zone(reading.timezone))

    def instants(walls: Indexes) -> Indexes:
        return np.array([int((epoch + timedelta(seconds=wall)).timestamp()) for wall in walls.tolist()])

    if rows.midnights is not None and not np.isin(instants(rows.seconds), rows.midnights).all():
        raise BadInput(f"{rows.name}: its dates have another zone than --timezone names. Name theirs.")
    return instants(days)
