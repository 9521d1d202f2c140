import math

import numpy as np
import pytest
from scipy import stats

from scoring.v1 import exact
from scoring.v1.board import FIGURE_LIMIT


def test_log_agrees_with_the_library_over_every_magnitude():
    values = np.concatenate([np.logspace(-307, 308, 20_000), np.linspace(0.5, 2, 20_001)])
    np.testing.assert_allclose(exact.log(values), np.log(values), rtol=1e-15)
    assert exact.log([1, 0, -3]).tolist() == [0, exact.LOG_ZERO, exact.LOG_ZERO]


def test_exp_agrees_with_the_library_and_stays_finite():
    powers = np.linspace(-700, 700, 10_001)
    np.testing.assert_allclose(exact.exp(powers), np.exp(powers), rtol=2e-13)
    assert exact.exp(0) == 1
    assert np.isfinite(exact.exp([exact.LOG_ZERO, 1e300])).all()


def test_the_normal_distribution_agrees_with_scipy_far_into_the_tails():
    z = np.linspace(-36, 9, 9001)
    np.testing.assert_allclose(exact.normal_cdf(z), stats.norm.cdf(z), rtol=1e-12)
    tails = np.concatenate([np.logspace(-40, -1, 500), np.linspace(0.001, 0.999, 999)])
    np.testing.assert_allclose(exact.normal_above(tails), stats.norm.isf(tails), atol=1e-12, rtol=0)
    assert np.isnan(exact.normal_cdf(np.nan))


@pytest.mark.parametrize("columns", [1, 64, 65, 300])
def test_a_total_is_added_first_to_last_whatever_its_width(columns):
    rows = np.random.default_rng(0).standard_cauchy((500, columns))
    expected = 0.25
    for number in rows[:, 0].tolist():
        expected += number
    assert exact.total(rows, np.full(columns, 0.25))[0] == expected


def test_a_product_of_quantised_columns_is_the_product_of_integers():
    values = np.random.default_rng(0).standard_normal((1000, 3)) * [1e-30, 1, 1e6]
    whole, unit = exact.quantise(values, 21)
    assert (whole.T @ whole == whole.astype(np.int64).T @ whole.astype(np.int64)).all()
    assert (np.abs(whole * unit - values) <= unit / 2).all()
    assert (np.abs(whole).max(axis=0) >= 2**20).all()


def test_figures_round_to_even_and_saturate():
    values = [0.5e-9, 2.5e-9, -1.25, 5e9, 1e10, -math.inf, 1e308, math.nan]
    expected = [0, 2, -1_250_000_000, 5 * 10**18, FIGURE_LIMIT, -FIGURE_LIMIT, FIGURE_LIMIT, None]
    assert [exact.figure(value) for value in values] == exact.figures(np.array(values)) == expected
