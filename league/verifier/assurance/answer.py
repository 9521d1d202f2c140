"""The answer to "can this record be believed?", and all that stands in the way of a yes."""

from dataclasses import dataclass, field
from typing import Any, Literal

from league.views.board import Board
from league.views.caution import Caution

Assurance = Literal["confirmed", "unconfirmed", "contradicted"]


@dataclass(frozen=True)
class Contradiction:
    """A place where the verifier's own evidence disagrees with the log.

    Attributes:
        code: "figures" for a return or a Sharpe ratio, "hindsight" for a decision that came after its price,
            and "clock" for a record that is dated after an anchor that covers it.
        season: The season that it is about, if any.
        entries: The entries that it is about.
        records: The indexes of the records that show it.
        says: What disagrees, in plain sentences.
    """

    code: Literal["figures", "hindsight", "clock"]
    season: str | None
    entries: tuple[str, ...]
    records: tuple[int, ...]
    says: str


@dataclass(frozen=True)
class Missing:
    """Something without which a record cannot be confirmed.

    Attributes:
        code: What it is, such as "id", "prices", "close" or "witness".
        flag: The flag of `league verify` that supplies it. None if only the league can.
        says: What is needed and why, in plain sentences.
    """

    code: str
    flag: str | None
    says: str


@dataclass(frozen=True)
class Comparison:
    """One season's signed board, beside the verifier's own.

    Attributes:
        signed: The latest signed board. In a private season, the latest that your keys recompute, if any.
        own: The same rounds on her prices and by her preset. It is never signed. None without her prices.
        entries: The entries that were judged.
        unproved: The unranked entries that hid some decisions, or whose code a ruling disqualified. Their
            figures are never confirmed.
        rules: The season's close, cash rate, bars a year, costs, benchmark and gates, in words.
        until: When the last scored round ended.
        unscored: How many later rounds have ended, and are on no board yet.
        rounds: How many rounds were judged.
        witnessed: How many of those were witnessed in time.
        tolerance: The share of equity by which two total returns could differ and still agree.
        notes: What to keep in mind about this comparison.
        later: In a private season, the latest signed board, if it is past your keys and so only claimed.
    """

    signed: Board
    own: Board | None
    entries: tuple[str, ...]
    unproved: tuple[str, ...]
    rules: str
    until: str
    unscored: int
    rounds: int
    witnessed: int
    tolerance: float
    notes: tuple[str, ...]
    later: Board | None = None

    def to_json(self) -> dict[str, Any]:
        """The comparison as a JSON document."""
        boards = {"signed": self.signed, "own": self.own, "later": self.later}
        return vars(self) | {name: board and board.to_json() for name, board in boards.items()}


@dataclass
class Findings:
    cautions: list[Caution] = field(default_factory=list)
    contradictions: list[Contradiction] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)

    def need(self, code: str, flag: str | None, says: str) -> None:
        if (missing := Missing(code, flag, says)) not in self.missing:
            self.missing.append(missing)
