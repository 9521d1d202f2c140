"""Viewing key files. No message here quotes a file's contents."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, ValidationError

from league.config import toml
from league.config.limits import MAX_TOML_BYTES
from league.config.paths import KEY_FILE_OPENING, Files, check_unpublished, paths_of
from league.config.text import read_text
from league.errors import BadInput
from league.protocol.season import Rules
from league.protocol.state import State
from league.protocol.values import Name, RoundNumber
from league.protocol.view_keys import ViewKey
from ledger.disk import write_atomic
from ledger.records import UPGRADE

VERSION = 1
_HEX = "[0-9a-f]{64}"
_ASK_AGAIN = "Use the very file that `league key view` wrote for the league's operator."


class _File(toml.Table):
    version: Literal[1]
    league: Annotated[str, Field(pattern=f"^{_HEX}$")]
    season: Name
    through: RoundNumber
    secret: Annotated[str, Field(pattern=f"^{_HEX}$")]


class HeldKey(NamedTuple):
    """A viewing key as its file gives it, not yet compared with a league."""

    path: Path
    league: bytes
    season: str
    key: ViewKey


def write_view_key(held: HeldKey) -> bool:
    """Gives whether the file is new. Only a file that holds this very key may exist already."""
    lines = [
        f"{KEY_FILE_OPENING} viewing key. It cannot sign.",
        "# Whoever has it can read these rounds for ever.",
        f"version = {VERSION}",
        f'league = "{held.league.hex()}"',
        f'season = "{held.season}"',
        f"through = {held.key.through}",
        f'secret = "{held.key.secret.hex()}"',
    ]
    check_unpublished(held.path)
    data = "\n".join([*lines, ""]).encode()
    if held.path.is_file() and held.path.stat().st_size == len(data) and held.path.read_bytes() == data:
        return False
    if held.path.exists():
        raise BadInput(f"{held.path} exists already, and was left alone. Name a new file.")
    write_atomic(held.path, data, secret=True)
    return True


def read_view_keys(files: Files | None) -> list[HeldKey]:
    return [_read(path) for path in paths_of(files or ())]


def _read(path: Path) -> HeldKey:
    if not os.path.exists(path):  # noqa: PTH110 - `Path.exists` raises at a name that is too long.
        if re.search(_HEX, str(path)):
            raise BadInput("--view-key takes the name of a file, and never the key itself.")
        raise BadInput(f"there is no viewing key file {path}. Check the path.")
    text = read_text(path, limit=MAX_TOML_BYTES)
    try:
        values = toml.read_toml(path).values
    except BadInput as error:
        place = re.search(r"at (line \d+)", str(error))
        raise BadInput(
            f"{path} is not a viewing key, or is cut short or damaged at {place[1] if place else 'its end'}. "
            f"A key that is pasted into a message can be wrapped or quoted on the way. {_ASK_AGAIN}"
        ) from None
    if type(version := values.get("version")) is int and version > VERSION:
        raise BadInput(f"{path} is a key file of version {version}; {UPGRADE}.")
    if "secret" in values and "season" not in values and "viewing key" not in text:
        raise BadInput(f"{path} is a signing key, which must stay with its owner. {_ASK_AGAIN}")
    try:
        file = _File.model_validate(values)
    except ValidationError:
        raise BadInput(f"{path} is not a viewing key, or is cut short or damaged. {_ASK_AGAIN}") from None
    key = ViewKey(file.through, bytes.fromhex(file.secret))
    return HeldKey(path, bytes.fromhex(file.league), file.season, key)


def check_fits(held: HeldKey, state: State) -> None:
    league, name = state.league, held.season
    if held.league != league.id:
        raise BadInput(
            f"{held.path} is a viewing key of league {held.league.hex()}, and this is {league.id.hex()}. "
            "Check which league you meant."
        )
    rules = state.get(Rules, name.lower())
    if rules is None or rules.name != name or not rules.private:
        raise BadInput(
            f"{held.path} is a viewing key of season {name}, and this copy of the league has no private "
            "season of that name. Check that the copy is up to date."
        )
    if not held.key.fits(rules.round_keys):
        raise BadInput(
            f"{held.path} does not open season {name} through round {held.key.through}: it does not give the "
            f"public keys that the season's rules list. It was changed, or is another season's. {_ASK_AGAIN}"
        )
