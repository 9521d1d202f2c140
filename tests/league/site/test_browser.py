"""The site and the report in headless Chromium."""

import shlex
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import league
from league.site import paths
from league.views.rows import Tracks
from tests.league.site.doubtful import LiveWorld
from tests.league.site.hosting import hosted
from tests.outside import program
from tests.world import World, season_file, start

MARKUP = "<img src=x onerror=alert(1)>"
LONG = "w" * 64
BOARD, ENTRY = paths.season_page("spring"), paths.entry_page("spring", LONG)

FAINT_TEXT = """() => {
  const channels = (colour) => [...colour.match(/[\\d.]+/g).map(Number), 1].slice(0, 4);
  const behind = (element) => {
    if (!element) return [255, 255, 255];
    const own = channels(getComputedStyle(element).backgroundColor);
    return behind(element.parentElement).map((under, i) => own[i] * own[3] + under * (1 - own[3]));
  };
  const linear = (value) => (value <= 10.31 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4);
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  return [...document.body.querySelectorAll("*")].filter((element) => {
    const hasText = [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    if (!hasText || !element.getClientRects().length) return false;
    const style = getComputedStyle(element);
    const ink = channels(element.ownerSVGElement ? style.fill : style.color);
    const ratio = light(ink) / light(behind(element));
    return Math.max(ratio, 1 / ratio) < 4.5;
  }).map((element) => element.outerHTML);
}"""
"""The elements whose contrast is below WCAG's level AA."""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("browser") / "a (folder's) name"
    root.mkdir()
    world = World(root, season=season_file(rounds=10, source=MARKUP)).play(
        "ada", "bob", "cy", LONG, rounds=10
    )
    league.rule(world.folder, disqualify="cy", reason=MARKUP + "x" * 300)
    league.publish(world.folder)
    draw = np.random.default_rng(1)
    field = {f"{MARKUP}{number}": draw.normal(number / 5000, 0.01, 300) for number in range(16)}
    for name, tracks in (("field", field), ("one", dict([field.copy().popitem()]))):
        board = replace(league.score(tracks, periods_per_year=252), tracks=Tracks(tracks, 252))
        board.to_html(world.public / f"{name}.html")
    return world


@contextmanager
def visiting(browser, base, **options):
    """A tab that must see no error, no dialog, and no request that fails or leaves the site."""
    faults = []
    with browser.new_context(**options) as context:
        page = context.new_page()
        for event in ("console", "pageerror", "dialog", "requestfailed"):
            page.on(event, lambda fault: faults.append(fault))
        page.on(
            "request", lambda request: request.url.startswith((base, "data:")) or faults.append(request.url)
        )
        yield page
    assert not faults


def names(page):
    return page.locator("tbody tr:visible [data-cell=entry]").all_text_contents()


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [1280, 360])
def test_every_kind_of_page_fits_and_can_be_read(browser, site, width, scheme):
    restated = min((site.public / "seasons/spring/boards").glob("[0-9]*")).relative_to(site.public).as_posix()
    kinds = [paths.HOME, BOARD, ENTRY, restated, paths.boards_page("spring"), paths.LOG, paths.log_page(0)]
    with visiting(browser, "file:", viewport={"width": width, "height": 800}, color_scheme=scheme) as page:
        for path in [*kinds, "field.html", "one.html"]:
            page.goto((site.public / path).as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path
            assert page.evaluate(FAINT_TEXT) == [], path
            paper = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
            assert (int(paper[4:].split(",")[0]) < 128) == (scheme == "dark"), path
            assert page.locator("h1").count() == 1, path
            assert page.locator("img:not(.badge), .chart > svg:not([aria-label])").count() == 0, path
            assert "a view, and no proof" in page.inner_text("footer"), path


def test_the_keyboard_sorts_a_board(browser, site):
    rows = league.board(site.folder).rows
    returns = {row.entry: row.figures["total_return"] for row in rows}
    with visiting(browser, "file:") as page:
        page.goto((site.public / BOARD).as_uri())
        page.get_by_role("button", name="Return").press("Enter")
        assert page.inner_text("[aria-sort=descending]") == "Return"
        assert names(page) == sorted(returns, key=returns.get, reverse=True)
        page.keyboard.press("Space")
        assert names(page) == sorted(returns, key=returns.get)
        page.get_by_role("button", name="#").press("Enter")
        assert names(page) == list(returns)
        page.keyboard.press("Enter")
        assert names(page) != list(returns)
        assert names(page)[-1] == "cy", "a row with no position stays last"


def test_a_report_runs_its_own_script_and_finds_an_entry(browser, site):
    with visiting(browser, (site.public / "field.html").as_uri()) as page:
        page.goto((site.public / "field.html").as_uri())
        page.get_by_role("searchbox").fill(">12")
        assert names(page) == [f"{MARKUP}12"]


def test_a_page_says_that_it_is_out_of_date_once_the_readers_clock_has_passed(browser, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        world = LiveWorld(tmp_path, patch)
        world.enter("ada")
        league.publish(world.folder)
    with visiting(browser, "file:") as page:
        for seconds, is_shown in ((-1, False), (0, True)):
            page.clock.set_fixed_time(start(3).timestamp() + seconds)
            for path in (paths.HOME, BOARD, paths.entry_page("spring", "ada")):
                page.goto((world.public / path).as_uri())
                assert page.get_by_text("out of date").is_visible() == is_shown, path


def test_a_board_reads_without_scripts(browser, site):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((site.public / BOARD).as_uri())
        assert names(page) == [row.entry for row in league.board(site.folder).rows]
        assert page.locator(".chart").is_visible()


def test_the_command_that_the_page_shows_verifies_the_league(browser, site, cli):
    with hosted(site.root.parent) as url:
        for base in (site.public.as_uri(), f"{url}/a%20(folder's)%20name/league/public"):
            with visiting(browser, base[:5]) as page:
                page.goto(f"{base}/index.html")
                command = shlex.split(page.inner_text(".snippet code"))
            checks = cli(*command[1:], "--json").json["checks"]
            assert (command[0], checks["identity"], checks["site"]) == ("league", "pinned", "pass")


def test_the_badge_snippet_names_the_badge_under_any_path(browser, site):
    with hosted(site.folder) as url, visiting(browser, f"{url}/public/") as page:
        page.goto(f"{url}/public/")
        page.get_by_role("link", name="The whole board").click()
        page.get_by_role("link", name="ada", exact=True).click()
        season = f"{url}/public/seasons/spring"
        page.wait_for_load_state()
        assert page.inner_text(".snippet code") == (
            f"[![ada in spring]({season}/badges/ada.svg)]({season}/entries/ada.html)"
        )
        assert page.evaluate("document.querySelector('.badge').naturalWidth") > 100


def test_a_notebook_view_styles_nothing_outside_it(browser, site):
    with visiting(browser, "about:") as page:
        page.set_content(f'<span class="verdict">outside</span>{league.board(site.folder)._repr_html_()}')
        displays = page.eval_on_selector_all(
            ".verdict", "all => all.map(one => getComputedStyle(one).display)"
        )
    assert displays[:2] == ["inline", "inline-block"]
