"""Which columns of a grid hold which asset's prices."""

import re
from dataclasses import dataclass, replace

from league.errors import BadInput
from league.tables import words
from league.tables.choice import chosen, named
from league.tables.grid import Grid, leaving_out, quote, quote_some
from league.tables.numbers import is_number
from league.tables.price_fields import FIELD_WORDS, Fields, Given, describe, find_fields, given_fields
from league.tables.price_groups import find_groups
from league.tables.time_column import TimeColumns, find_times
from league.tables.types import Reading

Assets = list[tuple[str | None, Fields]]

_BARS = ["open", "high", "low", "close", "volume"]
_BINANCE = ["open time", *_BARS, "close time", "quote volume", "count", "taker", "taker quote", "ignore"]
_VENDOR_SUFFIX = re.compile(
    r"( (Stock Price History|Historical Data)|-(1s|\d+[mhdw]|1mo)-\d{4}-\d\d(-\d\d)?|(_us)?_d"
    r"|_([MH]\d+|Daily)(_\d+_\d+)?)?( \(\d+\))?$"
)


@dataclass(frozen=True)
class Layout:
    grid: Grid
    """With labels made up, if the file had none."""
    times: TimeColumns
    assets: Assets
    """None names the lone series of a file, or every series of a long table."""
    asset_columns: list[int]
    """Those that name each row's asset, if the table is long."""
    description: str
    stamps_open: bool
    """Whether this is the layout of a vendor that stamps a bar with the time at which it opens."""


def price_layout(grid: Grid, reading: Reading) -> Layout:
    times = find_times(grid, reading)
    if times is None:
        raise BadInput(
            f"{grid.where(0)}: no column holds dates. Give each row its date, like 2025-03-10, or name their"
            ' column with --column "time=NAME".'
        )
    free = [column for column in range(len(grid.names)) if column not in times]
    stamps_open = _stamps_open(grid, times)
    if not free:
        raise BadInput(f"{grid.where(0)}: there are dates but no prices. Check that the export worked.")
    if not any(grid.names[column] for column in free):
        grid = replace(grid, names=_made_up_labels(grid, free), labels=())
    given, by = given_fields(grid, reading), chosen(grid, reading, "asset")
    free = [column for column in free if not _is_bookkeeping(grid, column)]
    if not by and (grouped := _grouped(grid, free, given, named(reading))):
        return Layout(grid, times, grouped[0], [], grouped[1], stamps_open)
    picked = chosen(grid, reading)
    by = by or _asset_column(grid, [column for column in free if column not in picked], times, bool(picked))
    rest = [column for column in free if column not in by]
    if picked[1:] and (by or given):
        raise BadInput(
            f"{grid.head}: --column names {len(picked)} columns of prices, and an asset has one. Name one."
        )
    if not picked[1:] and (fields := _one_asset(grid, rest, given, is_long=bool(by))):
        labels = " and ".join(quote(grid.names[column] or "asset") for column in by)
        kind = f"long, by {labels}" if by else "one asset"
        how = f"{kind}, {describe(fields, dict(enumerate(grid.names)))}"
        return Layout(
            grid, times, [(None, fields)], by, how + _unused(grid, rest, {*fields.values()}), stamps_open
        )
    if not picked and (by or given or not rest or _has_bar_labels(grid, rest)):
        numeric = [grid.names[column] for column in rest if not grid.holds_text(column)]
        choices = f" It has {quote_some(numeric)}." if numeric else ""
        raise BadInput(f"{grid.head}: no column is the closing price. Name it with --column.{choices}")
    return Layout(grid, times, *_wide(grid, rest, picked), stamps_open)


def _wide(grid: Grid, rest: list[int], picked: list[int]) -> tuple[Assets, list[int], str]:
    columns = picked or rest
    if unnamed := [column for column in columns if not grid.names[column] and not grid.holds_text(column)]:
        raise BadInput(
            f"{grid.head}: column {unnamed[0] + 1} has numbers but no name. Name it, or remove it."
        )
    if stray := [column for column in picked if column not in rest]:
        raise BadInput(f"{grid.head}: --column names {quote(grid.names[stray[0]])}, which holds no prices.")
    assets: Assets = [(grid.names[column], {"close": column}) for column in columns if grid.names[column]]
    return assets, [], f"a column for each asset{_unused(grid, rest, set(columns))}"


def _unused(grid: Grid, columns: list[int], used: set[int]) -> str:
    return leaving_out(grid.names[column] for column in columns if column not in used)


def _grouped(grid: Grid, free: list[int], given: Given, bare: list[str]) -> tuple[Assets, str] | None:
    """A bare name in `--column` picks an asset if it is one's name, and otherwise the field of the prices."""
    numeric = [column for column in free if not _is_remark(grid, column)]
    roles = {field: label for field, label in given.items() if field != "close"}
    groups = find_groups(grid, numeric, [*roles.values(), *bare])
    if not groups:
        return None
    by_name = {asset.casefold(): asset for asset in groups}
    kept = [by_name[name.casefold()] for name in bare if name.casefold() in by_name] or list(groups)
    closes = [name for name in dict.fromkeys(bare) if name.casefold() not in by_name]
    if closes[1:]:
        raise BadInput(
            f"{grid.head}: --column names {quote_some(closes)}, which are no assets. Name one field for the"
            " prices, and any of the assets."
        )
    roles |= {"close": closes[0]} if closes else {}
    found = {asset: find_fields(grid, groups[asset], roles) for asset in kept}
    if not all(found.values()):
        return None
    ways = dict.fromkeys(describe(fields, groups[asset]) for asset, fields in found.items())
    how = f"a group of columns for each asset, {', or '.join(list(ways)[:3])}"
    return list(found.items()), how + leaving_out(asset for asset in groups if asset not in found)


def asset_of_file(stem: str) -> str:
    """The asset in a file's name, without what a vendor or a browser adds."""
    return _VENDOR_SUFFIX.sub("", stem, count=1).strip() or stem


def _stamps_open(grid: Grid, times: TimeColumns) -> bool:
    """MetaTrader, yfinance, and any table that says so."""
    labels = {words.word(label) for row in (grid.names, *grid.labels) for label in row}
    is_metatrader = "tickvol" in labels or "tickvolume" in labels
    is_old_metatrader = not grid.has_header and times == (0, 1) and "." in grid.sample(0)[0]
    is_yfinance = "stocksplits" in labels or (len(grid.labels) > 1 and {"price", "ticker"} <= labels)
    says_so = words.word(grid.names[times.date]) in words.OPEN_TIME
    return is_metatrader or is_old_metatrader or is_yfinance or says_so


def _made_up_labels(grid: Grid, free: list[int]) -> list[str]:
    numeric = [column for column in free if not grid.holds_text(column)]
    texts = [column for column in free if column not in numeric]
    names = list(grid.names)
    if len(numeric) > 1 and is_row_numbers(grid, numeric[0]):
        numeric = numeric[1:]
    if len(names) == len(_BINANCE) and grid.holds_times(_BINANCE.index("close time")):
        return _BINANCE
    if len(texts) > 1 or not (len(numeric) == 1 or (4 <= len(numeric) <= 7 and _are_bars(grid, numeric[:4]))):
        raise BadInput(f"{grid.where(0)}: no header says what the columns are. Add one, like date,AAA,BBB.")
    labelled = zip(
        [*texts, *numeric], ["asset"] * len(texts) + (_BARS if numeric[1:] else ["close"]), strict=False
    )
    for column, label in labelled:
        names[column] = label
    return names


def _are_bars(grid: Grid, columns: list[int]) -> bool:
    """Whether four columns with no labels behave as open, high, low and close."""
    try:
        bars = list(zip(*(map(float, grid.sample(column)) for column in columns), strict=True))
    except ValueError:
        return False
    return all(low <= min(first, last) and max(first, last) <= high for first, high, low, last in bars)


def is_row_numbers(grid: Grid, column: int) -> bool:
    sample = grid.sample(column)
    are_integers = bool(sample) and all(
        cell.isascii() and cell.isdigit() and len(cell) < 9 for cell in sample
    )
    label = grid.names[column]
    if not words.word(label):
        return are_integers and column == 0
    return (
        are_integers and words.word(label) in words.ROW_NUMBER and sample[0] in "01" and len(set(sample)) > 1
    )


def _is_bookkeeping(grid: Grid, column: int) -> bool:
    if words.word(grid.names[column]) in words.TIME + words.OPEN_TIME + words.CLOSE_TIME:
        return grid.holds_times(column)
    sample = grid.sample(column) if column == 0 else []
    return len(set(sample)) == len(sample) > 0 and is_row_numbers(grid, column)


def _is_remark(grid: Grid, column: int) -> bool:
    return grid.holds_text(column) and words.word(grid.names[column]) not in (*FIELD_WORDS, *words.ASSET)


def _asset_column(grid: Grid, free: list[int], times: TimeColumns, is_picked: bool) -> list[int]:
    has_close = is_picked or bool(words.find(grid.names, words.CLOSE + words.ADJUSTED))
    for column in words.find(grid.names, words.ASSET + words.LOOSE_ASSET, free):
        label, sample = words.word(grid.names[column]), grid.sample(column)
        if label == "currency" and len(set(grid.cells(column))) == 1:
            continue
        is_code = all(map(str.isdigit, sample)) and has_close
        repeats = is_code and 1 < len(set(grid.cells(column))) < len(grid.lines)
        if not all(map(is_number, sample)) or (is_code and (label in words.ASSET or repeats)):
            return [column]
    texts = [column for column in free if grid.holds_text(column) and not grid.holds_times(column)]
    if len(texts) == 1 and (len(free) == 2 or has_close):
        stamps = list(zip(*(grid.cells(column) for column in times if column is not None), strict=True))
        if len(set(stamps)) < len(set(zip(stamps, grid.cells(texts[0]), strict=True))):
            return texts
    return []


def _has_bar_labels(grid: Grid, columns: list[int]) -> bool:
    return all(words.find(grid.names, words.FIELDS[name], columns) for name in ("open", "high", "low"))


def _one_asset(grid: Grid, rest: list[int], given: Given, *, is_long: bool) -> Fields:
    labels = {column: grid.names[column] for column in rest}
    is_bars = is_long or bool(given.keys() - {"close"}) or _has_bar_labels(grid, rest)
    if "close" in given:
        # Where nothing speaks of one asset's fields, the name picks one of several assets.
        is_field = words.find(grid.names, (*FIELD_WORDS, *words.LOOSE_CLOSE), rest)
        is_one = is_bars or any(not words.may_be_ticker(labels[column]) for column in is_field)
        return find_fields(grid, labels, given) if is_one or words.find(grid.names, words.CLOSE, rest) else {}
    if fields := find_fields(grid, labels, given):
        return fields
    numeric = [column for column in rest if not grid.holds_text(column)]
    # MID, NAV and C are tickers too, so they are the close only where the rest agrees.
    if is_bars or (len(numeric) == 1 and not words.may_be_ticker(labels[numeric[0]])):
        fields = find_fields(grid, labels, given, words.LOOSE_CLOSE)
    if not (fields or given) and is_long and len(numeric) == 1 and not _is_other_field(labels[numeric[0]]):
        return {"close": numeric[0]}
    return fields


def _is_other_field(label: str) -> bool:
    return words.word(label) in FIELD_WORDS or words.word(label) in words.RETURN + words.WEIGHT
