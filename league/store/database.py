"""A log in SQLite, with the state that it folds to. It holds no key, and publishes nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from league.errors import BadInput, Refused, Unavailable
from league.protocol.archive import Archive
from league.protocol.events import needs
from league.protocol.season import RULES_VERSION
from league.protocol.state import Changes, Key, League, State
from league.protocol.step import step
from league.protocol.values import show_time
from league.reader.location import PUBLIC
from league.reader.replay import Faults, Snapshot
from league.store.faults import noted_faults
from league.store.folder import LOCK, LOCK_SECONDS, PRIVATE, STORE
from league.store.parcel import Parcel
from league.store.score_cache import load_sums, save_sums
from league.store.state_codec import format_changes, format_key, parse_value
from ledger.hashing import blob_digest
from ledger.records import Head, Record
from ledger.store import Admission, Admit, Store
from ledger.tiles import blob_path

_VERSION_KEY = b"version"
_KNOWN_VERSIONS = [b"%d" % version for version in range(1, RULES_VERSION + 1)]


def _rows(changes: Changes) -> dict[bytes, bytes]:
    """The state's version is stored here alone. A program that lacks it replays the log, to learn why."""
    rows = format_changes(changes)
    if (League,) in changes:
        rows[_VERSION_KEY] = b"%d" % changes[League,].version
    return rows


def _replay(blob: Callable[[bytes], bytes]) -> Admit:
    """It uses neither the stored state nor the score cache."""
    values: Changes = {}
    state, archive = State(values.get), Archive(blob)

    def admit(record: Record) -> Admission:
        blobs = {digest: blob(digest) for digest in needs(record.statement)}
        values.update(changes := step(state, record, archive))
        return Admission(_rows(changes), blobs)

    return admit


def _remedy(folder: Path, name: str) -> str:
    if name != STORE:
        return "Delete it, and repeat the command."
    return (
        f"Rebuild it with `league restore {folder / PUBLIC} {folder / PRIVATE} {folder}`. "
        "Your host's copy can stand in for the first of those folders."
    )


class _Undo(Exception):
    pass


class Database:
    def __init__(self, folder: Path, name: str = STORE) -> None:
        if not (folder / name).is_file():
            published = (folder / PUBLIC / "checkpoint").is_file()
            remedy = "`league restore` rebuilds it" if published else "`league init` makes one"
            raise BadInput(f"{folder} is not an operator's folder: it has no {STORE}. {remedy}.")
        self.folder, self.public = folder, folder / PUBLIC
        self.log = Store(folder / name, _replay, _remedy(folder, name))
        self.state = State(self._lookup)
        self.archive = self._new_archive()
        self._lock = FileLock(folder / LOCK, timeout=LOCK_SECONDS)
        self._cache: dict[Key, Any] = {}
        self._cached_at = Head()
        self._offered: dict[bytes, bytes] = {}

    def snapshot(self) -> Snapshot:
        log = self.log
        return Snapshot(self.state, self.archive, log.head(), log.hashes, log.records, faults=self._faults)

    @cached_property
    def _faults(self) -> Faults:
        return noted_faults(self.folder)

    def close(self) -> None:
        self.log.close()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        if not self.log.is_writable:
            raise Unavailable(f"{self.folder} or its store is read-only. Mend that, then try again.")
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
    def reading(self) -> Iterator[None]:
        """See one state of the log, without holding up a writer."""
        with self.log.snapshot():
            self.refresh()
            yield
        if self.log.is_on_copy and self.log.is_writable:
            with suppress(OSError, Unavailable), self._lock.acquire(timeout=0), self.transaction():
                pass  # It saves the copy, so that the next reader need not make one.

    @contextmanager
    def transaction(self) -> Iterator[None]:
        before = self._cached_at
        try:
            with self.log.transaction():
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

    def append(self, parcel: Parcel, at: int) -> list[int]:
        """Gives each statement's index. One that is in the log already keeps the index that it has."""
        self._offered, indexes = {blob_digest(blob): blob for blob in parcel.blobs}, []
        try:
            with self.transaction():
                for signed in parcel.statements:
                    index = self.log.find(signed.statement)
                    if index is None:
                        index = self.log.append(signed, self.not_before_head(at), self.admit).number
                    indexes.append(index)
        finally:
            self._offered = {}
        return indexes

    def admit(self, record: Record) -> Admission:
        blobs = {digest: self._blob(digest) for digest in needs(record.statement)}
        changes = step(self.state, record, self.archive)
        self.check_more(record)
        self._cache |= changes
        self._cached_at = Head(record.number + 1, record.hash, record.time)
        return Admission(_rows(changes), blobs)

    def check_more(self, record: Record) -> None:
        """Whoever has keys may refuse a valid record for what it hides."""

    def take_state(self, values: Changes) -> None:
        """Store what a replay of these same records has folded."""
        self.log.set_state(_rows(values))

    def not_before_head(self, at: int) -> int:
        last = self.log.head()
        if last.size and at < last.time and self.state.league.rehearsal:
            raise Refused(
                f"--at {show_time(at)} is before the last record, of {show_time(last.time)}. Give a later "
                "time."
            )
        return max(at, last.time)

    def refresh(self) -> None:
        """Forget what another writer has outdated, and rebuild state that another version stored."""
        head = self.log.head()
        if head != self._cached_at:
            self._cache, self._cached_at = {}, head
        if head.size and self.log.state(_VERSION_KEY) not in _KNOWN_VERSIONS:
            self._cache = {}
            self.log.rebuild()

    def save_score_cache(self) -> None:
        """After the records that they have summed are durable."""
        for season, cache in self.archive.score_caches.items():
            save_sums(self.folder, self.log, season, cache)

    def _new_archive(self) -> Archive:
        return Archive(self._blob, partial(load_sums, self.folder, self.log))

    def _lookup(self, key: Key) -> Any:
        if key not in self._cache:
            if (value := parse_value(key, self.log.state(format_key(key)))) is None:
                return None
            self._cache[key] = value
        return self._cache[key]

    def _blob(self, digest: bytes) -> bytes:
        blob = self._offered[digest] if digest in self._offered else self.log.blob(digest)
        if blob is None:
            raise Refused(f"{blob_path(digest)} did not come with the statement that names it.")
        return blob
