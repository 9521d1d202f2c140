"""A season file's `[schedule]` or `[[rounds]]`, as UTC instants."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import count, islice, pairwise
from typing import TypeVar

from league.config.times import DAY, Close, parse_duration, parse_moment
from league.errors import BadInput
from league.protocol.season import Round

Moment = TypeVar("Moment", bound=date)


def regular_rounds(start: date | datetime, every: str, rounds: int, notice: int, close: Close) -> list[Round]:
    try:
        marks = list(islice(_boundaries(start, every.strip(), close), rounds + 1))
    except (OverflowError, ValueError) as error:
        if isinstance(error, BadInput):
            raise
        raise BadInput("the schedule runs past the year 9999. Give fewer rounds.") from None
    return [Round(deadline=max(first - notice, 0), start=first, end=last) for first, last in pairwise(marks)]


def listed_round(deadline: object, start: date, end: date, close: Close) -> Round:
    """The deadline is an instant, or how long before the start it falls."""
    first, last = close.instant(start), close.instant(end)
    if isinstance(deadline, str) and not re.match(r"\s*\d{4}-", deadline):
        return Round(deadline=max(first - parse_duration(deadline), 0), start=first, end=last)
    return Round(deadline=close.instant(parse_moment(deadline)), start=first, end=last)


def _boundaries(start: date | datetime, every: str, close: Close) -> Iterator[int]:
    """Whole days and months go by the local calendar, so that a round keeps its hour when clocks change."""
    calendar_step = re.fullmatch(r"([1-9]\d{0,5})\s*(mo|bd)", every)
    if calendar_step and calendar_step[2] == "mo":
        moments = (months_later(start, int(calendar_step[1]) * step) for step in count())
    elif calendar_step:
        moments = (_weekdays_later(start, int(calendar_step[1]) * step) for step in count())
    elif not (span := parse_duration(every)):
        raise BadInput('every must be longer than nothing, such as "7d", "1h", "1bd" (weekdays) or "1mo".')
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
