"""A new league, season or entry has its pages without a `publish`."""

import shutil
import threading

import httpx
import pytest
from starlette.staticfiles import StaticFiles

import league
from league.server import site_updates
from league.server.files import PublicFiles
from league.site import pages, paths
from tests.hosts import Host, add_settings
from tests.league.site.doubtful import afresh, site_of, text_of
from tests.league.site.test_site import broken_links
from tests.services.server import until
from tests.world import World, before, season_file

ADA = paths.entry_page("spring", "ada")
OWN = (ADA, paths.badge("spring", "ada"), paths.entrant_page("ada"))


def has_pages(folder):
    return all((folder / path).is_file() for path in OWN)


def test_each_step_has_its_pages_and_signs_no_board(tmp_path):
    world = World(tmp_path, season=False)
    assert "No season has been opened yet" in text_of(world, paths.HOME)
    for step in (lambda: league.open_season(world.folder, season_file()), lambda: world.enter("ada")):
        assert not (world.public / ADA).exists()
        step()
        assert not list(broken_links(world.public))
        assert world.verify().checks["site"] == "pass"
    assert has_pages(world.public)
    assert site_of(world.public) == afresh(world, tmp_path / "fresh")
    assert not list(league.log(world.folder, kind="board-published"))


@pytest.mark.parametrize("way", ["folder", "parcel", "server"])
def test_the_host_gets_a_new_entrys_pages(world, tmp_path, way):
    (host := tmp_path / "host").mkdir()
    add_settings(world, f"[publish]\nfolder = '{host}'")
    world.enter("bob")
    if way == "folder":
        world.enter("ada")
    elif way == "parcel":
        world.enter("ada", out=tmp_path / "ada.parcel")
        league.accept(world.folder, tmp_path / "ada.parcel")
    else:
        with league.serve(world.folder) as server:
            league.commit_strategy(server.link, world.notes, key=world.key("ada"))
            until(lambda: has_pages(host))
    assert has_pages(host)
    assert league.verify(host).checks["site"] == "pass"


def test_other_entries_pages_wait_for_the_next_publish(tmp_path, monkeypatch):
    world = World(tmp_path, season=season_file(entries={"late": True}))
    world.enter("bob", "cy"), world.commit("bob", 1), world.release(1)
    league.publish(world.folder)
    world.reveal("bob"), world.commit("cy", 4)
    made, make = [], pages.Pages.make
    monkeypatch.setattr(
        pages.Pages, "make", lambda *given, **more: (made.append(given[1]), make(*given, **more))
    )
    world.enter("ada")
    assert set(OWN) <= set(made)
    assert not {paths.entrant_page("bob"), paths.badge("spring", "bob")} & set(made)
    league.publish(world.folder)
    assert site_of(world.public) == afresh(world, tmp_path / "fresh")


def test_a_page_that_was_left_to_wait_is_made_though_no_record_follows(world, tmp_path):
    world.enter("ada")
    league.publish(world.folder)
    league.open_season(world.folder, season_file(name="other"))
    world.enter("ada", season="other", entry="second")
    assert "second" not in text_of(world, ADA)
    league.publish(world.folder, season="other")
    assert site_of(world.public) == afresh(world, tmp_path / "fresh")


def test_a_site_that_cannot_be_written_costs_no_receipt(world, tmp_path):
    shutil.rmtree(world.public / "seasons")
    (world.public / "seasons").write_text("in the way")
    entered = world.enter("ada")
    assert entered.receipt
    assert "the site is not up to date" in entered.warnings[0]
    world.enter("bob", out=tmp_path / "bob.parcel")
    intake = league.accept(world.folder, tmp_path / "bob.parcel")
    assert intake.ok
    assert "the site is not up to date" in intake.message


def test_a_server_shows_an_entry_and_its_decision_with_one_more_push(world):
    host = Host(world)
    with league.serve(world.folder) as server, httpx.Client(base_url=server.url, trust_env=False) as client:
        league.commit_strategy(server.link, world.notes, key=world.key("ada"))
        until(lambda: "Decide round 1" in client.get(ADA).text and has_pages(host.folder))
        league.commit_decision(server.link, {"AAA": 1}, key=world.key("ada"), at=before(1))
        until(lambda: "Its decision for round 1 is sealed" in client.get(ADA).text)
    assert len(host.pushes) == 3  # One for each statement, and one for the entry's pages.


def test_a_page_that_is_replaced_as_it_is_served_arrives_whole(world, monkeypatch):
    def replacing(self, path):
        found = StaticFiles.lookup_path(self, path)
        (world.public / "note.html").write_text("A longer page than before.")
        return found

    (world.public / "note.html").write_text("Short.")
    monkeypatch.setattr(PublicFiles, "lookup_path", replacing)
    with league.serve(world.folder) as server:
        assert httpx.get(f"{server.url}/note.html", trust_env=False).text == "A longer page than before."


def test_a_server_gives_a_league_with_no_site_one(world):
    (world.public / paths.HOME).unlink()
    with league.serve(world.folder):
        until((world.public / paths.HOME).exists)
    assert "Next deadline, for round 1" in text_of(world, paths.HOME)


def test_receipts_do_not_wait_for_pages(world, monkeypatch):
    began, may_end, make = threading.Event(), threading.Event(), pages.Pages.make

    def stuck(*given, **more):
        began.set()
        assert may_end.wait(60)
        make(*given, **more)

    monkeypatch.setattr(pages.Pages, "make", stuck)
    with league.serve(world.folder) as server:
        league.commit_strategy(server.link, world.notes, key=world.key("bob"))
        assert began.wait(60)
        assert league.commit_strategy(server.link, world.notes, key=world.key("ada")).receipt
        assert not (world.public / ADA).exists()
        may_end.set()
    assert has_pages(world.public)


def test_no_page_is_begun_during_a_rush(world, monkeypatch):
    passes, show_news = [], site_updates.show_news
    monkeypatch.setattr(
        site_updates, "show_news", lambda *given, **how: passes.append(1) or show_news(*given, **how)
    )
    monkeypatch.setitem(site_updates.LULL_SECONDS, "strategy-committed", 3_600)
    monkeypatch.setattr(site_updates, "LONGEST_LULL", 3_600)
    with league.serve(world.folder) as server:
        for name in ("ada", "bob", "cy"):
            league.commit_strategy(server.link, world.notes, key=world.key(name))
        assert not passes
    assert (len(passes), has_pages(world.public)) == (1, True)
