"""What calls give back: the outcome of one that writes, and the base of every result that can fail."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from league.errors import LeagueError


@dataclass(frozen=True)
class Outcome:
    """What a call did. A field that does not apply to the call is None.

    Attributes:
        message: What happened, in plain words.
        changed: False if it had taken effect before, or there was nothing to do.
        league_id: The league's id in hex.
        season: The season that it concerns.
        entry: The entry that it concerns.
        round: The round that it concerns.
        rounds: The rounds that it concerns, for a call that takes several at once.
        revision: Which of the entry's decisions for that round this is, from 1.
        index: The index of the last record that holds it.
        receipt: The text of a C2SP proof that this record is in the log.
        receipt_file: Where the receipt was saved.
        warnings: What looks wrong, but did not stop the call.
        details: Further keys of the JSON document, which depend on the call.
    """

    message: str
    changed: bool = True
    league_id: str | None = None
    season: str | None = None
    entry: str | None = None
    round: int | None = None
    rounds: tuple[int, ...] | None = None
    revision: int | None = None
    index: int | None = None
    receipt: str | None = None
    receipt_file: str | None = None
    warnings: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        """The document that the command prints with `--json`."""
        known = asdict(self)
        details: dict[str, Any] = known.pop("details")
        return {name: value for name, value in known.items() if value is not None} | details


def with_notes(outcome: Outcome, notes: Sequence[str]) -> Outcome:
    """The same outcome, whose `details` have `notes` on how its input was read."""
    return replace(outcome, details={**outcome.details, "notes": list(notes)})


class Fallible(ABC):
    """A result with `ok`. It is true only if it is `ok`, so a failure cannot be mistaken for a pass."""

    def __bool__(self) -> bool:
        return self._fault() is None

    def raise_if_failed(self) -> Self:
        """Give this result back if it is `ok`. Otherwise raise the `LeagueError` that says what failed."""
        if fault := self._fault():
            raise fault
        return self

    @abstractmethod
    def _fault(self) -> LeagueError | None:
        """None exactly when `ok` is true."""
