from datetime import timedelta

import pytest

import league
from tests.world import OPENING, World, after, before, season_file


def owing(place, **options):
    found = league.status(place, **options).duties
    return [(each.entrant, each.duty, each.rounds, each.state, each.since, each.by) for each in found]


def test_a_newcomer_may_enter_and_then_owes_a_decision(world):
    assert owing(world.public, key=world.key("ada")) == [
        ("ada", "enter", (), "due", None, "2024-01-05T14:00:00Z")
    ]
    world.enter("ada")
    assert owing(world.public, entrant="ada") == [
        ("ada", "decide", (1,), "due", None, "2024-01-05T14:00:00Z")
    ]
    world.commit("ada", 1)
    assert owing(world.public, entrant="ada") == [
        ("ada", "reveal-decision", (1,), "upcoming", "2024-01-12T16:00:00Z", None)
    ]


def test_each_duty_goes_when_its_command_is_run(world):
    world.enter("ada", "bob")
    for number in (1, 2):
        world.commit("ada", number)

    def due():
        return [each[:3] for each in owing(world.folder, at=after(2)) if each[3] == "due"]

    decisions = [("ada", "decide", (4,)), ("bob", "decide", (4,))]
    assert due() == [(None, "reveal-data", (1, 2)), *decisions, ("ada", "reveal-decision", (1, 2))]
    world.release(2)
    league.publish(world.folder)
    assert due() == [*decisions, ("ada", "reveal-decision", (1, 2))]
    world.reveal("ada")
    assert due() == [(None, "publish", ()), *decisions]
    league.publish(world.folder)
    world.commit("ada", 4, at=after(2))
    league.withdraw(world.folder, key=world.key("bob"))
    assert due() == []


def test_a_reveal_is_wanted_before_grace_ends_and_not_after(world):
    world.enter("ada")
    world.commit("ada", 4)
    world.release(4)
    assert owing(world.public, entrant="ada") == [
        ("ada", "reveal-decision", (4,), "due", "2024-02-02T16:00:00Z", "2024-02-09T17:00:00Z")
    ]
    late = after(4) + timedelta(days=7)
    assert owing(world.public, entrant="ada", at=late) == []
    assert league.status(world.public, at=late).seasons[0].phase == "final"


def test_the_operator_owes_the_seals_and_the_runs(tmp_path):
    world = World(tmp_path, season=season_file(reveal={"seal": "operator"}))
    world.enter("ada")
    world.enter("bot", code=True)
    world.commit("ada", 1)
    world.release(1)
    assert ("bot", "reveal-strategy") in [each[:2] for each in owing(world.public)]
    league.reveal_strategy(world.folder, world.notes, key=world.key("bot"))
    assert {each[1] for each in owing(world.public) if each[0] is None and each[3] == "due"} == {
        "open-seals",
        "run",
        "publish",
    }


def test_a_held_out_season_waits_for_the_operators_commitment(tmp_path):
    close = {"close": OPENING + timedelta(days=2)}
    world = World(
        tmp_path,
        season={
            "name": "past",
            "kind": "held-out",
            "assets": ["AAA"],
            "close": "16:00 UTC",
            "entries": close,
        },
    )
    assert owing(world.public) == [(None, "commit-data", (), "due", None, "2024-01-04T09:00:00Z")]
    assert owing(world.public, key=world.key("ada")) == []


def test_a_key_that_only_shares_a_name_is_not_given_that_entrants_duties(world):
    world.enter("ada")
    league.keygen(world.root / "other.key", name="ada")
    assert [each[1] for each in owing(world.public, key=world.root / "other.key")] == ["enter"]


def test_the_table_says_who_what_and_when(world, cli):
    world.enter("ada", entry="carry")
    lines = [
        " ".join(line.split()) for line in cli("status", world.public, "--at", before(1)).out.splitlines()
    ]
    assert "ada (carry) spring decide round 1 now 2024-01-05T14:00:00Z league commit decision" in lines
    assert "(operator) spring release prices for round 1 2024-01-12T16:00:00Z league reveal data" in lines
    assert cli("status", world.public, "--json").json["seasons"][0]["next_round"] == 1


def test_it_refuses_two_names_or_an_unknown_one(world):
    world.enter("ada")
    with pytest.raises(league.BadInput, match="one of them"):
        league.status(world.public, key=world.key("ada"), entrant="ada")
    with pytest.raises(league.Refused, match="no entrant"):
        league.status(world.public, entrant="bob")


def test_the_operators_key_shows_the_operators_duties_alone(world):
    world.enter("ada")
    assert [each[:2] for each in owing(world.public, key=world.folder / "private/operator.key")] == [
        (None, "reveal-data")
    ]
