"""Stress markets: real prices with a seeded shock laid over them, so that names and calendar still fit."""

import random
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from league.errors import BadInput, suggest
from league.tables.types import PriceTable

_CRASH_BARS, _CRASH_DEPTH = 5, (0.2, 0.4)
_SWING_BARS, _SWING_STEP = (2, 6), 0.02
_ASSET_SHARE = (0.5, 1.5)
_FEWEST_BARS = 20


def _crash(bars: int, draws: random.Random) -> NDArray[np.float64]:
    """A fall of 20% to 40% over five bars, somewhere in the middle half, with no recovery."""
    moves = np.zeros(bars)
    start = draws.randrange(bars // 4, 3 * bars // 4)
    moves[start : start + _CRASH_BARS] = np.log1p(-draws.uniform(*_CRASH_DEPTH)) / _CRASH_BARS
    return moves


def _whipsaw(bars: int, draws: random.Random) -> NDArray[np.float64]:
    """Through the middle half, runs of 2% a bar that last two to six bars and are then undone."""
    moves = np.zeros(bars)
    row = bars // 4
    while row + 2 * (length := draws.randint(*_SWING_BARS)) <= max(3 * bars // 4, bars // 4 + 12):
        step = draws.choice((-_SWING_STEP, _SWING_STEP))
        moves[row : row + 2 * length] = np.repeat((step, -step), length)
        row += 2 * length
    return moves


SHOCKS = {"crash": _crash, "whipsaw": _whipsaw}
"""Each gives a log return per bar."""


def stressed(table: PriceTable, shock: str, seed: int, calm: int = 0) -> PriceTable:
    """Each asset takes a half to one and a half times the shock. The first `calm` bars are left alone."""
    if shock not in SHOCKS:
        raise BadInput(f'there is no stress market "{shock}". {suggest(shock, SHOCKS)}')
    if (bars := len(table.times) - calm) < _FEWEST_BARS:
        raise BadInput(
            f"a stress market needs at least {_FEWEST_BARS} bars after the warm-up. Give more prices."
        )
    draws = random.Random(f"{shock} {seed}")
    moves = np.concatenate([np.zeros(calm), SHOCKS[shock](bars, draws)])
    shares = [draws.uniform(*_ASSET_SHARE) for _ in table.assets]
    at_close = np.exp(np.outer(np.cumsum(moves), shares))
    at_open = np.vstack([at_close[:1], at_close[:-1]])
    factors = {"open": at_open, "high": np.maximum(at_open, at_close), "low": np.minimum(at_open, at_close)}
    columns = {name: column * factors.get(name, 1.0) for name, column in table.columns.items()}
    return replace(table, close=table.close * at_close, columns=columns)
