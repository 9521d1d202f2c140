"""The one function that decides whether a record may enter the log, for the writer and the verifier alike."""

from collections.abc import Callable
from typing import Any

from league.errors import Refused
from league.protocol import events
from league.protocol.archive import Archive
from league.protocol.opened import opened_state
from league.protocol.rules import boards, data, decisions, entries, keys, rulings, runs, seasons
from league.protocol.season import Rules
from league.protocol.state import Changes, Entrant, League, Owner, State
from league.protocol.turn import Turn
from ledger.hashing import ZERO
from ledger.limits import MAX_BLOB_BYTES
from ledger.records import Record

RULES: dict[type[events.Event], Callable[[Turn, Any], Changes]] = {
    events.LeagueCreated: keys.create_league,
    events.KeyRotated: keys.rotate_key,
    events.EntrantInvited: keys.invite_entrant,
    events.EntrantJoined: keys.join_entrant,
    events.SeasonOpened: seasons.open_season,
    events.SeasonSettled: seasons.note_settled,
    events.StrategyCommitted: entries.commit_strategy,
    events.StrategyRevealed: entries.reveal_strategy,
    events.TrialsRecorded: entries.record_trials,
    events.EntryWithdrawn: entries.withdraw_entry,
    events.DecisionCommitted: decisions.commit_decision,
    events.DecisionRevealed: decisions.reveal_decision,
    events.DataCommitted: data.commit_data,
    events.DataRevealed: data.reveal_data,
    events.DataCorrected: data.correct_data,
    events.RunRecorded: runs.record_run,
    events.Ruling: rulings.rule,
    events.AnchorRecorded: boards.record_anchor,
    events.BoardPublished: boards.publish_board,
}

_REST_ON_SECRETS = frozenset(
    each.kind for each in (events.DataRevealed, events.DataCorrected, events.Ruling, events.BoardPublished)
)


def step(state: State, record: Record, archive: Archive) -> Changes:
    """What a record changes. It raises `Refused` if the record breaks a rule, and changes nothing itself."""
    statement = record.statement
    event, league = events.read_event(statement), state.get(League)
    kind = type(event)
    if (league is None) != (kind is events.LeagueCreated):
        raise Refused("record 0 creates the league, and no other record does.")
    if statement.league != (league.id if league else ZERO):
        raise Refused("the statement was made for another league.")
    if (statement.after is not None) != events.is_operators(event):
        raise Refused("an operator's statement names the record before it, and no other statement does.")
    for digest in event.blobs if event.blob_fields else ():
        if len(archive.load(digest)) > MAX_BLOB_BYTES:
            raise Refused(f"a blob holds at most {MAX_BLOB_BYTES:,} bytes. Record less at a time.")
    entrant = _check_author(state, event, statement.key)
    return RULES[kind](Turn(state, record, archive, entrant), event)


def private_season_of(state: State, record: Record) -> str | None:
    """For a valid record: its season, if that is private and a key holder can check more of it."""
    if record.statement.kind not in _REST_ON_SECRETS:
        return None
    rules = state.need(Rules, record.statement.body["season"].lower())
    return rules.name if rules.private else None


def check_contents(state: State, record: Record, archive: Archive) -> None:
    """The same step for a valid record, with the keys in `archive`. `state` is the one before the record.

    A record that fails here stays valid, so that every reader folds the same state, whatever keys she has.
    """
    step(opened_state(state, archive), record, archive)


def _check_author(state: State, event: events.Event, key: bytes | None) -> Entrant | None:
    """Check that the key in force at this index signed. Gives its entrant, for an entrant's event."""
    author = event.author
    if (key is None) != (author == "anyone"):
        raise Refused(f"{event.kind} must {'be' if key is None else 'not be'} signed.")
    if key is None:
        return None
    owner = state.get(Owner, key)
    if author == "newcomer":
        keys.check_new_key(state, key)
        return None
    if owner is None or (owner.entrant is None) != (author == "operator"):
        raise Refused(f"{event.kind} needs an {author}'s key, and in this league this key is none.")
    entrant = None if owner.entrant is None else state.entrant(owner.entrant)
    era = (entrant or state.league).keys[-1]
    if era.key != key:
        raise Refused(f"this key was retired; use the one that record {era.since} brought in.")
    return entrant
