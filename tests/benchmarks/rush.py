"""A rush before a deadline: `python -m tests.benchmarks.rush [--entrants N] [--window SECONDS]`.

`league serve` runs in a process of its own, on loopback, for a league on the real clock. All the entrants
commit from the moment that the window opens, in two ways:

whole path    Each calls `league.commit_decision` on the URL. They are threads, spared only Python's
              start-up, so the work that a thousand machines would do competes with the server for its cores.
server alone  Each has sealed and signed beforehand. All connect at once and make the client's three requests.

The floor is the same commits made straight into the operator's folder, as one transaction. Afterwards the
published log is replayed, and every receipt is checked against it.
"""

import argparse
import asyncio
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import league
from league.config.keys import new_keys
from league.entrant.remote import wire
from league.protocol.state import League, Owner
from league.protocol.values import show_time
from league.reader.replay import check_signed
from league.store.access import read_league
from league.store.state_codec import format_key
from ledger import merkle
from ledger.checkpoint import parse_checkpoint
from ledger.receipt import Receipt, parse_receipt
from ledger.records import check_record
from tests.services.server import HOUR, live_league, live_season, parcel_of, size_of

ASSETS = [f"A{number:02}" for number in range(20)]
WEIGHTS = dict.fromkeys(ASSETS, 0.05)
LEAGUE = [sys.executable, "-c", "import sys; from cli.main import main; sys.exit(main())"]
THREADS = 25
"""Entrants in the middle of a commit, in each of the processes of the whole path."""
LEAD_SECONDS = 3


def prepare(folder, count):
    """A season of 52 rounds, and the keys that have entered it."""
    keys = [new_keys(f"entrant-{number}").working for number in range(count)]
    season = live_season(int(time.time()) + HOUR, 52, ASSETS, entries={"max": count})
    live_league(folder, season)
    notes = folder.parent / "notes.md"
    notes.write_text("A strategy.\n")
    with league.batch(folder) as writer:
        for key in keys:
            league.commit_strategy(writer, notes, key=key)
    return season, keys


def floor(folder, keys, number):
    began = time.monotonic()
    with league.batch(folder) as writer:
        for key in keys:
            league.commit_decision(writer, WEIGHTS, key=key, round=number)
    return time.monotonic() - began


@contextmanager
def served(folder):
    command = [*LEAGUE, "serve", folder, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["link"]
        finally:
            server.terminate()


def open_window(folder, season, number, window):
    """Bring a round's deadline forward, and wait until it is `window` seconds away."""
    opens = int(time.time()) + LEAD_SECONDS
    season["rounds"][number - 1]["deadline"] = show_time(opens + window)
    league.rule(folder, amend_rounds=season, reason="A rush.")
    time.sleep(max(opens - time.time(), 0))
    return opens


def commit_each(link, number, keys):
    """Each entrant's receipt, or the reason why it has none."""

    def commit(key):
        try:
            return parse_receipt(
                league.commit_decision(link, WEIGHTS, key=key, round=number).receipt.encode()
            )
        except league.LeagueError as error:
            return str(error)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(commit, keys))


def whole_path(link, number, keys, start):
    cores = os.cpu_count()
    shares = [keys[len(keys) * n // cores : len(keys) * (n + 1) // cores] for n in range(cores)]
    with ProcessPoolExecutor(cores) as pool:
        list(pool.map(partial(commit_each, link, 0), [keys[:1]] * cores))  # Imports; round 0 is refused.
        opens = start()
        results = [each for share in pool.map(partial(commit_each, link, number), shares) for each in share]
        return results, time.time() - opens


def requests_of(folder, number, keys):
    """The routes and bodies that each entrant's client would send."""
    since = size_of(folder)

    def question(since, *key):
        return wire.STATE, wire.Question(since=since, at=None, key=format_key(key), record=None).encode()

    with league.batch(folder) as writer:
        parcels = [parcel_of(league.commit_decision, writer, WEIGHTS, key=key, round=number) for key in keys]
    covers = [wire.Cover(since=since, at=None, statements=parcel.statements) for parcel in parcels]
    return [
        [
            question(0, League),
            question(since, Owner, key.signer.public),
            (wire.STATEMENTS, wire.format_parcel(cover, ())),
        ]
        for key, cover in zip(keys, covers, strict=True)
    ]


async def converse(link, requests):
    """The body of the last reply, or the reason of the first refusal."""
    reader, writer = await asyncio.open_connection(urlsplit(link).hostname, urlsplit(link).port)
    try:
        for route, body in requests:
            writer.write(
                f"POST /{route} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
            )
            head = await reader.readuntil(b"\r\n\r\n")
            reply = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            if not head.startswith(b"HTTP/1.1 200"):
                return reply.decode()
        return reply
    finally:
        writer.close()


def receipt_in(reply):
    answer = wire.Answer.decode(reply)
    (ours,) = answer.records
    receipt = Receipt(
        check_record(ours.record).number, ours.record, ours.proof, parse_checkpoint(answer.checkpoint)
    )
    return parse_receipt(receipt.encode())


def server_alone(link, requests, start):
    async def everyone():
        return await asyncio.gather(*(converse(link, each) for each in requests))

    opens = start()
    replies = asyncio.run(everyone())
    took = time.time() - opens
    return [each if isinstance(each, str) else receipt_in(each) for each in replies], took


def check_receipts(public, number, keys, results):
    """Replay the published log, and check each receipt against it. Gives the reasons of those with none."""
    with read_league(public) as log:
        records = list(log.raw_records(0, log.head.size))
        for key, receipt in zip(keys, results, strict=True):
            if isinstance(receipt, Receipt):
                check_signed(log.state.league, receipt.checkpoint, "the receipt")
                assert merkle.root(log.hashes, receipt.checkpoint.size) == receipt.checkpoint.root
                statement = check_record(records[receipt.number]).statement
                assert (statement.key, statement.body["round"]) == (key.signer.public, number)
    return [each for each in results if not isinstance(each, Receipt)]


def processor_seconds():
    """Of the child processes that have ended."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--entrants", type=int, default=1_000)
    parser.add_argument("--window", type=int, default=10, help="seconds from the start to the deadline")
    options, missed = parser.parse_args(), []
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (2 * options.entrants + 256, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "league")
        season, keys = prepare(folder, options.entrants)
        least, requests = floor(folder, keys, 3), requests_of(folder, 2, keys)
        print(f"{len(keys):,} entrants, {options.window} s before a deadline, on {os.cpu_count()} cores")
        print(f"floor {least:.1f} s; the machine's load is {os.getloadavg()[0]:.1f}")
        print(f"{'':14}in time   missed   last receipt   over floor   server CPU   clients' CPU")
        for number, name in enumerate(("whole path", "server alone"), 1):
            start, before = partial(open_window, folder, season, number, options.window), processor_seconds()
            with served(folder) as link:
                results, took = (
                    whole_path(link, number, keys, start)
                    if number == 1
                    else server_alone(link, requests, start)
                )
                clients = processor_seconds() - before
            server = processor_seconds() - before - clients
            missed += (reasons := check_receipts(folder / "public", number, keys, results))
            print(
                f"{name:14}{len(keys) - len(reasons):7,}{len(reasons):9,}{took:13.1f} s{took / least:13.1f}"
                f"{server:11.1f} s" + (f"{clients:13.1f} s" if clients else "")
            )
    sys.exit(missed[0] if missed else 0)


if __name__ == "__main__":
    main()
