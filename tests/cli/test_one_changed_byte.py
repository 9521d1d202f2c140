"""Any change to a published log makes `verify` exit 1 and say where."""

import random
from contextlib import contextmanager

import pytest

import league
from tests.world import World


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """Ends in a handover, so that its checkpoint has two signatures."""
    world = World(tmp_path_factory.mktemp("small"))
    world.enter("ada")
    world.commit("ada", 1)
    world.release(1)
    world.reveal("ada")
    league.reveal_strategy(world.folder, world.notes, key=world.key("ada"))
    league.publish(world.folder)
    league.key_rotate(world.folder)
    return world


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Has a full tile, and one above it."""
    world = World(tmp_path_factory.mktemp("large"))
    world.enter("ada")
    with league.batch(world.folder) as writer:
        for step in range(260):
            league.commit_decision(writer, {"AAA": step / 1000}, key=world.key("ada"), round=step % 4 + 1)
    return world


@contextmanager
def replaced(path, data):
    original = path.read_bytes()
    path.unlink()
    try:
        if data is not None:
            path.write_bytes(data)
        yield
    finally:
        path.unlink(missing_ok=True)
        path.write_bytes(original)


def flipped(data, at, bit=1):
    return data[:at] + bytes([data[at] ^ bit]) + data[at + 1 :]


def log_files(world):
    return sorted(
        path for part in ("tile", "blobs") for path in (world.public / part).rglob("*") if path.is_file()
    )


def test_every_byte_of_the_checkpoint_matters(small):
    path = small.public / "checkpoint"
    data = path.read_bytes()
    for at in range(len(data)):
        with replaced(path, flipped(data, at)):
            failure = small.verify().failure
        assert failure, f"byte {at}"
        assert "checkpoint" in failure.reason


@pytest.mark.parametrize("size", ["small", "large"])
def test_every_tile_and_blob_matters_and_is_named(size, request, cli):
    world, draw = request.getfixturevalue(size), random.Random(1)
    for path in log_files(world):
        data, name = path.read_bytes(), path.relative_to(world.public).as_posix()
        for changed in (flipped(data, draw.randrange(len(data))), flipped(data, len(data) - 1), data + b"\0"):
            with replaced(path, changed):
                ran = cli("verify", world.public, "--json")
            assert (ran.status, ran.json["ok"], ran.json["checks"]["log"]) == (1, False, "fail"), name
            assert name in ran.json["failure"]["reason"]
    assert cli("verify", world.public).status == 0


def test_a_changed_record_is_named_by_its_index(small):
    path = small.public / f"tile/entries/000.p/{small.size}"
    with replaced(path, path.read_bytes().replace(b"decision-committed", b"decision-commixted")):
        assert small.verify().failure.index == 4


@pytest.mark.parametrize("name", ["checkpoint", "tile/0/000", "tile/1/000.p/1", "tile/entries/001.p/8"])
def test_a_missing_file_is_named(large, name):
    with replaced(large.public / name, None):
        assert f"{name} is missing" in large.verify().failure.reason


def test_a_link_is_not_followed(small, tmp_path):
    path = log_files(small)[0]
    (tmp_path / "outside").write_bytes(path.read_bytes())
    with replaced(path, None):
        path.symlink_to(tmp_path / "outside")
        assert "link" in small.verify().failure.reason


def test_another_league_fails_a_pinned_id_and_passes_none(small, large, cli):
    for place, more in ((small.public, ["--id", large.id]), (f"{small.public}#id={large.id}", [])):
        ran = cli("verify", place, *more, "--json")
        assert (ran.status, ran.json["checks"]["identity"]) == (1, "fail")
    ran = cli("verify", small.public, "--json")
    assert (ran.status, ran.json["checks"]["identity"]) == (0, "unpinned")


def test_a_board_is_not_shown_from_a_league_that_fails(small, cli):
    path = log_files(small)[0]
    with replaced(path, flipped(path.read_bytes(), 0)):
        ran = cli("board", small.public)
    assert (ran.status, ran.out) == (1, "")
    assert "does not verify" in ran.err
