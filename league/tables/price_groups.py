"""Tables with a group of columns for each asset, such as its open and its close."""

import re
from collections.abc import Collection, Sequence

from league.tables import words
from league.tables.grid import Grid
from league.tables.price_fields import FIELD_WORDS

Groups = dict[str, dict[int, str]]
"""By asset, the label of the field in each of its columns."""

_JOINED_LABEL = re.compile(r"[._ :|]")
_LONGEST_JOINED = 200
_TUPLE_LABEL = re.compile(r"\('([^']*)', '([^']*)'\)")


def find_groups(grid: Grid, free: list[int], named: Collection[str]) -> Groups:
    """Empty for any other table. `named` are labels that a user gave, which may be those of fields."""
    own = {words.word(label) for label in named}
    pairs = (
        _two_level(grid, free, FIELD_WORDS)
        or _joined_labels(grid, free, FIELD_WORDS | own, skips=bool(own))
        or (_two_level(grid, free, own) if own else {})
    )
    groups: Groups = {}
    for column, (asset, label) in pairs.items():
        groups.setdefault(asset, {})[column] = label
    return groups if all(groups) else {}


def _two_level(grid: Grid, free: list[int], known: Collection[str]) -> dict[int, tuple[str, str]]:
    """A row of fields and a row of assets, as yfinance and pandas write, with merged cells or not."""
    rows = [_fill_merged(row, free) for row in grid.labels if any(row[column] for column in free)]
    shares = [sum(words.word(row[column]) in known for column in free) for row in rows]
    if len(rows) < 2 or max(shares) < (len(free) / 2 if known is FIELD_WORDS else 2):
        return {}
    fields = rows.pop(shares.index(max(shares)))
    raw = [row for row in grid.labels if words.word(row[0]) in words.ASSET]
    assets = _fill_merged(raw[0], free) if raw else max(rows, key=lambda row: len(set(row.values())))
    repeats = len(set(fields.values())) < len(free)
    if not raw and not repeats and grid.header_line and len(grid.labels) == 2:
        return {}
    return {column: (assets[column], fields[column]) for column in free}


def _fill_merged(row: Sequence[str], free: list[int]) -> dict[int, str]:
    filled, last = {}, ""
    for column in free:
        filled[column] = last = row[column] or last
    return filled


def _joined_labels(
    grid: Grid, free: list[int], known: Collection[str], *, skips: bool
) -> dict[int, tuple[str, str]]:
    """Labels such as AAA.Close, Close_AAA or ('Close', 'AAA'). With `skips`, some may name no field."""
    pairs = {}
    for column in free:
        label = grid.names[column]
        if words.word(label) in known or len(label) > _LONGEST_JOINED:
            return {}
        cuts = [(label[: cut.start()], label[cut.end() :]) for cut in _JOINED_LABEL.finditer(label)]
        if written := _TUPLE_LABEL.fullmatch(label):
            cuts = [(written[1], written[2])]
        both_ways = cuts + [(after, before) for before, after in reversed(cuts)]
        if found := [(asset, part) for asset, part in both_ways if words.word(part) in known]:
            pairs[column] = max(found, key=lambda pair: len(pair[1]))
        elif not (skips and cuts):
            return {}
    return pairs
