"""Refuses to write by a clock that has jumped. Times in a log never decrease, so a wrong one stays for ever.

This is the writer's policy, and no rule: a verifier accepts the same records with it or without.
"""

import time
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from league.config.settings import SETTINGS, ClockSettings, read_settings
from league.config.times import DAY, parse_moment
from league.errors import BadInput, LeagueError, Unavailable
from league.protocol.values import as_datetime, show_time
from league.store.database import Database
from league.store.folder import CACHE
from league.store.notes import CLOCK, Seen, read_note, write_note
from league.store.time_sources import SLACK, opinions
from ledger.sources import Folder

_WESTMOST, _EASTMOST = -12 * 3_600, 14 * 3_600


class WrongClock(Unavailable):
    """The clock is in doubt, so nothing was written."""


def check_clock(store: Database, now: int) -> None:
    """Within `SLACK` of a time that was believed, this asks nobody and writes nothing.

    A clock that is behind the log is in doubt too: if it is slow, it lets decisions in after their deadline.
    """
    last = store.log.head().time
    if is_behind(store):
        now = int(time.time())
    elif store.state.league.rehearsal or now <= last + SLACK:
        return
    noted = max(_seen_in(folder, now) for folder in (store.folder / CACHE, store.public))
    seen = max(last, noted) if now > last else noted or last
    if abs(now - seen) > SLACK:
        _confirm(store, now, seen)
        with suppress(Unavailable):  # Without the note, the next command asks again.
            write_note(store.folder / CACHE, CLOCK, Seen(time=now))


def is_behind(store: Database) -> bool:
    """Whether this machine's clock has yet to reach the last record's time."""
    return not store.state.league.rehearsal and time.time() < store.log.head().time - SLACK


def vouch_for_clock(store: Database, now: int, today: date | str) -> None:
    """The operator states the date, in any time zone. The statement goes stale, so a timer cannot keep it."""
    if isinstance(stated := parse_moment(today), datetime):
        raise BadInput(f'--today takes a date such as 2027-03-01, and not "{today}".')
    if not as_datetime(now + _WESTMOST).date() <= stated <= as_datetime(now + _EASTMOST).date():
        raise WrongClock(
            f"--today says {stated}, and this machine's clock says {show_time(now)}. Nothing was written. "
            "Set the clock, or leave out --today."
        )
    write_note(store.folder / CACHE, CLOCK, Seen(time=now))


def publish_clock(store: Database, now: int) -> None:
    """Once a day while the log is quiet, for a timer whose machine keeps nothing but `public/`."""
    seen = max(store.log.head().time, _seen_in(store.public, now))
    if not store.state.league.rehearsal and now >= seen + DAY:
        write_note(store.public, CLOCK, Seen(time=now))


def _seen_in(folder: Path, now: int) -> int:
    """A note from the future was left by a clock that has since been set right."""
    noted = read_note(Folder(folder), CLOCK, Seen).time
    return noted if noted <= now + SLACK else 0


def _confirm(store: Database, now: int, seen: int) -> None:
    """One service that agrees is enough, so that another's broken clock stops nothing."""
    against, faults = [], []
    for opinion in opinions(store, now, seen):
        if isinstance(opinion, LeagueError):
            faults.append(str(opinion))
        elif opinion.agrees:
            return
        else:
            against.append(opinion.says)
    shown = f"this machine's clock says {show_time(now)}"
    if against:
        raise WrongClock(
            f"{shown}, but {', and '.join(against)}. Nothing was written. Set the clock. If it is right, "
            f"name a host that agrees under [clock] in {SETTINGS}."
        )
    if abs(now - seen) > read_settings(store.folder, ClockSettings).max_jump:
        unasked = f"To catch up unattended, set `hosts` under [clock] in {SETTINGS}."
        raise WrongClock(
            f"{shown}, which is {abs(now - seen) // DAY:,} days {'after' if now > seen else 'before'} the "
            f"league last ran, at {show_time(seen)}, "
            "and nothing outside confirms it. Nothing was written. If the clock is right, run "
            f"`league tick {store.folder} --today YYYY-MM-DD` with today's date. "
            f"{' '.join(faults) or unasked}"
        )
