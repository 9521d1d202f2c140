"""A published folder from a stranger gets a quick answer, under caps on memory and time."""

import json
import os
import shutil
import subprocess
import sys

import pytest

import league
from league.errors import Corrupt
from league.protocol.events import SeasonOpened
from league.store.access import read_league
from ledger import merkle
from ledger.checkpoint import parse_checkpoint, sign_checkpoint
from ledger.hashing import blob_digest
from tests.forger import force, operator_of, ruling, signed
from tests.world import World

resource = pytest.importorskip("resource")
LEAGUE = "import sys; from cli.main import main; sys.exit(main())"
BUNDLE = "tile/entries/000.p/2"


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def verdict(public):
    command = [sys.executable, "-c", LEAGUE, "verify", public, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped, timeout=120)
    assert (done.returncode, done.stderr) == (1, "")
    return json.loads(done.stdout)["failure"]["reason"]


def resign(world, size=None, root=None):
    old = parse_checkpoint((world.public / "checkpoint").read_bytes())
    new = sign_checkpoint(
        old.origin, old.size if size is None else size, root or old.root, [operator_of(world)]
    )
    (world.public / "checkpoint").write_bytes(new.note.encode())


def the_blob(world):
    return next(path for path in (world.public / "blobs").rglob("*") if path.is_file())


@pytest.mark.parametrize("name", ["checkpoint", BUNDLE, "tile/0/000.p/2", "blob"])
def test_a_huge_file_is_not_read(world, name):
    os.truncate(the_blob(world) if name == "blob" else world.public / name, 2**36)
    assert "is larger than" in verdict(world.public)


def test_a_pipe_is_not_waited_for(world):
    (world.public / BUNDLE).unlink()
    os.mkfifo(world.public / BUNDLE)
    assert "not a plain file" in verdict(world.public)


def test_a_linked_folder_is_not_entered(world, tmp_path):
    (world.public / "blobs").symlink_to((world.public / "blobs").rename(tmp_path / "elsewhere"))
    assert "goes through a link" in verdict(world.public)


def test_a_size_without_end(world):
    resign(world, size=10**18 - 1)
    assert "is missing" in verdict(world.public)


def test_a_blob_that_expands_in_memory(world):
    """Each byte is an empty map, which takes 70 times as much once it is decoded."""
    blob = b"\x9a" + (2**25).to_bytes(4, "big") + b"\xa0" * 2**25
    force(world, signed(world, SeasonOpened(season="bomb", rules=blob_digest(blob))), blobs=[blob])
    assert "at most" in verdict(world.public)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"size": 0, "root": merkle.root(None, 0)}, "no records"), ({"root": bytes(32)}, "not the root")],
)
def test_a_well_signed_checkpoint_of_something_else(world, change, cause):
    resign(world, **change)
    assert cause in world.verify().failure.reason


def test_a_short_tile(world):
    os.truncate(world.public / "tile/0/000.p/2", 32)
    assert "exactly 2 hashes" in world.verify().failure.reason


def test_a_league_that_breaks_its_rules_is_not_shown(world):
    force(world, signed(world, ruling(act="disqualify", entry="nobody")))
    with pytest.raises(league.Refused, match="does not verify: record 2"):
        league.board(world.public)


def test_records_swapped_after_the_check_are_not_believed(world, tmp_path):
    (tmp_path / "other").mkdir()
    with read_league(world.public) as log:
        shutil.copy(World(tmp_path / "other").public / BUNDLE, world.public / BUNDLE)
        with pytest.raises(Corrupt, match="changed while"):
            log.record(1)
