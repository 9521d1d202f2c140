"""What a run leaves besides its decisions. A `run-recorded` event names it as a blob, which no rule reads."""

from league.errors import FaultKind
from ledger.codec import Count, Items, Wire

FIRST_READING, LATEST_READING = 1, 2
"""How a program's answers are read. The first is kept so that the runs which used it still repeat.

It takes a pandas Series by position, overrides a Backtrader strategy's own sizer, trims no rounding, and
fails `None`, a bad answer that does not count, and a manifest that pins libraries.
"""


class Call(Wire):
    """A request that a program put to the host, and the answer. Both are JSON."""

    round: Count
    """The round that was next to be decided."""
    request: str
    answer: str


class Remark(Wire):
    """An agent's own words: its reasoning, and what it says that it spent."""

    round: Count
    text: str


class Trace(Wire):
    through: Count
    """The last round that the run set out to decide."""
    sandbox: str
    """Its image, or the versions of Python and its numerical libraries."""
    fault: FaultKind | None
    calls: Items[Call]
    remarks: Items[Remark]
    notes: Items[str]
    leaks: Items[str]
    printed: str
    """The last of what it printed."""
