"""Which columns of a table hold returns to judge.

A table either has a track in every column, or is the working of one strategy, with its prices, positions and
equity beside its returns. Where the working leaves a choice, the user makes it with --column.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from league.errors import BadInput
from league.tables import words
from league.tables.columns import Floats, Indexes, read_numbers
from league.tables.grid import Grid, quote, quote_some
from league.tables.types import Reading
from league.tables.units import is_cumulative, says_return

PRICES = (*words.ADJUSTED, *words.CLOSE)
LEVELS = (*PRICES, "equity", "nav", "balance")

Kind = Literal["price", "equity", "total", "bar", "working", "other"]

_BAR = (*(each for synonyms in words.FIELDS.values() for each in synonyms if len(each) > 1), "vwap")
_NOT_OF_BARS = ("spread", "carry")
_WORKING = re.compile(
    r"(position|pos|weight|exposure|signal|turnover|drawdown|cost|fee|commission|slippage|leverage)s?"
)
_WEIGHT = "weight:"
_AGREEMENT, _SMOOTH, _RARE = 0.9, 0.1, 0.1
_TOTALS_CHECKED = 20


@dataclass
class Candidates:
    grid: Grid
    columns: list[int]
    """Those that hold numbers, and neither times nor names."""
    tracks: Sequence[Indexes]
    """The rows of each track of a long table, or else all rows, in order of time."""
    is_long: bool
    reading: Reading
    _read: dict[int, Floats] = field(default_factory=dict)

    def choose(self) -> list[int]:
        grid, columns = self.grid, self.columns
        if len(columns) < 2:
            return columns
        if self.reading.units == "prices":
            return self._levels()
        returns, levels = words.find(grid.names, words.RETURN, columns), self._of("price", "equity")
        if not returns and (self.is_long or (levels and not self._are_tickers(levels))):
            return self._unlabelled(levels)
        if returns and (levels or self.is_long):
            found = self._one_of(returns)
        elif any(says_return(grid.names[column]) for column in self._of("other")):
            found = [c for c in columns if self._kind(c) == "other" or words.may_be_ticker(grid.names[c])]
        else:
            # A factor may be called `volume` and a stock COST, so here a label alone leaves nothing out.
            found = [c for c in columns if self._kind(c) != "working" or not self._is_whole(c)]
            found = [column for column in found if self._kind(column) != "total"] or found or columns
        self._refuse_unexplained(found)
        return found

    def _unlabelled(self, levels: list[int]) -> list[int]:
        """Prices that stand alone are given back, for the reader to ask about their units."""
        rivals = [column for column in self._of("other") if self._may_be_returns(column)]
        if levels and not rivals and not self.reading.units:
            return levels[:1]
        raise self._ask('no column is called "return"', rivals, levels)

    def _one_of(self, returns: list[int]) -> list[int]:
        """The returns of one strategy, unless another column could be."""
        names, first = self.grid.names, returns[0]
        rivals = [column for column in self._of("other") if column != first and self._may_be_returns(column)]
        if words.word(names[first]) == "netreturn":
            rivals = [c for c in rivals if not words.word(names[c]).startswith(("gross", *words.RETURN))]
        # The same returns again, as logarithms or in percent, leave nothing to choose.
        rivals = [column for column in rivals if column not in returns or not self._same(column, first)]
        if rivals:
            both = sorted([first, *rivals])
            raise self._ask(f"the returns could be in any of {quote_some([names[c] for c in both])}", both)
        followed = [column for column in self._of("price") if self._follows(column, first)]
        rest = [c for c in self._of("equity", "total", "working", "other") if followed and c not in returns]
        working = [c for c in rest if not self._is_rare(c) and not self._is_total_of(c, first)]
        if working:
            cause = (
                f"{quote(names[first])} follows {quote(names[followed[0]])}, so it seems to be the asset's"
                f" return, and not that of a strategy with {quote_some([names[c] for c in working])}"
            )
            raise self._ask(cause, [first], [c for c in working if self._kind(c) == "equity"])
        return [first]

    def _refuse_unexplained(self, found: list[int]) -> None:
        """A running total of other returns than those taken may be what the user wants judged."""
        for total in self._of("equity", "total")[:_TOTALS_CHECKED]:
            if total not in found and not any(self._follows(total, column) for column in found):
                label, taken = (quote_some([self.grid.names[c] for c in each]) for each in ([total], found))
                levels = [total] if self._is_positive(total) else []
                raise self._ask(f"{label} does not follow from {taken}", found, levels)

    def _levels(self) -> list[int]:
        levels = self._of("price", "equity")
        if not self.is_long and (not levels or self._are_tickers(levels)):
            return self.columns
        prices = words.find(self.grid.names, PRICES, levels)[:1]
        rivals = [*self._of("equity"), *prices]
        if prices or not rivals:
            rivals += [c for c in self._of("other", "total") if self._is_positive(c) and self._is_smooth(c)]
        if len(rivals) != 1:
            raise self._ask("it is not clear which column holds the prices", sorted(rivals))
        return rivals

    def _ask(self, cause: str, returns: list[int], levels: Sequence[int] = ()) -> BadInput:
        names = self.grid.names
        flags = [f"--column {quote(names[column])}" for column in returns[:4]]
        flags += [f"--column {quote(names[column])} --units prices" for column in levels[:2]]
        choices = " or ".join(flags) or "--column"
        return BadInput(f"{self.grid.head}: {cause}. Say which column to judge with {choices}.")

    def _kind(self, column: int) -> Kind:
        label = self.grid.names[column]
        word = words.word(label)
        if word in LEVELS and self._is_positive(column):
            return "price" if word in PRICES else "equity"
        if is_cumulative(label):
            return "total"
        if word in _BAR and word not in _NOT_OF_BARS:
            return "bar"
        return "working" if _WORKING.fullmatch(word) or label.startswith(_WEIGHT) else "other"

    def _of(self, *kinds: Kind) -> list[int]:
        return [column for column in self.columns if self._kind(column) in kinds]

    def _are_tickers(self, levels: list[int]) -> bool:
        """NAV is one too."""
        return all(words.may_be_ticker(self.grid.names[column]) for column in levels) and all(
            self.grid.names[column].isupper() for column in self.columns
        )

    def _values(self, column: int) -> Floats:
        """A bad cell in a column that may be left out is no reason to refuse the table."""
        if column not in self._read:
            try:
                mark = self.grid.decimal_mark([column], self.reading.decimal)
                self._read[column] = read_numbers(self.grid, column, mark, multiples=True).values
            except BadInput:
                self._read[column] = np.full(len(self.grid.lines), np.nan)
        return self._read[column]

    def _given(self, column: int) -> Floats:
        values = self._values(column)
        return values[~np.isnan(values)]

    def _is_positive(self, column: int) -> bool:
        """An account that is ruined ends at zero."""
        return bool((self._given(column) >= 0).all())

    def _is_whole(self, column: int) -> bool:
        given = self._given(column)
        return bool(given.any() and (given == np.round(given)).all())

    def _is_rare(self, column: int) -> bool:
        """Mostly zero and never below, as dividends and splits are."""
        given = self._given(column)
        is_mostly_zero = bool(np.count_nonzero(given) <= _RARE * len(given))
        return is_mostly_zero and self._is_positive(column) and self._kind(column) == "other"

    def _is_smooth(self, column: int) -> bool:
        steps = np.abs(self._steps(column))
        steps = steps[~np.isnan(steps)]
        return bool(steps.any() and np.median(steps) < _SMOOTH * np.median(self._given(column)))

    def _may_be_returns(self, column: int) -> bool:
        if says_return(self.grid.names[column]) or not len(self._given(column)):
            return bool(self.grid.sample(column))
        is_level = self._is_positive(column) and self._is_smooth(column)
        return not (is_level or self._is_whole(column) or self._is_rare(column))

    def _is_total_of(self, total: int, column: int) -> bool:
        return self._kind(total) == "total" and self._follows(total, column)

    def _same(self, column: int, other: int) -> bool:
        values, others = self._values(column), self._values(other)
        with np.errstate(all="ignore"):
            forms = (others, np.log1p(others), 100 * others, others / 100)
        return any(np.allclose(values, form, 1e-3, 1e-6, equal_nan=True) for form in forms)

    @np.errstate(over="ignore")
    def _steps(self, column: int) -> Floats:
        return np.concatenate([np.diff(self._values(column)[rows]) for rows in self.tracks])

    def _follows(self, total: int, column: int) -> bool:
        """Whether a running total rises and falls with a column of returns, whatever their units."""
        steps = np.sign(self._steps(total))
        moves = np.sign(np.concatenate([self._values(column)[rows[1:]] for rows in self.tracks]))
        telling = ~np.isnan(steps + moves) & ((steps != 0) | (moves != 0))
        return bool((steps == moves)[telling].sum() >= _AGREEMENT * telling.sum())
