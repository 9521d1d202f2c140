"""Tell a table's titles, header and footer from its data.

A row that might be data is always kept as data, so that a slip in it is refused and never skipped.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

from league.config.names import is_comment, tidy
from league.tables import words
from league.tables.date_cells import is_day_number, is_time
from league.tables.numbers import is_number
from league.tables.rows import Row, is_value

_RULE = re.compile(r"[\s:+|=-]*(---|===)[\s:+|=-]*|(```|~~~)\w*")
_UNIT = re.compile(r"[(\[].*[)\]]|[%$€£-]|units?|percent|fraction|decimal|text|number|USD|EUR|", re.I)
_MISTYPED_NUMBER = re.compile(r"[-+]?\d+[.,]\S*\d|[-+]?inf(inity)?|#.*[!?]", re.I)
_PROSE = re.compile(r".*(:|\w \S+ \w)")
_YEAR = re.compile(r"(18|19|20)\d\d([.,]0)?", re.A)
_MONTHS = list(range(1, 13))
_COLUMNS_JUDGED = 16


@dataclass(frozen=True)
class Head:
    start: int
    """The index of the first row of data."""
    names: list[str]
    """Empty where the table has no header."""
    labels: list[list[str]]
    """Every row of the header, `names` among them."""
    line: int | None
    time_column: int | None


def is_blank(cells: list[str]) -> bool:
    joined = "".join(cells).strip()
    return not joined or bool(_RULE.fullmatch(joined))


def is_year(cell: str) -> bool:
    return bool(_YEAR.fullmatch(cell.strip()))


def is_footer(cells: list[str], time_column: int | None) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    if filled[0][0].isdigit():
        return False
    if time_column is None:
        return len(filled) == 1 and bool(_PROSE.match(filled[0])) and not is_number(filled[0].split()[-1])
    if _is_when(_cell(cells, time_column)):
        return False
    is_labelled = words.word(filled[0]) in words.SUMMARY or ": " in filled[0] or filled[0].endswith(":")
    return is_labelled or not any(map(is_number, filled))


def find_head(top: list[Row]) -> Head | None:
    """The head of a table, from its first rows that are not blank. None if they hold no data."""
    rows = [[cell.strip() for cell in cells] for _, cells in top]
    time_column = _time_column(rows)
    anchor = _first_data(top, rows, time_column)
    if anchor is None:
        return None
    used = {column for row in rows[anchor:] if _has_number(row) for column, cell in enumerate(row) if cell}
    start = anchor
    while start and not _is_label(rows[start - 1], time_column):
        start -= 1
    stack = _label_rows(top, rows, start, time_column)
    candidates = [index for index in stack if _names_columns(rows[index], used)]
    if not candidates:
        return Head(start, [], [], None, time_column)
    best = max(candidates, key=lambda index: (_merit(rows[index], used, time_column), index))
    start = best + 1
    while start < anchor and _is_subheader(rows[start], time_column):
        start += 1
    names = [tidy(name) for name in (rows[best][0].lstrip("# "), *rows[best][1:])]
    return Head(start, names, [rows[index] for index in stack if index < start], top[best][0], time_column)


def _cell(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def _has_number(row: list[str], beside: int | None = None) -> bool:
    return any(is_number(cell) for column, cell in enumerate(row) if cell and column != beside)


def _is_when(cell: str) -> bool:
    return is_time(cell) or is_day_number(cell)


def _time_column(rows: list[list[str]]) -> int | None:
    """The column in which most rows of numbers have a time. In a wide table, it is at either side."""
    numeric = [row for row in rows if _has_number(row)]
    width = max(map(len, numeric), default=0)
    dated = []
    for column in (column for column in range(width) if column < _COLUMNS_JUDGED or column == width - 1):
        is_labelled = any(words.word(_cell(row, column)) in words.TIME for row in rows)
        timed = [row for row in numeric if (_is_when if is_labelled else is_time)(_cell(row, column))]
        if 2 * sum(_has_number(row, beside=column) for row in timed) >= len(numeric):
            # A volume can pass for a Unix time, so a label or a date that is no number comes first.
            dated.append((not is_labelled, is_number(timed[0][column]), column))
    return min(dated)[-1] if dated else None


def _first_data(top: list[Row], rows: list[list[str]], time_column: int | None) -> int | None:
    """The first row that is surely data."""
    live = [index for index, row in enumerate(rows) if not is_comment(row)]
    if time_column is not None:
        dated = (index for index in live if _is_when(_cell(rows[index], time_column)))
        return next((index for index in dated if _has_number(rows[index], beside=time_column)), None)
    numeric = [index for index in live if _has_number(rows[index]) and not _is_numbering(rows[index])]
    if not numeric:
        # What follows a plain header is data even without a number, so that the word in its place is named.
        headed = (below for above, below in pairwise(live) if sum(map(words.is_known, rows[above])) > 1)
        return next((index for index in live if any(map(is_value, rows[index]))), next(headed, None))
    # Details such as `Rows,20` may stand above the header, if an empty line sets them apart.
    for index in live:
        row, is_apart = rows[index], index > 0 and top[index][0] > top[index - 1][0] + 1
        if is_apart and index < numeric[-1] and _is_label(row, None) and sum(map(bool, row)) > 1:
            return next(later for later in numeric if later > index)
        if sum(map(bool, row)) > 2 or is_value(row[0]) or sum(map(words.is_known, row)) > 1:
            break
    return numeric[0]


def _is_numbering(row: list[str]) -> bool:
    """pandas heads columns that have no names 0, 1, 2, after a cell for the index.

    A calendar heads them with the numbers of months or of years.
    """
    counted = [int(cell) for cell in row[1:] if cell.isascii() and cell.isdigit() and len(cell) < 5]
    if counted and not is_value(row[0]) and sum(map(is_number, row)) == len(counted):
        steps = {later - earlier for earlier, later in pairwise(counted)}
        are_years = all(is_year(str(each)) for each in counted) and steps in ({1}, {-1})
        if counted == _MONTHS or (are_years and words.word(row[0]) in ("", "month")):
            return True
    heads_index = not row[0] or words.word(row[0]) in ("date", "period", "week", "month", "quarter", "year")
    numbers = row[1:] if heads_index else row
    return len(row) > 1 and numbers == [str(column) for column in range(len(numbers))]


def _is_label(row: list[str], time_column: int | None) -> bool:
    if is_comment(row) or _is_numbering(row):
        return True
    if time_column is None:
        return not any(is_value(cell) or _MISTYPED_NUMBER.fullmatch(cell) for cell in row)
    when = _cell(row, time_column)
    return not is_time(when) and not (when[:1].isdigit() and _has_number(row, beside=time_column))


def _label_rows(top: list[Row], rows: list[list[str]], end: int, time_column: int | None) -> list[int]:
    """The rows of labels just above `end`, up to the empty line that sets titles apart."""
    found: list[int] = []
    for index in reversed(range(end)):
        is_apart = bool(found) and top[index][0] + 1 < top[found[0]][0]
        is_named = any(any(map(words.is_known, rows[i])) and sum(map(bool, rows[i])) > 1 for i in found)
        if not _is_label(rows[index], time_column) or (is_apart and is_named):
            break
        found.insert(0, index)
    # A comment is the header only for want of another, as `numpy.savetxt` writes it.
    plain = [index for index in found if not is_comment(rows[index]) or rows[index][0] == "#"]
    return plain or [index for index in found[-1:] if not _has_number(rows[index])]


def _names_columns(row: list[str], used: set[int]) -> bool:
    named = [column for column in used if _cell(row, column)]
    return len(named) > 1 or (len(used) <= 2 and named == [max(used, default=0)]) or not used


def _merit(row: list[str], used: set[int], time_column: int | None) -> tuple[bool, bool, int, int]:
    named = [row[column] for column in used if _cell(row, column)]
    has_time = time_column is not None and words.word(_cell(row, time_column)) in words.TIME
    distinct = {cell for cell in named if not _UNIT.fullmatch(cell)}
    return len(named) >= len(used) - 1, has_time, sum(map(words.is_known, distinct)), len(distinct)


def _is_subheader(row: list[str], time_column: int | None) -> bool:
    """Whether a row under the header holds units or tickers, and so no data."""
    if time_column is None or is_comment(row):
        # A currency at the left is an asset.
        return is_comment(row) or (all(map(_UNIT.fullmatch, row)) and not words.may_be_ticker(row[0]))
    is_named = words.is_known(_cell(row, time_column))
    return _is_label(row, time_column) and (is_named or not _has_number(row))
