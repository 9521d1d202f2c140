"""The RFC 6962 SHA-256 tree: roots, and proofs of inclusion and consistency.

Only every eighth level is stored, as in tiles: hash `i` of level `L` covers leaves `i * 256**L` up to
`(i + 1) * 256**L`. Checking a proof needs no storage.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from hashlib import sha256

WIDTH = 256
HASH_BYTES = 32

Hashes = Callable[[int, int, int], Sequence[bytes]]
"""Gives the stored hashes of a level, from a start up to a stop within one tile."""


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\x00" + data).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def new_hashes(hashes: Hashes, index: int, leaf: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The level, place and value of each hash to store when leaf `index` is added."""
    level = 0
    yield level, index, leaf
    while index % WIDTH == WIDTH - 1:
        leaf = _join((*hashes(level, index + 1 - WIDTH, index), leaf))
        level, index = level + 1, index // WIDTH
        yield level, index, leaf


def root(hashes: Hashes, size: int) -> bytes:
    return _subtree(hashes, 0, size) if size else sha256().digest()


def prove_inclusion(hashes: Hashes, index: int, size: int) -> list[bytes]:
    return [_subtree(hashes, *span) for span in _inclusion_spans(index, size)]


def check_inclusion(proof: Sequence[bytes], index: int, leaf: bytes, size: int, root: bytes) -> bool:
    if not 0 <= index < size:
        return False
    spans = _inclusion_spans(index, size)
    if len(spans) != len(proof):
        return False
    for (start, _), sibling in zip(spans, proof, strict=True):
        leaf = node_hash(leaf, sibling) if start > index else node_hash(sibling, leaf)
    return leaf == root


def prove_consistency(hashes: Hashes, old: int, size: int) -> list[bytes]:
    return [_subtree(hashes, *span) for span in _consistency_spans(old, size)] if 0 < old < size else []


def check_consistency(proof: Sequence[bytes], old: int, old_root: bytes, size: int, root: bytes) -> bool:
    if not 0 < old < size:
        return not proof and (old_root == root if old == size else old == 0)
    spans = _consistency_spans(old, size)
    if len(spans) != len(proof):
        return False
    steps = list(zip(spans, proof, strict=True))
    # The proof leaves out the old root where that is itself a node of the new tree.
    then = now = steps.pop(0)[1] if spans[0][1] == old else old_root
    for (start, _), sibling in steps:
        if start >= old:
            now = node_hash(now, sibling)
        else:
            then, now = node_hash(sibling, then), node_hash(sibling, now)
    return then == old_root and now == root


class Tree:
    """A tree held in memory, at a little over 32 bytes a leaf."""

    def __init__(self) -> None:
        self._levels: dict[int, bytearray] = defaultdict(bytearray)
        self.size = 0

    def add(self, leaf: bytes) -> None:
        if (self.size + 1) % WIDTH:
            self._levels[0] += leaf
        else:
            for level, _, value in new_hashes(self.hashes, self.size, leaf):
                self._levels[level] += value
        self.size += 1

    def hashes(self, level: int, start: int, stop: int) -> list[bytes]:
        return split_hashes(bytes(self._levels[level][start * HASH_BYTES : stop * HASH_BYTES]))


def split_hashes(data: bytes) -> list[bytes]:
    return [data[at : at + HASH_BYTES] for at in range(0, len(data), HASH_BYTES)]


def _middle(start: int, stop: int) -> int:
    return start + (1 << (stop - start - 1).bit_length() - 1)


@lru_cache(1024)
def _join(nodes: tuple[bytes, ...]) -> bytes:
    """The root over a power of two of nodes. Proofs for neighbouring records ask for the same ones."""
    while len(nodes) > 1:
        nodes = tuple(map(node_hash, nodes[::2], nodes[1::2]))
    return nodes[0]


def _subtree(hashes: Hashes, start: int, stop: int) -> bytes:
    count = stop - start
    if count & (count - 1):
        middle = _middle(start, stop)
        return node_hash(_subtree(hashes, start, middle), _subtree(hashes, middle, stop))
    level = (count.bit_length() - 1) // 8
    return _join(tuple(hashes(level, start >> 8 * level, stop >> 8 * level)))


def _inclusion_spans(index: int, size: int) -> list[tuple[int, int]]:
    """The leaves under each sibling on the way from a leaf up to the root."""
    spans, start, stop = [], 0, size
    while stop - start > 1:
        middle = _middle(start, stop)
        if index < middle:
            spans.append((middle, stop))
            stop = middle
        else:
            spans.append((start, middle))
            start = middle
    return spans[::-1]


def _consistency_spans(old: int, size: int) -> list[tuple[int, int]]:
    """The path of the old tree's last leaf, from the highest node that ends with that leaf."""
    spans, start = _inclusion_spans(old - 1, size), old - 1
    while spans[0][1] == start:
        start = spans.pop(0)[0]
    return [(start, old), *spans] if start else spans
