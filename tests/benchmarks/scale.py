"""A league of 1,000 entrants over 500 rounds, about a million records, and one of a tenth as many rounds.

    python -m tests.benchmarks.scale [ROUNDS]

Every figure is a whole `league` command in a process of its own, beside a floor or a peer from the same run.
The floor is as many bare Ed25519 checks as the log has signatures, spread over all cores. Reveals are not
signed, so one check for each record is a looser floor, and is shown too.
It exits with 1 if a target is missed. It takes over an hour on two cores, and about 5 GB of disk.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event
from nacl.bindings import crypto_sign_open
from nacl.signing import SigningKey

from league.store.access import read_league
from tests.benchmarks.crowd import Crowd

ENTRANTS = 1_000
FLOOR_TIMES, TENFOLD_TIMES, MEMORY_GB, COMMIT_TIMES = 3, 11, 1, 2
_LEAGUE = Path(sys.executable).parent / "league"
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def league(*arguments):
    """A small process starts the command, since a child's peak memory counts its parent's."""
    began = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", _PEAK, _LEAGUE, *map(str, arguments)])
    return Cost(time.perf_counter() - began, int(peak) / (1e9 if sys.platform == "darwin" else 1e9 / 1024))


def bare_checks(count):
    key = SigningKey(bytes(32))
    signed, public = bytes(key.sign(bytes(400))), bytes(key.verify_key)
    for _ in range(count):
        crypto_sign_open(signed, public)


def floor(count):
    cores = os.cpu_count()
    with ProcessPoolExecutor(cores) as pool:
        began = time.perf_counter()
        list(pool.map(bare_checks, [count // cores] * cores))
        return time.perf_counter() - began


class Account(Aggregate):
    @event("Decided")
    def decide(self, number, weights):
        self.last = number, weights


def peers_replay(events, folder):
    """`eventsourcing` rebuilds as many aggregates from as many events. It checks no hash or rule."""
    env = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(folder / "peer.sqlite")}
    application, ids = Application(env=env), []
    for _ in range(ENTRANTS):
        account = Account()
        for number in range(events // ENTRANTS - 1):
            account.decide(number, [0.1] * 10)
        application.save(account)
        ids.append(account.id)
    began = time.perf_counter()
    for each in ids:
        application.repository.get(each)
    return time.perf_counter() - began


def build(folder, rounds, entrants=ENTRANTS):
    """All but the last three rounds."""
    crowd = Crowd(folder / "league", entrants, rounds)
    for first in range(1, rounds - 2, 25):
        crowd.play(range(first, min(first + 25, rounds - 2)))
    return crowd


def commit(crowd):
    """The best of five."""
    root, costs = crowd.folder.parent, []
    key = crowd.key_file(root / "entrant.key")
    for attempt in range(1, 6):
        (root / "weights.csv").write_text(f"asset,weight\nUSD,0.{attempt}\n")
        costs.append(league("commit", "decision", crowd.folder, root / "weights.csv", "--key", key).seconds)
    return min(costs)


def measure(crowd, rounds):
    """Plays the last three rounds, with the commands that an operator and a mirror would run."""
    folder, mirror, found = crowd.folder, crowd.folder.parent / "mirror", {}
    league("publish", folder)
    league("follow", folder / "public", mirror)
    crowd.play([rounds - 2], boards=False)
    found["publish"] = league("publish", folder).seconds
    found["follow"] = league("follow", folder / "public", mirror).seconds
    found["commit"] = commit(crowd)
    crowd.play([rounds - 1])
    crowd.play([rounds], last=True, boards=False)
    league("reveal", "decision", folder, "--key", folder.parent / "entrant.key")
    league("publish", folder)
    with read_league(folder) as log:
        assert log.archive.board(log.state.season("crowd")[0].board.digest).final
        found["records"] = log.head.size
    found["signatures"] = found["records"] - ENTRANTS * rounds - 1
    return found | verify(folder, found["signatures"], found["records"])


def verify(folder, signatures, records):
    """Medians of three, taken in turns with the floor, since a shared machine's speed drifts."""
    runs = [(*league("verify", folder / "public"), floor(signatures)) for _ in range(3)]
    seconds, memory, least = map(statistics.median, zip(*runs, strict=True))
    return {
        "verify": seconds,
        "memory": memory,
        "floor": least,
        "loose floor": least * records / signatures,
        "peer": peers_replay(records, folder.parent),
    }


def report(tenth, whole, smallest_commit):
    print(f"{'':38}{tenth['records']:>12,}{whole['records']:>12,}  records")
    for label, key in [
        ("verify, seconds", "verify"),
        ("  a bare check for each signature", "floor"),
        ("  a bare check for each record", "loose floor"),
        ("  eventsourcing's replay", "peer"),
        ("  peak memory, GB", "memory"),
        ("commit decision, seconds", "commit"),
        ("publish one more round, seconds", "publish"),
        ("follow one more round, seconds", "follow"),
    ]:
        print(f"{label:38}{tenth[key]:12.2f}{whole[key]:12.2f}")
    targets = [
        ("verify / its floor", whole["verify"] / whole["floor"], FLOOR_TIMES),
        ("  at a tenth", tenth["verify"] / tenth["floor"], FLOOR_TIMES),
        ("verify / a check for each record", whole["verify"] / whole["loose floor"], FLOOR_TIMES),
        ("  at a tenth", tenth["verify"] / tenth["loose floor"], FLOOR_TIMES),
        ("verify / verify at a tenth", whole["verify"] / tenth["verify"], TENFOLD_TIMES),
        ("verify's memory, GB", whole["memory"], MEMORY_GB),
        ("commit / commit at 1,000 records", whole["commit"] / smallest_commit, COMMIT_TIMES),
        ("publish / publish at a tenth", whole["publish"] / tenth["publish"], COMMIT_TIMES),
        ("follow / follow at a tenth", whole["follow"] / tenth["follow"], COMMIT_TIMES),
    ]
    for label, value, most in targets:
        print(f"{label:38}{value:12.2f}  at most {most}: {'met' if value <= most else 'MISSED'}")
    return any(value > most for _, value, most in targets)


def main(rounds):
    found = []
    for count in (rounds // 10, rounds):
        with tempfile.TemporaryDirectory() as folder:
            found.append(measure(build(Path(folder), count), count))
    with tempfile.TemporaryDirectory() as folder:
        return report(*found, commit(build(Path(folder), 50, entrants=10)))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 500))
