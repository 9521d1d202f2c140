"""What a season asks of its entrants next: its deadlines, and whether it takes entries."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Literal, NamedTuple

from league.protocol import calendar
from league.protocol.rules.entries import free_slots
from league.protocol.season import Rules
from league.protocol.state import Season, State
from league.protocol.values import show_rounds
from league.reader.replay import Snapshot

UPCOMING = 10
"""How many deadlines a page holds, so that its script can move on as they pass."""
MOST_ROUNDS = 2_000
"""In a schedule or a calendar file."""


class Deadline(NamedTuple):
    time: int
    rounds: str
    """Such as `round 3`. In a held-out season, many rounds may share a deadline."""
    first: int


class Agenda(NamedTuple):
    season: str
    entries: Literal["open", "waiting", "full", "closed"]
    """A held-out season is waiting until its operator commits to prices."""
    entries_close: int
    upcoming: tuple[Deadline, ...]
    last: int | None
    """The season's last deadline for a decision, if that is ahead."""
    takes_decisions: bool
    """If not, it takes only code, which is entered from the command line."""


def takes_decisions(rules: Rules) -> bool:
    return bool(rules.rounds) and rules.entries.kinds != "code"


def opened_for_decisions(snapshot: Snapshot, season: Season, rules: Rules) -> bool:
    """By the rules as they were opened, since rounds that are cut from held-out prices take only code."""
    if not (rules.held_out and season.released):
        return takes_decisions(rules)
    return takes_decisions(opening_rules(snapshot, season))


def opening_rules(snapshot: Snapshot, season: Season) -> Rules:
    return snapshot.archive.read(Rules, snapshot.record(season.record).statement.body["rules"])


def is_cut_off(season: Season, rules: Rules) -> bool:
    """Whether the season was cancelled before its entries were to close."""
    return season.no_awards == "cancelled" and season.released_at < calendar.entries_close(rules)


def deadlines(rules: Rules, numbers: Iterable[int]) -> Iterator[Deadline]:
    for time, group in groupby(numbers, lambda number: calendar.deadline(rules, number)):
        same = list(group)
        yield Deadline(time, show_rounds(same), same[0])


def listed_rounds(season: Season, rules: Rules) -> range:
    """All of them, or in a very long season a stretch that reaches well past the last release."""
    step = MOST_ROUNDS // 2
    skipped = max(min(season.released // step * step, len(rules.rounds) - MOST_ROUNDS), 0)
    return range(skipped + 1, min(skipped + MOST_ROUNDS, len(rules.rounds)) + 1)


def agenda_of(season: Season, rules: Rules, now: int) -> Agenda | None:
    """None once nobody can enter or decide."""
    may_enter, decides = calendar.may_enter(season, rules, None, now), takes_decisions(rules)
    is_played = decides and (may_enter or season.sealed_entries or season.admitted)
    first = calendar.next_open_round(season, rules, now) if is_played else None
    if not (may_enter or first):
        return None
    entries: Literal["open", "waiting", "full", "closed"] = "open"
    if not may_enter:
        entries = "closed"
    elif rules.held_out and season.data is None:
        entries = "waiting"
    elif not free_slots(season, rules):
        entries = "full"
    numbers = range(first, len(rules.rounds) + 1) if first else range(0)
    upcoming = tuple(islice(deadlines(rules, numbers), UPCOMING))
    last = calendar.deadline(rules, numbers[-1]) if numbers else None
    return Agenda(season.name, entries, calendar.entries_close(rules), upcoming, last, decides)


def times_passed(state: State, name: str, now: int) -> tuple[object, ...]:
    """It changes whenever the passing of time changes the season's agenda, or what an entry owes."""
    season, rules = state.season(name)
    numbers = range(1, calendar.last_round(season, rules) + 1)
    # Only a ruling gives an entry a grace of its own.
    entries = state.entries(name) if season.last_ruling else ()
    return (
        calendar.may_enter(season, rules, None, now),
        calendar.next_open_round(season, rules, now),
        bisect_right(numbers, False, key=lambda number: not calendar.is_owed(season, rules, number, now)),
        calendar.grace_is_over(season, rules, now),
        calendar.is_settled(season, rules, now),
        [calendar.is_too_late(season, rules, entry, now) for entry in entries if entry.reveal_until],
    )
