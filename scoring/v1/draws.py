"""Random draws from BLAKE3's extendable output, which no library version can change."""

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

from scoring.v1.exact import Ints

_CONTEXT = "forward-league scorer 1 draws"


def words(seed: bytes, label: str, count: int, width: int = 4, skip: int = 0) -> NDArray[np.uint32]:
    """`count` little-endian unsigned integers of `width` bytes, after the first `skip` of their stream."""
    stream = blake3(label.encode() + b"\0" + seed, derive_key_context=_CONTEXT)
    return np.frombuffer(stream.digest(count * width, seek=skip * width), dtype=f"<u{width}")


def integers(seed: bytes, label: str, count: int, below: int, skip: int = 0) -> Ints:
    """Whole numbers from 0 up to `below`, which is at most 2**31."""
    return words(seed, label, count, skip=skip).astype(np.int64) * below >> 32
