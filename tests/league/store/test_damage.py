"""Damage to the store never reaches `public/`, and damage to `public/` is mended from the store."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import Mock

import pytest

import league
from league.server.write_queue import WriteQueue
from league.store.writer import Writer
from ledger.store import Damaged
from tests import faults
from tests.league.store.flips import RIGHT, Trials
from tests.world import World, before, files_of


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    return Trials(tmp_path_factory.mktemp("flips"))


def spoil(folder, script):
    with closing(sqlite3.connect(folder / "log.sqlite")) as db:
        triggers = db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall()
        db.executescript("".join(f"DROP TRIGGER {name};" for (name,) in triggers) + script)


def restore(world):
    return league.restore(world.public, world.folder / "private", world.folder)


@pytest.mark.parametrize("seed", range(16, 28))
def test_a_flipped_bit_never_reaches_public(trials, seed):
    assert trials.flip(seed) in RIGHT


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("DELETE FROM state WHERE instr(key, CAST('Slot' AS BLOB))", "rebuilt"),
        ("UPDATE hashes SET hash = zeroblob(32) WHERE number = 3", "rebuilt"),
        ("UPDATE records SET time = time + 999 WHERE number = (SELECT max(number) FROM records)", "rebuilt"),
        ("UPDATE blobs SET record = record + 1", "rebuilt"),
        ("DELETE FROM checksums WHERE name > x'73'", "rebuilt"),
        ("DROP TABLE checksums", "rebuilt"),
        ("DELETE FROM records WHERE number = 3", "refused, then restored"),
        ("DELETE FROM records WHERE number = (SELECT max(number) FROM records)", "refused, then restored"),
        ("DELETE FROM blobs WHERE record > 1", "refused, then restored"),
    ],
)
def test_a_row_that_is_gone_or_wrong_is_noticed(trials, script, outcome):
    trials.reset()
    spoil(trials.world.folder, script)
    assert trials.judge(trials.store.read_bytes(), "tick") == outcome


def test_a_row_that_comes_back_from_the_past_is_noticed_and_reported(world):
    world.enter("ada")
    world.commit("ada", 1)
    shutil.copy(world.folder / "log.sqlite", world.root / "old.sqlite")
    world.commit("ada", 1, {"AAA": 1})
    spoil(
        world.folder, f"ATTACH '{world.root}/old.sqlite' AS old; REPLACE INTO state SELECT * FROM old.state"
    )
    outcome = world.commit("ada", 1, {"BBB": 1})
    assert (outcome.revision, "was rebuilt" in outcome.warnings[-1], world.verify().ok) == (3, True, True)
    assert not world.commit("ada", 2).warnings


def test_a_statement_that_the_index_has_lost_is_not_taken_twice(world):
    world.enter("ada")
    league.commit_decision(world.public, {"AAA": 1}, key=world.key("ada"), out=world.root / "p", at=before(1))
    league.accept(world.folder, world.root / "p", at=before(1))
    spoil(world.folder, "UPDATE records SET statement = randomblob(32)")
    (answer,) = league.accept(world.folder, world.root / "p", at=before(1)).files
    assert (answer.status, answer.new) == ("accepted", False)


@pytest.mark.parametrize("undone", ["nothing", "inner", "all"])
def test_a_rebuild_in_the_middle_of_a_batch_keeps_it_all_or_nothing(world, undone):
    world.enter("ada")
    size = world.size
    spoil(world.folder, "DELETE FROM state WHERE instr(key, CAST('ada' AS BLOB))")
    with suppress(KeyError), league.batch(world.folder) as writer:
        league.commit_strategy(writer, world.notes, key=world.key("bob"))
        with writer.undoing(undone == "inner"):
            league.commit_strategy(writer, world.notes, key=world.key("cy"))
            outcome = league.commit_decision(writer, {"AAA": 1}, key=world.key("ada"), at=before(1))
            assert "was rebuilt" in outcome.warnings[-1]
        if undone == "all":
            raise KeyError
    assert world.size == world.verify().size == size + {"nothing": 5, "inner": 2, "all": 0}[undone]


def test_damage_that_a_caller_swallows_still_undoes_the_batch(world):
    size = world.size
    spoil(world.folder, "UPDATE blobs SET data = x'00'")

    def carry_on():
        with league.batch(world.folder) as writer:
            league.invite(writer, league.key_show(key=world.key("ada")).details["card"])
            with suppress(Damaged):
                writer.log.blob(*writer.log.digests(0, size))

    with pytest.raises(Damaged):
        carry_on()
    assert world.size == size


def test_a_reader_that_rebuilt_the_cache_sees_later_records(world):
    spoil(world.folder, "DROP TABLE checksums")
    with closing(Writer(world.folder)) as reader:
        size = reader.log.head().size
        world.enter("ada")
        assert reader.log.head().size == size + 2


def test_an_empty_store_is_called_empty_and_can_be_restored(world):
    (world.folder / "log.sqlite").write_bytes(b"")
    with pytest.raises(league.BadInput, match=r"is empty\. Rebuild it with `league restore"):
        world.enter("ada")
    restore(world)
    assert world.enter("ada").receipt


@pytest.mark.parametrize("harm", ["delete", "flip"])
def test_each_file_of_the_log_and_the_site_is_mended_and_reported(tmp_path, harm):
    world = World(tmp_path).play("ada", rounds=1)
    whole = files_of(world.public)
    for path, data in whole.items():
        is_old = path.parent.suffix == ".p" and path.name != str(world.size)
        if path.name.startswith(".") if harm == "flip" else is_old:
            continue
        file, stat = world.public / path, (world.public / path).stat()
        if harm == "delete":
            file.unlink()
        else:
            file.write_bytes(data[:30] + bytes([data[30] ^ 1]) + data[31:])
            os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
        said = [each for step in league.tick(world.folder).steps for each in step.warnings]
        assert files_of(world.public) == whole, path
        assert path.name == "site.json" or path.as_posix() in said[0]
    assert not league.publish(world.folder).warnings


def test_a_file_that_spoils_untouched_is_found_by_the_first_check_of_a_day(world, monkeypatch):
    blob = next(world.public.glob("blobs/*/*"))
    now = (int(blob.stat().st_mtime) // 86_400 + 1) * 86_400 + 60
    monkeypatch.setattr("time.time", lambda: now)
    league.publish(world.folder)
    blob.write_bytes(b"spoilt")  # Its times are those of the day before.
    assert not league.publish(world.folder).warnings
    now += 86_400
    assert blob.name in league.publish(world.folder).warnings[0]


@pytest.mark.parametrize("lost", ["tile", "blobs", "checkpoint", "."])
def test_restore_mends_public_from_a_store_that_is_whole(world, lost):
    world.enter("ada")
    (world.public / lost).rename(world.root / "lost")
    assert "store was whole" in restore(world).message
    assert world.verify().size == world.size


def test_a_lost_checkpoint_does_not_let_a_stale_store_write_over_newer_tiles(world):
    shutil.copytree(world.folder, stale := world.root / "stale", ignore=shutil.ignore_patterns("public"))
    world.enter("ada")
    shutil.copytree(world.public, stale / "public", ignore=shutil.ignore_patterns("checkpoint"))
    with pytest.raises(league.Refused, match="would fork"):
        league.publish(stale)


@pytest.fixture
def open_to_all():
    with TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@faults.needs_fork
@pytest.mark.parametrize("state", ["closed", "older", "in use", "copied in use"])
def test_a_read_only_folder_can_be_read(world, state, open_to_all):
    with closing(Writer(world.folder)) as other:
        if "in use" not in state:
            other.close()
        world.play("ada", rounds=1)
        if state == "older":
            spoil(world.folder, "DROP TABLE checksums")
        (out := open_to_all / "out").mkdir()
        folder = shutil.copytree(world.folder, open_to_all / "kept")
    if state == "copied in use":
        (folder / "log.sqlite-shm").unlink()

    def read(place):
        league.export(place, csv=out / place.name)
        assert league.status(place).duties
        assert league.board(place, live=True).rows
        assert league.verify(place).size == len(list(league.log(place))) > 5

    def read_without_rights():
        if not os.geteuid():
            os.setuid(65_534)
        read(folder)
        with pytest.raises(league.Unavailable, match="read-only"):
            league.publish(folder)

    read(world.folder)  # It imports all that is needed, while that is allowed.
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o555)
    out.chmod(0o777)
    assert faults.finish(faults.start(read_without_rights)) == 0


def test_a_failing_store_is_not_blamed_on_the_parcel_that_met_it(world, monkeypatch):
    monkeypatch.setattr(Writer, "append", Mock(side_effect=league.Unavailable("the disk is full.")))
    queue = WriteQueue(world.folder)
    done = queue.catch_up()
    queue.stop()
    queue.run()
    assert isinstance(done.exception(), league.Unavailable)
