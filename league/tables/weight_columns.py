"""Which cells of a table hold one decision's assets and weights. This does not import NumPy."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from league.config.names import fold
from league.errors import BadInput
from league.tables import words
from league.tables.choice import ROLES, VALUE, chosen, named, refuse_roles
from league.tables.grid import Grid, leaving_out, nearby, quote, quote_some
from league.tables.numbers import any_number
from league.tables.types import Reading

NO_WEIGHT = "Write one such as 0.25, or 0 for none."

_SURE_WEIGHT = ("weight", "weights", "decision", "targetweight", "allocation")
_AMOUNTS = ("position", "exposure")
"""Researchers give weights under these, and brokers give shares or money."""
NO_WEIGHTS = ("shares", "quantity", "qty", "units", "amount", "score", "rank", *words.CLOSE, *words.RETURN)
_OWN_ROLES = (VALUE, "weight", "asset", "time")


class Across(NamedTuple):
    """One row of weights, under the assets' names."""

    columns: list[int]
    note: str


class Down(NamedTuple):
    """A row for each asset."""

    asset: int
    weight: int
    ranks: list[int]
    note: str


def weight_columns(grid: Grid, reading: Reading) -> Across | Down:
    refuse_roles(grid.head, reading, (role for role in ROLES if role not in _OWN_ROLES), "weights")
    picked, by = chosen(grid, reading) + chosen(grid, reading, "weight"), chosen(grid, reading, "asset")
    every = range(len(grid.names))
    dates = chosen(grid, reading, "time") + [c for c in every if c not in picked + by and _is_date(grid, c)]
    columns = [column for column in every if column not in dates]
    _refuse_several_dates(grid, dates, columns, named(reading, "time"))
    if not (picked or by):
        _refuse_false_header(grid, columns)
    if not by and _is_across(grid, columns, picked):
        assets = picked or [c for c in columns if grid.names[c] and not _is_row_label(grid, c)]
        return Across(assets, f"one row, with a column for each asset{_unused(grid, assets)}")
    if picked[1:] or by[1:]:
        raise BadInput(
            f"{grid.head}: this has a row for each asset, so --column can name one column of weights and one"
            " of assets."
        )
    ranks = words.find(grid.names, words.RANKS)
    if ranks and tuple(words.word(grid.names[column]) for column in ranks) != words.RANKS:
        raise BadInput(f"{grid.head}: a forecast needs each of Rank1 to Rank5, once. Mend the header.")
    asset, weight = _asset_and_weight(grid, [column for column in columns if column not in ranks], by, picked)
    first, second = (quote(grid.names[c]) if grid.names[c] else f"column {c + 1}" for c in (asset, weight))
    note = f"assets from {first}, weights from {second}" + (", forecasts from the ranks" if ranks else "")
    return Down(asset, weight, ranks, note + _unused(grid, [asset, weight, *ranks]))


def _unused(grid: Grid, used: list[int]) -> str:
    taken = set(used)
    return leaving_out(label for column, label in enumerate(grid.names) if column not in taken)


def _is_date(grid: Grid, column: int) -> bool:
    return not words.find([grid.names[column]], words.ASSET + words.WEIGHT) and grid.holds_times(column)


def _refuse_several_dates(grid: Grid, dates: list[int], columns: list[int], given: list[str]) -> None:
    """Other dates, such as that of each purchase, may differ if each asset has one row."""
    labelled = dates[: len(given)] or words.find(grid.names, ("date", "round"))
    names = {*words.find(grid.names, words.ASSET + words.LOOSE_ASSET), *filter(grid.holds_text, columns)}
    is_history = bool(dates) and all(len(set(grid.cells(column))) < len(grid.lines) for column in names)
    for column in labelled or (dates[:1] if is_history and len(columns) > 1 else []):
        cells = [cell.strip() for cell in grid.cells(column)]
        if other := next((row for row, cell in enumerate(cells) if cell not in ("", cells[0])), None):
            raise grid.bad_cell(
                other,
                column,
                "differs from the first row's. Give one round's weights: the rows of one date, such as"
                " `frame.tail(1)` of a table with a column for each asset.",
            )


def _refuse_false_header(grid: Grid, columns: Sequence[int]) -> None:
    """A first row with a word for its weight passes for a header, and would put the blame on the next."""
    names = [grid.names[column] for column in columns]
    if len(names) != 2 or not all(names) or any(map(words.is_known, names)) or words.find(names, NO_WEIGHTS):
        return
    if grid.holds_text(columns[0]) and not grid.holds_text(columns[1]):
        below = f"{quote(grid.cells(columns[0])[0])} on {nearby(grid.where(0), grid.head)}"
        otherwise = (
            f"If this row names assets, write a weight for {below}."
            if len(grid.lines) == 1
            else 'If this row is a header, call the columns "asset" and "weight".'
        )
        raise BadInput(f"{grid.head}: {quote(names[1])} is not a number. {NO_WEIGHT} {otherwise}")


def _is_row_label(grid: Grid, column: int) -> bool:
    return column == 0 and words.word(grid.names[0]) in words.ASSET and grid.holds_text(0)


def _is_across(grid: Grid, columns: Sequence[int], picked: list[int]) -> bool:
    labelled = words.find(grid.names, words.ASSET + words.LOOSE_ASSET)
    # ID is a ticker too.
    has_asset = any(grid.holds_text(c) or all(map(str.isdigit, grid.sample(c))) for c in labelled)
    if not grid.has_header or (has_asset and words.find(grid.names, words.WEIGHT)):
        return False
    if any(grid.names[column] and grid.holds_text(column) for column in columns[:2]) and has_asset:
        return len(grid.lines) == 1 and words.word(grid.cells(0)[0]) in _SURE_WEIGHT
    if len(columns) == 2 and not grid.names[columns[0]] and grid.holds_text(columns[0]):
        return False
    if len(grid.lines) > 1 and not has_asset and not any(map(grid.holds_text, columns)):
        raise BadInput(
            f"{grid.where(1)}: a second row of weights, and no column of assets. Keep one row, or name the"
            ' assets with --column "asset=NAME".'
        )
    if len(picked) == 1 and any(map(grid.holds_text, columns)):
        return False
    return len(grid.lines) == 1 and not words.find(grid.names, _SURE_WEIGHT)


def _asset_and_weight(grid: Grid, columns: list[int], by: list[int], picked: list[int]) -> tuple[int, int]:
    if not grid.has_header:
        if len(columns) != 2:
            raise BadInput(
                f"{grid.where(0)}: there is no header, and the row is not an asset and a weight."
                " Write asset,weight rows with decimal points, or add a header."
            )
        first, second = columns
        return (second, first) if grid.holds_text(second) and not grid.holds_text(first) else (first, second)
    free = [column for column in columns if column not in by + picked]
    assets = by or words.find(grid.names, words.ASSET + words.LOOSE_ASSET, free)
    weights = picked or _likely_weight(grid, [column for column in free if column not in assets[:1]])
    if not assets and (weights or (columns and not grid.names[columns[0]])):
        assets = [column for column in free if column not in weights and grid.holds_text(column)]
    if not weights and assets and len(columns) == 2 and not words.find(grid.names, NO_WEIGHTS):
        weights = [column for column in columns if column != assets[0]]
    if not assets or not weights or assets[0] == weights[0]:
        raise BadInput(
            f'{grid.head}: {quote_some(grid.names)} is no header of weights. Call the columns "asset" and'
            ' "weight", or name them with --column "asset=NAME" and --column "NAME". A weight is a share of'
            " equity, and no count of shares."
        )
    refuse_sides(grid, weights[0])
    return assets[0], weights[0]


def _likely_weight(grid: Grid, columns: list[int]) -> list[int]:
    """The one column whose label speaks of weights, if any does."""
    known = words.find(grid.names, words.WEIGHT, columns)
    numeric = [column for column in columns if grid.names[column] and not grid.holds_text(column)]
    amounts = words.find(grid.names, _AMOUNTS, known)
    rivals = [column for column in numeric if column in known and column not in amounts]
    if rivals or amounts:
        rivals += [c for c in numeric if c not in known and "weight" in words.word(grid.names[c])]
    if amounts and not any(column in known for column in rivals):
        counts = [column for column in amounts if column in numeric]
        if counts and len(numeric) > 1 and not rivals and _exceeds_one(grid, counts[0]):
            raise BadInput(
                f"{grid.head}: {quote(grid.names[counts[0]])} may count shares or money, and a weight is a"
                f" share of equity. Name the weights with --column. It has {_labels(grid, numeric)}."
            )
        rivals = counts + rivals
    if rivals[1:]:
        first, second = (quote(grid.names[column]) for column in rivals[:2])
        raise BadInput(
            f"{grid.head}: both {first} and {second} could be the weight. Say which with --column {first} or"
            f" --column {second}."
        )
    return rivals or known[:1]


def _labels(grid: Grid, columns: list[int]) -> str:
    return quote_some([grid.names[column] for column in columns])


def _exceeds_one(grid: Grid, column: int) -> bool:
    if words.says_percent(grid.names[column]):
        return False
    numbers = map(any_number, grid.cells(column))
    return any(each and each.unit != "%" and abs(Decimal(each.text)) > 1 for each in numbers)


def refuse_sides(grid: Grid, weight: int) -> None:
    """A short position with a positive weight would be read as a long one."""
    for column in range(len(grid.names)):
        is_side = words.word(grid.names[column]) in words.SIDE and column != weight
        if is_side or {fold(cell) for cell in grid.sample(column)} == {"long", "short"}:
            for row, (side, cell) in enumerate(zip(grid.cells(column), grid.cells(weight), strict=True)):
                is_short = fold(side) in ("short", "sell", "s", "-1", "-1.0")
                number = is_short and any_number(cell)
                if number and Decimal(number.text) > 0:
                    raise grid.bad_cell(row, column, "has a positive weight. Write a short one as negative.")
