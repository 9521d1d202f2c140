"""The static site in a published folder. It is a view of the log, and proves nothing."""

from pathlib import Path
from typing import NamedTuple

from league.protocol.season import Rules
from league.protocol.state import Season
from league.reader.replay import Snapshot
from league.site import paths
from league.site.log_pages import write_log
from league.site.pages import Pages, Signing
from league.site.season import SeasonPages
from league.views.board import Board, board_view
from league.views.render import script, style

_LEADERS = 3


class _Card(NamedTuple):
    season: Season
    rules: Rules
    signing: Signing | None
    leaders: Board | None
    eligible: int = 0


def write_site(snapshot: Snapshot, folder: Path) -> None:
    """Make the pages that the records since the last call have changed, and any that were lost or edited.

    The caller holds the lock that makes it the only publisher.
    """
    pages, seasons = Pages(folder, snapshot), snapshot.state.league.seasons
    for path, text in (("site.css", style()), ("site.js", script())):
        pages.write(path, text)
    touched = write_log(snapshot, pages)
    for name in seasons:
        if name in touched or any(path.startswith(paths.season_folder(name)) for path in pages.spoilt):
            SeasonPages(snapshot, pages, name).write()
    if pages.is_due(paths.HOME, snapshot.head.size):
        cards = [_card(snapshot, pages, name) for name in reversed(seasons)]
        pages.make(paths.HOME, "home.html", cards=cards, head=snapshot.head, notable=pages.memory.notable)
    pages.remember()


def _card(snapshot: Snapshot, pages: Pages, name: str) -> _Card:
    season, rules = snapshot.state.season(name)
    if season.board is None:
        return _Card(season, rules, None, None)
    rows = snapshot.archive.board(season.board.digest).rows
    leaders = board_view([row for row in rows[:_LEADERS] if row.position], rules.judging)
    eligible = sum(row.verdict == "eligible" for row in rows)
    return _Card(season, rules, pages.memory.boards[name][-1], leaders, eligible)
