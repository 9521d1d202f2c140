"""`fixtures/first-reading` is a season of which the first release ran two rounds of four."""

import shutil

import pytest

import league
from league.errors import Corrupt
from league.protocol.decisions import pack, unpack
from league.reader.trace import Call, Trace
from league.reader.usage import season_traces
from league.store.access import read_league
from scoring.v1.inputs import WEIGHT_SCALE
from tests.league.runner.kit import bubblewrap, bundle, strategy, table, walk
from tests.league.runner.leagues import AFTER, FORWARD, HELD_OUT, failure, forge, recorded, start, trace
from tests.outside import ROOT

FIXTURE = ROOT / "fixtures" / "first-reading"
PRICES = table(walk())
HOLDS = strategy("return None")
ASKS_AND_HOLDS = strategy("league_host.ask(1)\nreturn None", "import league_host")
CALL = Call(round=1, request="1", answer="0")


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
    assert "another result than the older reading" in report.says["rerun"]
    told = [each.says for each in report.missing if each.code == "reading"]
    assert len(told) == len(misread)
    assert all(each.endswith("older reading, or may have had no later release.") for each in told)


def test_an_operator_who_had_the_later_release_is_told_on_though_it_invents_a_call(tmp_path):
    place = start(tmp_path, HELD_OUT, {"own": strategy("pass"), "rival": ASKS_AND_HOLDS}, PRICES)
    own = forge(place, "own", weights=[pack([0, 0, 0])] * 24, trace=trace(reading=2))
    # The first reading fails it after one call. The latest makes a second, which is not in the trace.
    forge(place, "rival", trace=trace("crash", [CALL]), fault="entrant")
    league.publish(place)
    report = league.verify(place / "public", rerun=True, entry="own")
    assert report.checks["rerun"] == "pass"
    (told,) = (each.says for each in report.missing if each.code == "reading")
    assert f"may have chosen the older reading: it had a later release by record {own}," in told


@pytest.mark.parametrize("source", [HOLDS, strategy("1 / 0")])
def test_a_failure_must_make_the_calls_that_its_trace_records(tmp_path, source):
    place = start(tmp_path, HELD_OUT, {"rival": source}, PRICES)
    forge(place, "rival", trace=trace("crash", [CALL]), fault="entrant")
    assert "a request in round 1 that its code does not make" in failure(place)["reason"]


def test_a_time_out_may_come_before_its_recorded_calls(tmp_path):
    source = strategy("time.sleep(9)\nleague_host.ask(1)", "import league_host, time")
    place = start(tmp_path, HELD_OUT, {"slow": source}, PRICES, timeout="1s")
    forge(place, "slow", trace=trace("time", [CALL], reading=2), fault="entrant")
    assert failure(place) is None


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
