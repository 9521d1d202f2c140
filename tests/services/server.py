"""A league on the real clock, and a relay that stands between a client and a server to play tricks."""

import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from unittest.mock import patch

import httpx

import league
from league.entrant.remote import wire
from league.entrant.transport import LocalTransport
from league.protocol.values import show_time
from league.store.access import open_writer
from league.store.parcel import Parcel
from tests.world import ASSETS

HOUR = 3_600


def live_season(first, rounds=3, assets=ASSETS, **more):
    """A season of hourly rounds, of which the first has this deadline."""
    schedule = [
        {"deadline": show_time(each), "start": show_time(each + 60), "end": show_time(each + 60 + HOUR)}
        for each in range(first, first + rounds * HOUR, HOUR)
    ]
    season = {"name": "live", "assets": list(assets), "close": "24:00 UTC", "periods_per_year": 8760}
    return season | {"rounds": schedule} | more


def live_league(folder, season=None):
    league.init(folder, origin="example.org/live")
    league.open_season(folder, season or live_season(int(time.time()) + HOUR))
    return folder


def configure(folder, text):
    (folder / "private/settings.toml").write_text(text)


def parcel_of(command, *arguments, **options):
    """What a command on an operator's folder would have handed in."""
    kept = []
    with patch.object(LocalTransport, "submit", lambda _, parcel: kept.append(parcel)):
        command(*arguments, **options)
    return kept[0]


def body_of(parcel: Parcel, at=None):
    return wire.format_parcel(wire.Cover(since=0, at=at, statements=parcel.statements), parcel.blobs)


def post(url, parcel: Parcel, at=None, **options):
    return httpx.post(f"{url}/{wire.STATEMENTS}", content=body_of(parcel, at), verify=False, **options)


def until(condition):
    give_up = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.01)


def size_of(folder):
    with open_writer(folder) as writer:
        return writer.log.head().size


@contextmanager
def hosting(handle):
    """Yield a URL on loopback. `handle(request)` is given the raw handler of each GET and POST."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            try:
                handle(self)
            except ConnectionError:
                return

        do_POST = do_GET

        def reply(self, status, body=b"", headers=()):
            self.send_response(status)
            for name, value in dict(headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines([body] if isinstance(body, bytes) else body)

        def log_message(self, *_):
            """Keep the tests' output clean."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def relay(server, trick=lambda route, body, forward: forward(body)):
    """Yield a pinned link, and the requests that it gets.

    `trick(route, body, forward)` gives a reply's bytes, or a status and headers, or None to hang up.
    """
    seen = []

    def handle(request):
        route, body = request.path[1:], request.rfile.read(int(request.headers["Content-Length"]))
        seen.append((route, body))
        result = trick(route, body, lambda sent: client.post(f"{server.url}/{route}", content=sent).content)
        if isinstance(result, bytes):
            request.reply(200, result, {wire.MARK: "1"})
        elif result:
            request.reply(result[0], b"", result[1])

    with httpx.Client(verify=False) as client, hosting(handle) as url:
        yield f"{url}#id={server.league_id}", seen
