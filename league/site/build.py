"""The static site in a published folder. It is a view of the log, and proves nothing."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from league.protocol.season import Rules
from league.protocol.state import Season
from league.reader.replay import Snapshot
from league.reader.settling import settlement_words
from league.site import app, paths
from league.site.about import about_file, byline
from league.site.agenda import agenda_of, times_passed
from league.site.cautions import update_cautions
from league.site.entrants import write_entrants
from league.site.log_pages import write_log
from league.site.pages import Job, Pages, Signing, digest_of
from league.site.privacy import Privacy, privacy_of
from league.site.season import SeasonPages
from league.views.board import Board, board_view
from league.views.caution_list import labels
from league.views.render import script, style
from scoring.words import departures, every_gate

_LEADERS = 3


class _Card(NamedTuple):
    season: Season
    rules: Rules
    labels: list[str]
    expires: int | None
    signing: Signing | None = None
    leaders: Board | None = None
    eligible: int = 0
    passed: str = ""
    """What an eligible row has passed."""
    settlement: str | None = None
    privacy: Privacy = Privacy()


def write_site(
    snapshot: Snapshot, folder: Path, now: int, changed_since: float = 0, job: Job | None = None
) -> list[str]:
    """Make the pages that new records or the passing of time have changed, and any that were lost or edited.

    Gives the paths of those last. A page that is untouched since `changed_since` is not read. The caller
    holds the lock that makes it the site's only writer.
    """
    with Pages(folder, snapshot, changed_since, job or Job()) as pages:
        _write(snapshot, pages, now)
        pages.remember()
    return pages.damaged


def _write(snapshot: Snapshot, pages: Pages, now: int) -> None:
    state, memory = snapshot.state, pages.memory
    seasons = state.league.seasons
    now = snapshot.head.time if state.league.rehearsal else max(now, snapshot.head.time)
    files = {"site.css": style(), "site.js": script(), paths.ABOUT: about_file(state, pages.site)}
    for path, text in files.items():
        pages.write(path, text)
    if (shipped := app.shipped_app()) is not None:
        pages.write(paths.APP, shipped)
    touched = write_log(snapshot, pages)
    touched |= {name for name in seasons if update_cautions(snapshot, memory, name, now)}
    times = {name: digest_of(times_passed(state, name, now)) for name in seasons}
    touched |= {name for name in seasons if times[name] != memory.times.get(name)}
    touched |= {
        name for name in seasons if any(path.startswith(paths.season_folder(name)) for path in pages.spoilt)
    }
    pending = touched.union(memory.unfinished)
    touched, memory.unfinished = (touched, sorted(pending)) if pages.job.only_news else (pending, [])
    memory.times = times
    for name in seasons:
        if name in touched:
            SeasonPages(snapshot, pages, name, now).write()
    write_entrants(snapshot, pages, touched)
    if pages.is_due(
        paths.HOME, snapshot.head.size, [memory.doubts[name].cautions for name in seasons], times
    ):
        agendas = [each for name in reversed(seasons) if (each := agenda_of(*state.season(name), now))]
        cards = [_card(snapshot, pages, name) for name in reversed(seasons)]
        pages.make(
            paths.HOME, "home.html", cards=cards, agendas=agendas, head=snapshot.head, notable=memory.notable
        )


def _card(snapshot: Snapshot, pages: Pages, name: str) -> _Card:
    season, rules = snapshot.state.season(name)
    _, cautions, expires = pages.memory.doubts[name]
    card = _Card(season, rules, labels(cautions, departures(rules.judging)), expires)
    if season.board is None:
        return card
    rows = snapshot.archive.board(season.board.digest).rows
    leaders = board_view([row for row in rows[:_LEADERS] if row.position], rules.judging)
    owners = {row.entry: snapshot.state.entry(name, row.entry).entrant for row in leaders.rows}
    named = (replace(row, entrant=byline(pages.site, row.entry, owners[row.entry])) for row in leaders.rows)
    eligible = sum(row.verdict == "eligible" for row in rows)
    signing = pages.memory.boards[name][-1]
    settlement = settlement_words(season, rules)
    return card._replace(
        signing=signing,
        leaders=replace(leaders, rows=tuple(named)),
        eligible=eligible,
        passed=every_gate(rules.judging),
        settlement=settlement and settlement[0],
        privacy=privacy_of(snapshot, name, signing),
    )
