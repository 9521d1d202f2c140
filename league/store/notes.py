"""What `tick` remembers outside the log, as small JSON files.

They lie in `public/`, because a job that starts on a fresh machine has nothing else. They are not signed, and
no rule reads them. One that is lost or damaged counts as empty, which only makes `tick` more careful.
"""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, Field, ValidationError

from league.config.toml import Table
from league.errors import Corrupt
from league.protocol.state import Season
from ledger.codec import Time
from ledger.disk import sweep_drafts, write_atomic
from ledger.display import one_line
from ledger.sources import Source

CLOCK, HELD, NOTIFIED = "notes/clock.json", "notes/held.json", "notes/notified.json"
_MAX_NOTE_BYTES = 2**24

N = TypeVar("N", bound=Table)


class Seen(Table):
    """When the clock was last believed."""

    time: Time = 0


class Notified(Table):
    """When the operator was last told of each matter."""

    times: dict[str, Time] = Field(default_factory=dict)


class Hold(Table):
    """Why a season's prices are held back, from one round on."""

    round: Annotated[int, Field(ge=1)]
    says: Annotated[str, AfterValidator(lambda text: one_line(text, 2_000))]
    until: Time | None
    last_round: Annotated[int, Field(ge=1)]
    """The last that `says` speaks of."""
    first_seen: dict[str, Time]
    """Of each doubt that has come up during this hold."""
    sealed: str | None = None
    """In a private season: the true hold, encrypted, in hex. The other fields then say only its round."""


class Held(Table):
    seasons: dict[str, Hold] = Field(default_factory=dict)

    def of(self, season: Season) -> Hold | None:
        """A hold ends when its round is released, by any command, or its season is cancelled."""
        hold = self.seasons.get(season.name)
        return hold if hold and hold.round > season.released and season.no_awards != "cancelled" else None


def read_note(source: Source, name: str, kind: type[N]) -> N:
    with suppress(Corrupt, ValidationError):
        return kind.model_validate_json(source.read(name, _MAX_NOTE_BYTES) or b"{}")
    return kind()


def write_note(folder: Path, name: str, note: Table) -> None:
    sweep_drafts((folder / name).parent, time.time())
    write_atomic(folder / name, note.model_dump_json(indent=1, exclude_unset=True).encode() + b"\n")
