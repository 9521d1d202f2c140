"""Whether the site shows what was signed. Each page is held to the board that it says it shows."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import chain
from typing import NamedTuple

from league.errors import Refused, Unavailable
from league.protocol.boards import SignedBoard
from league.protocol.claims import keys_lacking
from league.protocol.events import BoardPublished
from league.protocol.opened import published_keys
from league.protocol.state import Entrant, Season, State
from league.protocol.step import step
from league.protocol.values import counted
from league.reader.replay import Replayed
from league.site import paths
from league.site.app import shipped_app
from league.verifier.finding import Finding
from league.verifier.page_marks import CLAIMED, OPENED, Cell, Marks, read_marks
from league.verifier.settlement_marks import SETTLEMENT, check_settlement
from league.views.figures import is_rounding_of
from league.views.rows import figures_view
from ledger.merkle import Tree
from ledger.published import read_records
from ledger.records import Record
from scoring.v1.board import Row

_PAGE_BYTES = 16 * 2**20
_ROW_BYTES = 4 * 2**10
_EARLIER_ROWS = 5_000
"""Unless all are asked for. A row takes many times longer to read from a page than to recompute."""

_STANDING = frozenset(("entry", "position", "verdict"))
_FIGURES = _STANDING | {"total_return", "sharpe", "dsr", "max_drawdown", "e_value"}
_NO_BOARD = "none"
_APP_WORDS = {
    "absent": "",
    "same": f"; {paths.APP} is the one that this release ships",
    "different": f"; {paths.APP} is NOT the one that this release ships, so use a copy of your own",
    "unknown": f"; {paths.APP} was not compared, because this installation has no app",
}


class _Page(NamedTuple):
    path: str
    season: str | None = None
    """None for the league's own page or an entrant's, which may show a part of any board."""
    entry: str | None = None
    """None for a page with all of a board's rows."""
    record: int | None = None
    """Set for the page that keeps one board for ever."""
    needs: frozenset[str] = _FIGURES
    is_old: bool = False
    """Whether it is past the earlier boards that are read unasked. Only such a page may be short."""


class _Shown(NamedTuple):
    """What cells may show, by their names."""

    figures: Mapping[str, float | None]
    facts: Mapping[str, object]


class _Signed(NamedTuple):
    board: SignedBoard
    rows: dict[str, Row]
    shows: Callable[[str | None], _Shown]
    """By entry, or None for the board itself."""


def check_site(replayed: Replayed, *, whole_site: bool = False) -> Finding:
    try:
        fronts = (paths.HOME, *map(paths.season_page, replayed.state.league.seasons))
        site = _Site(replayed)
        if all(site.read(path) is None for path in fronts):
            return Finding("unchecked", "no site is published with this log")
        return site.check(whole_site)
    except Unavailable as error:
        return Finding("unchecked", str(error))


class _Site:
    def __init__(self, replayed: Replayed) -> None:
        self.replayed, state = replayed, replayed.state
        self.seasons = {name: state.season(name)[0] for name in state.league.seasons}
        self.limit = _PAGE_BYTES + _ROW_BYTES * max(
            (each.entries for each in self.seasons.values()), default=0
        )
        self.signings = {str(each.number): _signing(each) for each in replayed.boards}
        """By the record's index as text: its season, and the digest of its board."""
        self.later: dict[str, tuple[str, bytes]] = {}
        """The same, for boards that the host has beyond its checkpoint."""
        self._head, self._values = replayed.head, dict(replayed.values)
        self._state = State(self._values.get)
        self.signed = lru_cache(4)(self._signed)
        self._home = replayed.source.read(paths.HOME, self.limit)

    def read(self, path: str) -> bytes | None:
        return self._home if path == paths.HOME else self.replayed.source.read(path, self.limit)

    def check(self, whole_site: bool) -> Finding:
        read, behind, short, kept = 0, 0, 0, self._kept_boards(whole_site)
        for page in chain(self._current_pages(), kept):
            data = self.read(page.path)
            # Some hosts send the home page, which is checked as such, for a page that they lack.
            if data is None or (page.path != paths.HOME and data == self._home):
                continue
            try:
                marks = read_marks(data)
                # A site that is ahead of its checkpoint earns no pass, and has shortened more pages.
                may_be_short = page.is_old or (page.record is not None and bool(self.later))
                is_short = may_be_short and _shows_no_rows(data, marks)
                # A short page is held to all but the rows, like that of an entry which is not on the board.
                self._check_page(page._replace(entry="") if is_short else page, marks)
            except Refused as error:
                raise Refused(f"{page.path}: {error}. Trust `league board`, and not this page.") from None
            read, short = read + 1, short + is_short
            behind += page.record is None and not all(self._is_latest(page, each) for each in marks.boards)
        if self.later:
            # Such a board rests on records that no other check has seen, so it earns no pass.
            raise Unavailable(
                f"the site shows the board of record {max(map(int, self.later))}, which is signed but newer "
                "than the checkpoint: the league was published again while it was being read, or its host "
                "caches the checkpoint; verify it once more"
            )
        says = f"every figure, position and verdict on {counted(read, 'page')} is as it was signed"
        if behind:
            says += f"; the site is behind the log, with an earlier board on {counted(behind, 'page')}"
        if short:
            says += f"; there were no rows to check on {counted(short, 'short page')} of older boards"
        if unread := len(self.signings) - len(kept):
            says += f"; --whole-site also reads the pages of {counted(unread, 'older board')}"
        app = self._compare_app()
        details = {"site": {"pages": read, "behind": behind, "unread": unread, "app": app}}
        return Finding("pass", says + _APP_WORDS[app], details)

    def _compare_app(self) -> str:
        """Another release ships another app, so a difference is no proof of a fault."""
        served, shipped = self.read(paths.APP), shipped_app()
        if served is None or served == self._home:
            return "absent"
        return "unknown" if shipped is None else "same" if served == shipped else "different"

    def _current_pages(self) -> Iterator[_Page]:
        yield _Page(paths.HOME)
        for value in self.replayed.values.values():
            if isinstance(value, Entrant) and value.ever_owned:
                yield _Page(paths.entrant_page(value.name))
        for name in self.seasons:
            yield _Page(paths.season_page(name), name)
            for entry in self.replayed.state.entries(name):
                yield _Page(paths.entry_page(name, entry.name), name, entry.name)
                yield _Page(paths.badge(name, entry.name), name, entry.name, needs=_STANDING)

    def _kept_boards(self, whole_site: bool) -> list[_Page]:
        """The pages that keep one board for ever, newest first."""
        pages, rows = [], 0
        for record, (name, _) in reversed(self.signings.items()):
            if (rows := rows + self.seasons[name].entries) > _EARLIER_ROWS and not whole_site:
                break
            path = paths.board_page(name, int(record))
            pages.append(_Page(path, name, record=int(record), is_old=rows > _EARLIER_ROWS))
        return pages

    def _is_latest(self, page: _Page, shown: str) -> bool:
        if shown in self.later:
            return True
        name = page.season if shown == _NO_BOARD else self.signings[shown][0]
        latest = self.seasons[name].board if name else None
        return latest is None or str(latest.record) == shown

    def _check_page(self, page: _Page, marks: Marks) -> None:
        for shown in marks.boards:
            if shown != _NO_BOARD and shown not in self.signings:
                self._find_later(shown)
        if page.season is not None:
            self._check_complete(page, marks)
        for shown in set(marks.boards) - {_NO_BOARD}:
            self._check_claim(shown, [cell for cell in marks.cells if cell.board == shown])
        for cell in marks.cells:
            if cell.board not in self.signings and cell.board not in self.later:
                raise Refused(
                    f"it shows the {cell.name} of {cell.entry or 'a board'}, but names no signed board"
                )
            signed = self.signed(cell.board)
            if cell.name == SETTLEMENT:
                season_at = partial(self._season_at, signed.board.season)
                check_settlement(cell, signed.board, self.replayed.head.size, season_at)
            _check_cell(cell, signed)

    def _check_claim(self, shown: str, cells: Sequence[Cell]) -> None:
        """A board that no published key recomputes must be shown as claimed."""
        board = self.signed(shown).board
        if not self._is_claimed(board) or any(cell.name == cell.text.lower() == CLAIMED for cell in cells):
            return
        # The page may be newer than the checkpoint, and then it names the ruling that published the key.
        named = [
            int(cell.text) for cell in cells if cell.name == OPENED and re.fullmatch("[0-9]{1,18}", cell.text)
        ]
        if named and named[0] >= self._head.size:
            with suppress(Refused):
                self._replay_to(named[0] + 1)
            if not self._is_claimed(board):
                raise Unavailable(
                    f"the site says that record {named[0]} published a viewing key, which is signed but "
                    "newer than the checkpoint; verify it once more"
                )
        raise Refused(f"it does not say that the board of the private season {board.season} is only claimed")

    def _is_claimed(self, board: SignedBoard) -> bool:
        state = self._state
        return state.season(board.season)[1].private and bool(
            keys_lacking(state, self.replayed.archive.with_keys(published_keys(state)), board)
        )

    def _season_at(self, name: str, size: int) -> Season:
        if size > self._head.size:
            with suppress(Refused):
                self._replay_to(size)
        return self._state.season(name)[0]

    def _find_later(self, shown: str) -> None:
        """A page may be newer than the checkpoint. The host's records must then lead on to its board."""
        if re.fullmatch("[0-9]{1,18}", shown) and int(shown) >= self._head.size:
            with suppress(Refused):
                self._replay_to(int(shown) + 1)
        if shown not in self.later:
            raise Refused(f'it claims the board of record "{shown[:20]}", which signs none in this log')

    def _replay_to(self, size: int) -> None:
        for record in read_records(self.replayed.source, size, Tree(), self._head):
            self._values |= step(self._state, record, self.replayed.archive.keyless)
            self._head = record.head
            if record.statement.kind == BoardPublished.kind:
                self.later[str(record.number)] = _signing(record)

    def _check_complete(self, page: _Page, marks: Marks) -> None:
        """A page must not escape the check by leaving things out."""
        if len(marks.boards) != 1:
            raise Refused("it does not say which one signed board it shows")
        (shown,) = marks.boards
        if shown == _NO_BOARD and page.record is None:
            return
        if page.record is not None and str(page.record) != shown:
            raise Refused(f"it should show the board of record {page.record}, and shows that of {shown}")
        board, rows, _ = self.signed(shown)
        if board.season != page.season:
            raise Refused(f"it shows a board of season {board.season}")
        present = {(cell.entry, cell.name) for cell in marks.cells}
        if board.rehearsal and not any(cell.name == "rehearsal" for cell in marks.cells):
            raise Refused("it does not say that the league is a rehearsal")
        settles = board.final and self._state.season(board.season)[1].disputes
        is_current = page.record is None and page.needs == _FIGURES
        if settles and is_current and not any(cell.name == SETTLEMENT for cell in marks.cells):
            raise Refused("it does not say whether the season is settled")
        for entry in rows if page.entry is None else rows.keys() & {page.entry}:
            if missing := [name for name in page.needs if (entry, name) not in present]:
                raise Refused(f"it leaves out the {min(missing)} of {entry}")
        if page.entry is None:
            _check_order([cell.entry for cell in marks.cells if cell.name == "position"], list(rows))

    def _signed(self, record: str) -> _Signed:
        _, digest = self.signings.get(record) or self.later[record]
        board = self.replayed.archive.board(digest)
        rows, about = {row.entry: row for row in board.rows}, _about(board, int(record), digest)
        return _Signed(board, rows, cache(partial(_shown, about, rows)))


def _signing(record: Record) -> tuple[str, bytes]:
    return record.statement.body["season"], record.statement.body["board"]


def _shows_no_rows(page: bytes, marks: Marks) -> bool:
    return all(cell.entry is None for cell in marks.cells) and b"<table" not in page.lower()


def _check_order(shown: Sequence[str | None], signed: Sequence[str]) -> None:
    for line, (one, other) in enumerate(zip(shown, signed, strict=False), 1):
        if one != other:
            raise Refused(f"line {line} of its table is {one}, where the signed board has {other}")


def _about(board: SignedBoard, record: int, digest: bytes) -> dict[str, object]:
    return {
        "season": board.season,
        "record": record,
        "digest": digest.hex(),
        "stage": "final" if board.final else "provisional",
        "rehearsal": "rehearsal" if board.rehearsal else None,
        "through_round": board.through_round,
        "entries": len(board.rows),
        "eligible": sum(row.verdict == "eligible" for row in board.rows),
    }


def _check_cell(cell: Cell, signed: _Signed) -> None:
    """A cell that this version does not know is passed over: a later one may mark more."""
    _, entry, name, text = cell
    if entry is not None and entry not in signed.rows:
        raise Refused(f"it shows {entry[:64]}, which is not on the board of record {cell.board}")
    figures, facts = signed.shows(entry)
    if name in figures:
        true: object = figures[name]
        agrees = is_rounding_of(text, figures[name])
    elif name in facts:
        agrees = _is_text_of(text, true := facts[name])
    else:
        return
    if not agrees:
        whose = cell.entry or signed.board.season
        raise Refused(
            f'it shows "{text[:64]}" as the {cell.name} of {whose}, and the board of record {cell.board} has '
            f"{'none' if true is None else true}"
        )


def _shown(about: dict[str, object], rows: Mapping[str, Row], entry: str | None) -> _Shown:
    if entry is None:
        return _Shown({}, about)
    row = rows[entry]
    own = {
        name: getattr(row, name) for name in ("entry", "position", "verdict", "provenance", "trials", "bars")
    }
    gates = {f"gate:{gate.name}": gate.status for gate in row.gates}
    return _Shown({"e_value": None} | figures_view(row), about | own | gates)


def _is_text_of(text: str, true: object) -> bool:
    if true is None:
        return text == "unranked" or is_rounding_of(text, None)
    return (text.replace(",", "") if isinstance(true, int) else text.lower()) == str(true).lower()
