"""The operator's copy of the log, in SQLite. Its `state` table is a cache that the records rebuild."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from ledger import merkle
from ledger.errors import BadInput, Unavailable
from ledger.records import (
    UPGRADE,
    Head,
    Record,
    Signed,
    Statement,
    check_link,
    check_record,
    format_record,
    statement_id,
)

LAYOUT = 1


class Admission(NamedTuple):
    """What is stored with a record."""

    changes: Mapping[bytes, bytes]
    blobs: Mapping[bytes, bytes]


def create_store(path: Path) -> None:
    # sqlite-utils imports NumPy and pandas where it finds them, so appending does without it.
    from sqlite_utils import Database

    with closing(Database(path)) as db:
        db.enable_wal()
        records = {"number": int, "statement": bytes, "time": int, "hash": bytes, "raw": bytes}
        db.create_table("records", records, pk="number").create_index(["statement"], unique=True)
        db.create_table("hashes", {"level": int, "number": int, "hash": bytes}, pk=("level", "number"))
        blobs = {"digest": bytes, "record": int, "data": bytes}
        db.create_table("blobs", blobs, pk="digest").create_index(["record"])
        db.create_table("state", {"key": bytes, "value": bytes}, pk="key")
        for table in ("records", "hashes", "blobs"):
            for act in ("UPDATE", "DELETE"):
                db.execute(
                    f"CREATE TRIGGER no_{act}_{table} BEFORE {act} ON {table} "
                    "BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END"
                )
        db.execute(f"PRAGMA user_version = {LAYOUT}")


class Store:
    def __init__(self, path: Path) -> None:
        self._path, self._depth = path, 0
        with self._plain_errors():
            self._db = sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True, isolation_level=None)
            try:
                self._db.execute("PRAGMA synchronous = FULL")
                self._db.execute(
                    "PRAGMA fullfsync = ON"
                )  # On macOS, a plain fsync stops at the drive's cache.
                (layout,) = self._db.execute("PRAGMA user_version").fetchone()
            except sqlite3.Error:
                self.close()
                raise
        if layout != LAYOUT:
            self.close()
            raise BadInput(f"{path} has layout {layout}, and this program knows layout {LAYOUT}; {UPGRADE}.")

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Transactions nest, and the outermost makes them durable."""
        outermost = not self._db.in_transaction
        if outermost and self._depth:
            raise Unavailable(f"{self._path}: a failed write undid this batch. Mend that, then try again.")
        with self._plain_errors():
            self._db.execute("BEGIN IMMEDIATE" if outermost else "SAVEPOINT inner")
            self._depth += 1
            try:
                yield
                self._db.execute("COMMIT" if outermost else "RELEASE inner")
            except BaseException:
                if self._db.in_transaction:  # A full disk may have rolled it all back already.
                    for undo in ("ROLLBACK",) if outermost else ("ROLLBACK TO inner", "RELEASE inner"):
                        self._db.execute(undo)
                raise
            finally:
                self._depth -= 1

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read one state of the log, whatever a writer does meanwhile."""
        with self._plain_errors():
            self._db.execute("BEGIN")
            try:
                yield
            finally:
                self._db.execute("ROLLBACK")

    def append(self, signed: Signed, at: int, admit: Callable[[Record], Admission]) -> Record:
        """Place a statement at the end of the log, unless `admit` raises."""
        with self.transaction():
            head = self.head()
            record = check_record(format_record(signed, head, at))
            check_link(head, record)
            self.keep(record, admit(record))
        return record

    def keep(self, record: Record, admission: Admission) -> None:
        """Store a record that has been checked, inside a transaction."""
        row = (record.number, statement_id(record.statement), record.time, record.hash, record.raw)
        self._db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?)", row)
        hashes = list(merkle.new_hashes(self.hashes, record.number, merkle.leaf_hash(record.raw)))
        self._db.executemany("INSERT INTO hashes VALUES (?, ?, ?)", hashes)
        blobs = [(digest, record.number, data) for digest, data in admission.blobs.items()]
        self._db.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)", blobs)
        self.set_state(admission.changes)

    def head(self) -> Head:
        row = self._db.execute("SELECT number + 1, hash, time FROM records ORDER BY number DESC LIMIT 1")
        return Head(*row.fetchone() or ())

    def starts_with(self, size: int, root: bytes) -> bool:
        """Whether the tree that has this size and root is this log, now or in the past."""
        return size <= self.head().size and merkle.root(self.hashes, size) == root

    def is_sound(self) -> bool:
        with self._plain_errors():
            return self._db.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]

    def find(self, statement: Statement) -> int | None:
        """The index of the record that holds this statement, if one does."""
        row = self._db.execute("SELECT number FROM records WHERE statement = ?", [statement_id(statement)])
        return next((int(number) for (number,) in row), None)

    def records(self, start: int, stop: int) -> Iterator[bytes]:
        query = "SELECT raw FROM records WHERE number >= ? AND number < ? ORDER BY number"
        return (raw for (raw,) in self._db.execute(query, [start, stop]))

    def hashes(self, level: int, start: int, stop: int) -> list[bytes]:
        query = "SELECT hash FROM hashes WHERE level = ? AND number >= ? AND number < ? ORDER BY number"
        return [value for (value,) in self._db.execute(query, [level, start, stop])]

    def blob(self, digest: bytes) -> bytes | None:
        return self._bytes("SELECT data FROM blobs WHERE digest = ?", digest)

    def blobs(self, start: int, stop: int) -> Iterator[tuple[bytes, bytes]]:
        """The blobs that these records were the first to name."""
        return self._db.execute(
            "SELECT digest, data FROM blobs WHERE record >= ? AND record < ?", [start, stop]
        )

    def digests(self) -> list[bytes]:
        """Of every blob."""
        return [digest for (digest,) in self._db.execute("SELECT digest FROM blobs")]

    def state(self, key: bytes) -> bytes | None:
        return self._bytes("SELECT value FROM state WHERE key = ?", key)

    def set_state(self, changes: Mapping[bytes, bytes]) -> None:
        self._db.executemany("INSERT OR REPLACE INTO state VALUES (?, ?)", changes.items())

    def clear_state(self) -> None:
        self._db.execute("DELETE FROM state")

    def _bytes(self, query: str, key: bytes) -> bytes | None:
        row = self._db.execute(query, [key]).fetchone()
        return bytes(row[0]) if row else None

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise Unavailable(
                f"{self._path}: {error}. Nothing was added; mend that, then try again."
            ) from None
