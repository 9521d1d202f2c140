"""BLAKE3 under a domain prefix, so that no hash or signature made for one purpose serves another."""

from functools import cache

from blake3 import blake3

ZERO = bytes(32)


@cache
def prefix(domain: str) -> bytes:
    return b"forward-league/1/" + domain.encode("ascii") + b"\n"


def digest(domain: str, data: bytes) -> bytes:
    return _begun(domain).copy().update(data).digest()


@cache
def _begun(domain: str) -> blake3:
    return blake3(prefix(domain))


def derive(domain: str, secret: bytes, data: bytes = b"") -> bytes:
    """A new 32-byte secret from a 32-byte one, by keyed BLAKE3."""
    return blake3(prefix(domain) + data, key=secret).digest()


def blob_digest(data: bytes) -> bytes:
    return digest("blob", data)
