"""The store's tables, and a check on every read of them.

SQLite has no checksums. One flipped bit can change a row, hide it, or bring back an old one, and a checksum
inside the row would miss the last two. So the checksums have a table of their own, and a read must find the
same in both places, even where it finds nothing. They guard against faults, and not against an attacker.
"""

import sqlite3
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from zlib import crc32

from ledger import merkle
from ledger.hashing import blob_digest, digest
from ledger.records import Head, Record, statement_id

LAYOUT = 1
"""A store without `checksums` has this layout too, so releases that do not keep them can still open ours."""

_SCHEMA = """
CREATE TABLE records (number INTEGER PRIMARY KEY, statement BLOB, time INTEGER, hash BLOB, raw BLOB);
CREATE UNIQUE INDEX idx_records_statement ON records (statement);
CREATE TABLE hashes (level INTEGER, number INTEGER, hash BLOB, PRIMARY KEY (level, number));
CREATE TABLE blobs (digest BLOB PRIMARY KEY, record INTEGER, data BLOB);
CREATE INDEX idx_blobs_record ON blobs (record);
CREATE TABLE state (key BLOB PRIMARY KEY, value BLOB);
CREATE TABLE checksums (name BLOB PRIMARY KEY, sum INTEGER) WITHOUT ROWID;
"""
# The first byte of a checksum's name.
_HEAD, _STATEMENT, _HASH, _BLOB, _NAMED, _STATE = b"e", b"i", b"h", b"b", b"n", b"s"


class Admission(NamedTuple):
    """What is stored with a record."""

    changes: Mapping[bytes, bytes]
    blobs: Mapping[bytes, bytes]


class Mismatch(Exception):
    """What was read is not what was written."""


class Tables:
    """Each call is made inside a transaction, since it reads or writes in two places."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        db.text_factory = bytes

    def create(self) -> None:
        triggers = "".join(
            f"CREATE TRIGGER no_{act}_{table} BEFORE {act} ON {table} "
            "BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;"
            for table in ("records", "hashes", "blobs")
            for act in ("UPDATE", "DELETE")
        )
        self.db.executescript(f"BEGIN; {_SCHEMA} {triggers} PRAGMA user_version = {LAYOUT}; COMMIT")

    def keep(self, record: Record, admission: Admission) -> None:
        number, statement = record.number, statement_id(record.statement)
        hashes = list(merkle.new_hashes(self.hashes, number, merkle.leaf_hash(record.raw)))
        blobs = {name: data for name, data in admission.blobs.items() if self.blob(name) is None}
        row = (number, statement, record.time, record.hash, record.raw)
        self.db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?)", row)
        self.db.executemany("INSERT INTO hashes VALUES (?, ?, ?)", hashes)
        written = {
            _HEAD: _head_bytes(record.head),
            _STATEMENT + statement: _place(number),
        }
        for level, place, value in hashes:
            written[_HASH + bytes([level]) + _place(place)] = value
        for name, data in blobs.items():
            self.db.execute("INSERT INTO blobs VALUES (?, ?, ?)", (name, number, data))
            written |= {_BLOB + name: data, _NAMED + _place(number) + name: b""}
        self.set_state(admission.changes, written)

    def set_state(self, changes: Mapping[bytes, bytes], written: Mapping[bytes, bytes] = {}) -> None:
        """`written` is what else needs a checksum, by its name."""
        self.db.executemany("INSERT OR REPLACE INTO state VALUES (?, ?)", changes.items())
        named = {_STATE + key: value for key, value in changes.items()} | dict(written)
        sums = [(name, crc32(value)) for name, value in named.items()]
        self.db.executemany("INSERT OR REPLACE INTO checksums VALUES (?, ?)", sums)

    def head(self) -> Head:
        query = "SELECT number + 1, hash, time FROM records ORDER BY number DESC LIMIT 1"
        head = Head(*(row := self.db.execute(query).fetchone()) or ())
        self._check(_HEAD, _head_bytes(head) if row else None)
        return head

    def find(self, statement: bytes) -> int | None:
        row = self.db.execute("SELECT number FROM records WHERE statement = ?", [statement]).fetchone()
        self._check(_STATEMENT + statement, _place(row[0]) if row else None)
        return int(row[0]) if row else None

    def records(self, start: int, stop: int) -> list[bytes]:
        query = "SELECT raw FROM records WHERE number >= ? AND number < ? ORDER BY number"
        found = [raw for (raw,) in self.db.execute(query, [start, stop])]
        if list(map(merkle.leaf_hash, found)) != self.hashes(0, start, stop):
            raise Mismatch
        return found

    def hashes(self, level: int, start: int, stop: int) -> list[bytes]:
        query = "SELECT hash FROM hashes WHERE level = ? AND number >= ? AND number < ? ORDER BY number"
        found = [value for (value,) in self.db.execute(query, [level, start, stop])]
        sums = self._sums("sum", _HASH + bytes([level]), start, stop)
        if list(map(crc32, found)) != sums:
            raise Mismatch
        return found

    def blob(self, name: bytes) -> bytes | None:
        return self._value("SELECT data FROM blobs WHERE digest = ?", _BLOB, name)

    def digests(self, start: int, stop: int) -> list[bytes]:
        query = "SELECT digest FROM blobs WHERE record >= ? AND record < ? ORDER BY record, digest"
        found = [name for (name,) in self.db.execute(query, [start, stop])]
        if found != self._sums(f"substr(name, {len(_NAMED + _place(0)) + 1})", _NAMED, start, stop):
            raise Mismatch
        return found

    def state(self, key: bytes) -> bytes | None:
        return self._value("SELECT value FROM state WHERE key = ?", _STATE, key)

    def salvage_records(self, stop: int | None) -> Iterator[bytes]:
        """The records, read without the checksums. Each must have one of the two hashes that it was given."""
        size = 0
        for stated, raw in self.db.execute("SELECT hash, raw FROM records ORDER BY number"):
            if size == stop:
                return
            if digest("record", raw) != stated and merkle.leaf_hash(raw) != self._leaf(size):
                raise Mismatch(f"record {size} is not as it was written")
            yield raw
            size += 1
        if size != stop and (stop is not None or not self._is_end(size)):
            raise Mismatch(f"record {size} is missing")

    def salvage_blobs(self) -> dict[bytes, int]:
        """The row of each blob, by the digest that its bytes really have."""
        return {blob_digest(data): row for row, data in self.db.execute("SELECT rowid, data FROM blobs")}

    def blob_in_row(self, row: int) -> bytes:
        (data,) = self.db.execute("SELECT data FROM blobs WHERE rowid = ?", [row]).fetchone()
        return bytes(data)

    def _is_end(self, size: int) -> bool:
        """Either of two tables can vouch for it, since one may be damaged."""
        try:
            return self.head().size == size
        except (Mismatch, sqlite3.DatabaseError, TypeError):
            return self._leaf(size) is None

    def _leaf(self, number: int) -> bytes | None:
        row = self.db.execute("SELECT hash FROM hashes WHERE level = 0 AND number = ?", [number]).fetchone()
        return bytes(row[0]) if row else None

    def _value(self, query: str, kind: bytes, key: bytes) -> bytes | None:
        row = self.db.execute(query, [key]).fetchone()
        if row and not isinstance(row[0], bytes):
            raise Mismatch
        value: bytes | None = row[0] if row else None
        self._check(kind + key, value)
        return value

    def _check(self, name: bytes, value: bytes | None) -> None:
        kept = self.db.execute("SELECT sum FROM checksums WHERE name = ?", [name]).fetchone()
        if kept != (None if value is None else (crc32(value),)):
            raise Mismatch

    def _sums(self, column: str, kind: bytes, start: int, stop: int) -> list[object]:
        query = f"SELECT {column} FROM checksums WHERE name >= ? AND name < ? ORDER BY name"
        return [each for (each,) in self.db.execute(query, [kind + _place(start), kind + _place(stop)])]


def _place(number: int) -> bytes:
    """Sorts as the number does."""
    return int.to_bytes(number, 8, "big")


def _head_bytes(head: Head) -> bytes:
    return repr(tuple(head)).encode()
