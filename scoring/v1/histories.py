"""A season bar by bar, for views that are not signed. The numbers are those behind the board."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scoring.v1.board import FIGURE_LIMIT, FIGURE_SCALE
from scoring.v1.cohort import Cohort, gross
from scoring.v1.evalue import log_e_value, log_gains
from scoring.v1.exact import LOG_ZERO, Floats, running
from scoring.v1.inputs import EntryInput, SeasonInput
from scoring.v1.market import Market, width_of
from scoring.v1.settings import unknown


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
    series = np.zeros((6, market.ends[-1], len(season.entries)))
    wealth = cohort.entries.tally.log_wealth
    for stretch in cohort.play(season.entries, rounds, market):
        steps = stretch.runs
        path = running(log_gains(stretch.u, season.terms.periods_per_year), wealth)
        wealth = path[-1]
        by_run = (steps.returns, steps.turnover, steps.trading_cost + steps.holding_cost, gross(steps.held))
        parts = (stretch.u, log_e_value(path.swapaxes(0, 1)), *map(cohort.average, by_run))
        series[:, stretch.first : stretch.first + len(stretch.u)] = parts

    entries, scores = {}, cohort.average(cohort.runs.forecasts.rps)
    for column, entry in enumerate(season.entries):
        u, log_e, returns, turnover, costs, exposure = series[:, :, column].copy()
        log_e[(log_e < LOG_ZERO / 2) | (entry.carried_log_e <= -FIGURE_LIMIT)] = -np.inf
        log_e[market.ends[min(entry.unknown, default=len(market.ends)) - 1] :] = -np.inf
        log_e += entry.carried_log_e / FIGURE_SCALE
        rps = None if np.isnan(scores[column]) else float(scores[column])
        entries[entry.name] = History(returns, u, log_e, turnover, costs, exposure, rps)
    times = tuple(int(time) for bars in rounds for time in bars.times[1:])
    return Histories(times, tuple(market.ends[1:]), market.benchmark, entries)


def held_weights(season: SeasonInput, name: str) -> Floats:
    """Bars by assets: the weights that one entry held over each bar, the mean of its seeds."""
    entries = [entry for entry in season.entries if entry.name == name]
    if not entries:
        raise unknown("entry", name, [entry.name for entry in season.entries])
    market, cohort = start(season, entries)
    held = [stretch.held[:, :, 0] for stretch in cohort.play(entries, list(season.rounds), market)]
    return np.concatenate([np.zeros((0, market.assets)), *held])
