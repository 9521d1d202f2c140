import numpy as np
import pytest

from league.backtests.stress import stressed
from league.errors import BadInput
from tests.league.runner.kit import table, walk

FLAT = table(np.full((200, 3), 100.0))


@pytest.mark.parametrize("seed", range(5))
def test_a_crash_falls_in_five_bars_and_stays_down(seed):
    close = stressed(FLAT, "crash", seed, calm=60).close
    falls = np.flatnonzero(np.diff(close[:, 0]))
    assert (len(falls), np.ptp(falls)) == (5, 4)
    assert falls[0] >= 60
    assert ((close[-1] > 100 * 0.6**1.5) & (close[-1] < 100 * 0.8**0.5)).all()


def test_a_whipsaw_swings_and_ends_where_it_began():
    close = stressed(FLAT, "whipsaw", 1).close
    assert np.count_nonzero(np.diff(np.sign(np.diff(close[:, 0])))) > 10
    assert close[-1] == pytest.approx(100)


@pytest.mark.parametrize("shock", ["crash", "whipsaw"])
def test_the_seed_decides_and_bars_stay_well_formed(shock):
    close = walk(100)
    prices = table(close, open=close, high=close * 1.01, low=close * 0.99)
    one, same, other = (stressed(prices, shock, seed) for seed in (1, 1, 2))
    assert (one.close == same.close).all()
    assert (one.close != other.close).any()
    for price in (one.close, one.columns["open"]):
        assert ((one.columns["low"] <= price) & (price <= one.columns["high"])).all()


def test_a_wrong_name_or_too_few_bars_is_refused():
    with pytest.raises(BadInput, match='Did you mean "crash"'):
        stressed(FLAT, "crush", 0)
    with pytest.raises(BadInput, match="at least 20 bars"):
        stressed(FLAT, "crash", 0, calm=190)
