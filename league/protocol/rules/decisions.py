"""A decision precedes its price, binds its context, and cannot be withheld for gain."""

from contextlib import suppress

from league.errors import Corrupt, Refused
from league.protocol import calendar
from league.protocol.commitments import commit, decision_context
from league.protocol.decisions import Breach, read_decision
from league.protocol.events import DecisionCommitted, DecisionRevealed
from league.protocol.season import Rules
from league.protocol.state import Changes, Commitment, Entry, Sealed, Season, Slot, put
from league.protocol.turn import Turn
from league.protocol.values import counted, show_time
from ledger.timelock.chain import Chain


def commit_decision(turn: Turn, event: DecisionCommitted) -> Changes:
    season, rules = turn.state.season(event.season)
    entry = turn.own_entry(event.season, event.entry)
    check_open(season, rules, entry, event.round, turn.record.time)
    slot = turn.state.get(Slot, season.name, entry.name, event.round) or Slot(0, ())
    if event.revision != slot.revisions + 1:
        raise Refused(
            f"the next revision of {entry.name} for round {event.round} is {slot.revisions + 1}, "
            f"not {event.revision}. Commit again."
        )
    if (event.escrow is None) != (rules.reveal.seal == "self"):
        raise Refused(
            f'season {season.name} has seal = "{rules.reveal.seal}", and this decision is sealed otherwise.'
        )
    if event.escrow and rules.reveal.drand:
        _check_timelock(rules, rules.reveal.drand, event.round, event.escrow)
    commitment = Commitment(turn.record.number, event.commitment, event.nonce)
    sealed = Sealed(event.revision, commitment, event.sealed, event.escrow)
    changes = put(entry._replace(pending=tuple(sorted({*entry.pending, event.round}))))
    changes[Slot, season.name, entry.name, event.round] = Slot(event.revision, (*slot.sealed, sealed))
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


def check_round(rules: Rules, number: int) -> None:
    if not 1 <= number <= len(rules.rounds):
        raise Refused(
            f"season {rules.name} has {counted(len(rules.rounds), 'round')}, and no round {number}."
        )


def reveal_decision(turn: Turn, event: DecisionRevealed) -> Changes:
    season, rules = turn.state.season(event.season)
    entry, number = turn.state.entry(event.season, event.entry), event.round
    check_round(rules, number)
    slot = turn.state.get(Slot, season.name, entry.name, number)
    if slot and slot.revealed is not None:
        raise Refused(f"record {slot.revealed} revealed {entry.name}'s decision for round {number} already.")
    if slot is None or not slot.sealed:
        raise Refused(f"{entry.name} committed no decision for round {number}.")
    if turn.record.time < (deadline := calendar.deadline(rules, number)):
        raise Refused(f"too early: round {number} stays sealed until its deadline, {show_time(deadline)}.")
    revision, commitment = slot.sealed[-1].revision, slot.sealed[-1].commitment
    context = decision_context(
        turn.state.league.id, season.name, entry.name, number, revision, commitment.nonce
    )
    if commit(context, event.salt, event.decision) != commitment.digest:
        raise Refused(f"this does not open what record {commitment.record} committed {entry.name} to.")

    # From here on it is accepted, whatever it holds, so that one entry never stalls the rest.
    opened = read_decision(event.decision, rules)
    decision = None if isinstance(opened, Breach) else opened
    changes: Changes = {
        (Slot, season.name, entry.name, number): Slot(
            slot.revisions, (), commitment.record, turn.record.number, decision
        )
    }
    if calendar.grace_is_over(season, rules, turn.record.time):
        return changes
    if isinstance(opened, Breach):
        entry = entry._replace(breaches=tuple(sorted({*entry.breaches, (number, opened.flag)})))
    return changes | put(entry._replace(pending=tuple(each for each in entry.pending if each != number)))
