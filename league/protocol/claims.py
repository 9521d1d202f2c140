"""A private season's board is a claim, for a reader who lacks the keys to recompute it."""

import math
import re

from league.protocol.archive import Archive
from league.protocol.boards import SignedBoard, rounded
from league.protocol.chains import shut_seasons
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
    """The rows of `right`, with the signed e-value of each entry that continues a season that is shut."""
    claimed = {row.entry: row.figures.get("log_e_value") for row in rounded(signed)}
    return tuple(
        row._replace(figures={**row.figures, "log_e_value": claimed.get(row.entry)})
        if shut_seasons(state, archive, state.entry(right.season, row.entry))
        else row
        for row in right.rows
    )


def claim_fault(signed: SignedBoard, blank: Board) -> str | None:
    """What anyone can see to be wrong with claimed rows. `blank` is the board of no rounds at all."""
    known = {row.entry: row for row in blank}
    if sorted(row.entry for row in signed.rows) != sorted(known):
        return "its rows are not the season's entries"
    if list(signed.rows) != sorted(signed.rows, key=lambda row: (row.position or math.inf, row.entry)):
        return "its rows are out of order"
    if rounded(signed.rows) != signed.rows:
        return "its figures are not rounded"
    faults = ((row.entry, _wrong_field(signed, row, known[row.entry])) for row in signed.rows)
    return next((f"entry {entry} has the wrong {field}" for entry, field in faults if field), None)


def _wrong_field(signed: SignedBoard, row: Row, blank: Row) -> str | None:
    is_clean = not signed.no_awards and all(gate.status == "pass" for gate in blank.gates)
    verdicts = {"ineligible", "inconclusive", *(["eligible"] if is_clean else [])}
    allowed = set() if blank.verdict == "disqualified" else verdicts if signed.final else {"provisional"}
    right = {
        "provenance": row.provenance == blank.provenance,
        "trials": row.trials == blank.trials,
        "figures": row.figures.keys() == blank.figures.keys(),
        "verdict": row.verdict == "disqualified" or row.verdict in allowed,
        "position": row.position is None
        if row.verdict == "disqualified"
        else 1 <= (row.position or 0) <= len(signed.rows),
        # Codes are shown to people, so they must not be able to hold a sentence.
        "gates": all(
            re.fullmatch("[a-z_-]{1,24}", code) for gate in row.gates for code in (gate.name, gate.reason)
        ),
    }
    return next((field for field, is_right in right.items() if not is_right), None)
