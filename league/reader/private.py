"""Reads private seasons with the keys that a reader holds, and with those that rulings have published."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from league.config.view_keys import HeldKey, check_fits
from league.errors import Refused
from league.protocol import events
from league.protocol.boards import SignedBoard
from league.protocol.claims import keys_lacking
from league.protocol.opened import opened_rounds, opened_state, published_keys
from league.protocol.projection import project
from league.protocol.state import Changes, Published, State
from league.protocol.step import check_contents
from league.protocol.values import show_rounds
from league.protocol.view_keys import ViewKey
from league.reader.replay import Broken, Faults, Replayed, Snapshot, mentioning
from league.views.caution import Caution
from scoring.v1.board import Row

S = TypeVar("S", bound=Snapshot)


def with_keys(snapshot: S, keys: Mapping[str, ViewKey]) -> S:
    """`snapshot` has no keys yet. Nothing is checked."""
    archive = snapshot.archive.with_keys(keys)
    return replace(snapshot, state=opened_state(snapshot.state, archive), archive=archive)


def open_private(snapshot: S, held: Sequence[HeldKey] = ()) -> S:
    """A season with a fault stays shut. An operator's store knows its faults already."""
    latest = snapshot.latest if isinstance(snapshot, Replayed) else snapshot.state
    keys = published_keys(latest)
    for each in held:
        check_fits(each, latest)
        if each.season not in keys or keys[each.season].through < each.key.through:
            keys[each.season] = each.key
    if isinstance(snapshot, Replayed):
        faults = find_faults(snapshot, keys)
    else:
        faults = {name: fault for name, fault in snapshot.faults.items() if name in keys}
    return with_keys(replace(snapshot, faults=faults), _sound(keys, faults))


def find_faults(log: Replayed, keys: Mapping[str, ViewKey]) -> Faults:
    values: Changes = {}
    faults: dict[str, Broken] = {}
    archive = log.archive.with_keys(keys)
    for changes, record, season in log.journal.steps if keys else ():
        values |= changes
        try:
            # A season with no key of its own may continue one that a key opens.
            if archive.keys and season not in faults and record.number < log.head.size:
                check_contents(State(values.get), record, archive)
        except Refused as error:
            faults[season] = Broken(record.number, error)
            archive = log.archive.with_keys(_sound(keys, faults))
    return faults


def _sound(keys: Mapping[str, ViewKey], faults: Faults) -> dict[str, ViewKey]:
    return {name: key for name, key in keys.items() if name not in faults}


def fault_in_words(season: str, fault: Broken) -> str:
    return f"season {season} does not verify with a viewing key: record {fault.index}: {fault}"


def check_sound(snapshot: Snapshot, name: str) -> None:
    if name in snapshot.faults:
        raise Refused(fault_in_words(name, snapshot.faults[name]))


def is_claimed(snapshot: Snapshot, board: SignedBoard) -> bool:
    """Whether this reader lacks a key that it takes to recompute the board."""
    return bool(_keys_lacking(snapshot, board))


def _keys_lacking(snapshot: Snapshot, board: SignedBoard) -> dict[str, int]:
    """No key vouches for a season that one has shown to be false, not even an earlier season's."""
    archive = snapshot.archive.keyless if board.season in snapshot.faults else snapshot.archive
    return keys_lacking(snapshot.state, archive, board)


def checked_board(snapshot: Snapshot, name: str) -> Published | None:
    """The season's latest signed board that is not only claimed."""
    season = snapshot.state.season(name)[0]
    if season.board is None or not is_claimed(snapshot, snapshot.archive.board(season.board.digest)):
        return season.board
    kind = events.BoardPublished.kind
    records = (
        snapshot.boards
        if isinstance(snapshot, Replayed)
        else mentioning(snapshot, kind, name, start=season.record)
    )
    signed = [
        Published(each.number, each.statement.body["board"])
        for each in records
        if each.statement.kind == kind
        and each.statement.body["season"] == name
        and each.number < snapshot.head.size
    ]
    return next(
        (each for each in signed[::-1] if not is_claimed(snapshot, snapshot.archive.board(each.digest))), None
    )


def has_changed(log: Replayed, signed: SignedBoard) -> bool:
    """Whether a later record has changed what a board that this reader can open says of its own rounds."""
    keys, name = log.archive.keys, signed.season
    archive = log.archive.with_keys({**keys, name: keys[name].up_to(signed.through_round)})
    rows = project(opened_state(State(log.values.get), archive), name, log.head.time, archive).rows
    now = {row.entry: _outcome(row) for row in rows}
    return any(_outcome(row) != now[row.entry] for row in signed.rows)


def _outcome(row: Row) -> tuple[object, ...]:
    """What a later entry leaves alone, though it adds a trial and may take a position."""
    return row.verdict == "disqualified", *map(row.figures.get, ("total_return", "sharpe", "log_e_value"))


def keys_in_words(snapshot: Snapshot, board: SignedBoard) -> str:
    """What it would take to recompute a claimed board, such as `a viewing key to spring through round 4`."""
    lacking = _keys_lacking(snapshot, board)
    return " and ".join(f"a viewing key to {name} through round {last}" for name, last in lacking.items())


def claim_cautions(snapshot: Snapshot, board: SignedBoard | None) -> list[Caution]:
    if board is None or not is_claimed(snapshot, board):
        return []
    says = (
        f"Season {board.season} is private, and these figures are only what its operator claims. They cannot "
        f"be checked without {keys_in_words(snapshot, board)}."
    )
    return [Caution("claimed", board.season, (), (snapshot.state.season(board.season)[0].record,), says)]


def check_opened(snapshot: Snapshot, name: str, number: int | None = None) -> None:
    """For a command that needs this round of a season, or else any round of it."""
    check_sound(snapshot, name)
    season, rules = snapshot.state.season(name)
    if (opened := opened_rounds(snapshot.archive, season, rules)) < min(number or 1, season.released):
        raise Refused(
            f"season {name} is private, and {reach_in_words(opened)}. Give --view-key FILE, with a key "
            f"through round {min(number or 1, season.released)} or later. `league key view` writes one for "
            "the operator."
        )


def reach_in_words(opened: int) -> str:
    """Such keys are the reader's own, or are in the log."""
    return f"the known keys open it only through round {opened}" if opened else "no known key opens it"


def reach_notes(snapshot: Snapshot, name: str) -> list[str]:
    """How far a private season could be read, if not to its end."""
    if name in snapshot.faults:
        return [f"Nothing of {name} is opened, since {fault_in_words(name, snapshot.faults[name])}"]
    season, rules = snapshot.state.season(name)
    if (opened := opened_rounds(snapshot.archive, season, rules)) == season.released:
        return []
    shut = show_rounds(range(opened + 1, season.released + 1))
    return [
        f"Season {name} is private, and {reach_in_words(opened)}. The prices and decisions of {shut} are in "
        "the log, encrypted, and any figure that covers them is only the operator's claim."
    ]
