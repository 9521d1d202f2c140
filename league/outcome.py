"""What a command that writes has to say."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Outcome:
    message: str
    changed: bool = True
    """False if it had taken effect before, or there was nothing to do."""
    league_id: str | None = None
    season: str | None = None
    entry: str | None = None
    round: int | None = None
    rounds: tuple[int, ...] | None = None
    revision: int | None = None
    index: int | None = None
    """Of the last record that holds it."""
    receipt: str | None = None
    """The text of a C2SP proof that this record is in the log."""
    receipt_file: str | None = None
    warnings: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    """Further keys of the JSON document."""

    def to_json(self) -> dict[str, Any]:
        known = asdict(self)
        details: dict[str, Any] = known.pop("details")
        return {name: value for name, value in known.items() if value is not None} | details
