import json

import numpy as np
import pytest
from arch.bootstrap import StationaryBootstrap
from scipy.stats import linregress

from scoring.diagnostics.forecasts import forecast_scores
from scoring.diagnostics.report import Trading, diagnose
from scoring.diagnostics.resample import resample
from scoring.errors import ScoringError

pytestmark = pytest.mark.filterwarnings("error")


def noise(bars, tracks, seed=0):
    return np.random.default_rng(seed).normal(0, 0.01, (bars, tracks))


def report(returns, **options):
    return diagnose(
        [f"t{track}" for track in range(returns.shape[1])], returns, 252, resamples=400, **options
    )


def test_the_noise_of_sharpe_ratios_is_that_of_resamples_drawn_one_by_one():
    steps = np.random.default_rng(5).normal(0.001, 0.01, (401, 2))
    returns = (steps[1:] + steps[:-1]) @ np.array([[1, 0.6], [0, 0.8]])
    draws = StationaryBootstrap(10, returns, seed=1).apply(lambda x: x.mean(axis=0) / x.std(axis=0), 4000)
    noise = resample(returns).sharpe_noise
    assert noise @ noise.T / len(returns) == pytest.approx(np.cov(draws.T), rel=0.1)


def test_figures_are_annual_and_alpha_and_beta_agree_with_scipy():
    market = noise(600, 1, seed=1)[:, 0] + 0.001
    returns = noise(600, 1) + 0.7 * market[:, None] + 0.002
    trading = Trading(turnover=np.full(600, 0.1), costs=np.full(600, 1e-4), rps=0.15)
    own = report(returns, benchmark=market, trading={"t0": trading})["entries"]["t0"]
    line = linregress(market, returns[:, 0])
    assert (own["alpha"], own["beta"]) == pytest.approx((252 * line.intercept, line.slope))
    assert own["alpha_t"] == pytest.approx(line.intercept / line.intercept_stderr, rel=0.15)
    sharpe = returns.mean() / returns.std(ddof=1) * np.sqrt(252)
    assert (own["sharpe_low"] + own["sharpe_high"]) / 2 == pytest.approx(sharpe)
    assert own["rolling_sharpe_last"] == pytest.approx(
        returns[-252:].mean() / returns[-252:].std(ddof=1) * 252**0.5
    )
    assert (own["turnover"], own["costs"], own["rps"]) == pytest.approx((25.2, 0.0252, 0.15))


def test_skill_stands_out_and_noise_ties():
    returns = noise(750, 30)
    returns[:, [4, 9]] += 0.005
    field = report(returns)["field"]
    assert field["step_down"] == ["t4", "t9"]
    assert [len(group) for group in field["tie_groups"]] == [2, 28]
    assert max(field["spa_p"], field["reality_check_p"], field["pbo"]) < 0.01


def test_a_small_steady_lead_over_a_near_twin_is_no_tie():
    returns = noise(750, 1) + noise(750, 2, seed=1) / 50 + [0, 0.0002]
    assert report(returns)["field"]["tie_groups"] == [["t1"], ["t0"]]


def test_scaled_and_mirrored_copies_are_clones_and_scaled_ones_tie():
    returns = (noise(300, 3) + 0.004)[:, [0, 1, 0, 2, 0]] * [1, 1, 3, 1, -1]
    field = report(returns)["field"]
    assert field["clone_groups"] == [["t0", "t2", "t4"]]
    assert any({"t0", "t2"} <= set(group) for group in field["tie_groups"])


def test_a_late_track_keeps_its_own_bars_and_comparisons_use_the_shared_ones():
    returns = noise(300, 3)
    returns[:100, 1] = returns[5:, 2] = np.nan
    found = report(returns)
    alone = report(returns[:, :1])["entries"]["t0"]
    assert found["entries"]["t0"] | {"step_down_p": None} == pytest.approx(alone | {"step_down_p": None})
    assert (found["field"]["compared"], found["field"]["bars"]) == (2, 200)
    assert found["field"]["spa_p"] == report(returns[100:, :2])["field"]["spa_p"]


@pytest.mark.parametrize("bars", [0, 1, 2, 3, 19, 20, 41, 200])
@pytest.mark.parametrize("with_benchmark", [False, True])
def test_odd_tracks_give_json_with_every_key(bars, with_benchmark):
    market = noise(bars, 1, seed=1)[:, 0]
    spike = np.where(np.arange(bars) == 1, -0.5, 0.0)
    steady, absent = np.full(bars, 0.001), np.full(bars, np.nan)
    seesaw = np.resize([0.01, -0.01], bars)
    returns = np.column_stack(
        [steady, 0 * steady, absent, market, market * 1e300, market * 1e-300, spike, seesaw]
    )
    found = report(returns, benchmark=market if with_benchmark else None)
    usual = report(noise(100, 2))
    assert json.loads(json.dumps(found, allow_nan=False)) == found
    assert found["field"].keys() == usual["field"].keys()
    assert found["entries"]["t2"].keys() == usual["entries"]["t0"].keys()
    assert [found["entries"]["t0"][key] for key in ("sharpe_low", "step_down_p", "alpha_t")] == [None] * 3


def test_no_tracks_give_an_empty_report():
    assert report(np.zeros((50, 0)))["entries"] == {}


def test_a_benchmark_must_cover_the_tracks():
    with pytest.raises(ScoringError, match="benchmark lacks"):
        report(noise(3, 1), benchmark=np.array([0.0, np.nan, 0.0]))


def test_uniform_quintile_forecasts_score_as_in_m6():
    assert forecast_scores(np.full((5, 5), 0.2), np.eye(5)) == pytest.approx((0.8, 0.16))


def test_only_the_ranked_score_sees_how_far_off_a_forecast_is():
    near, far = (forecast_scores(np.eye(5)[[guess]], np.eye(5)[[0]]) for guess in (1, 4))
    assert (near, far) == ((2, 0.2), (2, 0.8))
    with pytest.raises(ScoringError, match="Forecast 0 is not"):
        forecast_scores(np.full((1, 5), 0.5), np.eye(5)[[0]])
