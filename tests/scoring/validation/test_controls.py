import numpy as np
import pytest
from scipy.stats import norm

from scoring.errors import ScoringError
from scoring.v1.board import FIGURE_SCALE
from scoring.v1.field import Field, Track
from scoring.v1.judge import judge
from scoring.v1.presets import resolve
from scoring.validation.controls import constant_bet, max_t


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(0, 0.01, shape)


@pytest.mark.parametrize("side", [1, -1])
def test_a_bigger_bet_on_the_trend_does_not_beat_the_constant_one(side):
    market = noise(800) + side * 0.003
    found = constant_bet(2 * side * market + noise(800, seed=1) / 10, market)
    assert (found.side, found.control) == (side, pytest.approx(abs(market.mean())))
    assert found.lead > 0.002
    assert found.t < 2


@pytest.mark.parametrize("drift", [0.001, -0.001])
def test_timing_beats_the_constant_bet_with_the_t_of_the_gate(drift):
    market = noise(800) + drift
    returns = np.sign(market + 2 * noise(800, seed=1)) * market
    (row,) = judge(Field([Track("timer", [returns[None]], benchmark=market)], 252), resolve("falsify"))
    gate = next(gate for gate in row.gates if gate.name == "control")
    assert constant_bet(returns, market).t == pytest.approx(gate.value / FIGURE_SCALE)
    assert gate.status == "pass"


def test_max_t_charges_for_independent_rivals_as_sidak_does_and_nothing_for_copies():
    matrix = noise(4000, 10)
    matrix -= matrix.mean(axis=0)
    matrix[:, 0] += 2.2 * matrix[:, 0].std() / np.sqrt(4000)
    alone = max_t(matrix[:, :1], b"", 4000, 1)[0]
    assert alone == pytest.approx(norm.sf(2.2), abs=0.006)
    assert max_t(matrix, b"", 4000, 1)[0] == pytest.approx(1 - norm.cdf(2.2) ** 10, abs=0.02)
    assert max_t(matrix[:, [0] * 10], b"", 4000, 1) == pytest.approx([alone] * 10, abs=0.001)


def test_max_t_takes_a_constant_column_as_no_evidence_and_refuses_too_few_bars():
    assert max_t(np.full((50, 2), 0.01), b"", 100, 10).tolist() == [1, 1]
    with pytest.raises(ScoringError, match="too few"):
        max_t(noise(5, 2), b"", 100, 1)
