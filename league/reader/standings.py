"""A season's board with all that the log can add to it: whose rows they are, and what to keep in mind."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from league.protocol.boards import SignedBoard, format_board
from league.protocol.calendar import last_round
from league.protocol.projection import standing_log_e
from league.protocol.state import Entry
from league.reader.replay import Snapshot
from league.reader.usage import usage_by_entry, usage_line
from league.views.board import Board, board_view
from league.views.rows import Row
from ledger.hashing import blob_digest
from scoring.v1.board import FIGURE_LIMIT
from scoring.v1.inputs import Flag

_NO_AWARDS = {
    "length-changed": "The season's length changed after it started, so nobody can be eligible.",
    "cancelled": "The season was cancelled, so nobody can be eligible.",
}


def standings(
    snapshot: Snapshot,
    shown: SignedBoard,
    *,
    record: int | None = None,
    round: int | None = None,
    notes: Sequence[str] = (),
) -> Board:
    """`record` is the one that signed this board. It is found if that is the season's latest."""
    season, rules = snapshot.state.season(shown.season)
    digest = None if round else blob_digest(format_board(shown))
    if season.board and season.board.digest == digest:
        record = season.board.record
    usage = _usage(snapshot, season.name) if rules.held_out and not round else {}
    said = [
        shown.rehearsal and "This league is a rehearsal: its times were set by hand, and prove nothing.",
        rules.held_out and "The season is on past data, which an entrant, or a model, may have seen.",
        _NO_AWARDS.get(shown.no_awards or ""),
        shown.restates and f"It restates board {shown.restates.hex()[:16]}, after a correction or ruling.",
        *notes,
        *(f"{entry}: {line}" for entry, (_, line) in usage.items()),
    ]
    board = board_view(
        shown.rows,
        rules.judging,
        season=season.name,
        final=shown.final,
        through_round=shown.through_round,
        rounds=last_round(season, rules),
        round=round,
        league_id=shown.league.hex(),
        rehearsal=shown.rehearsal,
        record=record,
        digest=digest.hex() if digest else None,
        restates=shown.restates.hex() if shown.restates else None,
        notes=tuple(note for note in said if isinstance(note, str)),
    )
    marked = set() if round else _discoveries(snapshot, shown)
    entries = {entry.name: entry for entry in snapshot.state.entries(season.name)}
    extras = {entry: used for entry, (used, _) in usage.items()}
    rows = tuple(
        replace(
            _with_entry(row, entries[row.entry]),
            discovery=row.entry in marked,
            extra=extras.get(row.entry, {}),
        )
        for row in board.rows
    )
    return replace(board, rows=rows)


def _usage(snapshot: Snapshot, season: str) -> dict[str, tuple[dict[str, Any], str]]:
    """Each entry's tokens and cost, as data and in words. Only held-out code can call a model."""
    return {entry: (used, usage_line(used)) for entry, used in usage_by_entry(snapshot, season).items()}


def _with_entry(row: Row, entry: Entry) -> Row:
    """A run's reason is the operator's word, and is in the log but not on the signed board."""
    stopped = any(gate.code in (Flag.RUN_FAILED, Flag.RUN_PENDING) for gate in row.gates)
    said = next((f" The operator reports: {run.reason}" for run in entry.runs if stopped and run.reason), "")
    return replace(row, entrant=entry.entrant, reason=row.reason + said)


def _discoveries(snapshot: Snapshot, shown: SignedBoard) -> set[str]:
    """e-BH over every chain of entries that the league ever started, each at its latest e-value."""
    from scoring.v1.evalue import e_bh

    log_e: dict[tuple[str, str], int] = {}
    links: dict[tuple[str, str], tuple[str, str] | None] = {}
    for name in snapshot.state.league.seasons:
        season, _ = snapshot.state.season(name)
        signed = season.board
        rows = (
            shown.rows
            if name == shown.season
            else snapshot.archive.board(signed.digest).rows
            if signed
            else ()
        )
        log_e |= {(name, row.entry): standing_log_e(season, row) for row in rows}
        links |= {(name, entry.name): entry.continues for entry in snapshot.state.entries(name)}
    # A successor that is on no board yet has carried nothing over, so its chain still ends before it.
    ends = [key for key, earlier in links.items() if earlier is None or key in log_e]
    continued = {links[key] for key in ends}
    ends = [key for key in ends if key not in continued]
    marks = e_bh([log_e.get(key, -FIGURE_LIMIT) for key in ends]) if ends else ()
    return {
        entry for (season, entry), mark in zip(ends, marks, strict=True) if mark and season == shown.season
    }
