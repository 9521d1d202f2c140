import gzip
import itertools
import socket

import pytest

from ledger.errors import BadInput
from ledger.request import TooLarge, TooSlow, Unreachable, post
from tests.services.loopback import DRIPS, dripping, free_port, serving
from tests.services.server import hosting


def send(url, patience=10):
    return post(url, b"question", {"Content-Type": "text/plain"}, 100, patience)


def test_a_reply_of_the_limit_is_given_back_with_its_status():
    with serving(lambda _, body: (418, body.ljust(100))) as url:
        reply = send(url)
    assert (reply.status, reply.body) == (418, b"question".ljust(100))


def test_an_endless_reply_is_cut_off():
    with (
        serving(lambda *_: (200, itertools.repeat(bytes(64)))) as url,
        pytest.raises(TooLarge, match="more than 100 bytes"),
    ):
        send(url)


def test_a_small_reply_cannot_swell_past_the_limit():
    answer = (200, gzip.compress(bytes(101)), {"Content-Encoding": "gzip"})
    with hosting(lambda request: request.reply(*answer)) as url, pytest.raises(TooLarge):
        send(url)


def test_a_label_that_names_no_compression_is_ignored():
    with hosting(lambda request: request.reply(200, b"plain", {"Content-Encoding": "UTF-8"})) as url:
        assert send(url).body == b"plain"


def test_a_redirect_is_given_back_and_not_followed():
    with hosting(lambda request: request.reply(307, b"", {"Location": "/elsewhere"})) as url:
        assert send(url).status == 307


@pytest.mark.parametrize("start", DRIPS)
def test_a_reply_that_drips_is_given_up(start):
    with dripping(start) as url, pytest.raises(TooSlow, match="did not answer within") as caught:
        send(url, patience=1)
    assert caught.value.delivered


def test_a_request_that_is_never_read_was_not_delivered():
    with socket.create_server(("127.0.0.1", 0)) as deaf, pytest.raises(TooSlow) as caught:
        post(f"http://127.0.0.1:{deaf.getsockname()[1]}", bytes(64 * 2**20), {}, 100, 0.3)
    assert not caught.value.delivered


def test_a_malformed_proxy_is_named_but_not_quoted(monkeypatch):
    monkeypatch.setenv("http_proxy", "odd://ada:secret@127.0.0.1")
    with pytest.raises(Unreachable, match="proxy's address") as caught:
        send(f"http://127.0.0.1:{free_port()}")
    assert "secret" not in str(caught.value)


def test_a_closed_port_is_an_outage():
    with pytest.raises(Unreachable, match="cannot fetch"):
        send(f"http://127.0.0.1:{free_port()}")


@pytest.mark.parametrize("url", ["", "127.0.0.1", "ftp://127.0.0.1", "http://127.0.0.1:port", "http://\0"])
def test_a_malformed_address_is_bad_input(url):
    with pytest.raises(BadInput, match="not a valid address"):
        send(url)
