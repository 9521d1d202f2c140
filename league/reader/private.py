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
from league.protocol.state import Changes, Published, State
from league.protocol.step import check_contents
from league.protocol.values import show_rounds
from league.protocol.view_keys import ViewKey
from league.reader.replay import Broken, Replayed, Snapshot, mentioning
from league.views.caution import Caution

S = TypeVar("S", bound=Snapshot)

Faults = dict[str, Broken]
"""By season, the first record whose encrypted contents or board a key shows to be wrong."""


def with_keys(snapshot: S, keys: Mapping[str, ViewKey]) -> S:
    """`snapshot` has no keys yet. Nothing is checked."""
    archive = snapshot.archive.with_keys(keys)
    return replace(snapshot, state=opened_state(snapshot.state, archive), archive=archive)


def open_private(snapshot: S, held: Sequence[HeldKey] = ()) -> tuple[S, Faults]:
    """A season with a fault stays shut. An operator's store was checked as it was written."""
    latest = snapshot.latest if isinstance(snapshot, Replayed) else snapshot.state
    keys = published_keys(latest)
    for each in held:
        check_fits(each, latest)
        if each.season not in keys or keys[each.season].through < each.key.through:
            keys[each.season] = each.key
    faults = _faults(snapshot, keys) if keys and isinstance(snapshot, Replayed) else {}
    return with_keys(snapshot, {name: key for name, key in keys.items() if name not in faults}), faults


def _faults(log: Replayed, given: Mapping[str, ViewKey]) -> Faults:
    values: Changes = {}
    keys, faults = dict(given), Faults()
    archive = log.archive.with_keys(keys)
    for changes, record, season in log.journal.steps:
        values |= changes
        try:
            if season in keys:
                check_contents(State(values.get), record, archive)
        except Refused as error:
            faults[season] = Broken(record.number, error)
            del keys[season]
    return faults


def is_claimed(snapshot: Snapshot, board: SignedBoard) -> bool:
    """Whether this reader lacks a key that it takes to recompute the board."""
    return bool(keys_lacking(snapshot.state, snapshot.archive, board))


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


def keys_in_words(snapshot: Snapshot, board: SignedBoard) -> str:
    """What it would take to recompute a claimed board, such as `a viewing key to spring through round 4`."""
    lacking = keys_lacking(snapshot.state, snapshot.archive, board)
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
    season, rules = snapshot.state.season(name)
    if (opened := opened_rounds(snapshot.archive, season, rules)) < min(number or 1, season.released):
        reach = (
            f"the keys at hand open it only through round {opened}" if opened else "no key at hand opens it"
        )
        raise Refused(
            f"season {name} is private, and {reach}. Give --view-key FILE, which its operator writes with "
            "`league key view`."
        )


def reach_notes(snapshot: Snapshot, name: str) -> list[str]:
    """How far a private season could be read, if not to its end."""
    season, rules = snapshot.state.season(name)
    if (opened := opened_rounds(snapshot.archive, season, rules)) == season.released:
        return []
    shut = show_rounds(range(opened + 1, season.released + 1))
    reach = (
        f"The keys at hand open {name} through round {opened}." if opened else f"No key at hand opens {name}."
    )
    return [f"{reach} The prices and decisions of {shut} are in the log, encrypted."]
