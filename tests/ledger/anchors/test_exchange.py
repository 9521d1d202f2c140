import itertools
import time

import pytest

from ledger.anchors.exchange import post
from ledger.errors import BadInput, Unavailable
from tests.services.loopback import free_port, serving


def send(url, patience=10):
    return post(url, b"question", "text/plain", 100, patience)


def test_a_reply_of_the_limit_is_given_back_with_its_status():
    with serving(lambda _, body: (418, body.ljust(100))) as url:
        assert send(url) == (418, b"question".ljust(100))


def test_an_endless_reply_is_cut_off():
    with (
        serving(lambda *_: (200, itertools.repeat(bytes(64)))) as url,
        pytest.raises(Unavailable, match="more than 100 bytes"),
    ):
        send(url)


def test_a_reply_that_drips_is_given_up():
    drip = (time.sleep(0.05) or b"." for _ in range(90))
    with serving(lambda *_: (200, drip)) as url, pytest.raises(Unavailable, match="did not answer within"):
        send(url, patience=0.3)


def test_a_closed_port_is_an_outage():
    with pytest.raises(Unavailable, match="cannot reach"):
        send(f"http://127.0.0.1:{free_port()}")


@pytest.mark.parametrize("url", ["", "127.0.0.1", "ftp://127.0.0.1", "http://127.0.0.1:port", "http://\0"])
def test_a_malformed_address_is_bad_input(url):
    with pytest.raises(BadInput, match="not a valid address"):
        send(url)
