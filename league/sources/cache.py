"""Finished downloads, kept for research.

A file holds one asset's whole span from one download, and is never extended. So histories that were adjusted
on different days are never joined.
"""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from hashlib import sha256
from pathlib import Path

from league.errors import Unavailable
from league.sources.bars import Bars, Query
from ledger.disk import write_atomic


def last_settled_day(now: int) -> date:
    """The latest day that has ended in every time zone."""
    return (datetime.fromtimestamp(now, UTC) - timedelta(hours=36)).date()


def load(query: Query) -> dict[str, Bars]:
    """The assets that have a sound file."""
    found = {}
    for asset in query.assets:
        with suppress(OSError):
            digest, _, body = _file(query, asset).read_bytes().partition(b"\n")
            if digest == _digest(body).encode():
                found[asset] = json.loads(body)
    return found


def store(query: Query, found: Mapping[str, Bars]) -> None:
    """An asset without bars is asked for again next time. So is everything, if the folder is read-only."""
    for asset, bars in found.items():
        if bars:
            file, body = _file(query, asset), json.dumps(bars).encode()
            with suppress(Unavailable):
                write_atomic(file, _digest(body).encode() + b"\n" + body)


def _file(query: Query, asset: str) -> Path:
    """An asset's name may hold characters that a file's name cannot."""
    return cache_folder() / query.source / f"{query.start}_{query.end}_{_digest(asset.encode())[:32]}"


def cache_folder() -> Path:
    if given := os.environ.get("LEAGUE_CACHE"):
        return Path(given)
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"
    usual = "Library/Caches" if sys.platform == "darwin" else ".cache"
    return Path(os.environ.get(variable) or Path.home() / usual) / "forward-league"


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()
