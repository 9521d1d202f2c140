"""Faults that similar systems shipped, where no test of a single module shows the right behaviour."""

import os
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import league
from tests.world import ASSETS, World, after, before, season_file

NOISE = np.random.default_rng(1).normal(0, 0.01, (500, 4))


def test_a_value_edited_after_a_pass_fails_the_next_whatever_the_store_holds(world):
    """codenotary/immudb 2091"""
    world.play("ada")
    assert league.verify(world.folder).ok
    bundle = world.public / f"tile/entries/000.p/{world.size}"
    stat, data = bundle.stat(), bundle.read_bytes()
    bundle.write_bytes(data.replace(b"ada", b"eve", 1))
    os.utime(bundle, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert league.verify(world.folder).checks["log"] == "fail"

    bundle.write_bytes(data)
    with closing(sqlite3.connect(world.folder / "log.sqlite")) as store, store:
        assert store.execute("UPDATE state SET value = x'00'").rowcount
    assert league.verify(world.folder).ok


def test_final_is_a_flag_and_a_round_is_asked_for_by_number(world):
    """numerai/numerapi 88 and 90"""
    world.enter("ada")
    assert world.commit("ada", 3, at=before(1)).round == 3
    with pytest.raises(league.Refused, match="too late for round 1"):
        world.commit("ada", 1, at=before(2))
    world.release(4)
    league.publish(world.folder, at=after(4))
    unrevealed = league.board(world.public).to_json()
    assert (unrevealed["through_round"], unrevealed["final"]) == (4, False)
    world.reveal("ada")
    league.publish(world.folder)
    assert league.board(world.public).to_json()["final"] is True


def test_weights_and_prices_join_by_name_in_any_order(tmp_path):
    """Mcompetitions/M6-methods 1"""
    world = World(tmp_path, season=season_file(1, assets=["BBB", "CCC", "AAA"]))
    weights = {"CCC": 0.125, "AAA": 0.5, "BBB": -0.25}
    world.enter("ada")
    world.commit("ada", 1, weights)
    world.release(1)
    world.reveal("ada")
    first, last = before(1).date(), after(1).date()
    earned = sum(
        weights[each] * (world.prices[each][last] / world.prices[each][first] - 1) for each in ASSETS
    )
    assert world.board().row("ada").figures["total_return"] == pytest.approx(earned, abs=1e-8)


def test_prices_below_one_are_not_taken_for_returns():
    """ranaroussi/quantstats 190"""
    prices = 0.3 * np.cumprod(1 + NOISE[:, 0])
    with pytest.raises(league.BadInput, match='units="prices"'):
        league.score({"penny": prices})
    (row,) = league.score({"penny": prices}, reading=league.Reading(units="prices")).rows
    assert row.figures["total_return"] == pytest.approx(prices[-1] / prices[0] - 1, abs=1e-8)


def test_a_week_of_data_shows_its_calendar_its_bars_and_a_wide_interval():
    """ranaroussi/quantstats 40"""
    week = pd.Series(
        [0.01, 0.012, -0.004, 0.015, 0.008, -0.002, 0.011], pd.date_range("2024-01-01", periods=7)
    )
    board = league.score({"week": week}, periods_per_year=365, diagnostics=True)
    (row,), interval = board.rows, board.diagnostics["entries"]["week"]
    assert row.figures["sharpe"] == pytest.approx(week.mean() / week.std() * 365**0.5)
    assert (row.bars, row.verdict) == (7, "inconclusive")
    assert interval["sharpe_high"] - interval["sharpe_low"] > row.figures["sharpe"]


def test_constant_returns_have_no_sharpe_ratio_and_show_no_skill():
    """pmorissette/ffn 317"""
    board = league.check([0.001] * 500, trials=1)
    assert (board.verdict, board.figures["sharpe"], board.figures["psr"]) == ("inconclusive", None, None)


def test_step_down_keeps_every_track_when_all_have_skill():
    """bashtage/arch 862"""
    board = league.score(dict(zip("abcd", NOISE.T + 0.005, strict=True)), diagnostics=True)
    assert sorted(board.diagnostics["field"]["step_down"]) == list("abcd")
