"""Which columns of a grid hold which asset's prices."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from league.errors import BadInput
from league.tables import words
from league.tables.grid import Grid, quote, quote_some
from league.tables.numbers import is_number
from league.tables.time_column import TimeColumns, find_times

Fields = dict[str, int]
"""The columns of `close`, and of any of `adjusted`, `open`, `high`, `low`, `volume`, `spread` and `carry`."""

_BARS = ["open", "high", "low", "close", "volume"]
_BINANCE = ["open time", *_BARS, "close time", "quote volume", "count", "taker", "taker quote", "ignore"]
_FIELD_WORDS = frozenset(
    each for group in (words.ADJUSTED, words.CLOSE, *words.FIELDS.values()) for each in group if len(each) > 1
)
_JOINED_LABEL = re.compile(r"[._ :|]")
_LONGEST_JOINED = 200
_TUPLE_LABEL = re.compile(r"\('([^']*)', '([^']*)'\)")
_VENDOR_SUFFIX = re.compile(
    r"( (Stock Price History|Historical Data)|-(1s|\d+[mhdw]|1mo)-\d{4}-\d\d(-\d\d)?|(_us)?_d"
    r"|_([MH]\d+|Daily)(_\d+_\d+)?)?( \(\d+\))?$"
)


@dataclass(frozen=True)
class Layout:
    grid: Grid
    """With labels made up, if the file had none."""
    times: TimeColumns
    assets: list[tuple[str | None, Fields]]
    """None names the lone series of a file, or every series of a long table."""
    asset_column: int | None
    description: str
    stamps_open: bool
    """Whether this is the layout of a vendor that stamps a bar with the time at which it opens."""


def price_layout(grid: Grid) -> Layout:
    times = find_times(grid)
    if times is None:
        raise BadInput(f"{grid.where(0)}: no column holds dates. Give each row its date, like 2025-03-10.")
    free = [column for column in range(len(grid.names)) if column not in times]
    stamps_open = _stamps_open(grid, times)
    if not free:
        raise BadInput(f"{grid.where(0)}: there are dates but no prices. Check that the export worked.")
    if not any(grid.names[column] for column in free):
        grid = replace(grid, names=_made_up_labels(grid, free), labels=())
    free = [column for column in free if not _is_bookkeeping(grid, column)]
    numeric = [column for column in free if not _is_remark(grid, column)]
    if grouped := _two_level(grid, numeric) or _joined_labels(grid, numeric):
        return Layout(
            grid, times, list(grouped.items()), None, "a group of columns for each asset", stamps_open
        )
    asset_column = _asset_column(grid, free, times)
    rest = [column for column in free if column != asset_column]
    if fields := _one_asset(grid, rest, is_long=asset_column is not None):
        used = quote(grid.names[fields.get("adjusted", fields["close"])] or "close")
        kind = (
            "one asset" if asset_column is None else f"long, by {quote(grid.names[asset_column] or 'asset')}"
        )
        unused = [
            grid.names[column] for column in rest if column not in fields.values() and grid.names[column]
        ]
        description = f"{kind}, prices from {used}" + (
            f", leaving out {quote_some(unused)}" if unused else ""
        )
        return Layout(grid, times, [(None, fields)], asset_column, description, stamps_open)
    if asset_column is not None or not rest or _has_bar_labels(grid, rest):
        raise BadInput(f'{grid.head}: no column is the closing price. Call that column "close".')
    if unnamed := [column for column in rest if not grid.names[column] and not grid.holds_text(column)]:
        raise BadInput(
            f"{grid.head}: column {unnamed[0] + 1} has numbers but no name. Name it, or remove it."
        )
    wide: list[tuple[str | None, Fields]] = [(grid.names[c], {"close": c}) for c in rest if grid.names[c]]
    return Layout(grid, times, wide, None, "a column for each asset", stamps_open)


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
    return grid.holds_text(column) and words.word(grid.names[column]) not in (*_FIELD_WORDS, *words.ASSET)


def _fields(grid: Grid, labels: dict[int, str], closes: tuple[str, ...] = words.CLOSE) -> Fields:
    """The fields among some columns, or none if there is no close."""
    columns, names = list(labels), list(labels.values())
    fields = {}
    for name, synonyms in {"adjusted": words.ADJUSTED, "close": closes, **words.FIELDS}.items():
        if found := words.find(names, synonyms):
            if found[1:] and words.word(names[found[0]]) == words.word(names[found[1]]):
                raise BadInput(
                    f"{grid.head}: two columns are called {quote(names[found[0]])}. Name each apart."
                )
            fields[name] = columns[found[0]]
    if "close" not in fields and "adjusted" in fields:
        fields["close"] = fields.pop("adjusted")
    if ticks := words.find(names, ("tickvol", "tickvolume")):
        # MetaTrader's spread is in points, whose size it does not give, and its volume is mostly zero.
        fields.pop("spread", None)
        fields["volume"] = columns[ticks[0]]
    return fields if "close" in fields else {}


def _grouped(grid: Grid, pairs: dict[int, tuple[str, str]]) -> dict[str | None, Fields]:
    labels: dict[str, dict[int, str]] = {}
    for column, (asset, label) in pairs.items():
        labels.setdefault(asset, {})[column] = label
    found: dict[str | None, Fields] = {asset: _fields(grid, each) for asset, each in labels.items()}
    return found if all(found) and all(found.values()) else {}


def _two_level(grid: Grid, free: list[int]) -> dict[str | None, Fields]:
    """A row of fields and a row of assets, as yfinance and pandas write, with merged cells or not."""
    rows = [_fill_merged(row, free) for row in grid.labels if any(row[column] for column in free)]
    shares = [sum(words.word(row[column]) in _FIELD_WORDS for column in free) for row in rows]
    if len(rows) < 2 or 2 * max(shares) < len(free):
        return {}
    fields = rows.pop(shares.index(max(shares)))
    raw = [row for row in grid.labels if words.word(row[0]) in words.ASSET]
    assets = _fill_merged(raw[0], free) if raw else max(rows, key=lambda row: len(set(row.values())))
    repeats = len(set(fields.values())) < len(free)
    if not raw and not repeats and grid.header_line and len(grid.labels) == 2:
        return {}
    return _grouped(grid, {column: (assets[column], fields[column]) for column in free})


def _fill_merged(row: Sequence[str], free: list[int]) -> dict[int, str]:
    filled, last = {}, ""
    for column in free:
        filled[column] = last = row[column] or last
    return filled


def _joined_labels(grid: Grid, free: list[int]) -> dict[str | None, Fields]:
    """Labels such as AAA.Close, Close_AAA or ('Close', 'AAA')."""
    pairs = {}
    for column in free:
        label = grid.names[column]
        if words.word(label) in _FIELD_WORDS or len(label) > _LONGEST_JOINED:
            return {}
        cuts = [(label[: cut.start()], label[cut.end() :]) for cut in _JOINED_LABEL.finditer(label)]
        if written := _TUPLE_LABEL.fullmatch(label):
            cuts = [(written[1], written[2])]
        both_ways = cuts + [(after, before) for before, after in reversed(cuts)]
        known = [(asset, part) for asset, part in both_ways if words.word(part) in _FIELD_WORDS]
        if known:
            pairs[column] = max(known, key=lambda pair: len(pair[1]))
        else:
            return {}
    return _grouped(grid, pairs)


def _asset_column(grid: Grid, free: list[int], times: TimeColumns) -> int | None:
    for column in words.find(grid.names, words.ASSET + words.LOOSE_ASSET, free):
        label, sample = words.word(grid.names[column]), grid.sample(column)
        if label == "currency" and len(set(grid.cells(column))) == 1:
            continue
        is_code = all(map(str.isdigit, sample)) and bool(words.find(grid.names, words.CLOSE + words.ADJUSTED))
        repeats = is_code and 1 < len(set(grid.cells(column))) < len(grid.lines)
        if not all(map(is_number, sample)) or (is_code and (label in words.ASSET or repeats)):
            return column
    texts = [column for column in free if grid.holds_text(column) and not grid.holds_times(column)]
    if len(texts) == 1 and (len(free) == 2 or words.find(grid.names, words.CLOSE + words.ADJUSTED)):
        stamps = list(zip(*(grid.cells(column) for column in times if column is not None), strict=True))
        if len(set(stamps)) < len(set(zip(stamps, grid.cells(texts[0]), strict=True))):
            return texts[0]
    return None


def _has_bar_labels(grid: Grid, columns: list[int]) -> bool:
    return all(words.find(grid.names, words.FIELDS[name], columns) for name in ("open", "high", "low"))


def _one_asset(grid: Grid, rest: list[int], *, is_long: bool) -> Fields:
    labels = {column: grid.names[column] for column in rest}
    if fields := _fields(grid, labels):
        return fields
    numeric = [column for column in rest if not grid.holds_text(column)]
    # MID, NAV and C are tickers too, so they are the close only where the rest agrees.
    if (
        is_long
        or _has_bar_labels(grid, rest)
        or (len(numeric) == 1 and not words.may_be_ticker(labels[numeric[0]]))
    ):
        fields = _fields(grid, labels, words.LOOSE_CLOSE)
    if not fields and is_long and len(numeric) == 1 and not _is_other_field(labels[numeric[0]]):
        return {"close": numeric[0]}
    return fields


def _is_other_field(label: str) -> bool:
    return words.word(label) in _FIELD_WORDS or words.word(label) in words.RETURN + words.WEIGHT
