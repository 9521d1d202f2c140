"""A season file, resolved to the complete rules that the log holds."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PlainValidator, StrictBool, ValidationError

from league.config import toml
from league.config.markets import Market, TradingDays, parse_market
from league.config.names import is_comment, match_asset
from league.config.schedule import listed_round, regular_rounds
from league.config.times import DAY, Close, parse_close, parse_duration, parse_moment
from league.config.toml import Document, Integer, Number, Table, Text, integer, number, one_of, or_none, text
from league.errors import BadInput, suggest
from league.protocol.limits import MAX_MARKETS, MAX_ROUNDS
from league.protocol.season import RULES_VERSION, Round, Rules
from league.protocol.values import NAME_RULE, format_decimal, is_name
from ledger.timelock.chain import QUICKNET
from scoring.rulebooks import RULEBOOKS
from scoring.v2.presets import PRESETS

SeasonSource = str | os.PathLike[str] | Mapping[str, Any]
Duration = Annotated[int, PlainValidator(parse_duration)]
Moment = Annotated[date, PlainValidator(parse_moment)]

TABLES = ("entries", "reveal", "costs", "mandate", "code")
_ADDED = (
    *(("disputes",), ("recovery",), ("board_every",), ("private",), ("market",)),
    *(("entries", "kinds"), ("code", "history")),
)
"""The keys that need rules 2."""
DOUBTFUL_RATE = 0.2
"""Above this, a yearly rate with no percent sign is likelier to be a percent than a fraction."""
_FRACTIONS = ("cash_rate", "max_gross", "min_gross", "max_weight", "max_drawdown")
_INSTANT = "2025-01-31T15:00:00Z"


def _name(value: object) -> str:
    if not is_name(name := text(value)):
        raise BadInput(f'"{name}" will not do: {NAME_RULE}.')
    return name


def _version(value: object) -> int:
    if not 1 <= (version := integer(value)) <= RULES_VERSION:
        raise BadInput(f"this program knows rules 1 to {RULES_VERSION}, not {version}.")
    return version


def _assets(value: object) -> tuple[str, ...]:
    assets, seen = toml.texts(value), set()
    for asset in assets:
        if asset.casefold() in seen:
            raise BadInput(f'"{asset}" stands twice, whatever its case. List each asset once.')
        if is_comment([asset]):
            raise BadInput(
                f'a row that starts with "{asset}" would be taken for a comment. Rename the asset.'
            )
        seen.add(asset.casefold())
    return assets


def _basis_points(value: object) -> str:
    """A percent is 100 of them."""
    is_percent = str(value).strip().endswith("%")
    return format_decimal(Decimal(number(value)).scaleb(4)) if is_percent else number(value)


_BasisPoints = Annotated[str, PlainValidator(_basis_points)]


def _hex(size: int) -> PlainValidator:
    def read(value: object) -> bytes:
        if not re.fullmatch(f"[0-9a-fA-F]{{{2 * size}}}", digits := text(value)):
            raise BadInput(f"expected {2 * size} hex digits. Copy them from the relay's /info.")
        return bytes.fromhex(digits)

    return PlainValidator(read)


class _Chain(Table):
    """In the words of a drand relay's `/info`."""

    hash: Annotated[bytes, _hex(32)] = Field(examples=['"HEX"'])
    public_key: Annotated[bytes, _hex(96)] = Field(examples=['"HEX"'])
    genesis_time: Integer = Field(examples=[QUICKNET.genesis])
    period: Integer = Field(examples=[QUICKNET.period])


class _Schedule(Table):
    start: Moment = Field(examples=["2025-01-31"])
    every: Text = Field(examples=['"7d"'])
    rounds: Integer = Field(examples=[52])
    deadline: Duration = 3_600


class _Round(Table):
    deadline: object = Field(examples=[_INSTANT])
    start: Moment = Field(examples=[_INSTANT])
    end: Moment = Field(examples=[_INSTANT])


class _Entries(Table):
    close: Moment | None = None
    late: StrictBool = False
    max: Integer = 5_000
    per_entrant: Annotated[int | None, PlainValidator(integer)] = None
    kinds: Annotated[str | None, one_of("sealed", "code", "both")] = None


class _Reveal(Table):
    after: Duration = 0
    grace: Duration = 7 * DAY
    seal: Annotated[str, one_of("self", "operator", "drand")] = "self"
    chain: object = None


class _Costs(Table):
    fee_bps: _BasisPoints = "0"
    spread_bps: _BasisPoints = "0"
    impact_bps: _BasisPoints = "0"
    borrow_bps: _BasisPoints = "0"
    financing_bps: _BasisPoints = "0"


class _Mandate(Table):
    max_gross: Number = "1"
    min_gross: Number = "0"
    max_weight: Annotated[str | None, or_none(number)] = None
    max_drawdown: Annotated[str | None, or_none(number)] = None


class _Code(Table):
    seeds: Integer = 1
    windows: Integer = 1
    liquidate: StrictBool = False
    warmup: Integer = 60
    lag: Integer = 1
    every: Integer = 1
    mask: StrictBool = False
    timeout: Duration = 30
    memory_mb: Integer = 512
    history: Integer = 0


class SeasonFile(Table):
    """A file laid over its preset, which gives the tables and each key that has no default or example."""

    name: Annotated[str, PlainValidator(_name)] = Field(examples=['"spring"'])
    assets: Annotated[tuple[str, ...], PlainValidator(_assets)] = Field(examples=['["AAA", "BBB"]'])
    close: Text | None = None
    market: object = None
    schedule: _Schedule | None = None
    rounds: tuple[_Round, ...] | None = None
    rules: Annotated[int, PlainValidator(_version)] = 1
    aliases: dict[Any, Text] = Field(default_factory=dict)
    preset: Annotated[str | None, one_of(*PRESETS)] = None
    kind: Annotated[str, one_of("forward", "held-out")] = "forward"
    source: Text = ""
    periods_per_year: Number = ""
    benchmark: object
    holding: Annotated[str, one_of("drift", "rebalance")]
    fill: Annotated[str, one_of("close", "open")]
    missed: Annotated[str, one_of("drift", "repeat", "flat")]
    gaps: Annotated[str, one_of("wait", "carry")]
    max_gap: Annotated[int | None, or_none(integer)]
    cash_rate: Number = "0"
    disputes: Duration = 14 * DAY
    recovery: Annotated[str, one_of("none", "operator")] = "none"
    board_every: Integer = 1
    private: StrictBool = False
    gates: dict[Any, object] = Field(default_factory=dict)
    entries: _Entries
    reveal: _Reveal
    costs: _Costs
    mandate: _Mandate
    code: _Code


def read_season(source: SeasonSource) -> Rules:
    return resolve_season(open_season_file(source))


def resolve_season(file: Document) -> Rules:
    season = file.parse(SeasonFile, _over_preset(file.values))
    rules = dict(season) | {name: dict(getattr(season, name)) for name in TABLES}
    del rules["schedule"]
    version, rulebook = rules.pop("rules"), RULEBOOKS[season.rules]
    _fit_version(file, season, rules)
    if (preset := season.preset or rulebook.default) not in rulebook.presets:
        raise _needs_rules_2(file, "preset")
    with file.blame("market"):
        days = _trading_days(rules.pop("market", None), season.assets)
    close, rules["close"] = _close(file, season.close, days)
    if days:
        days = replace(days, close=close)
        rules["markets"] = {market.code: places for market, places in days.markets.items()}
    rounds = _rounds(file, season, close, days)
    if season.entries.close:
        with file.blame("entries", "close"):
            rules["entries"]["close"] = close.instant(season.entries.close)
    elif season.kind == "held-out":
        if not rounds:
            raise file.missing(("entries",), "close", "2025-01-31T00:00:00Z")
        rules["entries"]["close"] = rounds[0].deadline
    with file.blame("gates"):
        rules |= asdict(rulebook.resolve(preset, season.gates))
    with file.blame("benchmark"):
        rules["benchmark"] = _benchmark(season.benchmark, season.assets)
    if rules.pop("private", False):
        # The keys are the operator's to make, when the season opens.
        rules["round_keys"] = [bytes(32)] * max(len(rounds), 1)
        if "seal" not in season.reveal.model_fields_set:
            rules["reveal"]["seal"] = "operator"
    rules["reveal"]["chain"] = _chain(file, season.reveal)
    with file.blame("market"):
        rules["periods_per_year"] = season.periods_per_year or str(usual_periods(rounds, close, days))
    return _checked(rules | {"version": version, "scorer": version, "rounds": rounds}, file)


def _fit_version(file: Document, season: SeasonFile, rules: dict[str, Any]) -> None:
    """Fill in the defaults that depend on the version, and take out the keys that it lacks."""
    entries = rules["entries"]
    if entries["per_entrant"] is None:
        entries["per_entrant"] = 100 if season.rules == 1 else 3
    entries["kinds"] = entries["kinds"] or ("sealed" if season.kind == "forward" else "both")
    for *tables, key in _ADDED if season.rules == 1 else ():
        if key in (getattr(season, tables[0]) if tables else season).model_fields_set:
            raise _needs_rules_2(file, *tables, key)
        del (rules[tables[0]] if tables else rules)[key]


def _needs_rules_2(file: Document, *path: str) -> BadInput:
    return BadInput(f"{file.place(*path)}: this needs rules 2. Add rules = 2 above the first [table].")


def open_season_file(source: SeasonSource) -> Document:
    file = Document(source, "the season") if isinstance(source, Mapping) else toml.read_toml(Path(source))
    given = file.values
    if "rounds" in given and ("schedule" in given or not isinstance(given["rounds"], list | tuple)):
        raise BadInput(
            f"{file.place('rounds')}: give either [schedule], with rounds under it, or [[rounds]]."
        )
    return file


def _over_preset(given: Mapping[str, Any]) -> dict[str, Any]:
    """A preset or a table that will not do is left for the model to refuse."""
    preset = PRESETS.get(str(given.get("preset")).strip().lower(), PRESETS["standard"])
    usual: Mapping[str, Any] = preset.season
    values = {**usual, **given}
    for name in TABLES:
        if isinstance(table := given.get(name, {}), Mapping):
            values[name] = {**usual.get(name, {}), **table}
    return values


def _chain(file: Document, reveal: _Reveal) -> dict[str, Any] | None:
    if reveal.chain is None:
        return QUICKNET._asdict() if reveal.seal == "drand" else None
    if isinstance(reveal.chain, str):
        with file.blame("reveal", "chain"):
            toml.choice(reveal.chain, ("quicknet",))
        return QUICKNET._asdict()
    chain = dict(file.parse(_Chain, reveal.chain, "reveal", "chain"))
    chain["genesis"] = chain.pop("genesis_time")
    return chain


def _trading_days(value: object, assets: tuple[str, ...]) -> TradingDays | None:
    """One market, a list of them, or a table that lists each one's assets."""
    if value is None:
        return None
    listed = [value] if isinstance(value, str) else value
    given = listed if isinstance(listed, Mapping) else dict.fromkeys(toml.texts(listed), ())
    if not 0 < len(given) <= MAX_MARKETS:
        raise BadInput(f"a season has 1 to {MAX_MARKETS} markets, not {len(given)}.")
    markets: dict[Market, tuple[int, ...]] = {}
    for code, names in given.items():
        market = parse_market(code)
        for name in toml.texts(names):
            if (asset := match_asset(name, assets, {})) is None:
                raise BadInput(f'"{name}" is not among the assets. {suggest(name, assets)}')
            if any(assets.index(asset) in places for places in markets.values()):
                raise BadInput(f'"{name}" stands twice. List each asset under one market.')
            markets[market] = (*markets.get(market, ()), assets.index(asset))
        markets.setdefault(market, ())
    return TradingDays(markets, max((each.usual for each in markets), key=_lateness))


def _lateness(close: Close) -> tuple[int, str]:
    """Any day would do, but the same markets must always give the same latest close."""
    return close.on(date(2025, 1, 15)), str(close)


def _close(file: Document, given: str | None, days: TradingDays | None) -> tuple[Close, str]:
    if given is None:
        if days is None:
            raise file.missing((), "close", '"16:00 America/New_York", or market = "XNYS"')
        return days.close, str(days.close)
    with file.blame("close"):
        return parse_close(given), given


def _rounds(file: Document, season: SeasonFile, close: Close, days: TradingDays | None) -> list[Round]:
    if season.rounds is not None:
        listed = []
        for place, each in enumerate(season.rounds):
            with file.blame("rounds", place):
                listed.append(listed_round(each.deadline, each.start, each.end, close, days))
        return listed
    if season.schedule is None and season.kind == "held-out":
        return []
    plan = season.schedule or file.parse(_Schedule, {}, "schedule")
    if not 1 <= plan.rounds <= MAX_ROUNDS:
        where = file.place("schedule", "rounds")
        raise BadInput(f"{where}: a season has 1 to {MAX_ROUNDS:,} rounds, not {plan.rounds:,}.")
    with file.blame("schedule", "every"):
        return regular_rounds(plan.start, plan.every, plan.rounds, plan.deadline, close, days)


def usual_periods(rounds: Sequence[Round], close: Close, days: TradingDays | None) -> int:
    """Rounds shorter than a day are taken to be one bar each, and a close at midnight to never rest."""
    if days and rounds and not days.never_rests:
        first, last = (days.date_of(each) for each in (rounds[0].start, rounds[-1].end))
        span = max((last - first).days, 365)
        return round(len(days.between(last - timedelta(days=span - 1), last)) * 365 / span)
    shortest = min((each.end - each.start for each in rounds), default=DAY)
    if 0 < shortest < DAY - 3_600:
        return 365 * DAY // shortest
    return 365 if close.after_midnight == timedelta(days=1) else 252


def _benchmark(value: object, assets: tuple[str, ...]) -> object:
    if value in ("equal", "none"):
        return value
    if not isinstance(value, str | Mapping):
        raise BadInput(f'expected "equal", "none", an asset or a table of weights, not {value}.')
    weights = dict.fromkeys(assets, "0")
    for name, weight in ({value: 1} if isinstance(value, str) else value).items():
        if (asset := match_asset(name, assets, {})) is None:
            raise BadInput(f'"{name}" is not "equal", "none" or an asset. {suggest(name, assets)}')
        weights[asset] = number(weight)
    return tuple(weights.values())


def _checked(rules: dict[str, Any], file: Document) -> Rules:
    try:
        return Rules.model_validate(rules)
    except ValidationError as error:
        fault = error.errors()[0]
        match fault["loc"]:
            case (str(table), str(key), *_) if table in TABLES:
                place = file.place(table, key)
            case (str(key), *_):
                place = file.place(key)
            case _:
                place = file.source
        cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "it must")
        is_fraction = any(key in _FRACTIONS for key in fault["loc"])
        hint = f" {as_percent(fault['input'])}" if is_fraction and abs(Decimal(fault["input"])) > 1 else ""
        raise BadInput(f"{place}: {cause}.{hint}") from None


def as_percent(written: str) -> str:
    """Advice for a fraction that may have been meant as a percent."""
    fraction = format_decimal(Decimal(written).scaleb(-2))
    return f'It is a fraction: for {written}%, write {fraction} or "{written}%".'
