"""Side data, such as news and fundamentals, each item with the time from which it was known."""

from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from league.config.names import match_asset, tidy
from league.config.text import read_bytes
from league.config.times import DAY
from league.errors import BadInput, suggest
from league.protocol.values import Asset
from ledger.codec import first_fault

_DATE_LENGTH = len("2024-01-02")


class SideItem(NamedTuple):
    time: int
    """Shown from the first bar that closes at or after this."""
    asset: str | None
    """None for every asset."""
    news: str | None
    fundamentals: Mapping[str, float]
    names: Sequence[str] = ()
    """What a mask hides in later text, as other names of the asset."""


def _tidied(name: object) -> object:
    return tidy(name) if isinstance(name, str) else name


class _Line(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    time: str | None = None
    asset: str | None = None
    news: str | None = None
    fundamentals: dict[str, float] = {}
    names: list[Annotated[Asset, BeforeValidator(_tidied)]] = []


def read_side(
    path: Path, assets: Sequence[str], aliases: Mapping[str, str], *, daily: bool
) -> tuple[SideItem, ...]:
    """From JSON lines, in order of time. `daily` bars do not say when they closed."""
    lines = read_bytes(path).removeprefix(BOM_UTF8).splitlines()
    items = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                items.append(_item(_Line.model_validate_json(line), assets, aliases, daily))
        except ValueError as error:
            cause = first_fault(error) if isinstance(error, ValidationError) else error
            raise BadInput(
                f"{path} line {number}: {cause}. A line is a JSON object with an ISO time, and any of asset, "
                "news, fundamentals and names."
            ) from None
    return tuple(sorted(items, key=lambda item: item.time))


def _item(line: _Line, assets: Sequence[str], aliases: Mapping[str, str], daily: bool) -> SideItem:
    asset = None if line.asset is None else match_asset(line.asset, assets, aliases)
    if line.asset is not None and asset is None:
        raise ValueError(f'"{line.asset}" is not among the prices. {suggest(line.asset, assets).rstrip(".")}')
    if line.time is None:
        if line.news is not None or line.fundamentals or not line.names:
            raise ValueError("it has no time, which only a line of names can do without")
        return SideItem(0, asset, None, {}, line.names)
    moment = datetime.fromisoformat(line.time)
    time = int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    if daily or len(line.time) <= _DATE_LENGTH:
        # It may have come after that day's close, so it waits for the day after.
        time = time - time % DAY + DAY + 1
    return SideItem(time, asset, line.news, line.fundamentals, line.names)
