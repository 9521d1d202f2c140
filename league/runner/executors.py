"""Where runs happen. The one interface is the standard library's `Executor`."""

import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from league.errors import BadInput, Unavailable, install
from league.runner.channel import ABANDONED
from ledger.workers import workers as worker_processes

_CONNECT_SECONDS = 10
_CORES_PER_HOST = 2
"""In lockstep a program and its driver take turns, so one interpreter can keep this many cores busy."""


@contextmanager
def open_executor(
    workers: int | None = None,
    scheduler: str | None = None,
    *,
    jobs: int | None = None,
    in_process: bool = False,
) -> Iterator[Executor]:
    """A Dask cluster if a scheduler is given. Otherwise `workers` runs at once, by default one per core.

    `jobs` is the most that will be submitted, if known, so that no worker starts for nothing.
    `in_process` keeps the drivers in threads, for a host that answers requests: it may hold keys and state.
    """
    if workers is not None and workers < 1:
        raise BadInput(f"--workers must be at least 1, not {workers}.")
    if scheduler and in_process:
        raise BadInput("a host's keys stay on this machine, so ask does not go with scheduler. Choose one.")
    with _dask(scheduler) if scheduler else _local(workers, jobs, in_process) as executor:
        yield executor


@contextmanager
def _local(workers: int | None, jobs: int | None, in_process: bool) -> Iterator[Executor]:
    # Unlike multiprocessing, loky counts a container's CPU quota.
    import loky  # type: ignore[import-untyped, unused-ignore]

    workers = workers or loky.cpu_count()
    workers = min(workers, jobs or workers)
    if in_process or workers <= _CORES_PER_HOST:
        abandoned = threading.Event()
        threads = ThreadPoolExecutor(workers, initializer=ABANDONED.set, initargs=(abandoned,))
        try:
            yield threads
        finally:
            abandoned.set()
            threads.shutdown(cancel_futures=True)
    else:
        with worker_processes(workers, "running code") as processes:
            yield processes


@contextmanager
def _dask(scheduler: str) -> Iterator[Executor]:
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise Unavailable(f"--scheduler needs Dask. {install('dask')}.") from None
    try:
        # A client that is given a bad address takes 20 seconds to close.
        get_address_host_port(scheduler)
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise BadInput(f'--scheduler "{scheduler}": {error}. Give one like tcp://HOST:8786.') from None
    except OSError:
        raise Unavailable(
            f"no Dask scheduler answers at {scheduler}. Start one with `dask scheduler`."
        ) from None
    with client:
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
