"""Makes the golden league of a version of the rules, and its vectors. It is run once, when they are frozen.

    python -m tests.golden.make VERSION

What it wrote must then verify for ever, so it refuses to write over it.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import league
from tests.golden import league_1, league_2
from tests.golden.kit import PASSPHRASE
from tests.golden.vectors import NextRecord
from tests.outside import ROOT
from tests.services.authority import timestamp_authority
from tests.services.settings import anchor_at, log_key, trust, use_services
from tests.services.witness import witness_double
from tests.world import World, write_prices

STORIES = {"1": league_1, "2": league_2}
_NOT_KEPT = shutil.ignore_patterns(
    ".gitignore", "*.lock", "settings.toml", "anchored.json", "cache", "notes.md", "app.html"
)


def drop_old_partial_tiles(public):
    for folder in public.glob("tile/**/*.p"):
        for file in sorted(folder.iterdir(), key=lambda each: int(each.name))[:-1]:
            file.unlink()


def make(version, root=ROOT):
    story, golden = STORIES[version], root / "fixtures/golden" / version
    if golden.exists():
        sys.exit(f"{golden} is frozen. A new version gets a new folder beside it.")
    with (
        tempfile.TemporaryDirectory() as scratch,
        witness_double() as witness,
        timestamp_authority() as authority,
        league.passphrase(PASSPHRASE),
    ):
        world = World(Path(scratch), season=story.SPRING)
        world.prices["DDD"] = {day: round(10_000 / price, 4) for day, price in world.prices["AAA"].items()}
        first_key, receipts = log_key(world.folder), f"{scratch}/receipts/"
        use_services(world.folder, [witness], [authority])
        story.enter(world, receipts)
        shutil.copy(world.public / "checkpoint", world.root / "early.checkpoint")
        story.play(world, lambda when: anchor_at(world.folder, when, witness, authority), receipts)

        write_prices(world.root / "prices.csv", world.prices)
        shutil.copy(authority.root_file, world.root / "authority.pem")
        policy = trust(world.root / "test.policy", [witness])
        policy.write_text("#@ timestamp-roots file authority.pem\n" + policy.read_text())
        drop_old_partial_tiles(world.public)
        for name, vectors in story.vectors(NextRecord(world)).items():
            (world.root / name).write_text(json.dumps(vectors, indent=1) + "\n")
        shutil.copytree(world.root, golden, ignore=_NOT_KEPT)
        identity = {"origin": first_key.name, "league_id": world.id, "size": world.size}
        identity["verifier_keys"] = [str(first_key), str(log_key(world.folder))]
        (root / f"keys/golden-{version}.json").write_text(json.dumps(identity, indent=2) + "\n")


if __name__ == "__main__":
    make(sys.argv[1])
