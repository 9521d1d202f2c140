"""A benchmark on the bars of a weekly or monthly track, against pandas' resample."""

import numpy as np
import pandas as pd
import pytest

from league.errors import BadInput
from league.research import check
from league.research.rivals import Rival, read_with_rivals
from league.tables.types import Reading

pytestmark = pytest.mark.filterwarnings("error")


def market(days):
    return pd.Series(np.random.default_rng(1).normal(0.0005, 0.01, len(days)), days, name="spy")


HOLIDAYS = pd.to_datetime(["2019-01-01", "2019-04-19", "2019-09-02", "2020-01-01", "2021-05-31"])
DAILY = market(pd.bdate_range("2018-11-05", "2022-02-18").difference(HOLIDAYS))
EVERY_DAY = market(pd.date_range("2018-11-05", "2022-02-18"))


def compounded(returns, rule, **how):
    """Without the first and last periods, which are not whole."""
    return ((1 + returns).resample(rule, **how).prod() - 1)[1:-1]


def last_days(rule):
    """Dated by each period's last trading day."""
    return compounded(DAILY, rule).set_axis(DAILY.index.to_series().resample(rule).last()[1:-1].to_numpy())


def first_days(rule):
    return compounded(DAILY, rule).set_axis(DAILY.index.to_series().resample(rule).first()[1:-1].to_numpy())


def joined(track, benchmark, **reading):
    given = Reading(**{"units": "fraction"} | reading)
    supplied, rivals = read_with_rivals(track, given, {"benchmark": Rival(benchmark, "fraction")})
    return pytest.approx(rivals["benchmark"], abs=1e-14), " ".join(supplied.notes())


MONTHS = compounded(DAILY, "ME")
MONTHLY = {
    "month end": MONTHS,
    "business month end": compounded(DAILY, "BME"),
    "last trading day": last_days("ME"),
    "periods": MONTHS.to_period("M"),
    "YYYYMM": MONTHS.set_axis(MONTHS.index.strftime("%Y%m").rename("date")),
    "zoned": MONTHS.tz_localize("America/New_York"),
}
WEEKLY = {
    "Friday": compounded(DAILY, "W-FRI"),
    "Sunday": compounded(DAILY, "W"),
    "last trading day of the week": last_days("W"),
    "weekly periods": compounded(DAILY, "W").to_period("W"),
}
OTHERS = {
    "Wednesday": compounded(DAILY, "W-WED"),
    "fortnights": compounded(DAILY, "2W-FRI"),
    "quarters": compounded(DAILY, "QE"),
    "quarterly periods": compounded(DAILY, "QE").to_period("Q"),
    "years": compounded(DAILY, "YE"),
    "three months only": MONTHS[4:7],
    "months left out": MONTHS.drop(MONTHS.index[[3, 9, 10]]),
    "weeks left out": WEEKLY["Friday"].drop(WEEKLY["Friday"].index[[3, 9, 10]]),
    "from a week without its Friday": last_days("W")["2019-04-18":],
}
STARTS = {
    "month start": compounded(DAILY, "MS"),
    "first trading day": first_days("ME"),
    "quarter start": compounded(DAILY, "QS"),
    "Monday": first_days("W"),
}
ENDS = MONTHLY | WEEKLY | OTHERS


@pytest.mark.parametrize("track", ENDS.values(), ids=ENDS)
def test_a_daily_benchmark_compounds_into_the_bars(track):
    found, notes = joined(track, DAILY)
    assert track.to_numpy() == found
    assert "daily returns are compounded" in notes
    assert "one bar" not in notes


@pytest.mark.parametrize("rule", ["ME", "W", "W-FRI"])
def test_a_market_that_never_closes_compounds_too(rule):
    track = compounded(EVERY_DAY, rule)
    assert track.to_numpy() == joined(track, EVERY_DAY)[0]
    with pytest.raises(BadInput, match="no return for the whole bar of 2020-03-"):
        joined(track, EVERY_DAY.drop(pd.Timestamp("2020-03-14")))


@pytest.mark.parametrize("track", STARTS.values(), ids=STARTS)
def test_a_bar_dated_by_its_first_day_is_never_guessed(track):
    with pytest.raises(BadInput, match=r"--stamps open .* --stamps close"):
        joined(track, DAILY)
    assert track.to_numpy() == joined(track, DAILY, stamps="open")[0]


def test_a_first_day_may_end_its_bar():
    track = compounded(DAILY, "MS", closed="right", label="right")
    assert track.to_numpy() == joined(track, DAILY, stamps="close")[0]
    assert MONTHS.to_numpy() == joined(MONTHS.shift(1, "D"), MONTHS, stamps="close")[0]


@pytest.mark.parametrize("family", [MONTHLY, WEEKLY], ids=["months", "weeks"])
def test_periods_join_however_each_side_dates_them(family):
    start = STARTS["month start" if family is MONTHLY else "Monday"]
    for track in (*family.values(), start):
        for benchmark in (*family.values(), start):
            assert track[2:].to_numpy() == joined(track[2:], benchmark, stamps="open")[0]
    with pytest.raises(BadInput, match="bars of the benchmark are dated by"):
        joined(next(iter(family.values())), start)


def test_bars_with_the_same_dates_join_without_a_question():
    track = STARTS["month start"]
    assert track[3:].to_numpy() == joined(track[3:], track)[0]


def test_months_make_quarters_but_weeks_make_no_months():
    quarters = OTHERS["quarters"]
    assert quarters.to_numpy() == joined(quarters, MONTHLY["last trading day"])[0]
    with pytest.raises(BadInput, match="whole bar of 2019-06-30, and lacks 1 of"):
        joined(quarters, MONTHS.drop(pd.Timestamp("2019-05-31")))
    for unfit in (WEEKLY["Friday"], MONTHS.shift(15, "D")):
        with pytest.raises(BadInput, match="Give its daily returns"):
            joined(MONTHS, unfit)


def test_a_last_bar_that_stops_short_gets_only_its_own_days():
    short = pd.Series({pd.Timestamp("2022-01-12"): (1 + DAILY["2022-01-01":"2022-01-12"]).prod() - 1})
    track = pd.concat([MONTHS[:"2021"], short])
    assert track.to_numpy() == joined(track, DAILY)[0]
    with pytest.raises(BadInput, match="no return for the whole bar of 2022-01-12"):
        joined(track, MONTHS)


def test_a_change_in_price_covers_the_months_that_were_left_out():
    levels = (1 + MONTHS).cumprod().drop(MONTHS.index[[5, 6]])
    assert levels.pct_change()[1:].to_numpy() == joined(levels, DAILY, units="prices")[0]


@pytest.mark.parametrize(
    ("benchmark", "message"),
    [
        (DAILY["2018-12-06":], "whole bar of 2018-12-31, .* It runs from 2018-12-06"),
        (DAILY[:"2022-01-26"], "whole bar of 2022-01-31, .* to 2022-01-26"),
        (DAILY.drop(DAILY["2020-03-09":"2020-03-20"].index), "whole bar of 2020-03-31, and lacks 1 of"),
        (DAILY.drop(DAILY["2020-03-25":"2020-04-06"].index), "whole bar of 2020-03-31, and lacks 2 of"),
        (DAILY[np.arange(len(DAILY)) % 4 > 0], "too many to be holidays"),
    ],
)
def test_a_bar_that_is_covered_in_part_is_refused(benchmark, message):
    with pytest.raises(BadInput, match=message):
        joined(MONTHS, benchmark)


def test_days_that_pass_for_holidays_are_counted():
    _, notes = joined(MONTHS, DAILY.drop(DAILY["2020-03-10":"2020-03-12"].index))
    assert "no return on 8 weekdays, taken as holidays. The longest gap is 3 days, from 2020-03-10" in notes


@pytest.mark.parametrize(("months", "side"), [(1, "earlier"), (-1, "later")])
def test_a_shift_of_one_bar_is_pointed_out(months, side):
    assert f"benchmark of one bar {side}" in joined(MONTHS[2:-2].shift(months, "ME"), DAILY)[1]


def test_a_monthly_rider_of_a_daily_market_has_no_alpha():
    rider = 2 * MONTHS + np.random.default_rng(0).normal(0, 0.001, len(MONTHS))
    found = check(rider, trials=1, benchmark=DAILY, incumbent=DAILY, diagnostics=True)
    expected = check(rider, trials=1, benchmark=MONTHS, incumbent=MONTHS)
    assert found.diagnostics["entries"]["spy"]["beta"] == pytest.approx(2, abs=0.02)
    assert found.rows == expected.rows
