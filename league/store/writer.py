"""The one way in which anything is added to an operator's log: under its lock, and then published."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from league.config.keys import Keys, read_keys
from league.config.times import When
from league.errors import Refused
from league.protocol.archive import Archive
from league.protocol.events import Event
from league.protocol.opened import opened_state, private_seasons
from league.protocol.step import check_contents, private_season_of
from league.protocol.values import counted
from league.protocol.view_keys import ViewKey
from league.reader.replay import Snapshot
from league.store.clock import clock
from league.store.clock_check import check_clock
from league.store.database import Database
from league.store.folder import CACHE, OPERATOR_KEY, PRIVATE, STORE
from league.store.parcel import Parcel, statement
from league.store.pending_times import held_back
from league.store.publisher import Publisher
from league.store.season_keys import find_keys
from ledger.checkpoint import Checkpoint
from ledger.disk import sweep_drafts
from ledger.keys import Signer
from ledger.receipt import make_receipt
from ledger.records import Record


class Writer(Database):
    """It is path-like, so that the calls in a batch can take it in place of the folder."""

    def __init__(self, folder: Path, name: str = STORE) -> None:
        super().__init__(folder, name)
        self.private = folder / PRIVATE
        self.publisher = Publisher(folder, self.log)
        self.is_writing = self._swept = False
        self._keyed: tuple[list[str], Archive] | None = None

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def keys(self) -> Keys:
        return read_keys(self.folder / OPERATOR_KEY)

    def now(self, at: When | None) -> int:
        """Never later than a statement that waits in a server's queue, which that would make late."""
        last, rehearsal = self.log.head().time, self.state.league.rehearsal
        now = clock(rehearsal, at, last)
        check_clock(self, now)
        return now if rehearsal else max(held_back(self.folder, now), last)

    def signers(self) -> list[Signer]:
        """The key in force, and during a planned handover the one before it."""
        *earlier, era = self.state.league.keys
        held = self.keys.signers
        if era.key not in held:
            raise Refused(f"{self.folder / OPERATOR_KEY} is not the key that record {era.since} brought in.")
        handover = [
            held[old.key] for old in earlier[-1:] if old.key in held and old.compromised_after is None
        ]
        return [held[era.key], *handover]

    def opened(self, season: str) -> Snapshot:
        """For work on this season. If it is private, what this holds must never reach `public/`."""
        if not self.state.season(season)[1].private:
            return self.snapshot()
        archive = self._archive_with_keys()
        return replace(self.snapshot(), state=opened_state(self.state, archive), archive=archive)

    def season_key(self, season: str) -> ViewKey:
        """Opens every round of a private season."""
        if (key := self._archive_with_keys().keys.get(season)) is None:
            raise Refused(
                f"{self.folder / OPERATOR_KEY} does not hold the secrets of season {season}, so another key "
                "opened it. Use that key."
            )
        return key

    def _archive_with_keys(self) -> Archive:
        names = list(private_seasons(self.state))
        if self._keyed is None or (self._keyed[0], self._keyed[1].keyless) != (names, self.archive):
            self._keyed = names, self.archive.with_keys(find_keys(self.keys, self.state))
        return self._keyed[1]

    def check_more(self, record: Record) -> None:
        if private_season_of(self.state, record):
            check_contents(self.state, record, self._archive_with_keys())

    def record(self, event: Event, at: int, blobs: Sequence[bytes] = (), signer: Signer | None = None) -> int:
        """Append an event of the operator's own."""
        signed = statement(self.state.league.id, event, signer or self.signers()[0], self.log.head().hash)
        return self.append(Parcel(statements=(signed,), blobs=tuple(blobs)), at)[0]

    @contextmanager
    def reading(self) -> Iterator[None]:
        with nullcontext() if self.is_writing else super().reading():
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All that is appended in the block is kept, or none. The outermost block then publishes it."""
        if self.is_writing:
            with self.transaction():
                yield
            return
        with self.exclusive():
            self.is_writing = True
            try:
                with self.transaction():
                    self.refresh()
                    self.publisher.prepare(self.state.league)
                    self._sweep()
                    yield
                    signers = self.signers()
            finally:
                self.is_writing = False
            self.publisher.publish(self.state.league.origin, signers)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer and publisher. All that the block leaves in `public/` is pushed at its end."""
        deferred = self.publisher.is_deferring or self.is_writing
        with self.exclusive():
            with self.publisher.deferring():
                yield
            if not deferred:
                self.published(push_again=True)

    def published(self, *, push_again: bool = False) -> Checkpoint:
        """The checkpoint of the whole log, durable in `public/` and pushed. It may be shown to anyone.

        `push_again` pushes even if the log has not grown, for the sake of the other files in `public/`.
        """
        if self.is_writing:
            raise Refused("no checkpoint leaves during a batch, whose records may yet be undone.")
        with self.exclusive():
            with self.publisher.deferring(), self.writing():
                pass
            return self.publisher.push(everything=push_again)

    def receipt(self, index: int) -> str | None:
        """None inside a block of `writing`: no proof leaves before its record is published and pushed."""
        checkpoint = self.publisher.checkpoint
        if checkpoint is None or index >= checkpoint.size:
            return None
        if checkpoint != self.publisher.pushed:
            checkpoint = self.published()
        (raw,) = self.log.records(index, index + 1)
        return make_receipt(self.log.hashes, index, raw, checkpoint).encode().decode()

    def repairs(self) -> tuple[str, ...]:
        """Warnings for the operator about what has been mended since the last call."""
        said, paths = [], self.publisher.mended
        if self.log.was_damaged:
            said.append(
                f"the cache in {self.folder / STORE} did not agree with its records, and was rebuilt. "
                "Check the disk, unless an older forward-league has written here"
            )
        if paths:
            said.append(
                f"wrote again {counted(len(paths), 'file')} that {self.public} had lost or that had been "
                f"changed there, such as {paths[0]}. An interrupted publish also leaves such files"
            )
        self.log.was_damaged, self.publisher.mended = False, []
        return tuple(said)

    def _sweep(self) -> None:
        """Remove the drafts that a killed writer left."""
        if not self._swept:
            for folder in (self.folder, self.folder / CACHE, self.private, *self.private.glob("*/")):
                sweep_drafts(folder, time.time())
            self._swept = True
