"""Splits one entry's returns and figures into their parts, by watching the scorer play the season again."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from scoring.v1.book import Books, Step
from scoring.v1.deflation import expected_maximum
from scoring.v1.exact import Floats
from scoring.v1.histories import start
from scoring.v1.inputs import SeasonInput, Terms
from scoring.v1.moments import moments
from scoring.v1.prices import Move
from scoring.v1.settings import settings_of
from scoring.v1.spread import standard_error


class Played(NamedTuple):
    """One entry, the mean of its seeds. Bars are the first axis, and assets the second."""

    returns: Floats
    trading: Floats
    holding: Floats
    turnover: Floats
    held: Floats
    moves: Floats
    """Each asset's own return."""
    earned: Floats
    """What each asset added to the bar's return, before costs."""

    def between(self, first: int, stop: int) -> "Played":
        return Played(*(each[first:stop] for each in self))


@dataclass
class _WatchedBooks(Books):
    """A step reports totals. Each asset's share is the weight that it had when the scorer moved its price."""

    bars: list[Played] = field(default_factory=list)
    _drifts: list[tuple[Floats, Floats]] = field(default_factory=list)

    def step(self, move: Move, terms: Terms, liquidate: bool = False) -> Step:
        self._drifts = []
        step = super().step(move, terms, liquidate)
        cash = terms.cash_rate / terms.periods_per_year
        if move.overnight is None:
            earned = self._drifts[0][0] * (move.session - cash)
        else:
            (night, stake), (day, _) = self._drifts[:2]
            earned = night * move.overnight * (1 + cash) + np.maximum(stake, 0) * day * (move.session - cash)
        parts = (*step[:4], step.held, move.returns, earned)
        self.bars.append(Played(*(each.mean(axis=-1) for each in parts)))
        return step

    def _drift(self, returns: Floats | float, equity: Floats) -> None:
        self._drifts.append((self.weights, equity))
        super()._drift(returns, equity)


def play(season: SeasonInput, name: str) -> tuple[Played, list[int]]:
    """Also gives how many bars there are after each round, from round 0."""
    entries = [entry for entry in season.entries if entry.name == name]
    market, cohort = start(season, entries)
    cohort.runs.books = books = _WatchedBooks.flat(*cohort.runs.books.weights.shape)
    stretches = cohort.play(entries, list(season.rounds), market)
    returns = [cohort.average(stretch.runs.returns)[:, 0] for stretch in stretches]
    if not returns:
        return Played(*np.zeros((4, 0)), *np.zeros((3, 0, market.assets))), market.ends
    played = Played(*map(np.array, zip(*books.bars, strict=True)))
    return played._replace(returns=np.concatenate(returns)), market.ends


@dataclass(frozen=True)
class Deflation:
    """The terms of the deflated Sharpe ratio. Returns and Sharpe ratios are per bar."""

    bars: int
    mean: float
    deviation: float
    sharpe: float
    skew: float
    kurtosis: float
    dependence: float
    """What the count of bars is divided by, for serial dependence. It is 1 where the season ignores that."""
    expected_maximum: float
    """Of N standard normals."""
    spread: float | None
    """Of skill-less Sharpe ratios. With one trial it plays no part."""
    luck: float | None
    """The best Sharpe ratio that N skill-less tries are expected to reach."""
    standard_error: float | None


def deflation(season: SeasonInput, returns: Floats, trials: int, z: float | None) -> Deflation | None:
    """`z` is the row's `dsr_z`. A constant track has none.

    Luck's level is read back from z, which holds for every preset's way of choosing it.
    """
    if z is None:
        return None
    own, settings = moments(returns), settings_of(season.judging, "deflation")
    sharpe, best = float(own.sharpe[0]), float(expected_maximum(trials))
    found = float(standard_error(own, settings, below_bar=z < 0)[0])
    error = found if math.isfinite(found) else None
    luck = 0.0 if not best else None if error is None else sharpe - z * error
    return Deflation(
        bars=len(returns),
        mean=float(own.mean[0]),
        deviation=float(own.deviation[0]),
        sharpe=sharpe,
        skew=float(own.skew[0]),
        kurtosis=float(own.kurtosis[0]),
        dependence=float(own.dependence[0]) if settings["robust"] == "true" else 1.0,
        expected_maximum=best,
        spread=luck / best if best and luck is not None else None,
        luck=luck,
        standard_error=error,
    )
