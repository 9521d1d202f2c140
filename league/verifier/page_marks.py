"""Reads the marked cells of a page or a badge, by the text that a reader sees in them.

    data-board="RECORD"   what is inside shows the board that this record signed, or "none"
    data-entry="NAME"     what is inside is about this entry
    data-cell="NAME"      this element's text is that figure, position or verdict
    data-cell="verdict_words"   its text is the verdict in the words that people are shown
    data-cell="claimed"   its text is "claimed", on each board that no published key recomputes
    data-cell="opened"    its text is the index of the latest ruling that published a key
    data-rows             every table row inside is an entry of the board

The marks are a fixed format. All else about a page is free to change.
"""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import NamedTuple

from league.errors import Refused
from scoring.words import VERDICT_WORDS

CLAIMED, OPENED = "claimed", "opened"

_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())  # noqa: SIM905
_UNSEEN = frozenset(("template", "noscript", "script", "style", "title", "desc", "defs", "dialog", "head"))
_HIDING = frozenset(("hidden", "style", "display", "visibility", "opacity", "popover"))
_DEEPEST = 100
_SIGNED_WORDS = {words: verdict for verdict, words in VERDICT_WORDS.items()}


@dataclass
class Cell:
    board: str | None
    entry: str | None
    name: str
    parts: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " ".join("".join(self.parts).split())


class Marks(NamedTuple):
    boards: list[str]
    cells: list[Cell]


class _Open(NamedTuple):
    tag: str
    board: str | None = None
    entry: str | None = None
    cell: Cell | None = None
    in_rows: bool = False
    hidden: bool = False


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.marks, self.open = Marks([], []), [_Open("")]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # Of two attributes with one name, a browser takes the first.
        given, outer = {name: value or "" for name, value in reversed(attrs)}, self.open[-1]
        board, entry = given.get("data-board", outer.board), given.get("data-entry", outer.entry)
        hidden, cell = outer.hidden or tag in _UNSEEN or not _HIDING.isdisjoint(given), outer.cell
        if "data-board" in given:
            self.marks.boards.append(given["data-board"])
        if "data-cell" in given:
            if cell:
                raise Refused(f"its {cell.name} cell holds another cell")
            self.marks.cells.append(cell := Cell(board, entry, given["data-cell"]))
        if cell and hidden:
            raise Refused(f"it hides or restyles the {cell.name} of {entry or 'the board'}")
        if outer.in_rows and tag == "tr" and "data-entry" not in given:
            raise Refused("its table has a row that is no entry's")
        if len(self.open) > _DEEPEST:
            raise Refused(f"its elements are nested more than {_DEEPEST} deep")
        if tag not in _VOID:
            self.open.append(_Open(tag, board, entry, cell, outer.in_rows or "data-rows" in given, hidden))

    def handle_endtag(self, tag: str) -> None:
        for depth in range(len(self.open) - 1, 0, -1):
            if self.open[depth].tag == tag:
                del self.open[depth:]
                return

    def handle_data(self, data: str) -> None:
        if cell := self.open[-1].cell:
            cell.parts.append(data)


def read_marks(page: bytes) -> Marks:
    """Parsing is slow, so it stops once the last mark is past and its element is closed."""
    reader, lowered = _Reader(), page.lower()
    last = max(lowered.rfind(mark) for mark in (b"data-board", b"data-cell", b"data-rows"))
    end = lowered.find(b"</section>", max(last, 0))
    head, tail = (page, b"") if end < 0 else (page[:end], page[end:])
    try:
        reader.feed(head.decode(errors="replace"))
        if reader.rawdata or reader.open[-1].cell or reader.open[-1].in_rows:
            reader.feed(tail.decode(errors="replace"))
    except AssertionError:  # What the standard library raises at a malformed declaration.
        raise Refused("it cannot be read as HTML") from None
    return reader.marks._replace(cells=list(map(_as_signed, reader.marks.cells)))


def _as_signed(cell: Cell) -> Cell:
    if cell.name != "verdict_words":
        return cell
    return Cell(cell.board, cell.entry, "verdict", [_SIGNED_WORDS.get(cell.text.lower(), cell.text)])
