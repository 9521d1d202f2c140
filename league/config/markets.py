"""The days on which a market trades, and when it really closes on each.

Only a season file, `tick` and a verifier's own evidence read these. Replay never does.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cache, cached_property
from importlib.util import find_spec
from typing import Any
from zoneinfo import ZoneInfo

from dateutil.easter import easter

from league.config.times import DAY, Close, parse_close
from league.errors import BadInput, Unavailable, install, suggest
from league.protocol.season import Rules
from league.protocol.state import Release
from league.protocol.values import as_datetime

ALWAYS, ECB = "24/7", "ECB"

EARLY_CLOSES = {
    "16:00 America/New_York": "XNYS",
    "16:00 America/Toronto": "XTSE",
    "16:30 Europe/London": "XLON",
    "17:30 Europe/Paris": "XPAR",
    "17:30 Europe/Amsterdam": "XAMS",
    "17:30 Europe/Berlin": "XETR",
    "17:30 Europe/Madrid": "XMAD",
    "17:30 Europe/Stockholm": "XSTO",
    "16:00 Asia/Hong_Kong": "XHKG",
    "16:00 Australia/Sydney": "XASX",
}
"""Large exchanges that close early on some days, by their usual close. It spares `open` their calendars."""
MOST_EARLY = 9 * 3_600 // 2

_ONE_DAY, _SATURDAY = timedelta(days=1), 5
_LAST_YEAR, _LONGEST_HOLIDAY = 2200, timedelta(days=21)


@dataclass(frozen=True)
class Market(Close):
    """Its fields give the usual close, and `on` the real one."""

    code: str

    @property
    def usual(self) -> Close:
        return Close(self.after_midnight, self.zone)

    def is_open(self, day: date) -> bool:
        if self.code in (ALWAYS, ECB):
            return self.code == ALWAYS or _is_target_day(day)
        first, last = _known_days(self.code)
        if not first <= day <= last:
            raise BadInput(
                f"the calendar of {self.code} is known from {first} to {last}, and not for {day}. Choose "
                "other dates, or upgrade exchange_calendars."
            )
        return day in _closes(self.code, day.year // 10)

    def on(self, day: date) -> int:
        """Where the calendar has no session, a price counts as fixed at the usual time."""
        with suppress(BadInput):
            if self.code not in (ALWAYS, ECB) and self.is_open(day):
                return _closes(self.code, day.year // 10)[day]
        return self.usual.on(day)


def parse_market(text: str) -> Market:
    code = text.strip().upper()
    if code == ALWAYS:
        return Market(_ONE_DAY, UTC, code)
    if code == ECB:  # The central banks agree on the rates at about 14:10. They are published near 16:00.
        return Market(timedelta(hours=14, minutes=10), ZoneInfo("Europe/Berlin"), code)
    if not find_spec("exchange_calendars"):
        raise Unavailable(f"the calendar of {code[:40]} needs an extra. {install('markets')}.")
    import exchange_calendars

    names = {name.upper(): name for name in exchange_calendars.get_calendar_names()}
    if code not in names:
        hint = suggest(code, dict.fromkeys(["XNYS", "XLON", "XTKS", ALWAYS, ECB, *names]))
        raise BadInput(f'"{text[:40]}" is no market. {hint}')
    known = _exchange(exchange_calendars.resolve_alias(names[code]))
    time = known.close_times[-1][1]
    usual = timedelta(days=known.close_offset, hours=time.hour, minutes=time.minute)
    return Market(usual, ZoneInfo(str(known.tz)), known.name)


def has_sessions(rules: Rules) -> bool:
    """Whether its rounds follow the closes of a market that is sometimes shut. This reads no calendar."""
    return any(code != ALWAYS for code in rules.markets)


def check_zones(zones: Mapping[str, str], closes: Callable[[str], Iterable[Close]], remedy: str) -> None:
    """Each asset must trade in the zone of one of its `closes`, or its price is known at some other time."""
    for asset, zone in zones.items():
        if (own := list(closes(asset))) and _offsets(ZoneInfo(zone)) not in [
            _offsets(each.zone) for each in own
        ]:
            stated = " or ".join(dict.fromkeys(str(each.zone) for each in own))
            raise BadInput(f"{asset} trades in {zone}, and not in {stated}. {remedy.replace('ASSET', asset)}")


def _offsets(zone: tzinfo) -> list[timedelta | None]:
    return [datetime(2025, month, 15, tzinfo=zone).utcoffset() for month in (1, 7)]


def _is_target_day(day: date) -> bool:
    """The ECB fixes rates on the days when its payment system, TARGET, is open."""
    is_fixed_holiday = (day.month, day.day) in ((1, 1), (5, 1), (12, 25), (12, 26))
    return not (day.weekday() >= _SATURDAY or is_fixed_holiday or (day - easter(day.year)).days in (-2, 1))


@cache
def _exchange(code: str) -> Any:
    import exchange_calendars

    return exchange_calendars.get_calendar(code)


@cache
def _known_days(code: str) -> tuple[date, date]:
    first, last = _exchange(code).bound_min(), _exchange(code).bound_max()
    return first.date() if first else date(1970, 1, 1), last.date() if last else date(_LAST_YEAR, 12, 31)


@cache
def _closes(code: str, decade: int) -> dict[date, int]:
    first, last = _known_days(code)
    start, end = max(first, date(10 * decade, 1, 1)), min(last, date(10 * decade + 9, 12, 31))
    closes = type(_exchange(code))(start=start.isoformat(), end=end.isoformat()).closes
    return {day.date(): int(close.timestamp()) for day, close in closes.items()}


@dataclass(frozen=True)
class TradingDays:
    """The days on which any of a season's markets trades. A day's bar is stamped with `close`."""

    markets: Mapping[Market, tuple[int, ...]]
    """Each with the places of its assets. Other assets are on one that lists none, or else on any."""
    close: Close

    @classmethod
    def of(cls, rules: Rules) -> "TradingDays | None":
        markets = {parse_market(code): places for code, places in rules.markets.items()}
        return cls(markets, parse_close(rules.close)) if markets else None

    @property
    def never_rests(self) -> bool:
        return all(market.code == ALWAYS for market in self.markets)

    def closes(self, day: date) -> list[int]:
        """The real ones, of the markets that trade on that day."""
        return [market.on(day) for market in self.markets if market.is_open(day)]

    def since(self, day: date) -> Iterator[date]:
        while True:
            if self.closes(day):
                yield day
            day += _ONE_DAY

    def date_of(self, instant: int) -> date:
        """Of the first close that is at or after this instant, whether or not a market trades then."""
        day = as_datetime(max(instant - 2 * DAY, 0)).date()
        while self.close.on(day) < instant:
            day += _ONE_DAY
        return day

    def between(self, first: date, last: date) -> list[date]:
        days = (first + _ONE_DAY * count for count in range((last - first).days + 1))
        return [day for day in days if self.closes(day)]

    def markets_of(self, place: int) -> list[Market]:
        """Those on which this asset may be."""
        if place in self._market_of:
            return [self._market_of[place]]
        return [market for market, places in self.markets.items() if not places] or list(self.markets)

    def trades(self, place: int, day: date) -> bool:
        """Whether this asset surely has a close on that day."""
        return all(market.is_open(day) for market in self.markets_of(place))

    @cached_property
    def _market_of(self) -> dict[int, Market]:
        return {place: market for market, places in self.markets.items() for place in places}


def halted_assets(last: Release | None, days: TradingDays | None) -> set[int]:
    """Those whose gap at the end of this release is more than a holiday."""
    gaps = {place: bars for place, bars in enumerate(last.stale if last else ()) if bars}
    if not (last and gaps and days):
        return set(gaps)
    recent = days.between((end := days.date_of(last.end)) - _LONGEST_HOLIDAY, end)
    return {place for place, bars in gaps.items() if any(days.trades(place, day) for day in recent[-bars:])}
