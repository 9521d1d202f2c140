import re
import shutil

import pytest

import league
from league.site import paths
from tests.league.auditor.forgiving import RULES, SETTLED, forgiving, hand_over, play, until
from tests.league.site.doubtful import afresh, autumn, site_of, text_of
from tests.world import World, season_file

SEASON, ADA = paths.season_page("spring"), paths.entry_page("spring", "ada")
CELL = '(data-cell="settlement">)[^<]*'


def site_answer(world):
    return world.verify().to_json()["checks"]["site"]


def test_each_ruling_rewrites_the_pages_that_it_changes(tmp_path):
    world = forgiving(tmp_path)
    for step in play(world):
        league.publish(world.folder)
        assert site_of(world.public) == afresh(world, tmp_path / step), step
    assert site_answer(world) == "pass"
    for page in (paths.HOME, SEASON, ADA):
        assert f"Settled by the operator's clock, as of record {world.size - 1}" in text_of(world, page)
    for words in ("Rules 2", "stand for 14 days", "BBB is named NEW from round 3", "last price, 40"):
        assert words in text_of(world, SEASON)
    assert "was ada's for rounds 1 to 2" in text_of(world, ADA)
    assert re.search(
        r"NEW CCC \(retired\) Gross.*earlier names.*AAA BBB CCC \(retired\) Gross", text_of(world, ADA)
    )


def test_a_hand_over_rewrites_the_new_owners_pages_in_other_seasons(tmp_path):
    world = forgiving(tmp_path)
    league.open_season(world.folder, autumn(**RULES))
    world.enter("ada", season="spring", entry="lost")
    world.enter("ada", "eve", season="autumn")
    league.publish(world.folder)
    hand_over(world, "lost", "eve")
    league.publish(world.folder)
    assert site_of(world.public) == afresh(world, tmp_path / "fresh")
    assert all("lost" in text_of(world, paths.entry_page("autumn", name)) for name in ("ada", "eve"))


def test_the_reason_for_an_e_value_of_zero_follows_the_earlier_season(tmp_path):
    world = World(tmp_path, season=season_file(rules=2))
    world.enter("ada")
    league.open_season(world.folder, autumn(rules=2))
    world.enter("ada", season="autumn", entry="again", continues="ada")
    for number, left in ((2, "rounds 3 to 4"), (3, "round 4")):
        world.release(number, season="spring")
        league.publish(world.folder)
        assert f"not scored for {left}" in text_of(world, paths.entry_page("autumn", "again"))


@pytest.fixture(scope="module")
def final(tmp_path_factory):
    return until(forgiving(tmp_path_factory.mktemp("final")), "final")


@pytest.mark.parametrize(
    ("page", "pattern", "forged"),
    [
        (SEASON, CELL, r"\1Settled"),
        (ADA, CELL, r"\1Settled by the operator's clock, as of record 3"),
        (paths.HOME, CELL, r"\1Settled by the operator's clock, as of record 9999"),
        (SEASON, CELL, 'class="">Settled'),
        (SEASON, '(data-cell="stage">)Final', r"\1Settled"),
    ],
)
def test_a_forged_settlement_fails_the_site_check(final, tmp_path, page, pattern, forged):
    public = shutil.copytree(final.public, tmp_path / "public")
    (public / page).write_text(re.sub(pattern, forged, (public / page).read_text("utf-8")), "utf-8")
    assert league.verify(public).to_json()["checks"]["site"] == "fail"


def test_a_settlement_that_is_newer_than_the_checkpoint_is_unchecked(tmp_path):
    world = until(forgiving(tmp_path), "final")
    assert site_answer(world) == "pass"
    old = shutil.copytree(world.public, tmp_path / "old")
    checkpoint = (old / "checkpoint").read_bytes()
    league.publish(world.folder, at=SETTLED)
    shutil.copytree(world.public, old, dirs_exist_ok=True)
    (old / "checkpoint").write_bytes(checkpoint)
    assert league.verify(old).to_json()["checks"]["site"] == "unchecked"
