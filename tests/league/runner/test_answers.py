"""How a class's answers are read."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from league.protocol.decisions import find_breach
from league.runner.executors import open_executor
from league.runner.guest.classes import _in_order, _Unreadable
from league.runner.view import View
from scoring.v1.inputs import Decision
from scoring.v1.season import histories
from tests.league.runner.kit import (
    ASSETS,
    backtester,
    bubblewrap,
    bundle,
    run,
    strategy,
    table,
    walk,
    weights,
)

pd = pytest.importorskip("pandas")

BUYS_ONCE = strategy("return [0.5, -0.25, 0] if bar['decides'] and bar['date'] == '2023-01-06' else None")


@pytest.mark.parametrize(
    ("answer", "read"),
    [
        (pd.Series([0.1, 0.2, 0.7], ASSETS).sort_values(ascending=False), [0.1, 0.2, 0.7]),
        (pd.Series({"CCC": 0.5}), [0, 0, 0.5]),
        (pd.Series(dtype=float), [0, 0, 0]),
        (pd.Series([0.3, 0.2, 0.1]), [0.3, 0.2, 0.1]),
        (pd.Series([0.3, 0.2, 0.1], np.arange(3)), [0.3, 0.2, 0.1]),
        (pd.Series([1, 0], pd.CategoricalIndex(["BBB", "AAA"]), "Float32"), [0, 1, 0]),
        (type(type.__dict__)({"BBB": 1}), [0, 1, 0]),
        (next(pd.DataFrame({"CCC": [0.5], "AAA": [0.25]}).itertuples(index=False)), [0.25, 0, 0.5]),
        (np.array([0.5, 0, 0.25], "float32"), [0.5, 0, 0.25]),
        (iter([1, 0, 0]), [1, 0, 0]),
        (pd.DataFrame({"CCC": [0.5], "AAA": [0.25]}).to_records(index=False)[0], [0.25, 0, 0.5]),
    ],
)
def test_what_has_labels_is_read_by_them(answer, read):
    assert _in_order(answer, ASSETS) == read


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (pd.Series([1, 0, 0], ["AAA", "BBB", "ZZZ"]), "'ZZZ', which is not a symbol"),
        (pd.Series([0.1, 0.2], ["AAA", "AAA"]), "AAA two weights"),
        (pd.Series([0.3, 0.2, 0.1]).sort_values(), "to '2', which is not a symbol"),
        ({0: 1, 1: 0, 2: 0}, "to '0', which is not a symbol"),
        (pd.Series({"BBB": pd.NA}), "BBB the weight <NA>, which is not a number"),
        ([0, None, 0], "BBB the weight None"),
        (pd.DataFrame([[0.5, 0, 0]]), "a table"),
        ({0.1, 0.2, 0.3}, "type set"),
        ("100", "type str"),
        (["0.5", 0, 0], "AAA the weight '0.5', which is not a number"),
        (next(pd.DataFrame([{"C-C": 1, "B-B": 0, "A-A": 0}]).itertuples(index=False)), "'_0', which is not"),
        (pd.DataFrame([{"c": 1, "b": 0, "a": 0}]).to_records(index=False)[0], "'c', which is not a symbol"),
        (np.float64(1), "type float64"),
    ],
)
def test_what_could_be_misread_is_a_fault(answer, says):
    with pytest.raises(_Unreadable, match=says):
        _in_order(answer, ASSETS)


def test_a_databases_row_is_read_by_its_columns():
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        assert _in_order(database.execute("select 1 CCC, 0 BBB, 0 AAA").fetchone(), ASSETS) == [0, 0, 1]


def test_a_sorted_series_buys_the_asset_that_it_names_under_a_mask_too():
    body = "return pandas.Series(bar['returns_1d'], self.symbols).nlargest(2).rank() / 3"
    close = walk()
    ranks = (close[4:28] / close[3:27]).argsort().argsort()
    made = weights(run(strategy(body, "import pandas"), backtester(table(close), mask=True)))
    assert np.allclose(made, ranks / 3)


@pytest.mark.parametrize("missed", ["drift", "repeat", "flat"])
def test_none_keeps_the_shares_whatever_a_missed_round_means_and_across_windows(missed):
    close = walk()
    on = backtester(table(close), missed=missed, windows=3, fee_bps=0)
    with open_executor(1) as executor:
        outcomes = on.play({"it": bundle(BUYS_ONCE)}, bubblewrap(), executor)
    equity = 0.75 + close[5:, :2] / close[5, :2] @ [0.5, -0.25]
    returns = histories(on.season_input(outcomes)).entries["it"].returns
    assert np.cumprod(1 + returns) == pytest.approx(equity[1:], abs=1e-8)
    assert not outcomes["it"][0].notes


def test_holding_nothing_is_no_breach_of_a_least_gross():
    on = backtester(missed="repeat", min_gross=0.25)
    outcome = run(strategy("return [0.5, 0, 0] if bar['date'] == '2023-01-10' else None"), on)
    assert outcome.decisions[:2] == [None, None]
    assert not any(find_breach(Decision(each), on.feed.rules) for each in outcome.decisions[2:])


def test_a_class_that_may_hold_is_not_shown_the_book_that_is_kept_for_it():
    assert run(strategy("assert 'port' + 'folio' not in bar"), backtester(missed="flat")).fault is None


def test_weights_that_never_counted_before_a_hold_give_a_warning():
    outcome = run(strategy("return [1, 0, 0] if bar['sequence'] == 0 else None"))
    assert outcome.decisions == [None] * 24
    assert "were not traded" in outcome.notes[0]


def test_answers_that_decide_nothing_may_be_anything():
    body = "return [1, 0, 0] if bar['decides'] else [[float('nan')] * 3, [], {'Z': 1}, 7][len(self.bars) % 4]"
    outcome = run(strategy(body), backtester(every=5))
    assert (outcome.fault, weights(outcome)) == (None, [[1, 0, 0]] * len(outcome.decisions))


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("if len(self.bars) == 7: return [0, float('nan'), 0]", "on 2023-01-10, it gave BBB the weight NaN"),
        ("1 / (len(self.bars) - 2)", "on 2023-01-03, in the warm-up, strategy.py line 8: ZeroDivisionError"),
        ("return (", "SyntaxError"),
    ],
)
def test_a_fault_names_its_date(body, reason):
    assert run(strategy(body)).reason.startswith(reason)


def test_a_fault_under_a_mask_names_only_the_date_that_the_program_saw():
    on = backtester(mask=True)
    reason = run(strategy("1 / 0"), on).reason
    assert reason.startswith(f"on the masked date {View(on.feed).dates[0]}, in the warm-up, ")
    assert "2023" not in reason
