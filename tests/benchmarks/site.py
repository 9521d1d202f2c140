"""What the site costs: beside the replay of the same log, and in Chromium beside a bare table.

python -m tests.benchmarks.site [ENTRIES [ROUNDS]]
"""

import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import league
from league.site import build
from league.store.access import read_league
from league.verifier.site_check import check_site
from tests.world import ASSETS, World, after, made_up_prices, season_file


def timed(work, *arguments):
    began = time.process_time()
    result = work(*arguments)
    return time.process_time() - began, result


def files(folder):
    pages = (path for path in folder.rglob("*") if path.suffix in (".html", ".svg"))
    return {path: path.stat().st_ino for path in pages}


def publish(world, label):
    """The CPU time of `write_site` inside one `publish`."""
    write_site, spent, before = build.write_site, [], files(world.public)

    def measured(*arguments):
        seconds, mended = timed(write_site, *arguments)
        spent.append(seconds)
        return mended

    build.write_site = measured
    whole, _ = timed(league.publish, world.folder)
    build.write_site = write_site
    written = sum(before.get(path) != stamp for path, stamp in files(world.public).items())
    print(f"{label:<22}{spent[0]:8.3f} s of {whole:7.3f} s in publish, {written:6,} pages written")
    return spent[0]


def commit(world, writer, name, number, draw):
    weights = {asset: round(draw.uniform(-0.3, 0.3), 2) for asset in ASSETS}
    league.commit_decision(writer, weights, key=world.key(name), round=number)


def reveal(world, names, number):
    with league.batch(world.folder) as writer:
        league.reveal_data(writer, world.prices, at=after(number))
        for name in names:
            league.reveal_decision(writer, key=world.key(name))


def open_in_chromium(page_file, entries):
    bare = page_file.with_name("bare.html")
    bare.write_text("<table>" + f"<tr>{'<td>1.00' * 9}" * entries)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for label, file in (("a bare table", bare), ("the board", page_file)):
            seconds = min(seconds_to_open(browser, file) for _ in range(3))
            print(f"{label:<22}{seconds:8.3f} s to open {file.stat().st_size // 1000:,} kB in Chromium")


def seconds_to_open(browser, file):
    """The CPU time of the page's main thread, up to its first frame."""
    page = browser.new_page()
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.goto(file.as_uri())
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
    page.close()
    return metrics["TaskDuration"]


def main(entries=1000, rounds=12):
    draw, names = random.Random(1), [f"entry-{number}" for number in range(entries)]
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder), season=season_file(rounds + 3, entries={"max": entries}))
        world.prices = made_up_prices(days=7 * rounds + 150)
        with league.batch(world.folder) as writer:
            for name in names:
                league.commit_strategy(writer, world.notes, key=world.key(name))
                for number in range(1, rounds + 1):
                    commit(world, writer, name, number, draw)
        reveal(world, names, rounds - 2)
        publish(world, "from nothing")
        reveal(world, names, rounds)
        publish(world, "a new board")
        commit(world, world.folder, names[0], rounds + 2, draw)
        publish(world, "one commitment")
        publish(world, "nothing new")
        began = time.process_time()
        with read_league(world.public) as replayed:
            seconds = time.process_time() - began
            print(f"{'replaying the log':<22}{seconds:8.3f} s, {replayed.head.size:,} records")
            seconds, finding = timed(check_site, replayed)
            print(f"{'checking the site':<22}{seconds:8.3f} s, {finding.details['site']['pages']:,} pages")
        open_in_chromium(world.public / "seasons/spring/index.html", entries)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
