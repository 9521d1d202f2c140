"""Keeps Python's sockets on loopback. It imports only the standard library, so any process can load it."""

import socket
from ipaddress import ip_address


def is_loopback(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        return host in (None, "localhost") or ip_address(host).is_loopback
    except ValueError:
        return False


def forbid_outside():
    """Make any lookup of another host, or connection to one, fail at once. Returns what undoes this."""
    originals = []

    def guard(owner, name, host_of):
        original = getattr(owner, name)

        def guarded(*arguments, **options):
            if not is_loopback(host := host_of(*arguments, **options)):
                raise PermissionError(f"a test tried to reach {host}, which is not loopback")
            return original(*arguments, **options)

        originals.append((owner, name, original))
        setattr(owner, name, guarded)

    def peer(sock, *arguments):
        return arguments[-1][0] if sock.family in (socket.AF_INET, socket.AF_INET6) else None

    def undo():
        for each in originals:
            setattr(*each)

    for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
        guard(socket, name, lambda host, *_, **__: host)
    for name in ("connect", "connect_ex", "sendto"):
        guard(socket.socket, name, peer)
    return undo
