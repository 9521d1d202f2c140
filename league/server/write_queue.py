"""The one thread that writes. It takes parcels in the order of their stamps, many to a transaction."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

from league.errors import Unavailable
from league.store.clock_check import WrongClock, check_clock
from league.store.folder import PRIVATE
from league.store.parcel import Parcel
from league.store.publisher import last_published
from league.store.writer import Writer
from ledger.checkpoint import Checkpoint

REST_SECONDS = 0.02
"""After each batch: other commands get their turn at the lock, and the next batch gathers."""
MAX_BATCH = 2_000
IDLE_SECONDS = 3_600
"""An idle server looks at its clock this often, so that a quiet month is not taken for a jump."""
_DOUBT_SECONDS = 15
"""A refused clock stays refused this long, or each entrant's retry would be a request to an authority."""

Indexes = list[int]


class _Job(NamedTuple):
    parcel: Parcel
    time: int | None
    """None in a rehearsal, for the time of the last record."""
    done: Future[Indexes]


class WriteQueue:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._doubt: tuple[int, str] | None = None
        self._idle_since = -math.inf
        self.written: Counter[str] = Counter()
        """By kind, how many statements have been answered with their index."""

    def is_quiet(self, seconds: float) -> bool:
        """Whether nothing waits, and nothing has been written for this long."""
        return self._jobs.empty() and time.monotonic() - self._idle_since >= seconds

    @property
    def released(self) -> Checkpoint | None:
        """The latest checkpoint that is durable and pushed, by any process. No other may leave the server."""
        return last_published(self._folder / PRIVATE)

    def submit(self, parcel: Parcel, time: int | None) -> Future[Indexes]:
        """The future is done once the records are under `released`. It cannot be cancelled."""
        done: Future[Indexes] = Future()
        done.set_running_or_notify_cancel()
        self._jobs.put(_Job(parcel, time, done))
        return done

    def catch_up(self) -> Future[Indexes]:
        """Bring `released` up to all that this or any other process has written."""
        return self.submit(Parcel(statements=(), blobs=()), None)

    def stop(self) -> None:
        """`run` returns once all that was submitted is written."""
        self._jobs.put(None)

    def run(self) -> None:
        while True:
            try:
                taken = [self._jobs.get(timeout=IDLE_SECONDS)]
            except Empty:
                self.submit(Parcel(statements=(), blobs=()), int(time.time()))
                continue
            while not self._jobs.empty() and len(taken) < MAX_BATCH:
                taken.append(self._jobs.get())
            if batch := [job for job in taken if job]:
                self._idle_since = math.inf
                self._settle(batch)
                self._idle_since = time.monotonic()
            if len(batch) < len(taken):
                return
            time.sleep(REST_SECONDS)

    def _settle(self, batch: Sequence[_Job]) -> None:
        try:
            results = self._write(batch)
        except Exception as error:
            results = [error] * len(batch)
        for job, result in zip(batch, results, strict=True):
            if isinstance(result, Exception):
                job.done.set_exception(result)
            else:
                self.written.update(signed.statement.kind for signed in job.parcel.statements)
                job.done.set_result(result)

    def _write(self, batch: Sequence[_Job]) -> list[Indexes | Exception]:
        # Opened for each batch, so that its cache of the state does not grow with the log.
        with closing(Writer(self._folder)) as writer, writer.writing():
            self._check_clock(writer, max(job.time or 0 for job in batch))
            return [_append(writer, job) for job in batch]

    def _check_clock(self, writer: Writer, stamp: int) -> None:
        if self._doubt and abs(stamp - self._doubt[0]) < _DOUBT_SECONDS:
            raise WrongClock(self._doubt[1])
        try:
            check_clock(writer, stamp)
        except WrongClock as error:
            self._doubt = stamp, str(error)
            raise


class Declined(Exception):
    """One parcel failed for a cause of its own. Any other error is the whole batch's, and the operator's."""

    def __init__(self, cause: Exception) -> None:
        super().__init__(str(cause))
        self.cause = cause


def _append(writer: Writer, job: _Job) -> Indexes | Exception:
    try:
        return writer.append(job.parcel, writer.log.head().time if job.time is None else job.time)
    except Unavailable:
        raise
    except Exception as error:
        return Declined(error)
