"""Plays a Backtrader strategy, unchanged, through feeds that block until the host sends the next bar.

Backtrader keeps its own broker, so that positions and notifications work as the strategy expects. After
each bar its positions and queued market orders are reported as weights, valued at that bar's close.
Backtrader is under the GPL, and only this module imports it, in the sandbox's process.
"""

from __future__ import annotations

from datetime import datetime
from types import ModuleType
from typing import Any

import backtrader as bt

from .link import Link, run

_INTRABAR = "approximate: it places limit or stop orders, which fill inside a bar and are copied at its end"
_NO_BAR = "array index out of range"
_OVERDRAWN = "Backtrader refused an order for want of cash: set its sizing in league.toml"


def serve(job: dict[str, Any]) -> None:
    run(job, _play)


class _Lockstep:
    def __init__(self, link: Link, broker: Any) -> None:
        self.link = link
        self.broker = broker
        self.feeds: list[Any] = []
        self.bar: dict[str, Any] = {}
        self._reported: list[float] | None = None
        self._orders_seen = 0
        self._new_orders: list[Any] = []

    def advance(self) -> None:
        if self.bar:
            self.link.send(self._answer())
        self.bar = self.link.receive()

    def _answer(self) -> dict[str, Any]:
        # Backtrader would do this first thing on the next bar, from the same prices.
        self.broker.check_submitted()
        positions = self.broker.positions
        owned = [positions[feed].size if feed in positions else 0 for feed in self.feeds]
        shares = list(owned)
        for order in self.broker.pending:
            if order.exectype == bt.Order.Market and order.active():
                shares[order.data.p.column] += order.executed.remsize
        answer = {
            "weights": self._weights(shares),
            "held": self._weights(owned),
            "hold": shares == self._reported,
            "notes": self._notes(),
        }
        if self.bar["decides"]:
            self._reported = shares
        return answer

    def _weights(self, shares: list[float]) -> list[float]:
        equity, closes = self.broker.getvalue(), self.bar["close"]
        return [
            each * close / equity if each and equity > 0 else 0.0
            for each, close in zip(shares, closes, strict=True)
        ]

    def _notes(self) -> list[str]:
        earlier, self._new_orders = self._new_orders, self.broker.orders[self._orders_seen :]
        self._orders_seen = len(self.broker.orders)
        notes = {_OVERDRAWN for order in earlier if order.status == bt.Order.Margin}
        return sorted(notes | {_INTRABAR for order in self._new_orders if order.exectype != bt.Order.Market})


class _Feed(bt.feed.DataBase):  # type: ignore[misc]
    params = (("lockstep", None), ("column", 0), ("stamp", "date"))

    def do_qcheck(self, *_: object) -> None:
        # Called once a bar on each feed in turn, after the strategy has finished with the bar before.
        # `_load` would not do, because it is called again for a feed that had a gap.
        if self.p.column == 0:
            self.p.lockstep.advance()

    def _load(self) -> bool | None:
        bar, column = self.p.lockstep.bar, self.p.column
        if "gap" in bar and bar["gap"][column]:
            return None
        self.lines.datetime[0] = bt.date2num(datetime.fromisoformat(bar[self.p.stamp].removesuffix("Z")))
        self.lines.close[0] = close = bar["close"][column]
        for name, otherwise in (("open", close), ("high", close), ("low", close), ("volume", 0.0)):
            value = bar[name][column] if name in bar else None
            getattr(self.lines, name)[0] = otherwise if value is None else value
        self.lines.openinterest[0] = 0.0
        return True


def _play(link: Link, module: ModuleType, job: dict[str, Any]) -> None:
    sizing = job["sizing"]
    cerebro = bt.Cerebro(preload=False, runonce=False, stdstats=False)
    cerebro.broker.setcash(sizing["cash"])
    cerebro.broker.setcommission(commission=job["fee"])
    if not job["first_reading"]:
        _spare_own_sizers()
    if sizing["percent"] is None:
        cerebro.addsizer(bt.sizers.FixedSize, stake=sizing["stake"])
    else:
        cerebro.addsizer(bt.sizers.PercentSizer, percents=sizing["percent"])
    lockstep = _Lockstep(link, cerebro.broker)
    frame, stamp = (bt.TimeFrame.Days, "date") if job["daily"] else (bt.TimeFrame.Minutes, "time")
    for column, symbol in enumerate(job["symbols"]):
        feed = _Feed(lockstep=lockstep, column=column, stamp=stamp, timeframe=frame)
        lockstep.feeds.append(cerebro.adddata(feed, name=symbol))
    cerebro.addstrategy(_strategy_in(module))
    try:
        cerebro.run()
    except IndexError as error:
        if str(error) == _NO_BAR:
            error.args = (f"{_NO_BAR}. A line holds only the bars so far, and [1] is a later one",)
        raise
    while True:  # The strategy called `runstop`, so its positions stand.
        lockstep.advance()


def _spare_own_sizers() -> None:
    """Cerebro sets its sizer after `__init__`, over any that the strategy set or adjusted there."""
    add, setsizer = bt.Strategy._addsizer, bt.Strategy.setsizer

    def unless_own(strategy: Any, *arguments: Any, **keywords: Any) -> None:
        is_own = vars(strategy).get("_has_own_sizer")
        if not is_own and (strategy.sizer.p.stake, strategy.sizer.p.tranches) == (1, 1):
            add(strategy, *arguments, **keywords)

    def noting(strategy: Any, sizer: Any) -> Any:
        strategy._has_own_sizer = True
        return setsizer(strategy, sizer)

    bt.Strategy._addsizer, bt.Strategy.setsizer = unless_own, noting
    bt.Strategy.sizer = property(bt.Strategy.getsizer, noting)


def _strategy_in(module: ModuleType) -> Any:
    found = {
        name: value
        for name, value in vars(module).items()
        if isinstance(value, type)
        and issubclass(value, bt.Strategy)
        and not value.__module__.startswith("backtrader")
    }
    if not found:
        raise TypeError("the file defines no subclass of backtrader.Strategy")
    return found.get("TradingStrategy") or next(iter(found.values()))
