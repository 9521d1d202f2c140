"""The browser app in Chromium: an entrant's first visit, and its verifier beside the Python one.

    python -m tests.benchmarks.app [ENTRANTS ROUNDS]

The first visit's floor is to fetch and hash the same tiles. It exits with 1 if the verifier misses a target.
It reads peak memory from /proc, and so needs Linux.
"""

import re
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import league
from league.site.app import shipped_app
from tests.benchmarks import scale
from tests.benchmarks.crowd import Crowd
from tests.browsers import chromium

APP_KB, DEMO_SECONDS, PYTHON_TIMES, MEMORY_GB = 500, 2, 2, 1
RUNS = 3
FLOOR = """async (paths) => {
  for (const path of paths) await crypto.subtle.digest("SHA-256", await (await fetch(path)).arrayBuffer());
}"""


def first_visit(url, public):
    tiles = [each for each in (public / "tile/entries").rglob("*") if each.is_file()]
    with chromium() as browser:
        page, began = browser.new_page(), time.perf_counter()
        page.goto(f"{url}/app.html")
        page.get_by_text("Coming back?").wait_for(timeout=0)
        seconds, began = time.perf_counter() - began, time.perf_counter()
        page.evaluate(FLOOR, [f"{each.relative_to(public).as_posix()}?uncached" for each in tiles])
        floor, megabytes = time.perf_counter() - began, sum(each.stat().st_size for each in tiles) / 1e6
    print(f"  first visit, {megabytes:.1f} MB: {seconds:.2f} s, {seconds / floor:.1f} times {floor:.2f} s")


def press_verify(url):
    """From the press on the site's front page until the answer is drawn, in a new browser with no cache."""
    with chromium() as browser:
        page = browser.new_page()
        page.goto(url)
        # The page notes both instants, since Playwright looks only now and then.
        page.add_init_script(
            "window.answered = new Promise((done) => new MutationObserver(() =>"
            "document.querySelector('[aria-live] h2') && requestAnimationFrame(() => done(Date.now()))"
            ").observe(document, { childList: true, subtree: true }))"
        )
        began = page.evaluate("Date.now()")
        page.click(".top .verify")
        page.wait_for_url("**/app.html#verify")
        seconds = (page.evaluate("answered") - began) / 1000
        assert page.locator("tbody tr").count()
        assert "The log is consistent" in page.inner_text("main")
        processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
        # A worker is a thread of its page's renderer.
        return seconds, max(peak_gigabytes(each["id"]) for each in processes if each["type"] == "renderer")


def peak_gigabytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) * 1024 / 1e9


def measure(name, folder):
    """Gives medians of the app's seconds and of Python's, taken in turns, and the app's highest peak."""
    public, bare = folder / "public", folder.with_name(f"{name}-log")
    # The app checks no pages, so Python is given none.
    shutil.copytree(public, bare, ignore=shutil.ignore_patterns("*.html", "*.svg", "site.json"))
    size = int((public / "checkpoint").read_text("utf-8").split("\n")[1])
    print(f"{name}, {size:,} records")
    with league.serve(folder) as server:
        first_visit(server.url, public)
        runs = [(*press_verify(server.url), *scale.league("verify", bare)) for _ in range(RUNS)]
    seconds, peaks, pythons, python_peaks = zip(*runs, strict=True)
    for who, times, memory in (("the app", seconds, peaks), ("Python", pythons, python_peaks)):
        spread = f"{min(times):.2f} to {max(times):.2f}"
        print(f"  verified by {who}: {statistics.median(times):.2f} s ({spread}), {max(memory):.2f} GB")
    return statistics.median(seconds), statistics.median(pythons), max(peaks)


def main(entrants=1000, rounds=50):
    with tempfile.TemporaryDirectory() as scratch:
        demo, large = Path(scratch, "demo"), Path(scratch, "crowd")
        league.demo(demo)
        demo_seconds, _, _ = measure("demo", demo)
        crowd = Crowd(large, entrants, rounds)
        crowd.play(range(1, rounds))
        crowd.play([rounds], last=True)
        league.publish(large)
        seconds, python, memory = measure("crowd", large)
    targets = [
        ("app.html, kB", len(shipped_app()) / 1000, APP_KB),
        ("the demo league, seconds", demo_seconds, DEMO_SECONDS),
        ("the crowd, the app / Python", seconds / python, PYTHON_TIMES),
        ("the crowd, the renderer's peak, GB", memory, MEMORY_GB),
    ]
    for label, value, most in targets:
        print(f"{label:38}{value:12.2f}  at most {most}: {'met' if value <= most else 'MISSED'}")
    return any(value > most for _, value, most in targets)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
