"""Stamp each bar with the time at which its close is known.

Most vendors stamp a bar with its open. Taken at its word, such a file shows each price a bar early. Others
give the price at each midnight. Taken for that date's close, it shows a day late, when its move is no secret.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import numpy as np

from league.config.times import DAY
from league.errors import BadInput
from league.tables import words
from league.tables.bar_rate import MONDAY, SATURDAY, SHORTEST_MONTH, SUNDAY, WEEK, weekdays
from league.tables.choice import named
from league.tables.columns import Indexes
from league.tables.grid import quote
from league.tables.layouts import Layout
from league.tables.time_column import TimeColumns, Times, read_times
from league.tables.types import Reading

_WEEKS = {WEEK: "week", 2 * WEEK: "fortnight"}
_LOCAL_MIDNIGHT = " For daily bars stamped at a local midnight, give --timezone."
_FIRST_DAYS = np.timedelta64(4, "D")
"""A month's first trading day is among these."""


def closing_times(layout: Layout, reading: Reading, *, strict: bool) -> tuple[Times, tuple[str, ...]]:
    """The times, and any doubts about them. With `strict`, midnights that could be either are refused."""
    grid = layout.grid
    ends = [column for column in words.find(grid.names, words.CLOSE_TIME) if grid.holds_times(column)]
    if ends and ends[0] != layout.times.date and not named(reading, "time"):
        closes = read_times(grid, TimeColumns(ends[0]), reading, as_instants=True)
        times = _from_close_column(read_times(grid, layout.times, reading), closes, layout)
        return _under(times, layout, TimeColumns(ends[0])), ()
    says_close = words.word(grid.names[layout.times.date]) in words.SNAPSHOT_TIME
    stamps = reading.stamps or ("close" if says_close else None)
    times = _under(read_times(grid, layout.times, reading, snapshots=stamps == "close"), layout, layout.times)
    length = bar_length(times.seconds)
    if times.clock == "date":
        if stamps is None and _may_be_snapshots(layout, reading, times.seconds):
            choice = (
                f"{grid.where(0)}: every time is midnight, so a price may be that of the instant, or the"
                " close of the day that starts then. Say which with --stamps close for the instant, as"
                " CoinGecko gives it, or --stamps open for the day's bar, as Yahoo and exchanges do."
            )
            if strict:
                raise BadInput(choice)
            return times, (f"{choice} It was read as the day's bar.",)
        return _dated(layout, times, stamps)
    if stamps == "open" or (stamps is None and layout.stamps_open):
        if not length:
            raise BadInput(
                f"{grid.where(0)}: one bar does not show how long a bar is. Give more rows,"
                " or its closing time with --stamps close."
            )
        note = f"{times.note}, moved {timedelta(seconds=length)} later from each bar's open to its close"
        doubt = f"{grid.name}: these daily bars were each moved a day later.{_LOCAL_MIDNIGHT}"
        is_guess = stamps is None and length == DAY
        return Times(times.seconds + length, times.clock, note), (doubt,) if is_guess else ()
    if stamps is None and _has_opens(layout):
        doubt = f"{grid.name}: each time is taken as its bar's close, but many vendors give the open."
        daily = _LOCAL_MIDNIGHT if length >= DAY else ""
        return times, (f"{doubt} Say which with --stamps open or --stamps close.{daily}",)
    are_bars = not says_close and length >= DAY and (layout.stamps_open or _names_closes(layout))
    if are_bars and _are_midnights(layout, reading):
        return times, (
            f"{grid.name}: with --stamps close, each bar ends at the midnight that starts its date. Most"
            " vendors' bars start then, and would show a day early. For those, give --stamps open.",
        )
    return times, ()


def _under(times: Times, layout: Layout, columns: TimeColumns) -> Times:
    labels = (layout.grid.names[column] for column in columns if column is not None)
    where = " and ".join(quote(label) for label in labels if label) or f"column {columns.date + 1}"
    return times._replace(note=f"{times.note}, in {where}")


def _are_midnights(layout: Layout, reading: Reading) -> bool:
    with suppress(BadInput):  # Most are midnights, and some are not.
        return read_times(layout.grid, layout.times, reading).clock == "date"
    return True


def _has_opens(layout: Layout) -> bool:
    return any("open" in fields for _, fields in layout.assets)


def _names_closes(layout: Layout) -> bool:
    """Whether the labels speak of bars, which nearly every vendor dates by their start."""
    grid, column = layout.grid, layout.assets[0][1]["close"]
    return _has_opens(layout) or any("close" in row[column].casefold() for row in (grid.names, *grid.labels))


def _may_be_snapshots(layout: Layout, reading: Reading, days: Indexes) -> bool:
    """A market that rests has its last price of the week at 00:00 on Saturday, and daily bars have none."""
    has_saturdays = SATURDAY in weekdays(days.astype("datetime64[s]"))
    rests = (np.diff(np.unique(days)) == 3 * DAY).any() and not has_saturdays
    if rests or layout.stamps_open or _names_closes(layout):
        return False
    written = read_times(layout.grid, layout.times, replace(reading, timezone=None), snapshots=True)
    return written.clock == "utc"


def period_ends(seconds: Indexes, sundays: bool = False) -> tuple[str, Indexes] | None:
    """If most of these dates start weeks or longer periods: what those are called, and their last days.

    pandas dates a week's last price by its Sunday, and some vendors of bars start the week then.
    """
    days, length = seconds.astype("datetime64[s]").astype("datetime64[D]"), bar_length(seconds)
    months = days.astype("datetime64[M]")
    if length in _WEEKS:
        firsts = (SUNDAY, MONDAY) if sundays else (MONDAY,)
        period, starts, last = _WEEKS[length], np.isin(weekdays(days), firsts), days + length // DAY - 1
    elif length >= SHORTEST_MONTH:
        count = round(length / (30.44 * DAY))
        period, starts = "month" if count == 1 else "period", days - months < _FIRST_DAYS
        last = (months + count).astype("datetime64[D]") - 1
    else:
        return None
    return (period, last.astype(np.int64) * DAY) if starts.mean() > 0.5 else None


def _dated(layout: Layout, times: Times, stamps: str | None) -> tuple[Times, tuple[str, ...]]:
    """Weekly and longer bars are often dated by their first day."""
    if stamps == "close" or not (found := period_ends(times.seconds, sundays=_has_opens(layout))):
        return times, ()
    period, last = found
    if stamps == "open":
        note = f"{times.note}, moved to the last day of each {period}"
        return Times(last, "date", note), ()
    return times, (
        f"{layout.grid.name}: each bar may be dated by the start of its {period}, before its close is known."
        " If so, give --stamps open. If each is that day's own close, give --stamps close.",
    )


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
