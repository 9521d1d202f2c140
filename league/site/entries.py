"""An entry's page and its badge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from league.auditor.duties import Moment
from league.protocol.season import Rules
from league.protocol.state import Entry, Season
from league.reader.carried import zero_notes
from league.reader.owners import entered_by, owners_in_words
from league.reader.replay import Snapshot
from league.site import paths
from league.site.agenda import Agenda
from league.site.pages import Doubts, Line, Pages, Signing
from league.site.rounds import Rounds
from league.site.tasks import tasks_of, with_all_owed
from league.views.board import Board
from league.views.caution_list import labels
from league.views.charts import Charts
from league.views.rows import Row
from scoring.words import departures

_SIBLINGS = 40


@dataclass
class EntryPages:
    """What the pages of one season's entries share."""

    snapshot: Snapshot
    pages: Pages
    season: Season
    rules: Rules
    moment: Moment
    agenda: Agenda | None
    signing: Signing | None
    board: Board | None
    notable: list[Line]
    doubts: Doubts
    settlement: tuple[str, str] | None
    make: Callable[..., None]
    """Makes a page from a path, a template and values, to which it adds the season's."""
    write_rounds: Callable[[Rounds, list[range]], None]

    def __post_init__(self) -> None:
        self.name, self.expires = self.season.name, self.doubts.expires
        self.through = self.signing.through_round if self.signing else 0
        self.rows = {row.entry: row for row in self.board.rows} if self.board else {}
        # A page may be made in another process, which needs no other entry's row.
        self._shared = {"board": self.board and replace(self.board, rows=()), "field": len(self.rows)}
        self.departures = departures(self.rules.judging)

    def write_page(self, name: str, charts: Charts, values: dict[str, Any]) -> None:
        self.make(
            paths.entry_page(self.name, name),
            "entry.html",
            charts=charts.only(name),
            **self._shared,
            **values,
        )

    def write_badge(self, entry: Entry) -> None:
        cautions, path = self.doubts.about(entry.name), paths.badge(self.name, entry.name)
        about = {"labels": labels(cautions, self.departures), "is_doubted": bool(cautions)}
        if self.pages.is_due(path, self.signing, about, self.season.no_awards):
            self.make(path, "badge.svg", entry=entry, row=self.rows.get(entry.name), **self._shared, **about)

    def values_if_due(self, entry: Entry) -> dict[str, Any] | None:
        """Writes the pages of its earlier rounds, and gives the values for its own page if that is due."""
        if self.pages.can_wait(paths.entry_page(self.name, entry.name)):
            return None
        rounds = Rounds(self.snapshot, self.season, self.rules, entry)
        blocks, latest = rounds.split()
        self.write_rounds(rounds, blocks)
        row, entrant = self.rows.get(entry.name), self.snapshot.state.entrant(entry.entrant)
        others = [each for each in entrant.ever_owned if each != (self.name, entry.name)]
        turns, cautions = rounds.turns(latest), self.doubts.about(entry.name)
        zero = zero_notes(self.snapshot, entry, row.figures.get("log_e_value") if row else None)
        settlement = self.settlement if self.signing and self.signing.final else None
        tasks = tasks_of(self.moment, entry)
        basis = (
            self.agenda,
            tasks,
            self.signing,
            settlement,
            zero,
            cautions,
            self.expires,
            entry,
            entrant.keys,
            len(others),
            others[-_SIBLINGS:],
            rounds.names(latest),
            blocks,
            turns,
        )
        progress = (len(self.rules.rounds), self.season.no_awards, bool(row and row.discovery))
        # Its curves are drawn from the log as it stands, which a correction or an earlier season can change.
        carried = entry.continues and self.snapshot.state.season(entry.continues[0])[0].board
        if not self.pages.is_due(
            paths.entry_page(self.name, entry.name), basis, progress, len(self.notable), carried
        ):
            return None
        named = {line.record for line in self.notable if line.entry == entry.name}
        return {
            "entry": entry,
            "row": row and with_all_owed(row, entry, self.through),
            "tasks": tasks,
            "entrant": entrant,
            "others": self._with_rows(others[-_SIBLINGS:]),
            "unlisted": max(len(others) - _SIBLINGS, 0),
            # A long list is folded, so the rulings that name this entry come first.
            "cautions": sorted(cautions, key=lambda each: named.isdisjoint(each.records)),
            "blocks": blocks,
            "weights": rounds.tables(latest),
            "settlement": settlement,
            "zero": zero,
            "entered_by": entered_by(entry),
            "owners": owners_in_words(entry) if entry.handovers else None,
        }

    def _with_rows(self, entries: Sequence[tuple[str, str]]) -> list[tuple[str, str, Row | None]]:
        return [
            (season, name, self.rows.get(name) if season == self.name else None) for season, name in entries
        ]
