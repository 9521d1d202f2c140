"""Where a league is: an operator's folder, a published folder, or a URL. Any may end in `#id=HEX`."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from league.errors import BadInput, Refused
from ledger.sources import Folder, Source, Web
from ledger.tiles import CHECKPOINT

PUBLIC = "public"

Location = str | os.PathLike[str]


class Address(NamedTuple):
    where: str
    pinned: bytes | None

    @property
    def is_url(self) -> bool:
        return re.match(r"https?://", self.where, re.IGNORECASE) is not None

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


def address(place: Location, league_id: str | None = None) -> Address:
    where, _, linked = os.fspath(place).partition("#id=")
    # The browser app's link, and the home page's, name the league too.
    where, linked = re.sub(r"(?i)^(https?://.*)/(app|index)\.html$", r"\1", where), linked.partition("&")[0]
    ids = {each.strip().lower() for each in (linked or None, league_id) if each is not None}
    if len(ids) > 1:
        raise BadInput("the link's #id= and --id name different leagues. Give one of them.")
    if not all(re.fullmatch("[0-9a-f]{64}", each) for each in ids):
        raise BadInput(f'"{min(ids)}" is not a league id, which has 64 hex digits.')
    return Address(where, bytes.fromhex(ids.pop()) if ids else None)
