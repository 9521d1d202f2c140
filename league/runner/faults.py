"""Tells an entrant's faults, which fail its row, from the host's, which are `Unavailable`."""

from league.errors import FaultKind
from ledger.display import one_line


class EntrantFault(Exception):
    def __init__(self, kind: FaultKind, reason: str) -> None:
        self.kind = kind
        self.reason = one_line(reason)
        super().__init__(kind, self.reason)

    def __str__(self) -> str:
        return self.reason
