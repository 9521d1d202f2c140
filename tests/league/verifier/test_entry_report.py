import json

from league.store.access import read_league
from league.verifier.entry_report import describe_entry


def records(found):
    return [each["record"] for each in found]


def test_it_lists_what_touches_one_row_and_nothing_else(story):
    world, at = story
    ada, bob, cat = (world.verify(entry=name).details["entry"] for name in ("ada", "bob", "cat"))
    assert ada["entered"] == {"record": at.entered, "time": "2024-01-02T09:00:00Z"}
    assert (ada["row"]["record"], ada["row"]["final"], ada["row"]["trials"]) == (at.board, True, 42)
    assert (ada["rounds"], bob["rounds"]["withheld"]) == ({"revealed": [1, 2, 4], "missed": [3]}, [4])
    assert (records(ada["siblings"]), bob["siblings"]) == ([at.elsewhere], [])
    assert (records(cat["rulings"]), ada["rulings"]) == ([at.ruling], [])
    assert (records(bob["key_events"]), ada["key_events"]) == ([at.rotated], [])
    assert (bob["flagged"], records(ada["corrections"])) == (at.stolen, [at.corrected])


def test_code_and_an_entry_on_no_board_are_described(story, cli):
    world, _ = story
    robot = cli("verify", world.public, "--entry", "robot", "--json").json["entry"]
    assert (robot["provenance"], robot["rounds"]) == ("executed", {"run": [1, 2, 3, 4]})
    assert robot["strategy_revealed"]
    assert "--rerun" in json.dumps(robot["not_proved"])
    out = cli("verify", world.public, "--entry", "ada-old").out
    assert "on no signed board" in out
    assert "\u202e" not in cli("verify", world.public, "--entry", "ada").out


def test_a_doubt_is_dropped_only_on_evidence(story):
    world, _ = story
    timing = {"level": "operator", "entries": [{"season": "spring", "entry": "ada", "level": "witnessed"}]}
    with read_league(world.folder) as snapshot:
        ada, bob = (describe_entry(snapshot, name, None, {"timing": timing}).says for name in ("ada", "bob"))
    assert ("witnesses" in ada, "backdate" in ada) == (True, False)
    assert ("witnesses" in bob, "backdate" in bob) == (False, True)
    assert "prices are all true" not in world.verify(entry="ada", prices=world.prices).says["entry"]
    assert (
        "prices are all true" in world.verify(entry="ada", prices={"AAA": world.prices["AAA"]}).says["entry"]
    )
