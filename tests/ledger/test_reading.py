"""A log whose tiles and checkpoint are all in order, made of records that are not."""

import gc

import pytest

from ledger import merkle
from ledger.errors import Corrupt
from ledger.hashing import ZERO, digest
from ledger.keys import Signer
from ledger.published import read_records
from ledger.records import Head, Statement, format_record, sign
from ledger.sources import Folder
from ledger.tiles import format_bundle, level_tiles

SIGNER, SIZE = Signer(b"k" * 32), 600


def write_log(folder, spoil):
    head, records = Head(), []
    for index in range(SIZE):
        statement = Statement(
            version=1, league=ZERO, kind="note", key=SIGNER.public, after=None, body={"n": index}
        )
        signed = sign(statement, Signer(b"x" * 32) if spoil.get(index) == "signer" else SIGNER)
        records.append(
            format_record(signed, head._replace(hash=ZERO) if spoil.get(index) == "link" else head, 0)
        )
        head = Head(index + 1, digest("record", records[-1]), 0)
    for tile in level_tiles(0, SIZE):
        part = records[tile.start : tile.stop]
        for path, data in (
            (tile.path, b"".join(map(merkle.leaf_hash, part))),
            (tile.bundle_path, format_bundle(part)),
        ):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data)
    return Folder(folder)


@pytest.fixture(params=["in one process", "in several"], autouse=True)
def _processes(request, monkeypatch):
    if request.param == "in several":
        monkeypatch.setattr("ledger.parallel_checks.PARALLEL_FROM", 0)
        monkeypatch.setattr("ledger.parallel_checks._BYTES_AHEAD", 100_000)
        monkeypatch.setattr("ledger.parallel_checks._JOB_BYTES", 70_000)
    yield
    assert gc.isenabled()


def test_a_folder_in_the_place_of_a_file_is_damage_and_no_passing_fault(tmp_path):
    (tmp_path / "checkpoint").mkdir()
    with pytest.raises(Corrupt, match="not a plain file"):
        Folder(tmp_path).read("checkpoint", 10_000)


def test_a_sound_log_is_read_in_order(tmp_path):
    records = read_records(write_log(tmp_path, {}), SIZE, merkle.Tree())
    assert [record.statement.body["n"] for record in records] == list(range(SIZE))


@pytest.mark.parametrize(
    ("fault", "cause"), [("signer", "signature does not match"), ("link", "does not name the hash")]
)
def test_the_first_bad_record_is_named_whatever_is_wrong_after_it(tmp_path, fault, cause):
    source = write_log(tmp_path, {300: fault, 301: "signer"})
    (tmp_path / "tile/entries/002.p/88").unlink()
    with pytest.raises(Corrupt, match=cause) as caught:
        list(read_records(source, SIZE, merkle.Tree()))
    assert caught.value.index == 300


def test_a_sound_record_is_refused_if_its_tile_lists_another(tmp_path):
    source, tile = write_log(tmp_path, {}), tmp_path / "tile/0/001"
    leaves = merkle.split_hashes(tile.read_bytes())
    leaves[300 - merkle.WIDTH] = merkle.leaf_hash(b"another")
    tile.write_bytes(b"".join(leaves))
    with pytest.raises(Corrupt, match="does not have the hash that tile/0/001 gives it") as caught:
        list(read_records(source, SIZE, merkle.Tree()))
    assert caught.value.index == 300
