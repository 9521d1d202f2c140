"""A season's pages: its latest board, every board before it, and each entry with its badge."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from league.protocol.boards import PRIVATE_STEP
from league.protocol.state import Entry
from league.reader.carried import zero_notes
from league.reader.chains import input_of
from league.reader.owners import entered_by, owners_in_words
from league.reader.replay import Snapshot
from league.reader.settling import settlement_words
from league.reader.standings import standings
from league.reader.terms import asset_changes, procedure_in_words, terms_in_words
from league.site import paths
from league.site.pages import Pages, Signing
from league.site.privacy import privacy_of
from league.site.rounds import Rounds
from league.views import luck
from league.views.board import Board
from league.views.caution import Caution
from league.views.caution_list import labels
from league.views.charts import DETAILED_ROWS, STRONG_EVIDENCE, Charts, drawn_rows
from league.views.rows import Row, Tracks
from scoring.v1.board import FIGURE_SCALE
from scoring.words import departures

_SIBLINGS = 40


class SeasonPages:
    def __init__(self, snapshot: Snapshot, pages: Pages, name: str) -> None:
        self.snapshot, self.pages, self.name = snapshot, pages, name
        self.season, self.rules = snapshot.state.season(name)
        self.signings = pages.memory.boards.get(name, [])
        self.signing = self.signings[-1] if self.signings else None
        self.board = self._standings(self.signing) if self.signing else None
        self.rows = {row.entry: row for row in self.board.rows} if self.board else {}
        self.notable = [line for line in pages.memory.notable if line.season == name]
        _, self.cautions, self.expires = pages.memory.doubts[name]
        self.privacy = privacy_of(snapshot, name, self.signing)
        self.departures = departures(self.rules.judging)
        self.settlement = settlement_words(self.season, self.rules)

    def write(self) -> None:
        pages, entries = self.pages, list(self.snapshot.state.entries(self.name))
        rows, marked = list(self.rows.values()), [row.entry for row in self.rows.values() if row.discovery]
        pages.memory.contested[self.name] = any(
            (row.figures["e_value"] or 0) >= STRONG_EVIDENCE for row in rows
        )
        due = {entry.name: values for entry in entries if (values := self._entry_if_due(entry))}
        basis = (self.season, pages.memory.changed_at[self.name], marked, self.cautions, self.expires)
        board_is_due = pages.is_due(paths.season_page(self.name), *basis)
        drawn = (rows if len(rows) <= DETAILED_ROWS else drawn_rows(rows)) if board_is_due else []
        charts = Charts(self._tracks({*due, *(row.entry for row in drawn)}))
        for name, values in due.items():
            self._make(paths.entry_page(self.name, name), "entry.html", charts=charts, **values)
        for entry in entries:
            self._write_badge(entry)
        self._write_boards()
        if board_is_due:
            waiting = [entry for entry in entries if entry.name not in self.rows]
            quoted = {index for each in self.cautions if each.code == "ruling" for index in each.records}
            values = {
                "charts": charts,
                "cautions": self.cautions,
                "notable": [line for line in self.notable if line.record not in quoted],
                "quoted": len(quoted),
                "terms": terms_in_words(self.rules) | procedure_in_words(self.rules),
                "asset_changes": asset_changes(self.season, self.rules),
                "settlement": self.settlement,
                "waiting": waiting,
                "signings": self.signings,
            }
            self._make(paths.season_page(self.name), "season.html", **values)

    def _make(self, path: str, template: str, **values: Any) -> None:
        about = {"season": self.season, "rules": self.rules, "expires": self.expires, "privacy": self.privacy}
        self.pages.make(path, template, **about | {"board": self.board, "signing": self.signing} | values)

    def _cautions_about(self, entry: Entry) -> list[Caution]:
        return [each for each in self.cautions if each.concerns(entry.name)]

    def _write_badge(self, entry: Entry) -> None:
        cautions, path = self._cautions_about(entry), paths.badge(self.name, entry.name)
        about = {"labels": labels(cautions, self.departures), "is_doubted": bool(cautions)}
        if self.pages.is_due(path, self.signing, about):
            self._make(path, "badge.svg", entry=entry, row=self.rows.get(entry.name), **about)

    def _standings(self, signing: Signing) -> Board:
        """With only the cautions that never change, since a board's own page is made once."""
        signed = self.snapshot.archive.board(bytes.fromhex(signing.digest))
        return standings(self.snapshot, signed, record=signing.record)

    def _write_boards(self) -> None:
        """A board's own page stays as it is, unless the board is restated or its key is published."""
        restated = {old.record: new for old, new in pairwise(self.signings) if new.restates == old.digest}
        claimed = []
        for signing in self.signings:
            path, by = paths.board_page(self.name, signing.record), restated.get(signing.record)
            privacy = privacy_of(self.snapshot, self.name, signing)
            if privacy.claimed:
                claimed.append(signing.record)
            if self.pages.is_due(path, by, privacy.claimed):
                board = self.board if self.board and signing == self.signing else self._standings(signing)
                # Discoveries are not signed, and change with later boards.
                board = replace(board, rows=tuple(replace(row, discovery=False) for row in board.rows))
                shown = {"board": board, "signing": signing, "privacy": privacy}
                self._make(path, "board.html", restated_by=by, charts=Charts(None), **shown)
        if self.pages.is_due(path := paths.boards_page(self.name), self.signing, claimed):
            self._make(path, "boards.html", signings=self.signings, restated=restated, claimed=claimed)

    def _entry_if_due(self, entry: Entry) -> dict[str, Any] | None:
        """Writes the pages of its earlier rounds, and gives the values for its own page if that is due."""
        rounds = Rounds(self.snapshot, self.season, self.rules, entry)
        blocks, latest = rounds.split()
        for block in blocks:
            path = paths.rounds_page(self.name, entry.name, block.start)
            turned = rounds.is_closed(block) or rounds.turns(block)
            if self.pages.is_due(path, rounds.names(block), turned, min(rounds.opened, block[-1])):
                self._make(path, "rounds.html", entry=entry, weights=rounds.tables(block), numbers=block)
        row, entrant = self.rows.get(entry.name), self.snapshot.state.entrant(entry.entrant)
        others = [each for each in entrant.ever_owned if each != (self.name, entry.name)]
        turns, cautions = rounds.turns(latest), self._cautions_about(entry)
        zero = zero_notes(self.snapshot, entry, row.figures.get("log_e_value") if row else None)
        settlement = self.settlement if self.signing and self.signing.final else None
        basis = (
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
            "row": row,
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

    def _tracks(self, names: Collection[str]) -> Tracks | None:
        """These entries' curves. One that the log has changed since the board was signed is left out."""
        if not (self.board and self.signing and self.signing.through_round and names) or self.board.claimed:
            return None
        given = input_of(self.snapshot, self.snapshot.archive.board(bytes.fromhex(self.signing.digest)))
        tracks = Tracks.of_season(
            given, self.rows.keys() & names, self.snapshot.archive.score_cache(self.name)
        )
        step = PRIVATE_STEP / FIGURE_SCALE if self.rules.private else 1e-8
        faithful = {
            name: own
            for name, own in tracks.returns.items()
            if _ends_as_signed(tracks, self.rows[name], step)
        }
        return replace(tracks, returns=faithful)


def _ends_as_signed(tracks: Tracks, row: Row, step: float) -> bool:
    # A signed figure saturates, so beyond this any two gains are taken to agree.
    largest, level = 1e9, float(luck.log_equity(tracks.returns[row.entry])[-1])
    drawn, signed = (
        math.expm1(min(level, math.log1p(largest))),
        min(row.figures["total_return"] or 0.0, largest),
    )
    return math.isclose(drawn, signed, rel_tol=1e-8, abs_tol=step)
