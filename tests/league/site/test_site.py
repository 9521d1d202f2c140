import os
import re
import shutil
from urllib.parse import urldefrag

import pytest
from hypothesis import given
from hypothesis import strategies as st

import league
from league.protocol.decisions import RunDecisions, pack
from league.protocol.events import RunRecorded
from league.protocol.values import NAME
from league.site import pages, paths
from league.store.access import writing_to
from league.verifier.page_marks import read_marks
from league.views.rows import Tracks
from ledger.hashing import blob_digest
from tests.league.site.doubtful import afresh, autumn, correct, foresee, site_of, text_of
from tests.world import World, after, before, made_up_prices, season_file

MARKUP = '<img src=x onerror="alert(1)"> =1+1 {{ 7*7 }}'


def stamps(world):
    return {path.as_posix(): (world.public / path).stat().st_ino for path in site_of(world.public)}


def broken_links(folder):
    for page in folder.rglob("*.html"):
        for link in re.findall(r'(?:href|src)="(?!data:)([^"]*)"', page.read_text("utf-8")):
            path, anchor = urldefrag(link)
            target = page.parent / path if path else page
            anchor = "" if target.name == paths.APP else anchor
            if not target.is_file() or (anchor and f'id="{anchor}"' not in target.read_text("utf-8")):
                yield page, link


@pytest.fixture
def made(monkeypatch):
    """The paths of the pages that have been rendered, whether or not their bytes changed."""
    seen, make = [], pages.Pages.make
    monkeypatch.setattr(
        pages.Pages,
        "make",
        lambda self, path, *more, **values: (seen.append(path), make(self, path, *more, **values)),
    )
    return seen


def test_a_site_kept_up_step_by_step_is_the_one_made_afresh(world, tmp_path):
    steps = [
        lambda: None,
        lambda: world.enter("ada", "bob", "cy"),
        lambda: [world.commit(name, 1) for name in ("ada", "bob")],
        lambda: world.commit("ada", 1, {"CCC": 1}),
        lambda: [world.commit("ada", 2), world.release(1), world.reveal("ada")],
        lambda: world.reveal("bob"),
        lambda: league.withdraw(world.folder, key=world.key("cy")),
        lambda: league.rule(world.folder, rename_asset=("CCC", "DDD"), reason="Renamed."),
        lambda: league.rule(world.folder, rename_asset=("DDD", "CCC"), reason="And back."),
        lambda: correct(world),
        lambda: [world.release(4), world.reveal("ada")],
        lambda: league.open_season(world.folder, autumn()),
        lambda: world.enter("ada", season="autumn", entry="again", continues="ada"),
        lambda: league.key_rotate(world.folder, key=world.key("bob")),
        lambda: league.key_rotate(world.folder),
        lambda: league.rule(world.folder, season="spring", disqualify="bob", reason="Two keys."),
        lambda: league.rule(world.folder, season="autumn", cancel=True, reason="No prices."),
    ]
    for number, step in enumerate(steps):
        step()
        league.publish(world.folder)
        assert site_of(world.public) == afresh(world, tmp_path / f"fresh-{number}"), number
        assert not list(broken_links(world.public)), number
    assert world.verify().details["site"]["behind"] == 0
    assert "again" in text_of(world, "seasons/spring/entries/ada.html")
    assert "In force from record 0 until record" in text_of(world, "index.html")


def test_publishing_again_renders_nothing(world, made):
    world.play("ada", "bob")
    made.clear()
    league.publish(world.folder)
    assert made == []


def test_a_commitment_touches_its_entry_and_the_log_alone(world, made):
    world.enter("ada", "bob")
    league.publish(world.folder)
    was = stamps(world)
    made.clear()
    world.commit("ada", 1)
    league.publish(world.folder)
    expected = {"index.html", "log/index.html", "log/0.html", "seasons/spring/entries/ada.html"}
    assert set(made) == {path for path, stamp in stamps(world).items() if stamp != was[path]} == expected


def test_a_settled_season_is_not_scored_again_for_another(world, made, monkeypatch):
    world.play("ada", "bob")
    made.clear()
    monkeypatch.setattr(Tracks, "of_season", lambda season: pytest.fail("replayed"))
    league.open_season(world.folder, autumn())
    world.enter("cy", season="autumn")
    league.publish(world.folder)
    assert "seasons/autumn/entries/cy.html" in made
    assert not [path for path in made if "spring" in path]


def test_entries_of_a_later_season_can_take_a_discovery_away(tmp_path):
    world = World(tmp_path, season=season_file(rounds=9))
    world.enter("ada")
    foresee(world, "ada", 9)
    world.release(9), world.reveal("ada")
    league.publish(world.folder)
    assert "is a discovery" in text_of(world, paths.entry_page("spring", "ada"))
    league.open_season(world.folder, autumn(20))
    for number in range(int(world.board(season="spring").rows[0].figures["e_value"] / 20)):
        world.enter("bob", season="autumn", entry=f"bob-{number}")
    league.publish(world.folder)
    for page in (paths.entry_page("spring", "ada"), paths.season_page("spring")):
        assert "is a discovery" not in text_of(world, page)


def test_full_pages_of_the_log_and_of_rounds_are_made_once(tmp_path, made):
    world = World(tmp_path, season=season_file(rounds=64))
    world.prices = made_up_prices(days=600)
    world.enter("ada", "bob")
    with league.batch(world.folder) as writer:
        for number in range(1, 65):
            for name in ("ada", "bob"):
                league.commit_decision(writer, {"AAA": 0.5}, key=world.key(name), round=number)
    for number in (62, 64):
        made.clear()
        world.release(number)
        world.reveal("ada"), world.reveal("bob")
        league.publish(world.folder)
    assert "log/200.html" in made
    assert not {"log/0.html", "seasons/spring/rounds/ada/1.html"} & set(made)
    assert site_of(world.public) == afresh(world, tmp_path / "fresh")
    assert not list(broken_links(world.public))
    pages = ("entries/ada.html", "rounds/ada/26.html", "rounds/ada/1.html")
    tables = (world.public / "seasons/spring" / page for page in pages)
    shown = [number for page in tables for number in re.findall(r'"row">(\d+)<', page.read_text("utf-8"))]
    assert shown == [str(number) for number in range(64, 0, -1)]


@pytest.mark.parametrize("harm", ["edit", "delete", "delete all", "memory", "upgrade"])
def test_publishing_mends_the_site(world, harm, monkeypatch):
    world.play("ada")
    whole, page = site_of(world.public), world.public / "seasons/spring/entries/ada.html"
    page.write_text("spoilt")
    os.utime(world.public / pages.MEMORY, ns=(0, page.stat().st_mtime_ns - (harm == "edit")))
    if harm == "delete":
        page.unlink()
    elif harm == "delete all":
        shutil.rmtree(world.public / "seasons"), shutil.rmtree(world.public / "log")
    elif harm == "memory":
        (world.public / pages.MEMORY).write_text('{"maker": ')
    elif harm == "upgrade":
        monkeypatch.setattr(pages, "_maker", lambda: "another")
    league.publish(world.folder)
    assert site_of(world.public) == whole


def test_a_page_that_cannot_be_written_is_named(world):
    shutil.rmtree(world.public / "seasons")
    (world.public / "seasons").write_text("in the way")
    with pytest.raises(league.Unavailable, match=r"log is published, but .*seasons.* cannot be written"):
        league.publish(world.folder)


def test_weights_stay_hidden_until_they_are_revealed(world):
    world.enter("ada")
    committed = world.commit("ada", 1, {"AAA": 0.437, "CCC": -0.219}).index
    world.release(1)
    league.publish(world.folder)
    page = "seasons/spring/entries/ada.html"
    assert f"1 5 Jan 2024 Sealed {committed} " in text_of(world, page)
    assert "This track is incomplete" in text_of(world, page)
    assert not [path for path, data in site_of(world.public).items() if b">43.7<" in data]
    revealed = world.reveal("ada").index
    league.publish(world.folder)
    assert f"1 5 Jan 2024 43.7 \N{MINUS SIGN}21.9 65.6 {committed} {revealed} " in text_of(world, page)
    assert "incomplete" not in text_of(world, page)


def test_a_restated_board_stays_and_points_to_its_successor(world):
    old = league.board(world.play("ada", "bob").folder).record
    league.rule(world.folder, disqualify="bob", reason=MARKUP)
    new = league.publish(world.folder).index
    assert f"the board of record {new} restated it" in text_of(world, paths.board_page("spring", old))
    assert f"restated by the board of record {new}" in text_of(world, paths.boards_page("spring"))
    assert f'boards/{old}.html">The board that it restates' in (
        world.public / paths.season_page("spring")
    ).read_text("utf-8")
    for page in (paths.LOG, paths.season_page("spring"), paths.entry_page("spring", "bob")):
        assert "<img src=x onerror=" in text_of(world, page)
    assert not [path for path, data in site_of(world.public).items() if b"<img src=x" in data]


def test_curves_are_those_of_the_signed_board_or_absent(world, tmp_path):
    world.enter("ada", "bob")
    world.commit("ada", 1), world.commit("bob", 1), world.commit("ada", 2, at=before(2))
    world.release(1), world.reveal("ada")
    league.publish(world.folder)
    world.reveal("bob"), world.release(3, at=after(3))
    site = {path.as_posix(): data for path, data in afresh(world, tmp_path / "ahead").items()}
    assert b"Equity over 5 bars" in site["seasons/spring/entries/ada.html"]
    assert b"Equity over" not in site["seasons/spring/entries/bob.html"]
    assert b"come back with the next board" in site["seasons/spring/entries/bob.html"]


def test_a_reveal_that_no_board_has_yet_remakes_the_seasons_chart(world, tmp_path):
    world.enter("ada"), world.commit("ada", 1), world.release(1)
    league.open_season(world.folder, autumn())
    league.publish(world.folder)
    world.reveal("ada")
    league.publish(world.folder, season="autumn")
    assert site_of(world.public) == afresh(world, tmp_path / "fresh")


def test_awkward_names_get_pages_of_their_own(tmp_path):
    names = ["index", "con", "a.html", "a", "a.", "NUL.txt", "a_", "index_"]
    world = World(tmp_path, season=season_file(name="aux"))
    for name in names:
        world.enter("ada", entry=name)
    league.publish(world.folder)
    for name in names:
        marks = read_marks((world.public / paths.entry_page("aux", name)).read_bytes())
        assert [cell.text for cell in marks.cells if cell.name == "entry"] == [name]
    assert not list(broken_links(world.public))
    assert world.verify().checks["site"] == "pass"


@given(
    st.lists(st.from_regex(NAME, fullmatch=True) | st.from_regex("(con|a|COM1)[._-]{0,3}", fullmatch=True))
)
def test_slugs_are_safe_and_distinct(names):
    slugs = {paths.slug(name) for name in names}
    assert len(slugs) == len({name.lower() for name in names})
    assert all(re.fullmatch("[a-z0-9_-]{1,130}", slug) and slug not in ("con", "com1") for slug in slugs)


def test_a_held_out_season_has_pages_before_its_rounds_are_known(tmp_path):
    file = season_file(kind="held-out", entries={"close": before(1)}, code={"every": 20}, preset="m6")
    del file["schedule"]
    world = World(tmp_path, season=file)
    (code := tmp_path / "strategy.py").write_text("def decide(view): ...")
    league.commit_data(world.folder, world.prices)
    league.commit_strategy(world.folder, code, key=world.key("ada"), code=True)
    for step in (lambda: None, lambda: league.reveal_data(world.folder, at=after(80))):
        step()
        league.publish(world.folder)
        assert "Held-out" in text_of(world, paths.season_page("spring"))
        assert not list(broken_links(world.public))
        assert world.verify().checks["site"] == "pass"


def test_a_season_that_was_not_published_says_that_it_has_no_board(world):
    league.open_season(world.folder, autumn())
    world.enter("ada", season="autumn")
    league.publish(world.folder, season="spring")
    assert "No board has been signed yet" in text_of(world, paths.season_page("autumn"))
    assert "on no signed board yet" in text_of(world, paths.entry_page("autumn", "ada"))
    assert not list(broken_links(world.public))
    assert world.verify().details["site"]["behind"] == 0
    league.publish(world.folder)
    world.enter("bob", season="autumn")
    league.publish(world.folder, season="spring")
    assert "Not scored yet" in text_of(world, paths.badge("autumn", "bob"))
    assert world.verify().details["site"]["behind"] == 0


def test_a_code_entry_shows_the_weights_that_its_run_recorded(world, tmp_path):
    (code := tmp_path / "strategy.py").write_text('def decide(view):\n    return {"BBB": 0.375}\n')
    league.commit_strategy(world.folder, code, key=world.key("ada"), code=True)
    world.release(4)
    league.reveal_strategy(world.folder, code, key=world.key("ada"))
    run = RunDecisions(weights=(None, *[pack([0, 375 * 10**9, 0])] * 3)).encode()
    about = {"season": "spring", "entry": "ada", "seed": 0, "trace": None, "fault": None, "reason": ""}
    with writing_to(world.folder, None) as (writer, now):
        writer.record(RunRecorded(decisions=blob_digest(run), **about), now, [run])
    league.publish(world.folder)
    assert "2 12 Jan 2024 37.5 37.5 1 5 Jan 2024 No order" in text_of(
        world, paths.entry_page("spring", "ada")
    )
