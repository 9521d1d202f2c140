"""An entry round by round: its commitments, and the weights that it has revealed."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from markupsafe import Markup

from league.protocol import calendar
from league.protocol.decisions import unpack
from league.protocol.projection import decision_of
from league.protocol.rounds import played
from league.protocol.rules.data import assets_in, same_names
from league.protocol.season import Rules
from league.protocol.state import Entry, Season, Slot
from league.reader.replay import Snapshot
from league.views.figures import show
from scoring.v1.inputs import WEIGHT_SCALE, Decision

ROUNDS_PER_PAGE = 25
_AT_LEAST = 10
_MOST_ASSETS = 16
_SHADES = (0.05, 0.15, 0.3, 0.6)
"""The sizes of weight at which a cell gets darker."""


class Turn(NamedTuple):
    number: int
    start: int
    weights: tuple[float, ...] | None
    absence: str
    """Why there are no weights to show."""
    committed: int | None = None
    revealed: int | None = None
    revisions: int = 0


class WeightsTable(NamedTuple):
    assets: list[str]
    others: int
    """How many more assets were held than have a column."""
    lines: list[tuple[Turn, Markup]]
    """Each round with its cells, newest first. They hold only numerals, and are too many for a template."""


@dataclass(frozen=True)
class Rounds:
    snapshot: Snapshot
    season: Season
    rules: Rules
    entry: Entry
    _turns: dict[range, list[Turn]] = field(default_factory=dict)

    @property
    def opened(self) -> int:
        """In a private season, the last round that a published key opens."""
        return self.snapshot.archive.opens(self.season.name)

    def split(self) -> tuple[list[range], range]:
        """The full blocks, which get pages of their own, and the latest rounds, for the entry's page."""
        last = self._last()
        first = max(last - _AT_LEAST, 0) // ROUNDS_PER_PAGE * ROUNDS_PER_PAGE + 1
        blocks = (range(start, start + ROUNDS_PER_PAGE) for start in range(1, first, ROUNDS_PER_PAGE))
        return [block for block in blocks if block[-1] >= self.entry.first_round], range(first, last + 1)

    def is_closed(self, block: range) -> bool:
        """Whether no record can change these rounds any more."""
        reached = min((run.through for run in self.entry.runs), default=self.season.released)
        return block[-1] <= reached and not any(number in block for number in self.entry.pending)

    def turns(self, numbers: range) -> list[Turn]:
        if numbers not in self._turns:
            turn, own = self._run if self.entry.runs else self._sealed, played(self.entry, numbers.stop - 1)
            self._turns[numbers] = [found for number in numbers if number in own and (found := turn(number))]
        return self._turns[numbers]

    def names(self, numbers: range) -> list[tuple[range, tuple[str, ...]]]:
        """These rounds, cut wherever an asset takes a new name, each part with its names. Newest first."""
        parts = same_names(self.season, numbers.start, numbers.stop - 1) if numbers else []
        return [(range(first, last + 1), self._headings(first)) for first, last in parts[::-1]]

    def _headings(self, number: int) -> tuple[str, ...]:
        names = list(assets_in(self.season, self.rules, number))
        for place, _ in self.season.retired:
            names[place] += " (retired)"
        return tuple(names)

    def tables(self, numbers: range) -> list[WeightsTable]:
        parts = ((self.turns(part), assets) for part, assets in self.names(numbers))
        return [weights_table(turns, assets) for turns, assets in parts if turns]

    def _last(self) -> int:
        if self.entry.runs:
            return min(run.through for run in self.entry.runs)
        first_open = calendar.next_open_round(self.season, self.rules, self.snapshot.head.time)
        ahead = range((first_open or len(self.rules.rounds) + 1) - 1, self.season.released, -1)
        latest = next((number for number in ahead if self._slot(number)), self.season.released)
        return min(max((latest, *self.entry.pending)), len(self.rules.rounds))

    def _slot(self, number: int) -> Slot | None:
        return self.snapshot.state.get(Slot, self.season.name, self.entry.name, number)

    def _sealed(self, number: int) -> Turn | None:
        slot, start = self._slot(number), self.rules.rounds[number - 1].start
        if slot is None or not (slot.sealed or slot.revealed):
            return Turn(number, start, None, "No decision") if number <= self.season.released else None
        if slot.revealed is None:
            absence = "Encrypted" if self.rules.private else "Sealed"
            return Turn(number, start, None, absence, slot.sealed[-1].commitment.record, None, slot.revisions)
        late = number in self.entry.pending
        weights = _mean([slot.decision]) if slot.decision and not late else None
        absence = "Revealed too late to count" if late else "Unreadable, or outside the mandate"
        return Turn(number, start, weights, absence, slot.committed, slot.revealed, slot.revisions)

    def _run(self, number: int) -> Turn:
        state, archive = self.snapshot.state, self.snapshot.archive
        made = [decision_of(state, archive, self.entry, run, number) for run in self.entry.runs]
        orders = [each for each in made if isinstance(each, Decision)]
        breached = any(number == each for each, _ in self.entry.breaches)
        absence = "Outside the mandate" if breached else "No order"
        return Turn(number, self.rules.rounds[number - 1].start, _mean(orders) if orders else None, absence)


def _mean(decisions: Sequence[Decision]) -> tuple[float, ...]:
    each, scale = [unpack(decision.weights) for decision in decisions], WEIGHT_SCALE * len(decisions)
    totals = map(sum, zip_longest(*each, fillvalue=0)) if each[1:] else each[0]
    return tuple([total / scale for total in totals])


def weights_table(turns: Sequence[Turn], assets: Sequence[str]) -> WeightsTable:
    """The assets that were held most get a column each, in the season's order. The last cell is the gross."""
    by_asset = zip_longest(*(turn.weights for turn in turns if turn.weights), fillvalue=0.0)
    held = {place: size for place, weights in enumerate(by_asset) if (size := sum(map(abs, weights)))}
    places = sorted(sorted(held, key=lambda place: -held[place])[:_MOST_ASSETS])
    lines = [(turn, _cells(turn.weights, places) if turn.weights else Markup()) for turn in reversed(turns)]
    return WeightsTable([assets[place] for place in places], len(held) - len(places), lines)


def _cells(weights: tuple[float, ...], places: Sequence[int]) -> Markup:
    cells = "".join([_cell(weights[place] if place < len(weights) else 0.0) for place in places])
    return Markup(f'{cells}<td class="gross">{100 * sum(map(abs, weights)):.1f}</td>')


def _cell(weight: float) -> str:
    if not weight:
        return '<td class="flat">\N{MIDDLE DOT}</td>'
    return _shaded(weight > 0, bisect_right(_SHADES, abs(weight)), f"{100 * weight:.1f}")


@lru_cache(4_096)
def _shaded(is_long: bool, shade: int, percent: str) -> str:
    return f'<td class="{"long" if is_long else "short"}{shade}">{show(float(percent), ".1f")}</td>'
