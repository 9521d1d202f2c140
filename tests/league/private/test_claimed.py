"""A reader without a key is told what is only claimed, wherever a figure is shown."""

import csv
import re

import pytest

import league
from league.config.view_keys import read_view_keys
from league.protocol.projection import project
from league.reader.location import address
from league.reader.private import open_private
from league.reader.replay import read_published
from scoring.v1.board import FIGURE_LIMIT
from tests.league.private.kit import PLANS, Private, continued
from tests.league.verifier.assurance.real import Real, obstacles
from tests.world import after, files_of


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """With a board through round 2, and a final one."""
    made = Private(tmp_path_factory.mktemp("claimed")).decide()
    made.boards = made.score(2), made.score(4)
    return made


@pytest.mark.parametrize(
    ("through", "status", "recomputed"),
    [(0, "claimed", 0), (1, "claimed", 0), (3, "partial", 1), (4, "pass", 2)],
)
def test_verify_says_how_far_the_keys_go(world, cli, through, status, recomputed):
    key = ("--view-key", world.view_key(through)) if through else ()
    ran = cli("verify", world.public, *key, "--json")
    checks = ran.json["checks"]
    assert (ran.status, checks["log"], checks["rules"], checks["boards"]) == (0, "pass", "pass", status)
    reach = {"released": 4, "opened": through, "published": 0, "recomputed": recomputed}
    assert ran.json["private"] == [{"season": "spring", **reach, "claimed": 2 - recomputed}]
    assert ("only the operator's claim" in " ".join(cli("verify", world.public, *key).out.split())) == (
        through < 4
    )


def test_all_the_evidence_but_a_key_confirms_nothing(tmp_path, monkeypatch):
    real = Real(tmp_path)
    monkeypatch.setattr("time.time", lambda: real.now.timestamp())
    real.start(rules=2, private=True).decide(PLANS).finish()
    report = real.verify(strict=False)
    assert [report.checks[name] for name in ("log", "rules", "timing")] == ["pass", "pass", "witnessed"]
    assert (report.checks["boards"], report.assurance) == ("claimed", "unconfirmed")
    assert "claimed" in obstacles(report)
    assert not real.verify().ok

    league.key_view(real.folder, through=4, out=(key := tmp_path / "all.view"))
    assert real.verify(view_key=key).assurance == "confirmed"
    real.prices["AAA"][after(4).date()] *= 1.05
    assert real.verify(view_key=key).assurance == "contradicted"


def test_a_board_is_marked_in_each_form(world, cli):
    board = league.board(world.public)
    assert board.claimed
    assert "claimed" in {each.code for each in board.cautions}
    assert "claimed" in board._repr_html_()
    assert cli("board", world.public, "--json").json["claimed"] is True
    assert "only what its operator claims" in " ".join(cli("board", world.public).out.split())
    assert league.board(world.folder).claimed
    assert board.to_pandas()["claimed"].all()
    assert not league.board(world.public, view_key=world.view_key(4)).claimed


def test_an_export_has_no_more_than_the_key_opens(world, tmp_path):
    def table(name, *keys):
        league.export(world.public, csv=tmp_path / "tables", view_key=keys)
        with (tmp_path / f"tables/{name}.csv").open() as file:
            return list(csv.DictReader(file))

    assert table("weights") == table("prices") == []
    assert {row["claimed"] for row in table("boards")} == {"1"}
    assert {row["round"] for row in table("weights", world.view_key(3))} == {"1", "2", "3"}
    assert [row["claimed"] for row in table("boards", world.view_key(3))] == ["0", "1"]


def test_nothing_is_explained_without_a_key(world):
    with pytest.raises(league.Refused, match="no known key opens it"):
        league.explain(world.public, "ada")


def showing_boards(world):
    pages = {
        path: data.decode()
        for path, data in files_of(world.public).items()
        if path.suffix in (".html", ".svg")
    }
    return {path: text for path, text in pages.items() if re.search(r'data-board="\d', text)}


def test_each_page_and_badge_with_a_figure_says_claimed(world):
    pages = showing_boards(world)
    assert {".html", ".svg"} == {path.suffix for path in pages}
    for path, text in pages.items():
        assert re.search('data-cell="claimed"[^>]*>claimed<', text, re.IGNORECASE), path
        assert not re.search("is recomputed|recompute each|byte for byte|<polyline", text), path


def test_the_list_of_boards_marks_those_that_no_published_key_reaches(tmp_path):
    world = Private(tmp_path).decide()
    world.score(2, 4)
    for through, claimed in ((1, 2), (2, 1), (4, 0)):
        league.rule(world.folder, publish_key=through, reason="x")
        league.publish(world.folder)
        page = (world.public / "seasons/spring/boards/index.html").read_text()
        assert (page.count(" · claimed"), "only the operator" in page) == (claimed, bool(claimed))


def test_a_site_that_drops_the_word_fails(tmp_path):
    world = Private(tmp_path).decide()
    world.score(4)
    assert world.verify().checks["site"] == "pass"
    for path, text in showing_boards(world).items():
        (world.public / path).write_text(re.sub('( data-cell="claimed"[^>]*>)[Cc]laimed<', ">checked<", text))
        report = world.verify()
        assert report.checks["site"] == "fail", path
        assert "is only claimed" in report.failure.reason
        (world.public / path).write_text(text)


def test_a_site_that_is_newer_than_the_checkpoint_is_not_called_false(tmp_path):
    world = Private(tmp_path).decide()
    world.score(4)
    checkpoint = (world.public / "checkpoint").read_bytes()
    league.rule(world.folder, publish_key=4, reason="x")
    league.publish(world.folder)
    assert not any('data-cell="claimed"' in text for text in showing_boards(world).values())
    assert world.verify().checks["site"] == "pass"
    (world.public / "checkpoint").write_bytes(checkpoint)
    report = world.verify()
    assert (report.ok, report.checks["site"]) == (True, "unchecked")


def test_an_e_value_that_comes_from_a_shut_season_is_a_claim_and_is_not_projected(private):
    private.score(4)
    continued(private)
    private.score(7)
    key = private.view_key(2, "summer")
    assert "summer continues a private season" in private.verify(view_key=key).says["boards"]
    with read_published(address(private.public)) as log:
        opened = open_private(log, read_view_keys(key))
        rows = project(opened.state, "summer", opened.head.time, opened.archive).rows
    assert [row.figures["log_e_value"] for row in rows if row.entry == "ada"] == [-FIGURE_LIMIT]
