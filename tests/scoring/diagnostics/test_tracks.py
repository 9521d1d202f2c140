import numpy as np
import pandas as pd
import pytest
import sharpebench
from scipy.signal import lfilter

from scoring.diagnostics import tracks
from scoring.v1.deflation import sharpe_variance
from scoring.v1.moments import moments

RETURNS = np.random.default_rng(0).standard_t(5, (400, 3)) * 0.01 + 0.002


@pytest.mark.parametrize(
    ("per_year", "skew", "kurtosis", "years"),
    [(252, 0, 3, 2.73), (52, 0, 3, 2.83), (12, 0, 3, 3.24), (12, -0.72, 5.78, 4.99)],
)
def test_min_track_length_gives_the_values_of_bailey_and_lopez_de_prado(per_year, skew, kurtosis, years):
    sharpe = 2 / np.sqrt(per_year)
    bars = tracks.min_track_length(sharpe, sharpe_variance(sharpe, skew, kurtosis), bar=sharpe / 2)
    assert bars / per_year == pytest.approx(years, abs=0.005)


def test_min_track_length_and_sortino_agree_with_sharpebench():
    found = moments(RETURNS)
    lengths = tracks.min_track_length(found.sharpe, sharpe_variance(found.sharpe, found.skew, found.kurtosis))
    assert lengths == pytest.approx([sharpebench.min_track_record_length(track) for track in RETURNS.T])
    assert tracks.sortino(RETURNS) == pytest.approx(
        [sharpebench.moments(each)["sortino"] for each in RETURNS.T]
    )


def test_no_length_is_enough_without_a_lead_and_no_sortino_without_a_loss():
    assert np.isnan(tracks.min_track_length([0.0, -0.1], 1.0)).all()
    assert np.isnan(tracks.sortino(np.abs(RETURNS))).all()


@pytest.mark.parametrize("memory", [0.0, 0.4])
def test_the_interval_holds_the_true_sharpe_ratio_95_times_in_100(memory):
    noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], np.random.default_rng(1).normal(size=(2000, 300)))
    found = moments(noise.T + 0.1)
    low, high = tracks.sharpe_interval(found.sharpe, tracks.cautious_variance(found), found.bars)
    assert np.mean((low < 0.1) & (high > 0.1)) == pytest.approx(0.95, abs=0.015)


def test_expected_shortfall_counts_the_edge_bar_in_part():
    returns = np.array([0.01] * 28 + [-0.04, -0.10])[:, None]
    assert tracks.expected_shortfall(returns) == pytest.approx([(0.10 + 0.5 * 0.04) / 1.5])
    assert tracks.expected_shortfall(RETURNS) == pytest.approx(-np.sort(RETURNS, axis=0)[:20].mean(axis=0))


def test_rolling_sharpe_agrees_with_pandas_and_is_undefined_on_a_flat_stretch():
    rolling = pd.DataFrame(RETURNS).rolling(60)
    assert tracks.rolling_sharpe(RETURNS, 60) == pytest.approx(
        (rolling.mean() / rolling.std()).to_numpy()[59:]
    )
    paused = np.concatenate([RETURNS, np.zeros((60, 3))])
    assert np.isnan(tracks.rolling_sharpe(paused, 60)).sum(axis=0).tolist() == [1, 1, 1]


def test_decay_is_a_standard_normal_for_a_steady_edge_and_large_for_a_lost_one():
    early, late = np.random.default_rng(2).normal(0.2, 1, (2, 500, 600))
    steady = tracks.decay(moments(early), moments(late))
    assert (steady.mean(), steady.std()) == pytest.approx((0, 1), abs=0.1)
    assert tracks.decay(moments(early), moments(late - 0.2)).mean() == pytest.approx(3.1, abs=0.3)


@pytest.mark.parametrize(("memory", "share"), [(0.0, 1), (0.5, 1 / 3), (0.9, 1 / 19), (-0.5, 1)])
def test_effective_bars_follow_the_formula_for_an_autoregression_and_never_exceed_the_bars(memory, share):
    returns = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=20_000))
    assert tracks.effective_bars(moments(returns)) == pytest.approx([20_000 * share], rel=0.1)


@pytest.mark.parametrize("bars", [0, 1, 10, 11, 400])
def test_quick_moments_are_the_signed_ones_but_for_rounding(bars):
    returns = np.column_stack([lfilter([1], [1, -0.6], RETURNS, axis=0), np.full(400, 0.01)])[:bars]
    exact = vars(moments(returns))
    for name, found in vars(tracks.quick_moments(returns)).items():
        assert found == pytest.approx(exact[name], rel=1e-11, nan_ok=True)
