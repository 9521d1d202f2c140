"""A workbook's sheet as numbered rows of text cells."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice

from league.config.limits import MAX_CELLS, MAX_TITLE_ROWS
from league.errors import BadInput, suggest
from league.tables.numbers import Mark, is_number
from league.tables.rows import Row, cell_text

_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^<>]*+(?<!/)>')
_OPEN_DOCUMENT_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)(?=[\s/>])([^<>]*+)")
_REPEATED = re.compile(rb"""-repeated\s*=\s*["'](\d{1,18})""")


def sheet_rows(data: bytes, name: str, wanted: str | None, mark: Mark | None) -> tuple[Iterator[Row], str]:
    """The rows of the sheet that is wanted, or of the only one with a table, and its name."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    _refuse_stray_cells(data, name)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if wanted is None:
            shown = [
                book.get_sheet_by_name(about.name)
                for about in book.sheets_metadata
                if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
            ]
        else:
            named = [each for each in book.sheet_names if each.casefold() == wanted.casefold()]
            if not named:
                raise BadInput(f'{name}: there is no sheet "{wanted}". {suggest(wanted, book.sheet_names)}')
            shown = [book.get_sheet_by_name(named[0])]
    except CalamineError:
        raise BadInput(f"{name}: this workbook is damaged or has a password. Save it again.") from None
    sheets = [sheet for sheet in shown if sheet.height]
    if len(sheets) > 1:
        sheets = [sheet for sheet in sheets if _has_numbers(sheet.iter_rows())]
    if not sheets:
        raise BadInput(f"{name}: no sheet has a table in it. Check that this is the right file.")
    if len(sheets) > 1:
        listed = ", ".join(sheet.name for sheet in sheets)
        raise BadInput(f"{name}: several sheets have tables ({listed}). Choose one with --sheet.")
    format_decimal = _with_comma if mark == "comma" else cell_text
    rows = ([format_decimal(cell) for cell in row] for row in sheets[0].iter_rows())
    return enumerate(rows, 1), sheets[0].name


def _with_comma(cell: object) -> str:
    """The flag is about text, and a number must read the same under it."""
    return cell_text(cell).replace(".", ",") if isinstance(cell, float) else cell_text(cell)


def _has_numbers(rows: Iterable[Iterable[object]]) -> bool:
    return any(is_number(cell_text(cell)) for row in islice(rows, 2 * MAX_TITLE_ROWS) for cell in row)


def _refuse_stray_cells(data: bytes, name: str) -> None:
    """calamine fills the rectangle around a sheet's cells, so one far corner would take all the memory."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return
    archive = zipfile.ZipFile(io.BytesIO(data))
    for part in archive.namelist():
        is_excel = part.startswith("xl/worksheets/") and part.endswith(".xml")
        measure = _excel_area if is_excel else _open_document_area if part == "content.xml" else None
        if measure and measure(archive.read(part)) > MAX_CELLS:
            raise BadInput(f"{name}: a sheet spans over {MAX_CELLS:,} cells, the limit. Clear stray cells.")


def _excel_area(sheet: bytes) -> int:
    # The declared size counts cells that only have a format, so it can acquit but not convict.
    if (declared := _DIMENSION.search(sheet)) and _area([declared]) <= MAX_CELLS:
        return _area([declared])
    return _area(_FILLED_CELL.finditer(sheet))


def _open_document_area(content: bytes) -> int:
    """Of the largest sheet. One tag can stand for a million rows or cells."""
    largest = height = width = row = column = 0
    for tag in _OPEN_DOCUMENT_TAG.finditer(content):
        count = int(repeated[1]) if (repeated := _REPEATED.search(tag[2])) else 1
        if not tag[1]:
            height = width = row = 0
        elif tag[1] == b"-row":
            row, column = row + count, 0
        else:
            column += count
            if b"value" in tag[2]:
                height, width = row, max(width, column)
                largest = max(largest, height * width)
    return largest


def _area(cells: Iterable[re.Match[bytes]]) -> int:
    letters, height = set(), 0
    for cell in cells:
        letters.add(cell[1])
        height = max(height, int(cell[2]))
    widths = (sum((code - 64) * 26**place for place, code in enumerate(each[::-1])) for each in letters)
    return height * max(widths, default=0)
