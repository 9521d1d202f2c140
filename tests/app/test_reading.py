"""A short page leads to the app, which shows what the full page would have shown."""

import re
import shutil
from contextlib import closing

import pytest

import league
from league.protocol import events
from league.site import paths
from league.views.figures import show
from ledger import codec
from ledger.checkpoint import sign_checkpoint
from ledger.hashing import blob_digest
from ledger.keys import Signer
from ledger.published import read_checkpoint
from ledger.sources import Folder
from ledger.tiles import blob_path
from tests.app.kit import built_app
from tests.app.verify_screen.kit import CONSISTENT, rows_on
from tests.benchmarks.crowd import Crowd
from tests.browsers import ChromiumTab, axe_faults
from tests.forger import force, signed
from tests.league.site.doubtful import afresh
from tests.league.site.hosting import hosted
from tests.league.site.large import MARKUP, as_if_large, in_blocks_of_three, irregular
from tests.world import World, season_file


def with_both_sites(world, root):
    """Its own site has short pages, and the one in `full` has none."""
    with pytest.MonkeyPatch.context() as patch:
        in_blocks_of_three(patch)
        afresh(world, full := root / "full")
        as_if_large(patch)
        (world.public / "site.json").unlink(missing_ok=True)
        afresh(world, world.public)
    with hosted(world.public) as world.url:
        world.full = full.as_uri()
        yield world


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Three tiles of records."""
    built_app()
    crowd = Crowd((root := tmp_path_factory.mktemp("crowd")) / "league", 50, 5)
    crowd.play([1])
    crowd.first, crowd.public = league.board(crowd.folder), crowd.folder / "public"
    crowd.play([2, 3, 4])
    league.publish(crowd.folder)
    yield from with_both_sites(crowd, root)


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    built_app()
    yield from with_both_sites(irregular(root := tmp_path_factory.mktemp("odd")), root)


@pytest.fixture
def tab(browser, tmp_path):
    with closing(ChromiumTab(browser, tmp_path / "downloads")) as opened:
        yield opened


def cells_of(tab, rows):
    texts = "rows => rows.map(row => [...row.children].map(cell => cell.textContent.trim()))"
    return tab.page.locator(rows).evaluate_all(texts)


def test_a_link_to_a_record_lands_on_it(crowd, tab):
    tab.visit(f"{crowd.full}/log/200.html")
    expected, asked = cells_of(tab, ".timeline li"), []
    tab.visit(f"{crowd.url}/index.html#id={crowd.id.hex()}")
    tab.page.on("request", lambda request: asked.append(request.url.split("/", 3)[3]))
    tab.page.goto(f"{crowd.url}/log/200.html#r317")
    tab.sees(
        f"which the league\u2019s first key signed. Its first record gives the id {crowd.id.hex()}, as your"
    )
    found = cells_of(tab, ".timeline li")
    assert [[index, when[-8:], *rest] for index, when, *rest in found] == expected
    tab.page.wait_for_selector("li[aria-current]:focus > a:text-is('317')")
    assert 0 < tab.page.locator("li[aria-current]").bounding_box()["y"] < tab.page.viewport_size["height"]
    assert {each for each in asked if "entries/" in each} == {"tile/entries/000", "tile/entries/001"}
    assert not axe_faults(tab.page)

    tab.press("Later"), tab.sees("Records 400 to 5")
    assert "Later" not in tab.text()
    tab.page.go_back(), tab.sees("Records 200 to 399")
    tab.page.go_back()
    assert "index.html" in tab.page.url
    assert asked.count("tile/entries/000") == 1


@pytest.mark.parametrize(("entry", "first"), [("ada", 1), ("ada", 4), ("hider", 1)])
def test_rounds_have_the_full_pages_weights_and_records(odd, tab, entry, first):
    tab.visit(f"{odd.full}/{(page := paths.rounds_page('spring', entry, first))}")
    expected = [[number, *rest] for number, _, *rest in cells_of(tab, "tr")]
    tab.visit(f"{odd.url}/{page}")
    tab.sees("Only the reveals were read")
    found = [
        [re.sub(".*The link says “|”|, the link says", "", cell) for cell in row]
        for row in cells_of(tab, "tr")
    ]
    assert [row[:-1] for row in found] == expected
    assert (MARKUP in expected[0]) == (first == 4)
    assert not axe_faults(tab.page)


def test_a_board_waits_on_its_own_page_and_then_shows_its_rows(crowd, tab):
    tab.visit(f"{crowd.url}/{paths.board_page('crowd', crowd.first.record)}")
    tab.press("the app shows"), tab.sees("No figure was recomputed")
    tab.press("Show more entries")
    forms = {"total_return": "+.1%", "sharpe": ".2f", "dsr": ".2f"}
    assert rows_on(tab) == [
        [show(row.position, "d"), row.entry, row.verdict_words]
        + [show(row.figures[name], form) for name, form in forms.items()]
        for row in crowd.first
    ]
    assert crowd.first.digest in tab.text()
    assert not axe_faults(tab.page)
    tab.press("Verify"), tab.sees(CONSISTENT)
    assert crowd.first.digest in tab.text()


def test_a_private_board_is_shown_as_a_claim(tab, tmp_path):
    world = World(tmp_path, season=season_file(rules=2, private=True))
    world.enter("ada"), world.commit("ada", 1), world.release(1)
    record = league.publish(world.folder).index
    with hosted(world.public) as url:
        tab.visit(f"{url}/app.html#read&rules=1&board={record}")
        tab.sees("these figures are only the operator\u2019s claim")


def test_a_board_is_of_its_own_season_and_says_if_that_was_cancelled(tab, world):
    world.enter("ada")
    league.rule(world.folder, cancel=True, reason="Called off.")
    true = league.publish(world.folder).index
    board = codec.decode(
        (world.public / blob_path(bytes.fromhex(league.board(world.folder).digest))).read_bytes()
    )
    expected = {f"rules=1&board={true}": "The season was cancelled, so nobody can be eligible"}
    for change in ({"season": "autumn"}, {"league": bytes(32)}):
        blob = codec.encode(board | change)
        event = events.BoardPublished(season="spring", board=blob_digest(blob))
        record = force(world, signed(world, event), blobs=[blob])
        expected[f"rules=1&board={record}"] = "names a board of another season or league"
    (opening,) = league.log(world.folder, kind="season-opened")
    event = events.SeasonOpened(season="autumn", rules=bytes.fromhex(opening.body["rules"]))
    expected[f"rules={force(world, signed(world, event))}&board={true}"] = "names the rules of another season"
    with hosted(world.public) as url:
        for link, words in expected.items():
            tab.visit(f"{url}/app.html#read&{link}")
            tab.sees(words)


def test_from_a_disk_the_page_stays_and_the_app_asks_for_the_folder(crowd, tab):
    tab.visit(f"{crowd.public.as_uri()}/log/200.html#r317")
    tab.sees(f"league log {crowd.public}/ --from 200 --to 399")
    tab.press("the app shows")
    tab.choose("Choose a published folder", crowd.public)
    tab.page.wait_for_selector("li[aria-current] > a:text-is('317')")
    tab.press("← Earlier"), tab.sees("Records 0 to 199")


def test_a_link_cannot_pass_one_record_off_as_another(odd, tab):
    commitment, reveal = league.log(odd.folder, entry="ada", round=4)
    rounds = f"rules=1&entry=ada&rounds=4.9.{reveal.index}"
    for link, words in {
        rounds.replace("ada", "hider"): "is not what this link says",
        rounds.replace("=4.", "=5."): "is not what this link says",
        f"rules=1&entry=ada&rounds=4.9.{commitment.index}": "is not what this link says",
        rounds: f"Record {reveal.index} is not what this link says",
        "rules=0&board=1": "Record 0 is not what this link says",
        "from=0&record=9999": "has no record 9999",
        f"from=0&id={'0' * 64}": "and you asked for the league 000",
    }.items():
        tab.visit(f"{odd.url}/app.html#read&{link}")
        tab.sees(words)


def test_what_only_the_link_says_is_marked_where_it_stands(odd, tab):
    _, reveal = league.log(odd.folder, entry="ada", round=4)
    rounds = f"rules=1&entry=ada&rounds=3-4.9.{reveal.index}"
    tab.visit(f"{odd.url}/app.html#read&{rounds}&asset1=AAA&asset3=CCC")
    tab.sees("No decision, the link says")
    assert cells_of(tab, "thead tr")[0][1:3] == ["BBBThe link says “AAA”", "Asset 4The link says “CCC”"]
    assert "These records come from" not in tab.text()
    tab.visit(f"{odd.url}/app.html#read&from=0&league={odd.url}")
    tab.sees(f"These records come from {odd.url}/, because the link says so")


def test_a_malformed_link_is_refused_before_the_rules_are_read(odd, tab):
    asked = []
    tab.page.on("request", lambda request: asked.append(request.url))
    for link in (
        "entry=ada",
        "entry=ada+cheated&rounds=1",
        "entry=ada&rounds=0",
        "entry=ada&rounds=1-1",
        "entry=ada&rounds=1-26",
        "entry=ada&rounds=1.2.3.4.5",
        "entry=ada&rounds=1&asset5000=AAA",
        f"entry=ada&rounds=1&asset0={'A' * 161}",
        f"entry=ada&rounds={'1-' * 100_000}1",
        "board=-1",
    ):
        tab.visit(f"{odd.url}/app.html#read&rules=1&{link}")
        tab.sees("cut short or damaged")
    assert not [url for url in asked if "/blobs/" in url]


def test_a_hosts_forgeries_are_refused_or_named(crowd, tab, tmp_path):
    public = shutil.copytree(crowd.public, tmp_path / "public")
    true = read_checkpoint(Folder(public))
    with hosted(public) as url:
        (public / blob_path(bytes.fromhex(crowd.first.digest))).write_bytes(b"Another board.")
        tab.visit(f"{url}/app.html#read&rules=1&board={crowd.first.record}")
        tab.sees("does not have the hash that names it")

        note = (public / "checkpoint").read_bytes()
        (public / "checkpoint").write_bytes(
            note[:-20] + (b"B" if note[-20:-19] == b"A" else b"A") + note[-19:]
        )
        tab.visit(f"{url}/log/200.html")
        tab.sees("cannot be believed: its checkpoint is not signed")

        other = sign_checkpoint(true.origin, true.size, true.root, [Signer(b"k" * 32)])
        (public / "checkpoint").write_bytes(other.note.encode())
        tab.visit(f"{url}/log/200.html")
        tab.sees("The checkpoint\u2019s signature was not checked")
        assert "first key signed" not in tab.text()
        tab.sees("only that the host\u2019s files agree with each other")
