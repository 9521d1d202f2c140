"""Which tracks' Sharpe ratios the bars cannot tell apart."""

from statistics import NormalDist

import numpy as np

from scoring.diagnostics.resample import Singles
from scoring.v1.exact import Floats

_ROUNDING = 1e-9


def tie_groups(sharpes: Floats, noise: Singles, alpha: float = 0.05) -> list[list[int]]:
    """Best first: the best track left, with all that it does not clearly beat.

    A gap's standard error comes from the difference of two rows of `noise`, so that a move common to both
    tracks cancels.

    The level is shared among all pairs, or a large field of noise would show tiers of skill.
    """
    count = len(sharpes)
    critical = -NormalDist().inv_cdf(alpha / max(count * (count - 1), 2))
    errors = np.multiply(noise, noise.shape[1] ** -0.5, dtype=np.float64)
    variances = np.einsum("ij,ij->i", errors, errors)
    groups, left = [], np.argsort(-sharpes, kind="stable")
    while len(left):
        best = left[0]
        squares = variances[best] + variances[left] - 2 * (errors @ errors[best])[left]
        tied = sharpes[best] - sharpes[left] <= critical * np.sqrt(squares.clip(0)) + _ROUNDING
        groups.append(left[tied].tolist())
        left = left[~tied]
    return groups
