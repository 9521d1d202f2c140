"""A field's Sharpe ratios against the bar that luck alone would reach."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from scoring.v1.deflation import expected_maximum, null_spread, sharpe_variance, z_score
from scoring.v1.exact import Bools, Floats, floats, quantise, ratio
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
    bars = _bars(field, settings)
    least = float(settings["min_spread"]) / math.sqrt(periods_per_year)
    spread = null_spread(bars)
    if settings["spread"] == "trials":
        spread = np.maximum(spread, _trial_spreads(field.sharpe, records))
    elif settings["spread"] == "votes":
        votes = _votes(field.sharpe, records)
        if len(votes) >= _LEAST_VOTES or least:
            spread = np.full_like(spread, _deviation(votes) if len(votes) >= _LEAST_VOTES else least)
    bar = np.maximum(spread, least) * expected_maximum(trials)
    both = np.stack([np.zeros_like(bar), bar])
    return z_score(field.sharpe, bars, _variance(field, settings, field.sharpe < both), both)


def standard_error(field: Moments, settings: Mapping[str, str], *, below_bar: bool) -> Floats:
    """What `z_scores` divides by."""
    return ratio(1.0, z_score(1.0, _bars(field, settings), _variance(field, settings, below_bar)), np.nan)


def _bars(field: Moments, settings: Mapping[str, str]) -> Floats:
    return field.bars / field.dependence if settings["robust"] == "true" else field.bars


def _variance(field: Moments, settings: Mapping[str, str], below_bar: Bools | bool) -> Floats:
    """If it is robust, a track's shape never counts for it.

    Above the bar, a lucky skew would make it look surer than a normal one. Below the bar, a crash would
    draw z toward 0, and lift it over a better track. A track worth no more than one bar has no z at all.
    """
    shaped = sharpe_variance(field.sharpe, field.skew, field.kurtosis)
    if settings["robust"] != "true":
        return shaped
    normal = sharpe_variance(np.maximum(field.sharpe, 0.0))
    chosen = np.where(below_bar, normal, np.maximum(shaped, normal))
    return np.where(_bars(field, settings) > 1, chosen, np.nan)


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
