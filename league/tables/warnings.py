"""What looks wrong in tables that were read rightly. A warning never stops anything."""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

import numpy as np

from league.config.limits import MAX_WARNINGS
from league.config.names import fold
from league.config.times import DAY
from league.tables.columns import Floats, Indexes
from league.tables.grid import quote
from league.tables.time_column import time_texts
from league.tables.types import Holding, PriceTable

STALE_BARS = 5
JUMP = 1.45
"""A price that is multiplied or divided by this in one bar. A three-for-two split is just beyond it."""
CHANGED_RETURN = 1e-4
"""One basis point, beyond what the rounding of the prices explains."""

_SPLITS = (1.5, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50, 100, 1000)
_NEAR_SPLIT = 0.05
_LONG_BREAK = 5 * DAY
_ROUNDED_SUM = 1e-4
_COARSE = 0.1
"""Rounding that is this share of a bar's usual move can shift a Sharpe ratio."""

LazyWarning = Callable[[], str]
"""A warning that is only worded if it is shown: finding a row's line takes a search."""


def price_warnings(
    table: PriceTable, may_lack: Container[int] = (), whole: Collection[int] = ()
) -> tuple[str, ...]:
    """At most one warning of each kind for each asset, and at most `MAX_WARNINGS` and a count of the rest.

    `may_lack` are the columns that need have no price at all. `whole` are those whose gaps are all holidays.
    """
    priced = [
        (column, rows)
        for column, close in enumerate(table.close.T)
        if len(rows := np.flatnonzero(~np.isnan(close))) or column not in may_lack
    ]
    kinds = [
        [found for column, rows in priced for found in check(table, column, rows)]
        for check in (_not_positive, _jumps, _stale)
    ]
    kinds.append(
        [found for column, rows in priced if column not in whole for found in _gaps(table, column, rows)]
    )
    # The kinds take turns, so that a hundred gaps do not hide one split.
    findings = [found for turn in zip_longest(*kinds) for found in turn if found]
    return bounded(chain(table.doubts, () if whole else _breaks(table)), findings)


def history_changes(earlier: PriceTable, table: PriceTable) -> tuple[str, ...]:
    """The assets whose returns differ between times that both tables price.

    Vendors rescale all of an asset's adjusted history after a dividend, which changes no return.
    """
    _, old_rows, rows = np.intersect1d(earlier.times, table.times, assume_unique=True, return_indices=True)
    old_columns = {fold(asset): column for column, asset in enumerate(earlier.assets)}
    findings: list[LazyWarning] = []
    for column, asset in enumerate(table.assets):
        if fold(asset) in old_columns:
            findings += _changes(table, column, rows, earlier.close[old_rows, old_columns[fold(asset)]])
    return bounded((), findings)


def weights_warnings(holdings: Sequence[Holding]) -> tuple[str, ...]:
    found = [
        f"{each.where}: the forecast for {quote(each.asset)} should be five probabilities that sum to 1."
        for each in holdings
        if each.forecast
        and (min(each.forecast) < 0 or abs(sum(map(float, each.forecast)) - 1) > _ROUNDED_SUM)
    ]
    gross = sum(float(abs(each.weight)) for each in holdings)
    if not gross:
        found.insert(0, "No asset has any weight, so this holds only cash.")
    elif gross > 1 + _ROUNDED_SUM:
        found.insert(0, f"The gross weight is {gross:g}, which borrows. Check that the mandate allows it.")
    return bounded(found, [])


def bounded(worded: Iterable[str], findings: list[LazyWarning]) -> tuple[str, ...]:
    first = list(worded)
    shown = tuple(islice(chain(first, (finding() for finding in findings)), MAX_WARNINGS))
    hidden = len(first) + len(findings) - len(shown)
    return (*shown, f"And {hidden:,} more warnings.") if hidden else shown


def _when(table: PriceTable, row: int) -> str:
    return time_texts(table.times[row : row + 1], table.clock)[0]


def _finding(table: PriceTable, row: int, column: int, text: str, count: int = 1) -> LazyWarning:
    more = f" There {'is 1' if count == 2 else f'are {count - 1:,}'} more like it." if count > 1 else ""
    return lambda: f"{table.where(row, column)}: {quote(table.assets[column])} {text}{more}"


def _not_positive(table: PriceTable, column: int, rows: Indexes) -> Iterator[LazyWarning]:
    if len(bad := rows[table.close[rows, column] <= 0]):
        price, when = table.close[bad[0], column], _when(table, bad[0])
        text = f"is {price:g} on {when}. A price at or below zero cannot be scored."
        yield _finding(table, bad[0], column, text, len(bad))


def _jumps(table: PriceTable, column: int, rows: Indexes) -> Iterator[LazyWarning]:
    rows = rows[table.close[rows, column] > 0]
    prices = table.close[rows, column]
    sizes = np.abs(np.diff(np.log(prices)))
    if count := int((sizes >= np.log(JUMP)).sum()):
        step = int(sizes.argmax())
        before, after = prices[step], prices[step + 1]
        near = [split for split in _SPLITS if abs(sizes[step] - np.log(split)) < _NEAR_SPLIT]
        cause = "Check that it is real."
        if near:
            ratio = f"{near[0]:g}-for-1" if after < before else f"1-for-{near[0]:g}"
            cause = f"If that is a {ratio} split, use adjusted prices."
        text = f"moves from {before:g} to {after:g} on {_when(table, rows[step + 1])}. {cause}"
        yield _finding(table, rows[step + 1], column, text, count)


def _stale(table: PriceTable, column: int, rows: Indexes) -> Iterator[LazyWarning]:
    prices = table.close[rows, column]
    starts = np.flatnonzero(np.concatenate(([True], prices[1:] != prices[:-1], [True])))
    lengths = np.diff(starts)
    if count := int((lengths >= STALE_BARS).sum()):
        first = starts[lengths.argmax()]
        text = f"stays at {prices[first]:g} for {lengths.max():,} bars from {_when(table, rows[first])}."
        yield _finding(table, rows[first], column, f"{text} It may be stale.", count)


def _gaps(table: PriceTable, column: int, rows: Indexes) -> Iterator[LazyWarning]:
    bars = len(table.times)
    if not len(rows):
        yield lambda: f"{quote(table.assets[column])} has no prices."
    elif len(rows) < bars:
        edges = np.concatenate(([-1], rows, [bars]))
        longest = int(np.diff(edges).argmax())
        first, last = edges[longest] + 1, edges[longest + 1] - 1
        span = (
            f"on {_when(table, first)}" if first == last else f"{_when(table, first)} to {_when(table, last)}"
        )
        text = f"has no price for {bars - len(rows):,} of {bars:,} bars. The longest gap is {span}."
        yield _finding(table, first, column, text)


def long_breaks(table: PriceTable) -> Indexes:
    """The rows that are followed by a stretch with no rows at all, well beyond a long weekend."""
    steps = np.diff(table.times).astype(np.int64)
    return np.flatnonzero(steps > max(_LONG_BREAK, 1.9 * np.median(steps)) if len(steps) > 1 else [])


def _breaks(table: PriceTable) -> Iterator[str]:
    if len(long_breaks(table)):
        row = int(np.diff(table.times).argmax())
        span = f"{_when(table, row)} and {_when(table, row + 1)}"
        yield f"{table.where(row + 1, 0)}: there are no prices between {span}. Check for missing rows."


def _changes(table: PriceTable, column: int, rows: Indexes, released: Floats) -> Iterator[LazyWarning]:
    both = (released > 0) & (table.close[rows, column] > 0)
    if both.sum() < 2:
        return
    rows, old, new = rows[both], released[both], table.close[rows[both], column]
    old_growth, new_growth = old[1:] / old[:-1], new[1:] / new[:-1]
    # Prices that were rescaled were also rounded afresh. Those that were not must simply agree.
    is_rescaled = (old != new).mean() > 0.5
    noise = half_step(old) / old + half_step(new) / new if is_rescaled else np.zeros(len(old))
    gaps = np.abs(new_growth / old_growth - 1) - noise[1:] - noise[:-1]
    if count := int((gaps > CHANGED_RETURN).sum()):
        step = int(gaps.argmax())
        text = (
            f"returns {new_growth[step] - 1:.3%} to {_when(table, rows[step + 1])},"
            f" but {old_growth[step] - 1:.3%} was released. If the release was wrong, use `league correct`."
        )
        yield _finding(table, rows[step + 1], column, text, count)


def half_step(prices: Floats) -> float:
    """Half of the last decimal place that any of the prices uses, taken as two places at least."""
    places = (each for each in range(2, 9) if np.allclose(prices, np.round(prices, each), rtol=1e-12, atol=0))
    return 0.5 * 10.0 ** -next(places, 12)


def is_coarse(prices: Floats, moves: Floats) -> bool:
    """Whether one asset's prices are rounded enough to move a result. `moves` are its log returns."""
    return len(moves) > 1 and bool(half_step(prices) / np.median(prices) > _COARSE * moves.std() > 0)
