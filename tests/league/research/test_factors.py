"""Alpha and loadings against statsmodels, on the Fama-French factors and the Nasdaq that `arch` ships."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from arch.data import frenchdata, nasdaq

from league.errors import BadInput
from league.research import check, score
from league.tables.types import Reading

FRENCH = frenchdata.load().to_period("M")
DAILY = nasdaq.load()["Adj Close"].pct_change().rename("nasdaq")
TRACK = ((1 + DAILY).resample("ME").prod() - 1)["1999-02":"2018-11"]
FACTORS = (FRENCH["1999-02":] / 100).set_axis(TRACK.index)
THREE = ["Mkt-RF", "SMB", "HML"]


def require_fit(fit, returns, factors, year=12):
    found = sm.OLS(returns, sm.add_constant(factors.loc[returns.index])).fit(
        cov_type="HAC", cov_kwds={"maxlags": None, "use_correction": True}
    )
    assert fit["bars"] == len(returns)
    assert list(fit["loadings"]) == list(factors)
    assert [fit["alpha"] / year, *fit["loadings"].values()] == pytest.approx(list(found.params), rel=1e-9)
    assert [fit["alpha_t"], *fit["loadings_t"].values()] == pytest.approx(list(found.tvalues), rel=1e-9)
    assert fit["r_squared"] == pytest.approx(found.rsquared, rel=1e-9)


def fitted(track=TRACK, **options):
    found = check(track, trials=1, **options)
    return found.factors["entries"]["nasdaq"], " ".join(found.notes)


@pytest.fixture
def french_file(tmp_path):
    table = FRENCH.set_axis(FRENCH.index.strftime("%Y%m").rename(None)).to_csv(float_format="%8.2f")
    (path := tmp_path / "factors.csv").write_text(f"This file was made from the CRSP database.\n\n{table}")
    return path


def test_french_s_table_in_any_form_gives_the_fit_of_statsmodels(french_file):
    for factors in (french_file, FRENCH, FACTORS):
        fit, notes = fitted(factors=factors)
        require_fit(fit, TRACK - FACTORS.RF, FACTORS[THREE])
        assert '"RF" is the return on cash, and no factor' in notes


def test_the_factors_units_are_not_the_tracks():
    percent = Reading(units="percent")
    require_fit(fitted(100 * TRACK, factors=FACTORS, reading=percent)[0], TRACK - FACTORS.RF, FACTORS[THREE])
    with pytest.raises(BadInput, match="--factor-units percent"):
        fitted(factors=FRENCH[["SMB", "HML"]], reading=Reading(units="fraction"))
    fit, _ = fitted(factors=FRENCH[["SMB", "HML"]], factor_units="percent")
    require_fit(fit, TRACK, FACTORS[["SMB", "HML"]])


def test_cash_is_taken_away_once():
    require_fit(fitted(factors=FACTORS, cash_rate="3%")[0], TRACK - FACTORS.RF, FACTORS[THREE])
    require_fit(fitted(factors=FACTORS, cash_rate=0)[0], TRACK, FACTORS[THREE])
    require_fit(fitted(factors=FACTORS[THREE], cash_rate="3%")[0], TRACK - 0.0025, FACTORS[THREE])


def test_named_factors_keep_the_return_on_cash(french_file):
    fit, _ = fitted(factors=french_file, reading=Reading(column=["nasdaq", "factor=Mkt-RF", "factor=hml"]))
    require_fit(fit, TRACK - FACTORS.RF, FACTORS[["Mkt-RF", "HML"]])


def test_daily_factors_fit_a_daily_track_and_compound_to_a_monthly_one(tmp_path):
    daily = DAILY[1:]
    noise = np.random.default_rng(0).normal(0, 0.005, (len(daily), 2))
    factors = pd.DataFrame({"Mkt-RF": daily + noise[:, 0], "Value": noise[:, 1]})
    (100 * factors).rename_axis(None).to_csv(tmp_path / "daily.csv", date_format="%Y%m%d")
    require_fit(fitted(daily, factors=tmp_path / "daily.csv")[0], daily, factors, year=252)
    require_fit(fitted(factors=tmp_path / "daily.csv")[0], TRACK, (1 + factors).resample("ME").prod() - 1)


def test_each_track_is_fitted_on_its_own_bars_and_no_verdict_changes():
    field = {"whole": TRACK, "late": TRACK[100:] / 2, "short": TRACK[:12], "market": FACTORS["Mkt-RF"]}
    board = score(field | {"flat": 0 * TRACK}, factors=FACTORS[THREE][:-2])
    fits = json.loads(json.dumps(board.to_json(), allow_nan=False))["factors"]["entries"]
    require_fit(fits["whole"], TRACK[:-2], FACTORS[THREE])
    require_fit(fits["late"], TRACK[100:-2] / 2, FACTORS[THREE])
    assert (fits["short"]["alpha"], fits["market"]["alpha_t"], fits["flat"]["r_squared"]) == (None,) * 3
    assert board.rows == score(field | {"flat": 0 * TRACK}).rows
    assert "2018-10-31, and lacks 2 of 238 bars" in " ".join(board.notes)
    assert 'too few bars of "short"' in " ".join(board.notes)


TRADES = pd.DataFrame({"entry_time": TRACK.index[:-1], "exit_time": TRACK.index[1:], "return": 0.01})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"factors": FACTORS.assign(both=(FACTORS.SMB + FACTORS.HML / 3).round(4))},
            'collinear: "both" can be made from "SMB" and "HML", so',
        ),
        ({"factors": FACTORS.assign(ones=0.01)}, '"ones" never varies'),
        ({"factors": FACTORS, "track": TRACK[:14]}, "share 14 bars, and a fit to 3 factors needs 15"),
        ({"factors": FRENCH[:"1990"]}, "share 0 bars.* It runs from 1926-07-31 to 1990-12-31"),
        ({"factors": FACTORS.assign(RF=0.04)}, "48% a year.* not a yearly rate"),
        ({"factors": FACTORS[["RF"]]}, "only the return on cash"),
        ({"factors": FACTORS, "track": DAILY[1:]}, "every 31 days, but the returns every day"),
        ({"factors": FACTORS.to_numpy()[1:]}, "237 bars and the returns have 238"),
        ({"factors": frenchdata.load()}, "--stamps open"),
        ({"factors": FACTORS, "track": TRADES}, "in place of trades"),
        ({"factors": FACTORS, "factor_units": "percents"}, 'Did you mean "percent"'),
        ({"factors": FACTORS, "reading": Reading(column="factor=SML")}, "no column has that label"),
        ({"reading": Reading(column="factor=SMB")}, "--factors, but none is given"),
    ],
)
def test_factors_that_cannot_be_fitted_are_refused(options, message):
    with pytest.raises(BadInput, match=message):
        fitted(**options)


def test_a_page_shows_the_fit_and_keeps_a_factor_s_name_as_text():
    found = check(TRACK, trials=1, factors=FACTORS.rename(columns={"SMB": "<i>size"}))
    for page in (found.to_html(), found._repr_html_()):
        assert "<td>1.24 (33.86)</td>" in page
        assert "&lt;i&gt;size" in page
        assert "This decides nothing" in page
