"""Every diagnostic for a field of tracks, as a mapping that is ready for JSON."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.diagnostics import snooping, tracks
from scoring.diagnostics.resample import MIN_BARS, RESAMPLES, resample, varies
from scoring.diagnostics.ties import tie_groups
from scoring.errors import ScoringError
from scoring.v1.exact import Floats
from scoring.v1.overfit import pbo
from scoring.v1.prices import MAX_RETURN
from scoring.v1.regression import regress
from scoring.v1.spread import clone_groups

LEVEL = 0.05
"""The family-wise error rate of `step_down` and `tie_groups`."""

_CELLS = 2**18
_OWN = (
    *("sharpe_low", "sharpe_high", "effective_bars", "min_track_bars", "volatility", "skew", "kurtosis"),
    *("sortino", "expected_shortfall", "rolling_window", "rolling_sharpe_min", "rolling_sharpe_max"),
    *("rolling_sharpe_last", "first_half_sharpe", "second_half_sharpe", "decay_z"),
    *("alpha", "beta", "alpha_t", "step_down_p", "turnover", "costs", "brier", "rps"),
)
_SHARED = ("reality_check_p", "spa_p", "spa_lower_p", "spa_upper_p", "pbo")


@dataclass(frozen=True)
class Trading:
    """What a caller may know of an entry besides its returns."""

    turnover: Floats | None = None
    costs: Floats | None = None
    """It and `turnover` are by bar, as shares of equity."""
    brier: float | None = None
    rps: float | None = None


def diagnose(
    names: Sequence[str],
    returns: Floats,
    periods_per_year: float,
    *,
    benchmark: Floats | None = None,
    trading: Mapping[str, Trading] | None = None,
    seed: bytes = b"",
    resamples: int = RESAMPLES,
    resampled: Sequence[Floats] | None = None,
) -> dict[str, Any]:
    """`{"field": {...}, "entries": {name: {...}}}`. Every key is always there, and None where undefined.

    `returns` is bars by tracks, with NaN where a track has no bar. A track's own figures use all of its
    bars. Comparisons use the bars that they share, and leave out tracks that are constant or very short.
    `resampled` only saves time. It is each track's mean in each resample of its own bars, by the same draws.
    """
    returns, benchmark = _checked(names, returns, benchmark)
    entries: dict[str, dict[str, float | None]] = {name: dict.fromkeys(_OWN) for name in names}
    for columns, rows in alike(returns):
        market = None if benchmark is None else benchmark[rows]
        own = _own_figures(_part(returns, np.flatnonzero(rows), np.array(columns)), market, periods_per_year)
        for key, values in own.items():
            for column, value in zip(columns, values.tolist(), strict=True):
                entries[names[column]][key] = value if math.isfinite(value) else None
    for name, known in (trading or {}).items():
        entries[name] |= _trading_figures(known, periods_per_year)
    field, adjusted = _comparisons(names, returns, benchmark, seed, resamples, resampled)
    for name, p in adjusted.items():
        entries[name]["step_down_p"] = p
    return {"field": field, "entries": entries}


def _checked(names: Sequence[str], returns: Floats, benchmark: Floats | None) -> tuple[Floats, Floats | None]:
    if returns.ndim != 2 or returns.shape[1] != len(names):
        raise ScoringError(f"The returns have shape {returns.shape}. Give bars by {len(names)} tracks.")
    if benchmark is not None:
        needed = ~np.isnan(returns).all(axis=1)
        if benchmark.shape != needed.shape or np.isnan(benchmark[needed]).any():
            raise ScoringError("The benchmark lacks some of the tracks' bars. Give a return for each.")
        benchmark = benchmark.clip(-MAX_RETURN, MAX_RETURN)
    if (returns > MAX_RETURN).any() or (returns < -MAX_RETURN).any():
        returns = returns.clip(-MAX_RETURN, MAX_RETURN)
    return returns, benchmark


def alike(returns: Floats) -> Iterator[tuple[list[int], NDArray[np.bool_]]]:
    """Columns that have the same bars, a few at a time, and those bars."""
    present = ~np.isnan(returns.T)
    peers = defaultdict(list)
    for column, rows in enumerate(present):
        if rows.any():
            peers[rows.tobytes()].append(column)
    for columns in peers.values():
        step = max(_CELLS // len(returns), 1)
        yield from ((columns[at : at + step], present[columns[0]]) for at in range(0, len(columns), step))


def _own_figures(returns: Floats, benchmark: Floats | None, year: float) -> dict[str, Floats]:
    root, half = math.sqrt(year), len(returns) // 2
    whole, early, late = map(tracks.quick_moments, (returns, returns[:half], returns[half:]))
    variance = tracks.cautious_variance(whole)
    low, high = tracks.sharpe_interval(whole.sharpe, variance, whole.bars)
    figures = {
        "sharpe_low": low * root,
        "sharpe_high": high * root,
        "effective_bars": tracks.effective_bars(whole),
        "min_track_bars": np.ceil(tracks.min_track_length(whole.sharpe, variance)),
        "volatility": whole.deviation * root,
        "skew": whole.skew,
        "kurtosis": whole.kurtosis,
        "sortino": np.where(whole.deviation > 0, tracks.sortino(returns) * root, np.nan),
        "expected_shortfall": tracks.expected_shortfall(returns),
        "first_half_sharpe": early.sharpe * root,
        "second_half_sharpe": late.sharpe * root,
        "decay_z": tracks.decay(early, late),
    }
    if half >= MIN_BARS:
        window = min(max(round(year), MIN_BARS), half)
        rolling = tracks.rolling_sharpe(returns, window) * root
        figures |= {
            "rolling_window": np.full(returns.shape[1], window),
            "rolling_sharpe_min": np.fmin.reduce(rolling),
            "rolling_sharpe_max": np.fmax.reduce(rolling),
            "rolling_sharpe_last": rolling[-1],
        }
    if benchmark is not None:
        alpha, beta, t = np.array([regress(track, benchmark) for track in np.ascontiguousarray(returns.T)]).T
        figures |= {"alpha": alpha * year, "beta": beta, "alpha_t": np.where(whole.deviation > 0, t, np.nan)}
    return figures


def _trading_figures(known: Trading, year: float) -> dict[str, float | None]:
    def yearly(by_bar: Floats | None) -> float | None:
        return None if by_bar is None or not len(by_bar) else float(by_bar.mean()) * year

    return {
        "turnover": yearly(known.turnover),
        "costs": yearly(known.costs),
        "brier": known.brier,
        "rps": known.rps,
    }


def _comparisons(
    names: Sequence[str],
    returns: Floats,
    benchmark: Floats | None,
    seed: bytes,
    resamples: int,
    resampled: Sequence[Floats] | None,
) -> tuple[dict[str, Any], dict[str, float]]:
    """The field's figures, and each compared track's step-down p-value."""
    field: dict[str, Any] = {"compared": 0, "bars": 0, "resamples": resamples}
    field["against"] = "zero" if benchmark is None else "the benchmark"
    field |= dict.fromkeys(_SHARED) | {"step_down": [], "clone_groups": [], "tie_groups": []}
    present = ~np.isnan(returns)
    columns = np.flatnonzero((present.sum(axis=0) >= MIN_BARS) & varies(returns))
    rows = np.flatnonzero(present[:, columns].all(axis=1))
    if len(rows) < MIN_BARS:
        return field, {}
    shared = _part(returns, rows, columns)
    market = None if benchmark is None else benchmark[rows]
    usable = varies(shared) if market is None else varies(shared) & varies(shared - market[:, None])
    if not usable.any():
        return field, {}
    shared = _part(shared, np.arange(len(rows)), np.flatnonzero(usable))
    compared = [names[column] for column in columns[usable]]

    def named(groups: list[list[int]]) -> list[list[str]]:
        return [[compared[track] for track in group] for group in groups]

    clones = [group for group in clone_groups(shared) if len(group) > 1]
    known = resampled if market is None and shared.shape == returns.shape else None
    sample = resample(shared, market, seed, resamples, known=known)
    adjusted = dict(zip(compared, snooping.step_down(sample).tolist(), strict=True))
    field |= {
        "compared": len(compared),
        "bars": len(rows),
        "reality_check_p": snooping.reality_check(sample),
        "spa_p": snooping.spa(sample),
        "spa_lower_p": snooping.spa(sample, "lower"),
        "spa_upper_p": snooping.spa(sample, "upper"),
        "pbo": pbo(shared),
        "step_down": [name for name, p in adjusted.items() if p <= LEVEL],
        "clone_groups": named(clones),
        "tie_groups": named(tie_groups(sample.sharpe, sample.sharpe_noise, LEVEL)),
    }
    return field, adjusted


def _part(table: Floats, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Floats:
    """Without a copy if it is the whole, which may be large."""
    return table if (len(rows), len(columns)) == table.shape else table[np.ix_(rows, columns)]
