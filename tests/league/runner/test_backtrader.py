"""Backtrader itself is the peer: the same file runs there in batch, in a process of its own."""

import json
import subprocess
import sys

import numpy as np
import pytest

import league
from league.tables.prices import read_prices
from league.tables.season_prices import rows_of
from scoring.v1.season import histories
from tests.league.runner.kit import STRATEGIES, backtester, bundle, run, table, walk, weights
from tests.outside import ECB_PRICES

BATCH = """
import json, sys
import backtrader as bt, pandas as pd

given = json.load(sys.stdin)
exec(given["source"])
equity = []

class Equity(bt.Analyzer):
    def next(self):
        equity.append(self.strategy.broker.getvalue())

cerebro = bt.Cerebro(stdstats=False)
for opens, closes in zip(given["open"], given["close"]):
    days = pd.bdate_range("2023-01-02", periods=len(closes))
    frame = pd.DataFrame({"open": opens, "high": 1e9, "low": 0.0, "close": closes}, days).dropna()
    cerebro.adddata(bt.feeds.PandasData(dataname=frame))
cerebro.broker.setcommission(commission=given["fee"])
if "sizer" not in given["source"]:
    cerebro.addsizer(bt.sizers.PercentSizer, percents=90)
cerebro.addstrategy(TradingStrategy)
cerebro.addanalyzer(Equity)
cerebro.run()
print(json.dumps(equity))
"""
CROSSOVER = (STRATEGIES / "crossover" / "strategy.py").read_text()
LONG_SHORT = """
import backtrader as bt

class TradingStrategy(bt.Strategy):
    def next(self):
        if len(self) > 20 and len(self) % 7 == 0:
            data = self.datas[len(self) // 7 % len(self.datas)]
            self.order_target_percent(data, 0.25 if data.close[0] > data.close[-10] else -0.2)
"""
PEEK = """
import backtrader as bt

class TradingStrategy(bt.Strategy):
    def next(self):
        try:
            rises = self.data.close[1] > self.data.close[0]
        except IndexError:
            return
        if rises and not self.position:
            self.buy()
        elif not rises:
            self.close()
"""


def sized(source, percent=90):
    return bundle(source, league_toml=f"[backtrader]\npercent = {percent}")


def batch(source, opens, close, fee=0.0):
    given = {"source": source, "open": opens.T.tolist(), "close": close.T.tolist(), "fee": fee}
    said = subprocess.run(
        [sys.executable, "-c", BATCH], input=json.dumps(given), text=True, capture_output=True
    )
    assert said.returncode == 0, said.stderr
    equity = np.array(json.loads(said.stdout))
    return equity[1:] / equity[:-1] - 1


def lockstep(source, on):
    outcome = run(sized(source), on)
    assert outcome.fault is None, outcome.reason
    return histories(on.season_input({"it": [outcome]})).entries["it"].returns


def tracking_error(ours, theirs):
    assert np.count_nonzero(theirs) > 100
    return np.std(ours - theirs[-len(ours) :]) * np.sqrt(252)


@pytest.mark.parametrize("source", [CROSSOVER, LONG_SHORT], ids=["crossover", "long-short"])
def test_market_orders_track_backtrader_at_the_next_open(source):
    close = walk(400, step=0.015)
    opens = np.vstack([close[:1], close[:-1]]) * np.exp(
        np.random.default_rng(2).normal(0, 0.007, close.shape)
    )
    on = backtester(table(close, open=opens), warmup=1, lag=0, fill="open", fee_bps=10)
    assert tracking_error(lockstep(source, on), batch(source, opens, close, 0.001)) < 0.0005


def test_market_orders_track_backtrader_on_closes_alone():
    prices = rows_of(read_prices(ECB_PRICES, assets=["USD", "CHF"]), 0, 500)
    ours = lockstep(CROSSOVER, backtester(prices, warmup=1))
    assert tracking_error(ours, batch(CROSSOVER, prices.close, prices.close)) < 0.0005


@pytest.mark.parametrize(
    "line",
    [
        "self.sizer = bt.sizers.PercentSizer(percents=40)",
        "self.setsizer(bt.sizers.FixedSize())",
        "self.sizer.setsizing(30)",
    ],
)
def test_a_strategys_own_sizer_comes_before_the_manifests(line):
    source = f"""
import backtrader as bt
class TradingStrategy(bt.Strategy):
    def __init__(self):
        {line}
    def next(self):
        if len(self) % 10 == 0:
            self.close() if self.position else self.buy()
"""
    close = walk(300, 1)
    opens = np.vstack([close[:1], close[:-1]])
    ours = lockstep(source, backtester(table(close, open=opens), warmup=1, lag=0, fill="open"))
    assert ours == pytest.approx(batch(source, opens, close)[-len(ours) :], abs=1e-8)
    assert ours.any()
    assert not league.validate(bundle(source)).findings


def test_reading_tomorrows_close_gains_nothing():
    close = walk(300, 1)
    opens = np.vstack([close[:1], close[:-1]])
    assert np.prod(1 + batch(PEEK, opens, close)) > 2
    assert not lockstep(PEEK, backtester(table(close, open=opens), warmup=1, lag=0, fill="open")).any()
    careless = run(PEEK.replace("IndexError", "KeyError"))
    assert "strategy.py line 7: IndexError" in careless.reason


def test_gaps_and_late_listings_keep_the_feeds_in_step():
    close = walk(30, 2)
    close[:4, 0], close[9, 0], close[12, 1] = np.nan, np.nan, np.nan
    source = """
        import backtrader as bt, league_host
        class Shows(bt.Strategy):
            def next(self):
                league_host.ask([data.close[0] for data in self.datas])
    """
    seen = []
    assert run(source, backtester(table(close)), ask=seen.append).fault is None
    close[9, 0], close[12, 1] = close[8, 0], close[11, 1]
    assert seen == close[4:28].tolist()


def test_stops_are_marked_approximate_and_refused_orders_are_not_copied():
    source = """
        import backtrader as bt
        class Careless(bt.Strategy):
            def next(self):
                self.buy(size=1e6)
                self.buy(exectype=bt.Order.Stop, price=1e6, size=0.001)
    """
    outcome = run(source)
    assert [note.split()[0] for note in outcome.notes] == ["approximate:", "Backtrader"]
    assert weights(outcome) == [[0, 0, 0]] + [None] * 23


def test_backtrader_is_imported_only_in_the_child():
    assert run(sized(CROSSOVER)).fault is None
    assert "backtrader" not in sys.modules


def test_a_false_claim_to_shares_does_not_buy_a_look_at_the_fill():
    # Believed, so large a holding would be ruined by any fall, and the order would vanish with it.
    source = """
        import backtrader, league_host
        link = league_host.ask.__self__
        while link.receive():
            link.send({"weights": [0.5, 0, 0], "held": [1e6, 0, 0]})
    """
    assert [each[0] for each in weights(run(source))] == pytest.approx([0.5] * 24, abs=0.001)
