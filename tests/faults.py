"""Real processes that die, or meet a full disk, at a chosen step of their writing."""

import errno
import os
import signal
import sqlite3
import sys
import traceback
import warnings
from contextlib import contextmanager
from itertools import count

import pytest

_FILLING_CALLS = {"open", "write", "flush", "fsync", "replace", "mkdir"}
_DISK_CALLS = _FILLING_CALLS | {"unlink", "rmdir"}

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def start(work):
    """Run `work` in a copy of this process, which has imported everything already."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # The copy uses none of NumPy's threads.
        child = os.fork()
    if child:
        return child
    try:
        os._exit(work() or 0)
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(70)


def finish(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _is_writing(frame):
    """Calls made to read a file or to import a module are no steps of writing."""
    while frame and not frame.f_globals.get("__name__", "").startswith(("ledger", "league", "importlib")):
        frame = frame.f_back
    return frame is not None and frame.f_globals["__name__"] in ("ledger.disk", "ledger.publisher")


def _before_each(calls, act):
    def watch(frame, event, function):
        if event == "c_call" and function.__name__ in calls and _is_writing(frame):
            act()

    sys.setprofile(watch)


def was_killed(work, step):
    """Send SIGKILL just before the step-th call on the disk or change to SQLite. False if it ends sooner."""

    def doomed():
        steps, connect = count(), sqlite3.connect

        def act():
            if next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        def traced(*arguments, **options):
            connection = connect(*arguments, **options)
            connection.set_trace_callback(lambda sql: sql.startswith(("SELECT", "PRAGMA")) or act())
            return connection

        sqlite3.connect = traced
        _before_each(_DISK_CALLS, act)
        work()

    status = finish(start(doomed))
    assert status in (0, -signal.SIGKILL)
    return bool(status)


@contextmanager
def disk_full_at(step):
    """The step-th call that needs room on the disk fails. Gives a list that is not empty once it has."""
    steps, failed = count(), []

    def act():
        if next(steps) == step:
            failed.append(step)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    _before_each(_FILLING_CALLS, act)
    try:
        yield failed
    finally:
        sys.setprofile(None)
