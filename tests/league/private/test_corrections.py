"""A key may stop before the board that a correction leads to."""

import copy

import league
from tests.league.private.kit import Private, continued
from tests.world import start


def codes(report):
    return {each.code for each in (*report.cautions, *report.missing)}


def with_a_typo(world):
    """Gives the true prices."""
    true = copy.deepcopy(world.prices)
    world.prices["AAA"][start(1).date()] *= 0.9
    return true


def test_a_board_that_was_corrected_past_the_key_is_stale_and_not_contradicted(private):
    true = with_a_typo(private)
    private.score(2)
    private.release(3)
    corrected = league.correct(private.folder, true, round=1, reason="A typo.")
    assert any("what weight each entry had" in each for each in corrected.warnings)
    league.publish(private.folder)
    given = league.key_view(private.folder, through=2, out=private.root / "early.view")
    assert any("A correction or ruling came after" in each for each in given.warnings)
    early, late = (
        private.verify(view_key=private.view_key(n), prices=true, close="16:00 UTC") for n in (2, 3)
    )
    assert (early.ok, early.contradictions, late.ok) == (True, [], True)
    assert {"stale-board", "view-key"} <= codes(early) - codes(late)
    assert "prices" not in codes(early)


def test_a_later_breach_and_a_harmless_ruling_leave_an_earlier_board_standing(private):
    private.commit("ada", 2, {"AAA": 0.9, "BBB": 0.9, "CCC": 0.9}, force=True, at=None)
    private.score(1)
    private.release(3)
    league.rule(private.folder, rename_asset=("CCC", "DDD"), reason="Renamed.")
    league.publish(private.folder)
    assert "stale-board" not in codes(private.verify(view_key=private.view_key(2)))


def test_a_correction_of_the_season_before_makes_a_carried_e_value_stale(tmp_path):
    world = Private(tmp_path, disputes="60d").decide()
    true = with_a_typo(world)
    world.score(4)
    continued(world)
    world.score(6)
    keys = [world.view_key(4), world.view_key(1, "summer")]
    world.score(7)
    assert "stale-board" not in codes(world.verify(view_key=keys))
    league.correct(world.folder, true, round=1, season="spring", reason="A typo.")
    league.publish(world.folder)
    assert [each.season for each in world.verify(view_key=keys).cautions if each.code == "stale-board"] == [
        "summer"
    ]


def test_a_correction_of_a_round_that_no_board_scores_calls_for_no_board(tmp_path):
    world = Private(tmp_path, board_every=2).decide()
    world.score(2)
    world.release(3)
    world.prices["AAA"][start(4).date()] *= 1.01
    assert not any(
        "board" in each for each in league.correct(world.folder, world.prices, round=3, reason="x").warnings
    )
    assert not league.publish(world.folder).changed
    assert "stale-board" not in codes(world.verify(view_key=world.view_key(3)))
