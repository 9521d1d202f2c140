import numpy as np
import pandas as pd
import pytest
import sharpebench

from league import research as league
from league.errors import BadInput

pytestmark = pytest.mark.filterwarnings("error")

DAYS = pd.bdate_range("2020-01-01", periods=200)
NOISE = np.random.default_rng(0).normal(0, 0.01, (200, 6))
FRAME = pd.DataFrame(NOISE, DAYS, list("abcdef"))
PRICES = 100 * (1 + FRAME.a).cumprod()
BARRIERS = {"target": 0.02, "stop": 0.01, "horizon": 5}


def test_pbo_takes_any_table_at_any_scale(tmp_path):
    FRAME.to_csv(tmp_path / "tried.csv", index_label="date")
    forms = [NOISE, 100 * NOISE, NOISE.tolist(), FRAME, tmp_path / "tried.csv"]
    assert {league.pbo(form, splits=8) for form in forms} == {
        sharpebench.probability_of_backtest_overfitting(NOISE, 8)
    }


def test_pbo_uses_the_bars_that_all_configurations_have():
    staggered = {name: FRAME[name][10 * place :] for place, name in enumerate(FRAME)}
    assert league.pbo(staggered) == league.pbo(NOISE[50:])


def test_max_t_names_the_track_with_an_edge():
    adjusted = league.max_t(FRAME - FRAME.mean() + [0, 0, 0.004, 0.001, 0, 0])
    assert [name for name, p in adjusted.items() if p <= 0.05] == ["c"]


def test_smoothing_and_overlap_shrink_the_effective_sample():
    assert league.effective_sample_size(FRAME.a) > 150
    assert league.effective_sample_size(FRAME.a.rolling(10).mean()) < 25
    held = league.triple_barrier(PRICES, 1, target=9, stop=9, horizon=10)
    assert (len(held), league.effective_sample_size(held) <= 21) == (199, True)


def test_the_constant_bet_joins_its_market_by_time_or_comes_from_the_trades():
    timer = FRAME.a.abs()[50:] - 0.002
    assert league.constant_bet(timer, FRAME.a[::-1]) == league.constant_bet(timer.tolist(), NOISE[50:, 0])
    falling = PRICES * 0.99 ** np.arange(200)
    found = league.constant_bet(league.triple_barrier(falling, -1, **BARRIERS))
    assert (found.side, found.lead) == (-1, 0)


def test_forecast_outcomes_may_be_classes():
    assert league.forecast_scores([[0.2] * 5] * 5, range(5)) == pytest.approx((0.8, 0.16))


def test_signals_and_barriers_join_prices_by_time():
    signals = pd.Series([-1, 1], DAYS[[90, 30]])
    timed = league.triple_barrier(PRICES, signals, target=2 * FRAME.a.rolling(20).std(), stop=0.01, horizon=5)
    plain = league.triple_barrier(
        PRICES.tolist(),
        signals.reindex(DAYS, fill_value=0).tolist(),
        target=2 * FRAME.a.rolling(20).std().to_numpy(),
        stop=0.01,
        horizon=5,
    )
    assert (timed.entries.tolist(), timed.returns.tolist()) == ([30, 90], plain.returns.tolist())


def test_highs_and_lows_come_from_a_file_a_frame_or_an_array(tmp_path):
    bars = pd.DataFrame({"Open": PRICES, "High": PRICES * 1.1, "Low": PRICES * 0.9, "Close": PRICES})
    bars.to_csv(tmp_path / "asset.csv", index_label="Date")
    for prices in (bars, bars.to_numpy(), tmp_path / "asset.csv"):
        assert set(league.triple_barrier(prices, 1, **BARRIERS).barriers) == {"stop"}


def test_a_true_signal_is_a_long_one():
    rose = FRAME.a > 0
    assert (
        league.triple_barrier(PRICES, rose, **BARRIERS).entries.tolist() == np.flatnonzero(rose[:-1]).tolist()
    )


def test_listed_trades_are_labels():
    listed = pd.DataFrame({"entry_time": DAYS[:-3], "exit_time": DAYS[3:], "return": NOISE[3:, 0]})
    assert training(league.cpcv(listed.to_dict("records"))) == training(league.cpcv(range(3, 200)))


def training(design):
    return [train.tolist() for train, _ in design]


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_labels_may_be_bars_or_times(zone):
    ends = np.minimum(np.arange(200) + np.arange(200) % 7, 199)
    days = DAYS.tz_localize(zone)
    expected = training(league.cpcv(ends, embargo=2))
    assert training(league.cpcv(pd.Series(days[ends], days), embargo=2)) == expected
    assert training(league.cpcv(days[ends], starts=days, embargo=2)) == expected
    assert expected != training(league.cpcv(200, embargo=2)) == training(league.cpcv(range(200), embargo=2))


@pytest.mark.parametrize("index", [DAYS, DAYS.tz_localize("Asia/Tokyo"), DAYS.to_period("D")])
def test_an_index_stands_for_its_observations(index):
    ends = np.minimum(np.arange(200) + np.arange(200) % 7, 199)
    assert training(league.cpcv(index, embargo=2)) == training(league.cpcv(200, embargo=2))
    expected = training(league.cpcv(ends))
    assert training(league.cpcv(200, ends=ends)) == expected
    for given in (index[ends], pd.Series(index[ends], index)):
        assert training(league.cpcv(index, ends=given)) == expected


def test_rows_of_one_date_are_never_on_both_sides_of_a_split():
    panel = DAYS[:50].repeat(7)
    assert all(not set(panel[train]) & set(panel[test]) for train, test in league.cpcv(panel))


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
@pytest.mark.parametrize("times", [DAYS, pd.date_range("2020-01-01 01:00", periods=200, freq="h")])
def test_trades_as_a_frame_have_the_dates_of_their_prices(times, zone):
    prices = pd.Series(np.asarray(PRICES), times.tz_localize(zone))
    trades = league.triple_barrier(prices, -1, **BARRIERS).to_pandas()
    moves = prices[trades.exit_time].to_numpy() / prices[trades.entry_time].to_numpy() - 1
    assert trades["return"].to_numpy() == pytest.approx(-moves)
    assert (trades.entry_time == prices.index[trades.entry_bar]).all()
    assert any("By the trades' times" in note for note in league.check(trades, trials=1).notes)


def test_trades_on_bare_prices_have_only_their_bars():
    trades = league.triple_barrier(np.asarray(PRICES), 1, **BARRIERS).to_pandas()
    assert list(trades) == ["side", "return", "barrier", "entry_bar", "exit_bar"]


def test_no_training_trade_shares_a_bar_with_a_test_trade():
    trades = league.triple_barrier(PRICES, 1, **BARRIERS)

    def bars(chosen):
        return {bar for trade in chosen for bar in range(trades.entries[trade] + 1, trades.exits[trade] + 1)}

    assert all(bars(train) and not bars(train) & bars(test) for train, test in league.cpcv(trades))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: league.pbo(NOISE[:, :1]), "undefined"),
        (lambda: league.pbo(NOISE[:10]), "at least 16 bars"),
        (lambda: league.pbo(NOISE, splits=7), "even number"),
        (lambda: league.pbo({"a": FRAME.a[:50], "b": FRAME.b[50:]}), "no bar that every column has"),
        (lambda: league.pbo(np.where(NOISE > 0.025, np.inf, NOISE)), "inf"),
        (lambda: league.max_t(NOISE, block=150), "half of the 200"),
        (lambda: league.effective_sample_size(FRAME), "6 tracks"),
        (lambda: league.constant_bet(FRAME.a), "nothing to bet on"),
        (lambda: league.forecast_scores([[0.5, 0.5]], [2]), "Outcome 0"),
        (lambda: league.cpcv([1.5, 2, 3]), "whole bar number"),
        (lambda: league.cpcv(pd.Series(DAYS, DAYS).shift(-1)), "Drop any"),
        (lambda: league.cpcv(DAYS.to_numpy()), "starts="),
        (lambda: league.cpcv(pd.Series(DAYS)), "starts="),
        (lambda: league.cpcv(DAYS[::-1]), "Sort them"),
        (lambda: league.cpcv(200, ends=DAYS), "not both times"),
        (lambda: league.cpcv(DAYS, ends=DAYS[1:]), "200 starts but 199 ends"),
        (lambda: league.cpcv(DAYS, ends=pd.Series(DAYS, DAYS)[::-1]), "its index is not that of"),
        (lambda: league.cpcv(DAYS, ends=DAYS.tz_localize("Asia/Tokyo")), "only one has a time zone"),
        (lambda: league.cpcv(DAYS, starts=DAYS, ends=DAYS), "ends= goes with"),
        (lambda: league.cpcv(60).join([[0.0]]), "15 splits"),
        (lambda: league.triple_barrier([1, np.nan], 1, **BARRIERS), "bar 1: there is no close"),
        (lambda: league.triple_barrier([], 1, **BARRIERS), "shape"),
        (lambda: league.triple_barrier(PRICES, [1, 0], **BARRIERS), "each of 200 bars"),
        (lambda: league.triple_barrier(PRICES[9:], pd.Series(1, DAYS), **BARRIERS), "no price at 2020-01-01"),
        (lambda: league.check(league.triple_barrier(PRICES, 0, **BARRIERS), trials=1), "no trades"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(BadInput, match=message):
        call()
