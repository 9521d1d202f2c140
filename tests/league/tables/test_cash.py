from decimal import Decimal

import pandas as pd
import pytest

import league
from league.tables.types import Reading
from league.tables.weights import positions, written_weights
from tests.league.tables.samples import refusal, saved
from tests.world import World, season_file

EXPECTED = {"AAA": Decimal("0.6"), "BBB": Decimal("-0.25")}
SERIES = pd.Series({"AAA": 60, "BBB": -25, "Cash": 65})


def held(source, assets=("AAA", "BBB"), **flags):
    found = positions(written_weights(source, Reading(**flags)), assets)
    return {holding.asset: holding.weight for holding in found.holdings}


@pytest.mark.parametrize(
    "text",
    [
        "AAA,0.6\nBBB,-0.25\nCash,0.65",
        "CASH,65\nAAA,60\nBBB,-25",
        "date,AAA,BBB,cash\n2025-03-13,60,-25,65",
        "asset,weight\nAAA,60%\nBBB,-25%\nCash (USD),0.65",
        "asset,weight %\nAAA,0.6\nBBB,-0.25\nUSD Cash,0.6\nCash and equivalents,0.05\nTotal,1",
        "Symbol,Qty,% Of Account\nAAA,6,60%\nBBB,-5,-25%\nCash & Cash Investments,,65%\nAccount Total,,100%",
        "ID,Rank1,Rank2,Rank3,Rank4,Rank5,Decision\nAAA,1,0,0,0,0,0.6\nBBB,0,0,0,0,1,-0.25\nCash,,,,,,0.65",
        '{"AAA": 60, "BBB": -25, "$CASH": 65}',
    ],
)
def test_cash_is_no_position_in_any_layout(tmp_path, text):
    assert held(saved(tmp_path, text)) == EXPECTED


@pytest.mark.parametrize("source", [SERIES, dict(SERIES), SERIES.to_frame("weight"), SERIES.to_frame().T])
def test_cash_is_no_position_in_any_object(source):
    assert held(source) == EXPECTED


@pytest.mark.parametrize(
    ("source", "weight"),
    [
        ({"AAA": 2, "Cash": 98}, "0.02"),
        ({"AAA": 5, "Cash": -4}, "5"),
        ({"AAA": 150, "Cash": -50}, "1.5"),
        ({"AAA": 33.3, "BBB": 33.3, "Cash": 33.3, "Total": 100}, "0.333"),
        ({"AAA": 1 / 3, "BBB": 1 / 3, "Cash": 1 - 2 / 3}, "0.3333333333333333"),
    ],
)
def test_the_sum_settles_the_units_and_rescales_nothing(source, weight):
    assert held(source)["AAA"] == Decimal(weight)


@pytest.mark.parametrize("text", ["Cash,100%", "Cash,1", "Cash\n100", "asset,weight\nCash,100\nTotal,100"])
def test_cash_alone_is_flat(tmp_path, text):
    assert held(saved(tmp_path, text)) == {}


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ("Cash,30%\nAAA,60%", "90%, not 100%"),
        ("Cash,30\nAAA,60\nTotal,100", "90, which is neither 1 nor 100"),
        ("Cash,0.2\nAAA,0.6\nBBB,0.3", "1.1, which"),
        ("Cash,39\nAAA,60\nBBB,0", "99, which"),
        ("Cash,14.25\nAAA,60\nBBB,25", "99.25, which"),
    ],
)
def test_a_sum_that_rounding_cannot_explain_is_refused(tmp_path, rows, says):
    with refusal("table.csv line 1", says, 'remove "Cash"'):
        held(saved(tmp_path, rows))


def test_given_units_are_not_overruled():
    with refusal("1%, not 100%"):
        held({"AAA": 0.6, "Cash": 0.4}, units="percent")


@pytest.mark.parametrize("name", ["Bitcoin Cash", "CASH.TO", "CASHX", "USD"])
def test_other_names_are_assets(name):
    assert name in held({"AAA": 0.6, name: 0.4})


def test_a_decision_with_cash_is_the_one_without(world):
    world.enter("ada")
    world.commit("ada", 1, {"AAA": 0.6})
    assert not world.commit("ada", 1, {"AAA": 60, "Cash": 40}).changed
    world.commit("ada", 2, {})
    assert not world.commit("ada", 2, {"Cash": "100%"}).changed


@pytest.mark.parametrize("name", ["CASH", "BIL"])
def test_an_asset_or_alias_called_cash_wins(tmp_path, name):
    world = World(tmp_path, season=season_file(assets=["AAA", "CASH"]))
    if name != "CASH":
        league.rule(world.folder, rename_asset=("CASH", name), reason="Renamed.")
    world.enter("ada")
    world.commit("ada", 1, {"AAA": 0.6, name: 0.1})
    assert not world.commit("ada", 1, {"AAA": 0.6, "Cash": 0.1}).changed
    assert not world.commit("ada", 1, {"AAA": 60, "CASH": 10, "Cash & Cash Investments": 30}).changed
    with refusal("look like percents"):
        world.commit("ada", 1, {"AAA": 60, "Cash": 40})


def test_inspect_leaves_cash_out_only_if_the_sum_fits():
    fits, short = (league.inspect_weights({"AAA": 0.6, "CASH": cash}).to_json() for cash in (0.4, 0.1))
    assert (fits["weights"], fits["warnings"]) == ({"AAA": 0.6}, [])
    assert 'left out "CASH" as cash' in fits["notes"][0]
    assert short["weights"] == {"AAA": 0.6, "CASH": 0.1}
    assert "add up to 0.7" in short["warnings"][0]
    with refusal("add up to 70"):
        league.inspect_weights({"AAA": 60, "Cash": 10})
