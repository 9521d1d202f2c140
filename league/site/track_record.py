"""The figures and the curve of entries that continue one another. None of this is signed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from league.protocol.state import Entry
from league.views import luck
from league.views.axes import time_ticks
from league.views.charts import POINTS, Chart, Shape, Span, against_luck, zero
from league.views.rows import LARGEST_LOG, Tracks
from scoring.v1.exact import Floats, Ints
from scoring.v1.moments import moments
from scoring.v1.regression import regress

_TICK_PLACES = 1_000


class Stretch(NamedTuple):
    """The bars on which one entry took part."""

    season: str
    times: Ints
    """When its first bar opened, and then when each bar closed."""
    returns: Floats
    benchmark: Floats | None
    periods_per_year: float
    is_incomplete: bool


class Year(NamedTuple):
    number: int
    months: list[float | None]
    """None for a month with no bar."""
    whole: float


def stretch_of(entry: Entry, tracks: Tracks, season_start: int) -> Stretch | None:
    """A board counts the bars before a late entry and after a withdrawal as flat. This leaves them out."""
    if (returns := tracks.returns.get(entry.name)) is None or tracks.times is None:
        return None
    ends = tracks.round_ends
    first, stop = ends[min(entry.first_round, len(ends)) - 1], len(returns)
    if entry.withdrawn and entry.withdrawn[0] < len(ends):
        # Closing its positions can still cost something, or wait for a price.
        stop = max(ends[entry.withdrawn[0] - 1], len(np.trim_zeros(returns, "b")))
    if stop <= first:
        return None
    return Stretch(
        entry.season,
        np.array([season_start, *tracks.times])[first : stop + 1],
        returns[first:stop],
        None if tracks.benchmark is None else tracks.benchmark[first:stop],
        tracks.periods_per_year,
        entry.name in tracks.incomplete,
    )


@dataclass(frozen=True)
class TrackRecord:
    stretches: Sequence[Stretch]
    """At least one, oldest first."""

    @cached_property
    def returns(self) -> Floats:
        return np.concatenate([each.returns for each in self.stretches])

    @property
    def start(self) -> int:
        return int(self.stretches[0].times[0])

    @property
    def end(self) -> int:
        return int(self.stretches[-1].times[-1])

    @property
    def total_return(self) -> float:
        return float(_gain(self._level[-1]))

    @property
    def max_drawdown(self) -> float:
        return float(-luck.drawdown(self._level).min())

    @property
    def volatility(self) -> float | None:
        return float(self._scaled.std(ddof=1)) if len(self.returns) > 1 else None

    @property
    def beta(self) -> float | None:
        """To each season's own benchmark. None if a season has none, or if it never moved."""
        parts = [_yearly(each.benchmark, each) for each in self.stretches if each.benchmark is not None]
        if len(parts) < len(self.stretches):
            return None
        market = np.concatenate(parts)
        beta = regress(self._scaled, market).beta
        return beta if beta or moments(market).deviation[0] else None

    @property
    def years(self) -> list[Year]:
        """In UTC. A bar that closes at midnight belongs to the day that ends then."""
        closes = np.concatenate([each.times[1:] for each in self.stretches]) - 1
        months = closes.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
        by_month, by_year = self._compounded(months), self._compounded(months // 12)
        return [
            Year(1970 + year, [by_month.get(12 * year + month) for month in range(12)], whole)
            for year, whole in by_year.items()
        ]

    def chart(self, trials: int) -> Chart:
        """On the calendar, so that a gap between seasons shows at its true length."""
        drawn, length = against_luck(self.returns, trials), max(self.end - self.start, 1)
        places = [((each.times - self.start) / length).clip(0, 1) for each in self.stretches]
        bars = list(self._bars())
        # Each stretch starts from the point at which the last one ended.
        points = np.concatenate([np.arange(each.start, each.stop) for each in bars])
        shapes = drawn._replace(edges=[(low[points], high[points]) for low, high in drawn.edges]).bands(
            np.concatenate(places)
        )
        for before, after, own in zip(places, places[1:], bars[1:], strict=False):
            level = drawn.curve[[own.start, own.start]]
            shapes.append(Shape("line gap", drawn.scale.line(level, 2, np.array([before[-1], after[0]]))))
        for each, at, own in zip(self.stretches, places, bars, strict=True):
            path = drawn.scale.line(drawn.curve[own], max(POINTS // len(bars), 20), at)
            shapes.append(Shape("line unranked" if each.is_incomplete else "line s1", path, each.season))
        spans = [
            Span(round(100 * at[0], 2), round(100 * (at[-1] - at[0]), 2), each.season)
            for each, at in zip(self.stretches, places, strict=True)
        ]
        calendar = np.linspace(self.start, self.end, _TICK_PLACES + 1)[1:].astype(np.int64).tolist()
        return Chart(
            f"Equity over {len(self.returns):,} bars. {drawn.ending}",
            time_ticks(tuple(calendar), _TICK_PLACES, numbered=False),
            drawn.scale.ticks,
            shapes,
            [zero(drawn.scale)],
            spans=spans,
        )

    def _bars(self) -> Iterator[slice]:
        """Each stretch's points on a curve that starts before the first bar."""
        first = 0
        for each in self.stretches:
            yield slice(first, first + len(each.times))
            first += len(each.returns)

    @cached_property
    def _level(self) -> Floats:
        return luck.log_equity(self.returns)

    @cached_property
    def _scaled(self) -> Floats:
        return np.concatenate([_yearly(each.returns, each) for each in self.stretches])

    def _compounded(self, periods: Ints) -> dict[int, float]:
        """`periods` numbers each bar's period, in order."""
        numbers, firsts = np.unique(periods, return_index=True)
        gains = _gain(np.add.reduceat(luck.log_returns(self.returns), firsts))
        return dict(zip(numbers.tolist(), gains.tolist(), strict=True))


def _gain(level: Floats) -> Floats:
    return np.expm1(np.minimum(level, LARGEST_LOG))


def _yearly(returns: Floats, stretch: Stretch) -> Floats:
    """Scaled so that their deviation is a yearly one, since seasons can differ in their bars a year."""
    return returns * math.sqrt(stretch.periods_per_year)
