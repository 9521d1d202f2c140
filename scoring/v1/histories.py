"""A season bar by bar, for views that are not signed. The numbers are those behind the board."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scoring.v1.board import FIGURE_LIMIT, FIGURE_SCALE
from scoring.v1.cohort import Cohort, gross
from scoring.v1.evalue import log_e_value, log_gains
from scoring.v1.exact import LOG_ZERO, Floats, running
from scoring.v1.inputs import EntryInput, SeasonInput
from scoring.v1.market import Market, width_of
from scoring.v1.memo import Memo
from scoring.v1.settings import unknown
from scoring.v1.tally import Tally

_CELLS = 2**13
"""How many bars of all entries are worked on at once, so that they stay in the processor's cache."""


@dataclass(frozen=True)
class History:
    """One entry, the mean of its seeds. Each array has a value for each bar."""

    returns: Floats
    u: Floats
    log_e_value: Floats
    """So far, with what was carried in. It is minus infinity from the first unknown round."""
    turnover: Floats
    costs: Floats
    gross: Floats
    rps: float | None
    """Over the season. An entry that gave no forecasts scores as a uniform one."""


@dataclass(frozen=True)
class Histories:
    times: tuple[int, ...]
    """When each bar closed."""
    round_ends: tuple[int, ...]
    """How many bars there are by the end of each round."""
    benchmark: Floats | None
    entries: Mapping[str, History]


def start(season: SeasonInput, entries: Sequence[EntryInput]) -> tuple[Market, Cohort]:
    """The market after all the season's rounds, and these entries before the first."""
    rounds = list(season.rounds)
    market = Market(season, width_of(rounds))
    for bars in rounds:
        market.add(bars)
    return market, Cohort.start(entries, market.assets, forecasts=True)


def histories(season: SeasonInput) -> Histories:
    market, cohort = start(season, season.entries)
    rounds = list(season.rounds)
    series = np.zeros((5, market.ends[-1], len(season.entries)))
    for stretch in cohort.play(season.entries, rounds, market):
        steps = stretch.runs
        by_run = (steps.returns, steps.turnover, steps.trading_cost + steps.holding_cost, gross(steps.held))
        parts = (stretch.u, *map(cohort.average, by_run))
        series[:, stretch.first : stretch.first + len(stretch.u)] = parts

    entries, scores = {}, cohort.average(cohort.runs.forecasts.rps)
    log_e = _log_e_values(series[0], season.entries, market)
    for column, entry in enumerate(season.entries):
        u, returns, turnover, costs, exposure = series[:, :, column].copy()
        rps = None if np.isnan(scores[column]) else float(scores[column])
        entries[entry.name] = History(returns, u, log_e[column], turnover, costs, exposure, rps)
    return Histories(_times(season), tuple(market.ends[1:]), market.benchmark, entries)


class Curves(NamedTuple):
    """By entry, the `returns` and the `log_e_value` of its `History`."""

    times: tuple[int, ...]
    returns: Mapping[str, Floats]
    log_e_values: Mapping[str, Floats]


def curves(season: SeasonInput, names: Collection[str], memo: Memo) -> Curves:
    """What charts need of these entries. With the memo of the latest board, no round is played again."""
    market, cohort = memo.update(season)
    columns = [column for column, entry in enumerate(season.entries) if entry.name in names]
    returns, u = (path[:, columns] for path in memo.paths(market, cohort))
    entries = [season.entries[column] for column in columns]
    chosen, log_e = [entry.name for entry in entries], _log_e_values(u, entries, market)
    return Curves(
        _times(season), dict(zip(chosen, returns.T, strict=True)), dict(zip(chosen, log_e, strict=True))
    )


def _times(season: SeasonInput) -> tuple[int, ...]:
    return tuple(int(time) for bars in season.rounds for time in bars.times[1:])


def _log_e_values(u: Floats, entries: Sequence[EntryInput], market: Market) -> Floats:
    """From u as bars by entries, to entries by bars."""
    found, wealth = np.zeros(u.shape), Tally.empty(len(entries)).log_wealth
    step = max(_CELLS // max(len(entries), 1), 1)
    for first in range(0, len(u), step):
        path = running(log_gains(u[first : first + step], market.terms.periods_per_year), wealth)
        found[first : first + step], wealth = log_e_value(path.swapaxes(0, 1)), path[-1]
    found = found.T.copy()
    for log_e, entry in zip(found, entries, strict=True):
        log_e[(log_e < LOG_ZERO / 2) | (entry.carried_log_e <= -FIGURE_LIMIT)] = -np.inf
        log_e[market.ends[min(entry.unknown, default=len(market.ends)) - 1] :] = -np.inf
        log_e += entry.carried_log_e / FIGURE_SCALE
    return found


def held_weights(season: SeasonInput, name: str) -> Floats:
    """Bars by assets: the weights that one entry held over each bar, the mean of its seeds."""
    entries = [entry for entry in season.entries if entry.name == name]
    if not entries:
        raise unknown("entry", name, [entry.name for entry in season.entries])
    market, cohort = start(season, entries)
    held = [stretch.held[:, :, 0] for stretch in cohort.play(entries, list(season.rounds), market)]
    return np.concatenate([np.zeros((0, market.assets)), *held])
