"""A class that no file holds runs in the sandbox as its file would."""

import importlib
import sys
import threading
from functools import partial

import numpy as np
import pytest

import league
from tests.league.backtests.kit import market
from tests.league.runner.kit import bubblewrap

PRICES = market(60)

CELL = """
import numpy as np
SIZE = 0.3

def side(change):
    return np.sign(change)

class Base:
    def __init__(self, symbols, seed):
        self.symbols = symbols

class Strategy(Base):
    def __init__(self, symbols, seed, size=SIZE):
        super().__init__(symbols, seed)
        self.size = size

    def on_bar(self, bar):
        return {name: self.size * side(change) for name, change in zip(self.symbols, bar["returns_1d"])}
"""
BACKTRADER_CELL = """
import backtrader as bt

class Gap(bt.Indicator):
    lines = ("gap",)
    params = (("period", 3),)

    def __init__(self):
        self.lines.gap = self.data - bt.ind.SMA(self.data, period=self.p.period)

class TradingStrategy(bt.Strategy):
    params = dict(period=5, size=0.8)

    def __init__(self):
        super().__init__()
        self.gap = Gap(period=self.p.period)

    def next(self):
        self.order_target_percent(target=self.p.size if self.gap.gap[0] > 0 else 0)
"""


@pytest.fixture(autouse=True)
def _sandbox():
    bubblewrap()


def cell(source, **variables):
    exec(compile(source, "<cell>", "exec"), names := {"__name__": "__main__", **variables})
    return names


def backtest(strategies):
    return league.backtest(strategies, PRICES, warmup=10, workers=1)


def test_a_class_takes_its_helpers_and_parameters_with_it():
    strategy = cell(CELL)["Strategy"]
    result = backtest([strategy, partial(strategy, size=0.1)])
    expected = (np.sign(PRICES.pct_change()).shift(2) * PRICES.pct_change()).sum(axis=1).iloc[11:]
    np.testing.assert_allclose(result.returns, np.outer(expected, [0.3, 0.1]), atol=1e-10)
    assert [row.extra["warnings"] for row in result] == [[], []]


def test_a_backtrader_class_keeps_its_params_and_lines(tmp_path):
    (tmp_path / "file.py").write_text(BACKTRADER_CELL)
    result = backtest({"cell": cell(BACKTRADER_CELL)["TradingStrategy"], "file": tmp_path / "file.py"})
    assert result.row("cell").extra["failure"] is None
    assert result.returns.cell.any()
    assert result.returns.cell.equals(result.returns.file)


def test_a_class_from_a_module_of_the_users_is_sent_whole(tmp_path, monkeypatch):
    (tmp_path / "my_signals.py").write_text(CELL)
    monkeypatch.syspath_prepend(tmp_path)
    try:
        result = backtest({"module": importlib.import_module("my_signals").Strategy})
    finally:
        del sys.modules["my_signals"]
    assert result.returns.module.any()


def test_a_fault_names_the_method_and_its_line():
    fails = CELL.replace("np.sign(change)", "1 / next(countdown) ** 0.1")
    result = backtest(cell(fails, countdown=iter(range(3 * 14, -1, -1)))["Strategy"])
    assert "side line 6: ZeroDivisionError" in result.row("Strategy").reason
    assert list(result.returns.Strategy.notna()) == [True] * 5 + [False] * 44
    assert result.weights.iloc[5:].isna().all(axis=None)


def test_a_class_that_carries_the_prices_is_warned_of():
    peeks = CELL.replace("np.sign(change)", "np.sign(len(prices))")
    (row,) = backtest(cell(peeks, prices=PRICES)["Strategy"])
    assert "a table of 60 rows" in row.extra["warnings"][0]


def test_what_cannot_be_sent_is_refused():
    locked = cell(CELL.replace("np.sign(change)", "lock"), lock=threading.Lock())["Strategy"]
    with pytest.raises(league.BadInput, match=r"cannot be sent to the sandbox.*lock"):
        backtest(locked)
    with pytest.raises(league.BadInput, match="not an instance"):
        backtest(locked(("AAA",), 0))
    with pytest.raises(league.BadInput, match="of type function"):
        backtest(lambda bar: [])
    with pytest.raises(league.BadInput, match="takes no partial"):
        backtest(partial(cell(BACKTRADER_CELL)["TradingStrategy"], period=9))


def test_backtrader_is_told_which_flags_give_its_own_fills():
    prices = PRICES[["AAA"]].set_axis(["close"], axis=1).assign(open=PRICES.BBB)
    strategy = cell(BACKTRADER_CELL)["TradingStrategy"]
    assert "--lag 0 --fill open" in str(league.backtest(strategy, prices, workers=1))
    assert "--lag 0 --fill open" not in str(league.backtest(strategy, prices, workers=1, lag=0, fill="open"))


def test_weights_may_be_labelled_by_the_numbers_of_numbered_assets():
    strategy = cell(CELL.replace("{name:", "{np.int64(name):"))["Strategy"]
    numbered = league.backtest(strategy, PRICES.set_axis([7, 2, 14593], axis=1), warmup=10, workers=1)
    assert numbered.returns.equals(backtest(cell(CELL)["Strategy"]).returns)
