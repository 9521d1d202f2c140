"""Single statistics of returns, from a file, a list, an array, a mapping or a pandas object."""

from dataclasses import replace
from os import PathLike

import numpy as np

from league.errors import BadInput
from league.research.arguments import as_bad_input, integer, numbers, real
from league.research.rivals import Rival, read_with_rivals
from league.research.supplied import Supplied, read
from league.tables.returns import read_returns
from league.tables.types import UNANSWERED, Reading, ReturnsTable
from scoring.diagnostics import forecasts as proper
from scoring.diagnostics.tracks import effective_bars
from scoring.v1 import overfit
from scoring.v1.moments import moments
from scoring.validation import controls


@as_bad_input()
def pbo(matrix: object, splits: int = 16, *, reading: Reading = UNANSWERED) -> float:
    """The probability of backtest overfitting of a search, over the bars that all its configurations have.

    It is how often the best configuration on half of the blocks is no better than the median on the other
    half.

    Args:
        matrix: Returns as bars by configurations: a file, an array, a mapping or a DataFrame.
        splits: The number of blocks to cut the bars into.
        reading: Answers to what a file leaves open, such as the order of its dates.

    Returns:
        A probability. Near 0 the choice carries over, and near 0.5 it is luck.

    Raises:
        BadInput: The table cannot be read or is too small, or `splits` is not valid.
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
    """For each track, the p-value of a positive mean that allows for every other track having been tried.

    Keeping those at or below 0.05 keeps any skill-less one about 5% of the time.

    Args:
        matrix: Returns as bars by tracks: a file, an array, a mapping or a DataFrame.
        resamples: The number of bootstrap samples, from 100 to 100,000.
        block: The mean length of the stationary bootstrap's blocks, in bars.
        seed: The same seed gives the same p-values.
        reading: Answers to what a file leaves open, such as the order of its dates.

    Returns:
        The p-values by track name.

    Raises:
        BadInput: The table cannot be read, its tracks share too few bars, or a number is out of range.
    """
    table = shared_bars(matrix, reading, "matrix")
    draws = str(integer("seed", seed, 0)).encode()
    count, block = integer("resamples", resamples, 100, 100_000), real("block", block, 1, 1000)
    return dict(zip(table.names, controls.max_t(table.values, draws, count, block).tolist(), strict=True))


@as_bad_input()
def effective_sample_size(returns: object, *, reading: Reading = UNANSWERED) -> float:
    """How many independent observations a track is worth to the gates.

    Args:
        returns: One track or one list of trades: a file, a list, an array, a mapping or a pandas object.
        reading: Answers to what a file leaves open, such as the order of its dates.

    Returns:
        The number of observations, which need not be an integer.

    Raises:
        BadInput: The returns cannot be read as one track.
    """
    supplied = _one(read(returns, _scale_free(returns, reading)))
    return float(effective_bars(moments(supplied.table.values))[0])


@as_bad_input()
def constant_bet(
    returns: object, market: object = None, *, reading: Reading = UNANSWERED
) -> controls.ConstantBet:
    """Compare a track with always being long or always short its market, whichever did better.

    Args:
        returns: One track or one list of trades: a file, a list, an array, a mapping or a pandas object.
        market: The market's returns. Trades with sides need none: the bet takes them all on one side.
        reading: Answers to what a file leaves open, such as the order of its dates.

    Returns:
        The better `side`, that bet's mean return `control`, the track's `lead` over it, and the gate's `t`.

    Raises:
        BadInput: The returns cannot be read as one track, or the market is missing or does not cover them.
    """
    supplied, rivals = read_with_rivals(returns, reading, {"market": Rival(market)})
    track, trades = _one(supplied).table.values[:, 0], supplied.trades
    if market is not None:
        return controls.constant_bet(track, rivals["market"])
    if trades is None or trades.moves is None:
        raise BadInput("There is nothing to bet on. Give the market's returns, or trades with their sides.")
    return controls.constant_bet(track, trades.bundled(trades.moves))


@as_bad_input()
def forecast_scores(forecasts: object, outcomes: object) -> proper.ForecastScores:
    """Score forecasts of ordered classes against what happened.

    Args:
        forecasts: Probabilities as cases by classes. Each row sums to 1.
        outcomes: A table of the same shape, or each case's class, counted from 0.

    Returns:
        The mean `brier` score and ranked probability score, `rps`. Lower is better.

    Raises:
        BadInput: The shapes do not match, or a row is not a set of probabilities.
    """
    chances, happened = numbers("forecasts", forecasts), numbers("outcomes", outcomes)
    if chances.ndim != 2:
        raise BadInput("forecasts: give a row for each case and a column for each class.")
    if happened.ndim == 1:
        happened = (happened[:, None] == np.arange(chances.shape[1])).astype(np.float64)
    return proper.forecast_scores(chances, happened)


def shared_bars(source: object, reading: Reading, name: str, *, any_scale: bool = True) -> ReturnsTable:
    """A table cut to the bars that every column has, since configurations warm up at different speeds."""
    table = read_returns(source, _scale_free(source, reading) if any_scale else reading, name=name)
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
