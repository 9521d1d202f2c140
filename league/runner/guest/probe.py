"""Tries what a sandbox forbids, on things that the host set up for it, and reports what it managed.

Every attempt is bounded, so that it does no harm where the sandbox fails.
"""

# Importing pathlib would slow every run.
# ruff: noqa: PTH110, PTH123

from __future__ import annotations

import contextlib
import json
import os
import socket
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_LINGER_SECONDS = 10


def serve(job: dict[str, Any]) -> None:
    with open("/proc/self/environ", "rb") as file:
        names = {entry.partition(b"=")[0].decode() for entry in file.read().split(b"\0") if entry}
    managed = {
        "network": _works(lambda: socket.create_connection(("127.0.0.1", job["port"]), 2).close()),
        "files": os.path.exists(job["canary"]),
        "writing": not os.statvfs(os.__file__).f_flag & os.ST_RDONLY,
        "environment": bool(names - {*job["environment"], "PWD"}),
        "root": os.getuid() == 0,
        "memory": _works(lambda: bytes(2 * job["memory"])),
        "processes": _works(lambda: _fork(job["forks_to_try"])),
    }
    os.write(1, json.dumps(managed).encode() + b"\n")
    time.sleep(_LINGER_SECONDS)


def _works(attempt: Callable[[], object]) -> bool:
    with contextlib.suppress(OSError, MemoryError):
        attempt()
        return True
    return False


def _fork(count: int) -> None:
    """The children linger with the pipes open, which shows the host whether stopping reaches them."""
    for _ in range(count):
        if os.fork() == 0:
            time.sleep(_LINGER_SECONDS)
            os._exit(0)
