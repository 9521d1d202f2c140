"""A successor starts from its predecessor's e-value at the head of the log."""

import math
from datetime import timedelta

import pytest

import league
from tests.league.verifier.assurance.real import drifting
from tests.world import World, after, before, season_file, start


def follow(world, name, earlier, first, **more):
    """A season of two rounds from round `first` of the calendar, in which ada holds only cash."""
    schedule = {"start": start(first).date(), "every": "7d", "rounds": 2}
    league.open_season(world.folder, season_file(name=name, schedule=schedule, **{"rules": 2} | more))
    world.enter("ada", season=name, continues=f"{earlier}/ada")


def log_e(world, season):
    value = world.board(season=season).row("ada").figures["e_value"]
    return math.log(value) if value else -math.inf


@pytest.fixture(params=[1, 2])
def decided(tmp_path, request):
    """The predecessor, under either version, has decided every round. Two seasons continue it in turn."""
    world = World(tmp_path, season=season_file(rules=request.param))
    world.enter("ada")
    follow(world, "second", "spring", 6)
    follow(world, "third", "second", 8)
    for number in range(1, 5):
        world.commit("ada", number, {"AAA": 1}, season="spring")
    return world


def finish(world, daily, through=4):
    league.reveal_data(world.folder, drifting(world.prices, daily), season="spring", at=after(through))
    world.reveal("ada")


def test_a_loss_that_no_board_signed_is_carried(decided):
    finish(decided, -0.02)
    assert log_e(decided, "second") == log_e(decided, "spring") < -0.5


def test_a_correction_reaches_the_end_of_the_chain_before_any_board_is_signed_again(decided):
    finish(decided, 0.02)
    for season in ("second", "third"):
        league.reveal_data(decided.folder, decided.prices, season=season, at=after(9))
    league.publish(decided.folder)
    assert log_e(decided, "third") == log_e(decided, "spring") > 0.5
    league.correct(
        decided.folder, drifting(decided.prices, -0.02), round=[1, 2, 3, 4], reason="x", season="spring"
    )
    assert log_e(decided, "third") == log_e(decided, "spring") < -0.5
    league.publish(decided.folder, season="third")
    assert decided.verify()


def test_a_round_that_was_never_scored_leaves_nothing(decided):
    finish(decided, 0.02, through=3)
    assert log_e(decided, "spring") > 0
    assert [log_e(decided, season) for season in ("second", "third")] == [-math.inf] * 2


def test_cancelling_ahead_of_a_loss_leaves_nothing(decided):
    finish(decided, 0.02, through=3)
    league.rule(decided.folder, cancel=True, reason="x", season="spring", at=after(4))
    assert log_e(decided, "second") == -math.inf


def test_a_disqualified_predecessor_passes_on_no_gain(decided):
    finish(decided, 0.02)
    league.rule(decided.folder, disqualify="ada", reason="x", season="spring")
    assert log_e(decided, "second") == 0


def test_a_predecessor_that_was_lengthened_into_the_same_bars_passes_on_no_gain(opened):
    world = opened()
    world.enter("ada")
    follow(world, "second", "spring", 5)
    world.commit("ada", 1, {"AAA": 1}, season="spring")
    league.rule(world.folder, amend_rounds=season_file(5, rules=2), reason="x", season="spring")
    finish(world, 0.02, through=5)
    assert log_e(world, "spring") > log_e(world, "second") == 0


def test_a_predecessor_that_was_handed_over_later_passes_on_no_gain(opened):
    world = opened(recovery="operator", reveal={"seal": "operator"})
    world.enter("ada", "bo")
    follow(world, "second", "spring", 6)
    world.commit("ada", 1, {"AAA": 1}, season="spring")
    league.rule(world.folder, hand_over=("ada", "bo"), reason="x", season="spring", at=before(2))
    league.reveal_data(world.folder, drifting(world.prices, 0.02), season="spring", at=after(4))
    league.tick(world.folder)
    assert log_e(world, "spring") > log_e(world, "second") == 0


def test_a_settled_board_stands_when_its_predecessor_is_corrected(tmp_path):
    world = World(tmp_path)
    world.enter("ada")
    follow(world, "second", "spring", 6)
    world.commit("ada", 1, {"AAA": 1}, season="spring")
    finish(world, 0.02)
    league.reveal_data(world.folder, world.prices, season="second", at=after(7))
    league.publish(world.folder)
    later, signed = after(7) + timedelta(days=14), league.board(world.folder, season="second").digest
    league.correct(world.folder, world.prices, round=[1, 2, 3, 4], reason="x", season="spring", at=later)
    assert [each["season"] for each in league.publish(world.folder).details["boards"]] == ["spring"]
    assert league.board(world.folder, season="second").digest == signed
    assert "broken-chain" in {each.code for each in world.verify().cautions}


def test_under_rules_1_a_predecessor_with_no_board_passes_on_nothing(world):
    world.enter("ada")
    follow(world, "second", "spring", 6, rules=1)
    world.commit("ada", 1, {"AAA": 1}, season="spring")
    finish(world, 0.02)
    assert log_e(world, "spring") > log_e(world, "second") == 0
