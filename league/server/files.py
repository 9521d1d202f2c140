"""Serves `public/`, with the content types and cache lifetimes of c2sp.org/tlog-tiles."""

import re
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from league.entrant.remote.wire import MARK
from league.server.write_queue import WriteQueue
from ledger.sources import BINARY
from ledger.tiles import CHECKPOINT

_PATH = re.compile(r"(/[A-Za-z0-9_][A-Za-z0-9._~@+-]*)*/?")
"""No part starts with a dot, which rules out `..` and `.git`; none holds what Windows reads specially."""
ANY_ORIGIN = {
    MARK: "1",
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": f"{MARK}, Retry-After, Age",
}
"""The browser app may be loaded from anywhere. A server has no cookies that another site could misuse."""
_IMMUTABLE = ("tile", "blobs")
_ALWAYS = {"X-Content-Type-Options": "nosniff"} | ANY_ORIGIN
_FRESH = {"Cache-Control": "no-store"}
_FOR_EVER = {"Cache-Control": "public, max-age=31536000, immutable", "Content-Type": BINARY}
_REVALIDATED = {"Cache-Control": "no-cache"}


class PublicFiles(StaticFiles):
    def __init__(self, public: Path, queue: WriteQueue) -> None:
        super().__init__(directory=public, html=True, check_dir=False)
        self._queue = queue

    async def checkpoint(self, request: Request) -> Response:
        """The file may be ahead of what was pushed, and then must not be shown: a restore would fork it."""
        if (released := self._queue.released) is None:
            return PlainTextResponse("No checkpoint could be published yet.\n", 503, _ALWAYS | _FRESH)
        return PlainTextResponse(released.note.encode(), headers=_ALWAYS | _FRESH)

    async def get_response(self, path: str, scope: Scope) -> Response:
        top = scope["path"].strip("/").lower().partition("/")[0]
        try:
            if not _PATH.fullmatch(scope["path"]) or top.rstrip(".") == CHECKPOINT:
                raise HTTPException(404)
            response = await super().get_response(path, scope)
            if isinstance(response, FileResponse) and top not in _IMMUTABLE:
                response = await run_in_threadpool(_read_whole, response)
        except HTTPException as error:
            return PlainTextResponse(f"{error.detail}.\n", error.status_code, _ALWAYS | _FRESH)
        if response.status_code not in (200, 206, 304):
            lifetime = _FRESH
        else:
            lifetime = _FOR_EVER if top in _IMMUTABLE else _REVALIDATED
        response.headers.update(_ALWAYS | lifetime)
        return response


def _read_whole(file: FileResponse) -> Response:
    """Starlette takes a file's length before it opens the file, and a page may be replaced in between."""
    try:
        content = Path(file.path).read_bytes()
    except FileNotFoundError:
        raise HTTPException(404) from None
    kept = {name: file.headers[name] for name in ("content-type", "etag", "last-modified")}
    return Response(content, file.status_code, kept)
