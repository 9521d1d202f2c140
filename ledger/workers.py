"""Other processes, for work that is too much for one core."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from ledger.errors import Unavailable

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_MOST_SPARE = 4
"""One process hands out the work and takes in the results, and cannot keep more of them busy."""


def spare_cores() -> int:
    """0 in a worker of a caller's own `multiprocessing.Pool`, which may start no process."""
    from multiprocessing import current_process

    return 0 if current_process().daemon else min((os.cpu_count() or 1) - 1, _MOST_SPARE)


@contextmanager
def workers(count: int, doing: str) -> Iterator[Executor]:
    """They start with the first job, and stop at the end of the block, or when this process is killed."""
    from multiprocessing import Pipe

    # Unlike the standard one, it does not rerun the caller's script.
    from loky import ProcessPoolExecutor  # type: ignore[import-untyped, unused-ignore]

    theirs, ours = Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, initializer=_end_with_parent, initargs=(theirs,))
    try:
        yield pool
    except BrokenExecutor:
        raise Unavailable(f"a process that was {doing} died. Try again.") from None
    finally:
        with theirs, ours:
            pool.shutdown(kill_workers=True)


def _end_with_parent(pipe: Connection) -> None:
    """Only the parent holds the pipe's other end, and it sends nothing."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            pipe.recv_bytes()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
