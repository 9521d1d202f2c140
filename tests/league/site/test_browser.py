"""The site and the report in headless Chromium."""

import shlex
from contextlib import contextmanager

import numpy as np
import pytest

import league
from league.site import paths
from tests.browsers import axe_faults, chromium
from tests.hosts import add_settings
from tests.league.private.kit import Private
from tests.league.site.careers import careers
from tests.league.site.doubtful import LiveWorld, correct
from tests.league.site.hosting import hosted
from tests.world import World, made_up_prices, season_file, start

MARKUP = "<img src=x onerror=alert(1)>"
LONG = "w" * 64
BOARD = paths.season_page("spring")
PHONE = {"width": 320, "height": 800}
CROWD = 40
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
"""The elements whose contrast is below WCAG's level AA. axe passes over text in a chart or on a gradient."""

UNFOLD = """() => {
  for (const each of document.querySelectorAll("details:not(.one)")) each.open = true;
  for (const each of document.querySelectorAll(".unfold input")) each.checked = true;
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("browser") / "a (folder's) name"
    root.mkdir()
    world = World(root, season=season_file(rounds=10, source=MARKUP)).play(
        "ada", "bob", "cy", LONG, rounds=10
    )
    add_settings(
        world, f'[site]\nprizes = "{MARKUP}"\n[site.names]\nada = "José García"\n{LONG} = "{MARKUP}"'
    )
    league.reveal_strategy(world.folder, world.notes, key=world.key("ada"))
    correct(world)
    league.rule(world.folder, disqualify="cy", reason=MARKUP + "x" * 300)
    league.publish(world.folder)
    draw = np.random.default_rng(1)
    field = {f"{MARKUP}{number}": draw.normal(number / 5000, 0.01, 300) for number in range(16)}
    league.score(field, periods_per_year=252, diagnostics=True).to_html(world.public / "field.html")
    league.check(dict([field.popitem()]), trials=200, periods_per_year=252).to_html(world.public / "one.html")
    league.board(world.folder).to_html(world.public / "board.html")
    return world


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """A long board, of many assets. The first entry has a round that is still sealed."""
    prices = {f"{name}{seed}": own for seed in range(4) for name, own in made_up_prices(seed).items()}
    world = World(tmp_path_factory.mktemp("crowd"), season=season_file(assets=list(prices)))
    world.prices, entries = prices, [f"e{number}" for number in range(CROWD)]
    world.enter(*entries)
    for place, name in enumerate(entries):
        world.commit(
            name, 1, {asset: (each * 7 + place) % 13 / 100 - 0.06 for each, asset in enumerate(prices)}
        )
    world.commit("e0", 2, {"AAA0": 1})
    world.release(1)
    for name in entries:
        world.reveal(name)
    league.publish(world.folder)
    return world


@pytest.fixture(scope="module")
def pages(site, crowd, tmp_path_factory):
    seasons = careers(tmp_path_factory.mktemp("careers"))
    private = Private(tmp_path_factory.mktemp("private")).decide()
    private.score(1, 2)
    long = World(tmp_path_factory.mktemp("long"), season=season_file(40)).play("ada", rounds=40)
    return [
        *kinds_of_page(site.public),
        *long.public.glob("seasons/spring/rounds/*/*"),
        site.public / paths.entry_page("spring", LONG),
        *(crowd.public / each for each in (BOARD, paths.entry_page("spring", "e0"))),
        *(seasons.public / each for each in (paths.HOME, paths.season_page("winter"))),
        *(seasons.public / paths.entrant_page(name) for name in ("ada", "bob", "dee")),
        *(private.public / each for each in (paths.entry_page("spring", "ada"), paths.entrant_page("ada"))),
    ]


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


def kinds_of_page(public):
    """The largest of each set of pages whose paths differ only in a name or a number."""
    kinds = {}
    for file in sorted(public.rglob("*.html"), key=lambda each: each.stat().st_size):
        parts = file.relative_to(public).parts
        folders = (*parts[:1], *parts[2:3]) if parts[0] == "seasons" else parts[:1]
        kinds[folders, file.name == "index.html"] = file
    return [file for file in kinds.values() if file.name != paths.APP]


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [1280, 320])
def test_every_kind_of_page_fits_and_can_be_read(browser, pages, width, scheme):
    with visiting(browser, "file:", viewport={"width": width, "height": 800}, color_scheme=scheme) as page:
        for file in pages:
            page.goto(file.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= width, file
            paper = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
            assert (int(paper[4:].split(",")[0]) < 128) == (scheme == "dark"), file
            assert page.locator("h1").count() == 1, file
            assert page.locator("img:not(.badge), .chart > svg:not([aria-label])").count() == 0, file
            assert "a view, and no proof" in page.inner_text("footer"), file
            page.evaluate(UNFOLD)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, file
            assert page.evaluate(FAINT_TEXT) == [], file
            # axe tries to fetch the style sheet, which a page's policy refuses, so it has a tab of its own.
            with page.context.new_page() as unwatched:
                unwatched.goto(file.as_uri())
                unwatched.evaluate(UNFOLD)
                assert axe_faults(unwatched) == [], file


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [1280, 320])
def test_a_notebook_view_can_be_read(browser, site, width, scheme):
    view = league.board(site.folder)._repr_html_()
    with visiting(browser, "about:", viewport={"width": width, "height": 800}, color_scheme=scheme) as page:
        page.set_content(f'<!doctype html><html lang="en"><title>A notebook</title><main>{view}</main>')
        assert axe_faults(page) == []


def test_a_sealed_round_says_so_on_a_phone_however_its_table_is_scrolled(browser, crowd):
    with visiting(browser, "file:", viewport=PHONE) as page:
        page.goto((crowd.public / paths.entry_page("spring", "e0")).as_uri())
        table, word = page.locator("#rounds .scroll"), page.locator("#rounds .absent span")
        assert word.text_content() == "Sealed"
        for scrolled in (0, 300):
            table.evaluate("(table, left) => table.scrollTo(left, 0)", scrolled)
            box = word.bounding_box()
            assert table.evaluate("table => table.scrollLeft") == scrolled
            assert 60 < box["x"] < 300 - box["width"]


def test_a_long_board_is_folded_and_opens_without_scripts(browser, crowd):
    signed = [row.entry for row in league.board(crowd.folder)]
    with browser.new_context(java_script_enabled=False, viewport=PHONE) as context:
        page = context.new_page()
        page.goto((crowd.public / BOARD).as_uri())
        assert names(page) == signed[:20]
        assert page.locator(".standings").bounding_box()["height"] < 3_000
        page.get_by_label(f"Show all {CROWD} entries").press("Space")
        assert names(page) == signed
        page.keyboard.press("Space")
        page.emulate_media(media="print")
        assert names(page) == signed
    assert crowd.verify().checks["site"] == "pass"


def test_a_search_reaches_the_folded_rows_and_says_when_nothing_matches(browser, crowd):
    last = league.board(crowd.folder).rows[-1].entry
    with visiting(browser, "file:", viewport=PHONE) as page:
        page.goto((crowd.public / BOARD).as_uri())
        search, status = page.get_by_role("searchbox"), page.locator(".found[role=status]")
        search.fill(last.upper())
        assert last in names(page)
        assert status.inner_text() == f"Showing {len(names(page))} of {CROWD} entries."
        search.fill("<b>zz")
        assert (names(page), status.inner_text()) == ([], "No entry or entrant matches “<b>zz”.")
        search.fill("")
        assert (len(names(page)), status.inner_text()) == (20, "")


def test_long_names_give_distinct_labels(browser, site):
    with visiting(browser, "file:") as page:
        page.goto((site.public / "field.html").as_uri())
        labels = page.locator(".chart .end").all_text_contents()
    assert len(set(labels)) == 5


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
