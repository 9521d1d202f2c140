"""How long the browser app takes to read a league, beside fetching and hashing the same tiles.

python -m tests.benchmarks.app [ENTRANTS ROUNDS]
"""

import sys
import tempfile
import time
from pathlib import Path

import league
from league.site.app import shipped_app
from tests.benchmarks.crowd import Crowd
from tests.browsers import chromium

FLOOR = """async (paths) => {
  for (const path of paths) await crypto.subtle.digest("SHA-256", await (await fetch(path)).arrayBuffer());
}"""


def measure(browser, entrants, rounds):
    with tempfile.TemporaryDirectory() as scratch:
        crowd, public = Crowd(Path(scratch), entrants, rounds + 1), Path(scratch, "public")
        crowd.play(range(1, rounds + 1), boards=False)
        (public / "app.html").write_bytes(shipped_app())
        size = int((public / "checkpoint").read_text("utf-8").split("\n")[1])
        tiles = [each for each in (public / "tile/entries").rglob("*") if each.is_file()]
        with league.serve(scratch) as server, browser.new_context() as context:
            page, began = context.new_page(), time.perf_counter()
            page.goto(f"{server.url}/app.html")
            page.get_by_text("Coming back?").wait_for(timeout=0)
            seconds, began = time.perf_counter() - began, time.perf_counter()
            page.evaluate(FLOOR, [f"{each.relative_to(public).as_posix()}?uncached" for each in tiles])
            floor, megabytes = time.perf_counter() - began, sum(each.stat().st_size for each in tiles) / 1e6
    print(f"{size:,} records, {megabytes:.1f} MB: {seconds:.2f} s, {seconds / floor:.1f} times {floor:.2f} s")


if __name__ == "__main__":
    print(f"app.html is {len(shipped_app()) / 1000:.0f} kB")
    with chromium() as started:
        for each in [tuple(map(int, sys.argv[1:]))] if sys.argv[1:] else [(60, 26), (1000, 50)]:
            measure(started, *each)
