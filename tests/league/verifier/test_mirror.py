import shutil

import pytest

import league
from league.protocol.events import AnchorRecorded
from league.store.access import writing_to
from league.store.database import Database
from league.verifier.mirror import CACHE, _only_follower
from league.verifier.sightings import SIGHTINGS
from ledger import merkle
from ledger.checkpoint import sign_checkpoint
from ledger.store import Admission
from tests.forger import operator_of
from tests.services.loopback import serving
from tests.world import World, before, files_of


@pytest.fixture
def mirror(world):
    world.enter("ada")
    league.follow(world.public, world.root / "mirror", league_id=world.id)
    return world.root / "mirror"


def pad(folder, count, size=1):
    with writing_to(folder, None) as (writer, now):
        for _ in range(count):
            writer.record(AnchorRecorded(size=size, method="timestamp", evidence=b""), now)


def refused(source, mirror, reason):
    held = files_of(mirror / "public")
    with pytest.raises(league.Refused, match=reason):
        league.follow(source, mirror)
    assert files_of(mirror / "public") == held


def test_a_mirror_follows_a_season_and_outlives_its_operator(world, mirror, cli):
    world.play("bob")
    league.key_rotate(world.folder)
    ran = cli("follow", world.public, mirror, "--json")
    assert (ran.json["size"], ran.json["new"]) == (world.size, world.size - 4)
    assert not league.follow(world.public, mirror).changed
    board = league.board(world.public)
    shutil.rmtree(world.folder)
    assert league.verify(mirror, league_id=world.id).ok
    assert league.board(mirror / "public") == board


def test_only_what_is_new_is_fetched(world, mirror):
    pad(world.folder, 520)
    league.follow(world.public, mirror)
    asked = []

    def host(path, _):
        asked.append(path)
        file = world.public / path[1:]
        return (200, file.read_bytes()) if file.is_file() else (404, b"")

    with serving(host) as url:
        world.commit("ada", 1)
        assert league.follow(url, mirror).details["new"] == 1
    assert set(asked) == {"/checkpoint", "/tile/1/000.p/2", "/tile/0/002.p/13", "/tile/entries/002.p/13"}
    assert league.verify(mirror).size == world.size


@pytest.mark.parametrize("grown", [1, 2, 4])
def test_a_fork_of_any_length_raises_the_alarm_with_a_proof(world, mirror, grown):
    twin = shutil.copytree(world.folder, world.root / "twin")
    pad(world.folder, 2)
    league.follow(world.public, mirror)
    pad(twin, grown, size=2)
    refused(twin, mirror, "forked")
    (proof,) = mirror.glob("fork-*.json")
    assert league.check_fork(proof).league_id == world.id


def test_a_fork_by_a_retired_key_is_proved(world, mirror):
    twin = shutil.copytree(world.folder, world.root / "twin")
    league.key_rotate(world.folder, compromised_after=3)
    league.follow(world.public, mirror)
    pad(twin, 2)
    refused(twin, mirror, "reported stolen")


def test_a_rollback_and_another_league_are_refused(world, mirror):
    old = shutil.copytree(world.public, world.root / "old")
    world.commit("ada", 1)
    league.follow(world.public, mirror)
    refused(old, mirror, "rolled back")
    (world.root / "other").mkdir()
    refused(World(world.root / "other").public, mirror, "not the one")


def test_no_damaged_file_gets_in_and_the_mirror_carries_on(world, mirror):
    world.play("bob")
    size, held = world.size, files_of(mirror / "public")
    blobs = [path for path in files_of(world.public) if path.parts[0] == "blobs" and path not in held]
    for name in ("checkpoint", f"tile/0/000.p/{size}", f"tile/entries/000.p/{size}", *blobs):
        good = (world.public / name).read_bytes()
        (world.public / name).write_bytes(good[:-8] + (b"B" if good[-8:-7] == b"A" else b"A") + good[-7:])
        refused(world.public, mirror, "does not verify")
        (world.public / name).write_bytes(good)
    assert league.follow(world.public, mirror).details["size"] == size


def test_a_record_that_breaks_the_rules_is_not_mirrored(world, mirror, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Database, "admit", lambda *_: Admission({}, {}))
        pad(world.folder, 1, size=99)
    refused(world.public, mirror, "record 4: an anchor is over an earlier")


@pytest.mark.parametrize("cache", ["lost", "damaged", "old"])
def test_the_cache_is_rebuilt_from_what_is_held(world, mirror, cache):
    twin, old = shutil.copytree(world.folder, world.root / "twin"), (mirror / CACHE).read_bytes()
    world.commit("ada", 1)
    league.follow(world.public, mirror)
    (mirror / CACHE).unlink()
    if cache != "lost":
        (mirror / CACHE).write_bytes(old if cache == "old" else b"not a database" * 100)
    pad(twin, 1)
    refused(twin, mirror, "forked")
    world.commit("ada", 2, at=before(2))
    assert league.follow(world.public, mirror).details["new"] == 1


def test_a_mirror_put_back_from_a_backup_catches_up_whatever_its_cache_holds(world, mirror):
    backup = shutil.copytree(mirror / "public", world.root / "backup")
    world.commit("ada", 1)
    league.follow(world.public, mirror)
    shutil.rmtree(mirror / "public")
    shutil.copytree(backup, mirror / "public")
    assert league.follow(world.public, mirror).details["new"] == 1
    assert league.verify(mirror).size == world.size


def test_an_empty_log_is_not_mirrored(world):
    empty = sign_checkpoint("example.org/test", 0, merkle.root(merkle.Tree().hashes, 0), [operator_of(world)])
    (world.public / "checkpoint").write_bytes(empty.note.encode())
    refused(world.public, world.root / "mirror", "names no records")


def test_a_folder_with_other_things_in_it_is_left_alone(world):
    for folder in (world.folder, world.public, world.root, world.notes):
        with pytest.raises(league.BadInput, match="a folder of its own"):
            league.follow(world.public, folder)
    with pytest.raises(league.Refused, match="not the one"):
        league.follow(world.public, world.root / "new", league_id="0" * 64)
    assert not (world.root / "new/public").exists()


def test_a_mirror_has_one_follower_at_a_time(world, mirror):
    with _only_follower(mirror), pytest.raises(league.Unavailable, match="another `league follow`"):
        league.follow(world.public, mirror)


def test_sightings_that_cannot_be_read_are_not_taken_for_none(world, mirror):
    (mirror / SIGHTINGS).unlink()
    (mirror / SIGHTINGS).mkdir()
    with pytest.raises(league.Unavailable, match="Run this as the mirror's owner"):
        world.verify(since=mirror)
