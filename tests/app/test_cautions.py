"""The TypeScript verifier raises the cautions that the Python one does.

To compare many random operators: python -m tests.app.test_cautions COUNT [FIRST_SEED]
"""

import sys
import time
import zipfile
from collections import Counter
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pytest

import league
from league.config.times import DAY
from league.errors import BadInput, Refused
from league.protocol.decisions import RunDecisions
from league.protocol.events import RunRecorded
from league.reader.trace import Call, Trace
from league.reader.yardstick import shown_rate
from league.showcase.script import ecb_table
from league.showcase.stage import perform
from ledger.hashing import blob_digest
from scoring.v2.presets import PRESETS, resolve
from scoring.words import departures
from tests.app.nodes import SecondVerifier, node_peer, own_files
from tests.app.same_cautions import LISTED, same_cautions
from tests.forger import ruling, submit
from tests.league.private.kit import Private
from tests.league.runner.kit import bundle as code_bundle
from tests.league.verifier import honest_leagues, operators
from tests.league.verifier.assurance.real import drifting
from tests.outside import ROOT
from tests.world import World, after, before, season_file, start

NEUTRAL = {"AAA": 0.5, "BBB": -0.5}


def compared(second, folder, *keys, now=None):
    """Gives the TypeScript verifier's cautions, once they are shown to be Python's."""
    now = now or int(time.time())
    with patch("time.time", return_value=now):
        report = league.verify(folder, view_key=keys)
    answer = second(folder, now=now, files=own_files(*keys))
    assert answer.get("ok"), answer
    same_cautions(report, answer)
    return answer["cautions"]


@pytest.fixture
def cautions(second):
    """Of a rehearsal, without the caution that says so."""

    def find(world, *keys):
        rehearsal, *others = compared(second, world.public, *keys)
        assert rehearsal["code"] == "rehearsal"
        return others

    return find


def codes(cautions):
    return [each["code"] for each in cautions]


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    return node_peer("cautions_peer.js", tmp_path_factory.mktemp("cautions"))


def decide(world, plans, rounds, season="spring", **options):
    with league.batch(world.folder) as writer:
        for name, weights in plans.items():
            own = {"key": world.key(name), "season": season}
            league.commit_strategy(writer, world.notes, **own, **options)
            for number in range(1, rounds + 1):
                league.commit_decision(writer, weights, round=number, **own)


def finish(world, names, week, season="spring", prices=None):
    league.reveal_data(world.folder, prices or world.prices, season=season, at=after(week))
    for name in names:
        world.reveal(name, season=season)
    league.publish(world.folder, season=season)


def open_summer(world, rules):
    schedule = {"start": start(6).date(), "every": "7d", "rounds": 2, "deadline": "2h"}
    league.open_season(world.folder, season_file(name="summer", rules=rules, schedule=schedule))
    decide(world, {"ada": NEUTRAL}, 2, "summer", continues="spring/ada")


def test_the_known_leagues(second, shared, tmp_path):
    with zipfile.ZipFile(shared / "leagues/leagues.zip") as packed:
        packed.extractall(tmp_path)
    found = {each.name: codes(compared(second, each / "public")) for each in tmp_path.iterdir()}
    assert len(found) == 18
    assert not any(its for name, its in found.items() if name.startswith("honest-"))
    wanted = {"stale-board", "flattering-rules", "overdue", "broken-chain", "ruling"}
    assert {code for its in found.values() for code in its} == wanted


def test_the_golden_league(second):
    assert "ruling" in codes(compared(second, ROOT / "fixtures/golden/1/league"))


def random_operator(second, seed, folder):
    """The league that `histories` plays for this seed."""
    rng = np.random.default_rng(seed)
    history = operators.dishonest(rng, seed - seed // 4) if seed % 4 else honest_leagues.honest(rng)
    cues = (cue for script in (*history.parallel, *history.scripts) for cue in script.cues())
    past = (cue for cue in cues if cue.time <= history.now + history.ahead)
    stage = perform(folder, past, (Refused, BadInput) if history.moves else ())
    return compared(second, stage.public, now=int(max(history.now, stage.true_time)))


@pytest.mark.parametrize("seed", range(6))
def test_a_random_operator(second, seed, tmp_path):
    random_operator(second, seed, tmp_path)


def test_a_board_becomes_overdue_at_the_same_second(second, tmp_path):
    with patch("time.time", return_value=before(1).timestamp()):
        league.init(tmp_path / "league", origin="example.org/real")
        league.open_season(tmp_path / "league", season_file(rules=2))
        league.keygen(key := tmp_path / "ada.key", name="ada")
        league.commit_strategy(tmp_path / "league", ROOT / "README.md", key=key)
        league.rule(tmp_path / "league", disqualify="ada", reason="It frees her slot.")
    due, check = int(start(2).timestamp()) + 7 * DAY, partial(compared, second, tmp_path / "league")
    assert (codes(check(now=due - 1)), codes(check(now=due))) == (["ruling"], ["overdue", "ruling"])


def test_a_short_grace_that_disqualifies_a_rival_flatters(cautions, tmp_path):
    world = World(tmp_path, season=season_file(reveal={"grace": "1s"}))
    decide(world, {"ada": NEUTRAL, "bo": NEUTRAL}, 4)
    finish(world, ["ada"], 4)
    assert cautions(world) == []
    league.publish(world.folder, at=after(5))
    assert ["rivals of bo, who had a grace of only 1 second" in each["says"] for each in cautions(world)] == [
        True
    ]


def test_a_row_must_stand_up_to_no_interest(cautions, tmp_path):
    world = World(tmp_path, season=season_file(12, cash_rate=0.05))
    decide(world, {"ada": {"AAA": 1}, "bo": {"AAA": -1}}, 12)
    finish(world, ["ada", "bo"], 12)
    (found,) = cautions(world)
    assert (found["entries"], "its cash rate is 5.00%, not 0%" in found["says"]) == (["bo"], True)


@pytest.mark.parametrize(("rival", "drift", "found"), [("eve", 0.0066, ["other-trials"]), ("ada", 0.008, [])])
def test_each_entry_of_a_parallel_season_counts_as_one_try(cautions, parts, tmp_path, rival, drift, found):
    world = World(tmp_path, season=season_file(12))
    league.open_season(world.folder, season_file(12, name="other"))
    with league.batch(world.folder) as writer:
        for number in range(10):
            key = world.key(rival)
            league.commit_strategy(writer, world.notes, key=key, entry=f"e{number}", season="other")
    decide(world, {"ada": NEUTRAL}, 12)
    finish(world, ["ada"], 12, prices=drifting(world.prices, drift))
    assert codes(cautions(world)) == [*found, "overdue"]
    (hurried,) = parts([["withSteps", str(world.public), 0]])
    assert [each["entries"] for each in hurried if "too large" in each["says"]] == [["ada"]]


@pytest.mark.parametrize("rules", [1, 2])
def test_a_corrected_board_breaks_a_chain_until_both_are_signed_again(cautions, parts, tmp_path, rules):
    world = World(tmp_path, season=season_file(rules=rules, **({"disputes": "60d"} if rules > 1 else {})))
    decide(world, {"ada": NEUTRAL}, 4)
    finish(world, ["ada"], 4, prices=drifting(world.prices, 0.02))
    open_summer(world, rules)
    finish(world, ["ada"], 7, "summer")
    assert cautions(world) == []
    assert codes(*parts([["withSteps", str(world.public), 0]])) == ["rehearsal", "broken-chain"]
    league.correct(world.folder, world.prices, season="spring", round=[1, 2, 3, 4], reason="x")
    assert codes(cautions(world)) == ["stale-board", "broken-chain"]
    league.publish(world.folder, season="spring")
    assert ["replaced by a worse one" in each["says"] for each in cautions(world)] == [True]
    league.publish(world.folder, season="summer")
    assert cautions(world) == []


def test_under_rules_1_an_entry_inherits_a_broken_chain(cautions, tmp_path):
    world = World(tmp_path, season=season_file(rules=1))
    decide(world, {"ada": NEUTRAL}, 4)
    open_summer(world, 1)
    finish(world, ["ada"], 7, "summer")
    schedule = {"start": start(10).date(), "every": "7d", "rounds": 1, "deadline": "2h"}
    league.open_season(world.folder, season_file(name="autumn", rules=1, schedule=schedule))
    world.enter("ada", season="autumn", continues="summer/ada")
    broken = [each["season"] for each in cautions(world) if each["code"] == "broken-chain"]
    assert broken == ["summer", "autumn"]


def test_a_reveal_that_no_board_shows_breaks_a_chain_unless_the_entry_is_disqualified(cautions, tmp_path):
    world = World(tmp_path, season=season_file(rules=2))
    decide(world, {"ada": NEUTRAL}, 4)
    finish(world, [], 4)
    world.reveal("ada")
    open_summer(world, 2)
    finish(world, ["ada"], 7, "summer")
    assert any("an e-value of 0" in each["says"] for each in cautions(world))
    league.rule(world.folder, season="summer", disqualify="ada", reason="x")
    assert "broken-chain" not in codes(cautions(world))


def test_a_private_board_is_claimed_and_a_correction_past_the_key_makes_it_stale(cautions, tmp_path):
    world = Private(tmp_path).decide()
    world.commit("ada", 2, {"AAA": 0.9, "BBB": 0.9, "CCC": 0.9}, force=True, at=None)
    world.score(1, 3)
    key = world.view_key(2)
    assert (codes(cautions(world)), cautions(world, key)) == (["claimed"], [])
    world.prices["AAA"][start(1).date()] *= 0.9
    league.correct(world.folder, world.prices, round=1, reason="A typo.")
    league.publish(world.folder)
    assert codes(cautions(world, key)) == ["stale-board", "claimed"]
    assert cautions(world, world.view_key(3)) == []


def test_a_held_out_season(cautions, tmp_path):
    assert codes(cautions(World(tmp_path, season=season_file(kind="held-out")))) == ["held-out"]


def test_answers_side_data_and_masks_are_each_side_data(cautions, tmp_path):
    world = World(tmp_path, season=season_file(rules=2, entries={"kinds": "both"}, code={"mask": True}))
    for name in ("ada", "bo", "cy"):
        league.commit_strategy(world.folder, code_bundle("pass"), key=world.key(name), code=True)
        league.reveal_strategy(world.folder, code_bundle("pass"), key=world.key(name))
    (side := tmp_path / "side.jsonl").write_text('{"time": "2024-01-08", "news": "x"}\n')
    world.release(2, side=side)
    empty = Trace(through=1, sandbox="", fault=None, calls=(), remarks=(), notes=(), leaks=(), printed="")
    asked = empty.model_copy(update={"calls": (Call(round=1, request="{}", answer="{}"),)})
    decided = RunDecisions(weights=(None,)).encode()
    runs = [("bo", empty.encode(), None), ("cy", b"\xff", None)]
    for name, trace, fault in [*runs, ("ada", asked.encode(), None), ("ada", asked.encode(), "host")]:
        blobs = {"trace": trace} if fault else {"trace": trace, "decisions": decided}
        named = {"decisions": None} | {key: blob_digest(blob) for key, blob in blobs.items()}
        event = RunRecorded(season="spring", entry=name, seed=0, fault=fault, reason="", **named)
        submit(world, event, blobs=blobs.values())
    found = [each["entries"] for each in cautions(world) if each["code"] == "side-data"]
    assert found == [["ada"], ["ada", "bo", "cy"], ["ada", "bo", "cy"]]


def test_a_ruling_is_named_with_its_reason_and_additions_in_a_row_are_one(cautions, tmp_path):
    world = World(tmp_path, season=season_file(rules=2))
    submit(world, ruling(act="add-asset", asset="EARLY"))
    submit(world, ruling(act="admit", entrant="bo"))
    world.enter("ada")
    for asset in ("<b>", "EEE"):
        submit(world, ruling(act="add-asset", asset=asset))
    league.rule(world.folder, disqualify="ada", reason="😀" * 2000)
    admitted, added, disqualified = (each["says"] for each in cautions(world))
    assert "admitted bo as a latecomer" in admitted
    assert 'added the asset "<b>", and 1 more' in added
    assert disqualified.endswith(f'disqualified ada. The operator\'s reason: "{"😀" * 300}…"')


def test_a_flood_of_cautions_is_grouped(cautions, tmp_path):
    world = World(tmp_path)
    world.enter("ada")
    with league.batch(world.folder) as writer:
        for number in range(LISTED + 10):
            league.rule(writer, add_asset=f"A{number}", reason=f"Reason {number}.")
        for number in range(LISTED + 2):
            league.open_season(writer, season_file(name=f"s{number}", kind="held-out"))
    *listed, rulings, seasons = cautions(world)
    assert Counter(codes(listed)) == {"ruling": LISTED, "held-out": LISTED}
    assert (rulings["season"], len(rulings["records"]), seasons["season"]) == ("spring", 10, None)


def test_bars_a_year_are_counted_alike(parts):
    rng, days = np.random.default_rng(0), ecb_table().times.astype("datetime64[s]").astype(int)
    calendars = [days[::every] for every in (1, 2, 5, 10, 21, 63)]
    calendars += [days[0] + step * np.arange(400) for step in (3600, DAY // 2, DAY, 365 * DAY)]
    calendars += [(days[:80, None] + 3600 * np.arange(7)).ravel(), np.cumsum(rng.integers(1, 4 * DAY, 400))]
    calendars += [np.unique(rng.choice(days[:400], kept)) for kept in (200, 500)]
    cases = [
        (times[first : first + count].tolist(), claimed)
        for times, count, claimed in product(calendars, (1, 2, 3, 4, 10, 11, 39, 40, 300), (12, 252, 271))
        for first in rng.integers(0, 30, 3)
    ]
    assert parts([["shownRate", *case] for case in cases]) == [shown_rate(*case) for case in cases]


def test_departures_from_a_preset_are_worded_alike(parts):
    changes = [{}, {"sample": 7}, {"significance": False}, {"tail": True}]
    judgings = [resolve(preset, change) for preset in ("standard", "falsify") for change in changes]
    cases = list(product([*judgings, *map(resolve, PRESETS)], [None, "other", *PRESETS]))
    plain = [
        (vars(judging) | {"gates": [vars(g) | {"settings": dict(g.settings)} for g in judging.gates]}, preset)
        for judging, preset in cases
    ]
    assert parts([["departures", *case] for case in plain]) == [list(departures(*case)) for case in cases]


def main(count, first=0):
    found = Counter()
    with TemporaryDirectory() as built, closing(SecondVerifier(built)) as second:
        for seed in range(first, first + count):
            with TemporaryDirectory() as folder:
                try:
                    found.update(codes(random_operator(second, seed, Path(folder))))
                except AssertionError as error:
                    sys.exit(f"seed {seed}: {error}")
    sys.stdout.write(f"{count:,} leagues had the same cautions: {dict(found)}\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
