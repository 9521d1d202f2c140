"""A season file's `[schedule]` or `[[rounds]]`, as UTC instants.

With markets, a round starts at the earliest real close of a trading day. So its deadline, and the time by
which a witness must have seen a decision, come before any of that day's prices exists.
"""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import count, groupby, islice, pairwise
from typing import TypeVar

from league.config.markets import TradingDays
from league.config.times import DAY, Close, parse_duration, parse_moment
from league.errors import BadInput
from league.protocol.season import Round
from league.protocol.values import show_time

Moment = TypeVar("Moment", bound=date)

CALENDAR_STEP = r"([1-9]\d{0,5})\s*(mo|bd)"


def regular_rounds(
    start: date | datetime, every: str, rounds: int, notice: int, close: Close, days: TradingDays | None
) -> list[Round]:
    try:
        moved = (_first_close(mark, days) for mark in _boundaries(start, every.strip(), close, days))
        marks = [mark for mark, _ in islice(groupby(moved), rounds + 1)]
    except (OverflowError, ValueError) as error:
        if isinstance(error, BadInput):
            raise
        raise BadInput("the schedule runs past the year 9999. Give fewer rounds.") from None
    return [Round(deadline=max(first - notice, 0), start=first, end=last) for first, last in pairwise(marks)]


def listed_round(deadline: object, start: date, end: date, close: Close, days: TradingDays | None) -> Round:
    """The deadline is an instant, or how long before the start it falls."""
    first, last = (_first_close(close.instant(each), days) for each in (start, end))
    if isinstance(deadline, str) and not re.match(r"\s*\d{4}-", deadline):
        return Round(deadline=max(first - parse_duration(deadline), 0), start=first, end=last)
    if (instant := close.instant(parse_moment(deadline))) >= first and days:
        raise BadInput(
            f"a market closes at {show_time(first)}, which starts this round. Give an earlier deadline."
        )
    return Round(deadline=instant, start=first, end=last)


def _first_close(mark: int, days: TradingDays | None) -> int:
    if days is None or days.never_rests:
        return mark
    day = next(days.since(_day_of(mark, days)))
    if (first := min(days.close.on(day), *days.closes(day))) <= days.close.on(day - timedelta(days=1)):
        raise BadInput(
            f"on {day}, one market closes before another has closed for the day before. Leave one out."
        )
    return first


def _day_of(mark: int, days: TradingDays) -> date:
    if days.close.on(day := days.date_of(mark)) != mark:
        raise BadInput(
            f"with a market, rounds run from close to close, and {show_time(mark)} is no close. Give dates "
            "and whole days, or give close in place of market."
        )
    return day


def _boundaries(start: date | datetime, every: str, close: Close, days: TradingDays | None) -> Iterator[int]:
    """Whole days and months go by the local calendar, so that a round keeps its hour when clocks change."""
    calendar_step = re.fullmatch(CALENDAR_STEP, every)
    if calendar_step and calendar_step[2] == "mo":
        moments = (months_later(start, int(calendar_step[1]) * step) for step in count())
    elif calendar_step and days and not days.never_rests:
        sessions = days.since(_day_of(close.instant(start), days))
        return map(close.on, islice(sessions, 0, None, int(calendar_step[1])))
    elif calendar_step:
        moments = (_weekdays_later(start, int(calendar_step[1]) * step) for step in count())
    elif every[:1].isalpha() or not (span := parse_duration(every)):
        raise BadInput(
            'give a length that is longer than nothing, such as "7d", "1h", "1bd" (weekdays) or "1mo".'
        )
    elif span % DAY:
        return count(close.instant(start), span)
    else:
        moments = (start + timedelta(seconds=span * step) for step in count())
    return map(close.instant, moments)


def _weekdays_later(start: date | datetime, weekdays: int) -> date | datetime:
    """A start at the weekend counts from the Monday after it."""
    weeks, weekday = divmod(min(start.weekday(), 5) + weekdays, 5)
    return start + timedelta(weeks=weeks, days=weekday - start.weekday())


def months_later(start: Moment, months: int) -> Moment:
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    return start.replace(year=year, month=month + 1, day=min(start.day, monthrange(year, month + 1)[1]))
