"""Checks batches of records ahead of their reader, and for a long log on every core."""

import gc
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Protocol, TypeVar

from ledger.errors import LeagueError
from ledger.workers import spare_cores, workers

PARALLEL_FROM = 20_000
"""Fewer records than this are checked sooner than processes start."""

_BYTES_AHEAD = 8 * 2**20
_JOB_BYTES = 2**20
"""The threads that hand a job over wait milliseconds for the interpreter's lock, so jobs are large."""

Fault = tuple[int, str]
"""The place of a batch's first bad record, and what is wrong with it. Later ones are not checked."""


class Batch(Protocol):
    @property
    def records(self) -> Sequence[bytes]: ...


B = TypeVar("B", bound=Batch)


def checked_ahead(
    batches: Iterator[B], records: int, first_fault: Callable[[B], Fault | None]
) -> Iterator[tuple[B, Fault | None]]:
    """Each batch with its fault, in order. `records` is how many they hold in all."""
    if records < PARALLEL_FROM or not spare_cores():
        yield from ((batch, first_fault(batch)) for batch in batches)
        return
    with workers(spare_cores(), "checking signatures") as pool, _without_collection():
        for job, faults in _ahead(_jobs(batches), lambda job: pool.submit(_first_faults, first_fault, job)):
            yield from zip(job, faults.result(), strict=True)


def _first_faults(first_fault: Callable[[B], Fault | None], job: Sequence[B]) -> list[Fault | None]:
    return [first_fault(batch) for batch in job]


def _jobs(batches: Iterator[B]) -> Iterator[tuple[list[B], int]]:
    """Runs of batches, each with its size in bytes."""
    job: list[B] = []
    size = 0
    try:
        for batch in batches:
            job.append(batch)
            if (size := size + sum(map(len, batch.records))) >= _JOB_BYTES:
                yield job, size
                job, size = [], 0
    except LeagueError:
        yield job, size
        raise
    yield job, size


def _ahead(
    jobs: Iterator[tuple[list[B], int]], submit: Callable[[list[B]], Future[list[Fault | None]]]
) -> Iterator[tuple[list[B], Future[list[Fault | None]]]]:
    """A batch that cannot be read is reported in its turn, so that the first bad record is the one named."""
    waiting: deque[tuple[list[B], Future[list[Fault | None]]]] = deque()
    sizes: deque[int] = deque()
    try:
        for job, size in jobs:
            waiting.append((job, submit(job)))
            sizes.append(size)
            while sum(sizes) > _BYTES_AHEAD:
                sizes.popleft()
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
