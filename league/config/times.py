"""Instants, durations and a market's close, as people write them. The log holds only UTC seconds."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from league.errors import BadInput, suggest
from league.protocol.values import EPOCH
from ledger.limits import MAX_TIME

When = datetime | str | int
"""An instant: with a time zone, in ISO 8601 with an offset, or as seconds since 1970."""

DAY = 86_400
_UNITS = {"w": 7 * DAY, "d": DAY, "h": 3_600, "m": 60, "min": 60, "s": 1}
_PART = r"(\d{1,9})\s*(min|[wdhms])\s*"


@dataclass(frozen=True)
class Close:
    """When a daily bar's price is fixed."""

    after_midnight: timedelta
    zone: tzinfo

    def __str__(self) -> str:
        hours, minutes = divmod(self.after_midnight // timedelta(minutes=1), 60)
        return f"{hours:02}:{minutes:02} {self.zone}"

    def on(self, day: date) -> int:
        try:
            return seconds(datetime.combine(day, time(), self.zone) + self.after_midnight)
        except OverflowError:
            raise BadInput(f"the close of {day} falls past the year 9999. Give an earlier day.") from None

    def instant(self, moment: date | datetime) -> int:
        """A date means its close, and a time without an offset is in the close's zone."""
        if not isinstance(moment, datetime):
            return self.on(moment)
        return seconds(moment if moment.tzinfo else moment.replace(tzinfo=self.zone))


def parse_close(text: str) -> Close:
    match = re.fullmatch(r"(\d{1,2}):([0-5]\d)(?::([0-5]\d))?\s+(\S+)", text.strip())
    clock = match and timedelta(hours=int(match[1]), minutes=int(match[2]), seconds=int(match[3] or 0))
    if not match or clock is None or clock > timedelta(days=1):
        raise BadInput(f'"{text}" is not a time and a zone, such as "16:00 America/New_York" or "24:00 UTC".')
    try:
        return Close(clock, UTC if match[4].upper() == "UTC" else ZoneInfo(match[4]))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise BadInput(
            f'"{match[4]}" is no time zone. {suggest(match[4], sorted(available_timezones()))}'
        ) from None


def parse_duration(text: object) -> int:
    if text in (0, "0"):
        return 0
    if not isinstance(text, str) or not re.fullmatch(f"(?:{_PART})+", text.strip()):
        raise BadInput(f'{text!r} is not a duration, such as "7d", "2h", "30m" or "1d12h".')
    return sum(int(count) * _UNITS[unit] for count, unit in re.findall(_PART, text))


def show_duration(span: int) -> str:
    unit = next(unit for unit in "dhms" if span % _UNITS[unit] == 0)
    return f"{span // _UNITS[unit]}{unit}"


def parse_moment(value: object) -> date | datetime:
    """A date, or a date and time, whether TOML read it already or it was in quotes."""
    if isinstance(value, date):
        return value
    for read in (date.fromisoformat, datetime.fromisoformat):
        try:
            return read(str(value).strip())
        except ValueError:
            continue
    raise BadInput(f'"{value}" is not a date such as 2024-01-05, or an instant such as 2024-01-05T09:00:00Z.')


def parse_instant(when: When) -> int:
    if isinstance(when, int):
        return _in_range(when)
    try:
        moment = parse_moment(when)
    except BadInput:
        raise BadInput(f'"{when}" is not an instant, such as 2024-01-05T09:00:00Z.') from None
    if not isinstance(moment, datetime) or moment.tzinfo is None:
        raise BadInput(f'"{when}" needs a time and an offset, as in 2024-01-05T09:00:00Z.')
    return seconds(moment)


def seconds(moment: datetime) -> int:
    return _in_range((moment - EPOCH) // timedelta(seconds=1))


def _in_range(instant: int) -> int:
    if not 0 <= instant <= MAX_TIME:
        raise BadInput("a league's times lie in the years 1970 to 9999, and this one does not.")
    return instant
