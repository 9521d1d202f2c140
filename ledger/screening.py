"""Checks records' encodings and signatures ahead of their reader, and for a long log on every core."""

import gc
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from typing import Protocol, TypeVar

from ledger.errors import Corrupt, LeagueError, Unavailable
from ledger.records import check_bytes

PARALLEL_FROM = 20_000
"""Fewer records than this are checked sooner than processes start."""

_BYTES_AHEAD = 8 * 2**20
_MOST_WORKERS = 4
"""The reader is one process, and these keep it fed."""

Fault = tuple[int, str]
"""The place of a batch's first bad record, and what is wrong with it. Later ones are not checked."""


class Batch(Protocol):
    @property
    def records(self) -> Sequence[bytes]: ...


B = TypeVar("B", bound=Batch)


def first_fault(records: Sequence[bytes]) -> Fault | None:
    for place, raw in enumerate(records):
        try:
            check_bytes(raw)
        except Corrupt as error:
            return place, str(error)
    return None


def screened(batches: Iterator[B], records: int) -> Iterator[tuple[B, Fault | None]]:
    """Each batch with its fault, in order. `records` is how many they hold in all."""
    cores = os.cpu_count() or 1
    if records < PARALLEL_FROM or cores == 1:
        yield from ((batch, first_fault(batch.records)) for batch in batches)
        return
    from loky import ProcessPoolExecutor  # Unlike the standard one, it does not rerun the caller's script.

    pool = ProcessPoolExecutor(min(cores - 1, _MOST_WORKERS))
    try:
        with _without_collection():
            for batch, result in _ahead(batches, pool):
                yield batch, result.result()
    except BrokenExecutor:
        raise Unavailable("a process that was checking signatures died. Try again.") from None
    finally:
        pool.shutdown(kill_workers=True)


def _ahead(batches: Iterator[B], pool: Executor) -> Iterator[tuple[B, Future[Fault | None]]]:
    """A batch that cannot be read is reported in its turn, so that the first bad record is the one named."""
    waiting: deque[tuple[B, Future[Fault | None]]] = deque()
    held = 0
    try:
        for batch in batches:
            waiting.append((batch, pool.submit(first_fault, batch.records)))
            held += sum(map(len, batch.records))
            while held > _BYTES_AHEAD:
                held -= sum(map(len, waiting[0][0].records))
                yield waiting.popleft()
    except LeagueError:
        yield from waiting
        raise
    yield from waiting


@contextmanager
def _without_collection() -> Iterator[None]:
    """A reader keeps millions of small values and makes no cycles, so looking for those only costs time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
