"""Triple-barrier trades (Lopez de Prado 2018).

A signal opens a trade at its bar's close. The trade ends at a stop, at a target or after a horizon,
whichever comes first. A bar does not say whether its high or its low came first, so one that reaches both
barriers counts as a stop.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scoring.errors import ScoringError
from scoring.validation.folds import Indexes

if TYPE_CHECKING:
    from scoring.v1.inputs import Floats


class Candles(NamedTuple):
    """One asset's prices. With closes alone, all four are the closes, and barriers fill at a close."""

    open: Floats
    high: Floats
    low: Floats
    close: Floats


@dataclass(frozen=True, eq=False)
class Trades:
    """One element per trade, in order of entry."""

    entries: Indexes
    """The bar at whose close it opened, counted from 0."""
    exits: Indexes
    sides: Floats
    """1 for long, -1 for short."""
    moves: Floats
    """The asset's own return from entry to exit, which is what a constant long bet would have made."""
    returns: Floats
    """Side times move, less costs."""
    barriers: NDArray[np.str_]
    """`stop`, `target`, `horizon`, or `end` where the prices ran out first."""

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def spans(self) -> tuple[Indexes, Indexes]:
        """The first and the last bar whose return each trade earned."""
        return self.entries + 1, self.exits


def candles(close: Floats, high: Floats | None, low: Floats | None, opens: Floats | None) -> Candles:
    """Fills in what is missing. An unknown open is the price of the bar nearest to the close before it."""
    if (high is None) != (low is None) or (opens is not None and high is None):
        raise ScoringError("The prices are incomplete. Give close alone, with high and low, or all four.")
    high, low = close if high is None else high, close if low is None else low
    if opens is None:
        opens = np.clip(np.concatenate([close[:1], close[:-1]]), low, high)
    if len(free := np.flatnonzero(low <= 0)):
        raise ScoringError(f"Bar {free[0]} has a price at or below zero. Give prices, not returns.")
    if len(odd := np.flatnonzero((low > np.minimum(opens, close)) | (high < np.maximum(opens, close)))):
        raise ScoringError(f"Bar {odd[0]} opens or closes outside its low and high. Adjust all four alike.")
    return Candles(opens, high, low, close)


def triple_barrier(
    prices: Candles, signals: Floats, target: Floats, stop: Floats, horizon: int, cost: float, overlap: bool
) -> Trades:
    """Trades each bar's signal (1, -1 or 0), with that bar's `target` and `stop` as fractions of its close.

    A price that gaps past a barrier fills at the open. `cost` is a fraction, paid on entry and on exit.
    Without `overlap`, a signal is ignored while a trade is open. One on the last bar has nothing to trade.
    """
    _check(signals, target, stop, horizon, cost)
    last = len(signals) - 1
    entries = np.flatnonzero(signals[:last])
    sides, paid = signals[entries], prices.close[entries]
    exits = np.minimum(entries + min(horizon, last), last)
    fills = prices.close[exits]
    barriers = np.where(exits - entries == horizon, "horizon", "end")

    # Prices times the side, so that for a short trade too a higher number is a better one.
    floors, ceilings = paid * (sides - stop[entries]), paid * (sides + target[entries])
    live, age = np.arange(len(entries)), 1
    while len(live):
        bar, side = entries[live] + age, sides[live]
        opened, high, low = side * prices.open[bar], side * prices.high[bar], side * prices.low[bar]
        stopped = np.minimum(low, high) <= floors[live]
        touched = stopped | (np.maximum(low, high) >= ceilings[live])
        fill = np.where(stopped, np.minimum(opened, floors[live]), np.maximum(opened, ceilings[live]))
        done = live[touched]
        exits[done], fills[done] = bar[touched], (side * fill)[touched]
        barriers[done] = np.where(stopped[touched], "stop", "target")
        live, age = live[bar < exits[live]], age + 1

    moves = fills / paid - 1
    returns = sides * moves - cost * (2 + moves)
    kept = np.arange(len(entries)) if overlap else _one_at_a_time(entries, exits)
    return Trades(entries[kept], exits[kept], sides[kept], moves[kept], returns[kept], barriers[kept])


def _one_at_a_time(entries: Indexes, exits: Indexes) -> Indexes:
    following = np.searchsorted(entries, exits)
    kept, trade = [], 0
    while trade < len(entries):
        kept.append(trade)
        trade = int(following[trade])
    return np.array(kept, dtype=np.int64)


def _check(signals: Floats, target: Floats, stop: Floats, horizon: int, cost: float) -> None:
    if len(odd := np.flatnonzero(~np.isin(signals, (-1, 0, 1)))):
        raise ScoringError(f"The signal on bar {odd[0]} is {signals[odd[0]]:g}. Give 1, -1 or 0.")
    for name, widths in (("target", target), ("stop", stop)):
        if len(odd := np.flatnonzero((signals != 0) & ~(widths > 0))):
            raise ScoringError(
                f"The {name} on bar {odd[0]} is {widths[odd[0]]:g}. Give a distance above 0, as 0.02 for 2%."
            )
    if horizon < 1:
        raise ScoringError(f"The horizon is {horizon}. Give a number of bars, 1 or more.")
    if not 0 <= cost < 1:
        raise ScoringError(f"The cost is {cost:.2%} of each trade. Give at least 0 and under 100%.")
