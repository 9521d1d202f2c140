"""What cannot be read is an error, and is never taken for the end of the log or for nothing."""

import os
import sqlite3
from contextlib import closing

import pytest

from ledger import merkle
from ledger.errors import Corrupt, Unavailable
from ledger.parallel_checks import checked_ahead
from ledger.published import read_records
from ledger.sources import Folder
from ledger.store import Admission
from ledger.store_tables import Mismatch, Tables
from tests.ledger.test_reading import SIZE, write_log
from tests.logs import new_store, note


@pytest.fixture
def in_parallel(monkeypatch):
    monkeypatch.setattr("ledger.parallel_checks.PARALLEL_FROM", 0)
    monkeypatch.setattr("os.cpu_count", lambda: 2)


def test_a_bundle_that_is_cut_short_is_named(tmp_path, in_parallel):
    source, bundle = write_log(tmp_path, {}), tmp_path / "tile/entries/001"
    bundle.write_bytes(bundle.read_bytes()[:-1])
    with pytest.raises(Corrupt, match="tile/entries/001: "):
        list(read_records(source, SIZE, merkle.Tree()))


def test_a_checker_that_dies_passes_nothing(in_parallel):
    batch = type("Batch", (), {"records": [b"x"]})()
    with pytest.raises(Unavailable, match="died"):
        list(checked_ahead(iter([batch]), 1, lambda _: os._exit(1)))


def test_a_file_that_the_disk_will_not_give_is_not_missing(tmp_path, monkeypatch):
    def lstat(_):
        raise PermissionError(13, "Permission denied")

    source = Folder(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("os.lstat", lstat)
        with pytest.raises(Unavailable, match="Permission denied"):
            source.read("checkpoint", 1)


@pytest.mark.parametrize(
    ("script", "read"),
    [
        ("DELETE FROM blobs", lambda tables: tables.digests(0, 1)),
        ("UPDATE state SET value = 7", lambda tables: tables.state(b"k")),
        ("DELETE FROM records", lambda tables: list(tables.salvage_records(None))),
    ],
    ids=["a lost blob", "a value of another type", "a lost last record"],
)
def test_a_spoiled_table_is_a_mismatch(tmp_path, script, read):
    with closing(new_store(tmp_path)) as store:
        store.append(note(0), 5, lambda _: Admission({b"k": b"v"}, {b"d": b"blob"}))
    with closing(sqlite3.connect(tmp_path / "log.sqlite")) as db:
        for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            db.execute(f"DROP TRIGGER {name}")
        assert read(Tables(db))
        db.execute(script)
        with pytest.raises(Mismatch):
            read(Tables(db))
