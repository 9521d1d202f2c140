"""Entries that continue one another, and whether the evidence that they carry on can be relied upon."""

from collections.abc import Container, Sequence
from dataclasses import replace
from functools import cache

from league.protocol.boards import SignedBoard, rounded
from league.protocol.chains import predecessors, standing_log_e
from league.protocol.projection import season_input
from league.protocol.rounds import unscored_rounds
from league.protocol.state import Entry, Season
from league.protocol.values import show_rounds
from league.reader.private import is_claimed
from league.reader.replay import Snapshot
from league.views.caution import Caution
from scoring.v1.board import FIGURE_LIMIT, Board, Row
from scoring.v1.inputs import SeasonInput


def latest_board(snapshot: Snapshot, season: Season) -> SignedBoard | None:
    return snapshot.archive.board(season.board.digest) if season.board else None


def is_stale(season: Season, signed: SignedBoard) -> bool:
    """Whether a correction or a ruling since the season's latest board has changed what it would be."""
    restated = season.board is not None and season.restates == season.board.digest
    return restated or season.no_awards != signed.no_awards


def input_of(snapshot: Snapshot, shown: SignedBoard) -> SeasonInput:
    """What the scorer would be given now, for the rounds and the entries of this board."""
    given = season_input(snapshot.state, shown.season, snapshot.head.time, snapshot.archive)
    names, through = {row.entry for row in shown.rows}, shown.through_round
    entries = [
        entry._replace(unknown=tuple(number for number in entry.unknown if number <= through))
        for entry in given.entries
        if entry.name in names
    ]
    return replace(given, rounds=given.rounds[:through], entries=entries, final=shown.final)


def as_signed(snapshot: Snapshot, season: str, rows: Sequence[Row]) -> Board:
    """Scored rows, with no more digits than this season's boards have."""
    return rounded(tuple(rows)) if snapshot.state.season(season)[1].private else tuple(rows)


def broken_chains(snapshot: Snapshot) -> dict[tuple[str, str], Caution]:
    """By season and name, each entry whose e-value rests on a stale board or leaves out rounds."""
    state, links = snapshot.state, _Links(snapshot)
    broken: dict[tuple[str, str], Caution] = {}
    entries = (entry for name in state.league.seasons for entry in state.entries(name) if entry.continues)
    for entry in sorted(entries, key=lambda each: each.strategy.record):
        key = entry.season, entry.name
        # Rules 1 carry on what a board signed, with its flaws. Rules 2 score the whole chain afresh.
        if entry.continues in broken and state.season(entry.season)[1].version == 1:
            broken[key] = replace(broken[entry.continues], season=entry.season, entries=(entry.name,))
        elif caution := links.caution(entry):
            broken[key] = caution
    return broken


class _Links:
    """Finds a flaw anywhere in a chain, since a season with no board could otherwise hide one."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._state = snapshot, snapshot.state
        self._overstated = cache(lambda digest: _overstated(snapshot, snapshot.archive.board(digest)))
        self._log_e = cache(
            lambda digest: {
                row.entry: row.figures["log_e_value"] for row in snapshot.archive.board(digest).rows
            }
        )
        self._board = cache(lambda name: latest_board(snapshot, snapshot.state.season(name)[0]))

    def caution(self, entry: Entry) -> Caution | None:
        carrying = self._board(entry.season)
        if carrying is None or not carrying.through_round:
            return None
        for earlier in predecessors(self._state, entry):
            if flaw := self._flaw(entry, earlier):
                says = (
                    f"Entry {entry.name} of {entry.season} carries on its evidence from season "
                    f"{earlier.season}, {flaw}."
                )
                board = self._state.season(earlier.season)[0].board
                records = (entry.strategy.record, *([board.record] if board else []))
                return Caution("broken-chain", entry.season, (entry.name,), tuple(sorted(records)), says)
        return None

    def _flaw(self, entry: Entry, earlier: Entry) -> str | None:
        (later, _), (season, rules) = map(self._state.season, (entry.season, earlier.season))
        signed = self._board(season.name)
        if unscored := unscored_rounds(season, rules, earlier, signed.through_round if signed else 0):
            return (
                f"where {show_rounds(unscored)} had been decided and no board scores it. A loss may be hidden"
            )
        if not (signed and season.board and later.board):
            return None
        if is_stale(season, signed):
            return "whose board was signed before a correction or ruling"
        if season.board.record > later.board.record and entry.name in self._overstated(later.board.digest):
            return "from a board that has since been replaced by a worse one"
        # Rules 2 carry on a reveal or a run that came after the board, but a verifier checks only boards.
        before = self._log_e(season.board.digest).get(earlier.name)
        now = self._log_e(later.board.digest).get(entry.name)
        if before == -FIGURE_LIMIT and now not in (None, -FIGURE_LIMIT):
            return "whose board gives it an e-value of 0. Only a new board there can show that it has more"
        return None


def _overstated(snapshot: Snapshot, signed: SignedBoard) -> set[str]:
    from scoring.scorers import SCORERS

    if is_claimed(snapshot, signed):
        return set()
    rows = as_signed(snapshot, signed.season, SCORERS[signed.scorer](input_of(snapshot, signed)))
    now = {row.entry: row.figures["log_e_value"] or 0 for row in rows}
    return {row.entry for row in signed.rows if (row.figures["log_e_value"] or 0) > now[row.entry]}


def discoveries(
    snapshot: Snapshot, shown: SignedBoard, believed: Container[tuple[str, str]] | None = None
) -> set[str]:
    """e-BH over every chain of entries that the league ever started, each at its latest e-value.

    A broken chain counts as an e-value of 0, and so does a board that is only claimed or is from before a
    correction. If `believed` holds the seasons and names of some entries, so does every other entry.
    """
    from scoring.v1.evalue import e_bh

    log_e: dict[tuple[str, str], int] = {}
    links: dict[tuple[str, str], tuple[str, str] | None] = {}
    for name in snapshot.state.league.seasons:
        season, _ = snapshot.state.season(name)
        board = shown if name == shown.season else latest_board(snapshot, season)
        rows = board.rows if board else ()
        stands = board and board.restates == season.restates and not is_claimed(snapshot, board)
        entries = {entry.name: entry for entry in snapshot.state.entries(name)}
        for row in rows:
            log_e[name, row.entry] = (
                standing_log_e(season, entries[row.entry], row) if stands else -FIGURE_LIMIT
            )
        links |= {(name, entry.name): entry.continues for entry in entries.values()}
    # A successor that is on no board yet has carried nothing over, so its chain still ends before it.
    ends = [key for key, earlier in links.items() if earlier is None or key in log_e]
    continued, broken = {links[key] for key in ends}, broken_chains(snapshot)
    ends = [key for key in ends if key not in continued]
    counts = (key in log_e and key not in broken and (believed is None or key in believed) for key in ends)
    values = [log_e[key] if does else -FIGURE_LIMIT for key, does in zip(ends, counts, strict=True)]
    marked = zip(ends, e_bh(values) if ends else (), strict=True)
    return {entry for (season, entry), mark in marked if mark and season == shown.season}
