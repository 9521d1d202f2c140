"""Backtests of tables of weights, against pandas and a plain loop."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import league
from tests.league.backtests.kit import by_shares, market, signal

PRICES = market()
WEIGHTS = signal(PRICES).iloc[10:]


def returns(weights, prices=PRICES, **options):
    return league.backtest({"it": weights}, prices, **options).returns["it"]


@pytest.mark.parametrize("lag", [0, 1, 3])
def test_daily_weights_earn_what_a_shift_in_pandas_gives(lag):
    expected = (WEIGHTS.shift(1 + lag) * PRICES.pct_change()).dropna().sum(axis=1)
    pd.testing.assert_series_equal(
        returns(WEIGHTS, lag=lag), expected, check_names=False, check_freq=False, atol=1e-10
    )


@pytest.mark.parametrize("missed", ["drift", "flat", "repeat"])
def test_month_end_weights_drift_and_pay_as_shares_do(missed):
    monthly = WEIGHTS.resample("ME").last() * 0.9
    assert not monthly.index.isin(PRICES.index).all()
    result = league.backtest({"it": monthly}, PRICES, fee_bps=25, missed=missed)
    ours = pd.concat([result.returns, result.turnover, result.costs, result.weights["it"]], axis=1)
    expected = by_shares(PRICES, monthly.iloc[:-1], fee=0.0025)
    assert list(ours.index) == list(expected.index)
    np.testing.assert_allclose(ours, expected, atol=1e-9)
    assert result.row("it").extra["costs"] == pytest.approx(expected.cost.mean() * 252)
    assert result.row("it").provenance == "supplied"


def test_a_round_of_several_bars_takes_the_latest_row():
    expected = by_shares(PRICES, WEIGHTS.iloc[::5])["return"]
    result = league.backtest(WEIGHTS, PRICES, every=5)
    np.testing.assert_allclose(result.returns.weights, expected, atol=1e-10)
    assert "84 rows came between two" in str(result)


def long(weights):
    return weights.rename_axis(columns="ticker").stack().rename("weight").reset_index()


def saved(write, name):
    return lambda weights, folder: write(weights, folder / name) or folder / name


FORMS = {
    "columns in another order and case": lambda w, _: w[w.columns[::-1]].rename(columns=str.lower),
    "newest first": lambda w, _: w.iloc[::-1],
    "a warm-up of empty rows": lambda w, _: w.reindex(PRICES.index),
    "dates as a column": lambda w, _: w.reset_index(),
    "a zone": lambda w, _: w.tz_localize("America/New_York"),
    "a column of cash": lambda w, _: w.assign(Cash=1 - w.sum(axis=1)),
    "single precision": lambda w, _: w.astype("float32").div(w.astype("float32").abs().sum(axis=1), axis=0),
    "a column of remarks": lambda w, _: w.assign(remark="rebalanced"),
    "long": lambda w, _: long(w),
    "long, with a score": lambda w, _: long(w).assign(score=3.0),
    "stacked": lambda w, _: w.stack(),
    "polars": lambda w, _: pl.from_pandas(w.reset_index()),
    "csv": saved(pd.DataFrame.to_csv, "w.csv"),
    "european csv": saved(lambda w, path: w.to_csv(path, sep=";", decimal=","), "w.csv"),
    "percent signs": saved(lambda w, path: w.map("{:.10%}".format).to_csv(path), "w.csv"),
    "long csv": saved(lambda w, path: long(w).to_csv(path), "w.csv.gz"),
    "excel": saved(pd.DataFrame.to_excel, "w.xlsx"),
    "parquet": saved(pd.DataFrame.to_parquet, "w.parquet"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_returns(form, tmp_path):
    np.testing.assert_allclose(returns(FORMS[form](WEIGHTS, tmp_path)), returns(WEIGHTS), atol=1e-8)


def test_one_series_is_the_weight_of_the_one_asset():
    position = np.sign(PRICES.AAA.pct_change(3)).rename("position")
    expected = (position.shift(2) * PRICES.AAA.pct_change()).dropna()
    np.testing.assert_allclose(returns(position, PRICES.AAA), expected, atol=1e-10)
    frame = position.to_frame().assign(score=7.0)
    chosen = returns(frame, PRICES.AAA, reading=league.Reading(column="weight=position"))
    np.testing.assert_allclose(chosen, expected, atol=1e-10)


def test_one_column_that_names_another_asset_is_not_taken_for_the_one_that_is_priced():
    with pytest.raises(league.BadInput, match='"BBB" has weights, but no prices'):
        returns(WEIGHTS[["BBB"]], PRICES[["AAA"]])


def test_an_empty_cell_is_zero_and_says_so():
    result = league.backtest({"it": WEIGHTS.assign(AAA=WEIGHTS.AAA.where(WEIGHTS.AAA > 0))}, PRICES)
    np.testing.assert_allclose(result.returns["it"], returns(WEIGHTS.assign(AAA=WEIGHTS.AAA.clip(lower=0))))
    assert "it: an empty cell is a weight of 0." in result.notes


def test_percents_are_asked_about():
    with pytest.raises(league.BadInput, match=r'add up to 100.*units="percent"'):
        returns(100 * WEIGHTS)
    in_percent = returns(100 * WEIGHTS, reading=league.Reading(units="percent"))
    np.testing.assert_allclose(in_percent, returns(WEIGHTS), atol=1e-10)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (WEIGHTS.iloc[::5].reindex(PRICES.index), r"row 12: 2023-01-17 has no weight at all.*fillna.*dropna"),
        (WEIGHTS.rename(columns={"AAA": "AAB"}), r'"AAB" has weights, but no prices.*AAA'),
        (WEIGHTS.reset_index(drop=True), "no column holds dates"),
        (WEIGHTS.shift(1000, freq="D"), "first row is no earlier than the last price"),
        (WEIGHTS * np.nan, "every weight is missing"),
        (WEIGHTS * np.inf, "is not finite"),
        (pd.concat([WEIGHTS, -WEIGHTS.tail(1)]), "has two weights for 2023-06-16"),
        (long(WEIGHTS).rename(columns={"weight": "a"}).assign(b=0.1), "not clear which.*weight=NAME"),
        (
            long(WEIGHTS).assign(strategy=lambda each: each.ticker.map({"AAA": "x"}).fillna("y")),
            "several strat",
        ),
        (long(WEIGHTS).rename(columns={"weight": "shares"}), "not clear which.*weight=NAME"),
        (WEIGHTS.to_numpy(), "of type ndarray"),
        (WEIGHTS.shift(9, freq="h"), "Give the weights by date"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_table_that_cannot_be_read_for_sure_is_refused(weights, message):
    with pytest.raises(league.BadInput, match=message):
        returns(weights)


def test_a_breach_of_the_mandate_names_its_date():
    (row,) = result = league.backtest(2 * WEIGHTS, PRICES)
    assert result.returns.isna().all(axis=None)
    assert f"weights: disqualified. {row.reason}" in str(result)
    assert row.verdict == "disqualified"
    assert "on 2023-01-16, gross weight is 2, and the mandate allows at most 1. Scale" in row.reason
    assert league.backtest(2 * WEIGHTS, PRICES, max_gross=2).row("weights").verdict != "disqualified"


@pytest.mark.parametrize("stamps", ["open", "close"])
def test_intraday_weights_move_with_the_stamps_of_their_prices(stamps):
    hours = pd.date_range("2023-01-02 01:00", periods=len(PRICES), freq="h", tz="UTC")
    prices, weights = PRICES.set_axis(hours), signal(PRICES).set_axis(hours)
    with pytest.raises(league.BadInput, match="would trade too early"):
        returns(weights, prices)
    expected = (weights.shift(1) * prices.pct_change()).dropna().sum(axis=1)
    ours = returns(weights, prices, lag=0, reading=league.Reading(stamps=stamps))
    np.testing.assert_allclose(ours, expected, atol=1e-10)
    assert ours.index[-1] == hours[-1] + pd.Timedelta(hours=1 if stamps == "open" else 0)


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Tokyo", None])
def test_a_days_row_is_known_only_when_that_day_ends_in_its_zone(zone):
    hours = pd.date_range("2023-03-08 00:30", periods=len(PRICES), freq="h", tz=zone)
    prices = PRICES.set_axis(hours)
    timed = signal(prices).groupby(hours.date).tail(1)
    dated = timed.set_axis(timed.index.normalize())
    if zone:
        with pytest.raises(league.BadInput, match=r"when a day ends.*timezone"):
            returns(dated, prices)
    ours = returns(dated, prices, reading=league.Reading(timezone=zone))
    np.testing.assert_allclose(ours, by_shares(prices, timed)["return"], atol=1e-10)


def test_daily_prices_with_a_time_of_day_add_no_lag():
    prices = PRICES.shift(16, freq="h").tz_localize("America/New_York")
    ours = returns(WEIGHTS, prices, reading=league.Reading(timezone="America/New_York"))
    np.testing.assert_allclose(ours, returns(WEIGHTS), atol=1e-10)


def test_a_zone_that_is_not_the_dates_own_is_refused():
    prices = PRICES.set_axis(
        pd.date_range("2023-03-08", periods=len(PRICES), freq="h", tz="America/New_York")
    )
    with pytest.raises(league.BadInput, match="its dates have another zone"):
        returns(signal(prices).resample("D").last(), prices, reading=league.Reading(timezone="UTC"))


HOURLY = PRICES.set_axis(pd.date_range("2023-01-02 00:30", periods=len(PRICES), freq="h", tz="UTC"))


@pytest.mark.parametrize(
    ("prices", "period", "options"),
    [
        (PRICES, "W-MON", {}),
        (PRICES, "2W-MON", {}),
        (PRICES.iloc[1:], "7D", {}),
        (PRICES, "3D", {}),
        (PRICES, "SMS", {}),
        (PRICES, "MS", {}),
        (PRICES, "BMS", {}),
        (market(900).resample("MS").last(), "QS", {}),
        (HOURLY, "4h", {"reading": league.Reading(stamps="close")}),
        (HOURLY.shift(-30, freq="min"), "4h", {"reading": league.Reading(stamps="open")}),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_rows_that_may_be_labelled_by_a_periods_start_are_asked_about(prices, period, options):
    periods = signal(prices).assign(last=prices.index).resample(period, closed="left", label="left").last()
    starts, ends = periods.drop(columns="last"), periods.set_index("last")
    with pytest.raises(league.BadInput, match=r'labelled by the start of a period.*weight_stamps="open"'):
        returns(starts, prices, **options)
    ours, expected = (
        returns(starts, prices, weight_stamps="open", **options),
        by_shares(prices, ends)["return"],
    )
    if period == "QS":
        # Those prices are labelled by their months' starts too, so the row waits for the next label.
        expected = by_shares(prices, ends.shift(1, freq="MS").iloc[:-1])["return"]
    np.testing.assert_allclose(ours, expected, atol=1e-10)
    assert len(returns(starts, prices, weight_stamps="close", **options)) > len(ours)


@pytest.mark.parametrize("period", ["W", "W-FRI", "2W", "ME", "BME"])
def test_rows_that_plainly_end_their_periods_need_no_flag(period):
    ends = WEIGHTS.resample(period).last().loc[: PRICES.index[-1]]
    np.testing.assert_allclose(returns(ends), by_shares(PRICES, ends)["return"], atol=1e-10)


def test_weekly_prices_never_take_a_later_weekdays_row():
    weekly = PRICES.resample("W-FRI").last()
    expected = by_shares(weekly, WEIGHTS.loc[weekly.index[2:]], lag=0)["return"]
    every_day = WEIGHTS.asfreq("D", fill_value=0.1)
    np.testing.assert_allclose(returns(every_day, weekly, lag=0), expected, atol=1e-10)


def test_weight_on_an_asset_that_has_no_price_yet_is_warned_of():
    result = league.backtest(WEIGHTS, PRICES.assign(CCC=PRICES.CCC.iloc[30:]))
    assert 'gives weight to "CCC" before its first price or after its last, in 20 rows' in str(result)


def test_month_ends_meet_the_last_trading_day_of_monthly_prices():
    daily = market(600)
    prices, weights = daily.resample("BME").last(), signal(daily).resample("ME").last()
    prices = prices.rename(index={pd.Timestamp("2024-03-29"): pd.Timestamp("2024-03-28")})  # Good Friday
    expected = (weights.set_axis(prices.index).shift(1) * prices.pct_change()).dropna().sum(axis=1)
    np.testing.assert_allclose(returns(weights, prices, lag=0), expected, atol=1e-10)


def test_a_row_waits_for_the_next_bar_where_the_market_may_have_moved():
    wednesday, sunday = (
        WEIGHTS.head(1).set_axis([pd.Timestamp(day)]) for day in ("2023-02-01", "2023-02-05")
    )
    assert str(returns(wednesday, PRICES.drop(wednesday.index), lag=0).index[0].date()) == "2023-02-03"
    never_shut = PRICES.set_axis(pd.date_range("2023-01-02", periods=len(PRICES))).drop(sunday.index)
    assert str(returns(sunday, never_shut, lag=0).index[0].date()) == "2023-02-07"


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("side", ("long", "short")),
        ("direction", ("BUY", "SELL")),
        ("side", (1, -1)),
        ("x", ("Long", "Short")),
    ],
)
def test_a_short_side_with_a_positive_weight_is_refused(label, words):
    table = long(WEIGHTS)
    table[label] = np.where(table.weight > 0, *words)
    np.testing.assert_allclose(returns(table), returns(WEIGHTS))
    with pytest.raises(league.BadInput, match="Write a short one as negative"):
        returns(table.assign(weight=table.weight.abs()))


def test_assets_may_be_numbered():
    ids = {"AAA": 14593, "BBB": 10107, "CCC": 3}
    prices = PRICES.rename(columns=ids).rename_axis(columns="permno").stack().rename("prc").reset_index()
    np.testing.assert_allclose(returns(WEIGHTS.rename(columns=ids).stack(), prices), returns(WEIGHTS))


@pytest.mark.parametrize(
    ("weights", "options", "warning"),
    [
        (WEIGHTS.iloc[:50], {}, "last row is followed by 60 bars"),
        (WEIGHTS.iloc[20:], {"warmup": 1}, "only cash for the first 30 bars"),
    ],
    ids=["ends early", "starts late"],
)
def test_doubtful_dates_get_a_warning_that_is_printed(weights, options, warning):
    result = league.backtest(weights, PRICES, **options)
    (found,) = result.rows[0].extra["warnings"]
    assert warning in found
    assert f"Warning: weights: {found}." in str(result)


def test_an_eligible_table_is_told_what_its_verdict_rests_on():
    prices = market(400)
    (row,) = league.backtest(np.sign(prices.diff(2).shift(-2)).dropna() / 3, prices)
    assert row.eligible
    assert "eligible only if no row uses a price from after its date" in row.extra["warnings"][0]
