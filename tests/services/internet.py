"""Real host names, served from loopback: an HTTP proxy that ends TLS itself, under a made-up authority.

    with internet() as net:
        net.route("timestamp.digicert.com", authority.url)
        yahoo = yahoo_double(net, {"SPY": {"2024-01-02": 470.0}})

Inside the block, `net.env` is set in this process, and so in its children. It also makes each Python child
call `forbid_outside`. That cannot reach libcurl, through which yfinance connects: only the proxy holds it.
"""

import os
import socket
import ssl
import threading
from contextlib import ExitStack, contextmanager, suppress
from http.client import parse_headers
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256

from ledger.request import _trust
from tests.services import guard
from tests.services.certificates import Holder, certify
from tests.services.guard import forbid_outside, is_loopback

__all__ = ["forbid_outside", "internet"]

_UNROUTED = b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class Request(NamedTuple):
    method: str
    host: str
    path: str
    """With its query. A CONNECT, which is kept only if its host has no route, has none."""


class Internet:
    """What is entered on `stack` ends with it."""

    def __init__(self, folder, stack):
        self.env = {}
        self.requests = []
        self.stack = stack
        self._folder, self._routes, self._contexts = folder, {}, {}
        signs = x509.KeyUsage(*[False] * 5, True, True, False, False)
        self._authority = _extended(certify("Loopback Root", issues=True), None, signs)
        (folder / "root.pem").write_bytes(self._authority.pem)

    def route(self, hostname, loopback_url):
        """Send requests for this host there, over both http:// and https://."""
        target = urlsplit(loopback_url)
        if target.scheme != "http" or not target.hostname or not is_loopback(target.hostname):
            raise ValueError(f"{loopback_url} is not an http:// address on loopback")
        name = x509.SubjectAlternativeName([x509.DNSName(hostname)])
        holder = _extended(certify(hostname, self._authority), self._authority, name)
        (chain := self._folder / f"{hostname}.pem").write_bytes(holder.pem + holder.key_pem)
        self._contexts[hostname] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._contexts[hostname].load_cert_chain(chain)
        self._routes[hostname] = target

    def _serve(self, client):
        method, target, headers, body = _read(client)
        if method != "CONNECT":
            path = urlsplit(target)._replace(scheme="", netloc="").geturl()
            self._relay(client, Request(method, urlsplit(target).hostname, path), headers, body)
        elif (host := target.rpartition(":")[0]) not in self._routes:
            self._relay(client, Request(method, host, ""), headers, body)
        else:
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            with self._contexts[host].wrap_socket(client, server_side=True) as secure:
                method, path, headers, body = _read(secure)
                self._relay(secure, Request(method, host, path), headers, body)
                secure.unwrap()

    def _relay(self, client, request, headers, body):
        """One request to a connection. The reply passes as it comes, so that a drip stays a drip."""
        self.requests.append(request)
        try:
            target = self._routes[request.host]
            server = socket.create_connection((target.hostname, target.port))
        except (KeyError, ConnectionError):
            client.sendall(_UNROUTED)
            return
        lines = [f"{request.method} {target.path.rstrip('/')}{request.path} HTTP/1.1", "Connection: close"]
        lines += [f"{name}: {value}" for name, value in headers.items() if "connection" not in name.lower()]
        with server, server.makefile("rb") as reply:
            server.sendall("\r\n".join([*lines, "", ""]).encode("latin-1") + body)
            if status := reply.readline():
                client.sendall(status + b"Connection: close\r\n")
            while piece := reply.read1():
                client.sendall(piece)


def _read(client):
    with client.makefile("rb") as stream:
        method, target, _ = stream.readline().decode("latin-1").split()
        headers = parse_headers(stream)
        return method, target, headers, stream.read(int(headers.get("Content-Length", 0)))


def _extended(holder, issuer, extension):
    """The same certificate, with the extensions that a strict TLS client asks for."""
    old, signer = holder.certificate, (issuer or holder).key
    builder = x509.CertificateBuilder(
        old.issuer,
        old.subject,
        old.public_key(),
        old.serial_number,
        old.not_valid_before_utc.replace(tzinfo=None),
        old.not_valid_after_utc.replace(tzinfo=None),
        list(old.extensions),
    )
    for each in (
        extension,
        x509.SubjectKeyIdentifier.from_public_key(old.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()),
    ):
        builder = builder.add_extension(each, critical=False)
    return Holder(builder.sign(signer, SHA256()), holder.key)


def _variables(folder, port):
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), f"http://127.0.0.1:{port}")
    proxies["no_proxy"] = "127.0.0.1,localhost"
    bundles = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO")
    return {
        **proxies,
        **{name.upper(): value for name, value in proxies.items()},
        **dict.fromkeys(bundles, str(folder / "root.pem")),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(folder / "python"), os.environ.get("PYTHONPATH")])),
        "LEAGUE_CACHE": str(folder / "cache"),
    }


@contextmanager
def internet():
    class Handler(BaseRequestHandler):
        def handle(self):
            with suppress(OSError, ValueError):  # The client hung up.
                net._serve(self.request)

    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        (folder / "python").mkdir()
        (folder / "python/sitecustomize.py").write_text(
            f"{Path(guard.__file__).read_text()}forbid_outside()\n"
        )
        net = Internet(folder, stack)
        proxy = stack.enter_context(ThreadingTCPServer(("127.0.0.1", 0), Handler))
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(proxy.shutdown)
        net.env = _variables(folder, proxy.server_address[1])
        stack.enter_context(patch.dict(os.environ, net.env))
        stack.callback(forbid_outside())
        # A process loads its certificates once.
        _trust.cache_clear()
        stack.callback(_trust.cache_clear)
        yield net
