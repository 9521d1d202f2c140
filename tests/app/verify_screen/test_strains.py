"""The verifier's screen under strain: slow, huge and hostile leagues, and a worker that fails."""

import shutil
from itertools import repeat
from threading import Event

import pytest

from tests.app.verify_screen.kit import ANY_ORIGIN, CONSISTENT, MARKUP, rows_of, rows_on, verify_at
from tests.browsers import axe_faults
from tests.services.loopback import dripping
from tests.services.server import hosting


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
