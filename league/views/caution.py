"""A reason not to take a board at its word."""

from dataclasses import dataclass
from typing import Literal

Code = Literal[
    "claimed",
    "stale-board",
    "overdue",
    "flattering-rules",
    "other-trials",
    "ruling",
    "broken-chain",
    "held-out",
    "rehearsal",
    "side-data",
]


@dataclass(frozen=True)
class Caution:
    """A reason not to take a board at its word, although no check of the log fails.

    Attributes:
        code: Its kind, such as "stale-board" or "ruling".
        season: The season that it is about. None for the whole league.
        entries: The entries that it is about. Empty for all of them.
        records: The indexes of the records that show it.
        says: What is the matter, in plain sentences.
    """

    code: Code
    season: str | None
    entries: tuple[str, ...]
    records: tuple[int, ...]
    says: str

    def concerns(self, entry: str) -> bool:
        """Whether it bears on the entry of this name, in its season."""
        return not self.entries or entry in self.entries
