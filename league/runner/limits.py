"""What one program may use."""

from dataclasses import dataclass

SCRATCH_BYTES = 64 * 2**20
"""The sandbox's /tmp, which also holds the bundle."""
PRINTED_BYTES = 2**20
"""Printed between one bar and the next. It is not cumulative, so a long run is not punished for length."""
ASKS_PER_BAR = 32
CALL_BYTES = 64 * 2**20
"""Of the requests and answers that one run may record."""
MOST_NOTES = 8
BARS_TO_REFILL = 30


@dataclass(frozen=True)
class Limits:
    seconds: float = 30
    """As on a chess clock: the time that a program starts with, and the most that it can save up.

    It runs while the host waits for an answer. Each answer earns back one part in `BARS_TO_REFILL`.
    """
    memory_mb: int = 512
    processes: int = 32
    """Threads count too."""
    line_bytes: int = 2**20

    @property
    def memory_bytes(self) -> int:
        return self.memory_mb * 2**20
