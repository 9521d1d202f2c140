"""One line out, one line back, within the limits: over a program's pipes, or by HTTP."""

import contextlib
import marshal
import math
import threading
from collections.abc import Mapping
from contextvars import ContextVar
from time import monotonic
from typing import IO, Any, Protocol, Self, cast

from league.errors import BadInput, EntrantFault, Unavailable, install
from league.runner.guest.link import READY
from league.runner.guest.supervisor import ENDED, OVER_MEMORY
from league.runner.limits import BARS_TO_REFILL, PRINTED_BYTES, Limits
from league.runner.sandbox.base import Sandbox, guest_source
from ledger.display import one_line
from ledger.request import Client, TooLarge, TooSlow

_START_SECONDS = 120
_END_SECONDS = 3
_WATCH_SECONDS = 0.05
_TAIL_BYTES = 4096
_MARSHAL_VERSION = 4
"""Read by every Python since 3.4, so an image's Python need not match the host's."""

ABANDONED: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
"""Once this event is set, as after Ctrl-C, the programs that were started in its context are stopped."""


class Channel(Protocol):
    @property
    def printed(self) -> str:
        """The last of what the program printed."""

    def exchange(self, line: bytes) -> bytes: ...

    def close(self) -> None: ...


class PipeChannel:
    """Reads and writes block, which is fastest and works on every platform. A thread keeps the time."""

    def __init__(self, sandbox: Sandbox, limits: Limits, adapter: str, job: Mapping[str, Any]) -> None:
        self.survivors = False
        """Whether some process still held the pipes after `close`."""
        self._sandbox = sandbox
        self._limits = limits
        self._process = sandbox.start(limits)
        popen = self._process.popen
        self._in, self._out = cast(IO[bytes], popen.stdin), cast(IO[bytes], popen.stdout)
        self._deadline = monotonic() + _START_SECONDS
        self._time_left = limits.seconds
        self._stopped_for: Exception | None = None
        self._tail = b""
        self._printed_bytes = 0
        self._closed = threading.Event()
        self._drainer = threading.Thread(target=self._drain, args=(popen.stderr,), daemon=True)
        self._drainer.start()
        threading.Thread(target=self._watch_deadline, args=(ABANDONED.get(),), daemon=True).start()
        try:
            self._send_job(adapter, job)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def printed(self) -> str:
        return self._tail.decode(errors="replace")

    def exchange(self, line: bytes) -> bytes:
        self._deadline = deadline = monotonic() + self._time_left
        self._printed_bytes = 0
        answer = self._send_and_read(line)
        self._deadline = math.inf
        left, most = deadline - monotonic(), self._limits.seconds
        if not answer.endswith(b"\n"):
            raise self._fault_without_line(len(answer))
        if left < 0:
            raise out_of_time(self._limits)
        self._time_left = min(left + most / BARS_TO_REFILL, most)
        return answer

    def close(self) -> None:
        if self._closed.is_set():
            return
        self._closed.set()
        self._process.kill()
        self._process.popen.wait()
        self._drainer.join(_END_SECONDS)
        self.survivors = self._drainer.is_alive()
        self._out.close()
        with contextlib.suppress(OSError):
            self._in.close()

    def _send_job(self, adapter: str, job: Mapping[str, Any]) -> None:
        sources = [(name, guest_source(name)) for name in ("link", "seccomp", "supervisor", adapter)]
        whole = {**self._process.settings, **job, "adapter": adapter, "memory": self._limits.memory_bytes}
        payload = marshal.dumps((sources, whole), _MARSHAL_VERSION)
        first = self._send_and_read(len(payload).to_bytes(8, "big") + payload)
        self._deadline = math.inf
        if first.replace(b"\r", b"") != READY:
            self._drainer.join(_END_SECONDS)
            if "No module named 'backtrader'" in self.printed:
                raise Unavailable(
                    f"this strategy needs Backtrader. {install('backtrader')}, or add it to the sandbox's "
                    "image."
                )
            cause = self._last_printed() or "it gave no reason"
            raise Unavailable(f"the sandbox did not start ({cause}). {self._sandbox.remedy}")

    def _send_and_read(self, line: bytes) -> bytes:
        try:
            self._in.write(line)
            self._in.flush()
        except OSError:
            pass  # The program has gone, but may have said why.
        return self._out.readline(self._limits.line_bytes)

    def _fault_without_line(self, length: int) -> Exception:
        if length >= self._limits.line_bytes:
            return EntrantFault("output", f"it wrote a line of more than {self._limits.line_bytes:,} bytes")
        self._drainer.join(_END_SECONDS)
        if self._stopped_for:
            return self._stopped_for
        if self._drainer.is_alive():
            return EntrantFault("crash", "it closed its output without answering")
        status = self._process.popen.wait()
        if status == OVER_MEMORY or "MemoryError" in self._last_printed():
            return over_memory(self._limits)
        if not 0 <= status <= ENDED and self._process.settings["confined"]:
            return Unavailable(f"the sandbox was stopped from outside, with status {status}. Try again.")
        return EntrantFault("crash", f"it ended without answering ({self._last_printed() or 'in silence'})")

    def _last_printed(self) -> str:
        lines = [line.strip() for line in self.printed.splitlines() if line.strip()]
        return one_line("; ".join(line[-190:] for line in lines[-2:]))

    def _stop(self, fault: Exception) -> None:
        if self._stopped_for is None:
            self._stopped_for = fault
            self._process.kill()

    def _watch_deadline(self, abandoned: threading.Event | None) -> None:
        while not self._closed.wait(_WATCH_SECONDS):
            if monotonic() > self._deadline:
                self._stop(out_of_time(self._limits))
            elif abandoned and abandoned.is_set():
                self._stop(Unavailable("the run was abandoned."))

    def _drain(self, errors: Any) -> None:
        with errors:
            while chunk := errors.read1():
                self._tail = (self._tail + chunk)[-_TAIL_BYTES:]
                self._printed_bytes += len(chunk)
                if self._printed_bytes > PRINTED_BYTES:
                    reason = f"it printed more than {PRINTED_BYTES:,} bytes on one bar"
                    self._stop(EntrantFault("output", reason))


def out_of_time(limits: Limits) -> EntrantFault:
    return EntrantFault("time", f"it ran out of time (the timeout is {limits.seconds:g} s)")


def over_memory(limits: Limits) -> EntrantFault:
    return EntrantFault("memory", f"it needed more than {limits.memory_mb} MB of memory")


class HttpChannel:
    """`POST /decide`, as SharpeBench sends it. The agent is outside any sandbox, and may remember runs."""

    printed = ""

    def __init__(self, url: str, limits: Limits) -> None:
        self._abandoned = ABANDONED.get()
        self._url = url.rstrip("/").removesuffix("/decide") + "/decide"
        self._limits = limits
        self._client = Client(limits.seconds, trust_env=False)

    def exchange(self, line: bytes) -> bytes:
        if self._abandoned and self._abandoned.is_set():
            raise Unavailable("the run was abandoned.")
        most = self._limits.line_bytes
        try:
            reply = self._client.request(self._url, line, {"Content-Type": "application/json"}, most)
        except TooLarge:
            raise EntrantFault("output", f"it sent more than {most:,} bytes") from None
        except (Unavailable, BadInput) as error:
            # An agent that never got the question is not to blame for the time.
            if isinstance(error, TooSlow) and error.delivered:
                raise out_of_time(self._limits) from None
            raise Unavailable(f"cannot reach the agent, which may be down: {error}") from None
        if not 200 <= reply.status < 300:
            raise EntrantFault("crash", f"it answered with HTTP status {reply.status}")
        return reply.body

    def close(self) -> None:
        self._client.close()
