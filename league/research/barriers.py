"""Trades from signals, each of which ends at a target, a stop or a horizon."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from league.errors import BadInput
from league.research.arguments import as_bad_input, integer, numbers, real
from league.tables.prices import read_prices
from league.tables.returns import read_returns
from league.tables.time_column import time_texts
from league.tables.types import UNANSWERED, Clock, PriceTable, Reading
from league.views.board import import_pandas
from scoring.v1.exact import Floats
from scoring.validation import barriers


@dataclass(frozen=True, eq=False)
class Trades(barriers.Trades):
    """What `triple_barrier` made. Each array has an element for each trade, in order of entry.

    Attributes:
        entries: The bar at whose close it opened, counted from 0.
        exits: The bar in which it closed.
        sides: 1 for long, and -1 for short.
        moves: The asset's own return from entry to exit.
        returns: Its side times that move, less costs.
        barriers: "stop", "target", "horizon", or "end" where the prices ran out first.
    """

    _times: NDArray[np.datetime64] | None = field(default=None, repr=False)
    _clock: Clock | None = field(default=None, repr=False)
    _zone: tzinfo | None = field(default=None, repr=False)

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each trade, and `entry_time` and `exit_time` if the prices had any."""
        pandas = import_pandas()
        columns: dict[str, Any] = {}
        if self._times is not None:
            times = pandas.DatetimeIndex(self._times)
            if self._clock == "utc":
                times = times.tz_localize("UTC").tz_convert(self._zone or "UTC")
            elif self._zone is not None:
                times = times.tz_localize(self._zone)
            columns = {"entry_time": times[self.entries], "exit_time": times[self.exits]}
        columns |= {"side": self.sides.astype(np.int64), "return": self.returns, "barrier": self.barriers}
        return pandas.DataFrame(columns | {"entry_bar": self.entries, "exit_bar": self.exits})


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
) -> Trades:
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
        it, and `to_pandas()` gives a table with their dates.

    Raises:
        BadInput: The prices cannot be read or have a gap, or another argument does not fit them.
    """
    candles, table = _candles(prices, reading)
    sides, targets, stops = (
        _by_bar(name, given, len(candles.close), table, reading)
        for name, given in (("signals", signals), ("target", target), ("stop", stop))
    )
    cost = real("cost_bps", cost_bps, 0, 9999) / 10_000
    made = barriers.triple_barrier(
        candles, sides, targets, stops, integer("horizon", horizon, 1), cost, overlap
    )
    if table is None:
        return Trades(**vars(made))
    zone = getattr(getattr(prices, "index", None), "tz", None)
    return Trades(**vars(made), _times=table.times, _clock=table.clock, _zone=zone)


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
        table = read_returns(source, replace(reading, units="fraction", column=None), name=name)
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
