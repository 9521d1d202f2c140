"""No entrant blocks the rest, takes another's name, or is disqualified for a rounding error."""

from datetime import timedelta

import numpy as np
import pytest

import league
from league.config.season import read_season
from league.protocol import events
from league.protocol.decisions import Breach, format_decision, pack, read_decision, unpack
from ledger.keys import Signer
from scoring.v1.inputs import Decision
from tests.forger import caught, entry, submit
from tests.world import after, season_file

ONE = 10**12


@pytest.mark.parametrize(("kinds", "decides"), [("sealed", "code"), ("code", "sealed")])
def test_a_kind_that_the_season_does_not_take(opened, kinds, decides):
    world = opened(entries={"kinds": kinds})
    assert world.enter("ada").details["decides"] == kinds
    caught(world, "takes only", entry("other", decides=decides), "ada")


def test_the_name_of_another_entrant_in_any_case(opened):
    world = opened()
    world.enter("ada", entry="hers")
    world.enter("bo")
    caught(world, '"ada" is the name of another entrant', entry("ADA"), "bo")


def test_rules_1_still_allow_that_name(world):
    world.enter("ada", entry="hers")
    assert world.enter("bo", entry="ada").changed


def test_a_disqualification_frees_a_slot_but_not_its_owners_allowance_or_a_trial(opened):
    world = opened(entries={"max": 2, "per_entrant": 2})
    for name in ("spam1", "spam2"):
        world.enter("eve", entry=name)
    with pytest.raises(league.Refused, match="is full"):
        world.enter("ada")
    league.rule(world.folder, disqualify="spam1", reason="x")
    with pytest.raises(league.Refused, match="allows each entrant 2"):
        world.enter("eve", entry="spam3")
    world.enter("ada")
    assert [row.trials for row in world.board()] == [3, 3, 3]
    caught(world, "is full", entry("more"), "ada")


def test_freed_slots_do_not_lift_the_bound_on_all_entries(opened, lower_limit):
    world = opened(entries={"max": 1, "per_entrant": 1})
    world.enter("ada")
    league.rule(world.folder, disqualify="ada", reason="x")
    lower_limit("league.protocol.rules.entries.MAX_ENTRIES", 1)
    newcomer = Signer(bytes(32))
    submit(world, events.EntrantJoined(name="bo", next_key=bytes(32)), newcomer)
    caught(world, "all that one may have", entry("more"), newcomer)


@pytest.mark.parametrize("is_revealed", [False, True])
def test_disqualified_code_holds_up_no_final_board(opened, is_revealed):
    world = opened(entries={"kinds": "both"})
    world.enter("eve", code=True)
    if is_revealed:
        league.reveal_strategy(world.folder, world.notes, key=world.key("eve"))
    assert not world.play("ada").board().final
    league.rule(world.folder, disqualify="eve", reason="x")
    board = world.board()
    assert (board.final, board.row("eve").verdict) == (True, "disqualified")
    assert world.projected(after(4) + timedelta(days=8)) == world.projected(after(4))


def test_a_disqualified_entry_publishes_no_strategy(opened):
    world = opened()
    world.enter("eve")
    league.rule(world.folder, disqualify="eve", reason="x")
    with pytest.raises(league.Refused, match="can publish no strategy"):
        league.reveal_strategy(world.folder, world.notes, key=world.key("eve"))


def test_disqualified_code_takes_no_run(opened):
    world = opened(entries={"kinds": "code"})
    world.enter("eve")
    league.reveal_strategy(world.folder, world.notes, key=world.key("eve"))
    world.release(1)
    league.rule(world.folder, disqualify="eve", reason="x")
    run = {"season": "spring", "entry": "eve", "seed": 0, "decisions": None, "trace": None}
    caught(world, "is due", events.RunRecorded(**run, fault="host", reason=""))


def opened_as(weights, version=2, **mandate):
    rules = read_season(season_file(rules=version, mandate=mandate))
    made = read_decision(format_decision(Decision(pack(weights))), rules)
    return None if isinstance(made, Breach) else unpack(made.weights)


def test_a_millionth_over_is_a_breach_and_less_is_scaled_down():
    assert opened_as([ONE // 2, -ONE // 2 - 999_999, 0]) == (499_999_500_000, -500_000_499_999, 0)
    assert opened_as([ONE // 2, -ONE // 2 - 10**6, 0]) is None
    assert opened_as([ONE // 2, -ONE // 2 - 1, 0], version=1) is None


def test_a_single_weight_is_brought_down_alone():
    assert opened_as([-ONE // 4 - 999_999, 7, 0], max_weight=0.25) == (-ONE // 4, 7, 0)
    assert opened_as([ONE // 4 + 10**6, 7, 0], max_weight=0.25) is None


def test_a_gross_that_falls_just_short_is_left_as_it_is():
    assert opened_as([ONE - 999_999], min_gross=1) == (ONE - 999_999,)
    assert opened_as([ONE - 10**6 - 1], min_gross=1) is None


def test_weights_normalised_in_single_precision_are_never_a_breach():
    draws = np.random.default_rng(1).normal(size=(200, 3)).astype(np.float32)
    given = [[int(float(each) * ONE) for each in row / np.abs(row).sum()] for row in draws]
    assert any(sum(map(abs, row)) > ONE for row in given)
    assert all(ONE - 10**6 < sum(map(abs, opened_as(row, min_gross=1))) <= ONE for row in given)


def test_such_weights_are_committed_scored_and_known_as_a_repeat(opened):
    world, weights = opened(), {"AAA": 0.50000006, "BBB": 0.5}
    world.enter("ada")
    world.commit("ada", 1, weights)
    world.release(1)
    world.reveal("ada")
    assert world.board().row("ada").verdict == "provisional"
    assert not world.commit("ada", 1, weights, at=None).changed
