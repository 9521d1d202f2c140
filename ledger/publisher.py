"""Writes the store out as static files: only what is new, and the checkpoint last.

The caller holds the lock that makes it the only publisher.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ledger import merkle
from ledger.checkpoint import Checkpoint, sign_checkpoint
from ledger.disk import sync_folder, write_atomic
from ledger.errors import Refused
from ledger.keys import Signer
from ledger.published import read_checkpoint
from ledger.sources import Folder
from ledger.store import Store
from ledger.tiles import CHECKPOINT, blob_path, format_bundle, tiles

LOG_FOLDERS = ("tile", "blobs")
_FOR_GIT_HOSTS = {".gitattributes": b"* -text\n", ".nojekyll": b""}


def published_checkpoint(store: Store, folder: Path) -> Checkpoint | None:
    """What `folder` shows now. It must be this store's past, or else publishing would fork the log."""
    if not (folder / CHECKPOINT).exists():
        return None
    old = read_checkpoint(Folder(folder))
    check_past(store, old, folder)
    return old


def check_past(store: Store, shown: Checkpoint, place: Path) -> None:
    if not store.starts_with(shown.size, shown.root):
        raise Refused(
            f"{place} shows {shown.size} records that are not the start of this store's {store.head().size}, "
            "so writing would fork the log. Rebuild the store from the published copy with `league restore`."
        )


def publish_log(store: Store, folder: Path, origin: str, signers: Sequence[Signer]) -> Checkpoint:
    size = store.head().size
    checkpoint = sign_checkpoint(origin, size, merkle.root(store.hashes, size), signers)
    write_log(store, folder, checkpoint)
    return checkpoint


def write_log(store: Store, folder: Path, new: Checkpoint) -> None:
    """Bring `folder` up to a checkpoint of this store."""
    old, size = published_checkpoint(store, folder), new.size
    if new == old:
        return

    def write(path: str, data: bytes) -> None:
        write_atomic(folder / path, data, scratch=folder.parent)

    since = old.size if old else 0
    if not old:
        for name, data in _FOR_GIT_HOSTS.items():
            write(name, data)
    for digest, data in store.blobs(since, size):
        write(blob_path(digest), data)
    for tile in tiles(size, since):
        write(tile.path, b"".join(store.hashes(tile.level, tile.start, tile.stop)))
        if tile.level == 0:
            write(tile.bundle_path, format_bundle(store.records(tile.start, tile.stop)))
    write(CHECKPOINT, new.note.encode())
    drop_partial_tiles(folder, size, since)


def drop_partial_tiles(folder: Path, size: int, since: int) -> None:
    """Remove the partial tiles that full ones have replaced. A reader falls back on the full tile."""
    for tile in tiles(size, since):
        if tile == tile.full:
            for path in (tile.path, tile.bundle_path) if tile.level == 0 else (tile.path,):
                shutil.rmtree(folder / f"{path}.p", ignore_errors=True)


def drop_unfinished(store: Store, folder: Path) -> int:
    """Remove the tiles and blobs that a killed publisher wrote for records which this store does not have.

    Other records will take those indexes, and the old files would contradict them. Gives how many there were.
    """
    wanted = set()
    for tile in tiles(store.head().size):
        for earlier in (tile._replace(width=width) for width in range(1, tile.width + 1)):
            wanted |= {earlier.path, earlier.bundle_path}
    wanted |= set(map(blob_path, store.digests()))
    files = [path for part in LOG_FOLDERS for path in (folder / part).rglob("*") if not path.is_dir()]
    strays = [path for path in files if path.relative_to(folder).as_posix() not in wanted]
    for path in strays:
        path.unlink()
        sync_folder(path.parent)
    return len(strays)
