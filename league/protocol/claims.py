"""A private season's board is a claim, for a reader who lacks the keys to recompute it."""

import math
import re
from collections.abc import Iterable

from league.protocol.archive import Archive
from league.protocol.boards import SignedBoard, rounded
from league.protocol.chains import shut_seasons
from league.protocol.season import Rules
from league.protocol.state import State
from scoring.v1.board import Board, Row


def keys_lacking(state: State, archive: Archive, board: SignedBoard) -> dict[str, int]:
    """By season, the round through which this reader would need a key to recompute the board."""
    if not state.season(board.season)[1].private:
        return {}
    lacking = {board.season: board.through_round} if board.through_round > archive.opens(board.season) else {}
    for row in board.rows:
        lacking |= shut_seasons(state, archive, state.entry(board.season, row.entry))
    return lacking


def with_claimed_evidence(state: State, archive: Archive, right: SignedBoard, signed: Board) -> Board:
    """The rows of `right`, with the signed e-value of each entry that continues a season that is shut.

    If such an e-value ranks them, the positions are as signed too.
    """
    entries = {row.entry: state.entry(right.season, row.entry) for row in right.rows}
    shut = {name for name, entry in entries.items() if shut_seasons(state, archive, entry)}
    claimed, rows = {row.entry: row for row in signed}, []
    for row in right.rows:
        said, log_e = claimed.get(row.entry, row), "log_e_value"
        figures = {**row.figures, log_e: said.figures[log_e]} if row.entry in shut else row.figures
        is_unknown = shut and state.season(right.season)[1].rank == log_e
        rows.append(row._replace(figures=figures, position=(said if is_unknown else row).position))
    return _in_order(rows)


def _in_order(rows: Iterable[Row]) -> Board:
    return tuple(sorted(rows, key=lambda row: (row.position or math.inf, row.entry)))


def claim_fault(signed: SignedBoard, blank: Board, rules: Rules) -> str | None:
    """What anyone can see to be wrong with claimed rows. `blank` is the board of no rounds at all."""
    known = {row.entry: row for row in blank}
    if sorted(row.entry for row in signed.rows) != sorted(known):
        return "its rows are not the season's entries"
    if signed.rows != _in_order(signed.rows):
        return "its rows are out of order"
    if rounded(signed.rows) != signed.rows:
        return "its figures are not rounded"
    faults = ((row.entry, _wrong_field(signed, row, known[row.entry], rules)) for row in signed.rows)
    return next((f"entry {entry} has the wrong {field}" for entry, field in faults if field), None)


def _wrong_field(signed: SignedBoard, row: Row, blank: Row, rules: Rules) -> str | None:
    from scoring.v1.rows import _verdict

    gates, names = rules.judging.gates, [gate.name for gate in row.gates]
    possible = {"season", *(gate.name for gate in gates), *(gate.name for gate in blank.gates)}
    follows = _verdict(row.gates, {gate.name for gate in gates if not gate.hard}, signed.final)
    is_clean = not signed.no_awards and all(gate.status == "pass" for gate in blank.gates)
    verdicts = {"ineligible", "inconclusive", *(["eligible"] if is_clean else [])}
    allowed = set() if blank.verdict == "disqualified" else verdicts if signed.final else {"provisional"}
    right = {
        "provenance": row.provenance == blank.provenance,
        "trials": row.trials == blank.trials,
        "figures": row.figures.keys() == blank.figures.keys(),
        "bars": row.bars >= 0,
        "verdict": row.verdict == follows and row.verdict in ("disqualified", *allowed),
        "position": row.position is None
        if row.verdict == "disqualified"
        else 1 <= (row.position or 0) <= len(signed.rows),
        # Codes are shown to people, so they must not be able to hold a sentence.
        "gates": len(names) == len(possible.intersection(names))
        and all(re.fullmatch("[a-z_-]{1,24}", gate.reason) for gate in row.gates),
    }
    return next((field for field, is_right in right.items() if not is_right), None)
