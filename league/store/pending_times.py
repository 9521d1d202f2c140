"""Statements that a server has stamped and not yet written, as every other writer must see them.

Times in the log never decrease, so a record that went in first with a later time would make those
statements late. The server therefore keeps an empty file for each second that has statements waiting, and
other writers hold their clocks back to the earliest. Nobody waits for anybody.
"""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from league.errors import Refused, Unavailable

WAITING = ".waiting"
_ALIVE = "server.lock"


def held_back(folder: Path, now: int) -> int:
    """`now`, or the stamp of the oldest waiting statement. Read the clock first, and call this second."""
    stamps = [int(marker.name) for marker in _markers(folder / WAITING)]
    if not stamps:
        return now
    try:
        with FileLock(folder / WAITING / _ALIVE, timeout=0):
            return now  # They were left by a server that was killed.
    except Timeout:
        return min(now, *stamps)


class PendingTimes:
    """Gives out stamps. Each holds other writers' clocks back until it is released."""

    def __init__(self, markers: Path) -> None:
        self._markers = markers
        self._held: Counter[int] = Counter()
        self._guard = threading.Lock()

    def take(self) -> int:
        # A stamp counts only if its marker was there before the clock was read.
        with self._guard:
            while (now := int(time.time())) not in self._held:
                self._mark(now)
            self._held[now] += 1
            self._unmark_idle()
            return now

    def release(self, stamp: int) -> None:
        with self._guard:
            self._held[stamp] -= 1
            self._unmark_idle()

    def _mark(self, stamp: int) -> None:
        try:
            (self._markers / str(stamp)).touch()
        except OSError as error:
            raise Unavailable(f"cannot write in {self._markers}: {error.strerror}. Mend that.") from None
        self._held[stamp] = 0

    def _unmark_idle(self) -> None:
        for stamp in [stamp for stamp, count in self._held.items() if not count]:
            with suppress(OSError):  # If it stays, the next call tries again.
                (self._markers / str(stamp)).unlink(missing_ok=True)
                del self._held[stamp]


@contextmanager
def pending_times(folder: Path) -> Iterator[PendingTimes]:
    """Be this folder's only server. Two would overtake each other's statements."""
    markers = folder / WAITING
    markers.mkdir(exist_ok=True)
    (markers / ".gitignore").write_bytes(b"*\n")
    alive = FileLock(markers / _ALIVE, timeout=0.5, thread_local=False)
    try:
        alive.acquire()
    except Timeout:
        raise Refused(f"{folder} is being served already. Stop that server first.") from None
    try:
        for marker in _markers(markers):
            marker.unlink()
        yield PendingTimes(markers)
    finally:
        alive.release()


def _markers(markers: Path) -> list[Path]:
    return [each for each in markers.glob("*") if each.name.isdecimal()]
