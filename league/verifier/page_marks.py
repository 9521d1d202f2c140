"""Reads the marked cells of a page or a badge, by the text that a reader sees in them.

    data-board="RECORD"   what is inside shows the board that this record signed, or "none"
    data-entry="NAME"     what is inside is about this entry
    data-cell="NAME"      this element's text is that figure, position or verdict
    data-cell="verdict_words"   its text is the verdict in the words that people are shown
    data-cell="claimed"   its text is "claimed", on each board that no published key recomputes
    data-cell="opened"    its text is the index of the latest ruling that published a key
    data-rows             every table row inside is an entry of the board

The marks are a fixed format. All else about a page is free to change.

A page is only split into tags, by HTML5's rules. Building HTML5's tree would not do for a hostile page: that
takes time and memory that grow with the square of its size.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from turbohtml.migration.stdlib import HTMLParser

from league.errors import Refused
from scoring.words import VERDICT_WORDS

CLAIMED, OPENED = "claimed", "opened"

_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())  # noqa: SIM905
_UNSEEN = frozenset(("template", "noscript", "script", "style", "title", "desc", "defs", "dialog", "head"))
_HIDING = frozenset(("hidden", "style", "display", "visibility", "opacity", "popover"))
_UNPARSED = frozenset(("iframe", "noembed", "noframes", "noscript", "plaintext", "textarea", "title", "xmp"))
"""The tokenizer gives their content as text, though a browser may show it, as in SVG or without scripts."""

_MARK = re.compile(r"data-(board|cell)\s*=", re.IGNORECASE)
_WATCHED_TAGS = _UNSEEN | {"tr"}
_WATCHED_ATTRIBUTES = _HIDING | {"data-board", "data-entry", "data-cell", "data-rows"}
_DEEPEST = 100
_SECTION_END = "</section>"
_SIGNED_WORDS = {words: verdict for verdict, words in VERDICT_WORDS.items()}


class Cell(NamedTuple):
    board: str | None
    entry: str | None
    name: str
    text: str


class Marks(NamedTuple):
    boards: list[str]
    cells: list[Cell]


class _OpenCell(NamedTuple):
    board: str | None
    entry: str | None
    name: str
    parts: list[str]


class _Around(NamedTuple):
    """What an element and those around it say of its content."""

    board: str | None = None
    entry: str | None = None
    cell: _OpenCell | None = None
    in_rows: bool = False
    hidden: bool = False


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.boards: list[str] = []
        self.cells: list[_OpenCell] = []
        self.open = [("", _Around())]
        self.end_tags = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given, around = dict(attrs), self.open[-1][1]
        if tag in _WATCHED_TAGS or not _WATCHED_ATTRIBUTES.isdisjoint(given):
            around = self._enter(tag, {name: value or "" for name, value in given.items()}, around)
        if len(self.open) > _DEEPEST:
            raise Refused(f"its elements are nested more than {_DEEPEST} deep")
        if tag not in _VOID:
            self.open.append((tag, around))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        """After one of these, the tokenizer would take for text what a browser may show as tags."""
        if tag in _UNPARSED or tag in ("script", "style"):
            raise Refused(f"it has a <{tag}/> with no end tag")
        super().handle_startendtag(tag, attrs)

    def _enter(self, tag: str, given: Mapping[str, str], outer: _Around) -> _Around:
        board, entry = given.get("data-board", outer.board), given.get("data-entry", outer.entry)
        hidden, cell = outer.hidden or tag in _UNSEEN or not _HIDING.isdisjoint(given), outer.cell
        if "data-board" in given:
            self.boards.append(given["data-board"])
        if "data-cell" in given:
            if cell:
                raise Refused(f"its {cell.name} cell holds another cell")
            self.cells.append(cell := _OpenCell(board, entry, given["data-cell"], []))
        if cell and hidden:
            raise Refused(f"it hides or restyles the {cell.name} of {entry or 'the board'}")
        if outer.in_rows and tag == "tr" and "data-entry" not in given:
            raise Refused("its table has a row that is no entry's")
        return _Around(board, entry, cell, outer.in_rows or "data-rows" in given, hidden)

    def handle_endtag(self, tag: str) -> None:
        self.end_tags += 1
        for depth in range(len(self.open) - 1, 0, -1):
            if self.open[depth][0] == tag:
                del self.open[depth:]
                return

    def handle_data(self, data: str) -> None:
        tag, around = self.open[-1]
        if tag in _UNPARSED and (_MARK.search(data) or (around.in_rows and "<tr" in data.lower())):
            raise Refused(f"it hides a mark or a row inside <{tag}>")
        if around.cell:
            around.cell.parts.append(data)


def read_marks(page: bytes) -> Marks:
    """Most of a page is charts, so parsing stops at the end of the section that holds the last mark."""
    reader, lowered = _Reader(), page.lower()
    last = max(lowered.rfind(mark) for mark in (b"data-board", b"data-cell", b"data-rows"))
    end = lowered.find(_SECTION_END.encode(), max(last, 0))
    head, tail = (page, b"") if end < 0 else (page[:end], page[end + len(_SECTION_END) :])
    reader.feed(head.decode(errors="replace"))
    (_, around), end_tags = reader.open[-1], reader.end_tags
    reader.feed("" if end < 0 else _SECTION_END)
    # In a comment or in an attribute's value, those letters are no end tag.
    if reader.end_tags == end_tags or around.cell or around.in_rows:
        reader.feed(tail.decode(errors="replace"))
    reader.close()
    return Marks(reader.boards, [_as_signed(*cell) for cell in reader.cells])


def _as_signed(board: str | None, entry: str | None, name: str, parts: list[str]) -> Cell:
    text = " ".join("".join(parts).split())
    if name == "verdict_words":
        return Cell(board, entry, "verdict", _SIGNED_WORDS.get(text.lower(), text))
    return Cell(board, entry, name, text)
