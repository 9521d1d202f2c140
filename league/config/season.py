"""A season file, resolved to the complete rules that the log holds."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from league.config import toml
from league.config.names import is_comment, match_asset
from league.config.schedule import listed_round, regular_rounds
from league.config.times import DAY, Close, parse_close, parse_duration, parse_moment
from league.config.toml import Table, flag, integer, number, one_of, or_none, text
from league.errors import BadInput, suggest
from league.protocol.limits import MAX_ROUNDS
from league.protocol.season import RULES_VERSION, SCORER_VERSION, Round, Rules
from league.protocol.values import NAME_RULE, is_name
from ledger.timelock.chain import QUICKNET
from scoring.v1.presets import PRESETS, resolve

SeasonSource = str | os.PathLike[str] | Mapping[str, Any]
Settings = Mapping[str, tuple[Callable[[Any], Any], Any]]
"""Per key, how its value is read and its default. A preset may give another default."""

_TOP: Settings = {
    "kind": (one_of("forward", "held-out"), "forward"),
    "source": (text, ""),
    "holding": (one_of("drift", "rebalance"), "drift"),
    "fill": (one_of("close", "open"), "close"),
    "missed": (one_of("drift", "repeat", "flat"), "drift"),
    "gaps": (one_of("wait", "carry"), "wait"),
    "max_gap": (or_none(integer), None),
    "cash_rate": (number, 0),
}
_TABLES: Mapping[str, Settings] = {
    "entries": {"late": (flag, False), "max": (integer, 5_000), "per_entrant": (integer, 100)},
    "reveal": {
        "after": (parse_duration, "0d"),
        "grace": (parse_duration, "7d"),
        "seal": (one_of("self", "operator", "drand"), "self"),
    },
    "costs": dict.fromkeys(
        ("fee_bps", "spread_bps", "impact_bps", "borrow_bps", "financing_bps"), (number, 0)
    ),
    "mandate": {
        "max_gross": (number, 1),
        "min_gross": (number, 0),
        "max_weight": (or_none(number), None),
        "max_drawdown": (or_none(number), None),
    },
    "code": {
        "seeds": (integer, 1),
        "windows": (integer, 1),
        "liquidate": (flag, False),
        "warmup": (integer, 60),
        "lag": (integer, 1),
        "every": (integer, 1),
        "mask": (flag, False),
        "timeout": (parse_duration, "30s"),
        "memory_mb": (integer, 512),
    },
}
_DERIVED = ("name", "assets", "aliases", "close", "preset", "periods_per_year", "benchmark", "gates")
_LAYOUT: toml.Layout = {
    "": (*_DERIVED, *_TOP, *_TABLES, "schedule", "rounds"),
    **_TABLES,
    "entries": ("close", *_TABLES["entries"]),
    "reveal": (*_TABLES["reveal"], "chain"),
    "schedule": ("start", "every", "rounds", "deadline"),
    "rounds": ("deadline", "start", "end"),
}


def read_season(source: SeasonSource) -> Rules:
    top = _open(source)
    preset = top.get("preset", one_of(*PRESETS), "standard")
    defaults: Mapping[str, Any] = PRESETS[preset].season
    close = top.need("close", lambda value: parse_close(text(value)), '"16:00 America/New_York"')
    assets = top.need("assets", _assets, '["AAA", "BBB"]')
    rules = _read(top, _TOP, defaults)
    for name, settings in _TABLES.items():
        rules[name] = _read(top.table(name), settings, defaults.get(name, {}))
    usual_chain = "quicknet" if rules["reveal"]["seal"] == "drand" else None
    rules["reveal"]["chain"] = top.table("reveal").get("chain", _chain, usual_chain)
    rounds = _rounds(top, close, required=rules["kind"] == "forward")
    closes = top.table("entries").get("close", lambda value: close.instant(parse_moment(value)), None)
    if closes is None and rules["kind"] == "held-out":
        if not rounds:
            top.table("entries").need("close", text, "2025-01-31T00:00:00Z")
        closes = rounds[0].deadline
    rules["entries"]["close"] = closes
    judging = top.get("gates", lambda overrides: resolve(preset, toml.mapping(overrides)), {})
    rules |= {
        "version": RULES_VERSION,
        "scorer": SCORER_VERSION,
        "name": top.need("name", _name, '"spring"'),
        "assets": assets,
        "aliases": top.get(
            "aliases", lambda table: {key: text(to) for key, to in toml.mapping(table).items()}, {}
        ),
        "close": text(top.values["close"]),
        "periods_per_year": top.get("periods_per_year", number, _usual_periods(rounds, close)),
        "rounds": rounds,
        "benchmark": top.get("benchmark", lambda value: _benchmark(value, assets), defaults["benchmark"]),
        **asdict(judging),
    }
    return _checked(rules, top)


def read_rounds(source: SeasonSource, close: Close) -> list[Round]:
    """Only the schedule of a season file, which may leave all else out."""
    return _rounds(_open(source), close, required=True)


def _open(source: SeasonSource) -> Table:
    top = Table(source, "the season") if isinstance(source, Mapping) else toml.read_toml(Path(source))
    top.check_keys(_LAYOUT)
    for name in (*_TABLES, "schedule"):
        top.table(name).check_keys(_LAYOUT)
    return top


def _read(table: Table, settings: Settings, defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {key: table.get(key, read, defaults.get(key, usual)) for key, (read, usual) in settings.items()}


def _name(value: object) -> str:
    if not is_name(name := text(value)):
        raise BadInput(f'"{name}" will not do: {NAME_RULE}.')
    return name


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


def _chain(value: object) -> dict[str, Any]:
    """A drand chain by name, or in the words of a relay's `/info`."""
    if isinstance(value, str):
        one_of("quicknet")(value)
        return QUICKNET._asdict()
    table = Table(toml.mapping(value), "the chain", name="reveal.chain")
    table.check_keys({table.name: ("hash", "public_key", "genesis_time", "period")})
    return {
        "hash": table.need("hash", _hex(32), '"HEX"'),
        "public_key": table.need("public_key", _hex(96), '"HEX"'),
        "genesis": table.need("genesis_time", integer, str(QUICKNET.genesis)),
        "period": table.need("period", integer, str(QUICKNET.period)),
    }


def _hex(size: int) -> Callable[[object], bytes]:
    def read(value: object) -> bytes:
        if not re.fullmatch(f"[0-9a-fA-F]{{{2 * size}}}", digits := text(value)):
            raise BadInput(f"expected {2 * size} hex digits. Copy them from the relay's /info.")
        return bytes.fromhex(digits)

    return read


def _rounds(top: Table, close: Close, *, required: bool) -> list[Round]:
    if "rounds" in top.values:
        if "schedule" in top.values or not isinstance(top.values["rounds"], list | tuple):
            raise BadInput(
                f"{top.place('rounds')}: give either [schedule], with rounds under it, or [[rounds]]."
            )
        return [_listed(top, each, place, close) for place, each in enumerate(top.values["rounds"], 1)]
    if "schedule" not in top.values and not required:
        return []
    schedule = top.table("schedule")
    start = schedule.need("start", parse_moment, "2025-01-31")
    rounds = schedule.need("rounds", integer, "52")
    if not 1 <= rounds <= MAX_ROUNDS:
        raise BadInput(
            f"{schedule.place('rounds')}: a season has 1 to {MAX_ROUNDS:,} rounds, not {rounds:,}."
        )
    notice = schedule.get("deadline", parse_duration, "1h")
    return schedule.need(
        "every", lambda every: regular_rounds(start, text(every), rounds, notice, close), '"7d"'
    )


def _listed(top: Table, values: object, place: int, close: Close) -> Round:
    with top.blame("rounds"):
        table = Table(toml.mapping(values), f"round {place}", name="rounds")
        table.check_keys(_LAYOUT)
        deadline, start, end = (
            table.need(key, _as_given, "2025-01-31T15:00:00Z") for key in _LAYOUT["rounds"]
        )
        return listed_round(deadline, start, end, close)


def _as_given(value: object) -> object:
    return value


def _usual_periods(rounds: list[Round], close: Close) -> int:
    """Rounds shorter than a day are taken to be one bar each, and a close at midnight to never rest."""
    shortest = min((each.end - each.start for each in rounds), default=DAY)
    if 0 < shortest < DAY - 3_600:
        return 365 * DAY // shortest
    return 365 if close.after_midnight == timedelta(days=1) else 252


def _benchmark(value: object, assets: tuple[str, ...]) -> object:
    if value in ("equal", "none"):
        return value
    weights = dict.fromkeys(assets, "0")
    for name, weight in ({value: 1} if isinstance(value, str) else toml.mapping(value)).items():
        if (asset := match_asset(name, assets, {})) is None:
            raise BadInput(f'"{name}" is not "equal", "none" or an asset. {suggest(name, assets)}')
        weights[asset] = number(weight)
    return tuple(weights.values())


def _checked(rules: dict[str, Any], top: Table) -> Rules:
    try:
        return Rules.model_validate(rules)
    except ValidationError as error:
        fault = error.errors()[0]
        match fault["loc"]:
            case (str(table), str(key), *_) if table in _TABLES:
                place = top.table(table).place(key)
            case (str(key), *_):
                place = top.place(key)
            case _:
                place = top.source
        cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "it must")
        raise BadInput(f"{place}: {cause}.") from None
