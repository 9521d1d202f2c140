"""Stamp each bar with the time at which its close is known.

Most vendors stamp an intraday bar with its open. Taken at its word, such a file shows each price a bar early.
"""

from datetime import timedelta

import numpy as np

from league.config.times import DAY
from league.errors import BadInput
from league.tables import words
from league.tables.columns import Indexes
from league.tables.layouts import Layout
from league.tables.time_column import TimeColumns, Times, read_times
from league.tables.types import Reading

# The Unix epoch fell on a Thursday.
_MONDAY = 4


def closing_times(layout: Layout, reading: Reading) -> tuple[Times, tuple[str, ...]]:
    """The times, and any doubts about them."""
    grid = layout.grid
    times = read_times(grid, layout.times, reading)
    ends = [column for column in words.find(grid.names, words.CLOSE_TIME) if grid.holds_times(column)]
    if ends and ends[0] != layout.times.date:
        closes = read_times(grid, TimeColumns(ends[0]), reading, as_instants=True)
        return _from_close_column(times, closes, layout), ()
    length = bar_length(times.seconds)
    has_bars = any("open" in fields for _, fields in layout.assets)
    if times.clock == "date":
        early = has_bars and _starts_periods(times.seconds, length)
        doubt = (
            f"{grid.name}: each bar seems dated by the start of its week or month, before its close is known."
        )
        return times, (f"{doubt} Use daily prices.",) if early else ()
    if reading.stamps == "open" or (reading.stamps is None and layout.stamps_open):
        if not length:
            raise BadInput(
                f"{grid.where(0)}: one bar does not show how long a bar is. Give more rows,"
                " or its closing time with --stamps close."
            )
        note = f"{times.note}, moved {timedelta(seconds=length)} later from each bar's open to its close"
        return Times(times.seconds + length, times.clock, note), ()
    if reading.stamps is None and has_bars:
        doubt = f"{grid.name}: each time is taken as its bar's close, but many vendors give the open."
        daily = " For daily bars stamped at a local midnight, give --timezone." if length >= DAY else ""
        return times, (f"{doubt} Say which with --stamps open or --stamps close.{daily}",)
    return times, ()


def bar_length(seconds: Indexes) -> int:
    """The commonest step between times, or 0 if there is only one time."""
    steps, counts = np.unique(np.diff(np.unique(seconds)), return_counts=True)
    return int(steps[counts.argmax()]) if len(steps) else 0


def _from_close_column(opens: Times, closes: Times, layout: Layout) -> Times:
    # A vendor ends a bar at 23:59:59.999, which has been rounded up to the next midnight.
    if opens.clock == closes.clock == "date" and (closes.seconds > opens.seconds).all():
        return Times(closes.seconds - DAY, "date", "dates, the last day of each bar")
    clock = opens.clock if closes.clock == "date" else closes.clock
    if (early := closes.seconds < opens.seconds).any() and closes.clock != "date":
        raise BadInput(f"{layout.grid.where(int(early.argmax()))}: this bar closes before it opens. Mend it.")
    return Times(closes.seconds, clock, "times from each bar's close")


def _starts_periods(seconds: Indexes, length: int) -> bool:
    days = seconds.astype("datetime64[s]").astype("datetime64[D]")
    if length == 7 * DAY:
        return bool(np.mean(seconds // DAY % 7 == _MONDAY) > 0.5)
    return length >= 28 * DAY and bool(np.mean(days == days.astype("datetime64[M]")) > 0.5)
