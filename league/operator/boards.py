"""Signing boards, and reading them."""

from dataclasses import replace
from typing import Any

from league.config.times import When
from league.errors import BadInput
from league.outcome import Outcome
from league.protocol import calendar
from league.protocol.boards import SignedBoard, format_board
from league.protocol.events import BoardPublished
from league.protocol.projection import project, season_input
from league.protocol.season import Rules
from league.protocol.state import Season
from league.protocol.values import counted
from league.reader.location import Place, open_office
from league.reader.replay import Snapshot, read_league, snapshot_of
from league.reader.selection import choose_season
from league.reader.standings import standings
from league.store.writer import Office
from league.views.board import Board
from ledger.hashing import blob_digest
from scoring.errors import ScoringError


def publish(folder: Place, *, season: str | None = None, at: When | None = None) -> Outcome:
    """Score each season, sign every board that has changed, and bring `public/` up to date."""
    with open_office(folder) as office, office.locked():
        with office.writing():
            now, league = office.now(at), office.state.league
            names = league.seasons if season is None else [office.state.season(season)[0].name]
            signed = [made for name in names if (made := sign_board(office, name, now))]
        size = office.store.head().size
        if not office.is_writing:  # Inside a batch, nothing is published yet, and all may still be undone.
            office.keep_memos()
            _write_site(office)
    lines = [
        f"Signed the {'final' if each['final'] else 'provisional'} board of {each['season']}: "
        f"{counted(each['entries'], 'entry', 'entries')} through round {each['through_round']}."
        for each in signed
    ] or ["No board has changed."]
    lines.append(f"{office.public} holds {counted(size, 'record')}. Anyone can check it with:")
    lines.append(f"  league verify {office.public} --id {league.id.hex()}")
    details = {"boards": signed, "size": size, "public": str(office.public)}
    index = signed[-1]["index"] if signed else None
    return Outcome(
        "\n".join(lines), changed=bool(signed), league_id=league.id.hex(), index=index, details=details
    )


def _write_site(office: Office) -> None:
    from league.site.build import write_site

    with office.reading():
        write_site(snapshot_of(office), office.public)


def sign_board(office: Office, name: str, now: int) -> dict[str, Any] | None:
    season, _ = office.state.season(name)
    if _is_settled(office, season):
        return None
    board = project(office.state, name, now, office.archive)
    blob = format_board(board)
    digest = blob_digest(blob)
    if season.board and season.board.digest == digest:
        return None
    index = office.record(BoardPublished(season=name, board=digest), now, [blob])
    about = {
        "season": name,
        "final": board.final,
        "through_round": board.through_round,
        "entries": len(board.rows),
    }
    return about | {"digest": digest.hex(), "index": index}


def _is_settled(office: Office, season: Season) -> bool:
    """Only a restatement, or evidence carried in from another season, changes a final board."""
    if season.board is None or season.restates == season.board.digest:
        return False
    final = office.archive.board(season.board.digest).final
    return final and not any(entry.continues for entry in office.state.entries(season.name))


def board(
    league: Place,
    *,
    season: str | None = None,
    round: int | None = None,
    as_of: int | None = None,
    live: bool = False,
    diagnostics: bool = False,
) -> Board:
    """A season's latest signed board. With `live`, or if none is signed yet, what the log projects to now.

    `as_of` projects the records up to that index, and `round` gives one round's own figures.
    """
    if round is not None and diagnostics:
        raise BadInput("diagnostics are of a whole season. Leave out --round or --diagnostics.")
    with read_league(league, as_of) as snapshot:
        chosen, rules = choose_season(snapshot.state, season)
        if round is not None:
            return _round_board(snapshot, rules, round)
        if chosen.board is None or live or as_of is not None:
            shown = project(snapshot.state, chosen.name, snapshot.head.time, snapshot.archive)
            projected = standings(snapshot, shown)
            return _diagnosed(projected, snapshot, chosen) if diagnostics else projected
        signed = snapshot.archive.board(chosen.board.digest)
        latest = standings(snapshot, signed, notes=_outdated(snapshot, chosen, signed))
    if not diagnostics:
        return latest
    with read_league(league, chosen.board.record) as then:
        return _diagnosed(latest, then, chosen)


def _diagnosed(shown: Board, snapshot: Snapshot, season: Season) -> Board:
    """Rows without a position are left out: a track of chosen reveals would pass for skill."""
    import numpy as np

    from scoring.diagnostics.report import Trading, diagnose
    from scoring.v1.season import histories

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


def _round_board(snapshot: Snapshot, rules: Rules, number: int) -> Board:
    from scoring.v1.season import score_round

    try:
        rows = score_round(
            season_input(snapshot.state, rules.name, snapshot.head.time, snapshot.archive), number
        )
    except ScoringError as error:
        raise BadInput(str(error)) from None
    league = snapshot.state.league
    shown = SignedBoard(
        league.id, rules.name, league.rehearsal, rules.scorer, number, False, None, None, rows
    )
    return standings(snapshot, shown, round=number)


def _outdated(snapshot: Snapshot, season: Season, signed: SignedBoard) -> list[str]:
    assert season.board
    rules = snapshot.state.season(season.name)[1]
    through = calendar.through_round(season, rules, snapshot.head.time)
    if season.restates == season.board.digest:
        return ["A correction or ruling has come since this was signed. --live shows the board with it."]
    if through > signed.through_round:
        return [
            f"Prices are out through round {through}, which no signed board covers yet. --live shows that."
        ]
    return []
