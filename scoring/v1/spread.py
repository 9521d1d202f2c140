"""A field's Sharpe ratios against the bar that luck alone would reach."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from scoring.v1.deflation import expected_maximum, null_spread, sharpe_variance, z_score
from scoring.v1.exact import Floats, floats, quantise, ratio
from scoring.v1.gates import Record
from scoring.v1.moments import Moments, moments

_CLONE_COSINE = 0.995
_LEAST_VOTES = 5


def z_scores(
    field: Moments,
    trials: Floats,
    settings: Mapping[str, str],
    periods_per_year: float,
    records: Sequence[Record] | None,
) -> Floats:
    """Two rows: each track's z-score against a Sharpe ratio of 0, and against the deflated bar."""
    bars, variance = field.bars, sharpe_variance(field.sharpe, field.skew, field.kurtosis)
    if settings["robust"] == "true":
        bars, variance = bars / field.dependence, _robust_variance(field, variance)
    least = float(settings["min_spread"]) / math.sqrt(periods_per_year)
    spread = null_spread(bars)
    if settings["spread"] == "trials":
        spread = np.maximum(spread, _trial_spreads(field.sharpe, records))
    elif settings["spread"] == "votes":
        votes = _votes(field.sharpe, records)
        if len(votes) >= _LEAST_VOTES or least:
            spread = np.full_like(spread, _deviation(votes) if len(votes) >= _LEAST_VOTES else least)
    bar = np.maximum(spread, least) * expected_maximum(trials)
    return z_score(field.sharpe, bars, variance, np.stack([np.zeros_like(bar), bar]))


def _robust_variance(field: Moments, variance: Floats) -> Floats:
    """A lucky skew may not make a gain look surer than a normal one.

    A wide error draws z toward 0, which would lift a steady loser over a small gainer. So a loss takes the
    variance of no skill. A track that is worth no more than one bar has no z at all.
    """
    floored = np.where(field.sharpe < 0, 1.0, np.maximum(variance, sharpe_variance(field.sharpe)))
    return np.where(field.bars / field.dependence > 1, floored, np.nan)


def _deviation(sharpes: Floats) -> float:
    """Sorted first, so that the order of the entries is no part of the result."""
    return float(moments(np.sort(sharpes[~np.isnan(sharpes)])).deviation[0])


def _trial_spreads(sharpes: Floats, records: Sequence[Record] | None) -> Floats:
    """The spread over all that a track's search tried, where that is given, and else over the field."""
    spreads = np.full_like(sharpes, _deviation(sharpes))
    for index, record in enumerate(records or ()):
        if record.tried is not None:
            spreads[index] = _deviation(moments(record.tried).sharpe)
    return spreads


def _votes(sharpes: Floats, records: Sequence[Record] | None) -> Floats:
    """One Sharpe ratio for each group of clones: its lower median. An interim board sees no clones."""
    voters = np.flatnonzero(~np.isnan(sharpes))
    if records is None:
        return sharpes[voters]
    lengths = np.array([len(records[voter].returns) for voter in voters.tolist()])
    votes = []
    for length in np.unique(lengths):
        peers = voters[lengths == length]
        for group in clone_groups(np.stack([records[peer].returns for peer in peers], axis=1)):
            votes.append(np.sort(sharpes[peers[group]])[(len(group) - 1) // 2])
    return floats(votes)


def clone_groups(returns: Floats, cosine: float = _CLONE_COSINE) -> list[list[int]]:
    """The columns, joined by single linkage wherever their absolute cosine reaches `cosine`."""
    whole, _ = quantise(returns, (53 - len(returns).bit_length()) // 2)
    norms = np.sqrt((whole * whole).sum(axis=0))
    count = len(norms)
    alike = np.empty((count, count), dtype=bool)
    for at in range(0, count, 256):
        some = slice(at, at + 256)
        alike[some] = ratio(np.abs(whole[:, some].T @ whole), norms[some, None] * norms) >= cosine
    groups, free = [], np.ones(count, dtype=bool)
    for first in range(count):
        if free[first]:
            group, free[first] = [first], False
            for member in group:
                found = np.flatnonzero(alike[member] & free)
                free[found] = False
                group.extend(found.tolist())
            groups.append(sorted(group))
    return groups
