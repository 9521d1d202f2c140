"""When `tick` signs a board: as often as the rules say, and again only for reveals that came after it."""

from collections.abc import Iterator

from league.auditor.duties import board_is_behind
from league.protocol import calendar, events
from league.protocol.boards import SignedBoard
from league.protocol.projection import is_final
from league.protocol.rounds import is_due, unrevealed
from league.protocol.season import Rules
from league.protocol.state import Entry, Season
from league.reader.chains import is_stale, latest_board
from league.reader.replay import Snapshot, mentioning
from scoring.v1.inputs import Flag

_SHARE_OF_A_ROUND = 4


def is_board_due(snapshot: Snapshot, name: str, now: int, wait: int) -> bool:
    """A round's board waits at most `wait` for its reveals and runs. With 0, every change is due."""
    (season, rules), entries = snapshot.state.season(name), list(snapshot.state.entries(name))
    signed = latest_board(snapshot, season)
    if rules.private:  # It waits for no reveal, and each board tells something of the weights.
        is_overtaken = season.board is not None and _has_new_evidence(snapshot, entries, season.board.record)
        return is_overtaken or board_is_behind(snapshot, name, now)
    if not (wait and season.board and signed) or is_final(season, rules, entries, now):
        return True
    if is_stale(season, signed) or _is_overtaken(snapshot, name, entries, season.board.record):
        return True
    through = calendar.through_round(season, rules, now)
    is_new, number = through > signed.through_round, calendar.next_board(season, rules, signed.through_round)
    if is_new and through < number:
        return False
    # An entrant who left long ago, and still owes an old reveal, holds up no later round.
    is_complete = not any(through in _awaited(entry, through) for entry in entries)
    if is_complete and (is_new or _has_filled(signed, entries, through)):
        return True
    since = 0 if is_new else snapshot.record(season.board.record).time
    return any(
        since < cutoff <= now for cutoff in _cutoffs(season, rules, number if is_new else through, wait)
    )


def _is_overtaken(snapshot: Snapshot, name: str, entries: list[Entry], record: int) -> bool:
    """Whether a ruling has come since this record, or a board from which an entry carries evidence."""
    statements = (each.statement for each in mentioning(snapshot, events.Ruling.kind, name, start=record))
    return _has_new_evidence(snapshot, entries, record) or any(
        each.kind == events.Ruling.kind and each.body["season"] == name for each in statements
    )


def _has_new_evidence(snapshot: Snapshot, entries: list[Entry], record: int) -> bool:
    earlier = {entry.continues[0] for entry in entries if entry.continues}
    boards = (snapshot.state.season(each)[0].board for each in earlier)
    return any(board and board.record > record for board in boards)


def _awaited(entry: Entry, through: int) -> tuple[int, ...]:
    """The rounds that wait for this entry's reveal, or else the latest if that waits for a run."""
    if entry.set_aside:
        return ()
    is_unrun = any(is_due(entry, run, through) for run in entry.runs)
    return unrevealed(entry, through) or ((through,) if is_unrun else ())


def _has_filled(signed: SignedBoard, entries: list[Entry], through: int) -> bool:
    """Whether an entry that this board was waiting for is complete now."""
    pending = (Flag.REVEAL_OWED, Flag.RUN_PENDING)
    waited = {row.entry for row in signed.rows if any(gate.reason in pending for gate in row.gates)}
    return any(entry.name in waited and not _awaited(entry, through) for entry in entries)


def _cutoffs(season: Season, rules: Rules, number: int, wait: int) -> Iterator[int]:
    """When a round's board stops waiting, and when it gets its last word before the next round's."""
    if not number:
        yield calendar.deadline(rules, 1) if rules.rounds else calendar.entries_close(rules)
    elif rules.held_out:
        yield (calendar.owed_from(season, rules, number) or 0) + wait
    else:
        this, *following = rules.rounds[number - 1 : number + 1]
        latest = (following or [this])[0]
        wait = min(wait, (latest.end - latest.start) // _SHARE_OF_A_ROUND)
        yield this.end + rules.reveal.after + wait
        yield from (each.end + rules.reveal.after - wait for each in following)
