import numpy as np
import pytest

import league
from league.protocol.decisions import find_breach, pack, unpack
from league.runner.orders import Intent, Orders
from scoring.v1.inputs import WEIGHT_SCALE, Decision
from tests.league.runner.kit import agent, backtester, run, table, walk, weights


def decided(rows, on):
    orders = Orders(on.feed, 1)
    for row in rows:
        orders.add(Intent(list(row)))
    return orders.finish()


@pytest.mark.parametrize("rules", [1, 2])
def test_normalised_float32_weights_are_no_breach(rules):
    on = backtester(table(walk(assets=500), [f"A{n}" for n in range(500)]), rules=rules)
    scores = np.random.default_rng(1).normal(size=(200, 500)).astype("float32")
    rows = (scores / np.abs(scores).cumsum(axis=1)[:, -1:]).astype(float)
    assert np.abs(rows).sum(axis=1).max() > 1 + 5e-7
    for row, made in zip(rows, decided(rows.tolist(), on), strict=True):
        assert find_breach(Decision(made), on.feed.rules) is None
        if rules == 1:
            expected = row / max(np.abs(row).sum(), 1)
            assert np.abs(np.array(unpack(made)) / WEIGHT_SCALE - expected).max() < 1e-11


def test_only_rounding_is_trimmed():
    on = backtester(max_weight=0.4)
    rows = [[0.400003, -0.2, 0], [0.400005, -0.2, 0], [0.34, 0.33, -0.33002], [0.1 + 0.2, -1 / 3, 1e-13]]
    trimmed, *others = decided(rows, on)
    assert unpack(trimmed) == (4 * WEIGHT_SCALE // 10, -2 * WEIGHT_SCALE // 10, 0)
    assert others == [pack([int(each * WEIGHT_SCALE) for each in row]) for row in rows[1:]]


def test_an_order_that_is_trimmed_keeps_the_shares_beside_it():
    order = "{'symbol': 'AB'[turn > 0] * 3, 'action': 'buy', 'target_weight': 0.40000001}"
    second = weights(run(agent(f"answer['orders'] = [{order}]"), backtester(max_weight=0.4)))[1]
    assert second == [pytest.approx(0.4, abs=0.02), 0.4, 0]


def test_a_sealed_decision_is_trimmed_too(world):
    world.enter("ada", "bo")
    thirds = dict.fromkeys(("AAA", "BBB", "CCC"), float(np.float32(1 / 3)))
    assert sum(thirds.values()) > 1
    assert world.commit("ada", 1, thirds).changed
    assert not world.commit("ada", 1, thirds).changed
    world.commit("bo", 1, dict.fromkeys(thirds, 1 / 3))
    with pytest.raises(league.Refused, match=r"gross weight is 1\.0001"):
        world.commit("bo", 1, {"AAA": 0.5, "BBB": 0.5001})
    world.release(1)
    world.reveal("ada"), world.reveal("bo")
    ada, bo = (world.board().row(name).figures["total_return"] for name in ("ada", "bo"))
    assert ada == bo != 0
