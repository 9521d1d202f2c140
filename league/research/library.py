"""Single statistics of returns, from a file, a list, an array, a mapping or a pandas object."""

from dataclasses import replace
from os import PathLike

import numpy as np

from league.errors import BadInput
from league.research.arguments import as_bad_input, integer, numbers, real
from league.research.supplied import Supplied, read, with_rivals
from league.tables.returns import read_returns
from league.tables.types import UNANSWERED, Reading, ReturnsTable
from scoring.diagnostics import forecasts as proper
from scoring.diagnostics.tracks import effective_bars
from scoring.v1 import overfit
from scoring.v1.moments import moments
from scoring.validation import controls


@as_bad_input()
def pbo(matrix: object, splits: int = 16, *, reading: Reading = UNANSWERED) -> float:
    """The probability of backtest overfitting of bars by configurations, over the bars that all have.

    It is how often the best configuration on half of `splits` blocks is no better than the median on the
    other half. Near 0 the choice carries over, and near 0.5 it is luck.
    """
    splits = integer("splits", splits, 2, overfit.MAX_SPLITS)
    values = shared_bars(matrix, reading, "matrix").values
    if (chance := overfit.pbo(values, splits)) is None:
        raise BadInput(
            f"PBO is undefined for this table of {len(values):,} bars by {values.shape[1]:,} configurations."
            f" Give at least {max(splits, 4)} bars, and two configurations whose Sharpe ratios differ."
        )
    return chance


@as_bad_input()
def max_t(
    matrix: object, *, resamples: int = 2000, block: float = 10, seed: int = 0, reading: Reading = UNANSWERED
) -> dict[str, float]:
    """By track, the p-value of a positive mean that allows for every other track having been tried.

    Keeping those at or below 0.05 keeps any skill-less one about 5% of the time. `block` is the mean length
    of the stationary bootstrap's blocks.
    """
    table = shared_bars(matrix, reading, "matrix")
    draws = str(integer("seed", seed, 0)).encode()
    count, block = integer("resamples", resamples, 100, 100_000), real("block", block, 1, 1000)
    return dict(zip(table.names, controls.max_t(table.values, draws, count, block).tolist(), strict=True))


@as_bad_input()
def effective_sample_size(returns: object, *, reading: Reading = UNANSWERED) -> float:
    """How many independent observations one track, or one list of trades, is worth to the gates."""
    supplied = _one(read(returns, _scale_free(returns, reading)))
    return float(effective_bars(moments(supplied.table.values))[0])


@as_bad_input()
def constant_bet(
    returns: object, market: object = None, *, reading: Reading = UNANSWERED
) -> controls.ConstantBet:
    """A track against always being long or always short its `market`, whichever did better.

    Trades with sides need no market: the control then takes the same trades, all on one side.
    """
    supplied, rivals = with_rivals(read(returns, reading), {"market": (market, reading)})
    track, trades = _one(supplied).table.values[:, 0], supplied.trades
    if market is not None:
        return controls.constant_bet(track, rivals["market"])
    if trades is None or trades.moves is None:
        raise BadInput("There is nothing to bet on. Give the market's returns, or trades with their sides.")
    return controls.constant_bet(track, trades.bundled(trades.moves))


@as_bad_input()
def forecast_scores(forecasts: object, outcomes: object) -> proper.ForecastScores:
    """The Brier and ranked probability scores of cases by ordered classes.

    `outcomes` has the same shape, or gives each case's class, counted from 0.
    """
    chances, happened = numbers("forecasts", forecasts), numbers("outcomes", outcomes)
    if chances.ndim != 2:
        raise BadInput("forecasts: give a row for each case and a column for each class.")
    if happened.ndim == 1:
        happened = (happened[:, None] == np.arange(chances.shape[1])).astype(np.float64)
    return proper.forecast_scores(chances, happened)


def shared_bars(source: object, reading: Reading, name: str) -> ReturnsTable:
    """A table cut to the bars that every column has, since configurations warm up at different speeds."""
    table = read_returns(source, _scale_free(source, reading), name=name)
    rows = ~np.isnan(table.values).any(axis=1)
    if rows.all():
        return table
    if not rows.any():
        raise BadInput(f"{name}: there is no bar that every column has. Give them the same dates.")
    return replace(table, values=table.values[rows], times=None if table.times is None else table.times[rows])


def _scale_free(source: object, reading: Reading) -> Reading:
    """Where the scale changes nothing, a program's numbers need no units. A file might still hold prices."""
    return (
        reading if reading.units or isinstance(source, str | PathLike) else replace(reading, units="fraction")
    )


def _one(supplied: Supplied) -> Supplied:
    if len(supplied.table.names) > 1:
        raise BadInput(f"There are {len(supplied.table.names):,} tracks. Give just one.")
    return supplied
