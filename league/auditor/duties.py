"""Works out what the operator and each entrant owe in one season, and by when."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

from league.entrant.decisions import is_inherited, still_sealed
from league.entrant.latecomers import last_chance
from league.errors import Corrupt, EntrantFault
from league.protocol import calendar
from league.protocol.bundle import Bundle
from league.protocol.projection import is_final
from league.protocol.rules.entries import free_slots, has_allowance
from league.protocol.season import Rules
from league.protocol.state import Entrant, Entry, Season, Slot, State
from league.protocol.values import counted, show_rounds, shown_time
from league.reader.replay import Snapshot
from league.reader.unrun import due_seeds
from league.store.notes import Hold

_COMMANDS = {
    "enter": "commit strategy",
    "decide": "commit decision",
    "reveal-decision": "reveal decision",
    "reveal-strategy": "reveal strategy",
    "commit-data": "commit data",
    "reveal-data": "reveal data",
    "open-seals": "tick",
    "run": "run",
    "publish": "publish",
    "settle": "publish",
}


@dataclass(frozen=True)
class Duty:
    entrant: str | None
    """None for the operator."""
    season: str
    entry: str | None
    duty: str
    rounds: tuple[int, ...]
    state: Literal["due", "upcoming"]
    since: str | None
    """When it falls due, where a time decides that."""
    by: str | None
    """When it is too late, where that is known yet."""
    says: str
    command: str
    held: str | None = None
    """Why `tick` holds these prices back. Unless they are mended, it releases them at `by`, if any."""
    optional: bool = False
    """Whether it is only allowed. No board waits for it."""


@dataclass(frozen=True)
class Moment:
    """One season at one time."""

    state: State
    season: Season
    rules: Rules
    entries: list[Entry]
    now: int
    through: int

    def duty(
        self,
        of: Entry | str | None,
        duty: str,
        says: str,
        rounds: tuple[int, ...] = (),
        since: int | None = None,
        by: int | None = None,
    ) -> Duty:
        entrant, entry = (of.entrant, of.name) if isinstance(of, Entry) else (of, None)
        return Duty(
            entrant,
            self.season.name,
            entry,
            duty,
            rounds,
            "upcoming" if since is not None and since > self.now else "due",
            shown_time(since),
            shown_time(by),
            says.format(rounds=show_rounds(rounds) if rounds else ""),
            f"league {_COMMANDS[duty]}",
            optional=duty == "enter" or (isinstance(of, Entry) and of.set_aside),
        )


def moment_of(state: State, name: str, now: int) -> Moment:
    season, rules = state.season(name)
    through = calendar.through_round(season, rules, now)
    return Moment(state, season, rules, list(state.entries(name)), now, through)


def chance_to_enter(moment: Moment, entrant: str) -> Iterator[Duty]:
    season, rules, now = moment.season, moment.rules, moment.now
    known = moment.state.get(Entrant, entrant.lower())
    has_room = free_slots(season, rules) and (known is None or has_allowance(known, rules))
    if has_room and calendar.may_enter(season, rules, entrant, now) and (season.data or not rules.held_out):
        says = "may enter"
        if now >= calendar.entries_close(rules):
            says += f" late, from round {calendar.next_open_round(season, rules, now)}"
        if rules.version > 1:
            says += f" ({counted(free_slots(season, rules), 'free slot')})"
        yield moment.duty(entrant, "enter", says, by=last_chance(season, rules, entrant))


def entry_duties(moment: Moment, entry: Entry) -> Iterator[Duty]:
    season, rules, now = moment.season, moment.rules, moment.now
    if calendar.is_too_late(season, rules, entry, now) or calendar.is_settled(season, rules, now):
        return
    grace, may = calendar.reveals_end(season, rules, entry), "may still " if entry.set_aside else ""
    if entry.decides == "code":
        never_played = entry.withdrawn and entry.withdrawn[0] <= entry.first_round
        if entry.bundle is None and not (never_played or entry.set_aside):
            since = (
                calendar.entries_close(rules)
                if rules.held_out
                else calendar.owed_from(season, rules, entry.first_round)
            )
            yield moment.duty(entry, "reveal-strategy", "reveal the code", since=since, by=grace)
        return
    number = None if entry.withdrawn else calendar.next_open_round(season, rules, now)
    if number:
        says, by = may + "decide {rounds}", calendar.deadline(rules, number)
        # In a held-out season, many rounds may share a deadline.
        ahead = takewhile(lambda n: calendar.deadline(rules, n) == by, range(number, len(rules.rounds) + 1))
        slots = ((each, moment.state.get(Slot, season.name, entry.name, each)) for each in ahead)
        if undecided := tuple(each for each, slot in slots if not (slot and slot.sealed)):
            yield moment.duty(entry, "decide", says, undecided, by=by)
        elif is_inherited(moment.state, entry, number):
            yield moment.duty(
                entry, "decide", says + ", or the former owner's decision stands", (number,), by=by
            )
    owed, later = _sealed(moment, entry)
    if owed := tuple(each for each in owed if not is_inherited(moment.state, entry, each)):
        says = may + "reveal {rounds}" + ("" if rules.reveal.seal == "self" else ", unless the operator does")
        yield moment.duty(
            entry, "reveal-decision", says, owed, calendar.owed_from(season, rules, owed[0]), grace
        )
    elif later and rules.reveal.seal == "self" and (since := calendar.owed_from(season, rules, later[0])):
        yield moment.duty(entry, "reveal-decision", may + "reveal {rounds}", later[:1], since, grace)


def _sealed(moment: Moment, entry: Entry) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The sealed rounds whose reveals are owed, and those whose reveals will be."""
    season, rules = moment.season, moment.rules
    sealed = [
        each for each in still_sealed(moment.state, entry) if each <= calendar.last_round(season, rules)
    ]
    owed = tuple(each for each in sealed if calendar.is_owed(season, rules, each, moment.now))
    return owed, tuple(sealed[len(owed) :])


def operator_duties(moment: Moment, snapshot: Snapshot, hold: Hold | None) -> Iterator[Duty]:
    season, rules, entries = moment.season, moment.rules, moment.entries
    if (settles := calendar.settles_at(season, rules)) is not None and season.settled is None:
        yield moment.duty(None, "settle", "record that it is settled", since=settles)
    if calendar.is_settled(season, rules, moment.now):
        return
    if not calendar.all_released(season, rules):
        yield _held(_prices(moment), hold) if hold else _prices(moment)
    owed = sorted({number for entry in entries for number in _sealed(moment, entry)[0]})
    if owed and rules.reveal.seal != "self" and not calendar.grace_is_over(season, rules, moment.now):
        since, grace = calendar.owed_from(season, rules, owed[0]), calendar.grace_ends(season, rules)
        yield moment.duty(None, "open-seals", "open the seals of {rounds}", tuple(owed), since, grace)
    if unrun := [entry for entry, _ in due_seeds(moment.state, season.name)]:
        yield _run(moment, any(_pins_libraries(snapshot, entry, rules) for entry in unrun))
    if board_is_behind(snapshot, season.name, moment.now):
        yield moment.duty(None, "publish", "sign a new board")


def _run(moment: Moment, has_pins: bool) -> Duty:
    says = ("install the pinned libraries and " if has_pins else "") + "run the code through {rounds}"
    if calendar.all_released(moment.season, moment.rules):
        says += ", or use --give-up if it can never be run"
    duty = moment.duty(None, "run", says, (moment.season.released,))
    return replace(duty, command=f"{duty.command} --install") if has_pins else duty


def _pins_libraries(snapshot: Snapshot, entry: Entry, rules: Rules) -> bool:
    """A bundle that cannot start is failed with nothing installed."""
    from league.config.program import program_for  # Its models are slow to build, and seldom needed.

    assert entry.bundle is not None
    with suppress(Corrupt, EntrantFault):
        bundle = snapshot.archive.read(Bundle, entry.bundle.digest)
        return bool(program_for(bundle, rules).manifest.requires)
    return False


def _prices(moment: Moment) -> Duty:
    season, rules = moment.season, moment.rules
    if rules.held_out and season.data is None:
        return moment.duty(
            None, "commit-data", "commit to the held-out prices", by=calendar.entries_close(rules)
        )
    if rules.held_out:
        since = calendar.hidden_until(season, rules)
        return moment.duty(None, "reveal-data", "reveal the held-out prices", since=since)
    first = season.released + 1
    ended = tuple(n for n in range(first, len(rules.rounds) + 1) if rules.rounds[n - 1].end <= moment.now)
    return moment.duty(
        None, "reveal-data", "release prices for {rounds}", ended or (first,), rules.rounds[first - 1].end
    )


def _held(duty: Duty, hold: Hold) -> Duty:
    command = f"league tick DIR --release {duty.season}/{hold.last_round}"
    says = f"check the held prices of round {hold.round}"
    return replace(duty, says=says, by=shown_time(hold.until), command=command, held=hold.says)


def board_is_behind(snapshot: Snapshot, name: str, now: int) -> bool:
    """Told from the last board's own marks, since scoring a season takes too long for a status."""
    moment = moment_of(snapshot.state, name, now)
    season, final = moment.season, is_final(moment.season, moment.rules, moment.entries, moment.now)
    if season.board is None:
        return final or 0 < calendar.next_board(season, moment.rules, 0) <= moment.through
    if calendar.is_settled(season, moment.rules, now):
        return False
    signed = snapshot.archive.board(season.board.digest)
    if season.restates == season.board.digest or signed.final != final:
        return True
    if signed.through_round != moment.through:
        return calendar.next_board(season, moment.rules, signed.through_round) <= moment.through
    slots = (
        moment.state.get(Slot, season.name, entry.name, moment.through)
        for entry in moment.entries
        if not (final or entry.set_aside)
    )
    return any(slot and (slot.revealed or 0) > season.board.record for slot in slots)
