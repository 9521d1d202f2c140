"""Trades from signals, and folds in which no label's future leaks into training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from league.config.limits import MAX_ROWS
from league.errors import BadInput
from league.research.arguments import as_bad_input, integer, numbers, real
from league.tables.prices import read_prices
from league.tables.records import is_records
from league.tables.returns import read_returns, read_trades
from league.tables.time_column import time_texts
from league.tables.types import UNANSWERED, PriceTable, Reading
from scoring.v1.exact import Floats
from scoring.validation import barriers, folds


@dataclass(frozen=True, eq=False)
class CrossValidation(folds.CrossValidation):
    """The splits that `cpcv` made. It iterates over `(train, test)`, which scikit-learn takes as `cv`.

    Attributes:
        groups: The indexes of the observations in each group.
        splits: For each split: the `groups` that it tests, and the indexes of its `train` and `test`.
        repeats: How many splits test each observation, which is also the number of paths.
    """

    @as_bad_input()
    def paths(self, results: Sequence[ArrayLike]) -> Floats:
        """Join the splits' results into paths, each of which has every observation once.

        Args:
            results: For each split, one number for each observation of its `test`.

        Returns:
            An array of paths by observations.

        Raises:
            BadInput: The results do not have the splits' shapes.
        """
        return super().paths([numbers("results", result) for result in results])


@as_bad_input()
def cpcv(
    labels: object,
    *,
    groups: int = 6,
    test_groups: int = 2,
    embargo: int = 0,
    starts: object = None,
    reading: Reading = UNANSWERED,
) -> CrossValidation:
    """Combinatorial purged cross-validation: every way to test `test_groups` of `groups`.

    Training leaves out each label that overlaps a test label.

    Args:
        labels: A count of one-bar observations, trades, or each label's own last bar or time.
        groups: How many runs of consecutive observations to make, from 2 to 1,000.
        test_groups: How many of them each split tests.
        embargo: How many more observations to leave out of training after those that overlap.
        starts: Each label's first bar or time. By default a pandas Series' index, or else one label to a bar.
        reading: Answers to what a file leaves open, such as the order of its dates.

    Returns:
        The splits.

    Raises:
        BadInput: The labels cannot be read, or cannot be split in this way.
    """
    first, last = _spans(labels, starts, reading)
    sizes = (
        integer("groups", groups, 2, 1000),
        integer("test_groups", test_groups, 1),
        integer("embargo", embargo, 0),
    )
    return CrossValidation(**vars(folds.cpcv(first, last, *sizes)))


def _spans(labels: Any, starts: object, reading: Reading) -> tuple[folds.Indexes, folds.Indexes]:
    if isinstance(labels, barriers.Trades):
        return labels.spans
    if isinstance(labels, Integral):
        bars = np.arange(integer("labels", labels, 2, MAX_ROWS), dtype=np.int64)
        return bars, bars
    if isinstance(labels, str | PathLike) or hasattr(labels, "columns") or is_records(labels):
        trades = read_trades(labels, reading)
        return trades.entries.astype(np.int64), trades.exits.astype(np.int64)
    ends, timed = _instants("labels", labels)
    if starts is None and hasattr(labels, "iloc") and (timed or labels.index.dtype.kind == "i"):
        starts = labels.index
    first, starts_timed = _instants("starts", np.arange(len(ends)) if starts is None else starts)
    if timed != starts_timed:
        raise BadInput("The labels' starts and ends are not both times, or both bars. Give starts= to match.")
    return first, ends


def _instants(name: str, values: object) -> tuple[folds.Indexes, bool]:
    """As integers, and whether they were times."""
    problem = BadInput(f"{name}: give a whole bar number, or a time, for every label. Drop any without one.")
    try:
        zoned = getattr(getattr(values, "dtype", None), "tz", None) is not None
        array = np.asarray(values, dtype="datetime64[us]" if zoned else None)
        array = array.astype("datetime64[us]") if array.dtype.kind in "MOU" else array
    except (TypeError, ValueError):
        raise problem from None
    timed = array.dtype.kind == "M"
    if array.ndim != 1 or array.dtype.kind not in "Miuf" or not np.isfinite(array).all():
        raise problem
    if not timed and ((array % 1 != 0) | (np.abs(array) >= 2.0**63)).any():
        raise problem
    return array.astype(np.int64), timed


@as_bad_input()
def triple_barrier(
    prices: object,
    signals: object,
    *,
    target: object,
    stop: object,
    horizon: int,
    cost_bps: float = 0,
    overlap: bool = True,
    reading: Reading = UNANSWERED,
) -> barriers.Trades:
    """Trade each signal from its bar's close to a stop, a target or a horizon, whichever comes first.

    A bar that reaches both the stop and the target is a stop.

    Args:
        prices: One asset's: a file or pandas object with times, closes, or rows of open, high, low and close.
        signals: For each bar, 1 to go long, -1 to go short or 0.
        target: The gain that closes a trade, as a fraction of the entry price: one, or one for each bar.
        stop: The loss that closes a trade, given like `target`.
        horizon: The most bars that a trade lasts.
        cost_bps: The cost in basis points, which is paid on entry and again on exit.
        overlap: Whether a trade may open while another is still open.
        reading: Answers to what a file leaves open, such as the order of its dates.

    Returns:
        Arrays of the trades' `entries`, `exits`, `sides`, `returns` and `barriers`. `check` and `cpcv` take
        it.

    Raises:
        BadInput: The prices cannot be read or have a gap, or another argument does not fit them.
    """
    candles, table = _candles(prices, reading)
    sides, targets, stops = (
        _by_bar(name, given, len(candles.close), table, reading)
        for name, given in (("signals", signals), ("target", target), ("stop", stop))
    )
    cost = real("cost_bps", cost_bps, 0, 9999) / 10_000
    return barriers.triple_barrier(
        candles, sides, targets, stops, integer("horizon", horizon, 1), cost, overlap
    )


def _has_times(source: Any) -> bool:
    if isinstance(source, str | PathLike | Mapping) or hasattr(source, "columns"):
        return True
    return hasattr(source, "iloc") and source.index.dtype.kind not in "iu"


def _candles(prices: object, reading: Reading) -> tuple[barriers.Candles, PriceTable | None]:
    table, columns = None, dict[str, Floats]()
    if _has_times(prices):
        table = read_prices(prices, reading)
        if len(table.assets) > 1:
            raise BadInput(f"prices: there are {len(table.assets):,} assets. Give one asset's prices.")
        kept = ("open", "high", "low") if {"high", "low"} <= table.columns.keys() else ()
        columns = {name: table.columns[name][:, 0] for name in kept if name in table.columns}
        columns["close"] = table.close[:, 0]
    elif (array := numbers("prices", prices)).ndim == 1 and len(array):
        columns["close"] = array
    elif array.shape[1:] == (4,) and len(array):
        columns = dict(zip(barriers.Candles._fields, array.T, strict=True))
    else:
        raise BadInput(
            f"prices: the shape is {array.shape}. Give closes, or rows of open, high, low and close."
        )
    for name, column in columns.items():
        if len(gaps := np.flatnonzero(~np.isfinite(column))):
            place = table.where(int(gaps[0]), 0) if table else f"prices, bar {gaps[0]}"
            raise BadInput(f"{place}: there is no {name}. Fill it in, or remove the bar.")
    close, high, low, opens = columns["close"], columns.get("high"), columns.get("low"), columns.get("open")
    return barriers.candles(close, high, low, opens), table


def _by_bar(name: str, source: Any, bars: int, prices: PriceTable | None, reading: Reading) -> Floats:
    """Joined by time where both have times, with 0 on the bars that the source leaves out."""
    if prices and _has_times(source):
        source = source.astype(np.float64) if str(getattr(source, "dtype", "")) == "bool" else source
        table = read_returns(source, replace(reading, units="fraction"), name=name)
        if len(table.names) > 1 or table.times is None:
            raise BadInput(f"{name}: give one column of numbers, with its times.")
        if len(stray := table.times[~np.isin(table.times, prices.times)]):
            raise BadInput(
                f"{name}: there is no price at {time_texts(stray[:1], table.clock)[0]}. Add that bar."
            )
        values = np.zeros(bars)
        values[np.searchsorted(prices.times, table.times)] = table.values[:, 0]
        return values
    given = numbers(name, source)
    if given.shape not in ((), (bars,)):
        raise BadInput(
            f"{name}: the shape is {given.shape}. Give one number, or one for each of {bars:,} bars."
        )
    return np.broadcast_to(given, (bars,))
