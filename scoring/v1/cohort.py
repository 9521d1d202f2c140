"""Entries that have played the same rounds, and how they play more."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from scoring.v1.book import Books, Step
from scoring.v1.columns import join, take
from scoring.v1.exact import Floats, Ints, total
from scoring.v1.forecasts import Forecasts
from scoring.v1.inputs import Bars, EntryInput, NoDecision
from scoring.v1.market import Market
from scoring.v1.prices import moves
from scoring.v1.risk import WARM_UP, WINDOW, portfolio_risk, units
from scoring.v1.tally import Curve, Tally

_CELLS = 2**18
"""About how many numbers a stretch of bars works on at once. It changes no result."""


@dataclass
class Runs:
    """A column for each run: an entry's seeds side by side, then the next entry's."""

    books: Books
    curve: Curve
    forecasts: Forecasts


@dataclass
class Entries:
    """A column for each entry."""

    seeds: Ints
    tally: Tally
    risk: Floats
    """Of the last bar."""


class Stretch(NamedTuple):
    """Some bars that a cohort has just played. Bars are the first axis."""

    first: int
    runs: Step
    held: Floats
    u: Floats
    """It and `held` have a column for each entry."""


def seeds_of(entry: EntryInput) -> int:
    """An entry without a run plays one that is flat."""
    return len(entry.runs) or 1


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges from each start, joined."""
    shifts: Ints = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return shifts + np.arange(len(shifts))


@dataclass
class Cohort:
    names: list[str]
    played: int
    runs: Runs
    entries: Entries

    @classmethod
    def start(cls, entries: Sequence[EntryInput], assets: int, forecasts: bool) -> Self:
        seeds = np.array([seeds_of(entry) for entry in entries], dtype=np.int64)
        count = int(seeds.sum())
        runs = Runs(Books.flat(assets, count), Curve.empty(count), Forecasts.empty(assets * forecasts, count))
        state = Entries(seeds, Tally.empty(len(entries)), np.zeros(len(entries)))
        return cls([entry.name for entry in entries], 0, runs, state)

    @property
    def first_runs(self) -> Ints:
        return np.cumsum(self.entries.seeds) - self.entries.seeds

    def select(self, names: list[str]) -> "Cohort":
        """A copy of these entries alone, in this order."""
        place = {name: column for column, name in enumerate(self.names)}
        columns = np.array([place[name] for name in names], dtype=np.int64)
        runs = take(self.runs, spans(self.first_runs[columns], self.entries.seeds[columns]))
        return Cohort(names, self.played, runs, take(self.entries, columns))

    def __add__(self, other: "Cohort") -> "Cohort":
        runs, entries = join([self.runs, other.runs]), join([self.entries, other.entries])
        return Cohort(self.names + other.names, self.played, runs, entries)

    def average(self, by_run: Floats) -> Floats:
        """Each entry's mean over its seeds, which are the last axis."""
        seeds, first = self.entries.seeds, self.first_runs
        if by_run.shape[-1] == len(seeds):
            return by_run
        sums = by_run[..., first]
        for seed in range(1, int(seeds.max())):
            more = np.flatnonzero(seeds > seed)
            sums[..., more] += by_run[..., first[more] + seed]
        return sums / seeds

    def play(self, entries: Sequence[EntryInput], rounds: list[Bars], market: Market) -> Iterator[Stretch]:
        """Play the next rounds, which the market has seen. `entries` are in the order of `names`."""
        first, steps = market.ends[self.played], self._steps(entries, rounds, market)
        runs, assets = len(self.runs.books.ruined), market.assets
        length = max(_CELLS // (runs * assets + WINDOW * (runs + assets) + 1), 1)
        while batch := list(islice(steps, length)):
            yield self._count(first, Step(*map(np.array, zip(*batch, strict=True))), market)
            first += len(batch)

    def _steps(self, entries: Sequence[EntryInput], rounds: list[Bars], market: Market) -> Iterator[Step]:
        runs = [run for entry in entries for run in entry.runs or (_flat,)]
        terms, books = market.terms, self.runs.books
        for bars in rounds:
            self.played = number = self.played + 1
            decisions = [run(number) for run in runs]
            books.order(decisions, terms)
            if len(self.runs.forecasts.latest):
                self.runs.forecasts = self.runs.forecasts.add(decisions, bars, terms)
            played = moves(bars, terms, market.assets)
            for bar, move in enumerate(played, 1):
                yield books.step(
                    move, terms, liquidate=bar == len(played) and number in terms.liquidate_after
                )
            if not played and number in terms.liquidate_after:
                books.stand_down(np.ones_like(books.ruined))

    def _count(self, first: int, steps: Step, market: Market) -> Stretch:
        returns, cost, held = map(self.average, (steps.returns, steps.trading_cost, steps.held))
        earlier = np.arange(float(len(returns))) + market.earlier + first
        risk = portfolio_risk(held, market.past(first, len(returns)), earlier)
        # A trade is sized by the larger of the books before and after it. Otherwise the fee for selling
        # nearly everything would be a vast loss for the little that remains.
        larger = np.maximum(risk, np.concatenate([self.entries.risk[None], risk[:-1]]))
        u = units(returns + cost, larger if market.terms.fill == "open" else risk, cost, larger)
        counted = int(np.count_nonzero(earlier >= WARM_UP))
        self.entries.tally = self.entries.tally.add(
            returns, np.count_nonzero(held, axis=1) > 0, u, risk, counted, market.terms.periods_per_year
        )
        self.entries.risk = risk[-1].copy()
        self.runs.curve = self.runs.curve.add(steps.returns)
        return Stretch(first, steps, held, u)


def gross(held: Floats) -> Floats:
    """From bars by assets by books to bars by books."""
    return total(np.abs(held).swapaxes(0, 1))


def _flat(_number: int) -> NoDecision:
    return NoDecision.FLAT
