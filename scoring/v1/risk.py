"""Ex-ante risk, and u: a bar's return over the risk that was known before it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scoring.v1.exact import Floats, floats, quantise, ratio, total

WINDOW = 60
WARM_UP = 20
"""A bar with fewer earlier returns has no risk estimate, and is left out."""

_BITS = 19
MAX_ASSETS = 2 ** (53 - 2 * _BITS)
"""With more, the product of whole numbers below would not be exact."""

_ONE_THREAD = 2**18
"""OpenBLAS shares a larger product among threads, which costs ten times more when the cores are busy."""

_FLOOR = 0.25
_MAX_U = 1e6


def portfolio_risk(held: Floats, past: Floats, earlier: Floats) -> Floats:
    """The root mean square return that each bar's weights would have had over the window before that bar.

    `held` is bars by assets by books. `past` is the assets' returns from `WINDOW` bars before the first bar
    to one before the last, zero before the data begin. `earlier` counts the real returns before each bar.
    """
    returns, unit = quantise(sliding_window_view(past, WINDOW, axis=0), _BITS, axis=2)
    squares = (returns * returns).sum(axis=2, keepdims=True)
    weights, scale = quantise(held * np.where(squares > 0, unit, 0.0), _BITS, axis=1)
    replayed = np.empty((len(held), WINDOW, held.shape[2]))
    books = max(_ONE_THREAD // (WINDOW * held.shape[1] + 1), 8)
    for at in range(0, held.shape[2], books):
        replayed[:, :, at : at + books] = returns.transpose(0, 2, 1) @ weights[:, :, at : at + books]
    replayed *= replayed
    together = np.sqrt(total(replayed.swapaxes(0, 1)))
    # A hedge that looks perfect on a few bars must not make its next return look huge.
    apart = np.sqrt(total((weights * weights * squares).swapaxes(0, 1)))
    return _per_bar(np.maximum(together, _FLOOR * apart) * scale[:, 0], earlier)


def track_risk(returns: Floats) -> Floats:
    """The same from a track's own past returns (bars by tracks), where there are no weights."""
    squares = np.concatenate([np.zeros((WINDOW, returns.shape[1])), returns * returns])
    windows = np.moveaxis(sliding_window_view(squares, WINDOW, axis=0)[:-1], 2, 0)
    return _per_bar(np.sqrt(total(windows)), np.arange(float(len(returns))))


def surprises(returns: Floats) -> Floats:
    """Each return less what the one before foretold, by an AR(1) about zero fitted to earlier bars alone.

    A smoothed track's next gain is known in advance, so a bet on it would find skill where there is none.
    """
    before = np.concatenate([np.zeros_like(returns[:1]), returns[:-1]])
    fitted = ratio(np.add.accumulate(returns * before), np.add.accumulate(returns * returns))
    carried = np.concatenate([np.zeros_like(returns[:1]), np.maximum(fitted[:-1], 0.0)])
    return floats(returns - carried * before)


def _per_bar(root_sum: Floats, earlier: Floats) -> Floats:
    count = np.where(earlier >= WARM_UP, np.minimum(earlier, WINDOW), 0.0)
    return ratio(root_sum, np.sqrt(count)[:, None])


def units(
    earned: Floats, risk: Floats, cost: Floats | float = 0.0, cost_risk: Floats | float = 0.0
) -> Floats:
    """u: earnings over their risk, less trading costs over theirs. A part without risk counts 0."""
    return np.clip(ratio(earned, risk) - ratio(cost, cost_risk), -_MAX_U, _MAX_U)
