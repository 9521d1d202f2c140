"""`board` and `explain` show the cautions that the site does."""

from html import unescape

import pytest

import league
from tests.league.site.doubtful import NO_GATES, LiveWorld, correct
from tests.world import season_file


@pytest.fixture
def loose(tmp_path, monkeypatch):
    world = LiveWorld(tmp_path, monkeypatch, season_file(gates=NO_GATES, cash_rate=0.04))
    world.enter("bob"), league.withdraw(world.folder, key=world.key("bob"))
    return world.play("ada")


def codes(result):
    return [each.code for each in result.cautions]


def test_every_view_of_a_board_gives_its_caution_once(loose, cli):
    board = league.board(loose.public)
    (caution,) = board.cautions
    assert f"Caution: {caution.says}" in " ".join(cli("board", loose.public).out.split())
    assert [each["says"] for each in cli("board", loose.public, "--json").json["cautions"]] == [caution.says]
    for page in map(unescape, (board.to_html(), board._repr_html_())):
        assert page.count(caution.says) == 1
        assert page.index(caution.says) < page.index("<table")
    assert board.skill == "Eligible, having passed the 2 gates that are left of the preset's 8: ada."


def test_the_board_of_one_round_has_the_cautions_that_still_hold(loose):
    correct(loose)
    assert codes(league.board(loose.public, round=1)) == ["flattering-rules"]


def test_an_explanation_gives_the_rules_and_only_its_own_cautions(loose, cli):
    assert [codes(league.explain(loose.public, name)) for name in ("ada", "bob")] == [
        ["flattering-rules"],
        [],
    ]
    assert (
        "Close 16:00 UTC Bars a year 252 Cash rate 4% Costs none Benchmark equal parts of every asset "
        "Gates the standard preset, modified (the sample, "
    ) in (text := " ".join(cli("explain", loose.public, "ada").out.split()))
    assert text.count("Caution: The rules of season spring flatter ada") == 1


def test_an_earlier_board_is_explained_with_the_cautions_of_today(tmp_path, monkeypatch):
    world = LiveWorld(tmp_path, monkeypatch)
    world.enter("ada"), world.commit("ada", 1), world.release(1), world.reveal("ada")
    signed = league.publish(world.folder).index
    world.release(2), correct(world)
    world.now += 2 * 86_400
    told = league.explain(world.public, "ada")
    assert (told.board_record, codes(told)) == (signed, ["stale-board"])
    world.now += 30 * 86_400
    assert codes(league.explain(world.public, "ada", as_of=signed)) == []
