"""The static site in a published folder. It is a view of the log, and proves nothing."""

from pathlib import Path
from typing import NamedTuple

from league.protocol.season import Rules
from league.protocol.state import Season
from league.reader.replay import Snapshot
from league.reader.settling import settlement_words
from league.site import paths
from league.site.cautions import update_cautions
from league.site.entrants import write_entrants
from league.site.log_pages import write_log
from league.site.pages import Pages, Signing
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


def write_site(snapshot: Snapshot, folder: Path, now: int, changed_since: float = 0) -> list[str]:
    """Make the pages that new records or the passing of time have changed, and any that were lost or edited.

    Gives the paths of those last. A page that is untouched since `changed_since` is not read. The caller
    holds the lock that makes it the only publisher.
    """
    pages, seasons = Pages(folder, snapshot, changed_since), snapshot.state.league.seasons
    for path, text in (("site.css", style()), ("site.js", script())):
        pages.write(path, text)
    touched = write_log(snapshot, pages)
    touched |= {name for name in seasons if update_cautions(snapshot, pages.memory, name, now)}
    for name in seasons:
        if name in touched or any(path.startswith(paths.season_folder(name)) for path in pages.spoilt):
            SeasonPages(snapshot, pages, name).write()
    write_entrants(snapshot, pages, touched)
    if pages.is_due(paths.HOME, snapshot.head.size, [pages.memory.doubts[name].cautions for name in seasons]):
        cards = [_card(snapshot, pages, name) for name in reversed(seasons)]
        pages.make(paths.HOME, "home.html", cards=cards, head=snapshot.head, notable=pages.memory.notable)
    pages.remember()
    return pages.damaged


def _card(snapshot: Snapshot, pages: Pages, name: str) -> _Card:
    season, rules = snapshot.state.season(name)
    _, cautions, expires = pages.memory.doubts[name]
    card = _Card(season, rules, labels(cautions, departures(rules.judging)), expires)
    if season.board is None:
        return card
    rows = snapshot.archive.board(season.board.digest).rows
    leaders = board_view([row for row in rows[:_LEADERS] if row.position], rules.judging)
    eligible = sum(row.verdict == "eligible" for row in rows)
    signing = pages.memory.boards[name][-1]
    settlement = settlement_words(season, rules)
    return card._replace(
        signing=signing,
        leaders=leaders,
        eligible=eligible,
        passed=every_gate(rules.judging),
        settlement=settlement and settlement[0],
        privacy=privacy_of(snapshot, name, signing),
    )
