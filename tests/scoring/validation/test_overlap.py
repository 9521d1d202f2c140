import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.validation.overlap import bundle, uniqueness


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 9)), min_size=1, max_size=20))
def test_uniqueness_agrees_with_a_plain_loop(trades):
    spans = [range(entry, entry + max(length, 1)) for entry, length in trades]
    expected = [np.mean([1 / sum(bar in other for other in spans) for bar in span]) for span in spans]
    entries, lengths = np.array(trades).T
    assert uniqueness(entries, entries + lengths) == pytest.approx(expected)


def test_trades_that_follow_each_other_stay_as_they_are():
    returns = np.array([0.01, -0.02, 0.03])
    assert bundle(returns, uniqueness(np.array([0, 3, 9]), np.array([3, 5, 9]))).tolist() == returns.tolist()


def test_trades_made_together_are_one_bundle_and_keep_equal_stakes():
    entries = np.array([0, 0, 0, 5])
    returns = np.array([-0.03, -0.03, -0.03, 0.06])
    assert bundle(returns, uniqueness(entries, entries + 5)) == pytest.approx([-0.03, 0.02])
