"""Messages whose remedy is the one that works."""

import numpy as np
import pandas as pd
import pytest

import league

DAYS = pd.bdate_range("2024-01-01", periods=100)
FUND, MARKET = (pd.Series(each, DAYS) for each in np.random.default_rng(0).normal(0, 0.01, (2, 100)))


def test_a_benchmark_in_fractions_beside_a_track_in_percent_is_doubted():
    percent = {"trials": 1, "reading": league.Reading(units="percent")}
    assert "hardly moves" in str(league.check(100 * FUND, benchmark=MARKET, **percent))
    assert "hardly moves" not in str(league.check(100 * FUND, benchmark=100 * MARKET, **percent))


def test_a_remedy_of_several_flags_is_one_reading():
    frame = pd.DataFrame({"Close": (1 + MARKET).cumprod(), "returns": MARKET, "position": 1})
    frame["equity"] = (1 + FUND).cumprod()
    with pytest.raises(league.BadInput, match=r'`reading=league.Reading\(column="\w+", units="prices"\)`'):
        league.check(frame, trials=1)
    with pytest.raises(league.BadInput, match=r'`reading=league.Reading\(column="benchmark=NAME"\)`'):
        league.check(FUND, trials=1, benchmark=pd.DataFrame({"a": FUND, "b": MARKET}))


def test_what_is_not_taken_is_named():
    with pytest.raises(league.BadInput, match="takes one yearly rate"):
        league.check(FUND, trials=1, cash_rate=MARKET)
    with pytest.raises(league.BadInput, match="several levels"):
        league.cpcv(pd.MultiIndex.from_product([DAYS, ["a", "b"]]))
