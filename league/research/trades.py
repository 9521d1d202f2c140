"""A list of trades as a track: one observation for each trade, or for each bundle of overlapping ones."""

from dataclasses import dataclass

import numpy as np

from league.config.times import DAY
from league.errors import BadInput
from league.tables.bar_rate import TRADING_DAYS, YEAR, step
from league.tables.time_column import time_texts
from league.tables.types import Clock, ReturnsTable
from league.tables.types import Trades as ListedTrades
from scoring.v1.exact import Floats
from scoring.validation.barriers import Trades
from scoring.validation.folds import Indexes
from scoring.validation.overlap import bundle, uniqueness


@dataclass(frozen=True)
class TradeList:
    name: str
    entries: Indexes
    exits: Indexes
    """It and `entries` are in seconds, or in bars where there is no `clock`."""
    clock: Clock | None
    returns: Floats
    moves: Floats | None
    """What each trade would have made had it been long."""
    notes: tuple[str, ...]

    def bundled(self, by_trade: Floats) -> Floats:
        return bundle(by_trade, uniqueness(self.entries, self.exits))

    def table(self) -> ReturnsTable:
        values, count = self.bundled(self.returns), len(self.returns)
        note = f"Each of the {count:,} trades counts as one bar."
        if len(values) < count:
            note = f"The {count:,} trades overlap, so they count as {len(values):,} bars, at equal stakes."
        return ReturnsTable((self.name,), None, values[:, None], notes=(*self.notes, note))

    def per_year(self) -> tuple[float, str]:
        span = float(self.exits.max() - self.entries[0])
        years = max(span, DAY) / YEAR if self.clock else span / TRADING_DAYS
        count = float(f"{len(self.bundled(self.returns)) / years:.3g}")
        basis = "By the trades' times" if self.clock else f"Taking {TRADING_DAYS} prices to be a year"
        return count, f"{basis}, a year holds {count:,g} such bars. Change that with --periods-per-year."

    def beside(self, rival: ReturnsTable, what: str) -> Floats:
        """What holding a rival made while each trade was open. One without times has a return per trade."""
        values = rival.values[:, 0]
        if rival.times is None or self.clock is None:
            if len(values) != len(self.returns):
                raise BadInput(
                    f"The {what} has {len(values):,} returns for {len(self.returns):,} trades."
                    " Give one for each trade in order of entry, or give both times."
                )
            return self.bundled(values)
        if rival.clock != self.clock:
            raise BadInput(
                f"The {what} and the trades keep time differently ({rival.clock} and {self.clock})."
                " Give both dates, or both times in one --timezone."
            )
        seconds = rival.times.astype(np.int64)
        first, last = (np.searchsorted(seconds, each, side="right") for each in (self.entries, self.exits))
        # The first return began a bar before its time, and perhaps a weekend before that.
        earliest = seconds[0] - step(rival.times) - (3 * DAY if self.clock == "date" else 0)
        if (bare := (first == last) | (self.entries < earliest) | (self.exits > seconds[-1])).any():
            when = time_texts(self.entries[bare][:1].astype("datetime64[s]"), self.clock)[0]
            raise BadInput(
                f"The {what}'s bars do not cover the trade entered at {when}. Give more or shorter bars."
            )
        with np.errstate(over="ignore", invalid="ignore"):
            held = [np.prod(1 + values[start:end]) - 1 for start, end in zip(first, last, strict=True)]
        return self.bundled(np.array(held))


def trade_list(trades: Trades | ListedTrades) -> TradeList:
    if not len(trades.returns):
        raise BadInput("There are no trades. Give at least one signal before the last bar.")
    if isinstance(trades, Trades):
        return TradeList("trades", trades.entries, trades.exits, None, trades.returns, trades.moves, ())
    moves = None if trades.sides is None else trades.sides * trades.returns
    entries, exits = trades.entries.astype(np.int64), trades.exits.astype(np.int64)
    return TradeList(trades.name, entries, exits, trades.clock, trades.returns, moves, trades.notes)
