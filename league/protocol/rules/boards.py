"""The rules for what an operator records about the log itself: boards and anchors."""

from league.errors import Corrupt, Refused
from league.protocol import calendar
from league.protocol.boards import SignedBoard, format_board
from league.protocol.claims import claim_fault, keys_lacking, with_claimed_evidence
from league.protocol.events import AnchorRecorded, BoardPublished
from league.protocol.projection import is_final, project
from league.protocol.rules.data import check_joins
from league.protocol.season import Rules
from league.protocol.state import Changes, Published, Season, put
from league.protocol.turn import Turn


class WrongBoard(Refused):
    """A signed board is not the one that the records before it project to."""


def publish_board(turn: Turn, event: BoardPublished) -> Changes:
    season, rules = turn.state.season(event.season)
    if season.board and calendar.is_settled(season, rules, turn.record.time):
        right = turn.archive.board(season.board.digest)
    else:
        right = project(turn.state, season.name, turn.record.time, turn.archive)
        right = _with_claims(turn, season, rules, right, _signed(turn, event)) if rules.private else right
    if format_board(right) != turn.archive.load(event.board):
        raise _wrong(season.name, _difference(_signed(turn, event), right))
    if season.board and season.board.digest == event.board:
        raise Refused(f"record {season.board.record} published this board already.")
    since = turn.record.time if right.final and rules.disputes else None
    return put(season._replace(board=Published(turn.record.number, event.board), final_since=since))


def _with_claims(
    turn: Turn, season: Season, rules: Rules, right: SignedBoard, signed: SignedBoard
) -> SignedBoard:
    """`right` goes as far as this reader's keys do. What lies beyond them is taken as it was signed."""
    state, archive, time = turn.state, turn.archive, turn.record.time
    check_joins(state, archive, season, right.through_round)
    through = calendar.through_round(season, rules, time)
    final = is_final(season, rules, list(state.entries(season.name)), time)
    claimed = right._replace(through_round=through, final=final, rows=signed.rows)
    is_claimed = archive is archive.keyless and keys_lacking(state, archive, claimed)
    if is_claimed and (fault := claim_fault(claimed, right.rows, rules)):
        raise _wrong(season.name, fault)
    if through > right.through_round:
        return claimed
    return right._replace(rows=with_claimed_evidence(state, archive, right, signed.rows))


def _signed(turn: Turn, event: BoardPublished) -> SignedBoard:
    try:
        return turn.archive.board(event.board)
    except Corrupt as error:
        raise _wrong(event.season, str(error)) from None


def _wrong(season: str, difference: str) -> WrongBoard:
    return WrongBoard(f"the board of {season} is not what the log projects to: {difference}.")


def _difference(signed: SignedBoard, right: SignedBoard) -> str:
    rows = {row.entry: row for row in signed.rows}
    for row in right.rows:
        if row.entry not in rows:
            return f"entry {row.entry} is missing"
        for name, said, true in zip(row._fields, rows[row.entry], row, strict=True):
            if said != true:
                return f"entry {row.entry} has the wrong {name}"
    wrong = (name for name, said, true in zip(right._fields, signed, right, strict=True) if said != true)
    return f"it has the wrong {next(wrong, 'bytes')}"


def record_anchor(turn: Turn, event: AnchorRecorded) -> Changes:
    if not 0 < event.size <= turn.record.number:
        raise Refused(f"an anchor is over an earlier checkpoint, of size 1 to {turn.record.number}.")
    return {}
