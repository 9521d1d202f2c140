"""Reads a published log, and checks every byte that it reads against the chain and the tree."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ledger import merkle
from ledger.checkpoint import Checkpoint, parse_checkpoint
from ledger.errors import Corrupt
from ledger.hashing import blob_digest
from ledger.limits import MAX_BLOB_BYTES, MAX_NOTE_BYTES, MAX_RECORD_BYTES
from ledger.merkle import HASH_BYTES, WIDTH, Tree
from ledger.parallel_checks import Fault, checked_ahead
from ledger.records import Head, Record, check_bytes, check_link, parse_record
from ledger.sources import Source, is_page
from ledger.tiles import CHECKPOINT, Tile, blob_path, format_bundle, level_tiles, parse_bundle, tiles


def read_checkpoint(source: Source) -> Checkpoint:
    raw = source.read(CHECKPOINT, MAX_NOTE_BYTES)
    if raw is None:
        raise Corrupt(f"{CHECKPOINT} is missing")
    try:
        return parse_checkpoint(raw)
    except Corrupt as error:
        raise Corrupt(f"{CHECKPOINT}: {error}") from None


def read_blob(source: Source, digest: bytes) -> bytes:
    path = blob_path(digest)
    data = source.read(path, MAX_BLOB_BYTES)
    if data is not None and blob_digest(data) == digest:
        return data
    if data is None or is_page(data):
        raise Corrupt(f"{path} is missing")
    raise Corrupt(f"{path} does not have the hash that names it")


def read_records(source: Source, size: int, tree: Tree, head: Head = Head()) -> Iterator[Record]:
    """The records from `head` up to `size`, each linked to the last and added to `tree`."""
    since = head.size
    batches = (_read_batch(source, tile, since) for tile in level_tiles(0, size, since))
    for batch, fault in checked_ahead(batches, size - since, _first_fault):
        for index, (raw, leaf) in enumerate(zip(batch.records, batch.leaves, strict=True), batch.start):
            try:
                if fault and fault[0] == index - batch.start:
                    raise Corrupt(fault[1])
                record = parse_record(raw)
                head = check_link(head, record)
            except Corrupt as error:
                raise Corrupt(f"{batch.path}: {error}", index) from None
            tree.add(leaf)
            yield record


class _Batch(NamedTuple):
    tile: Tile
    path: str
    start: int
    records: list[bytes]
    leaves: list[bytes]


def _read_batch(source: Source, tile: Tile, since: int) -> _Batch:
    (path, records), known = read_bundle(source, tile), max(since - tile.start, 0)
    return _Batch(tile, path, tile.start + known, records[known:], read_tile(source, tile)[known:])


def _first_fault(batch: _Batch) -> Fault | None:
    """The checks that need no other record, and so can run on another core."""
    for place, (raw, leaf) in enumerate(zip(batch.records, batch.leaves, strict=True)):
        try:
            if merkle.leaf_hash(raw) != leaf:
                raise Corrupt(f"it does not have the hash that {batch.tile.path} gives it")
            check_bytes(raw)
        except Corrupt as error:
            return place, str(error)
    return None


def check_tree(source: Source, checkpoint: Checkpoint, tree: Tree, since: int = 0) -> None:
    """Check the root, and the tiles above the leaves, against the tree that the records made."""
    if merkle.root(tree.hashes, checkpoint.size) != checkpoint.root:
        raise Corrupt(f"{CHECKPOINT}: its root is not the root of the {checkpoint.size} records")
    for tile in tiles(checkpoint.size, since):
        hashes = tree.hashes(tile.level, tile.start, tile.stop)
        if tile.level > 0 and read_tile(source, tile) != hashes:
            raise Corrupt(f"{tile.path} does not hold the hashes of the records below it")
        _check_earlier(source, tile, hashes)


def read_tile(source: Source, tile: Tile) -> list[bytes]:
    for found in _holders(source, tile):
        if (data := source.read(found.path, found.width * HASH_BYTES)) is not None:
            if len(data) != found.width * HASH_BYTES:
                raise Corrupt(f"{found.path} does not hold exactly {found.width} hashes")
            return merkle.split_hashes(data)[: tile.width]
    raise _missing(tile.path)


def read_bundle(source: Source, tile: Tile) -> tuple[str, list[bytes]]:
    """The records under a tile, unchecked, and the path that they came from."""
    for found in _holders(source, tile):
        if (data := source.read(found.bundle_path, found.width * (MAX_RECORD_BYTES + 2))) is not None:
            try:
                return found.bundle_path, parse_bundle(data, found.width)[: tile.width]
            except Corrupt as error:
                raise Corrupt(f"{found.bundle_path}: {error}") from None
    raise _missing(tile.bundle_path)


def _holders(source: Source, tile: Tile) -> Iterator[Tile]:
    """The tiles that start with this one, likeliest first. A publisher deletes those that it has outgrown.

    The newer checkpoint is only a hint, since what is read is checked against the reader's own.
    """
    yield tile
    if tile.width == WIDTH:
        return
    yield tile.full
    newest = 0
    with suppress(Corrupt):
        newest = (read_checkpoint(source).size >> 8 * tile.level) - tile.start
    if newest > tile.width:
        yield tile._replace(width=min(newest, WIDTH))
    # A cache may be hiding the newest checkpoint.
    yield from (tile._replace(width=width) for width in range(tile.width + 1, WIDTH))


def _missing(path: str) -> Corrupt:
    return Corrupt(f"{path} is missing, though the size in {CHECKPOINT} calls for it")


def _check_earlier(source: Source, tile: Tile, hashes: list[bytes]) -> None:
    """The partial tiles of earlier checkpoints must be the start of the tile as it is now."""
    widths = [str(width) for width in range(1, min(tile.width, WIDTH))]
    for name in set(source.names(f"{tile.full.path}.p")).intersection(widths):
        earlier = tile._replace(width=int(name))
        _check_same(source, earlier.path, b"".join(hashes[: earlier.width]))
    if tile.level == 0 and (names := set(source.names(f"{tile.full.bundle_path}.p")).intersection(widths)):
        _, records = read_bundle(source, tile)
        for name in names:
            earlier = tile._replace(width=int(name))
            _check_same(source, earlier.bundle_path, format_bundle(records[: earlier.width]))


def _check_same(source: Source, path: str, expected: bytes) -> None:
    if source.read(path, len(expected)) not in (None, expected):
        raise Corrupt(f"{path} is not the start of the tile that replaced it")
