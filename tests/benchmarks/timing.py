"""What judging timing adds to `verify`, and what `follow` costs for one new record, as the log grows."""

import tempfile
import time
from pathlib import Path

import league
from league.config.keys import read_keys
from tests.services.settings import anchor_at, trust, use_services
from tests.services.witness import witness_double
from tests.world import World, before, deadline, season_file

ENTRIES = 100


def cpu_seconds(call, *arguments, **options):
    began = time.process_time()
    call(*arguments, **options)
    return time.process_time() - began


def measure(root, rounds, witness):
    world = World(root, season=season_file(rounds + 1))
    use_services(world.folder, [witness])
    names = [f"entry{number}" for number in range(ENTRIES)]
    world.enter(*names)
    keys = [read_keys(world.key(name)) for name in names]
    for number in range(1, rounds + 1):
        with league.batch(world.folder) as writer:
            for key in keys:
                league.commit_decision(writer, {"AAA": 1}, key=key, round=number, at=before(number))
        anchor_at(world.folder, deadline(number), witness)
    policy = trust(root / "policy", [witness])
    plain, timed = zip(
        *[(cpu_seconds(world.verify), cpu_seconds(world.verify, policy=policy)) for _ in range(3)],
        strict=True,
    )
    league.follow(world.public, root / "mirror")
    world.commit(names[0], rounds + 1)
    follow = cpu_seconds(league.follow, world.public, root / "mirror")
    print(
        f"{world.size:>7,} records: verify {min(plain):.2f} s; with --policy "
        f"{min(timed) / min(plain):.2f} times that; follow one new record {follow * 1000:.0f} ms"
    )


def main():
    for rounds in (20, 200):
        with tempfile.TemporaryDirectory() as root, witness_double() as witness:
            measure(Path(root), rounds, witness)


if __name__ == "__main__":
    main()
