"""What scoring a season has worked out so far, so that the next board costs only what is new."""

from collections import defaultdict
from collections.abc import Mapping
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from scoring.v1.cohort import Cohort, gross, seeds_of, spans
from scoring.v1.exact import Floats, Ints
from scoring.v1.inputs import EntryInput, SeasonInput
from scoring.v1.market import Market, grown, width_of


class _Seen(NamedTuple):
    """An entry as it was last scored."""

    seeds: int
    unknown: tuple[int, ...]
    column: int
    """Of its first run on the tape."""


class Memo:
    """One for each season. It makes scoring faster, and never changes a board.

    New prices for an old round, new terms or a new asset start it afresh. A new entry plays from round 1.
    An entry whose unknown rounds changed resumes from the copy made just before the first of them.
    """

    def __init__(self) -> None:
        self._basis: object = None
        self._market: Market | None = None
        self._cohort: Cohort | None = None
        self._seen: dict[str, _Seen] = {}
        self._copies: dict[str, Cohort] = {}
        self._tape = np.zeros((0, 4, 0))
        """Bars by (return, gross weight, largest weight, u) by runs. Only final boards and curves read it."""
        self._columns = 0

    def update(self, season: SeasonInput) -> tuple[Market, Cohort]:
        """Play what is new. The cohort is in the order of the season's entries."""
        # Withdrawn until the work is done, so that an interrupted update is never built upon.
        market, self._market = self._market, None
        market = self._extend(market, season)
        entries = {entry.name: entry for entry in season.entries}
        waiting = self._resume(season, market)
        pauses: dict[int, list[str]] = defaultdict(list)
        for entry in season.entries:
            if entry.unknown:
                pauses[min(entry.unknown) - 1].append(entry.name)

        first, last = min(waiting), len(season.rounds)
        cohort = waiting[first].pop()
        for stop in sorted({last, *waiting, *(pause for pause in pauses if first <= pause < last)}):
            if stop > cohort.played:
                self._play(cohort, entries, season, market, stop)
            cohort = reduce(add, waiting.get(stop, ()), cohort)
            if stop < last and stop in pauses:
                self._copy(cohort, pauses[stop])
        names = list(entries)
        self._cohort = cohort if cohort.names == names else cohort.select(names)
        self._market = market
        return market, self._cohort

    def tape(self, market: Market, cohort: Cohort) -> Floats:
        """(Returns, gross weights, largest weights) by bars by the cohort's runs."""
        return np.take(self._tape[: market.ends[-1], :3], self._columns_of(cohort), axis=2).swapaxes(0, 1)

    def paths(self, market: Market, cohort: Cohort) -> tuple[Floats, Floats]:
        """Returns and u, each as bars by the cohort's entries."""
        tape, columns = self._tape[: market.ends[-1]], self._columns_of(cohort)
        return cohort.average(tape[:, 0, columns]), tape[:, 3, columns[cohort.first_runs]]

    def _extend(self, market: Market | None, season: SeasonInput) -> Market:
        basis = (season.terms, season.history and season.history.id, _forecasts(season))
        rounds = season.rounds
        if market is not None and basis == self._basis and len(market.ids) <= len(rounds):
            known = len(market.ids)
            new = [rounds[index] for index in range(known, len(rounds))]
            if width_of(new) > market.assets or market.ids != [rounds[index].id for index in range(known)]:
                market = None
        else:
            market = None
        if market is None:
            new = list(rounds)
            market = Market(season, width_of(new))
            self._basis, self._cohort, self._seen, self._copies, self._columns = basis, None, {}, {}, 0
        for bars in new:
            market.add(bars)
        return market

    def _resume(self, season: SeasonInput, market: Market) -> dict[int, list[Cohort]]:
        """Every entry at the last point that still holds for it, by the rounds that it has played."""
        fresh: list[EntryInput] = []
        kept: dict[int, tuple[Cohort, list[str]]] = {}
        seen, self._seen = self._seen, {}
        for entry in season.entries:
            source = self._source(entry, seen.get(entry.name))
            if source is None:
                fresh.append(entry)
            elif id(source) in kept:
                kept[id(source)][1].append(entry.name)
            else:
                kept[id(source)] = source, [entry.name]
        self._tape = grown(self._tape, market.ends[-1], self._columns)

        waiting: dict[int, list[Cohort]] = defaultdict(list)
        for source, names in kept.values():
            whole = source is self._cohort and source.names == names
            waiting[source.played].append(source if whole else source.select(names))
        if fresh or not kept:
            waiting[0].append(Cohort.start(fresh, market.assets, _forecasts(season)))
        return waiting

    def _source(self, entry: EntryInput, before: _Seen | None) -> Cohort | None:
        """The cohort that holds the entry's latest valid state, if any. It also notes the entry as seen."""
        name, seeds = entry.name, seeds_of(entry)
        if before is None or before.seeds != seeds:
            self._seen[name] = _Seen(seeds, entry.unknown, self._columns)
            self._columns += seeds
            self._copies.pop(name, None)
            return None
        if entry.unknown == before.unknown:
            self._seen[name] = before
            return self._cohort
        self._seen[name] = before._replace(unknown=entry.unknown)
        changed = min(set(entry.unknown) ^ set(before.unknown), default=0)
        if self._cohort and self._cohort.played < changed:
            return self._cohort
        copy = self._copies.pop(name, None)
        return copy if copy and copy.played < changed else None

    def _copy(self, cohort: Cohort, names: list[str]) -> None:
        present = set(cohort.names)
        names = [name for name in names if name in present]
        self._copies.update(dict.fromkeys(names, cohort.select(names)))

    def _play(
        self,
        cohort: Cohort,
        entries: Mapping[str, EntryInput],
        season: SeasonInput,
        market: Market,
        stop: int,
    ) -> None:
        rounds = [season.rounds[index] for index in range(cohort.played, stop)]
        columns = self._columns_of(cohort)
        for stretch in cohort.play([entries[name] for name in cohort.names], rounds, market):
            returns, held = stretch.runs.returns, stretch.runs.held
            largest, u = np.abs(held).max(axis=1, initial=0.0), stretch.u.repeat(cohort.entries.seeds, axis=1)
            parts = np.stack([returns, gross(held), largest, u], axis=1)
            self._tape[stretch.first : stretch.first + len(returns), :, columns] = parts

    def _columns_of(self, cohort: Cohort) -> Ints:
        starts = np.array([self._seen[name].column for name in cohort.names], dtype=np.int64)
        return spans(starts, cohort.entries.seeds)


def _forecasts(season: SeasonInput) -> bool:
    return season.judging.rank == "m6_rank"
