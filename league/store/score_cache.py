"""The scorer's running sums, kept between commands so that the next board costs only what is new.

It is a cache. One that is damaged, or is of another log or another version of the code, is passed over.
"""

from __future__ import annotations

import io
import pickle
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from league import protocol
from league.store.folder import CACHE
from ledger import merkle
from ledger.disk import write_atomic
from ledger.errors import Unavailable
from ledger.hashing import digest
from ledger.store import Store
from scoring import v1

if TYPE_CHECKING:
    from scoring.scorers import Memo

_WORTH_KEEPING = 2**18
"""A season whose sums take fewer bytes is scored afresh in no time."""

_ARRAY_PARTS = ("dtype", "ndarray", "_frombuffer", "_reconstruct", "scalar")


class _OnlyNumbers(pickle.Unpickler):
    """A folder may come from a stranger, so nothing is built but arrays and the scorer's own classes."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in _ARRAY_PARTS:
            return super().find_class(module, name)
        if module.startswith(f"{v1.__name__}.") and name.isidentifier():
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} has no place in a score cache")


def save_sums(folder: Path, store: Store, season: str, memo: Memo) -> None:
    body, size = pickle.dumps(memo, pickle.HIGHEST_PROTOCOL), store.head().size
    if len(body) >= _WORTH_KEEPING:
        with suppress(Unavailable):
            write_atomic(
                _path(folder, season), size.to_bytes(8, "big") + _seal(store, size, season, body) + body
            )


def load_sums(folder: Path, store: Store, season: str) -> Memo | None:
    with suppress(OSError, pickle.UnpicklingError), _path(folder, season).open("rb") as file:
        size, seal, body = int.from_bytes(file.read(8), "big"), file.read(32), file.read()
        if size <= store.head().size and seal == _seal(store, size, season, body):
            memo: Memo = _OnlyNumbers(io.BytesIO(body)).load()
            return memo
    return None


def _path(folder: Path, season: str) -> Path:
    return folder / CACHE / f"season-{season}.memo"


def _seal(store: Store, size: int, season: str, body: bytes) -> bytes:
    """Binds a cache to the records that it has summed, and to the code that summed them."""
    return digest("memo", merkle.root(store.hashes, size) + _code() + digest("memo", body) + season.encode())


@cache
def _code() -> bytes:
    import numpy as np

    sources = [each for package in (v1, protocol) for each in files(package).iterdir()]
    texts = sorted(each.read_bytes() for each in sources if each.name.endswith(".py"))
    return digest("memo", np.__version__.encode() + b"".join(texts))
