"""A real league, not a rehearsal, played in the past by an operator who is also an entrant.

She sets the clock that dates her records. A witness, which keeps the true time, cosigns after each of her
acts. It cosigns one history only.
"""

import secrets
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from league.config.keys import Keys, new_keys
from league.config.times import When
from league.operator.init import first_parcel, prepare_folder
from league.protocol.events import AnchorRecorded
from league.store.folder import STORE
from league.store.writer import Writer
from ledger import merkle
from ledger.anchors.cosignature import COSIGNATURE_V1, cosign
from ledger.checkpoint import checkpoint_text
from ledger.keys import Signer
from ledger.note import NoteKey
from ledger.store import create_store

ORIGIN = "example.org/solo"
POLICY = "witness.policy"
_WITNESS = "example.org/witness"


class Stage(Writer):
    """Her league, open for writing. The calls of `league` take it in place of a folder."""

    def __init__(self, folder: Path, time: int) -> None:
        prepare_folder(folder)
        create_store(folder / STORE)
        super().__init__(folder)
        self.time = self.true_time = time
        self.behind = 0
        """Seconds by which her clock is set back, or ahead if it is negative."""
        self.decided: dict[tuple[str, str, int], int] = {}
        """By season, entry and round: the true time of the decision."""
        self._keys: dict[str, Keys] = {}
        self._witness = Signer(secrets.token_bytes(32))
        self._cosigned: tuple[int, bytes] | None = None
        key = NoteKey(_WITNESS, self._witness.public, COSIGNATURE_V1)
        (folder / POLICY).write_text(f"witness w {key}\nquorum w\n", "utf-8")
        self.append(first_parcel(self.keys, origin=ORIGIN, admission="open", rehearsal=False), time)
        self.league_id = self.state.league.id.hex()

    @property
    def keys(self) -> Keys:
        return self.key("operator")

    def key(self, name: str) -> Keys:
        if name not in self._keys:
            self._keys[name] = new_keys(name).working
        return self._keys[name]

    def now(self, at: When | None) -> int:
        return self.time

    def cosign(self) -> None:
        """The witness refuses a log that lacks anything that it has cosigned before."""
        if self._cosigned and not self.log.starts_with(*self._cosigned):
            return
        size = self.log.head().size
        root = merkle.root(self.log.hashes, size)
        self._cosigned = size, root
        line = cosign(checkpoint_text(ORIGIN, size, root), _WITNESS, self._witness, self.true_time)
        self.record(AnchorRecorded(size=size, method="cosignature", evidence=str(line).encode()), self.time)


class Cue(NamedTuple):
    time: int
    """By the operator's clock."""
    act: Callable[[Stage], object]


def perform(folder: Path, cues: Iterable[Cue], skip: tuple[type[Exception], ...] = ()) -> Stage:
    """Play the cues in order of time and publish the log. An act that raises one of `skip` is left out."""
    ordered = sorted(cues, key=lambda cue: cue.time)
    with closing(Stage(folder, ordered[0].time)) as stage, stage.writing():
        for time, act in ordered:
            stage.time, stage.true_time = time, max(stage.true_time, time + stage.behind)
            size = stage.log.head().size
            with suppress(*skip):
                act(stage)
            if stage.log.head().size > size:
                stage.cosign()
    return stage
