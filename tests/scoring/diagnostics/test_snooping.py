import numpy as np
import pytest
import sharpebench
from arch.bootstrap import SPA, StepM
from scipy.signal import lfilter

from scoring.diagnostics.resample import resample
from scoring.diagnostics.snooping import reality_check, spa, step_down
from scoring.v1.bootstrap import count_batches

# Two estimates of one p-value, from 4,000 and 1,000 resamples, differ by 0.018 at most in deviation.
SAMPLING_ERROR = 0.05


def field(seed, t, bars=750):
    """Serially dependent tracks of unequal risk, whose means are `t` plain standard errors."""
    rng = np.random.default_rng(seed)
    noise = lfilter([1], [1, -0.2], rng.normal(size=(bars, len(t))), axis=0)
    return (noise - noise.mean(axis=0) + np.array(t) / np.sqrt(bars)) * rng.uniform(0.005, 0.02, len(t))


def peer(test, returns, **options):
    made = test(np.zeros(len(returns)), -returns, block_size=10, reps=1000, seed=0, **options)
    made.compute()
    return made


@pytest.mark.parametrize("best", [1.0, 2.0, 3.0])
def test_spa_agrees_with_arch(best):
    returns = field(1, [best, 0.5, 0, -1, -1.5, -4, -5, -6])
    sample = resample(returns, resamples=4000)
    for null, expected in peer(SPA, returns).pvalues.items():
        assert spa(sample, null) == pytest.approx(expected, abs=SAMPLING_ERROR)


def test_reality_check_agrees_with_arch_and_sharpebench():
    returns = field(2, [2, 1, 0, -1, -4])
    found = reality_check(resample(returns, resamples=4000))
    assert found == pytest.approx(peer(SPA, returns, studentize=False).pvalues["upper"], abs=SAMPLING_ERROR)
    assert found == pytest.approx(sharpebench.reality_check_pvalue(returns.T), abs=SAMPLING_ERROR)


@pytest.mark.parametrize("t", [[7, 0, 5, 1, -3, 4], [1, 0, -1], [6, 7, 8], [9] * 12 + [2.6]])
def test_step_down_picks_what_arch_picks(t):
    returns = field(3, t)
    picked = np.flatnonzero(step_down(resample(returns)) <= 0.05)
    assert picked.tolist() == peer(StepM, returns).superior_models


def test_step_down_agrees_with_a_plain_loop():
    sample = resample(field(4, [2, 3, 0.5, 2.1, -1]), resamples=500)
    left, expected, least = list(range(5)), {}, 0
    while left:
        best = max(left, key=lambda track: sample.t[track])
        hits = sum(max(row[left]) >= sample.t[best] for row in sample.shifts / sample.scales)
        expected[best] = least = max(least, (hits + 1) / 501)
        left.remove(best)
    assert step_down(sample, "upper") == pytest.approx([expected[track] for track in range(5)])


@pytest.mark.parametrize("lead", [0, 4])
def test_a_resample_that_ties_with_the_sample_counts(lead):
    signs = np.random.default_rng(5).permutation([1] * (20 + lead) + [-1] * (20 - lead))
    sums = np.concatenate(list(count_batches(b"", 40, 2000, 10))).astype(int) @ signs
    exact = (np.count_nonzero(sums >= 2 * signs.sum()) + 1) / 2001
    sample = resample(signs[:, None] / 100)
    assert reality_check(sample) == exact
    if not lead:
        assert spa(sample) == step_down(sample)[0] == exact


def test_the_standard_error_is_that_of_the_resampled_means():
    assert resample(field(5, [0, 1, 2]), resamples=4000).shifts.std(axis=0) == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize(("bars", "most"), [(63, 0.16), (252, 0.09)])
def test_fields_of_noise_rarely_show_skill(bars, most):
    rng = np.random.default_rng(6)
    found = [spa(resample(rng.normal(size=(bars, 20)), resamples=300)) <= 0.05 for _ in range(300)]
    assert np.mean(found) < most


def test_riding_the_benchmark_is_no_lead():
    market = field(7, [6])
    returns = market + field(8, [0, 0, 0]) / 10
    assert spa(resample(returns)) < 0.01 < 0.3 < spa(resample(returns, market[:, 0]))


def test_a_rival_that_lost_twice_and_never_traded_again_hides_no_skill():
    returns = field(9, [4.5, 0])
    returns[:, 1] = 0
    returns[[100, 500], 1] = -0.02
    assert step_down(resample(returns))[0] < 0.01
