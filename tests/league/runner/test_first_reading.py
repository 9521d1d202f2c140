"""`fixtures/first-reading` is a season of which the first release ran two rounds of four."""

import shutil

import pytest

import league
from league.errors import Corrupt
from league.protocol.decisions import pack, unpack
from league.reader.trace import Trace
from league.reader.usage import season_traces
from league.store.access import read_league
from scoring.v1.inputs import WEIGHT_SCALE
from tests.league.runner.kit import bubblewrap, bundle, strategy, table, walk
from tests.league.runner.leagues import AFTER, FORWARD, HELD_OUT, failure, forge, recorded, start, trace
from tests.outside import ROOT

FIXTURE = ROOT / "fixtures" / "first-reading"
PRICES = table(walk())
HOLDS = strategy("return None")


def test_runs_that_the_first_release_began_go_on_as_they_were_and_repeat(tmp_path):
    bubblewrap()
    place, key = tmp_path / "league", shutil.copy(FIXTURE / "ada.key", tmp_path)
    league.restore(FIXTURE / "public", shutil.copytree(FIXTURE / "private", tmp_path / "private"), place)
    league.reveal_strategy(place, bundle(HOLDS), key=key, entry="later")
    league.reveal_data(place, PRICES, at=AFTER)
    assert {each["status"] for each in league.run(place).details["runs"]} == {"done"}
    by_position = pytest.approx([0.7 * WEIGHT_SCALE, 0.2 * WEIGHT_SCALE, 0.1 * WEIGHT_SCALE], abs=1)
    assert [unpack(each) for each in recorded(place, "series")] == [by_position] * 4
    with read_league(place) as log:
        assert {run.entry for _, run, each in season_traces(log, "s") if "reading" in each.to_map()} == {
            "later"
        }
    league.publish(place)
    report = league.verify(place / "public", rerun=True)
    assert (report.ok, report.checks["rerun"]) == (True, "pass")
    misread = {f"s/{name}" for name in ("series", "none", "nan", "rounded", "sizer", "pinned")}
    assert set(report.details["misread"]) == misread
    assert "as earlier releases did" in report.says["rerun"]


def test_under_rules_2_an_operator_cannot_fail_a_rival_by_the_first_reading(tmp_path):
    place = start(tmp_path, HELD_OUT, {"rival": HOLDS}, PRICES, rules=2)
    forge(place, "rival", trace=trace("crash"), fault="entrant")
    assert "but its code does not" in failure(place)["reason"]


def test_an_operator_cannot_change_the_reading_once_the_prices_show_which_pays(tmp_path):
    place = start(tmp_path, FORWARD, {"own": strategy("return [0.5, 0.500001, 0]")})
    league.reveal_data(place, PRICES, at="2023-01-20T18:00:00Z")
    league.run(place)
    league.reveal_data(place, PRICES, at="2023-01-27T18:00:00Z")
    untrimmed = pack([int(each * WEIGHT_SCALE) for each in (0.5, 0.500001, 0)])
    index = forge(place, "own", weights=[untrimmed], trace=trace())
    assert failure(place)["index"] == index


def test_a_reading_that_no_release_has_is_refused():
    with pytest.raises(Corrupt, match="reading"):
        Trace.parse(trace().to_map() | {"reading": 3})
