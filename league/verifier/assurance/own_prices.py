"""A verifier's prices, laid out as a season's rounds.

Rounds are cut from her bars, so the operator cannot choose which bars count. Daily bars match by date. Where
she lacks a price that the operator released, the operator's return stands in, and that is noted as a hole.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from league.protocol.bars import joined, joined_times, part
from league.protocol.delisting import with_moves
from league.protocol.prices import boundary_row
from league.protocol.rules.data import not_held
from league.protocol.season import Rules
from league.protocol.state import Season
from league.protocol.values import counted, show_time
from league.tables.daily_bars import by_date
from league.tables.types import PriceTable
from league.tables.warnings import is_coarse
from league.verifier.assurance.inputs import Closes
from league.verifier.assurance.own_bars import Times, own_bars, repeats
from league.verifier.assurance.own_last_prices import LastPrices, own_last_prices, stop_times, traded
from scoring.v1.exact import Bools, Floats
from scoring.v1.inputs import Bars, SeasonInput
from scoring.v1.risk import WINDOW

_RATES = ("carry", "spread")


@dataclass(frozen=True)
class OwnPrices:
    table: Bars
    bounds: list[int]
    """The row on which each round starts, and then the row on which the last one ends."""
    retired: list[tuple[int, ...]]
    """Per round, the assets that cannot be held."""
    history: int
    """The row at which the operator's bars before round 1 begin."""
    fixed: Floats
    """Rounds by assets: when the price at which the round trades was really fixed.

    NaN if she does not say, and infinity if there was no price, so that an order had to wait.
    """
    unchecked: dict[str, Floats]
    """The operator's carry and spreads, where she has none."""
    has_spreads: bool
    """Whether the operator released any. If not, the season's flat spread applies in place of hers."""
    last_prices: LastPrices
    holes: str | None
    is_coarse: bool
    notes: list[str]

    def lay_out(self, given: SeasonInput, *, with_unchecked: bool = False) -> SeasonInput:
        columns = {
            name: each for name, each in self.table.columns.items() if name != "spread" or self.has_spreads
        }
        table = replace(self.table, columns=columns | (self.unchecked if with_unchecked else {}))
        moves = self.last_prices.own | (self.last_prices.stated if with_unchecked else {})
        rounds = with_moves(_rounds(table, self.bounds, self.retired), moves)
        return replace(given, history=part(table, self.history, self.bounds[0]), rounds=rounds)

    @property
    def taken_on_trust(self) -> list[str]:
        """What `with_unchecked` adds."""
        return [*self.unchecked, *(["last price"] if any(self.last_prices.stated.values()) else [])]

    def for_code(self, warmup: int) -> tuple[list[Bars], list[int]]:
        """As spans and the rows of their rounds. The history is all hers, so that its length is no hint."""
        first = max(self.bounds[0] - max(WINDOW, warmup), 0)
        spans, start = [], first
        for retired, together in groupby(
            zip(self.retired, self.bounds[1:], strict=True), lambda each: each[0]
        ):
            *_, (_, end) = together
            spans.append(part(self.table, start, end, retired))
            start = end
        return spans, [row - first for row in self.bounds]

    @property
    def longer_history(self) -> Bars | None:
        """All the earlier bars that the scorer can use, if the operator gave it fewer."""
        first = max(self.bounds[0] - WINDOW, 0)
        return part(self.table, first, self.bounds[0]) if first < self.history else None


def own_prices(
    raw: PriceTable, closes: Closes, season: Season, rules: Rules, given: SeasonInput
) -> OwnPrices:
    """`given` holds the operator's prices as they were released, for at least one round."""
    assert given.history is not None
    assets = len(rules.assets)
    marks = [rules.rounds[0].start, *(each.end for each in rules.rounds[: len(given.rounds)])]
    spans = [given.history, *given.rounds]
    theirs, their_times = joined(spans, assets), by_date(joined_times(spans), rules, marks)
    table, own_times, real, kept = own_bars(raw, closes, rules, given, their_times, marks)
    # Bars before round 1 only size the risk. The operator's cannot be checked, so hers alone are used.
    scored = their_times >= min(their_times[len(given.history.times) - 1], marks[0])
    is_filler = repeats(theirs["close"]) & ~np.isin(their_times, own_times[kept])
    scored &= ~(is_filler & (their_times < own_times[-1]))
    times = np.union1d(own_times[kept], their_times[scored])
    instants = times.tolist()
    bounds = [min(boundary_row(instants, mark), len(times) - 1) for mark in marks]

    def hers(values: Floats | None) -> Floats:
        return _placed(values, kept, own_times, times, assets)

    def operators(name: str) -> Floats:
        return _placed(theirs.get(name), np.flatnonzero(scored), their_times, times, assets)

    dated = dict(zip(joined_times(spans), their_times.tolist(), strict=True))
    stopped = {place: dated[time] for place, time in stop_times(season, given.rounds).items()}
    real_prices = traded(table.close, own_times, stopped)
    own, other = hers(np.where(real_prices > 0, real_prices, np.nan)), operators("close")
    filled = np.where(np.isnan(own), other * _carried(own / other), own)
    retired = [
        not_held(season, number, (~np.isnan(filled[start : end + 1])).tolist())
        for number, (start, end) in enumerate(pairwise(bounds), 1)
    ]
    lacking = np.isnan(own) & ~np.isnan(other) & _live(bounds, retired, own.shape)
    columns = {name: hers(values) for name, values in table.columns.items()}
    if rules.fill == "open":
        opens = hers(table.columns.get("open"))
        lacking |= np.isnan(opens) & ~np.isnan(operators("open")) & _live(bounds, retired, own.shape)
        columns["open"] = np.where(np.isnan(opens), filled * operators("open") / other, opens)
    unchecked = {
        name: np.where(np.isnan(known := hers(table.columns.get(name))), operators(name), known)
        for name in _RATES
        if (~np.isnan(operators(name)) & np.isnan(hers(table.columns.get(name)))).any()
    }
    fixed = hers(real)
    bars = Bars(b"own", instants, filled, np.full(assets, np.nan), columns)
    last_prices = own_last_prices(table, own_times, season, rules, _rounds(bars, bounds, retired), given)
    return OwnPrices(
        bars,
        bounds,
        retired,
        min(bisect_left(instants, their_times[0]), bounds[0]),
        np.where(np.isnan(filled), fixed + np.inf, fixed)[bounds[:-1]],
        unchecked,
        "spread" in theirs,
        last_prices,
        _holes(lacking, times, rules),
        _is_coarse(own[bounds[0] :]),
        [*last_prices.notes, *_renames(season, rules)],
    )


def _rounds(table: Bars, bounds: list[int], retired: list[tuple[int, ...]]) -> list[Bars]:
    return [part(table, *span) for span in zip(bounds, bounds[1:], retired, strict=False)]


def _renames(season: Season, rules: Rules) -> Iterator[str]:
    for place, first, before in season.renamed:
        yield (
            f"Before round {first}, {rules.assets[place]} was {before}. Those rounds take your prices for "
            f"{before} if you gave any, and else those under the later name."
        )


def _placed(values: Floats | None, rows: NDArray[np.intp], at: Times, times: Times, assets: int) -> Floats:
    """These rows of a table, whose times are `at`, in a table of all `times`."""
    table = np.full((len(times), assets), np.nan)
    if values is not None:
        table[np.searchsorted(times, at[rows])] = values[rows]
    return table


def _carried(factors: Floats) -> Floats:
    """Each column's last known value, or its first before that, or else 1."""
    known = ~np.isnan(factors)
    latest = np.maximum.accumulate(np.where(known, np.arange(len(factors))[:, None], known.argmax(axis=0)))
    return np.nan_to_num(np.take_along_axis(factors, latest, axis=0), nan=1.0)


def _live(bounds: list[int], retired: list[tuple[int, ...]], shape: tuple[int, ...]) -> Bools:
    live = np.zeros(shape, dtype=bool)
    for start, end, gone in zip(bounds, bounds[1:], retired, strict=False):
        live[start : end + 1] |= ~np.isin(np.arange(shape[1]), gone)
    return live


def _holes(lacking: Bools, times: Times, rules: Rules) -> str | None:
    if not lacking.any():
        return None
    (row, asset), *_, (last, _) = np.argwhere(lacking)[[0, -1]]
    what = "prices and opens" if rules.fill == "open" else "prices"
    until = f", and the last at {show_time(int(times[last]))}" if last > row else ""
    return (
        f"Yours lack {counted(int(lacking.sum()), 'of the', 'of the')} {what} that {rules.name} was scored "
        f"on. The first is {rules.assets[asset]} at {show_time(int(times[row]))}{until}. If no price was "
        "fixed then, only the operator can mend that."
    )


def _is_coarse(close: Floats) -> bool:
    prices = (column[~np.isnan(column)] for column in close.T)
    return any(is_coarse(each, np.diff(np.log(each))) for each in prices)
