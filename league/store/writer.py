"""An operator's folder, and the one way in which anything is added to its log.

log.sqlite   the store          private/   keys, and data that is not revealed yet
public/      the published log  cache/     sums that speed up the next board; safe to delete

Records become durable in the store, then in `public/`, then at the host if a push command is set. Only then
does a receipt or a checkpoint leave. So whichever of the three survives, nothing that left contradicts it.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from league.config.keys import Keys, read_keys
from league.config.times import When, parse_instant
from league.errors import BadInput, Refused, Unavailable
from league.protocol import state as state_types
from league.protocol.archive import Archive
from league.protocol.events import Event, needs
from league.protocol.state import Changes, Key, State
from league.protocol.step import step
from league.protocol.values import show_time
from league.store.parcel import Parcel, statement
from league.store.pending_times import held_back
from league.store.publisher import LAST_PUBLISHED, last_published, note_published, push, push_command
from league.store.score_cache import CACHE, keep_memo, recall_memo
from league.store.state_codec import format_changes, format_key, parse_value
from ledger.checkpoint import Checkpoint
from ledger.disk import sweep_drafts
from ledger.hashing import blob_digest
from ledger.keys import Signer
from ledger.publisher import check_past, drop_partial_tiles, publish_log, published_checkpoint
from ledger.receipt import make_receipt
from ledger.records import Head, Record, check_record
from ledger.store import Admission, Store
from ledger.tiles import blob_path

STORE = "log.sqlite"
PUBLIC = "public"
PRIVATE = "private"
OPERATOR_KEY = f"{PRIVATE}/operator.key"
LOCK = ".lock"
LOCK_SECONDS = 300

_STATE_VERSION = (b"version", b"%d" % state_types.VERSION)


def is_office(folder: Path) -> bool:
    return (folder / STORE).is_file()


def clock(rehearsal: bool, at: When | None, last: int) -> int:
    """The time for a new record. A rehearsal's clock stands still until `at` moves it."""
    if at is None:
        return last if rehearsal else max(int(time.time()), last)
    instant = parse_instant(at)
    if not rehearsal:
        raise Refused("only a rehearsal league takes --at; this one keeps real time. Leave the flag out.")
    return instant


class _Undo(Exception):
    pass


class Office:
    def __init__(self, folder: Path, store: str = STORE) -> None:
        if not (folder / store).is_file():
            published = (folder / PUBLIC / "checkpoint").is_file()
            remedy = "`league restore` rebuilds it" if published else "`league init` makes one"
            raise BadInput(f"{folder} is not an operator's folder: it has no {STORE}. {remedy}.")
        self.folder, self.public, self.private = folder, folder / PUBLIC, folder / PRIVATE
        self.store = Store(folder / store)
        self.state = State(self._lookup)
        self.archive = self._new_archive()
        self._lock = FileLock(folder / LOCK, timeout=LOCK_SECONDS)
        self._cache: dict[Key, Any] = {}
        self._cached_at = Head()
        self._offered: dict[bytes, bytes] = {}
        self._checkpoint: Checkpoint | None = None
        self._pushed: Checkpoint | None = None
        self._writing = self._swept = self._pushes_wait = False

    def close(self) -> None:
        self.store.close()

    @property
    def is_writing(self) -> bool:
        return self._writing

    @property
    def keys(self) -> Keys:
        return read_keys(self.folder / OPERATOR_KEY)

    def now(self, at: When | None) -> int:
        """Never later than a statement that waits in a server's queue, which that would make late."""
        last, rehearsal = self.store.head().time, self.state.league.rehearsal
        now = clock(rehearsal, at, last)
        return now if rehearsal else max(held_back(self.folder, now), last)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer and publisher. All that the block leaves in `public/` is pushed at its end."""
        waiting = self._pushes_wait or self._writing
        with self._exclusive():
            with self.pushing_later():
                yield
            if not waiting:
                self.push()

    @contextmanager
    def pushing_later(self) -> Iterator[None]:
        """In the block, only `push`, `published` and `receipt` push. The caller ends with one of them."""
        before, self._pushes_wait = self._pushes_wait, True
        try:
            yield
        finally:
            self._pushes_wait = before

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        try:
            self._lock.acquire()
        except Timeout:
            raise Unavailable(
                f"another command has held {self.folder} for {LOCK_SECONDS} s. Try later."
            ) from None
        try:
            yield
        finally:
            self._lock.release()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All that is appended in the block is kept, or none. The outermost block then publishes it."""
        if self._writing:
            with self.transaction():
                yield
            return
        with self._exclusive():
            command, left = push_command(self.folder), last_published(self.private)
            self._writing, self._checkpoint = True, None
            try:
                with self.transaction():
                    self._take_over(left)
                    self._refresh()
                    yield
                    signers = self.signers()
            finally:
                self._writing = False
            self._checkpoint = publish_log(self.store, self.public, self.state.league.origin, signers)
            if not command or (self._checkpoint != left and not self._pushes_wait):
                self._send(self._checkpoint)

    def published(self) -> Checkpoint:
        """The checkpoint of the whole log, durable in `public/` and pushed. It may be shown to anyone."""
        if self._writing:
            raise Refused("no checkpoint leaves during a batch, whose records may yet be undone.")
        with self._exclusive():
            with self.pushing_later(), self.writing():
                pass
            assert self._checkpoint is not None
            if self._pushed != self._checkpoint:
                self._send(self._checkpoint)
            return self._checkpoint

    def push(self) -> Checkpoint:
        """Push even if the log has not grown, for the sake of the other files in `public/`."""
        self._pushed = None
        return self.published()

    def _send(self, checkpoint: Checkpoint) -> None:
        if command := push_command(self.folder):
            push(command, self.public, checkpoint)
        if last_published(self.private) != checkpoint:
            note_published(self.private, checkpoint)
        self._pushed = checkpoint

    def _take_over(self, left: Checkpoint | None) -> None:
        """Refuse to write on a store that is behind what others have seen, and tidy up after a kill."""
        shown = published_checkpoint(self.store, self.public)
        if left and left != shown:
            check_past(self.store, left, self.private / LAST_PUBLISHED)
        if shown and left != shown:
            drop_partial_tiles(self.public, shown.size, left.size if left else 0)
        if not self._swept:
            for folder in (self.folder, self.folder / CACHE, self.private, *self.private.glob("*/")):
                sweep_drafts(folder, time.time())
            self._swept = True

    @contextmanager
    def reading(self) -> Iterator[None]:
        """See one state of the log, without holding up a writer."""
        if self._writing:
            yield
            return
        if self.store.state(_STATE_VERSION[0]) != _STATE_VERSION[1]:
            with self._exclusive(), self.transaction():
                self._refresh()
        with self.store.snapshot():
            self._refresh()
            yield

    @contextmanager
    def transaction(self) -> Iterator[None]:
        before = self._cached_at
        try:
            with self.store.transaction():
                yield
        except BaseException:
            if self._cached_at != before:
                self._cache, self._cached_at, self.archive = {}, Head(), self._new_archive()
            raise

    @contextmanager
    def undoing(self, undo: bool) -> Iterator[None]:
        """For a dry run: put what is appended in the block to the rules, and then take it back."""
        with suppress(_Undo), self.transaction():
            yield
            if undo:
                raise _Undo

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

    def append(self, parcel: Parcel, at: int) -> list[int]:
        """Gives each statement's index. One that is in the log already keeps the index that it has."""
        self._offered, indexes = {blob_digest(blob): blob for blob in parcel.blobs}, []
        try:
            with self.transaction():
                for signed in parcel.statements:
                    index = self.store.find(signed.statement)
                    if index is None:
                        index = self.store.append(signed, self.not_before_head(at), self.admit).number
                    indexes.append(index)
        finally:
            self._offered = {}
        return indexes

    def record(self, event: Event, at: int, blobs: Sequence[bytes] = (), signer: Signer | None = None) -> int:
        """Append an event of the operator's own."""
        signed = statement(self.state.league.id, event, signer or self.signers()[0], self.store.head().hash)
        return self.append(Parcel(statements=(signed,), blobs=tuple(blobs)), at)[0]

    def admit(self, record: Record) -> Admission:
        blobs = {digest: self._blob(digest) for digest in needs(record.statement)}
        changes = step(self.state, record, self.archive)
        self._cache |= changes
        self._cached_at = Head(record.number + 1, record.hash, record.time)
        return Admission(format_changes(changes), blobs)

    def take_state(self, values: Changes) -> None:
        """Store what a replay of these same records has folded."""
        self.store.set_state(format_changes(values) | dict([_STATE_VERSION]))

    def receipt(self, index: int) -> str | None:
        """None inside a block of `writing`: no proof leaves before its record is published and pushed."""
        if self._checkpoint is None or index >= self._checkpoint.size:
            return None
        checkpoint = self._checkpoint if self._pushed == self._checkpoint else self.published()
        (raw,) = self.store.records(index, index + 1)
        return make_receipt(self.store.hashes, index, raw, checkpoint).encode().decode()

    def not_before_head(self, at: int) -> int:
        last = self.store.head()
        if last.size and at < last.time and self.state.league.rehearsal:
            raise Refused(
                f"--at {show_time(at)} is before the last record, of {show_time(last.time)}. Give a later "
                "time."
            )
        return max(at, last.time)

    def _refresh(self) -> None:
        """Forget what another writer has outdated, and rebuild state that another version stored."""
        head = self.store.head()
        if head != self._cached_at:
            self._cache, self._cached_at = {}, head
        if self.store.state(_STATE_VERSION[0]) != _STATE_VERSION[1]:
            self._cache = {}
            self.store.clear_state()
            for raw in self.store.records(0, head.size):
                self.store.set_state(self.admit(check_record(raw)).changes)
            self.store.set_state(dict([_STATE_VERSION]))

    def keep_memos(self) -> None:
        """After the records that they have summed are durable."""
        for season, memo in self.archive.memos.items():
            keep_memo(self.folder, self.store, season, memo)

    def _new_archive(self) -> Archive:
        return Archive(self._blob, partial(recall_memo, self.folder, self.store))

    def _lookup(self, key: Key) -> Any:
        if key not in self._cache:
            if (value := parse_value(key, self.store.state(format_key(key)))) is None:
                return None
            self._cache[key] = value
        return self._cache[key]

    def _blob(self, digest: bytes) -> bytes:
        blob = self._offered[digest] if digest in self._offered else self.store.blob(digest)
        if blob is None:
            raise Refused(f"{blob_path(digest)} did not come with the statement that names it.")
        return blob
