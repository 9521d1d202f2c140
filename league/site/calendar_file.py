"""A season's deadlines as an iCalendar file (RFC 5545). The same log gives the same bytes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from league.protocol import calendar
from league.protocol.season import Rules
from league.protocol.state import League, Season
from league.protocol.values import as_datetime
from league.site.agenda import deadlines, is_cut_off
from league.site.rules import MISSED

_LINE_BYTES = 75


class _Event(NamedTuple):
    key: str
    time: int
    summary: str
    description: str
    is_cancelled: bool


def calendar_file(
    league: League, season: Season, rules: Rules, rounds: range, title: str, revised: Sequence[int]
) -> bytes:
    """`revised` holds the time at which the season opened, and that of each later record that may move it.

    A subscriber's calendar replaces an event by one with the same UID and a higher SEQUENCE.
    """
    name = f"{season.name} (rehearsal)" if league.rehearsal else season.name
    lines = [
        "BEGIN:VCALENDAR",
        "VERSION:2.0",
        "PRODID:-//forward-league//deadlines//EN",
        f"X-WR-CALNAME:{_text(f'{title}: {name}')}",
    ]
    for event in _events(season, rules, rounds):
        summary = _text(f"{name}: {event.summary}")
        alarm = ["BEGIN:VALARM", "ACTION:DISPLAY", f"DESCRIPTION:{summary}", "TRIGGER:-PT2H", "END:VALARM"]
        lines += [
            "BEGIN:VEVENT",
            f"UID:{league.id.hex()[:32]}-{season.record}-{event.key}",
            f"DTSTAMP:{_instant(revised[-1])}",
            f"SEQUENCE:{len(revised) - 1}",
            f"DTSTART:{_instant(event.time)}",
            f"SUMMARY:{summary}",
            f"DESCRIPTION:{_text(f'{event.description} League: {league.origin}')}",
            f"STATUS:{'CANCELLED' if event.is_cancelled else 'CONFIRMED'}",
            "TRANSP:TRANSPARENT",
            *([] if event.is_cancelled else alarm),
            "END:VEVENT",
        ]
    return b"".join(map(_folded, [*lines, "END:VCALENDAR"]))


def _events(season: Season, rules: Rules, rounds: range) -> Iterator[_Event]:
    """A round that will never be scored is cancelled, even if its deadline had passed."""
    in_time, closes = "must be in the log before this time.", calendar.entries_close(rules)
    is_cancelled = season.no_awards == "cancelled"
    yield _Event("entries", closes, "entries close", f"An entry {in_time}", is_cut_off(season, rules))
    says = f"A decision {in_time} Without one, the entry {MISSED[rules.missed]}."
    for each in deadlines(rules, rounds):
        is_unplayed = is_cancelled and each.first > season.released
        yield _Event(f"round-{each.first}", each.time, f"deadline for {each.rounds}", says, is_unplayed)


def _instant(time: int) -> str:
    return f"{as_datetime(time):%Y%m%dT%H%M%SZ}"


def _text(text: str) -> str:
    return re.sub(r"([\\;,])", r"\\\1", text)


def _folded(line: str) -> bytes:
    """A long line goes on after a space, and is never cut within a character."""
    parts, rest = [], line.encode()
    while len(rest) > _LINE_BYTES:
        part = rest[:_LINE_BYTES].decode(errors="ignore").encode()
        parts.append(part)
        rest = b" " + rest[len(part) :]
    return b"\r\n".join([*parts, rest, b""])
