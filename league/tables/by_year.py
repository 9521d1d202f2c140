"""Returns that are laid out by the calendar: a row for each year, or columns of years and months."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from league.errors import BadInput
from league.tables import words
from league.tables.choice import chosen, named
from league.tables.date_cells import is_time, parse_date
from league.tables.grid import JOINT, Grid, quote, quote_some
from league.tables.header import is_year
from league.tables.types import Reading

_MONTHS = 12
_FEWEST_NAMED = 3
_PERIOD = re.compile(r"(\d{4})[- ]?Q([1-4])|\d{4}-\d\d-\d\d/(\d{4}-\d\d-\d\d)", re.A)
"""A quarter or a week, as pandas writes it."""


def dated(grid: Grid, reading: Reading) -> Grid:
    """The same table with a column of dates at the left, if it goes by years or other periods."""
    given = chosen(grid, reading, "time")
    first = given[0] if given else 0
    if isinstance(grid.columns[first], str) and any(map(_PERIOD.fullmatch, grid.sample(first)[:1])):
        return _with_dates(grid, [first], map(_last_day, grid.cells(first)))
    # A column that the user calls a track is no month.
    months = {} if named(reading) else _month_columns(grid)
    years = [c for c in given[:1] or range(len(grid.names)) if _holds_years(grid, c, bool(given or months))]
    if not years:
        if not given and not named(reading):
            _refuse_times_across(grid, months)
        return grid
    year, others = years[0], len(grid.names) - 1
    if months:
        return _unfolded(grid, year, months)
    parts = given[1:] or words.find(grid.names, ("month",))[:1]
    if parts and year not in parts:
        return _joined(grid, [year, *parts, *words.find(grid.names, ("day",))[:1]])
    if not given and not named(reading) and _MONTHS <= others <= _MONTHS + 2:
        raise BadInput(
            f"{grid.head}: these {others} columns may be months. If so, head them 1 to 12. If each is a track"
            f" of yearly returns, say so with --column {quote(f'time={grid.names[year]}')}."
        )
    is_long = any(map(grid.holds_text, range(len(grid.names))))
    return _joined(grid, [year]) if is_long or len(set(grid.cells(year))) == len(grid.lines) else grid


def _holds_years(grid: Grid, column: int, is_expected: bool) -> bool:
    label = words.word(grid.names[column])
    is_called = is_expected or label in ("year", "years", "yr")
    # The row numbers of a slice of a long table could pass for years.
    may_be = label in words.TIME or (column == 0 and len(grid.names) > _MONTHS)
    if not is_called and (not may_be or label in ("", "t", *words.ROW_NUMBER)):
        return False
    sample = grid.sample(column) if is_called else grid.cells(column)
    return sum(map(is_year, sample)) > (len(sample) / 2 if is_called else len(sample) - 1)


def _month(label: str) -> int | None:
    word = words.word(label)
    digits = word.removeprefix("m").rstrip("月월")
    if digits.isascii() and digits.isdigit() and not set(label) & set(".,-"):
        return int(digits) if len(digits) < 3 and 1 <= int(digits) <= _MONTHS else None
    day = None if any(map(str.isdigit, label)) else parse_date(f"{word} 2000", "dmy")
    return day.month if day else None


def _month_columns(grid: Grid) -> dict[int, int]:
    """The month of each column that has one, if most have. MAR and DEC are tickers too."""
    months = {column: month for column, label in enumerate(grid.names) if (month := _month(label))}
    are_numbers = any(char.isdigit() for column in months for char in grid.names[column])
    if are_numbers and ("0" in grid.names or "13" in grid.names):
        return {}
    fewest = max(_MONTHS if are_numbers else _FEWEST_NAMED, len(grid.names) / 2)
    return months if len(set(months.values())) == len(months) >= fewest else {}


def _refuse_times_across(grid: Grid, months: dict[int, int]) -> None:
    if any(grid.names[column].isalpha() for column in months):
        raise BadInput(f"{grid.head}: there is a column for each month, but none of years. Add one.")
    # A row of dates passes for data, so the table then seems to have no header.
    texts = (held.partition(JOINT)[0] for held in grid.columns if isinstance(held, str))
    top = grid.names if grid.has_header else list(texts)
    across = [label for label in top if is_time(label) or is_year(label)]
    if len(across) > 1 and 2 * len(across) >= len(top) and "0" not in top:
        raise BadInput(
            f"{grid.head}: the dates run across the top, from {quote(across[0])}. Turn the table, so that"
            " they run down the side."
        )


def _years(grid: Grid, column: int) -> list[str]:
    cells = [cell.strip() for cell in grid.cells(column)]
    for row, cell in enumerate(cells):
        if not is_year(cell):
            raise grid.bad_cell(row, column, "is not a year. Mend it, or remove the row.")
    return [cell[:4] for cell in cells]


def _joined(grid: Grid, parts: list[int]) -> Grid:
    """A year, or a month, is dated by its last day."""
    cells = [_years(grid, parts[0])]
    for column in parts[1:]:
        if grid.holds_times(column) or not all(len(cell) < 3 or _month(cell) for cell in grid.sample(column)):
            return grid
        cells.append([str(_month(cell) or cell.strip()).zfill(2) for cell in grid.cells(column)])
    dates = ("-".join(each) if each[1:] else f"{each[0]}-12" for each in zip(*cells, strict=True))
    return _with_dates(grid, parts, dates)


def _last_day(cell: str) -> str:
    found = _PERIOD.fullmatch(cell.strip())
    return (found[3] or f"{found[1]}-{3 * int(found[2]):02}") if found else cell


def _with_dates(grid: Grid, parts: list[int], dates: Iterable[str]) -> Grid:
    kept = [column for column in range(len(grid.names)) if column not in parts]
    label = " and ".join(grid.names[column] for column in parts)
    return replace(
        grid,
        names=[label, *(grid.names[column] for column in kept)],
        columns=[JOINT.join(dates), *(JOINT.join(grid.cells(column)) for column in kept)],
        labels=[["", *(row[column] for column in kept)] for row in grid.labels],
        short={},
    )


def _unfolded(grid: Grid, year: int, months: dict[int, int]) -> Grid:
    steps = {later - earlier for earlier, later in pairwise(months.values())}
    if 1 - _MONTHS in steps and steps <= {1, 1 - _MONTHS}:
        raise BadInput(f"{grid.head}: each row runs into a second year. Give a row for each month, by date.")
    years = _years(grid, year)
    names = [c for c in range(len(grid.names)) if c != year and c not in months and grid.holds_text(c)][:1]
    rest = [label for c, label in enumerate(grid.names) if c not in (year, *months, *names)]
    values = [grid.cells(column) for column in months]
    columns = [
        [f"{each}-{month:02}" for each in years for month in months.values()],
        *([name for name in grid.cells(column) for _ in months] for column in names),
        [cell for row in zip(*values, strict=True) for cell in row],
    ]
    first, *_, last = (quote(grid.names[column]) for column in sorted(months, key=months.__getitem__))
    is_percent = any(words.says_percent(grid.names[column]) for column in months)
    note = f"{grid.name}: a row for each year, and a month in each column from {first} to {last}"
    return replace(
        grid,
        names=["month", *(grid.names[column] for column in names), "return (%)" if is_percent else "return"],
        columns=[JOINT.join(cells) for cells in columns],
        lines=[line for line in grid.lines for _ in months],
        labels=(),
        short={},
        notes=(*grid.notes, note + (f"; left out {quote_some(rest)}." if rest else ".")),
    )
