"""The mistakes that a model makes: none is signed, and each answer leads to the right call."""

import pytest

import league
from tests.league.lab.mcp.kit import CODE, in_process
from tests.world import World, after, season_file, start


@pytest.fixture
def model(world):
    with in_process(world.root, world.folder, key=world.key("ada")) as connected:
        yield connected


def test_code_that_cannot_run_is_not_entered(world, model):
    size = world.size
    for text in ("def f(:", f"```python\n{CODE}```", "class Strategy: pass"):
        (world.root / "bad.py").write_text(text)
        assert "this code cannot run" in model.error("enter", code_text=text)
        assert "this code cannot run" in model.error("enter", strategy="bad.py", code=True)
    assert "this code cannot run" in model.error("enter", description="Words.", code=True)
    assert "`description`" in model.error("enter", strategy="Buy the dollar")
    assert world.size == size


def test_a_season_of_one_kind_names_the_argument_that_it_takes(world, model):
    for kind in ("sealed", "code"):
        league.open_season(world.folder, season_file(name=kind, rules=2, entries={"kinds": kind}))
    assert "Give a `description`" in model.error("enter", code_text=CODE, season="sealed")
    assert "as `code_text`" in model.error("enter", description="Words.", season="code")
    (world.root / "bad.py").write_text("def f(:")
    assert "this code cannot run" in model.error("enter", strategy="bad.py", season="code")


def test_nothing_is_revealed_before_it_is_due_unless_that_is_asked_for(world, model):
    model("enter", description="Words.")
    model("enter", code_text=CODE, entry="program")
    model("enter", code_text=CODE + "\n", entry="eager")
    model("decide", weights={"AAA": 1})
    size, during = world.size, start(1).isoformat()
    assert "owes no strategy" in model.error("reveal", what="strategy", entry="ada")
    assert "not due until" in model.error("reveal", what="strategy", entry="program")
    assert "not due until" in model.error("reveal", round=1, at=during)
    assert not model("reveal", at=during)["changed"]
    assert world.size == size
    assert model("reveal", what="strategy", entry="eager", early=True)["changed"]
    assert not model("reveal", what="strategy", entry="eager")["changed"]
    assert model("reveal", round=1, at=during, early=True)["rounds"] == [1]
    model("decide", weights={"AAA": 1}, entry="ada")
    assert model("reveal", round=2, at=after(2).isoformat())["rounds"] == [2]
    assert model("reveal", what="strategy", entry="program")["changed"]
    assert model("reveal", what="strategy", entry="ada", at=after(4).isoformat())["changed"]


def test_decide_says_what_it_sealed(world, model):
    model("enter", description="Words.")
    empty = model("decide", weights={})
    assert (empty["weights"], empty["gross"], empty["cash"]) == ({}, 0, 1)
    assert empty["message"].endswith("It holds only cash.")
    for changed in (True, False):
        said = model("decide", weights={"aaa": "50%", "BBB": "-20%", "cash": "70%"})
        assert (said["changed"], said["gross"], said["cash"]) == (changed, 0.7, 0.7)
    world.release(1)
    model("reveal")
    opened = model("explain", entry="ada", round=1)["rounds"][0]["decisions"][0]["weights"]
    assert said["weights"] == opened == {"AAA": 0.5, "BBB": -0.2}


def test_a_league_is_named_as_the_user_named_it_or_by_its_origin(world, monkeypatch):
    (work := world.root / "work").mkdir()
    monkeypatch.chdir(world.root)
    with in_process(work, "league", key=world.key("ada")) as model:
        origin = model("status", league="league")["origin"]
        assert model("enter", league=origin, description="Words.")["league_id"] == world.id
        for name in ("other", "../other"):
            assert f"The user gave {world.folder}." in model.error("status", league=name)
    (world.root / "twin").mkdir()
    with in_process(work, "league", World(world.root / "twin").folder, key=world.key("ada")) as model:
        assert "not a league that the user gave" in model.error("decide", league=origin, weights={})


def test_wrong_arguments_get_plain_sentences(model):
    for tool, arguments, says in (
        ("backtest", {}, '"prices" is required.'),
        ("backtest", {"prices": "p", "code": 1}, '"code" should be a valid string or a valid list.'),
        ("backtest", {"prices": "p", "code_text": {"a": 1}}, '"code_text.a" should be a valid string.'),
        ("board", {"rounds": 1}, '"rounds" is no argument here. Did you mean "round"?'),
        ("board", {"page": 0}, '"page" should be greater than or equal to 1.'),
        ("decide", {"weights": {}, "reading": {"unit": 1}}, '"reading.unit" is no argument here.'),
    ):
        assert model.error(tool, **arguments) == f"Error executing tool {tool}: {says}"


def test_a_signed_board_points_to_the_live_one(world, model):
    league.publish(world.folder)
    model("enter", description="Words.")
    signed, live = model("board"), model("board", live=True)
    assert (signed["rows"], len(live["rows"]), live["left_out"]) == ([], 1, [])
    assert "`live=true`" in signed["left_out"][0]


def test_anothers_duties_name_no_tool(world, model):
    world.enter("ada", "bob")
    assert [each["command"] for each in model("status", entrant="ada")["duties"]] == ["decide"]
    (duty,) = model("status", entrant="bob")["duties"]
    assert duty["command"] == "No tool here can do this: it takes the key of bob."


def test_a_key_inside_the_folder_gets_a_warning(world, cli):
    (work := world.root / "work").mkdir()
    words = ("--league", world.folder, "--key", world.key("ada"), "--json")
    assert "Move the key out" in cli("mcp", world.root, *words).err
    assert cli("mcp", work, *words).err == ""


def test_a_model_entry_that_would_fail_is_not_entered(world, model):
    league.new_model(folder := world.root / "analyst")
    assert "runs no model" in model.error("enter", strategy="analyst", code=True)
    held = season_file(name="held", kind="held-out", entries={"close": start(1)})
    league.open_season(world.folder, held)
    (folder / "model.toml").write_text("max_wieght = 0.25")
    assert "no setting max_wieght" in model.error("enter", strategy="analyst", season="held")


def test_code_that_is_due_is_named_and_can_be_revealed_though_its_file_has_changed(world, model):
    (file := world.root / "mine.py").write_text(CODE)
    model("enter", strategy="mine.py", entry="Mine", code=True)
    file.write_text("changed")
    league.reveal_data(world.folder, world.prices, at=after(4))
    idle = model("reveal")
    assert ("still unrevealed" in idle["message"], 'what="strategy"' in idle["warnings"][0]) == (True, True)
    assert model("reveal", what="strategy", entry="MINE")["changed"]


def test_the_call_warns_of_a_key_inside_the_folder_too(world, monkeypatch, caplog):
    monkeypatch.setattr("league.lab.mcp.server.serve", lambda _: None)
    league.serve_mcp(world.root, leagues=[str(world.folder)], key=world.key("ada"))
    assert "Move the key out" in caplog.text
