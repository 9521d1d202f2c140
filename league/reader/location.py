"""Where a league is: an operator's folder, a published folder, or a URL. Any may end in `#id=HEX`."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from league.config.times import When
from league.errors import BadInput, Refused
from league.store.writer import PUBLIC, Office, is_office
from ledger.sources import Folder, Source, Web
from ledger.tiles import CHECKPOINT

Place = str | os.PathLike[str] | Office


class Address(NamedTuple):
    where: str
    pinned: bytes | None

    @property
    def is_url(self) -> bool:
        return re.match(r"https?://", self.where, re.IGNORECASE) is not None

    @property
    def is_office(self) -> bool:
        return not self.is_url and is_office(Path(self.where))

    def check_id(self, league: bytes) -> None:
        if self.pinned not in (None, league):
            raise OtherLeague(f"this is league {league.hex()}, not the one that was asked for.")

    def source(self) -> Source:
        """The published log."""
        if self.is_url:
            return Web(self.where)
        for folder in (Path(self.where) / PUBLIC, Path(self.where)):
            if any((folder / name).exists() for name in (CHECKPOINT, "tile")):
                return Folder(folder)
        raise BadInput(f"there is no league at {self.where}. Give its folder, its public folder or its URL.")


class OtherLeague(Refused):
    """The league is not the one whose id was pinned."""


def address(place: Place, league_id: str | None = None) -> Address:
    where, _, linked = os.fspath(place.folder if isinstance(place, Office) else place).partition("#id=")
    ids = {each.strip().lower() for each in (linked or None, league_id) if each is not None}
    if len(ids) > 1:
        raise BadInput("the link's #id= and --id name different leagues. Give one of them.")
    if not all(re.fullmatch("[0-9a-f]{64}", each) for each in ids):
        raise BadInput(f'"{min(ids)}" is not a league id, which has 64 hex digits.')
    return Address(where, bytes.fromhex(ids.pop()) if ids else None)


@contextmanager
def open_office(place: Place) -> Iterator[Office]:
    if isinstance(place, Office):
        yield place
        return
    found = address(place)
    if found.is_url:
        raise BadInput(f"{found.where} is a URL, and this needs the operator's own folder.")
    with closing(Office(Path(found.where))) as office:
        if found.pinned:
            with office.reading():
                found.check_id(office.state.league.id)
        yield office


@contextmanager
def at_work(place: Place, at: When | None) -> Iterator[tuple[Office, int]]:
    """An operator's folder, open for writing, and the time."""
    with open_office(place) as office, office.writing():
        yield office, office.now(at)


@contextmanager
def batch(folder: Place) -> Iterator[Office]:
    """Make many calls on an operator's folder as one transaction, published once, at the end.

    Pass the value in place of the folder. Calls inside give no receipts and write no site, since nothing is
    published yet.
    """
    with open_office(folder) as office, office.writing():
        yield office
