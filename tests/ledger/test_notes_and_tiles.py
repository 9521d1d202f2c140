import pytest

from ledger import merkle
from ledger.checkpoint import parse_checkpoint, sign_checkpoint
from ledger.errors import Corrupt
from ledger.keys import Signer
from ledger.note import NoteKey, parse_note
from ledger.receipt import make_receipt, parse_receipt
from ledger.tiles import Tile, format_bundle, parse_bundle, tiles

SIGNER, OTHER = Signer(b"a" * 32), Signer(b"b" * 32)
KEY = NoteKey("example.org/log", SIGNER.public)
NOTE = sign_checkpoint(KEY.name, 7, bytes(32), [SIGNER]).note.encode()


def test_a_note_is_signed_only_by_its_signers():
    note = parse_note(NOTE + "— witness.example AAAAAAAA\n".encode())
    assert note.signed_by(KEY)
    assert not note.signed_by(KEY._replace(public=OTHER.public))
    with pytest.raises(Corrupt, match="does not match"):
        parse_note(NOTE.replace(b"\n7\n", b"\n8\n")).signed_by(KEY)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"\n7\n", b"\n07\n", "whole number"),
        (b"\n7\n", b"\n-7\n", "whole number"),
        (b"\n7\n", b"\n", "an origin, a size and a root"),
        (b"A=\n\n", b"B=\n\n", "base64"),
        (b"A=\n\n", b"AA\n\n", "SHA-256"),
        (b"log\n7", b"log" * 50_000 + b"\n7", "at most"),
        (b"A=\n\n", b"A=\n", "a blank line"),
        (b"\n", b"\r\n", "Windows line ends"),
        (b"log\n7", b"lo\tg\n7", "control character"),
        ("—".encode(), b"-", "a dash, a name and a signature"),
        ("—".encode(), b"\xff", "UTF-8"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_malformed_checkpoint_is_refused_for_its_own_reason(old, new, cause):
    with pytest.raises(Corrupt, match=cause):
        parse_checkpoint(NOTE.replace(old, new))


def test_a_receipt_is_for_its_checkpoints_size_and_its_own_record():
    tree, records = merkle.Tree(), [b"record %d" % number for number in range(9)]
    for raw in records:
        tree.add(merkle.leaf_hash(raw))
    checkpoint = sign_checkpoint(KEY.name, 5, merkle.root(tree.hashes, 5), [SIGNER])
    receipt = make_receipt(tree.hashes, 3, records[3], checkpoint)
    assert parse_receipt(receipt.encode()) == receipt
    for wrong in (
        receipt._replace(record=records[2]),
        receipt._replace(number=2),
        receipt._replace(proof=()),
    ):
        with pytest.raises(Corrupt, match="does not lead"):
            parse_receipt(wrong.encode())
    with pytest.raises(Corrupt, match="does not start with"):
        parse_receipt(receipt.encode().replace(b"@v1", b"@v2"))
    with pytest.raises(Corrupt, match="a receipt holds at most"):
        parse_receipt(receipt.encode() + bytes(2**18))


def test_the_tiles_of_70000_leaves_are_those_in_the_specification():
    partial = [(tile.level, tile.width) for tile in tiles(70_000) if tile.width < 256]
    full = [tile.level for tile in tiles(70_000) if tile.width == 256]
    assert (partial, full.count(0), full.count(1)) == ([(0, 112), (1, 17), (2, 1)], 273, 1)
    assert [tile.path for tile in tiles(256)] == ["tile/0/000", "tile/1/000.p/1"]
    assert Tile(0, 1_234_067, 256).bundle_path == "tile/entries/x001/x234/067"


def test_only_tiles_that_changed_are_new():
    assert [tile.path for tile in tiles(300, since=290)] == ["tile/0/001.p/44"]


@pytest.mark.parametrize("change", [lambda data: data[:-1], lambda data: data + b"\0", lambda data: data[:3]])
def test_a_bundle_holds_its_records_and_nothing_else(change):
    data = format_bundle([b"a", b"bc"])
    assert parse_bundle(data, 2) == [b"a", b"bc"]
    with pytest.raises(Corrupt):
        parse_bundle(change(data), 2)
