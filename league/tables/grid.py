"""A table of text cells under a header, with the line of every row. It knows nothing of their meaning."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import TYPE_CHECKING

from league.config.limits import MAX_TITLE_ROWS
from league.config.names import is_comment
from league.errors import BadInput
from league.tables import words
from league.tables.date_cells import is_time
from league.tables.header import Head, find_head, is_blank, is_footer, is_year
from league.tables.numbers import Mark, is_gap, is_number, marks_of
from league.tables.rows import Row, cell_text, check_size
from ledger.display import one_line

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Column = str | NDArray[np.float64]

JOINT = "\0"
"""A column is one string with this between its cells, which takes a tenth of the memory of a list."""

_SAMPLE = 40
_BLOCK_CELLS = 50_000
_QUOTED, _LISTED = 40, 5
_CROSSES_1000 = re.compile(r"(?<![^\0])(\d{3}\0\d\.\d{3}|\d\.\d{3}\0\d{3})(?![^\0])")


@dataclass(frozen=True)
class Grid:
    name: str
    """For messages."""
    stem: str
    """What to call a lone series that has no name of its own."""
    names: Sequence[str]
    """A label for each column, empty where there is none."""
    columns: Sequence[Column]
    lines: Sequence[int]
    unit: str = "row"
    header_line: int | None = None
    labels: Sequence[Sequence[str]] = ()
    """Every row of a header that has several."""
    separator: str | None = None
    short: Mapping[int, int] = field(default_factory=dict)
    """For each number of cells that is too few, the first row that has it."""
    notes: tuple[str, ...] = ()

    def where(self, row: int) -> str:
        return f"{self.name} {self.unit} {self.lines[row]}"

    @property
    def head(self) -> str:
        """The place of the header."""
        return f"{self.name} {self.unit} {self.header_line}" if self.header_line else self.name

    @property
    def has_header(self) -> bool:
        return any(self.names)

    def cells(self, column: int) -> list[str]:
        if cut := [(row, count) for count, row in self.short.items() if count <= column]:
            row, count = min(cut)
            raise BadInput(
                f"{self.where(row)}: the row ends after {count} of {len(self.names)} cells."
                " Complete it, leaving a cell empty for a gap."
            )
        held = self.columns[column]
        return held.split(JOINT) if isinstance(held, str) else list(map(cell_text, held.tolist()))

    def sample(self, column: int) -> list[str]:
        """The first cells that are not gaps."""
        return list(islice((cell.strip() for cell in self._scan(column) if not is_gap(cell)), _SAMPLE))

    def holds_text(self, column: int) -> bool:
        """Whether a column starts with words and no numbers."""
        if not isinstance(self.columns[column], str):
            return False
        sample = self.sample(column)
        return bool(sample) and not any(map(is_number, sample))

    def holds_times(self, column: int) -> bool:
        sample = self.sample(column)
        return bool(sample) and 2 * sum(map(is_time, sample)) >= len(sample)

    def bad_cell(self, row: int, column: int, cause: str) -> BadInput:
        cell = next(islice(self._scan(column), row, None))
        if not cell.strip():
            return BadInput(f"{self.where(row)}: the empty cell in column {column + 1} {cause}")
        under = f" under {quote(self.names[column])}" if self.names[column] else ""
        return BadInput(f"{self.where(row)}: {quote(cell)}{under} {cause}")

    def not_a_number(self, row: int, column: int, mark: Mark, remedy: str) -> BadInput:
        if is_number(next(islice(self._scan(column), row, None))):
            other = "comma" if mark == "point" else "point"
            cause = f"is not a number with a decimal {mark}. Write them all alike, or use --decimal {other}."
            return self.bad_cell(row, column, cause)
        return self.bad_cell(row, column, f"is not a number. {remedy}")

    def decimal_mark(self, columns: Sequence[int], given: Mark | None) -> Mark:
        """The mark that the first telling number in `columns` has."""
        texts = {column: held for column in columns if isinstance(held := self.columns[column], str)}
        has_comma = any("," in held for held in texts.values())
        crosses = self.separator != "," and any(map(_CROSSES_1000.search, texts.values()))
        # A point may stand between thousands in a file with semicolons, or where 999 is followed by 1.001.
        if given or not (has_comma or self.separator == ";" or crosses):
            return given or "point"
        unclear = None
        for column in texts:
            for row, cell in enumerate(self._scan(column)):
                marks = marks_of(cell)
                if len(marks) == 1:
                    return marks[0]
                if marks and unclear is None:
                    unclear = row, column
        if unclear is None:
            return "point"
        cause = "could have a decimal mark or a thousands mark. Say which with --decimal point or comma."
        raise self.bad_cell(*unclear, cause)

    def _scan(self, column: int) -> Iterator[str]:
        held = self.columns[column]
        if not isinstance(held, str):
            yield from map(cell_text, held)
            return
        start = 0
        while (end := held.find(JOINT, start)) >= 0:
            yield held[start:end]
            start = end + 1
        yield held[start:]


def quote(cell: str) -> str:
    """A cell for a message: short, on one line and with nothing that a terminal would obey."""
    return f'"{one_line(cell, _QUOTED)}"'


def quote_some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(map(quote, names[:_LISTED])) + more


def leaving_out(labels: Iterable[str]) -> str:
    """The end of a note, which names what was not read, if anything."""
    named = [label for label in labels if label]
    return f", leaving out {quote_some(named)}" if named else ""


def nearby(place: str, beside: str) -> str:
    """A place without its file, if that has just been named."""
    file = place.rsplit(" ", 2)[0]
    return place.removeprefix(f"{file} ") if beside.startswith(f"{file} ") else place


def lay_out(rows: Iterator[Row], name: str, stem: str, separator: str | None, note: str) -> Grid:
    """Find the table in `rows`. A workbook has no separator."""
    unit = "line" if separator else "row"
    top = list(islice((row for row in rows if not is_blank(row[1])), 2 * MAX_TITLE_ROWS))
    if not top:
        raise BadInput(f"{name}: the file is empty. Export it again.")
    check_size(name, 0, max(len(cells) for _, cells in top))
    head = find_head(top)
    numberless = BadInput(
        f"{name} {unit} {top[0][0]}: there is no row of numbers, here or below."
        " Write values as numbers, or check that the export worked."
    )
    if head is None:
        raise numberless
    names = _names(head, top)
    body = _Body(f"{name} {unit}", names, head.time_column)
    body.take(chain(top[head.start :], rows), name)
    if not body.lines:
        raise numberless
    columns = [JOINT.join(blocks) for blocks in body.blocks]
    kept = [column for column, held in enumerate(columns) if names[column] or held.strip(JOINT + " ")]
    header = f"header on {unit} {head.line}" if head.line else "no header"
    notes = [f"{name}: {note}; {header}; data on {unit}s {body.lines[0]} to {body.lines[-1]}."]
    if body.footer:
        rest = "the table by year, and all else," if body.years else "the footer"
        notes.append(f"{name}: left out {rest} from {unit} {body.footer}.")
    return Grid(
        name=name,
        stem=stem,
        names=[names[column] for column in kept],
        columns=[columns[column] for column in kept],
        lines=body.lines,
        unit=unit,
        header_line=head.line,
        labels=[[row[column] if column < len(row) else "" for column in kept] for row in head.labels],
        separator=separator,
        short={sum(column < count for column in kept): row for count, row in reversed(body.short.items())},
        notes=tuple(notes),
    )


def _names(head: Head, top: list[Row]) -> list[str]:
    first = next((cells for _, cells in top[head.start :] if not is_comment(cells)), [])
    if not head.names:
        return [""] * len(first)
    # R writes no label at all above its row names.
    lacks_time = head.time_column == 0 and not words.find(head.names, words.TIME) and head.names[0]
    return ["", *head.names] if lacks_time and len(first) == len(head.names) + 1 and first[-1] else head.names


class _Body:
    """Gathers the rows of data into columns."""

    def __init__(self, place: str, names: list[str], time_column: int | None) -> None:
        self.place, self.names, self.time_column = place, names, time_column
        self.lines = array("I")
        self.blocks: list[list[str]] = [[] for _ in names]
        self.short: dict[int, int] = {}
        self.first_cell = ""
        self.footer: int | None = None
        self.header_again: int | None = None
        """The line of a header below the footer."""
        self.years = False
        """Whether that header starts a table by year, which sums up the first."""

    def take(self, rows: Iterable[Row], name: str) -> None:
        width, key = len(self.names), self.time_column or 0
        block_rows = max(_BLOCK_CELLS // max(width, 1), 16)
        block: list[list[str]] = []
        for line, cells in rows:
            is_plain = len(cells) == width > key and cells[key][:1].isdigit() and cells[0][:1] != "#"
            if not (is_plain and not self.footer) and not self._admit(line, cells):
                if self.years:
                    break
                continue
            if not self.lines:
                self.first_cell = cells[0]
            block.append(cells)
            self.lines.append(line)
            if len(block) == block_rows:
                self._pack(block, name)
        self._pack(block, name)

    def _pack(self, block: list[list[str]], name: str) -> None:
        check_size(name, len(self.lines), len(self.names))
        for blocks, cells in zip(self.blocks, zip(*block, strict=True), strict=False):
            blocks.append(JOINT.join(cells))
        block.clear()

    def _admit(self, line: int, cells: list[str]) -> bool:
        """Whether an unusual row is data. If so, it is cut or padded to the header's width."""
        width = len(self.names)
        # Files that were joined end to end repeat their header.
        is_header = [cell.strip("\ufeff ") for cell in cells] == self.names
        if is_header and self.footer:
            self.header_again = self.header_again or line
        if is_header or is_blank(cells) or is_comment(cells):
            return False
        if is_footer(cells, self.time_column):
            self.footer = self.footer or line
            return False
        if self.header_again:
            self.years = is_year(cells[0]) and not is_year(self.first_cell)
            if self.years:
                return False
            raise BadInput(f"{self.place} {self.footer}: a second table starts here. Keep one in the file.")
        if self.footer:
            raise BadInput(f"{self.place} {self.footer}: this is not a row of the table. Mend or remove it.")
        if "".join(cells[width:]).strip():
            raise BadInput(
                f"{self.place} {line}: {len(cells)} cells, where the table has {width}."
                " Put quotes around a number that holds a comma, or remove the extra cells."
            )
        if len(cells) < width:
            self.short.setdefault(len(cells), len(self.lines))
        cells[:] = cells[:width] + [""] * (width - len(cells))
        return True
