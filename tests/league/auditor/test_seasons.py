"""Every tool, on seasons of other kinds and at every stage."""

import sqlite3
from contextlib import closing

import pytest

import league
from tests.league.runner.kit import strategy, table, walk
from tests.league.runner.leagues import HELD_OUT, start
from tests.world import World, after, before, season_file


def audit(cli, place, entry, database):
    """Gives the status of each round, on which the tools must agree."""
    assert cli("log", place).status == cli("explain", place, entry).status == 0
    told = league.explain(place, entry, live=True)
    statuses = [each.decisions[0].status for each in told.rounds]
    assert (told.total.net if told.total else 0) == pytest.approx(told.row.figures["total_return"], abs=1e-9)
    assert set(league.verify(place, entry=entry).details["entry"]["rounds"]) == set(statuses)
    league.export(place, sqlite=database)
    with closing(sqlite3.connect(database)) as connection:
        assert not connection.execute("PRAGMA foreign_key_check").fetchall()
        rows = connection.execute("SELECT status FROM decisions WHERE entry = ? AND seed = 0", [entry])
        assert [status for (status,) in rows] == statuses
    return statuses


def test_held_out_code_before_and_after_its_runs(cli, tmp_path):
    prices, database = table(walk()), tmp_path / "db"
    sources = {"steady": strategy("return [0.5, -0.2, 0]"), "broken": strategy("return 1 / 0")}
    place = start(tmp_path, HELD_OUT, sources, prices, windows=2, liquidate=True)
    assert set(audit(cli, place, "steady", database)) == {"not-run"}
    league.run(place)
    league.publish(place)
    assert set(audit(cli, place, "steady", database)) == {"run"}
    assert set(audit(cli, place, "broken", database)) == {"run-failed"}
    assert league.explain(place, "steady").total.cut_off == 0
    report = league.verify(place, prices=prices, entry="steady")
    assert report.checks["prices"] == "pass"
    assert "had not seen the prices" in report.says["entry"]


def test_a_late_entry_that_withdraws_from_a_season_that_is_cancelled(cli, tmp_path):
    world, database = World(tmp_path, season=season_file(entries={"late": True})), tmp_path / "db"
    world.enter("ada", at=before(2))
    assert audit(cli, world.folder, "ada", database) == ["not-entered"]
    world.commit("ada", 2)
    league.withdraw(world.folder, key=world.key("ada"), at=before(3))
    league.rule(world.folder, rename_asset=("AAA", "=A|" + "A" * 60), reason="A new ticker.")
    league.key_rotate(world.folder, compromised_after=1)
    world.release(3, at=after(3))
    world.reveal("ada")
    league.rule(world.folder, cancel=True, reason="The vendor closed.")
    league.publish(world.folder)
    assert audit(cli, world.folder, "ada", database) == ["not-entered", "revealed", "withdrawn"]
    assert max(map(len, cli("explain", world.folder, "ada").out.splitlines())) <= 80
