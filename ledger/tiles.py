"""Where each part of a published log lives (c2sp.org/tlog-tiles), and the bytes of an entry bundle."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ledger.errors import Corrupt
from ledger.merkle import WIDTH

CHECKPOINT = "checkpoint"


class Tile(NamedTuple):
    level: int
    number: int
    width: int

    @property
    def start(self) -> int:
        return self.number * WIDTH

    @property
    def stop(self) -> int:
        return self.start + self.width

    @property
    def full(self) -> "Tile":
        return self._replace(width=WIDTH)

    @property
    def path(self) -> str:
        return f"tile/{self.level}/{self._name()}"

    @property
    def bundle_path(self) -> str:
        return f"tile/entries/{self._name()}"

    def _name(self) -> str:
        *high, low = (group.zfill(3) for group in f"{self.number:,}".split(","))
        name = "".join(f"x{group}/" for group in high) + low
        return name if self.width == WIDTH else f"{name}.p/{self.width}"


def level_tiles(level: int, size: int, since: int = 0) -> Iterator[Tile]:
    """The tiles of one level that a tree of `size` has and a tree of `since` lacks."""
    count, old = size >> 8 * level, since >> 8 * level
    if count > old:
        for number in range(old // WIDTH, -(-count // WIDTH)):
            yield Tile(level, number, min(WIDTH, count - number * WIDTH))


def tiles(size: int, since: int = 0) -> Iterator[Tile]:
    for level in range((size.bit_length() + 7) // 8):
        yield from level_tiles(level, size, since)


def blob_path(digest: bytes) -> str:
    name = digest.hex()
    return f"blobs/{name[:2]}/{name}"


def format_bundle(records: Iterable[bytes]) -> bytes:
    return b"".join(len(raw).to_bytes(2, "big") + raw for raw in records)


def parse_bundle(data: bytes, width: int) -> list[bytes]:
    records, at = [], 0
    for _ in range(width):
        stop = at + 2 + int.from_bytes(data[at : at + 2], "big")
        records.append(data[at + 2 : stop])
        at = stop
    if at != len(data):
        raise Corrupt(f"it does not hold exactly {width} length-prefixed records")
    return records
