"""Finds the bar at whose close each row of a table of weights is known. A slip here reads the future."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from league.config.times import DAY
from league.errors import BadInput
from league.protocol.values import counted
from league.tables.bar_closes import bar_length, period_ends
from league.tables.columns import Indexes
from league.tables.time_column import time_texts
from league.tables.types import Clock, PriceTable, Reading
from league.tables.zones import time_zone

_LONG_WEEKEND = 4
"""A month's last trading day is among its last four."""


class Placed(NamedTuple):
    bars: Indexes
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def place_rows(seconds: Indexes, clock: Clock, prices: PriceTable, reading: Reading, name: str) -> Placed:
    """`seconds` rise, and `name` is the table's."""
    closes, notes = prices.times.astype("datetime64[s]").astype(np.int64), []
    if clock != "date":
        bars = _by_time(seconds, clock, closes, prices.clock, reading, name)
    else:
        if found := _period_ends(seconds, closes, reading, name):
            seconds = found[1]
            notes.append(f"{name}: each row is moved to the last day of its {found[0]}.")
        if prices.clock == "date":
            bars = _by_date(seconds, closes)
            notes += _moves(name, closes[np.minimum(bars, len(closes) - 1)] - seconds, bars < len(closes))
        else:
            bars = _by_end_of_day(seconds, closes, prices.clock, reading, name)
    if bars[0] == len(closes):
        raise BadInput(
            f"{name}: its first row is later than the last price, of "
            f"{time_texts(prices.times[-1:], prices.clock)[0]}. Give prices for the same dates."
        )
    if late := int((bars == len(closes)).sum()):
        notes.append(f"{name}: left out {counted(late, 'row')} after the last price.")
    after = len(closes) - 1 - int(bars[-1])
    stops_early = len(bars) > 1 and after > 2 * np.diff(bars).max() + 1
    warning = f"its last row is followed by {after:,} bars, through which those positions are kept"
    return Placed(bars, tuple(notes), (warning,) if stops_early else ())


def _period_ends(days: Indexes, closes: Indexes, reading: Reading, name: str) -> tuple[str, Indexes] | None:
    """pandas and polars can date a week or a month by its first day, whatever prices the row has used."""
    found = None if reading.stamps == "close" else period_ends(days)
    if found and reading.stamps is None:
        if np.isin(days, closes).all() and period_ends(closes):
            return None  # The prices are dated alike, and have a warning of their own.
        raise BadInput(
            f"{name}: the rows are dated by the start of each {found[0]}. If a row uses that {found[0]}'s "
            "prices, give --stamps open. If it uses none after its own date, give --stamps close."
        )
    return found


def _by_date(days: Indexes, closes: Indexes) -> Indexes:
    """The first bar at or after each day, unless the market has been shut since the bar before."""
    before = np.searchsorted(closes, days, "right") - 1
    day, last = ((each // DAY).astype("datetime64[D]") for each in (days, closes[np.maximum(before, 0)]))
    ends_month = day.astype("datetime64[M]") < (day + 1).astype("datetime64[M]")
    # Prices that have a weekend's bars show a market that is never shut.
    rests = np.is_busday((closes // DAY).astype("datetime64[D]")).all()
    is_shut = (np.busday_count(last + 1, day + 1) == 0) | (ends_month & (day - last < _LONG_WEEKEND))
    return np.where(rests & (before >= 0) & is_shut, before, np.searchsorted(closes, days))


def _moves(name: str, moved: Indexes, inside: np.typing.NDArray[np.bool_]) -> Iterator[str]:
    if earlier := int((inside & (moved < 0)).sum()):
        yield f"{name}: a row that is dated on a weekend counts for the bar before. That moves {earlier:,}."
    if later := int((inside & (moved > 0)).sum()):
        yield f"{name}: a row whose weekday has no bar waits for the next bar. That moves {later:,}."


def _by_end_of_day(days: Indexes, closes: Indexes, clock: Clock, reading: Reading, name: str) -> Indexes:
    """A day's row may use all of that day, so it is known at the day's last bar, or else at the next."""
    starts, ends = days, days + DAY
    if clock == "utc":
        if not reading.timezone:
            raise BadInput(
                f"{name}: its rows have dates and the prices have times, so it is not clear when a day ends. "
                "Name the zone of its dates with --timezone."
            )
        epoch = datetime(1970, 1, 1, tzinfo=time_zone(reading.timezone))
        starts, ends = (
            np.array([int((epoch + timedelta(seconds=wall)).timestamp()) for wall in each.tolist()])
            for each in (starts, ends)
        )
    return np.maximum(np.searchsorted(closes, ends, "right") - 1, np.searchsorted(closes, starts, "right"))


def _by_time(
    seconds: Indexes, clock: Clock, closes: Indexes, their_clock: Clock, reading: Reading, name: str
) -> Indexes:
    if clock != their_clock:
        remedy = "Give the weights by date." if their_clock == "date" else "Use --timezone."
        raise BadInput(f"{name}: its times and those of the prices are not of one kind. {remedy}")
    if reading.stamps is None:
        raise BadInput(
            f"{name}: a row that is worked out from a bar's close, and has the time of its open, would trade "
            "too early. Say what the times of the weights and the prices name with --stamps open or close."
        )
    # Rows that are some hours apart may each stand for all of those hours.
    length = bar_length(seconds)
    to_end = length if 0 < length < DAY else 1
    return np.searchsorted(closes, seconds + to_end if reading.stamps == "open" else seconds)
