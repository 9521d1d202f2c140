"""A season file that is given for its schedule. It may leave all else out, and may change nothing else."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from league.config.season import TABLES, SeasonSource, open_season_file, resolve_season
from league.errors import BadInput
from league.protocol.season import Round, Rules
from league.protocol.values import listed

_FIELDS = {
    "rules": ("version",),
    "gates": ("gates", "rank"),
    "market": ("markets",),
    "schedule": (),
    "rounds": (),
}
"""What a key of the file settles in the rules, where that is not the field of its own name."""

_REMEDIES = {"assets": " Assets change by --add-asset, --rename-asset and --retire-asset."}


def read_amendment(source: SeasonSource, opened: Rules, current: Rules) -> tuple[Round, ...]:
    """A setting may be as the season was `opened`, or as rulings have left it."""
    file = open_season_file(source)
    known = {"rules": opened.version} | {key: getattr(opened, key) for key in ("name", "assets", "close")}
    known |= {"private": True} if opened.private else {}
    if opened.markets:
        known["market"] = {
            code: [opened.assets[n] for n in places] for code, places in opened.markets.items()
        }
    # A key that the file gives is resolved with those that it rests on.
    known |= {"preset": opened.preset} if "gates" in file.values and "rules" not in file.values else {}
    given = resolve_season(replace(file, values=known | dict(file.values)))
    changed = [
        path
        for path in _paths(file.values)
        if _at(given, path) not in (_at(opened, path), _at(current, path))
    ]
    if changed:
        names = [".".join(path) for path in changed]
        remedy = _REMEDIES.get(names[0], "")
        raise BadInput(
            f"{file.place(*changed[0])}: {listed(names)} cannot change once season {opened.name} is open. "
            f"Only its rounds can. Put the rest back as it was, or leave it out.{remedy}"
        )
    return given.rounds


def _paths(values: Mapping[str, Any]) -> Iterator[tuple[str, ...]]:
    for key, value in values.items():
        yield from ((key, inner) for inner in value) if key in TABLES else [(key,)]


def _at(rules: Rules, path: tuple[str, ...]) -> list[object]:
    *table, key = path
    if key == "benchmark" and isinstance(rules.benchmark, tuple):
        return [
            pair for pair in enumerate(rules.benchmark) if pair[1] != "0"
        ]  # An added asset has no weight.
    part = getattr(rules, table[0]) if table else rules
    return [getattr(part, name) for name in _FIELDS.get(key, (key,))]
