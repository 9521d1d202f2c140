"""Which days each weekly, monthly, quarterly or yearly bar covers, by its date."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from league.config.times import DAY
from league.errors import BadInput
from league.tables.bar_rate import MONDAY, SUNDAY, Times, bars_a_year, step, weekdays
from league.tables.types import Reading

Days = NDArray[np.datetime64]

_WEEKS = {"weekly": 1, "fortnightly": 2}
_MONTHS = {"monthly": 1, "quarterly": 3, "yearly": 12}
_FRIDAY = 4
_MONTH_SLACK, _WEEK_SLACK = 4, 1
"""The days by which a weekend and a holiday can move a date."""
_MOST = 0.7


class Span(NamedTuple):
    """Each bar covers the days after `after`, up to and including `until`."""

    after: Days
    until: Days


class Periods(NamedTuple):
    kind: str
    """Such as "monthly"."""
    days: Span
    whole: Span
    """The weeks or months themselves: the same whether a bar is dated Friday the 29th or the 31st."""
    opens: bool
    """Whether each date is its bar's first day."""


class _Grid(NamedTuple):
    """For each bar: its date if no holiday had moved it, and those of the bars before and after it."""

    due: Days
    before: Days
    after: Days
    slack: int
    first_day: str
    """What the dates are, if they are the first days of weeks or months."""
    to_end: int
    """The days from `due` to the end of the week or month at which a bar with that date closes."""


def periods(times: Times, reading: Reading, whose: str) -> Periods | None:
    """None unless the dates keep to a calendar. First days of periods are refused without `stamps`."""
    if (grid := _grid(times)) is None:
        return None
    kind, days = _kind(times), times.astype("datetime64[D]")
    if grid.first_day and reading.stamps is None:
        raise BadInput(
            f"The {kind} bars of {whose} are dated by {grid.first_day}, such as {days[-1]}, so each may start"
            " or end on its date. Give --stamps open if it starts there, as Yahoo's do, or --stamps close."
        )
    if grid.first_day and reading.stamps == "open":
        if len(twice := days[1:][grid.due[1:] == grid.due[:-1]]):
            raise BadInput(
                f"The bar of {twice[0]} in {whose} repeats the period before it. Keep one of them."
            )
        span = Span(grid.due - 1, grid.after - 1)
        return Periods(kind, span, span, opens=True)
    ends = grid.due + grid.to_end
    # A last bar may stop short, in the week or month that was still going on.
    if abs((days[-1] - grid.due[-1]).astype(int)) > grid.slack:
        ends[-1] = days[-1]
    # A return says nothing of a period that is left out before it. A change in price includes that period.
    follows = (np.diff(days).astype(int) * DAY < 1.5 * step(times)) | (reading.units == "prices")

    def starts(own: Days, otherwise: Days) -> Days:
        return np.concatenate([otherwise[:1], np.where(follows, own[:-1], otherwise[1:])])

    whole = Span(starts(ends, grid.before + grid.to_end), ends)
    return Periods(kind, Span(starts(days, grid.before), days), whole, opens=False)


def has_periods(times: Times) -> bool:
    return _grid(times) is not None


def _kind(times: Times) -> str:
    """By the typical step alone, so that periods which are left out change nothing."""
    return bars_a_year(times[0] + np.array([0, step(times)]).astype("timedelta64[s]"))[1]


def _grid(times: Times) -> _Grid | None:
    if len(times) < 2:
        return None
    kind, days = _kind(times), times.astype("datetime64[D]")
    if kind not in _WEEKS | _MONTHS:
        return None
    grid = _weeks(days, _WEEKS[kind]) if kind in _WEEKS else _months(days, _MONTHS[kind])
    moved = np.abs((days - grid.due).astype(int))[:-1]
    return grid if np.mean(moved <= grid.slack) >= _MOST else None


def _weeks(days: Days, count: int) -> _Grid:
    own = weekdays(days)
    # Of two that are as common, one at an end of the week is the likelier not to have been moved.
    usual = max((MONDAY, _FRIDAY, *range(7)), key=lambda weekday: np.count_nonzero(own == weekday))
    due = days + (usual - own + 3) % 7 - 3
    to_end = -1 if usual == MONDAY else SUNDAY - usual if usual >= _FRIDAY else 0
    first_day = "Mondays" if usual == MONDAY else ""
    return _Grid(due, due - 7 * count, due + 7 * count, _WEEK_SLACK, first_day, to_end)


def _months(days: Days, count: int) -> _Grid:
    months = days.astype("datetime64[M]")

    def first(later: int) -> Days:
        found: Days = (months + later).astype("datetime64[D]")
        return found

    gone, left = (np.median(each[:-1].astype(int)) for each in (days - first(0), first(1) - 1 - days))
    if left <= _MONTH_SLACK:
        return _Grid(first(1) - 1, first(1 - count) - 1, first(1 + count) - 1, _MONTH_SLACK, "", 0)
    if gone <= _MONTH_SLACK:
        return _Grid(first(0), first(-count), first(count), _MONTH_SLACK, "the start of a month", -1)
    day = int(gone)
    return _Grid(first(0) + day, first(-count) + day, first(count) + day, _MONTH_SLACK, "", 0)
