"""The routes, and uvicorn around them."""

import asyncio
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount, Route
from uvicorn.protocols.http.h11_impl import H11Protocol

from league.entrant.remote import wire
from league.server.files import PublicFiles
from league.server.limits import Limits
from league.server.routes import Routes
from league.server.write_queue import WriteQueue
from ledger.tiles import CHECKPOINT

GRACE_SECONDS = 10
"""For replies that are under way when the server is told to stop. What is stamped is written regardless."""


def http_server(
    routes: Routes, queue: WriteQueue, public: Path, limits: Limits, listener: socket.socket
) -> tuple[Callable[[], None], Callable[[], None]]:
    """A function that serves, and one that makes it return."""
    files = PublicFiles(public, queue)
    table = [
        Route(f"/{wire.STATE}", routes.state, methods=["POST"]),
        Route(f"/{wire.STATEMENTS}", routes.statements, methods=["POST"]),
        Route(f"/{CHECKPOINT}", files.checkpoint),
        Mount("/", files),
    ]
    config = uvicorn.Config(
        Starlette(routes=table),
        http=_TimeoutProtocol,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="critical",
        access_log=False,
        server_header=False,
        forwarded_allow_ips=list(limits.proxies),
        backlog=limits.connections,
        limit_concurrency=limits.connections,
        timeout_keep_alive=limits.patience,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = uvicorn.Server(config)

    def stop() -> None:
        server.should_exit = True

    return lambda: server.run([listener]), stop


class _TimeoutProtocol(H11Protocol):
    """uvicorn waits for ever for a request's head, and for a reply to be read. This gives up on both."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._drains = 0
        self._watch = self.loop.call_later(self.timeout_keep_alive, self._check, None, None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def resume_writing(self) -> None:
        self._drains += 1
        super().resume_writing()

    def _check(self, last_finished: object, last_progress: object) -> None:
        unsent = self.transport.get_write_buffer_size()
        progress = (unsent, self._drains)
        if unsent and progress == last_progress:
            self.transport.abort()  # `close` would wait for the rest to be read.
            return
        is_idle = self.cycle is None or self.cycle.response_complete
        if is_idle and self.cycle is last_finished:
            self.transport.close()
        self._watch = self.loop.call_later(
            self.timeout_keep_alive, self._check, self.cycle if is_idle else None, progress
        )
