"""Reads a board: as it was signed, as the log projects it, or for one round."""

import time
from dataclasses import replace

from league.config.paths import Files
from league.config.view_keys import read_view_keys
from league.errors import BadInput
from league.protocol import calendar
from league.protocol.boards import SignedBoard
from league.protocol.opened import opened_rounds
from league.protocol.projection import project, season_input
from league.protocol.season import Rules
from league.protocol.state import Season
from league.reader.carried import zero_notes
from league.reader.cautions import cautions_of
from league.reader.location import Location
from league.reader.owners import owners_in_words
from league.reader.private import check_opened, check_sound, checked_board, reach_notes
from league.reader.replay import Snapshot
from league.reader.selection import choose_season
from league.reader.settling import settlement_notes
from league.reader.standings import standings
from league.store.access import view_league
from league.views.board import Board
from scoring.errors import ScoringError


def board(
    league: Location,
    *,
    season: str | None = None,
    round: int | None = None,
    as_of: int | None = None,
    live: bool = False,
    diagnostics: bool = False,
    view_key: Files = (),
) -> Board:
    """A season's latest signed board or, if none is signed yet, the board that the log gives now.

    An operator's folder is read from its store. Any other league is verified first.

    Args:
        league: The league's folder, its published folder or its URL. It may end in `#id=HEX`.
        season: The season's name. It may be left out if the league has only one.
        round: Give the figures of this round alone.
        as_of: Give the board of the records up to this index.
        live: Give the board of the log as it stands, even if an earlier one is signed.
        diagnostics: Add statistics that decide nothing, for the ranked rows. Not with `round`.
        view_key: Viewing key files, for a private season. Without one, its signed board is only a claim.

    Returns:
        The board. Its `record` is None if it is not a signed one.

    Raises:
        BadInput: There is no league at that path, a season must be named, or there is no such round or
            record.
        Refused: The league does not verify, has another id, or has no such season, or no key opens
            the rounds that are asked for.
        Unavailable: The league cannot be fetched.
    """
    if round is not None and diagnostics:
        raise BadInput("diagnostics are of a whole season. Leave out --round or --diagnostics.")
    held = read_view_keys(view_key)
    with view_league(league, as_of, held) as snapshot:
        chosen, rules = choose_season(snapshot.state, season)
        check_sound(snapshot, chosen.name)
        if round is not None or live or diagnostics:
            check_opened(snapshot, chosen.name, round)
        now = snapshot.head.time if as_of is not None else int(time.time())
        if round is not None:
            return _round_board(snapshot, rules, round, now)
        # With no key, the records up to an index give no more than the last board that they hold.
        is_shut = bool(chosen.released) and not opened_rounds(snapshot.archive, chosen, rules)
        if chosen.board is None or live or (as_of is not None and not is_shut):
            shown = project(snapshot.state, chosen.name, snapshot.head.time, snapshot.archive)
            projected = standings(snapshot, shown, cautions=cautions_of(snapshot, chosen.name, now, shown))
            projected = _annotated(projected, snapshot, chosen, rules)
            return _diagnosed(projected, snapshot, chosen) if diagnostics else projected
        signed = snapshot.archive.board(chosen.board.digest)
        cautions = cautions_of(snapshot, chosen.name, now)
        latest = standings(snapshot, signed, notes=_outdated(snapshot, chosen, signed), cautions=cautions)
        latest = _annotated(latest, snapshot, chosen, rules)
    if not diagnostics:
        return latest
    with view_league(league, chosen.board.record, held) as then:
        return _diagnosed(latest, then, chosen)


def _annotated(shown: Board, snapshot: Snapshot, season: Season, rules: Rules) -> Board:
    """With what the log says beside the board, which later records may change."""
    notes = list(shown.notes)
    for row in shown.rows:
        entry = snapshot.state.entry(season.name, row.entry)
        if entry.handovers:
            notes.append(owners_in_words(entry))
        notes += zero_notes(snapshot, entry, row.figures.get("log_e_value"))
    if shown.final:
        notes += settlement_notes(season, rules)
    notes += reach_notes(snapshot, season.name)
    checked = checked_board(snapshot, season.name) if shown.claimed else None
    if checked and (through := snapshot.archive.board(checked.digest).through_round):
        notes.append(
            f"--as-of {checked.record} shows the board through round {through}, which they recompute."
        )
    return replace(shown, notes=tuple(notes))


def _diagnosed(shown: Board, snapshot: Snapshot, season: Season) -> Board:
    """Rows without a position are left out: a track of chosen reveals would pass for skill."""
    import numpy as np

    from scoring.diagnostics.report import Trading, diagnose
    from scoring.v1.season import histories

    check_opened(snapshot, season.name, shown.through_round)
    given = season_input(snapshot.state, season.name, snapshot.head.time, snapshot.archive)
    ranked = [row.entry for row in shown.rows if row.position is not None]
    if not given.rounds or not ranked:
        return shown
    past = histories(given)
    tracks = {name: past.entries[name] for name in ranked}
    found = diagnose(
        ranked,
        np.column_stack([each.returns for each in tracks.values()]),
        given.terms.periods_per_year,
        benchmark=past.benchmark,
        trading={name: Trading(each.turnover, each.costs, rps=each.rps) for name, each in tracks.items()},
        seed=season.seed,
    )
    return replace(shown, diagnostics=found)


def _round_board(snapshot: Snapshot, rules: Rules, number: int, now: int) -> Board:
    from scoring.scorers import ROUND_SCORERS

    try:
        rows = ROUND_SCORERS[rules.scorer](
            season_input(snapshot.state, rules.name, snapshot.head.time, snapshot.archive), number
        )
    except ScoringError as error:
        raise BadInput(str(error)) from None
    league = snapshot.state.league
    shown = SignedBoard(
        league.id, rules.name, league.rehearsal, rules.scorer, number, False, None, None, rows
    )
    # These figures are of the log as it stands, so no correction or ruling is missing from them.
    cautions = [each for each in cautions_of(snapshot, rules.name, now) if each.code != "stale-board"]
    return standings(snapshot, shown, round=number, cautions=cautions)


def _outdated(snapshot: Snapshot, season: Season, signed: SignedBoard) -> list[str]:
    rules = snapshot.state.season(season.name)[1]
    through = calendar.through_round(season, rules, snapshot.head.time)
    if through > signed.through_round:
        return [
            f"Prices are out through round {through}, which no signed board covers yet."
            + (" --live shows that." if through <= opened_rounds(snapshot.archive, season, rules) else "")
        ]
    return []
