"""A run is one program with one seed. Here runs are split into jobs, spread out, and put back together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from dataclasses import replace
from fractions import Fraction

from league.errors import Unavailable
from league.runner.asks import Asker
from league.runner.driver import Job, Outcome, install_pins, play

_LOST_WORKER = "KilledWorker"
"""Dask's name for a task that it has given up moving from one dead worker to the next."""


def play_all(
    runs: Iterable[Job], executor: Executor, how: Callable[[Job], Outcome] = play
) -> Iterator[Outcome | Unavailable]:
    """Each run's outcome in order, or the host's fault that stopped it. All are submitted at once."""
    submitted = [
        [executor.submit(how, _with_own_asker(job)) for job in run.parts()] if isinstance(run, Job) else run
        for run in install_pins(runs)
    ]
    return (_gather(each) if isinstance(each, list) else each for each in submitted)


def _with_own_asker(job: Job) -> Job:
    if job.ask is None:
        return job
    rules = job.feed.rules
    share = Fraction(sum(map(len, job.windows)), len(rules.rounds))
    return replace(job, ask=Asker(job.ask, share, rules.code.seeds))


def _gather(futures: Sequence[Future[Outcome]]) -> Outcome | Unavailable:
    try:
        joined = futures[0].result()
        for future in futures[1:]:
            if joined.fault is None:
                joined = _joined(joined, future.result())
    except Unavailable as error:
        return error
    except Exception as error:
        if (
            isinstance(error, BrokenExecutor | CancelledError | OSError)
            or type(error).__name__ == _LOST_WORKER
        ):
            return Unavailable(f"a worker failed ({type(error).__name__}: {error}). Try again.")
        raise
    finally:
        for future in futures:
            future.cancel()
    return joined


def _joined(earlier: Outcome, later: Outcome) -> Outcome:
    return replace(
        later,
        first=earlier.first,
        decisions=earlier.decisions + later.decisions,
        calls=earlier.calls + later.calls,
        remarks=earlier.remarks + later.remarks,
        stated=earlier.stated + later.stated,
        notes=list(dict.fromkeys(earlier.notes + later.notes)),
    )
