"""Delimited text as numbered rows of text cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from league.config.limits import MAX_TITLE_ROWS
from league.errors import BadInput
from league.tables.date_cells import is_time
from league.tables.numbers import is_number, unmistakable

Row = tuple[int, list[str]]
"""A line number and its cells."""

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
ONE_COLUMN = "\x1f"

_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.I)
_DECIMAL_COMMA = re.compile(r"[-+\u2212]?\d{1,3},\d+([eE][-+]?\d+)? ?%?")
_STRONG_SEPARATOR = re.compile(r"\S[\t;|]+\S")
_PIECE = 2**20
_SAMPLED_CHARACTERS = 400


def is_value(cell: str) -> bool:
    return is_number(cell) or is_time(cell)


def text_rows(text: str, name: str) -> tuple[Iterator[Row], str]:
    """The rows, and the separator between their cells."""
    if declared := _SEP_LINE.match(text):
        return islice(_split(text, declared[1], name), 1, None), declared[1]
    separator = _separator(text)
    return _split(text, separator, name), separator


def _separator(text: str) -> str:
    """The separator that leaves the most numbers and dates unbroken.

    `csv.Sniffer` counts characters, so titles and decimal commas mislead it.
    """
    filled = (line.strip(" \n")[:_SAMPLED_CHARACTERS] for line in _lines(text) if not line.isspace())
    lines = list(islice(filled, 2 * MAX_TITLE_ROWS))
    with_commas = [line for line in lines if "," in line]
    if with_commas[:1] != ["0,1"] and with_commas and all(map(_DECIMAL_COMMA.fullmatch, with_commas)):
        return ONE_COLUMN
    scores = {separator: _score(lines, separator) for separator in "\t;|,"}
    best = max(scores, key=scores.__getitem__)
    alone = sum(is_value(line.strip('"')) for line in lines)
    if scores[best] > 0 and 2 * scores[best] >= alone:
        return best
    if not alone and (present := [separator for separator in scores if lines and separator in lines[0]]):
        return present[0]
    for sign in ":=":
        if lines and all(
            re.fullmatch(rf"[^{sign}]*[A-Za-z][^{sign}]*{sign} *[-+]?[\d.]+%?", line) for line in lines
        ):
            return sign
    return " " if _score(lines, " ") > 0 and 2 * alone < len(lines) - 1 else ONE_COLUMN


def _score(lines: list[str], separator: str) -> int:
    score = 0
    for line in lines:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        if len(cells) > 1:
            values = sum(map(is_value, cells))
            score += 0 if any(map(_STRONG_SEPARATOR.search, cells)) and values < 2 else values
    return score


def _lines(text: str) -> Iterator[str]:
    """`StringIO` holds four bytes a character, so it gets a piece at a time."""

    def pieces() -> Iterator[Iterable[str]]:
        start = 0
        while start < len(text):
            end = text.find("\n", start + _PIECE) + 1 or len(text)
            yield io.StringIO(text[start:end])
            start = end

    return chain.from_iterable(pieces())


def _split(text: str, separator: str, name: str) -> Iterator[Row]:
    lines = _lines(text)
    if separator == " ":
        lines = (line.strip().replace("# ", "#", 1) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            following = reader.line_num + 1
            if following > line + 1 and _swallows_rows(cells, separator):
                raise csv.Error
            yield line, cells
            line = following
    except csv.Error:
        raise BadInput(
            f"{name} line {line}: a quote is never closed, or a cell is far too long. Mend that line."
        ) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a quoted cell that runs over several lines holds what were meant as rows."""
    later_lines = (line for cell in cells for line in cell.split("\n")[1:])
    return any(any(map(is_value, line.split(separator))) for line in later_lines)


def cell_text(value: object) -> str:
    """A value of a workbook or a program as text. A float gives short text that reads back as it."""
    if value is None:
        return ""
    if isinstance(value, float):
        return unmistakable(str(value).removesuffix(".0"))
    return str(value).replace("\0", "")
