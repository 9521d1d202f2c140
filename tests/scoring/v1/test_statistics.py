"""Moments, deflation, regression and the bootstrap, against papers and other libraries."""

import math

import numpy as np
import pytest
import statsmodels.api as sm
from arch.bootstrap import StationaryBootstrap
from scipy import stats
from scipy.signal import lfilter
from statsmodels.stats.sandwich_covariance import S_hac_simple

from scoring.v1 import bootstrap
from scoring.v1.deflation import expected_maximum, null_spread, psr, sharpe_needed
from scoring.v1.draws import integers, words
from scoring.v1.moments import lags, moments
from scoring.v1.regression import lead_t, regress


def sticky(bars, rho=0.3, seed=0):
    return lfilter([1], [1, -rho], np.random.default_rng(seed).standard_t(6, bars)) / 100


@pytest.mark.parametrize(
    ("trials", "skew", "kurtosis", "expected"),
    [(100, -3, 10, 0.9004), (46, -3, 10, 0.9505), (88, 0, 3, 0.9505)],
)
def test_the_deflated_sharpe_ratios_of_the_2014_paper(trials, skew, kurtosis, expected):
    bar = math.sqrt(0.5 / 250) * expected_maximum(trials)
    assert psr(2.5 / math.sqrt(250), 1250, skew, kurtosis, bar) == pytest.approx(expected, abs=5e-5)


def test_the_bar_of_the_2014_paper_and_of_a_single_trial():
    assert math.sqrt(0.5 / 250) * expected_maximum([100, 1]) == pytest.approx([0.1132, 0], abs=5e-5)


def test_the_probabilistic_sharpe_ratios_of_the_2012_paper():
    assert psr(0.458, 24, [0, -2.448], [3, 10.164]) == pytest.approx([0.982, 0.913], abs=5e-4)


@pytest.mark.parametrize(
    ("periods", "skew", "kurtosis", "years"),
    [(252, 0, 3, 2.73), (52, 0, 3, 2.83), (12, 0, 3, 3.24), (12, -0.72, 5.78, 4.99)],
)
def test_the_minimum_track_lengths_of_the_2012_paper(periods, skew, kurtosis, years):
    around = np.array([years - 0.005, years + 0.005]) * periods
    short, long = psr(2 / math.sqrt(periods), around, skew, kurtosis, 1 / math.sqrt(periods))
    assert short < 0.95 < long


@pytest.mark.parametrize(("bars", "trials"), [(5, 1), (40, 20), (756, 20), (2520, 10**6)])
def test_the_sharpe_ratio_needed_just_passes(bars, trials):
    needed = sharpe_needed(bars, 252, trials) / math.sqrt(252)
    assert psr(needed, bars, bar=null_spread(bars) * expected_maximum(trials)) == pytest.approx(0.95)


def test_no_sharpe_ratio_is_enough_on_two_bars():
    assert sharpe_needed(2, 252, 1) == sharpe_needed(0, 252, 5) == math.inf


@pytest.mark.parametrize("bars", [3, 9, 40, 756])
def test_moments_agree_with_scipy_and_statsmodels(bars):
    track = sticky(bars) + 5
    found, centred = moments(track), track - track.mean()
    expected = [track.mean(), track.std(ddof=1), stats.skew(track), stats.kurtosis(track, fisher=False)]
    assert np.ravel([found.mean, found.deviation, found.skew, found.kurtosis]) == pytest.approx(expected)
    long_run = S_hac_simple(centred, nlags=int(lags(found.bars)[0])).item() / (centred @ centred)
    rho = centred[1:] @ centred[:-1] / (centred @ centred)
    assert found.newey_west[0] == pytest.approx(long_run)
    assert found.dependence[0] == pytest.approx(max(1, long_run, (1 + rho) / (1 - rho)))


def test_the_lags_follow_newey_and_west_up_to_ten():
    bars = np.arange(5.0, 10_000)
    assert (lags(bars) == np.minimum(np.floor(4 * (bars / 100) ** (2 / 9)), 10)).all()


def test_a_steady_return_has_no_sharpe_ratio_even_with_rounding_noise():
    prices = 100 * 1.001 ** np.arange(300)
    assert np.isnan(moments(prices[1:] / prices[:-1] - 1).sharpe).all()


def test_the_intercept_agrees_with_statsmodels():
    benchmark = sticky(2000, 0, seed=1) + 0.002
    track = 0.0005 + 0.7 * benchmark + sticky(2000, -0.2)
    fit = sm.OLS(track, sm.add_constant(benchmark)).fit(cov_type="HC1")
    assert regress(track, benchmark) == pytest.approx((*fit.params, fit.tvalues[0]))
    assert lead_t(track, benchmark) == pytest.approx(stats.ttest_rel(track, benchmark).statistic)


def test_serial_dependence_only_ever_lowers_t():
    track = sticky(2000, 0.5) + 0.002
    assert lead_t(track, 0 * track) == pytest.approx(stats.ttest_1samp(track, 0).statistic / 3**0.5, rel=0.05)


def test_a_copy_of_the_benchmark_has_no_alpha_from_rounding():
    benchmark = sticky(500) + 0.001
    assert abs(regress(benchmark * 0.3 + 1e-15, benchmark).t) < 1e-3


@pytest.mark.parametrize(("bars", "block"), [(1, 10), (7, 1), (7, 1000), (50, 10)])
def test_the_counts_are_those_of_a_plain_walk_over_the_draws(bars, block, monkeypatch):
    monkeypatch.setattr(bootstrap, "_CELLS", 128)
    opens = iter(words(b"seed", "opens", 30 * bars, width=2).tolist())
    starts = iter(integers(b"seed", "starts", 30 * bars, bars).tolist())
    expected, at = np.zeros((30, bars)), 0
    for row in expected:
        for step in range(bars):
            at = next(starts) if next(opens) < round(2**16 / block) or step == 0 else (at + 1) % bars
            row[at] += 1
    assert (np.concatenate(list(bootstrap.count_batches(b"seed", bars, 30, block))) == expected).all()


def test_the_p_value_agrees_with_arch_within_sampling_error():
    track = sticky(400)
    track += 0.001 - track.mean()
    theirs = StationaryBootstrap(10, track, seed=1).apply(np.mean, 4000)
    (ours,) = bootstrap.p_values(*bootstrap.resampled_means(track[:, None], b"", 4000))
    assert 0.05 < ours == pytest.approx(np.mean(theirs >= 0.002), abs=0.025)
