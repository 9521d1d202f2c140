"""Other processes, for work that is too much for one core."""

import os
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from ledger.errors import Unavailable

_MOST_WORKERS = 4
"""One process hands out the work and takes in the results, and cannot keep more of them busy."""


def spare_cores() -> int:
    return min((os.cpu_count() or 1) - 1, _MOST_WORKERS)


@contextmanager
def workers(doing: str) -> Iterator[Executor]:
    """One on each spare core. They start with the first job, and are stopped at the end of the block."""
    from loky import ProcessPoolExecutor  # Unlike the standard one, it does not rerun the caller's script.

    pool = ProcessPoolExecutor(spare_cores())
    try:
        yield pool
    except BrokenExecutor:
        raise Unavailable(f"a process that was {doing} died. Try again.") from None
    finally:
        pool.shutdown(kill_workers=True)
