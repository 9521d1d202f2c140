"""The verifier's screen in real browsers, and the site's way to it."""

import re
import shutil
from contextlib import closing

import pytest

import league
from league.protocol.boards import format_board
from league.protocol.events import BoardPublished
from league.site import app
from league.views.caution_list import LABELS
from ledger.codec import decode, encode
from ledger.hashing import blob_digest
from tests.app.kit import built_app
from tests.app.two_verifiers import publish
from tests.app.verify_screen.kit import (
    CONSISTENT,
    ID,
    LONG,
    MARKUP,
    answer,
    rows_of,
    rows_on,
    verify_at,
)
from tests.browsers import FirefoxTab, axe_faults
from tests.forger import force, signed
from tests.fuzz.stories import Fold, story
from tests.league.private.kit import Private
from tests.league.site.hosting import hosted
from tests.world import World, before, files_of, season_file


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
