"""The stand-in for the internet keeps every request on loopback."""

import socket
import subprocess
import sys
from contextlib import closing

import pytest

from ledger.request import Client, post
from tests.services.internet import forbid_outside
from tests.services.loopback import serving


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_routed_host_is_served_from_loopback(net, scheme):
    with serving(lambda path, body: (200, path.encode() + body)) as url:
        net.route("stamps.test", url)
        assert post(f"{scheme}://stamps.test/tsr?a=1", b" body", {}, 100, 10).body == b"/tsr?a=1 body"
        assert post(url, b"", {}, 100, 10).body == b"/"
    assert net.requests == [("POST", "stamps.test", "/tsr?a=1")]


def test_a_host_without_a_route_gets_an_error_and_a_route_must_be_on_loopback(net):
    with closing(Client(10)) as client:
        assert client.request("http://other.test/", None, {}, 100).status == 502
    with pytest.raises(ValueError, match="loopback"):
        net.route("stamps.test", "http://other.test")


def test_the_guard_passes_on_only_loopback(monkeypatch):
    """Mocks stand behind the guard, so nothing is looked up or sent even if it fails."""
    passed = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, _: passed.append(host))
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: passed.append(address[0]))
    undo = forbid_outside()
    try:
        with socket.socket() as sock:
            for reach in (socket.getaddrinfo, lambda *address: sock.connect(address)):
                reach("127.0.0.1", 80)
                with pytest.raises(PermissionError, match="not loopback"):
                    reach("other.test", 80)
    finally:
        undo()
    assert passed == ["127.0.0.1"] * 2


def test_a_python_child_starts_with_the_guard(net):
    code = "import socket; print(socket.getaddrinfo.__name__, socket.socket.connect.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["guarded"] * 2
