"""An operator's own settings. They are no part of the log, and without them nothing is run or contacted.

A table is checked when it is used, so that a fault in one stops only the work that depends on it. A file
that is not TOML, or has an unknown table, stops every write: what cannot be read may be the push command.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field, PlainValidator, StrictBool, model_validator

from league.config.times import DAY, parse_duration, show_duration
from league.config.toml import Document, Integer, Table, Text, integer, number, one_of, read_toml, text, texts
from league.errors import BadInput, suggest
from league.protocol.limits import MAX_BUNDLE_BYTES
from league.protocol.values import NAME_RULE, is_name
from ledger.anchors.cosignature import parse_witness_key
from ledger.note import NoteKey

SETTINGS = "private/settings.toml"
T = TypeVar("T")

MAX_SITE_LINE = 100
"""Characters in a site's title, or in a display name."""
MAX_SITE_TEXT = 4_000
_UNSHOWABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
"""Controls, and the marks that reorder the text around them."""


def web_address(value: object) -> str:
    if not re.match(r"https?://", url := text(value), re.IGNORECASE):
        raise BadInput(f'"{url}" is not a web address. Give one that starts with https://.')
    return url


def _timeout(value: object) -> int:
    if not (seconds := parse_duration(value)):
        raise BadInput('a command needs some time. Give a duration such as "2m".')
    return seconds


def _duration(least: int = 0, most: float = math.inf) -> PlainValidator:
    def check(value: object) -> int:
        if (seconds := parse_duration(value)) < least:
            raise BadInput(f'that is too short. Give "{show_duration(least)}" or more.')
        if seconds > most:
            raise BadInput(f'that is too long. Give "{show_duration(int(most))}" or less.')
        return seconds

    return PlainValidator(check)


def _positive(value: object) -> int:
    if not (count := integer(value)):
        raise BadInput("expected a whole number, 1 or more, not 0.")
    return count


def _share(value: object) -> float:
    if not 0 < (share := float(number(value))) < 1:
        raise BadInput(f'expected a share such as 0.005 or "0.5%", not {value}.')
    return share


def _one_or_more(read: Callable[[object], str]) -> PlainValidator:
    return PlainValidator(lambda value: tuple(map(read, value if isinstance(value, list) else [value])))


def _networks(value: object) -> tuple[str, ...]:
    return tuple(str(ip_network(each)) for each in texts(value))


def _distinct(witnesses: tuple["_Witness", ...]) -> tuple["_Witness", ...]:
    if len({each.key.public for each in witnesses}) < len(witnesses):
        raise BadInput("one witness's key stands twice, and would count only once. List each once.")
    return witnesses


def _prose(value: object, most: int = MAX_SITE_TEXT) -> str:
    if len(words := text(value).replace("\r\n", "\n")) > most:
        raise BadInput(f"that has {len(words):,} characters, and the most is {most:,}. Shorten it.")
    if found := _UNSHOWABLE.search(words):
        raise BadInput(f"it holds the control character U+{ord(found[0]):04X}. Type it again.")
    return words


def _line(value: object) -> str:
    return " ".join(_prose(value, MAX_SITE_LINE).split())


def _display_name(value: object) -> str:
    if isinstance(value, Mapping):
        raise BadInput('a name with a dot needs quotes, as in "ada.v2" = "Ada Lovelace".')
    return _line(value)


def _by_entrant(names: dict[str, str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, shown in names.items():
        if not is_name(name):
            raise BadInput(f'"{name}" cannot be an entrant: {NAME_RULE}. Write NAME = "Display name".')
        if found.setdefault(name.lower(), shown) != shown:
            raise BadInput(f'"{name}" stands twice, whatever its case. Keep one.')
    return {name: shown for name, shown in found.items() if shown}


_Prose = Annotated[str, PlainValidator(lambda value: _prose(value))]
_Address = Annotated[str, PlainValidator(web_address)]
_Positive = Annotated[int, PlainValidator(_positive)]
_Timeout = Annotated[int, PlainValidator(_timeout)]
_Words = Annotated[
    str | tuple[str, ...],
    PlainValidator(lambda value: texts(value) if isinstance(value, list) else text(value)),
]


class PublishSettings(Table):
    """Each of `folder`, `git` and `push` that is set gets `public/`, in that order."""

    folder: Text = ""
    git: Text = ""
    branch: Text = "main"
    push: _Words = ""
    timeout: _Timeout = 120


class PriceSettings(Table):
    command: _Words = ""
    source: Annotated[tuple[str, ...], _one_or_more(text)] = ()
    tolerance: Annotated[float, PlainValidator(_share)] = 0.005
    """By which two sources' returns on one bar may differ."""
    republish: StrictBool = False
    timeout: _Timeout = 120
    wait: Annotated[int | None, _duration()] = None
    """After a close, before its price is taken. The default depends on the league."""
    hold: Annotated[int, _duration()] = 4 * DAY
    """Longer than a long weekend, and shorter than the week after which a board is overdue."""
    dates: Annotated[Literal["dmy", "mdy"] | None, one_of("dmy", "mdy")] = None
    decimal: Annotated[Literal["point", "comma"] | None, one_of("point", "comma")] = None
    stamps: Annotated[Literal["open", "close"] | None, one_of("open", "close")] = None
    timezone: Text | None = None
    encoding: Text | None = None
    sheet: Text | None = None
    column: Annotated[tuple[str, ...], _one_or_more(text)] = ()


class TickSettings(Table):
    board_wait: Annotated[int, _duration(most=5 * DAY)] = DAY
    """With a daily timer, a longer wait could make a board overdue."""
    run: StrictBool = False
    sandbox: Text | None = None
    image: Text | None = None
    workers: Integer | None = None
    install: StrictBool = False

    @model_validator(mode="before")
    @classmethod
    def _unread_while_off(cls, given: object) -> object:
        if isinstance(given, dict) and not given.get("run"):
            unread = ("sandbox", "image", "workers", "install")
            return {key: value for key, value in given.items() if key not in unread}
        return given


class _Witness(Table):
    key: Annotated[NoteKey, PlainValidator(lambda value: parse_witness_key(text(value)))] = Field(
        examples=['"NAME+ID+BASE64"']
    )
    url: _Address = Field(examples=['"https://witness.example"'])


class AnchorSettings(Table):
    witnesses: Annotated[tuple[_Witness, ...], AfterValidator(_distinct)] = Field(
        default=(), examples=['[{ key = "NAME+ID+BASE64", url = "https://witness.example" }]']
    )
    timestamps: tuple[_Address, ...] = Field(default=(), examples=['["https://authority.example"]'])


class DrandSettings(Table):
    relay: Annotated[tuple[str, ...], _one_or_more(web_address)] = ()


class ClockSettings(Table):
    max_jump: Annotated[int, _duration(least=2 * DAY)] = 15 * DAY
    hosts: tuple[_Address, ...] = Field(default=(), examples=['["https://example.org"]'])


class NotifySettings(Table):
    command: _Words = ""
    timeout: _Timeout = 120
    before: Annotated[int, _duration()] = DAY
    repeat: Annotated[int, _duration(most=30 * DAY)] = DAY


class SiteSettings(Table):
    """What the site says besides the log. It is shown as plain text, with web addresses as links."""

    title: Annotated[str, PlainValidator(_line)] = ""
    description: _Prose = ""
    prizes: _Prose = ""
    contact: _Prose = ""
    parcels: _Prose = ""
    """Where entrants should send parcel files."""
    names: Annotated[
        dict[str, Annotated[str, PlainValidator(_display_name)]], AfterValidator(_by_entrant)
    ] = Field(default_factory=dict, examples=['{ ada = "Ada Lovelace" }'])
    """Display names, by the entrant's name in lower case."""


@dataclass(frozen=True)
class Limits:
    """What a server takes. Allowances are per minute, and a whole minute's may be spent at once."""

    key_statements: _Positive = 300
    """New statements signed by one entrant's key. They count against no address."""
    address_statements: _Positive = 6_000
    """All other statements from one address: joins, reveals, repeats and rubbish."""
    address_questions: _Positive = 30_000
    address_bytes: _Positive = 64 * 2**20
    """Past the first few kilobytes of each parcel."""
    parcel_bytes: _Positive = MAX_BUNDLE_BYTES + 512 * 2**10
    """By default, the largest that a client sends."""
    buffer_bytes: _Positive = 256 * 2**20
    """Of all the parcels that are arriving or waiting. Large ones may use half."""
    connections: _Positive = 10_000
    patience: _Positive = 10
    """Seconds for a request's head, and again for its body. Bytes that arrive buy more."""
    proxies: Annotated[tuple[str, ...], PlainValidator(_networks)] = ("127.0.0.1", "::1")
    """Whose X-Forwarded-For is believed."""


class Settings(Table):
    publish: PublishSettings
    prices: PriceSettings
    tick: TickSettings
    anchor: AnchorSettings
    drand: DrandSettings
    clock: ClockSettings
    notify: NotifySettings
    serve: Limits
    site: SiteSettings


_NAMES: dict[Any, str] = {field.annotation: name for name, field in Settings.model_fields.items()}


def read_settings(folder: Path, table: type[T]) -> T:
    """One table, with its defaults if it is not there. `[prices]` is for `read_price_settings`."""
    file = _open(folder)
    return _parse(file, table, file.values.get(_NAMES[table], {}))


def read_price_settings(folder: Path, season: str, seasons: Collection[str]) -> PriceSettings:
    """A table `[prices.SEASON]` overrides `[prices]`, key by key. `seasons` are those of the league.

    A table that names none of them may have been meant for this season, unless it has its own.
    """
    file = _open(folder)
    shared, tables = file.values.get("prices", {}), {}
    if isinstance(shared, Mapping):
        tables = {name: table for name, table in shared.items() if isinstance(table, Mapping)}
        shared = {key: shared[key] for key in shared if key not in (*tables, *tables.get(season, ()))}
    usual = _parse(file, PriceSettings, shared)
    if season in tables:
        own = file.parse(PriceSettings, tables[season], "prices", season)
        return usual.model_copy(update={key: getattr(own, key) for key in own.model_fields_set})
    if strays := [name for name in tables if name not in seasons]:
        hint = f"{suggest(strays[0], seasons)} Add a season's table only once it is open."
        raise BadInput(f"{file.place('prices', strays[0])}: the league has no such season. {hint}")
    return usual


def settings_faults(folder: Path, seasons: Collection[str]) -> Iterator[str]:
    """The first fault of each table, whether or not anything needs that table yet."""
    prices = [partial(read_price_settings, folder, season, seasons) for season in ("", *seasons)]
    others = [partial(read_settings, folder, table) for table in _NAMES if table is not PriceSettings]
    for read in (*prices, *others):
        try:
            read()
        except BadInput as fault:
            yield str(fault)


def _open(folder: Path) -> Document:
    path = folder / SETTINGS
    return read_toml(path) if path.exists() else Document({}, str(path))


def _parse(file: Document, table: type[T], values: object) -> T:
    """The other tables are taken to be empty."""
    if not file.values:
        return table()
    given = {**file.values, **{name: {} for name in Settings.model_fields}, _NAMES[table]: values}
    return getattr(file.parse(Settings, given), _NAMES[table])  # type: ignore[no-any-return]
