"""Signs boards, and writes the site."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from league.config.times import When
from league.errors import Refused
from league.operator.board_schedule import is_board_due
from league.operator.site import holding_site, site_settings, write_pages
from league.outcome import Outcome
from league.protocol import calendar
from league.protocol.boards import SignedBoard, format_board
from league.protocol.events import BoardPublished, SeasonSettled
from league.protocol.projection import project
from league.protocol.state import Season
from league.protocol.values import counted, show_time
from league.reader.chains import latest_board
from league.reader.location import Location
from league.reader.unrun import unrun_warnings
from league.reader.wanted_rulings import wanted_rulings
from league.site import app
from league.store.access import open_writer
from league.store.writer import Writer
from ledger.hashing import blob_digest


def publish(folder: Location, *, season: str | None = None, at: When | None = None) -> Outcome:
    """Score each season, sign every board that has changed, and bring `public/` up to date.

    A file of the log or the site that is missing or wrong is written again, with a warning.

    Args:
        folder: The operator's folder, or the value of a `batch`.
        season: Sign the board of this season only. A private season's board tells something of its weights,
            so it is signed only when it is due, or when the season is named here.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.

    Returns:
        An outcome whose `details["boards"]` lists the boards that were signed, and `details["settled"]` the
        seasons that were recorded as settled.

    Raises:
        BadInput: The folder is not an operator's.
        Refused: There is no such season, `at` is given outside a rehearsal, or a private season cannot be
            scored.
        Unavailable: The operator's folder is busy or cannot be written.
    """
    with open_writer(folder) as writer:
        if season is not None:
            with writer.reading():
                writer.state.season(season)
        early = []

        def is_chosen(name: str, now: int) -> bool:
            chosen, rules = writer.state.season(name)
            if season is not None or not rules.private or is_board_due(writer.snapshot(), name, now, 0):
                return season in (None, name)
            signed = latest_board(writer.snapshot(), chosen)
            if calendar.through_round(chosen, rules, now) > (scored := signed.through_round if signed else 0):
                due = calendar.next_board(chosen, rules, scored)
                early.append(
                    f"The next board of {name} is due with round {due}. To sign one now, add --season {name}."
                )
            return False

        outcome = publish_chosen(writer, is_chosen, at)
        warnings = (*outcome.warnings, *([app.NOT_BUILT] if app.shipped_app() is None else []))
        return replace(outcome, message="\n".join([*early, outcome.message]), warnings=warnings)


def publish_chosen(writer: Writer, is_chosen: Callable[[str, int], bool], at: When | None) -> Outcome:
    """`is_chosen` takes a season's name and the time, and says whether to sign that season's board."""
    faults: tuple[str, ...] = ()
    with holding_site(writer), writer.locked():
        with writer.writing():
            now, league = writer.now(at), writer.state.league
            names = (name for name in league.seasons if is_chosen(name, now))
            signed, unscorable = _sign_boards(writer, names, now)
            unrun = [warning for name in league.seasons for warning in unrun_warnings(writer.state, name)]
            finals = (each["season"] for each in signed if each["final"])
            wanted = [each for name in finals for each in wanted_rulings(writer.opened(name).state, name)]
            settled = {name: index for name in league.seasons if (index := _settle(writer, name, now))}
            disputes = {each["season"]: _disputes(writer, each["season"]) for each in signed}
        size = writer.log.head().size
        if not writer.is_writing:  # Inside a batch, nothing is published yet, and all may still be undone.
            site, faults = site_settings(writer)
            writer.publisher.mend(partial(write_pages, writer, site, now))
            writer.save_score_cache()  # The site's cautions may have scored a season under other rules too.
    if unscorable:
        raise Refused(f"{' '.join(unscorable)} All else was published.")
    lines = [
        f"Signed the {'final' if each['final'] else 'provisional'} board of {each['season']}: "
        f"{counted(each['entries'], 'entry', 'entries')} through round {each['through_round']}."
        f"{disputes[each['season']]}"
        for each in signed
    ] + [f"Season {name} is settled. It takes no more corrections or rulings." for name in settled]
    lines = lines or ["No board has changed."]
    lines.append(f"{writer.public} holds {counted(size, 'record')}. Anyone can check it with:")
    lines.append(f"  league verify {writer.public} --id {league.id.hex()}")
    details = {"boards": signed, "settled": list(settled), "size": size, "public": str(writer.public)}
    index = max([*(each["index"] for each in signed), *settled.values()], default=None)
    return Outcome(
        "\n".join(lines),
        changed=index is not None,
        league_id=league.id.hex(),
        index=index,
        warnings=(*writer.repairs(), *unrun, *wanted, *faults),
        details=details,
    )


def _sign_boards(writer: Writer, names: Iterable[str], now: int) -> tuple[list[dict[str, Any]], list[str]]:
    """A thief may have left a private season that cannot be scored. That must stop no other."""
    signed, unscorable = [], []
    for name in names:
        try:
            signed.append(sign_board(writer, name, now))
        except Refused as error:
            season, rules = writer.state.season(name)
            if not rules.private:
                raise
            if season.no_awards != "cancelled":
                unscorable.append(
                    f"season {name} gets no board: {error} If that cannot be mended, end it with `league "
                    f"rule DIR --season {name} --cancel`."
                )
    return [each for each in signed if each], unscorable


def _disputes(writer: Writer, name: str) -> str:
    due = calendar.settles_at(*writer.state.season(name))
    return "" if due is None else f" Its time for disputes starts now, and ends at {show_time(due)}."


def _settle(writer: Writer, name: str, now: int) -> int | None:
    season, rules = writer.state.season(name)
    if season.settled is None and calendar.is_settled(season, rules, now):
        return writer.record(SeasonSettled(season=name), now)
    return None


def sign_board(writer: Writer, name: str, now: int) -> dict[str, Any] | None:
    season, rules = writer.state.season(name)
    if _cannot_change(writer, season):
        return None
    if rules.private and season.released:
        writer.season_key(name)
    log = writer.opened(name)
    board = project(log.state, name, now, log.archive)
    blob = format_board(board)
    digest = blob_digest(blob)
    if season.board and (season.board.digest == digest or _differs_only_in_set_aside(writer, season, board)):
        return None
    index = writer.record(BoardPublished(season=name, board=digest), now, [blob])
    about = {
        "season": name,
        "final": board.final,
        "through_round": board.through_round,
        "entries": len(board.rows),
    }
    return about | {"digest": digest.hex(), "index": index}


def _cannot_change(writer: Writer, season: Season) -> bool:
    """A final board is replaced only for a restatement or for carried evidence."""
    if season.board is None or season.restates == season.board.digest:
        return False
    final = writer.archive.board(season.board.digest).final
    return final and not any(entry.continues for entry in writer.state.entries(season.name))


def _differs_only_in_set_aside(writer: Writer, season: Season, board: SignedBoard) -> bool:
    """A new board starts the time for disputes again, which a disqualified entry must not bring about."""
    if not (season.set_aside and season.board and season.final_since):
        return False
    aside = {entry.name for entry in writer.state.entries(season.name) if entry.set_aside}
    signed, new = (
        each._replace(rows=tuple(row for row in each.rows if row.entry not in aside))
        for each in (writer.archive.board(season.board.digest), board)
    )
    return signed == new
