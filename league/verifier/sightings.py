"""When a mirror first saw each checkpoint, by its owner's clock. That makes the mirror her witness.

The file has a line for each checkpoint: the time in seconds since 1970, its size, and its root in base64.
It is no cache, since nothing can make it again, and it lies outside `public/`.
"""

import os
from pathlib import Path

from league.config.paths import Files, paths_of
from league.errors import BadInput, Corrupt, Unavailable
from league.protocol.values import counted, show_time
from league.reader.replay import Snapshot
from league.verifier.history import Contradicted
from ledger import merkle
from ledger.checkpoint import Checkpoint, parse_hash
from ledger.disk import write_atomic
from ledger.note import to_base64

SIGHTINGS = "first-seen.txt"

Sighting = tuple[int, int, bytes]
"""The time, the size and the root."""


def note_sighting(mirror: Path, checkpoint: Checkpoint, now: int) -> None:
    """The caller is the mirror's only follower, and has verified the checkpoint."""
    seen = read_sightings(mirror)
    if not any((size, root) == (checkpoint.size, checkpoint.root) for _, size, root in seen):
        lines = (
            f"{time} {size} {to_base64(root)}\n"
            for time, size, root in [*seen, (now, checkpoint.size, checkpoint.root)]
        )
        write_atomic(mirror / SIGHTINGS, "".join(lines).encode(), secret=True)


def read_sightings(mirror: Path) -> list[Sighting]:
    path = mirror / SIGHTINGS
    try:
        mode, lines = path.lstat().st_mode, path.read_bytes().splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise Unavailable(f"cannot read {path}: {error.strerror}. Run this as the mirror's owner.") from None
    # An operator could plant such a file in a repository that verifiers clone. Git cannot make it private.
    if os.name == "posix" and mode & 0o077:
        raise BadInput(
            f"{path} is not private, so it may have come from someone else. If your own `league follow` "
            "wrote it, run `chmod 600` on it. If not, delete it."
        )
    found = []
    for number, line in enumerate(lines, 1):
        try:
            time, size, root = line.decode().split()
            found.append((int(time), int(size), parse_hash(root)))
        except (ValueError, Corrupt):
            raise BadInput(
                f"{path} line {number} is damaged. Restore the file from a backup, or delete that line."
            ) from None
    return found


def mirrors_among(since: Files) -> dict[Path, list[Sighting]]:
    return {path: seen for path in paths_of(since) if (seen := read_sightings(path))}


def first_seen(log: Snapshot, mirrors: dict[Path, list[Sighting]]) -> dict[int, int]:
    """By size, the instant by which a mirror had it. The log must hold all that each mirror ever saw."""
    found: dict[int, int] = {}
    for path, seen in mirrors.items():
        for time, size, root in seen:
            if not 0 < size <= log.head.size or merkle.root(log.hashes, size) != root:
                raise Contradicted(
                    f"at {show_time(time)} your mirror {path} saw {counted(size, 'record')} that are not "
                    "the start of this log."
                )
            found[size] = min(time + 1, found.get(size, time + 1))
    return found
