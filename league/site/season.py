"""A season's pages: its boards, rules, schedule and corrections, and its entries' strategies."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from league.auditor.duties import moment_of
from league.protocol import calendar
from league.protocol.boards import SignedBoard
from league.protocol.bundle import Bundle
from league.protocol.state import Entry
from league.reader.cautions import setting_cautions
from league.reader.private import claim_cautions
from league.reader.replay import Snapshot
from league.reader.settling import settlement_words
from league.reader.standings import restatement_note, standings
from league.reader.terms import asset_changes
from league.site import paths, short
from league.site.about import byline
from league.site.agenda import agenda_of, listed_rounds, opened_for_decisions
from league.site.calendar_file import calendar_file
from league.site.corrections import moves, outdates, price_changes
from league.site.curves import signed_tracks
from league.site.earlier_rounds import EarlierRounds
from league.site.entries import EntryPages
from league.site.pages import Download, Pages, Signing
from league.site.privacy import Privacy, privacy_of
from league.site.rules import GATES, assets_of, rules_in_words
from league.site.strategies import readable_files
from league.site.tasks import with_all_owed
from league.views.board import Board
from league.views.charts import DETAILED_ROWS, STRONG_EVIDENCE, Charts, drawn_rows
from league.views.rows import Tracks

_RESTATES = "It restates an earlier board, after a correction or ruling."


class SeasonPages:
    def __init__(self, snapshot: Snapshot, pages: Pages, name: str, now: int) -> None:
        self.snapshot, self.pages, self.name = snapshot, pages, name
        self.season, self.rules = snapshot.state.season(name)
        self.moment = moment_of(snapshot.state, name, now)
        self.agenda = agenda_of(self.season, self.rules, now)
        self.downloads = pages.memory.downloads.get(name, [])
        self.corrections = [each for each in self.downloads if each.corrects]
        self.signings = pages.memory.boards.get(name, [])
        self.signing = self.signings[-1] if self.signings else None
        self.board = self._standings(self.signing) if self.signing else None
        self.rows = {row.entry: row for row in self.board.rows} if self.board else {}
        self.through = self.signing.through_round if self.signing else 0
        self.notable = [line for line in pages.memory.notable if line.season == name]
        self.doubts = pages.memory.doubts[name]
        _, self.cautions, self.expires = self.doubts
        self.privacy = privacy_of(snapshot, name, self.signing)
        self.settlement = settlement_words(self.season, self.rules)
        self.is_large = pages.has_app and self.season.entries > short.FULL_ENTRIES

    def write(self) -> None:
        pages, entries = self.pages, self.moment.entries
        rows, marked = list(self.rows.values()), [row.entry for row in self.rows.values() if row.discovery]
        pages.memory.contested[self.name] = any(
            (row.figures["e_value"] or 0) >= STRONG_EVIDENCE for row in rows
        )
        own = self._entry_pages()
        due = {entry.name: values for entry in entries if (values := own.values_if_due(entry))}
        basis = (self.season, pages.memory.changed_at[self.name], marked, self.cautions, self.expires)
        board_is_due = pages.is_due(paths.season_page(self.name), *basis, self.agenda)
        drawn = (rows if len(rows) <= DETAILED_ROWS else drawn_rows(rows)) if board_is_due else []
        charts = Charts(self._tracks({*due, *(row.entry for row in drawn)}))
        for name, values in due.items():
            own.write_page(name, charts, values)
        for entry in entries:
            own.write_badge(entry)
            self._write_strategy(entry)
        self._write_boards()
        self._write_schedule()
        for correction in self.corrections:
            self._write_correction(correction)
        if board_is_due:
            waiting = [entry for entry in entries if entry.name not in self.rows]
            quoted = {index for each in self.cautions if each.code == "ruling" for index in each.records}
            owners = {entry.name: entry for entry in entries}
            reworded = tuple(with_all_owed(row, owners[row.entry], self.through) for row in rows)
            values = {
                "board": self.board and replace(self.board, rows=reworded),
                "charts": charts,
                "cautions": self.cautions,
                "notable": [line for line in self.notable if line.record not in quoted],
                "quoted": len(quoted),
                "topics": rules_in_words(pages.league, self.season, self.rules, self._decides),
                "questions": GATES,
                "assets": assets_of(self.season, self.rules),
                "replaced_for": self._outdating(self.signings[-2]) if self.signings[1:] else [],
                "asset_changes": asset_changes(self.season, self.rules),
                "settlement": self.settlement,
                "waiting": waiting,
                "signings": self.signings,
            }
            self._make(paths.season_page(self.name), "season.html", **values)

    def _entry_pages(self) -> EntryPages:
        return EntryPages(
            snapshot=self.snapshot,
            pages=self.pages,
            season=self.season,
            rules=self.rules,
            moment=self.moment,
            agenda=self.agenda,
            signing=self.signing,
            board=self.board,
            notable=self.notable,
            doubts=self.doubts,
            settlement=self.settlement,
            make=self._make,
            write_rounds=EarlierRounds(
                self.snapshot, self.pages, self.season, self.is_large, self._make
            ).write,
        )

    @cached_property
    def _decides(self) -> bool:
        return opened_for_decisions(self.snapshot, self.season, self.rules)

    def _make(self, path: str, template: str, **values: Any) -> None:
        about = {"season": self.season, "rules": self.rules, "expires": self.expires, "privacy": self.privacy}
        outdated_by = self._outdating(self.signing) if self.signing else []
        latest = {"board": self.board, "signing": self.signing, "outdated_by": outdated_by}
        self.pages.make(path, template, agenda=self.agenda, **about | latest | values)

    def _write_strategy(self, entry: Entry) -> None:
        """A ruling that disqualifies the entry takes the text off the site, since it may be abuse."""
        path = paths.strategy_page(self.name, entry.name)
        if entry.bundle and self.pages.is_due(path, entry.bundle, entry.ruled_out):
            bundle = self.snapshot.archive.read(Bundle, entry.bundle.digest)
            files = readable_files(bundle) if entry.ruled_out is None else []
            self._make(path, "strategy.html", entry=entry, files=files, count=len(bundle.files))

    def _write_schedule(self) -> None:
        pages, season, rules = self.pages, self.season, self.rules
        numbers, rulings = (
            listed_rounds(season, rules),
            [each for each in self.notable if each.kind == "ruling"],
        )
        if pages.is_due(path := paths.calendar_file(self.name), numbers, len(rulings)):
            revised = [self.snapshot.record(season.record).time, *(each.time for each in rulings)]
            decided = numbers if self._decides else range(0)
            title = pages.site.title or pages.league.origin
            pages.write(path, calendar_file(pages.league, season, rules, decided, title, revised))
        if pages.is_due(path := paths.schedule_page(self.name), numbers, len(rulings)):
            rounds = [(each, calendar.deadline(rules, each), rules.rounds[each - 1]) for each in numbers]
            closes = calendar.entries_close(rules)
            self._make(path, "schedule.html", rounds=rounds, closes=closes, decides=self._decides)

    def _outdating(self, signing: Signing) -> list[Download]:
        return [each for each in self.corrections if outdates(each, signing)]

    def _write_correction(self, correction: Download) -> None:
        affected = [each for each in self.signings if outdates(correction, each)]
        after = next((each for each in self.signings if each.record > correction.record), None)
        compared = (affected[-1], after) if affected and after else ()
        claimed = any(privacy_of(self.snapshot, self.name, each).claimed for each in compared)
        opened = min(self.snapshot.archive.opens(self.name), correction.last)
        if self.pages.is_due(
            path := paths.correction_page(self.name, correction.record), after, opened, claimed
        ):
            between = range(compared[0].record, compared[1].record) if compared else range(0)
            values = {
                "line": next(line for line in self.notable if line.record == correction.record),
                "correction": correction,
                "changes": price_changes(self.snapshot, self.name, correction, self.downloads),
                "affected": affected,
                "after": after,
                "moves": moves(*map(self._standings, compared)) if compared else [],
                "others": sum(line.record in between for line in self.notable) - 1,
                "claimed": claimed,
            }
            self._make(path, "correction.html", **values)

    def _signed(self, signing: Signing) -> SignedBoard:
        return self.snapshot.archive.board(bytes.fromhex(signing.digest))

    def _standings(self, signing: Signing) -> Board:
        """With only the cautions that never change, since a board's own page is made once."""
        board, site = standings(self.snapshot, self._signed(signing), record=signing.record), self.pages.site
        if board.restates:
            notes = tuple(note for note in board.notes if note != restatement_note(board.restates))
            if signing.restates:
                board = replace(board, notes=(*notes, _RESTATES))
            else:
                board = replace(board, restates=None, notes=notes)
        if not site.names:
            return board
        rows = (replace(row, entrant=byline(site, row.entry, row.entrant or "")) for row in board.rows)
        return replace(board, rows=tuple(rows))

    def _write_boards(self) -> None:
        """A board's own page changes only with a restatement, a correction, a published key or its age."""
        restated = {old.record: new for old, new in pairwise(self.signings) if new.restates == old.digest}
        claimed, outdated = [], {each.record: self._outdating(each) for each in self.signings}
        for age, signing in enumerate(reversed(self.signings)):
            path, by = paths.board_page(self.name, signing.record), restated.get(signing.record)
            privacy = privacy_of(self.snapshot, self.name, signing)
            if privacy.claimed:
                claimed.append(signing.record)
            is_short = self.is_large and age >= short.FULL_BOARDS
            if self.pages.is_due(path, by, privacy.claimed, outdated[signing.record], is_short):
                shown = self._short_board(signing, privacy) if is_short else self._full_board(signing)
                shown |= {
                    "signing": signing,
                    "privacy": privacy,
                    "outdated_by": outdated[signing.record],
                    "no_awards": self.season.no_awards and self._signed(signing).no_awards,
                }
                self._make(path, "board.html", restated_by=by, **shown)
        if self.pages.is_due(path := paths.boards_page(self.name), self.signing, claimed, self.corrections):
            marks = {"restated": restated, "claimed": claimed, "outdated": outdated}
            self._make(path, "boards.html", signings=self.signings, **marks)

    def _full_board(self, signing: Signing) -> dict[str, Any]:
        board = self.board if self.board and signing == self.signing else self._standings(signing)
        # Discoveries are not signed, and change with later boards.
        rows = tuple(replace(row, discovery=False) if row.discovery else row for row in board.rows)
        return {"board": replace(board, rows=rows), "cautions": board.cautions, "charts": Charts(None)}

    def _short_board(self, signing: Signing, privacy: Privacy) -> dict[str, Any]:
        claims = claim_cautions(self.snapshot, self._signed(signing)) if privacy.claimed else []
        # In a private season, `--as-of` needs a viewing key.
        printed = ("board", f"--season {self.name} --as-of {signing.record}")
        return {
            "board": None,
            "cautions": [*claims, *setting_cautions(self.snapshot.state, self.name)],
            "what": "this board\N{RIGHT SINGLE QUOTATION MARK}s rows",
            "link": short.board_link(self.season.record, signing.record),
            "command": short.EXPORT if self.rules.private else printed,
        }

    def _tracks(self, names: Collection[str]) -> Tracks | None:
        if self.signing is None:
            return None
        signed = self._signed(self.signing)
        return signed_tracks(self.snapshot, signed, [row for row in self.rows.values() if row.entry in names])
