"""Process 1 of a sandbox. It gives up its privileges, starts the program under its limits, and watches it.

The kernel lets no process of a namespace signal its process 1, and kills them all when that one exits.
So the program cannot stop the supervisor or outlive it.
"""

# Importing pathlib would slow every run.
# ruff: noqa: PTH103, PTH101, PTH120, PTH123, PTH208

from __future__ import annotations

import os
import sys

from .link import READY
from .seccomp import compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

NOBODY = 65534
ENDED, OVER_MEMORY = 90, 91
"""The supervisor's exit statuses, which the program cannot choose."""

_OPEN_FILES = 128
_WATCH_MILLISECONDS = 50
_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 4, 22, 38
_SECCOMP_MODE_FILTER, _SIGKILL, _SIGINT = 2, 9, 2


def main(job: dict[str, Any], load_adapter: Callable[[], ModuleType]) -> None:
    # An adapter imports libraries. Pinned ones are the entrant's code, and wait until it is confined.
    adapter = None if job.get("libraries") else load_adapter()
    if job["confined"]:
        _become_supervisor()
        # The program holds the writing end, so the supervisor wakes as soon as it is gone.
        gone, alive = os.pipe()
        if child := os.fork():
            os.close(alive)
            os._exit(_watch(child, gone, job["memory"]))
        os.set_inheritable(alive, True)
        _confine(job)
    os.write(1, READY)
    _unpack(job["folder"], job["files"])
    if adapter is None:
        sys.path.append(job["libraries"])
        adapter = load_adapter()
    adapter.serve(job)


def _prctl(*arguments: int) -> None:
    import ctypes

    padded = [ctypes.c_ulong(each) for each in (*arguments, 0, 0, 0)[:5]]
    if ctypes.CDLL(None, use_errno=True).prctl(*padded):
        raise OSError(ctypes.get_errno(), f"prctl({arguments[0]}) was refused")


def _become_supervisor() -> None:
    import _signal  # type: ignore[import-not-found]

    if os.getpid() != 1:
        sys.exit("the sandbox has no process namespace of its own")
    if os.getuid() == 0:
        # Root is exempt from the limit on processes, and owns the host's files.
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    _signal.signal(_SIGINT, _signal.SIG_DFL)  # A signal with a handler would reach process 1.
    _prctl(_PR_SET_PDEATHSIG, _SIGKILL)
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)
    _prctl(_PR_SET_DUMPABLE, 0)


def _unpack(folder: str, files: dict[str, bytes]) -> None:
    os.makedirs(folder, exist_ok=True)
    os.chdir(folder)
    for name, content in files.items():
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        with open(name, "wb") as file:
            file.write(content)
        os.chmod(name, 0o755)  # A bundle has no modes, and any file may be the command.


def _confine(job: dict[str, Any]) -> None:
    import ctypes
    import resource
    import struct

    # RLIMIT_AS would refuse the address space that Node.js, Go and Java reserve and never touch.
    limits = {
        resource.RLIMIT_DATA: job["memory"],
        resource.RLIMIT_NOFILE: _OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    if job["processes"] is not None:
        limits[resource.RLIMIT_NPROC] = job["processes"]
    for name, limit in limits.items():
        resource.setrlimit(name, (limit, limit))
    _prctl(_PR_SET_DUMPABLE, 1)
    steps = compiled(os.uname().machine, forks=job["forks"])
    buffer = ctypes.create_string_buffer(steps)
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps) // 8, ctypes.addressof(buffer)))
    _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program))


def _watch(child: int, gone: int, memory: int) -> int:
    import select

    poll = select.poll()
    poll.register(0, select.POLLHUP)
    poll.register(gone, select.POLLHUP)
    while True:
        closed = dict(poll.poll(_WATCH_MILLISECONDS))
        if 0 in closed:
            return 0
        if gone in closed:
            poll.unregister(gone)
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == child:
            code = os.waitstatus_to_exitcode(status)
            os.write(2, (f"\nsignal {-code}\n" if code < 0 else f"\nexit status {code}\n").encode())
            return ENDED
        if sum(_private_bytes(pid) for pid in os.listdir("/proc") if pid.isdigit() and pid != "1") > memory:
            return OVER_MEMORY


def _private_bytes(pid: str) -> int:
    """Asks each thread in turn, because one that has exited reports nothing."""
    try:
        for thread in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{thread}/statm", "rb") as file:
                _, resident, shared, *_ = map(int, file.read().split())
            if resident:
                return (resident - shared) * os.sysconf("SC_PAGE_SIZE")
    except (OSError, ValueError):
        pass  # It ended while it was being read.
    return 0
