import numpy as np
import pytest

from scoring.errors import ScoringError
from scoring.validation.barriers import candles, triple_barrier


def trade(prices, signals, target=0.05, stop=0.02, horizon=3, cost=0.0, overlap=True):
    widths = (np.full(len(signals), width) for width in (target, stop))
    return triple_barrier(prices, np.array(signals, float), *widths, horizon, cost, overlap)


def closes(*prices):
    return candles(np.array(prices, float), None, None, None)


def bars(*rows):
    opens, high, low, close = np.array([(100, 100, 100, 100), *rows], float).T
    return candles(close, high, low, opens)


@pytest.mark.parametrize("side", [1, -1])
def test_a_bar_that_reaches_both_barriers_is_a_stop(side):
    trades = trade(bars((100, 110, 90, 100)), [side, 0])
    assert (trades.barriers[0], trades.returns[0]) == ("stop", pytest.approx(-0.02))


def test_a_gap_past_the_stop_fills_at_the_open():
    assert trade(bars((90, 99, 88, 97)), [1, 0]).returns == pytest.approx([-0.10])


def test_with_closes_alone_a_barrier_fills_at_the_close():
    assert trade(closes(100, 99, 91, 120), [1, 0, 1, 0]).returns == pytest.approx([-0.09, 120 / 91 - 1])


def test_running_out_of_prices_is_not_the_horizon():
    trades = trade(closes(100, 100, 100, 101), [1, 1, 0, 1])
    assert trades.barriers.tolist() == ["horizon", "end"]


def test_costs_fall_on_the_value_bought_and_the_value_sold():
    assert trade(closes(100, 110), [1, 0], cost=0.001).returns == pytest.approx([(10 - 0.1 - 0.11) / 100])


def plain_loop(prices, signals, target, stop, horizon, overlap):
    trades, last = [], len(signals) - 1
    for entry, side in enumerate(signals[:-1]):
        if not side or (not overlap and trades and entry < trades[-1][1]):
            continue
        paid = prices.close[entry]
        for bar in range(entry + 1, min(entry + horizon, last) + 1):
            opened, high, low, result = (side * (column[bar] / paid - 1) for column in prices)
            if min(high, low) <= -stop:
                result = min(opened, -stop)
                break
            if max(high, low) >= target:
                result = max(opened, target)
                break
        trades.append((entry, bar, result))
    return np.array(trades)


@pytest.mark.parametrize("overlap", [True, False])
def test_agrees_with_a_plain_loop(overlap):
    rng = np.random.default_rng(0)
    ticks = 100 * np.exp(np.cumsum(rng.normal(0, 0.008, 2000))).reshape(-1, 4)
    prices = candles(ticks[:, -1], ticks.max(axis=1), ticks.min(axis=1), ticks[:, 0])
    signals = rng.integers(-1, 2, 500)
    trades = trade(prices, signals, 0.03, 0.02, 5, overlap=overlap)
    expected = plain_loop(prices, signals, 0.03, 0.02, 5, overlap)
    assert np.column_stack([trades.entries, trades.exits, trades.returns]) == pytest.approx(expected)
    assert {"stop", "target", "horizon"} <= set(trades.barriers)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: closes(0.01, -0.02), "Bar 1 .* not returns"),
        (lambda: bars((100, 101, 99, 105)), "Bar 1 opens or closes outside"),
        (lambda: candles(np.ones(2), np.ones(2), None, None), "incomplete"),
        (lambda: trade(closes(1, 2), [0.5, 0]), "1, -1 or 0"),
        (lambda: trade(closes(1, 2), [1, 0], stop=-0.02), "stop on bar 0"),
        (lambda: trade(closes(1, 2), [1, 0], target=np.nan), "target on bar 0"),
        (lambda: trade(closes(1, 2), [1, 0], horizon=0), "horizon"),
        (lambda: trade(closes(1, 2), [1, 0], cost=-0.1), "cost"),
    ],
)
def test_refuses_what_cannot_be_traded(call, message):
    with pytest.raises(ScoringError, match=message):
        call()
