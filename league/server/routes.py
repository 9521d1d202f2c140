"""The routes that take statements and answer questions.

The event loop only receives and stamps. One thread screens parcels and makes answers, in the order of
arrival, and hands parcels on to the writer; so the order of the stamps is the order of the log.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Executor, Future
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from league.entrant.remote import wire
from league.errors import BadInput, Corrupt, LeagueError, Refused, Unavailable
from league.protocol.events import is_operators, read_event
from league.server.files import ANY_ORIGIN
from league.server.limits import SMALL_BYTES, Allowance, Limited, Limits, network_of
from league.server.reader import Behind, Reader
from league.server.write_queue import Declined, Indexes, WriteQueue
from league.store.clock import clock
from league.store.parcel import Parcel
from league.store.pending_times import PendingTimes
from ledger.checkpoint import Checkpoint
from ledger.sources import SLOWEST_BYTES_PER_SECOND

T = TypeVar("T")

_HEADERS = ANY_ORIGIN | {"Cache-Control": "no-store"}
_CATCH_UPS = 3


class Routes:
    def __init__(
        self,
        reader: Reader,
        reading: Executor,
        queue: WriteQueue,
        pending: PendingTimes,
        limits: Limits,
        warn: Callable[[str], None],
    ) -> None:
        self._reader, self._reading, self._queue = reader, reading, queue
        self._pending, self._limits, self._warn = pending, limits, warn
        self._by_key = Allowance(limits.key_statements, "statements from one key")
        self._by_address = Allowance(limits.address_statements, "joins, reveals and repeats from one address")
        self._questions = Allowance(limits.address_questions, "questions from one address")
        self._bulk = Allowance(limits.address_bytes, "bytes of large parcels from one address")
        self._buffered = 0

    async def state(self, request: Request) -> Response:
        return await self._respond(self._state(request))

    async def statements(self, request: Request) -> Response:
        return await self._respond(self._statements(request))

    async def _state(self, request: Request) -> bytes:
        self._questions.spend(_sender(request))
        async with self._body(request, wire.MAX_QUESTION_BYTES) as body:
            question = _parse(wire.Question.decode, body)
        return await self._read(partial(self._reader.answer, question))

    async def _statements(self, request: Request) -> bytes:
        async with self._body(request, self._limits.parcel_bytes) as body:
            queued = self._reading.submit(self._enqueue, body, _sender(request), self._pending.take())
            # Once stamped, a parcel goes in even if its sender has gone.
            since, written = await asyncio.shield(asyncio.wrap_future(queued))
            indexes = await self._written(written)
        return await self._read(partial(self._reader.receipts, since, indexes))

    def _enqueue(self, body: bytes, sender: str, stamp: int) -> tuple[int, Future[Indexes]]:
        try:
            cover, parcel = self._check_parcel(body, sender)
            rehearsal = self._reader.league.rehearsal
            clock(rehearsal, cover.at, 0)
            written = self._queue.submit(parcel, cover.at if rehearsal else stamp)
        except BaseException:
            self._pending.release(stamp)
            raise
        written.add_done_callback(lambda _: self._pending.release(stamp))
        return cover.since, written

    def _check_parcel(self, body: bytes, sender: str) -> tuple[wire.Cover, Parcel]:
        """Charge for a parcel, and turn away what should not take the writer's time."""
        try:
            cover, blobs = _parse(wire.parse_parcel, body)
        except BadInput:
            self._by_address.spend(sender)
            raise
        if key := self._reader.spender(cover):
            self._by_key.spend(key, len(cover.statements))
        else:
            self._by_address.spend(sender, len(cover.statements))
        for event in (read_event(signed.statement) for signed in cover.statements):
            if is_operators(event):
                raise Refused(f"{event.kind} is the operator's to make, in the league's own folder.")
        return cover, Parcel(statements=cover.statements, blobs=blobs)

    async def _written(self, written: Future[Indexes]) -> Indexes:
        try:
            return await asyncio.wrap_future(written)
        except Declined as declined:
            raise declined.cause from None
        except LeagueError as error:
            raise Unavailable(str(error)) from None

    async def _read(self, answer: Callable[[Checkpoint], bytes]) -> bytes:
        for _ in range(_CATCH_UPS):
            if checkpoint := self._queue.released:
                with suppress(Behind):
                    return await asyncio.wrap_future(self._reading.submit(answer, checkpoint))
            await self._written(self._queue.catch_up())
        raise Limited(503, "the log is changing too fast to answer that. Try again.", 1)

    @asynccontextmanager
    async def _body(self, request: Request, limit: int) -> AsyncIterator[bytes]:
        """A complete body. It counts against the server's buffer until the block ends."""
        too_large = Limited(413, f"the server takes at most {limit:,} bytes in one such request.")
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large
        chunks, size = [], 0
        try:
            async for chunk in self._chunks(request):
                size, self._buffered = size + len(chunk), self._buffered + len(chunk)
                if size > limit:
                    raise too_large
                self._make_room(request, size, len(chunk))
                chunks.append(chunk)
            body, chunks = b"".join(chunks), []
            yield body
        finally:
            self._buffered -= size

    async def _chunks(self, request: Request) -> AsyncIterator[bytes]:
        give_up, stream = asyncio.get_running_loop().time() + self._limits.patience, request.stream()
        while True:
            try:
                async with asyncio.timeout_at(give_up):
                    chunk = await anext(stream, None)
            except (TimeoutError, ClientDisconnect):
                raise Limited(408, "the request arrived too slowly. Try again on a better line.") from None
            if not chunk:
                return
            give_up += len(chunk) / SLOWEST_BYTES_PER_SECOND
            yield chunk

    def _make_room(self, request: Request, size: int, more: int) -> None:
        """Large parcels are rationed before they are decoded, so that they never crowd out decisions."""
        is_large = size > SMALL_BYTES
        if is_large:
            self._bulk.spend(_sender(request), min(more, size - SMALL_BYTES))
        if self._buffered > self._limits.buffer_bytes // (2 if is_large else 1):
            raise Limited(503, "the server has no room for more parcels just now. Try again.", 1)

    async def _respond(self, work: Awaitable[bytes]) -> Response:
        try:
            return Response(await work, media_type="application/cbor", headers=_HEADERS)
        except Limited as error:
            return _refusal(error.status, str(error), error.retry_after)
        except (BadInput, Refused) as error:
            return _refusal(wire.STATUSES[BadInput if isinstance(error, BadInput) else Refused], str(error))
        except Unavailable as error:
            # Its words name the operator's paths and commands, so only the operator gets them.
            self._warn(str(error))
            return _refusal(wire.STATUSES[Unavailable], "the server cannot publish just now. Try later.", 1)
        except Exception as error:
            self._warn(f"a fault in forward-league ({error!r}). Please report it.")
            return _refusal(500, "the server met a fault. Tell the league's operator.")


def _refusal(status: int, reason: str, retry_after: int | None = None) -> Response:
    """The connection is closed, since the rest of the request may have no end."""
    waiting = {"Retry-After": str(retry_after)} if retry_after else {}
    return JSONResponse({"error": reason}, status, _HEADERS | waiting | {"Connection": "close"})


def _parse(parse: Callable[[bytes], T], body: bytes) -> T:
    try:
        return parse(body)
    except Corrupt as error:
        raise BadInput(f"the request is malformed: {error}.") from None


def _sender(request: Request) -> str:
    return network_of(request.client.host) if request.client else ""
