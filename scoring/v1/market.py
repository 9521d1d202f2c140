"""What all of a season's entries share: the assets' past returns and the benchmark."""

from dataclasses import replace

import numpy as np

from scoring.errors import ScoringError
from scoring.v1.book import Books
from scoring.v1.exact import Floats, floats, ratio, total
from scoring.v1.inputs import Bars, SeasonInput, Terms
from scoring.v1.prices import marks, moves, retired_in
from scoring.v1.risk import MAX_ASSETS, WINDOW


def grown(array: Floats, rows: int, columns: int) -> Floats:
    """The array with room for that many in its first and last axes. Doubling keeps the copying linear."""
    height, width = len(array), array.shape[-1]
    if rows <= height and columns <= width:
        return array
    rows = height if rows <= height else max(rows, 2 * height)
    columns = width if columns <= width else max(columns, width + width // 4)
    larger = np.zeros((rows, *array.shape[1:-1], columns))
    larger[:height, ..., :width] = array
    return larger


def width_of(rounds: list[Bars]) -> int:
    return max((bars.close.shape[1] for bars in rounds), default=0)


class Market:
    """The rounds seen so far. Bars count from 0, the first of round 1."""

    def __init__(self, season: SeasonInput, assets: int) -> None:
        if assets > MAX_ASSETS:
            raise ScoringError(f"the season has {assets} assets. Scorer 1 takes at most {MAX_ASSETS}.")
        self.terms, self.assets = season.terms, assets
        self.ids: list[bytes] = []
        self.ends = [0]
        """How many bars there are after each round, from round 0."""
        history = moves(season.history, self.terms, assets)[-WINDOW:] if season.history else []
        self.earlier = len(history)
        self._returns = np.zeros((WINDOW, assets))
        for row, move in enumerate(history, WINDOW - len(history)):
            self._returns[row] = move.returns[:, 0] - self._cash
        self._benchmark = np.zeros((0, 1))
        self._book = Books.flat(assets, 1)

    @property
    def _cash(self) -> float:
        return self.terms.cash_rate / self.terms.periods_per_year

    def add(self, bars: Bars) -> None:
        """Take in the next round. The benchmark is a book like any other, but pays no costs."""
        free = replace(self.terms, impact_bps=0.0, borrow_bps=0.0, financing_bps=0.0)
        self._book.aim(_benchmark_weights(self.terms, bars, self.assets), np.zeros(1, dtype=bool), free)
        played = moves(bars, self.terms, self.assets)
        start, end = self.ends[-1], self.ends[-1] + len(played)
        self._returns = grown(self._returns, WINDOW + end, self.assets)
        self._benchmark = grown(self._benchmark, end, 1)
        for bar, move in enumerate(played, start):
            self._returns[WINDOW + bar] = move.returns[:, 0] - self._cash
            unpaid = move._replace(fill=move.fill._replace(charge=floats(0.0)))
            self._benchmark[bar] = self._book.step(unpaid, free).returns
        self.ids.append(bars.id)
        self.ends.append(end)

    def past(self, first: int, bars: int) -> Floats:
        """The returns in the risk windows of that many bars."""
        return self._returns[first : first + bars + WINDOW - 1]

    @property
    def returns(self) -> Floats:
        """Bars by assets, in excess of cash."""
        return self._returns[WINDOW : WINDOW + self.ends[-1]]

    @property
    def benchmark(self) -> Floats | None:
        return None if self.terms.benchmark == "none" else self._benchmark[: self.ends[-1], 0]


def _benchmark_weights(terms: Terms, bars: Bars, assets: int) -> Floats:
    if isinstance(terms.benchmark, str):
        members = floats(~np.isnan(marks(bars, assets)[0]) & ~retired_in(bars, assets))
        return ratio(members, total(members))[:, None]
    return floats([*terms.benchmark, *[0.0] * assets][:assets])[:, None]
