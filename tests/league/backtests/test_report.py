"""What a backtest says and writes, and its baselines."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import league
from cli.main import main
from league.backtests.backtester import make_backtester
from scoring.v1.histories import held_weights, histories
from tests.league.backtests.kit import by_shares, market, signal
from tests.league.runner.kit import bubblewrap, bundle, run, strategy

PRICES = market(200)
WEIGHTS = signal(PRICES).iloc[70:]


def test_a_holding_whose_prices_stop_is_named_beside_the_warnings_of_inspect():
    prices = PRICES.assign(BBB=PRICES.BBB.iloc[:150])
    result = league.backtest({"holds": WEIGHTS, "avoids": WEIGHTS.assign(BBB=0.0)}, prices)
    assert result.warnings[:-2] == league.inspect_prices(prices).warnings != ()
    _, warning = result.row("holds").extra["warnings"]
    assert "holds BBB when its prices stop, on 2023-07-28" in warning
    assert list(result.weights.holds.BBB.iloc[-51:] != 0) == [True] + [False] * 50
    np.testing.assert_allclose(result.benchmark, prices.pct_change(fill_method=None).mean(axis=1).iloc[72:])
    assert result.row("avoids").extra["warnings"] == []
    assert "has no price for 50 of 200 bars" in result.to_html()


def test_the_report_states_its_costs_and_prices():
    result = league.backtest(WEIGHTS, PRICES, fee_bps=3, spread_bps=4)
    paid = by_shares(PRICES, WEIGHTS, fee=0.0005).cost.mean() * 252
    for said in (
        "Costs: fee 3 bp, spread 4 bp",
        "3 assets from 2023-01-02 to 2023-10-06, of which the 128 bars after 2023-04-11",
        "filled at the close 1 bar later",
        f"pays {paid:.2%} a year",
        "Nothing shows that it was worked out without later prices",
    ):
        assert said in result.to_html()
        assert said in str(result)


def test_diagnostics_have_the_turnover_and_the_beta():
    result = league.backtest(WEIGHTS, PRICES, fee_bps=3, diagnostics=True)
    own = result.diagnostics["entries"]["weights"]
    assert own["turnover"] == pytest.approx(by_shares(PRICES, WEIGHTS, fee=0.0003).turnover.mean() * 252)
    np.testing.assert_allclose(result.benchmark, PRICES.pct_change().mean(axis=1).iloc[72:])
    assert own["beta"] == pytest.approx(np.polyfit(result.benchmark, result.returns.weights, 1)[0])
    assert json.loads(json.dumps(result.to_json()))["diagnostics"] == result.diagnostics
    assert pickle.loads(pickle.dumps(result)).weights.equals(result.weights)


def test_baselines_hold_what_they_say():
    result = league.backtest(WEIGHTS, PRICES, fee_bps=10, baselines=True)
    held = by_shares(PRICES, WEIGHTS.head(1) * 0 + 1 / 3, fee=0.001)
    np.testing.assert_allclose(result.returns["buy-and-hold (baseline)"], held["return"], atol=1e-10)
    trend = by_shares(PRICES, np.sign(PRICES.diff(63)).iloc[70::21] / 3, fee=0.001)
    np.testing.assert_allclose(result.returns["momentum (baseline)"], trend["return"], atol=1e-10)
    coins = result.returns.filter(like="coin")
    assert len(coins.T.drop_duplicates()) == 5
    assert not coins.equals(
        league.backtest(WEIGHTS, PRICES, fee_bps=10, baselines=True, seed=1).returns[coins.columns]
    )


def test_baselines_read_no_later_price_and_keep_the_mandate():
    other = pd.concat([PRICES.iloc[:150], market(200, seed=9).iloc[150:].assign(CCC=np.nan)])
    one, two = (
        league.backtest(WEIGHTS / 5, each, baselines=True, max_weight=0.2) for each in (PRICES, other)
    )
    assert one.weights.loc[: PRICES.index[149]].equals(two.weights.loc[: PRICES.index[149]])
    assert "disqualified" not in {row.verdict for row in (*one, *two)}


@pytest.mark.parametrize("preset", ["standard", "calibrated", "falsify"])
def test_baselines_change_no_figure_of_the_users(preset):
    alone, beside = (
        league.backtest(WEIGHTS, PRICES, preset=preset, trials=2, baselines=flag) for flag in (False, True)
    )
    assert beside.row("weights").trials == 3
    assert beside.row("weights").figures == alone.row("weights").figures
    assert beside.row("weights").gates == alone.row("weights").gates
    assert beside.row("coin-1 (baseline)").trials == 3


def test_the_file_of_bars_holds_the_frames_and_can_be_judged(tmp_path):
    result = league.backtest({"a": WEIGHTS, "=b": -WEIGHTS}, PRICES, fee_bps=5)
    result.to_csv(path := tmp_path / "bars.csv")
    written = pd.read_csv(path, index_col="date", parse_dates=True)
    assert set(written.entry) == {"a", "'=b"}
    frames = [result.returns.a, result.turnover.a, result.costs.a, result.weights.a]
    np.testing.assert_allclose(
        written[written.entry == "a"].iloc[:, 1:], pd.concat(frames, axis=1), atol=1e-15
    )
    judged = league.check(path, entry="a", trials=2)
    assert judged.figures["sharpe"] == pytest.approx(result.row("a").figures["sharpe"])


def test_the_file_of_bars_replaces_only_its_own_kind(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    PRICES.to_csv("prices.csv")
    WEIGHTS.to_csv("weights.csv")
    before, command = (tmp_path / "prices.csv").read_bytes(), "backtest weights.csv --prices prices.csv --out"
    names = ("bars.csv", "bars.csv", "prices.csv", "bars.parquet")
    assert [main([*command.split(), name]) for name in names] == [0, 0, 2, 2]
    assert "Name another file" in capsys.readouterr().err
    assert (tmp_path / "prices.csv").read_bytes() == before


def test_the_tables_by_bar_are_the_scorers_own_with_seeds_windows_and_borrowing():
    bubblewrap()
    dice = bundle(strategy("return [random.uniform(-0.3, 0.3) for _ in range(3)]", "import random"))
    settings = {"warmup": 150, "every": 4, "seeds": 2, "windows": 2, "liquidate": True}
    settings |= {"fee_bps": 5, "borrow_bps": 200, "cash_rate": 0.03}
    result = league.backtest({"dice": dice}, PRICES, workers=1, **settings)
    played = make_backtester(PRICES, **settings)
    season = played.season_input({"dice": [run(dice, played, seed=seed) for seed in (0, 1)]})
    own = histories(season).entries["dice"]
    assert own.turnover.any()
    np.testing.assert_array_equal(result.turnover.dice, own.turnover)
    np.testing.assert_array_equal(result.costs.dice, own.costs)
    np.testing.assert_array_equal(result.weights.dice, held_weights(season, "dice"))


def test_code_is_shown_the_cash_that_a_stopped_holding_became():
    bubblewrap()
    body = "held = bar['portfolio']['weights']\nreturn [0.5, 0.5, 0] if not any(held) else "
    body += "None if held[0] else [0, 0, 1]"
    result = league.backtest(bundle(strategy(body)), PRICES.assign(AAA=PRICES.AAA.iloc[:150]), workers=1)
    assert list(result.weights.iloc[-1]) == pytest.approx([0, 0, 1])
