"""Prices for a season in which an asset was renamed, and earlier rounds keep the name that they had.

Each name is read as an asset of its own, and a round takes the prices of its name. So a rename cannot put
another security's prices into a round that was decided already. Where the files have no price under that
name, the other stands in, since vendors move an asset's history to its new name.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from league.config.times import parse_close
from league.protocol.bars import PRICE_COLUMNS
from league.protocol.prices import boundary_row
from league.protocol.season import Rules
from league.protocol.state import Season
from league.tables.prices import read_prices
from league.tables.season_prices import instants_of, on_clock
from league.tables.types import PriceTable, Reading
from scoring.v1.exact import Bools, Floats


def read_renamed(sources: Any, season: Season, rules: Rules, reading: Reading) -> PriceTable:
    """A column for each of the season's assets, under its latest name. The times are as they were given."""
    names = tuple(dict.fromkeys((*rules.assets, *(before for _, _, before in season.renamed))))
    aliases = {alias: asset for alias, asset in rules.aliases.items() if alias not in names}
    table = read_prices(sources, reading, assets=names, aliases=aliases, strict=True)
    if not season.renamed:
        return table
    instants, count = instants_of(on_clock(table, parse_close(rules.close))), len(rules.assets)
    close = table.close[:, :count].copy()
    columns = {name: values[:, :count].copy() for name, values in table.columns.items()}
    for place, first, before in reversed(season.renamed):
        old = names.index(before)
        since = rules.rounds[first - 1].start if first <= len(rules.rounds) else rules.rounds[-1].end
        row = boundary_row(instants, since) + len(close) - len(instants)
        rows, scale = _earlier(table.close[:, old], close[:, place], row)
        close[rows, place] = table.close[rows, old] * scale
        for name, values in columns.items():
            values[rows, place] = table.columns[name][rows, old] * (scale if name in PRICE_COLUMNS else 1)
    return replace(table, assets=rules.assets, close=close, columns=columns)


def _earlier(old: Floats, new: Floats, row: int) -> tuple[Bools, float]:
    """The rows that take the old name's prices, and the factor that joins them to the new at `row`."""
    takes_old = _span(old) & ((np.arange(len(old)) <= row) | ~_span(new))
    shared = np.flatnonzero((old > 0) & (new > 0))
    if not len(shared):
        return takes_old, 1.0
    nearest = shared[np.abs(shared - row).argmin()]
    return takes_old, float(new[nearest] / old[nearest])


def _span(prices: Floats) -> Bools:
    """From the first price to the last."""
    given = ~np.isnan(prices)
    return np.logical_or.accumulate(given) & np.logical_or.accumulate(given[::-1])[::-1]
