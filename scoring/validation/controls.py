"""What a backtest has to beat: a constant bet, and the luckiest of all that was tried."""

from typing import NamedTuple

import numpy as np

from scoring.diagnostics.resample import MIN_BARS, resample, varies
from scoring.diagnostics.snooping import step_down
from scoring.errors import ScoringError
from scoring.v1.exact import Floats
from scoring.v1.regression import best_side, control_t


class ConstantBet(NamedTuple):
    side: int
    """1 if always being long did better, and -1 if always being short did."""
    control: float
    """That bet's mean return."""
    lead: float
    """The track's mean return less the control's."""
    t: float
    """The lesser t of the lead and of the intercept on the market, as in the gate. NaN if undefined."""


def constant_bet(returns: Floats, market: Floats) -> ConstantBet:
    """A track against the best constant bet on its market, the side chosen in hindsight."""
    side = best_side(market)
    control = side * float(market.mean())
    return ConstantBet(side, control, float(returns.mean()) - control, control_t(returns, market))


def max_t(matrix: Floats, seed: bytes, resamples: int, block: float) -> Floats:
    """Per column, the p-value of a positive mean, allowing for all the others (Westfall and Young 1993).

    A constant column is no evidence, and gets 1.
    """
    if len(matrix) < MIN_BARS:
        raise ScoringError(f"{len(matrix)} bars are too few to resample. Give at least {MIN_BARS}.")
    if not 1 <= block <= len(matrix) / 2:
        raise ScoringError(
            f"The mean block is {block:g} bars. Give from 1 to half of the {len(matrix)} bars."
        )
    adjusted, usable = np.ones(matrix.shape[1]), varies(matrix)
    if usable.any():
        adjusted[usable] = step_down(resample(matrix[:, usable], None, seed, resamples, block), "upper")
    return adjusted
