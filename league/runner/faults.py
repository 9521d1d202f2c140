"""An entrant's fault fails its row. A host's fault is `Unavailable`, and trying again may work."""

from typing import Literal

FaultKind = Literal["bundle", "crash", "answer", "time", "memory", "output", "asks", "replay", "unrepeatable"]

_LONGEST = 400


class EntrantFault(Exception):
    def __init__(self, kind: FaultKind, reason: str) -> None:
        self.kind = kind
        self.reason = one_line(reason)
        super().__init__(kind, self.reason)

    def __str__(self) -> str:
        return self.reason


def one_line(text: str) -> str:
    """A program's words, made safe for a terminal and short enough for a record."""
    line = " ".join("".join(char if char.isprintable() else " " for char in text[: 4 * _LONGEST]).split())
    return line if len(line) <= _LONGEST else line[: _LONGEST - 3] + "..."
