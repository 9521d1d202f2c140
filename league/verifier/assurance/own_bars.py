"""Which of a verifier's bars a season is scored on, and when each price was really fixed.

The operator releases prices after it knows them. So the choice follows from her file and the season's rules,
and not from the dates that the operator released: those could carry a hint to code, or move a round.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from league.config.schedule import months_later
from league.config.times import DAY, Close, parse_close
from league.protocol.bars import joined_times
from league.protocol.season import Rules
from league.protocol.values import as_datetime
from league.reader.yardstick import shown_rate
from league.tables.bar_rate import YEAR
from league.tables.daily_bars import by_date, is_daily, nearest_close
from league.tables.season_prices import instants_of, on_clock
from league.tables.types import PriceTable
from league.verifier.assurance.inputs import Closes
from scoring.v1.exact import Bools, Floats
from scoring.v1.inputs import SeasonInput
from scoring.v1.risk import WINDOW

OTHER_FREQUENCY = 1.5
"""Tables whose counts of bars differ by this factor are not of the same bars."""

Times = NDArray[np.int64]

_MONTH = YEAR / 12
_CLOCK_CHANGE = 2 * 3_600


class OwnBars(NamedTuple):
    table: PriceTable
    times: Times
    """The season's time for each row of the table."""
    fixed: Floats
    """Rows by assets: when the price was really fixed. NaN if she does not say."""
    kept: NDArray[np.intp]
    """The rows that count."""


def own_bars(
    raw: PriceTable, closes: Closes, rules: Rules, given: SeasonInput, released: Times, marks: list[int]
) -> OwnBars:
    """`released` are the times of the operator's bars, and `marks` those at which rounds start and end."""
    close = parse_close(rules.close)
    # The zone of times that name none must be hers too, or the operator would choose it.
    table = on_clock(raw, closes.usual if raw.clock == "local" and closes.usual else close)
    times, fixed = by_date(instants_of(table), rules, marks), _fixed(raw, table, closes, close, rules)
    # Some vendors fill a holiday with the last prices. It is a bar only if the operator's vendor does so too.
    fillers, within = repeats(table.close), (released[0] < times) & (times <= released[-1])
    counts = ~fillers | np.isin(times[fillers & within], released).all() & (fillers & within).any()
    for row in np.flatnonzero(fillers & (np.count_nonzero(table.close > 0, axis=1) > 1)):
        fixed[row] = fixed[row - 1]
    last = max(released[-1], _at_or_after(times[counts], marks[-1]))
    kept = np.flatnonzero(counts & (times <= last))
    if _has_a_bar_a_round(given, times[kept], marks):
        starts = (*_earlier_marks(marks, max(WINDOW, rules.code.longest_warmup)), *marks)
        wanted = [_at_or_after(times[kept], mark) for mark in starts if mark >= times[kept[0]] - DAY]
        kept = kept[np.isin(times[kept], wanted)]
    return OwnBars(table, times, fixed, kept)


def repeats(close: Floats) -> Bools:
    """The rows in which no price has moved."""
    same = (close[1:] == close[:-1]) | (np.isnan(close[1:]) & np.isnan(close[:-1]))
    return np.concatenate([[False], same.all(axis=1)])


def other_bars(raw: PriceTable, given: SeasonInput) -> str | None:
    """Why her prices cannot be matched with the operator's at all, if so."""
    released, times = joined_times(given.rounds), raw.times.astype("datetime64[s]").astype(np.int64)
    if len(released) < 3 or len(times) < 3:
        return None
    if is_daily(times.tolist()):
        return (
            None if is_daily(released) else "are daily, and the season was scored on shorter bars. Give those"
        )
    if is_daily(released) and all(
        is_daily(times[priced].tolist()) for priced in ~np.isnan(raw.close.T) if priced.sum() > 1
    ):
        return "have a different time for each market. Give them by date, and each market's time with --close"
    return None


def _fixed(raw: PriceTable, table: PriceTable, closes: Closes, close: Close, rules: Rules) -> Floats:
    instants = instants_of(table)
    has_instants = raw.clock == "utc" or (raw.clock == "local" and closes.usual is not None)

    @cache
    def fixed_at(own: Close | None) -> list[float]:
        if own and raw.clock == "date":
            return [own.on(nearest_close(time, close)[0]) for time in instants]
        if own and has_instants and is_daily(instants):
            return [min(nearest_close(time, own)[1], time) for time in instants]
        return [time if has_instants else np.nan for time in instants]

    return np.array([fixed_at(own) for own in closes.of(rules)], dtype=np.float64).T


def _earlier_marks(marks: list[int], count: int) -> list[int]:
    """The schedule, carried backwards. Each mark is a little early, since clocks change."""
    step = int(np.median(np.diff(marks)))
    if step < DAY - _CLOCK_CHANGE:
        return [marks[0] - back * step for back in range(1, count + 1)]
    if step < 27 * DAY:
        return [marks[0] - back * round(step / DAY) * DAY - _CLOCK_CHANGE for back in range(1, count + 1)]
    months, first = round(step / _MONTH), as_datetime(marks[0])
    return [
        int(months_later(first, -back * months).timestamp()) - _CLOCK_CHANGE
        for back in range(1, min(count, 12_000 // months) + 1)
    ]


def _at_or_after(times: Times, mark: int) -> int:
    """The bar on which a boundary falls, or the boundary itself past the last."""
    row = int(np.searchsorted(times, mark))
    return int(times[row]) if row < len(times) else mark


def _has_a_bar_a_round(given: SeasonInput, own_times: Times, marks: list[int]) -> bool:
    """Whether the season was opened for one bar a round, such as a weekly one, and her bars are shorter."""
    claimed = given.terms.periods_per_year
    own_rate = shown_rate(np.unique(own_times[own_times >= marks[0]]).tolist(), claimed)
    return all(len(bars.times) <= 2 for bars in given.rounds) and own_rate > OTHER_FREQUENCY * claimed
