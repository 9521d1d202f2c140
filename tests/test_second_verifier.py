"""The page on the format is enough: a verifier written from it agrees with ours."""

import ast
import shutil
import sys
from pathlib import Path

import pytest
from cryptography.exceptions import InvalidSignature

import league
from league.protocol.events import AnchorRecorded
from league.store.access import read_league
from league.store.parcel import Parcel
from ledger import codec, merkle
from ledger.checkpoint import sign_checkpoint
from ledger.keys import Signer
from ledger.tiles import format_bundle, parse_bundle
from tests import second_verifier
from tests.forger import committed, force, operator_of, revealed, signed, submit
from tests.second_verifier import verify
from tests.world import World, before, start

GOLDEN = sorted((Path(__file__).parents[1] / "fixtures/golden").glob("*/league/public"))


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    return World(tmp_path_factory.mktemp("played")).play("amy", "bob")


@pytest.fixture
def copy(played, tmp_path):
    return Path(shutil.copytree(played.public, tmp_path / "public"))


def test_it_imports_nothing_of_ours():
    nodes = list(ast.walk(ast.parse(Path(second_verifier.__file__).read_text(encoding="utf-8"))))
    names = [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    packages = {name.split(".")[0] for name in names}
    assert packages - sys.stdlib_module_names == {"blake3", "cbor2", "cryptography"}


def test_it_accepts_a_played_league(played):
    assert verify(played.public).hex() == played.id


@pytest.mark.parametrize("folder", GOLDEN, ids=lambda folder: folder.parents[1].name)
def test_it_accepts_a_golden_league(folder):
    with read_league(folder) as ours:
        assert verify(folder) == ours.state.league.id


def test_after_a_rotation_only_the_new_key_will_do(world):
    old = operator_of(world)
    league.key_rotate(world.folder)
    assert verify(world.public).hex() == world.id
    force(world, signed(world, AnchorRecorded(size=1, method="timestamp", evidence=b"")), signers=[old])
    with pytest.raises(ValueError, match="key in force"):
        verify(world.public)


def test_it_reads_across_a_full_tile(world):
    earlier = (world.public / "checkpoint").read_bytes()
    world.enter("amy")
    with league.batch(world.folder) as writer:
        for number in range(270):
            decision = committed(world, "amy", number % 3 + 1, revision=number // 3 + 1)
            statements = (signed(world, decision, "amy"),)
            writer.append(Parcel(statements=statements, blobs=()), writer.now(before(1)))
    assert verify(world.public).hex() == world.id

    flip(world.public / "tile/1/000.p/1", 0)
    with pytest.raises(ValueError, match="a tile differs"):
        verify(world.public)

    # The partial tiles of the earlier checkpoint are gone, so it is read from the start of the full ones.
    (world.public / "checkpoint").write_bytes(earlier)
    assert not (world.public / "tile/0/000.p").exists()
    assert verify(world.public).hex() == world.id


def flip(path, place):
    data = bytearray(path.read_bytes())
    data[place] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("pattern", "complaint"),
    [
        ("tile/entries/000.p/{}", "a tile differs"),
        ("tile/0/000.p/{}", "a tile differs"),
        ("blobs/*/*", "a blob"),
    ],
)
def test_it_rejects_a_changed_file(played, copy, pattern, complaint):
    flip(min(copy.glob(pattern.format(played.size))), -1)
    with pytest.raises(ValueError, match=complaint):
        verify(copy)


def test_it_rejects_a_checkpoint_with_any_byte_changed(copy):
    for place in range((copy / "checkpoint").stat().st_size):
        flip(copy / "checkpoint", place)
        with pytest.raises((ValueError, OSError, InvalidSignature)):
            verify(copy)
        flip(copy / "checkpoint", place)


@pytest.mark.parametrize(
    ("change", "error", "complaint"),
    [
        ({"index": 0}, ValueError, "chain is broken"),
        ({"prev": bytes(32)}, ValueError, "chain is broken"),
        ({"time": 0}, ValueError, "runs backward"),
        ({"signature": Signer(bytes(32)).sign(b"")}, InvalidSignature, None),
    ],
)
def test_it_rejects_a_bad_record_under_a_good_checkpoint(played, copy, change, error, complaint):
    size, tree = played.size, merkle.Tree()
    records = parse_bundle((copy / f"tile/entries/000.p/{size}").read_bytes(), size)
    records[-1] = codec.encode(codec.decode(records[-1]) | change)
    for record in records:
        tree.add(merkle.leaf_hash(record))
    head = sign_checkpoint("example.org/test", size, merkle.root(tree.hashes, size), [operator_of(played)])
    (copy / f"tile/entries/000.p/{size}").write_bytes(format_bundle(records))
    (copy / f"tile/0/000.p/{size}").write_bytes(b"".join(tree.hashes(0, 0, size)))
    (copy / "checkpoint").write_bytes(head.note.encode())
    with pytest.raises(error, match=complaint):
        verify(copy)


def test_it_rejects_a_reveal_of_something_else(world):
    world.enter("amy")
    submit(world, committed(world, "amy", 1), "amy", at=before(1))
    force(world, signed(world, revealed("amy", 1, b"something else")), at=start(1))
    with pytest.raises(ValueError, match="opens no commitment"):
        verify(world.public)


def test_it_rejects_a_reveal_of_a_replaced_revision(world):
    world.enter("amy")
    submit(world, committed(world, "amy", 1), "amy", at=before(1))
    submit(world, committed(world, "amy", 1, b"second thoughts", revision=2), "amy", at=before(1))
    force(world, signed(world, revealed("amy", 1)), at=start(1))
    with pytest.raises(ValueError, match="opens no commitment"):
        verify(world.public)
