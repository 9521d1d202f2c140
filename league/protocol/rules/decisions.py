"""The rules for decisions: each precedes its price, binds its context, and cannot be withheld for gain."""

from contextlib import suppress

from league.errors import Corrupt, Refused
from league.protocol import calendar
from league.protocol.commitments import commit, decision_context
from league.protocol.decisions import Breach, read_decision
from league.protocol.events import DecisionCommitted, DecisionRevealed
from league.protocol.limits import MAX_REVISIONS
from league.protocol.sealed import ESCROW_BYTES
from league.protocol.season import Rules
from league.protocol.state import Changes, Commitment, Entry, Sealed, Season, Slot, put
from league.protocol.turn import Turn
from league.protocol.values import counted, show_time
from ledger.timelock.chain import Chain

_UNUSED = Slot(0, ())


def commit_decision(turn: Turn, event: DecisionCommitted) -> Changes:
    state, record, number = turn.state, turn.record, event.round
    season, rules = state.season(event.season)
    entry = turn.own_entry(season.name, event.entry)
    check_open(season, rules, entry, number, record.time)
    slot = state.get(Slot, season.name, entry.name, number) or _UNUSED
    revision, escrow, reveal = event.revision, event.escrow, rules.reveal
    if revision != slot.revisions + 1:
        raise Refused(
            f"the next revision of {entry.name} for round {number} is {slot.revisions + 1}, "
            f"not {revision}. Commit again."
        )
    check_room(slot, entry, number)
    if (escrow is None) != (reveal.seal == "self"):
        raise Refused(
            f'season {season.name} has seal = "{reveal.seal}", and this decision is sealed otherwise.'
        )
    if escrow and rules.private and len(escrow) != ESCROW_BYTES:
        raise Refused(f"in a private season, an escrow is a sealed box of {ESCROW_BYTES} bytes.")
    if escrow and reveal.drand:
        _check_timelock(rules, reveal.drand, number, escrow)
    sealed = Sealed(revision, Commitment(record.number, event.commitment, event.nonce), event.sealed, escrow)
    changes = put(entry.awaiting({*entry.pending, number}))
    changes[Slot, season.name, entry.name, number] = Slot(revision, (*slot.sealed, sealed))
    return changes


def timelock_round(rules: Rules, chain: Chain, number: int) -> int:
    """The first drand round at or after a reveal falls due.

    In a held-out season that waits for the data, so this counts from the soonest that the data may come.
    """
    since = calendar.deadline(rules, len(rules.rounds)) if rules.held_out else rules.rounds[number - 1].end
    return chain.round_from(since + rules.reveal.after)


def _check_timelock(rules: Rules, chain: Chain, number: int, escrow: bytes) -> None:
    """Only the label can be checked now. Whether the lock opens is known when its round has come."""
    from ledger.timelock.tlock import locked_to  # Other seasons need not wait for its ciphers to load.

    due = timelock_round(rules, chain, number)
    with suppress(Corrupt):
        if locked_to(escrow) == (chain.hash, due):
            return
    raise Refused(
        f"a decision for round {number} of {rules.name} must be timelocked to round {due} of the drand chain "
        f"{chain.hash.hex()}, and this one is not. Commit again."
    )


def check_open(season: Season, rules: Rules, entry: Entry, number: int, time: int) -> None:
    """Check that this entry may decide this round now."""
    if entry.decides == "code":
        raise Refused(f"{entry.name} is code, which the league runs; it commits no decisions.")
    if entry.withdrawn:
        raise Refused(f"record {entry.withdrawn[1]} withdrew {entry.name}.")
    if season.no_awards == "cancelled":
        raise Refused(f"season {season.name} was cancelled.")
    check_round(rules, number)
    if not calendar.is_open(season, rules, number, time):
        first_open = calendar.next_open_round(season, rules, time)
        remedy = f"The next open round is {first_open}." if first_open else "No round is open any more."
        deadline = show_time(calendar.deadline(rules, number))
        raise Refused(
            f"too late for round {number}: its deadline was {deadline}, and it is {show_time(time)}. {remedy}"
        )


def check_room(slot: Slot, entry: Entry, number: int) -> None:
    if len(slot.sealed) >= MAX_REVISIONS:
        raise Refused(
            f"{entry.name}'s decision for round {number} has had all of its {MAX_REVISIONS} revisions."
        )


def check_round(rules: Rules, number: int) -> None:
    if not 1 <= number <= len(rules.rounds):
        raise Refused(
            f"season {rules.name} has {counted(len(rules.rounds), 'round')}, and no round {number}."
        )


def check_revealable(rules: Rules) -> None:
    if rules.private:
        raise Refused(
            f"season {rules.name} is private, and takes no reveals. A viewing key opens its decisions."
        )


def reveal_decision(turn: Turn, event: DecisionRevealed) -> Changes:
    state, record, number = turn.state, turn.record, event.round
    season, rules = state.season(event.season)
    entry = state.entry(season.name, event.entry)
    check_revealable(rules)
    check_round(rules, number)
    slot = state.get(Slot, season.name, entry.name, number) or _UNUSED
    if slot.revealed is not None:
        raise Refused(f"record {slot.revealed} revealed {entry.name}'s decision for round {number} already.")
    if not slot.sealed:
        raise Refused(f"{entry.name} committed no decision for round {number}.")
    if record.time < (deadline := calendar.deadline(rules, number)):
        raise Refused(f"too early: round {number} stays sealed until its deadline, {show_time(deadline)}.")
    revision, commitment, _, _ = slot.sealed[-1]
    context = decision_context(state.league.id, season.name, entry.name, number, revision, commitment.nonce)
    if commit(context, event.salt, event.decision) != commitment.digest:
        raise Refused(f"this does not open what record {commitment.record} committed {entry.name} to.")

    # From here on it is accepted, whatever it holds, so that one entry never stalls the rest.
    opened = read_decision(event.decision, rules)
    changes: Changes = {}
    if not calendar.grace_is_over(season, rules, record.time):
        if isinstance(opened, Breach):
            entry = entry._replace(breaches=tuple(sorted({*entry.breaches, (number, opened.flag)})))
        changes = put(entry.awaiting({*entry.pending} - {number}))
    decision = None if isinstance(opened, Breach) else opened
    changes[Slot, season.name, entry.name, number] = Slot(
        slot.revisions, (), commitment.record, record.number, decision
    )
    return changes
