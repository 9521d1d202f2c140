"""The verifier's screen in real browsers, and the site's way to it."""

import re
import shutil
from contextlib import ExitStack, closing
from itertools import repeat
from threading import Event

import pytest

import league
from league.protocol.boards import format_board
from league.protocol.events import BoardPublished
from league.site import app
from league.views.caution_list import LABELS
from league.views.figures import show
from ledger.codec import decode, encode
from ledger.hashing import blob_digest
from tests.app.kit import built_app
from tests.app.two_verifiers import publish
from tests.browsers import ChromiumTab, FirefoxTab, axe_faults
from tests.forger import force, signed
from tests.fuzz.stories import Fold, story
from tests.league.private.kit import Private
from tests.league.site.doubtful import NO_GATES
from tests.league.site.hosting import hosted
from tests.services.loopback import dripping
from tests.services.server import hosting
from tests.services.settings import anchor_at, trust, use_services
from tests.services.witness import witness_double
from tests.world import ASSETS, World, before, files_of, season_file

CONSISTENT = "The log is consistent. Its prices are not checked"
MARKUP = "<img src=x onerror=alert(1)>"
LINK, ID = "The league\u2019s link", "The league\u2019s id"
LONG = "w" * 64
ACCENTS = "\u0301" * 200
ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A witnessed season with no gates of skill. One entry hides its rounds, and one is ruled out."""
    built_app()
    world = World(tmp_path_factory.mktemp("played"), season=season_file(2, gates=NO_GATES))
    names = ("ada", LONG, "bo", "cy")
    world.enter(*names)
    world.receipt = world.commit("ada", 1, receipt=world.root / "ada.tlog-proof").receipt_file
    for number in (1, 2):
        for place, name in enumerate(names):
            world.commit(name, number, {ASSETS[place % 3]: 0.5 - place / 3}, at=before(1))
    with witness_double() as witness:
        use_services(world.folder, [witness])
        world.policy = trust(world.root / "policy", [witness]).read_text()
        anchor_at(world.folder, before(1), witness)
    use_services(world.folder)
    world.release(2)
    for name in names[:3]:
        world.reveal(name)
    league.rule(world.folder, disqualify="bo", reason=f"{MARKUP} z{ACCENTS} {'w' * 300}")
    league.publish(world.folder, at=before(20))
    with hosted(world.public) as world.url:
        yield world


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def tab(browser, tmp_path):
    with closing(ChromiumTab(browser, tmp_path / "downloads")) as opened:
        yield opened


@pytest.fixture
def saved(tab, tmp_path):
    """The screen of a copy of the app that is on the reader's disk."""
    (file := tmp_path / "saved.html").write_bytes(built_app())
    tab.visit(file.as_uri())
    tab.press("verify a league")
    tab.sees("Which league?")
    return tab


def rows_on(tab):
    cells = "row => [...row.querySelectorAll('td, b, .verdict')].map(cell => cell.textContent)"
    return tab.page.locator("tbody tr").evaluate_all(f"rows => rows.map({cells})")


def rows_of(world):
    """As the Python scores them, and as the site shows them."""
    forms = {"total_return": "+.1%", "sharpe": ".2f", "dsr": ".2f"}
    return [
        [show(row.position, "d"), row.entry, row.verdict_words]
        + [show(row.figures[name] if row.position else None, form) for name, form in forms.items()]
        for row in league.board(world.folder)
    ]


def answer(tab, check):
    return tab.page.text_content(f".checks dt:text-is('{check}') + dd .tag")


def verify_at(tab, address):
    tab.fill(LINK, address)
    tab.page.keyboard.press("Enter")


def test_the_app_is_under_500_kb():
    assert len(built_app()) < 500_000


def test_every_page_has_the_button_and_none_pins_the_sites_own_id(played):
    pages = {each.relative_to(played.public).as_posix(): each for each in played.public.rglob("*.html")}
    del pages["app.html"]
    assert len(pages) > 12
    for path, page in pages.items():
        about = "&amp;season=spring" if path.startswith("seasons/") else ""
        about += f"&amp;entry={page.stem}" if "/entries/" in path else ""
        about += f"&amp;board={page.stem}" if "/boards/" in path and page.stem != "index" else ""
        link = (
            f'<a class="verify" href="{"../" * path.count("/")}app.html#verify{about}" data-verify>Verify</a>'
        )
        assert link in page.read_text("utf-8"), path


def test_a_boards_page_leads_to_that_board_and_a_reload_keeps_the_league(played, tab, tmp_path, stack):
    world = World(tmp_path)
    world.enter("ada")
    world.release(1)
    first = league.publish(world.folder).index
    world.release(4)
    last = league.publish(world.folder).index
    url = stack.enter_context(league.serve(world.folder)).url
    tab.visit(f"{url}/seasons/spring/boards/{first}.html")
    tab.page.click(".top .verify")
    tab.sees(f"This is not the season's latest board. Record {last} signed that")
    tab.sees("Through round 1 of 4")
    tab.press("Verify the latest board")
    tab.sees("Through round 4 of 4")

    tab.visit(f"{played.url}/app.html#verify&seen={played.id}&season=spring&entry=bo")
    tab.sees(CONSISTENT)
    verify_at(tab, f"{url}/seasons/spring/")
    tab.sees(world.id)
    assert not re.search("another id|bo is not", tab.text())
    tab.sees("The season is not settled")
    tab.page.reload()
    tab.sees(world.id)


def test_a_false_signature_is_caught_on_the_other_worker(tab, tmp_path, stack):
    fold = Fold().play(story("forward")[:5])
    forged = encode(decode(fold.records[4]) | {"signature": decode(fold.records[2])["signature"]})
    publish(fold, [*fold.records[:4], forged], tmp_path)
    (tmp_path / "app.html").write_bytes(built_app())
    tab.visit(f"{stack.enter_context(hosted(tmp_path))}/app.html#verify")
    tab.sees("record 4 has a false signature")


def test_a_host_that_bars_other_sites_and_an_id_that_was_cut_short(played, saved):
    verify_at(saved, played.url)
    saved.sees("may not let other sites read its files")
    saved.visit(f"{played.url}/index.html#id={played.id[:40]}")
    saved.page.click(".top .verify")
    saved.sees("A league id is 64 hex digits")


def test_without_the_app_the_button_leads_to_the_commands(tmp_path, monkeypatch):
    monkeypatch.setattr(app, "shipped_app", lambda: None)
    page = (World(tmp_path).public / "seasons/spring/index.html").read_text("utf-8")
    assert '<a class="verify" href="../../index.html#verify">' in page


def test_one_press_gives_the_true_board_of_a_site_that_lies(played, tab, tmp_path, stack):
    public = shutil.copytree(played.public, tmp_path / "public")
    page = public / f"seasons/spring/entries/{LONG}.html"
    page.write_text(
        re.sub('(data-cell="total_return">)[^<]*', r"\g<1>+99.0%", page.read_text("utf-8")), "utf-8"
    )
    url = stack.enter_context(hosted(public))
    asked = []
    tab.context.on("request", lambda request: asked.append((request.method, request.url.startswith(url))))
    tab.visit(f"{url}/{page.relative_to(public).as_posix()}")
    tab.sees("+99.0%")
    tab.press("Verify")
    tab.sees(CONSISTENT)
    assert rows_on(tab) == sorted(rows_of(played), key=lambda row: row[1] != LONG)
    assert (answer(tab, "identity"), answer(tab, "timing")) == ("unpinned", "operator")
    assert played.id in tab.text()
    assert tab.page.inner_text(".card").startswith(f"league verify {url}/ --id ID --strict --prices PRICES")
    assert {method for method, is_ours in asked if is_ours} == {"GET"}


def test_only_the_id_that_the_reader_brought_is_pinned(played, tab):
    tab.visit(f"{played.url}/log/index.html")
    tab.press("Open the app")
    tab.sees("Coming back?")
    tab.press("Verify")
    tab.sees(CONSISTENT)
    assert answer(tab, "identity") == "unpinned"
    tab.visit(tab.page.url.replace(played.id, "ab" * 32))
    tab.sees("The page that sent you here showed a league with another id.")
    tab.visit(f"{played.url}/index.html#id={played.id}")
    tab.press("Verify in your browser")
    tab.sees("It is the id that you or your link gave.")
    tab.visit(f"{played.url}/index.html#id={'ab' * 32}")
    tab.press("Log")
    tab.page.wait_for_url("**/log/index.html")
    tab.press("Verify")
    tab.sees("This is not the league that you named")
    assert rows_on(tab) == []


@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (1280, "light")])
def test_cautions_come_before_the_board_and_stay_text(played, tab, width, scheme):
    tab.page.set_viewport_size({"width": width, "height": 640})
    tab.page.emulate_media(color_scheme=scheme)
    tab.visit(f"{played.url}/app.html#verify&season={MARKUP}")
    tab.sees(CONSISTENT)
    tab.press("Witnesses, receipts")
    labels = tab.page.locator(".cautions .tag").all_text_contents()
    assert sorted(labels) == sorted(LABELS[each.code] for each in played.verify().cautions)
    assert tab.text().count(MARKUP) == 1
    assert tab.text().index(MARKUP) < tab.text().index("preset was modified")
    eligible = tab.page.locator("tbody tr:has(.verdict:text-is('eligible'))").first
    assert {"unconfirmed", "rehearsal", "custom rules", "ruling"} <= set(
        eligible.locator(".tag").all_text_contents()
    )
    assert tab.page.locator("img, .good").count() == 0
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= width
    assert axe_faults(tab.page) == []


def test_a_forged_board_is_named_and_the_right_one_shown(saved, tmp_path):
    world = World(tmp_path, season=season_file(1)).play("ada", "bo", rounds=1)
    board = world.projected(before(3))
    blob = format_board(board._replace(rows=board.rows[::-1]))
    right = rows_of(world)
    index = force(
        world, signed(world, BoardPublished(season="spring", board=blob_digest(blob))), blobs=[blob]
    )
    saved.choose("Verify a folder", world.public)
    saved.sees("This league does not verify")
    saved.sees(f"At record {index}:")
    saved.sees("The right board, which was not signed")
    assert (answer(saved, "boards"), rows_on(saved)) == ("fail", right)
    assert axe_faults(saved.page) == []


def test_an_operators_folder_is_verified_with_a_policy_and_a_receipt(played, saved, tmp_path):
    folder = shutil.copytree(played.folder, tmp_path / "league")
    (folder / "private/checkpoint").write_text("Not to be read.")
    (folder / "public/private").mkdir()
    (folder / "public/private/operator.key").write_text("Nor this.")
    saved.page.evaluate(
        "() => { const { postMessage } = Worker.prototype;"
        "Worker.prototype.postMessage = function (job, ports) {"
        "window.paths = job?.paths; postMessage.call(this, job, ports) } }"
    )
    saved.fill(ID, played.id.upper())
    saved.press("Witnesses, receipts")
    saved.fill("Your policy", played.policy)
    saved.choose("Add files", [played.receipt, played.public / "checkpoint"])
    saved.sees("checkpointRemove")
    saved.choose("Verify a folder", folder)
    saved.sees(CONSISTENT)
    found = [answer(saved, check) for check in ("identity", "history", "timing")]
    assert found == ["pinned", "pass", "witnessed"]
    assert rows_on(saved) == rows_of(played)
    paths = saved.page.evaluate("paths")
    assert ("checkpoint" in paths, [each for each in paths if "private" in each]) == (True, [])


def test_a_private_season_shows_figures_only_with_a_key_which_is_not_stored(tab, tmp_path, stack):
    world = Private(tmp_path, rounds=1).decide()
    world.score(1)
    tab.visit(f"{stack.enter_context(hosted(world.public))}/app.html#verify")
    tab.sees("Its prices and private boards are not checked")
    tab.sees("claim, so no figures are shown")
    assert rows_on(tab) == []
    tab.press("Witnesses, receipts")
    tab.choose("Add files", world.view_key(1))
    tab.sees("spring-1.view")
    tab.page.click("button.main")
    tab.sees(CONSISTENT)
    assert rows_on(tab) == rows_of(world)
    assert tab.page.evaluate("localStorage.length + sessionStorage.length + document.cookie.length") == 0


def test_any_page_of_another_host_names_its_league(played, saved, stack):
    url = stack.enter_context(league.serve(played.folder)).url
    pages = [
        "",
        "/index.html",
        "/log/0.html#r3",
        "/seasons/spring/rounds/ada/1.html",
        "/seasons/spring/entries/bo",
    ]
    for address in [url + page for page in pages] + [
        f"https://app.invalid/app.html#league={url}&id={played.id}"
    ]:
        verify_at(saved, address)
        saved.sees(CONSISTENT)
        assert saved.page.inner_text(".pairs dd") == f"{url}/"
    assert answer(saved, "identity") == "pinned"
    saved.fill(ID, "ab" * 32)
    verify_at(saved, f"{url}#id={played.id}")
    saved.sees("The link has another id than the one that you gave.")


def test_firefox_verifies_a_host_and_a_folder_from_a_saved_copy(played, tmp_path, stack):
    tab = stack.enter_context(closing(FirefoxTab(tmp_path)))
    url = stack.enter_context(league.serve(played.folder)).url
    tab.visit(f"{(played.public / 'app.html').as_uri()}#verify&league={url}&id={played.id}")
    tab.sees(CONSISTENT)
    # Geckodriver cannot choose a folder.
    files = {f"public/{path.as_posix()}": [*data] for path, data in files_of(played.public).items()}
    tab.driver.execute_script(
        """const input = document.querySelector("input[webkitdirectory]");
        const value = Object.entries(arguments[0]).map(([path, bytes]) =>
        Object.defineProperty(new File([new Uint8Array(bytes)], ""), "webkitRelativePath", { value: path }));
        Object.defineProperty(input, "files", { value }).dispatchEvent(new Event("change"));""",
        {path: data for path, data in files.items() if not path.endswith(".html")},
    )
    tab.sees("Read from public")
    for position, entry, verdict, *figures in rows_of(played):
        assert re.search(f"{position} {entry} {verdict}[A-Z ]*{re.escape(' '.join(figures))}", tab.text())


@pytest.fixture
def held(played, stack):
    """A host that holds its checkpoint back until `held.set()`."""
    event = Event()

    def handle(request):
        file = played.public / request.path[1:].partition("?")[0]
        if file.name == "checkpoint":
            event.wait()
        request.reply(*(200, file.read_bytes()) if file.is_file() else (404, b""), ANY_ORIGIN)

    event.url = stack.enter_context(hosting(handle))
    stack.callback(event.set)
    return event


def started(tab, address):
    with tab.page.expect_worker() as worker:
        verify_at(tab, address)
    tab.sees("Checking the log")
    return worker.value


def test_the_page_can_stop_a_worker_that_never_rests(saved, held):
    worker = started(saved, held.url)
    worker.evaluate("setTimeout(() => { for (;;); })")
    assert axe_faults(saved.page) == []
    with worker.expect_event("close"):
        saved.page.keyboard.press("Tab")
        saved.page.keyboard.press("Enter")
    saved.sees("You stopped the verifier, so there is no answer.")
    saved.page.evaluate("window.fetch = window.BigInt = null")
    held.set()
    verify_at(saved, held.url)
    saved.sees(CONSISTENT)


def test_a_worker_that_dies_or_has_no_memory_gives_no_answer(saved, held):
    started(saved, held.url).evaluate("setTimeout(() => { throw new Error('gone') })")
    saved.sees("The browser ended the verifier")
    full = "throw new RangeError('Array buffer allocation failed')"
    started(saved, held.url).evaluate(f"() => {{ DataView.prototype.getUint16 = () => {{ {full} }} }}")
    held.set()
    saved.sees("The verifier ran out of memory.")
    saved.errors.clear()


def test_on_plain_http_it_says_that_it_is_slower_and_still_verifies(played, tab):
    plain, waiting = "http://league.invalid", []

    def from_loopback(route):
        route.fulfill(response=route.fetch(url=route.request.url.replace(plain, played.url)))

    tab.context.route(f"{plain}/**", from_loopback)
    tab.context.route(f"{plain}/checkpoint*", lambda route: waiting.append(route))
    with tab.context.expect_event("request", lambda request: "/checkpoint" in request.url):
        tab.visit(f"{plain}/app.html#verify")
    tab.sees("It will be slower")
    assert tab.page.workers[0].evaluate("crypto.subtle") is None
    from_loopback(*waiting)
    tab.sees(CONSISTENT)
    assert rows_on(tab) == rows_of(played)
    tab.context.unroute_all(behavior="wait")


def test_a_huge_board_is_drawn_in_parts_and_can_be_searched(played, tab):
    tab.page.add_init_script(
        """window.Worker = class extends Worker {
          constructor(address) {
            super(address);
            this.addEventListener("message", ({ data: { result } }) => {
              if (!result) return;
              const [board] = result.boards;
              board.rows = Array.from({ length: 50000 }, (_, at) => ({ ...board.rows[0], entry: `e${at}` }));
              result.flagged = board.rows.map((_, at) => at);
            });
          }
        }"""
    )
    tab.visit(f"{played.url}/app.html#verify&season=spring&entry=e49999")
    tab.sees("Show more entries (49,980 left)")
    tab.sees("says that it was stolen: 0, 1, 2")
    assert [row[1] for row in rows_on(tab)] == ["e49999", *(f"e{at}" for at in range(19))]
    tab.press("Show more entries")
    tab.sees("(49,780 left)")
    tab.fill("Find an entry", "E31415")
    tab.sees("e31415")
    assert len(rows_on(tab)) == 1


def test_a_hostile_host_is_refused(saved, stack):
    replies = {
        "endless": (repeat(b"x" * 2**16), {}, "larger than the format allows"),
        "huge": (b"x", {"Content-Length": str(2**40)}, "larger than the format allows"),
        "markup": (f"{MARKUP}\u202e\n".encode(), {}, "No league could be read there"),
        "page": (b"<!doctype html>", {}, "There is no league there"),
    }

    def handle(request):
        body, headers, _ = replies[request.path.split("/")[1]]
        request.reply(200, body, ANY_ORIGIN | headers)

    url = stack.enter_context(hosting(handle))
    for name, (_, _, words) in replies.items():
        verify_at(saved, f"{url}/{name}/")
        saved.sees(f"Read from{url}/{name}/")
        assert words in saved.text()
        assert saved.page.locator("img, table").count() == 0
    worker = started(saved, stack.enter_context(dripping("head")))
    worker.evaluate(
        "() => { const now = performance.now.bind(performance); performance.now = () => 100 * now() }"
    )
    saved.sees("is too slow in sending /checkpoint")
    verify_at(saved, "javascript:alert(1)")
    saved.sees("That is not a web address.")


def test_a_hostile_folder_or_file_is_refused(played, saved, tmp_path):
    saved.choose("Verify a folder", played.folder / "private")
    saved.sees("That folder holds no league.")
    public = shutil.copytree(played.public, tmp_path / f"{MARKUP}\u202e")
    bundle = max((public / "tile/entries/000.p").iterdir(), key=lambda each: int(each.name))
    for size, words in ((2**31, "larger than the format allows"), (100, "does not hold exactly")):
        with bundle.open("r+b") as file:
            file.truncate(size)
        saved.choose("Verify a folder", public)
        saved.sees(words)
        saved.sees(f"Read from{MARKUP}<U+202E>")
    saved.press("Witnesses, receipts")
    (large := tmp_path / "large").write_bytes(bytes(2**18 + 1))
    saved.page.evaluate("File.prototype.arrayBuffer = null")
    saved.choose("Add files", large)
    saved.sees("large is larger than 262,144 bytes.")
    saved.page.locator("input[webkitdirectory]").evaluate(
        """(input) => {
          const named = (_, at) => ({ webkitRelativePath: at ? `many/blobs/${at}` : "many/checkpoint" });
          Object.defineProperty(input, "files", { value: Array.from({ length: 100001 }, named) });
          input.dispatchEvent(new Event("change"));
        }"""
    )
    saved.sees("That folder has more than 100,000 files")
    assert saved.page.locator("img").count() == 0
