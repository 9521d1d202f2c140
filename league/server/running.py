"""Starts a server's threads, and stops them in an order that loses nothing."""

import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from league.config.settings import read_settings
from league.errors import BadInput, Unavailable, install
from league.reader.location import PUBLIC, Location
from league.server.anchoring import keep_anchored
from league.server.limits import MINUTE, Limits
from league.server.reader import Reader
from league.server.site_updates import keep_site_current
from league.server.write_queue import WriteQueue
from league.store.access import open_writer
from league.store.pending_times import pending_times

LOOPBACK = "127.0.0.1"
_SPARE_FILES = 256
_UNSENT_BYTES = 2**15
_ANCHOR_GRACE_SECONDS = 2


@dataclass(frozen=True)
class Server:
    """A server that is listening. Leaving its `with` block stops it.

    Attributes:
        url: Where it listens.
        league_id: The league's id in hex.
    """

    url: str
    league_id: str
    _running: ExitStack = field(repr=False)

    @property
    def link(self) -> str:
        """The URL with the league's id pinned: what to give entrants and verifiers."""
        return f"{self.url}#id={self.league_id}"

    def to_json(self) -> dict[str, Any]:
        """The document that `league serve --json` prints."""
        return {"url": self.url, "link": self.link, "league_id": self.league_id}

    def stop(self) -> None:
        """Take nothing more, and return once all that was stamped is written."""
        self._running.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def serve(
    folder: Location, *, port: int = 0, host: str = LOOPBACK, warn: Callable[[str], None] = lambda _: None
) -> Server:
    """Take entrants' statements over HTTP and serve `public/`, from background threads.

    Args:
        folder: The operator's folder.
        port: The port to listen on. 0 picks a free one.
        host: The address to listen on. By default, only this machine can connect.
        warn: Called with each line that the operator should see, such as a push that failed.

    Returns:
        The running server. Use it in a `with` block, or call its `stop`.

    Raises:
        BadInput: The folder is not an operator's, or its key, its settings, the port or the host is not
            valid.
        Refused: The folder's key is not the league's.
        Unavailable: The `serve` extra is not installed, or the address cannot be listened on.
    """
    if not all(map(find_spec, ("starlette", "uvicorn"))):
        raise Unavailable(f"serving needs an extra. {install('serve')}.")
    from league.server.http import http_server
    from league.server.routes import Routes

    with open_writer(folder) as writer, writer.reading():
        home, league_id = writer.folder, writer.state.league.id.hex()
        writer.signers()  # A passphrase is asked for now, and not in the middle of a rush.
    limits, warn = read_settings(home, Limits), _throttled(warn)
    with ExitStack() as running:
        pending = running.enter_context(pending_times(home))
        listener = running.enter_context(_listen(host, port, limits))
        queue, written = WriteQueue(home), threading.Event()
        running.callback(_start(lambda: keep_site_current(home, queue, written, warn)).join)
        running.callback(written.set)
        running.callback(_start(queue.run).join)
        running.callback(queue.stop)
        try:
            queue.catch_up().result()
        except Unavailable as error:
            warn(str(error))
        reading = running.enter_context(ThreadPoolExecutor(1))
        reader = reading.submit(Reader, home).result()
        running.callback(reading.submit, reader.close)
        stopping = threading.Event()
        running.callback(_start(lambda: keep_anchored(home, stopping, warn)).join, _ANCHOR_GRACE_SECONDS)
        running.callback(stopping.set)
        routes = Routes(reader, reading, queue, pending, limits, warn)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        run, stop = http_server(routes, queue, Path(home, PUBLIC), limits, listener)
        running.callback(_start(run).join)
        running.callback(stop)
        return Server(url, league_id, running.pop_all())


def _start(work: Callable[[], None]) -> threading.Thread:
    """The thread keeps the caller's context, which knows the passphrase."""
    thread = threading.Thread(target=copy_context().run, args=(work,), daemon=True)
    thread.start()
    return thread


def _listen(host: str, port: int, limits: Limits) -> socket.socket:
    if not 0 <= port < 2**16:
        raise BadInput(f"--port must be from 0 to 65535, not {port}.")
    if not host:
        raise BadInput("--host is empty. Give an address; 0.0.0.0 stands for all of this machine's.")
    _allow_open_files(limits.connections + _SPARE_FILES)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=limits.connections)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "no such address"
        raise Unavailable(f"cannot listen on {host} port {port}: {cause}. Change --port or --host.") from None
    # Connections inherit this. Without it, a reply's body waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # The system would otherwise take megabytes of a reply at once, and a slow reader would look stalled.
    with suppress(AttributeError, OSError):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_BYTES)
    return listener


def _allow_open_files(count: int) -> None:
    """Many systems start a process with room for 1,024 or fewer, and a rush needs one per entrant."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = count if hard == resource.RLIM_INFINITY else min(count, hard)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _throttled(warn: Callable[[str], None]) -> Callable[[str], None]:
    """One failure meets every parcel of a batch, and is worth one line a minute."""
    last = ("", 0.0)

    def once(line: str) -> None:
        nonlocal last
        if line != last[0] or time.monotonic() > last[1] + MINUTE:
            last = (line, time.monotonic())
            warn(line)

    return once
