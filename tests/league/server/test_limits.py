import socket
import time
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
import pytest

import league
from league.config.settings import read_settings
from league.server.limits import Allowance, Limited, Limits
from tests.services.server import configure, until


def test_an_allowance_refills_by_the_time_that_it_names():
    now = [0.0]
    allowance = Allowance(6, "things", lambda: now[0])
    allowance.spend("ada", 6)
    allowance.spend("bo")
    with pytest.raises(Limited) as refusal:
        allowance.spend("ada", 2)
    assert refusal.value.retry_after == 20
    now[0] += 20
    allowance.spend("ada", 2)
    now[0] += 10**6
    allowance.spend("ada", 6)
    with pytest.raises(Limited):
        allowance.spend("ada")


@pytest.mark.parametrize(
    ("line", "reason"),
    [("key_statement = 1", "key_statements"), ("patience = 0", "1 or more"), ("proxies = ['x']", "line 2")],
)
def test_a_bad_setting_is_named(world, line, reason):
    configure(world.folder, f"[serve]\n{line}")
    with pytest.raises(league.BadInput, match=reason):
        read_settings(world.folder, Limits)


def asking(server, path, times=1):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**14)
    client.connect(("127.0.0.1", urlsplit(server.url).port))
    client.sendall(f"GET /{path} HTTP/1.1\r\nHost: x\r\n\r\n".encode() * times)
    assert client.recv(12) == b"HTTP/1.1 200"
    return client


def test_clients_that_never_read_do_not_keep_others_out(world):
    configure(world.folder, "[serve]\nconnections = 3\npatience = 1")
    (world.public / "file").write_bytes(bytes(2**24))

    def status():
        with suppress(httpx.TransportError):
            return client.get(f"{server.url}/checkpoint").status_code

    with (
        league.serve(world.folder) as server,
        httpx.Client(verify=False) as client,
        asking(server, "file"),
        asking(server, "file"),
    ):
        assert status() != 200
        until(lambda: status() == 200)


def test_a_client_that_only_asks_is_dropped(world):
    configure(world.folder, "[serve]\npatience = 1")
    (world.public / "file").write_bytes(bytes(2**15))
    with (
        league.serve(world.folder) as server,
        asking(server, "file", 1_000) as client,
        pytest.raises(ConnectionError),
    ):
        until(lambda: not client.send(b"G"))


def test_a_slow_reader_gets_all_of_a_reply(world):
    configure(world.folder, "[serve]\npatience = 1")
    (world.public / "file").write_bytes(bytes(2**23) + b"end")
    with (
        league.serve(world.folder) as server,
        asking(server, "file") as client,
        client.makefile("rb") as reply,
    ):
        for _ in range(25):
            reply.read(2**15)
            time.sleep(0.1)
        assert reply.read().endswith(b"end")
