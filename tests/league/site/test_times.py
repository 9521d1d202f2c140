"""What the script does with the reader's clock, time zone and link, in headless Chromium."""

from contextlib import contextmanager
from datetime import timedelta

import pytest
from playwright.sync_api import sync_playwright

import league
from league.site import paths
from tests.league.site.doubtful import LiveWorld
from tests.league.site.hosting import hosted
from tests.outside import program
from tests.world import World, before, deadline, season_file

SEASON, ADA = paths.season_page("spring"), paths.entry_page("spring", "ada")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        world = LiveWorld(tmp_path_factory.mktemp("live"), patch, season_file(rounds=12))
        world.enter("ada")
    return world


@contextmanager
def reading(browser, world, time, **options):
    faults = []
    with hosted(world.public) as base:
        context = browser.new_context(base_url=base, **{"timezone_id": "Asia/Tokyo"} | options)
        page = context.new_page()
        page.on("pageerror", faults.append)
        if time:
            page.clock.install(time=time - timedelta(minutes=1))
            page.clock.pause_at(time)
        yield page
        context.close()
    assert not faults


def shown(page, selector=".next"):
    return " ".join(page.locator(selector).inner_text().split())


def test_the_readers_time_is_written_as_the_app_writes_it_in_any_locale(browser, live):
    with reading(browser, live, before(1), timezone_id="America/New_York", locale="en-US") as page:
        page.goto(paths.HOME)
        assert "Fri, 5 Jan 2024, 09:00 GMT-5, your time" in shown(page)


@pytest.mark.parametrize("path", [paths.HOME, SEASON, ADA])
def test_a_deadline_is_in_the_readers_time_and_moves_on_as_it_passes(browser, live, path):
    with reading(browser, live, before(1) - timedelta(minutes=30)) as page:
        page.goto(path)
        assert "round 1 Fri 5 Jan 2024, 14:00 UTC" in shown(page)
        assert "23:00 GMT+9, your time · in 1 hour 30 minutes Enter Entries close at this" in shown(page)
        page.clock.run_for("01:29:59")
        assert "in under a minute" in shown(page)
        page.clock.run_for(1_000)
        assert "round 2 Fri 12 Jan 2024, 14:00 UTC" in shown(page)
        assert "in 7 days Play Entries closed on 5 Jan 2024" in shown(page)
        assert "round 1" not in shown(page)


def test_an_old_page_names_no_deadline_that_has_passed(browser, live):
    with reading(browser, live, deadline(10)) as page:
        page.goto(ADA)
        assert shown(page).startswith("Next deadline See the schedule Play")
        assert "the time for this ran out on Fri 5 Jan 2024, 14:00 UTC" in shown(page, ".task")
        assert "Before" not in shown(page, ".task")
    with reading(browser, live, deadline(12)) as page:
        page.goto(ADA)
        assert page.locator(".next").is_hidden()


def test_without_the_script_a_page_has_one_deadline(browser, live):
    with reading(browser, live, None, java_script_enabled=False) as page:
        page.goto(SEASON)
        assert shown(page).startswith("Next deadline, for round 1 Fri 5 Jan 2024, 14:00 UTC Enter Entries")


def test_a_rehearsal_ignores_the_readers_clock(browser, tmp_path):
    with reading(browser, World(tmp_path), deadline(9)) as page:
        page.goto(SEASON)
        assert "round 1 Fri 5 Jan 2024, 14:00 UTC" in shown(page)
        assert "23:00 GMT+9, your time Enter" in shown(page)


@pytest.mark.parametrize(("given", "is_taken"), [("Ab" * 32, True), ("ab" * 31, False), ('"><b>', False)])
def test_the_id_in_the_readers_link_goes_with_her_to_the_app(browser, live, given, is_taken):
    wanted = given.lower() if is_taken else live.id
    with reading(browser, live, before(1)) as page:
        page.goto(f"{paths.HOME}#id={given}")
        assert page.locator(".top .play").get_attribute("href") == f"app.html#id={wanted}"
        page.get_by_role("link", name="Rules", exact=True).click()
        page.wait_for_url(f"**/{SEASON}#rules")
        link = page.locator(".button:visible").get_attribute("href")
        assert link == f"../../app.html#id={wanted}&season=spring"


def test_on_a_phone_the_rules_are_one_tap_from_the_top_of_a_long_board(browser, tmp_path):
    world = World(tmp_path, season=season_file(entries={"per_entrant": 300}))
    with league.batch(world.folder) as writer:
        for number in range(300):
            league.commit_strategy(writer, world.notes, key=world.key("ada"), entry=f"e{number}")
    world.release(1)
    league.publish(world.folder)
    with reading(browser, world, None, viewport={"width": 320, "height": 640}) as page:
        page.goto(SEASON)
        link = page.locator(".sections").get_by_text("Rules")
        assert link.bounding_box()["y"] < 640
        link.click()
        assert 0 <= page.locator("#rules h2").bounding_box()["y"] < 320
        assert page.evaluate("document.documentElement.scrollWidth") == 320
