import gzip
import itertools
import time
import tracemalloc
import zlib
from contextlib import closing

import pytest

from ledger.errors import BadInput, Corrupt, Unavailable
from ledger.sources import Web, _redirected
from tests.services.server import hosting

GZIP = {"Content-Encoding": "gzip"}


def read(handle, limit=1_000, patience=20):
    with hosting(handle) as url, closing(Web(url, patience)) as web:
        return web.read("file", limit)


def replying(*reply):
    return lambda request: request.reply(*reply)


def dripping(byte):
    while True:
        time.sleep(0.02)
        yield byte


def test_a_file_up_to_its_limit_is_read_plain_or_compressed():
    data = bytes(range(256)) * 1_000
    assert read(replying(200, data), len(data)) == data
    assert read(replying(200, gzip.compress(data), GZIP), len(data)) == data
    assert read(replying(404, itertools.repeat(bytes(9_999)))) is None


@pytest.mark.parametrize(
    "reply",
    [
        (200, bytes(1_001)),
        (200, itertools.repeat(bytes(9_999))),
        (200, itertools.chain([gzip.compress(b"")[:10]], itertools.repeat(b"\0\0\0\xff\xff" * 999)), GZIP),
    ],
    ids=["one byte over", "endless", "endless empty gzip blocks"],
)
def test_too_much_is_refused(reply):
    with pytest.raises(Corrupt, match="larger than the 1,000 bytes"):
        read(replying(*reply))


def test_a_gzip_bomb_is_not_inflated():
    bomb = zlib.compress(bytes(30 * 2**20), 9, 31)
    read(replying(200, b"warm"))
    tracemalloc.start()
    try:
        with pytest.raises(Corrupt, match="larger"):
            read(replying(200, bomb, GZIP))
        assert tracemalloc.get_traced_memory()[1] < 2 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "reply",
    [
        (200, gzip.compress(b"cut short")[:-4], GZIP),
        (200, b"not gzip", GZIP),
        (200, b"x", {"Content-Encoding": "br"}),
        (200, b"short", {"Content-Length": "99"}),
        (500,),
        (302,),
        (302, itertools.repeat(bytes(9_999)), {"Location": "/file"}),
    ],
    ids=["cut gzip", "bad gzip", "brotli", "cut", "error", "nowhere", "endless loop"],
)
def test_a_broken_reply_is_an_outage_and_no_verdict_on_the_log(reply):
    with pytest.raises(Unavailable):
        read(replying(*reply))


@pytest.mark.parametrize(
    "start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"], ids=["head", "body"]
)
def test_a_drip_runs_out_of_time(start):
    with pytest.raises(Unavailable, match="too slowly"):
        read(lambda request: request.wfile.writelines(itertools.chain([start], dripping(b"x"))), patience=0.3)


def test_a_redirect_is_followed_within_the_site():
    def handle(request):
        request.reply(*(200, b"here") if request.path == "/moved" else (301, b"", {"Location": "moved"}))

    assert read(handle) == b"here"


def test_a_redirect_elsewhere_must_be_https():
    assert _redirected("http://a.invalid/x", "https://b.invalid/y") == "https://b.invalid/y"
    for url, target in [
        ("https://a.invalid/x", "http://a.invalid/x"),
        ("http://a.invalid/x", "//b.invalid/x"),
        ("http://a.invalid/x", "http://a.invalid:81/x"),
        ("http://a.invalid/x", "file:///x"),
        ("http://a.invalid/x", "http://["),
    ]:
        with pytest.raises(Unavailable, match="not HTTPS"):
            _redirected(url, target)


def test_a_bad_address_is_bad_input():
    with closing(Web("http://127.0.0.1:port")) as web, pytest.raises(BadInput, match="not a valid address"):
        web.read("checkpoint", 1)


def test_too_long_a_reply_to_a_post_is_refused():
    with (
        hosting(replying(200, bytes(1_001))) as url,
        closing(Web(url)) as web,
        pytest.raises(Corrupt, match="the reply to file is larger"),
    ):
        web.post("file", b"", 1_000)
