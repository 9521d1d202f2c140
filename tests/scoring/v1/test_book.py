from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from scoring.v1.book import Book, moves
from scoring.v1.inputs import NoDecision
from scoring.v1.season import held_weights, histories, score_season
from tests.scoring.v1.plain import simulate
from tests.scoring.v1.seasons import decide, entry, gate, season, value, walk

NAN = np.nan
COSTS = {"fee_bps": 3, "spread_bps": 4, "impact_bps": 20, "borrow_bps": 150, "financing_bps": 300}


def returns_of(close, edges, plan, **terms):
    return histories(season(close, edges, [entry("a", plan)], **terms)).entries["a"].returns.tolist()


@pytest.mark.parametrize(
    ("holding", "fill", "gaps", "missed"),
    list(product(["drift", "rebalance"], ["close", "open"], ["wait", "carry"], ["drift", "repeat", "flat"])),
)
def test_returns_match_an_account_of_cash_and_shares(holding, fill, gaps, missed):
    rng = np.random.default_rng(1)
    close = walk(rng, 60, 4, 0.02)
    close[rng.random(close.shape) < 0.2] = close[:12, 3] = NAN
    opens = np.where(rng.random(close.shape) < 0.1, NAN, close * rng.uniform(0.99, 1.01, close.shape))
    spreads = np.where(rng.random(close.shape) < 0.5, NAN, rng.uniform(0, 30, close.shape))
    edges = [5, 9, 10, 10, 17, 25, 31, 32, 40, 52, 60]
    plan = [rng.uniform(-0.6, 0.9, 4).round(4).tolist() for _ in edges[1:]]
    plan[3] = plan[5] = plan[9] = NoDecision.MISSED
    plan[7] = NoDecision.FLAT
    terms = {"holding": holding, "fill": fill, "gaps": gaps, "missed": missed, "cash_rate": 0.04, **COSTS}
    columns = {"open": opens, "spread": spreads}
    given = season(close, edges, [entry("a", plan)], columns=columns, liquidate_after=frozenset({5}), **terms)
    expected = simulate(close.tolist(), opens.tolist(), spreads.tolist(), edges, plan, given.terms)
    assert histories(given).entries["a"].returns == pytest.approx(expected, abs=1e-13, rel=0)


def test_an_order_waits_for_a_real_price_and_so_cannot_buy_a_stale_one():
    close = [100, NAN, 120, 132]
    assert returns_of(close, [1, 3], [[1]]) == pytest.approx([0, 0.1])
    assert returns_of(close, [1, 3], [[1]], gaps="carry") == pytest.approx([0.2, 0.1])


def test_a_gap_values_a_holding_at_its_last_price():
    assert returns_of([100, NAN, NAN, 90], [0, 2, 3], [[1], [0]]) == pytest.approx([0, 0, -0.1])


def test_a_round_takes_its_returns_from_its_own_download():
    first, second = season([100, 110], [0, 1], [entry("a", [[1]])]), season([55, 66], [0, 1], [])
    rewritten = replace(first, rounds=[*first.rounds, *second.rounds])
    assert histories(rewritten).entries["a"].returns == pytest.approx([0.1, 0.2])


def test_a_retired_asset_turns_to_cash_for_nothing_and_cannot_be_bought():
    given = season([100, 110, 220, 440], [0, 1, 3], [entry("a", [[1], [1]])], fee_bps=10)
    given = replace(given, rounds=[given.rounds[0], replace(given.rounds[1], retired=frozenset({0}))])
    assert histories(given).entries["a"].returns == pytest.approx([0.099, 0, 0])


def test_carry_is_part_of_the_return():
    carry = {"carry": np.array([[0.5], [0.01], [NAN]])}
    assert returns_of([100, 100, 101], [0, 2], [[-1]], columns=carry) == pytest.approx(
        [-0.01, -0.0101 / 0.99]
    )


def test_without_opens_orders_fill_at_the_close():
    assert returns_of([100, 110], [0, 1], [[1]], fill="open") == pytest.approx([0.1])


def test_cash_earns_no_excess_return():
    assert returns_of([100, 101, 103], [0, 2], [[0]], cash_rate=0.05) == [0, 0]


def test_a_decision_made_before_an_asset_was_added_holds_none_of_it():
    assert returns_of([[100, 100], [110, 200]], [0, 1], [[0.5]]) == pytest.approx([0.05])


def test_ruin_is_final_and_disqualifies():
    given = season([100, 250, 100, 200], [0, 2, 3], [entry("a", [[-1], [1]])])
    assert histories(given).entries["a"].returns.tolist() == [-1, 0, 0]
    (row,) = score_season(given)
    assert (row.verdict, row.position, gate(row, "mandate").reason) == ("disqualified", None, "ruined")
    assert (value(row, "total_return"), value(row, "max_drawdown")) == (-1, 1)


def test_one_book_stepped_by_hand_is_the_one_that_the_board_scores():
    rng = np.random.default_rng(2)
    plan = rng.uniform(-0.5, 0.5, (4, 3))
    given = season(walk(rng, 20, 3), [0, 5, 10, 15, 20], [entry("a", plan)], **COSTS)
    book, returns, closing = Book(given.terms, 3), [], []
    for weights, bars in zip(plan, given.rounds, strict=True):
        book.order(decide(weights))
        for move in moves(bars, given.terms):
            returns.append(book.step(move))
            closing.append(book.weights)
    assert returns == histories(given).entries["a"].returns.tolist()
    assert book.equity - 1 == pytest.approx(value(score_season(given)[0], "total_return"), abs=1e-9)
    held = held_weights(given, "a")
    assert held[::5] == pytest.approx(plan)
    assert held[1:5].tolist() == np.array(closing[:4]).tolist()
