"""What an operator has answered, completed with the defaults of each kind of league."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from league.config.markets import ALWAYS
from league.config.names import split_names
from league.config.schedule import CALENDAR_STEP
from league.config.settings import web_address
from league.config.times import DAY, parse_duration, parse_moment
from league.errors import BadInput, suggest
from league.protocol.values import listed
from league.sources import Source, parse_source

Names = str | Sequence[str]


class _Defaults(NamedTuple):
    every: str
    years: float
    deadline: str
    seal: str
    fee_bps: int


# A timer runs every 10 minutes, so each deadline leaves it time to publish and anchor before the close.
_KINDS = {
    "solo": _Defaults("1bd", 1, "30m", "operator", 2),
    "club": _Defaults("7d", 0.5, "2h", "operator", 0),
    "contest": _Defaults("7d", 1, "2h", "drand", 2),
}
_A_YEAR = {"bd": 252, "mo": 12}
_FRIDAY, _TIME_TO_JOIN = 4, timedelta(days=3)
_PAGES = r"https://([\w-]+)\.github\.io/([\w.-]+)"
_GITHUB = r"(?:https://github\.com/|git@github\.com:)([\w-]+/[\w.-]+?)(?:\.git)?/?"


@dataclass(frozen=True)
class Plan:
    kind: str
    url: str
    push: str
    season: str
    assets: tuple[str, ...]
    sources: tuple[Source, ...]
    market: str | list[str] | Mapping[str, list[str]]
    private: bool
    start: date
    every: str
    rounds: int
    deadline: str
    seal: str
    fee_bps: int

    @property
    def pushes_to_git(self) -> bool:
        return _is_git(self.push)

    @property
    def repository(self) -> str:
        """A club's, as `owner/name`."""
        if not (found := re.fullmatch(_GITHUB, self.push)):
            raise BadInput(
                "a club runs on GitHub. Give --url https://OWNER.github.io/NAME, or name the repository too, "
                "as in --push https://github.com/OWNER/NAME."
            )
        return found[1]


def make_plan(
    kind: str,
    today: date,
    *,
    url: str,
    assets: Names,
    source: Names,
    market: Names,
    private: bool | None,
    push: str | None,
    season: str | None,
    start: date | str | None,
    every: str | None,
    rounds: int | None,
) -> Plan:
    if kind not in _KINDS:
        raise BadInput(f'"{kind}" is no kind of league. {suggest(kind, _KINDS)}')
    url = web_address(url if "://" in url else f"https://{url.strip()}").rstrip("/")
    if re.search(r"[#?\s]|://[^/]*@", url):
        raise BadInput('--url takes a plain address, such as "https://example.org/fx".')
    sources, usual = tuple(map(parse_source, split_names(source))), _KINDS[kind]
    if not 1 <= len(set(sources)) == len(sources) <= 2:
        raise BadInput("give one --source, or two different ones, of which the second checks the first.")
    markets = _markets(split_names(market) or list(filter(None, [sources[0].market])), sources[0])
    every = every or ("1d" if (usual.every, markets) == ("1bd", ALWAYS) else usual.every)
    first = _first_day(kind, today) if start is None else _day(start)
    return Plan(
        kind,
        url,
        _push(kind, url, push),
        season or f"{kind}-{first.year}",
        tuple(split_names(assets)),
        sources,
        markets,
        not sources[0].may_republish if private is None else private,
        first,
        every,
        _rounds_in(usual.years, every) if rounds is None else rounds,
        usual.deadline,
        usual.seal,
        usual.fee_bps,
    )


def _markets(given: Iterable[str], source: Source) -> str | list[str] | dict[str, list[str]]:
    """Each is a code, or `ASSET=CODE`."""
    markets: dict[str, list[str]] = {}
    for asset, _, code in (each.rpartition("=") for each in given):
        markets.setdefault(code.strip().upper(), []).extend([asset.strip()] if asset else [])
    if not markets:
        raise BadInput(
            f"{source.name} has prices from many markets. Say where your assets trade, as in --market XNYS. "
            "For several, add --market ASSET=XLON."
        )
    if source.market and source.market not in markets:
        raise BadInput(
            f"the market of {source.name} is {source.market}, not {listed(markets)}. Leave out --market."
        )
    if any(markets.values()):
        return markets
    return list(markets) if len(markets) > 1 else next(iter(markets))


def _rounds_in(years: float, every: str) -> int:
    """A length that cannot be read is for the season file to refuse."""
    if step := re.fullmatch(CALENDAR_STEP, every.strip()):
        return max(round(years * _A_YEAR[step[2]] / int(step[1])), 1)
    with suppress(BadInput):
        return max(round(years * 365 * DAY / max(parse_duration(every), DAY)), 1)
    return 1


def _first_day(kind: str, today: date) -> date:
    if kind == "solo":
        return today + timedelta(days=1)
    earliest = today + _TIME_TO_JOIN
    return earliest + timedelta(days=(_FRIDAY - earliest.weekday()) % 7)


def _day(given: date | str) -> date:
    if isinstance(day := parse_moment(given), datetime):
        raise BadInput("--start takes a date, such as 2027-03-01.")
    return day


def _push(kind: str, url: str, given: str | None) -> str:
    if given:
        return given if _is_git(given) else str(Path(given).expanduser().resolve())
    pages = re.fullmatch(_PAGES, url) if kind == "club" else None
    return f"https://github.com/{pages[1]}/{pages[2]}" if pages else ""


def _is_git(place: str) -> bool:
    return bool(re.match(r"\w+://|[\w.-]+@[\w.-]+:", place)) or place.endswith(".git")
