"""The charts of a board and of an entry, as data that one template draws."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from league.views import luck
from league.views.axes import Scale, Tick, log_scale, percent_scale, time_ticks
from league.views.figures import show
from league.views.rows import Row, Tracks
from scoring.v1.exact import Floats

STRONG_EVIDENCE = 20
"""By Ville's inequality, a skill-less entry's e-value ever reaches this with chance 5% at most."""

DETAILED_ROWS = 200
"""A longer board has no small chart in each row, so that it stays quick to open."""

FOLDED_FROM = 30
"""A longer list shows its first rows until the reader asks for all. The style sheet says how many."""

_NAMED, _UNNAMED = 5, 35
POINTS, _FEW_POINTS, _SPARK_POINTS = 320, 120, 48
_LABEL_GAP = 5.0
_LABEL_LENGTH, _LABEL_START, _CUT = 19, 7, "\N{HORIZONTAL ELLIPSIS}"
_LINEAR_UP_TO = math.log(10)
_LOWEST_LOG = math.log(1e-3)


class Shape(NamedTuple):
    kind: str
    """Its classes in the style sheet."""
    path: str
    name: str = ""


class Label(NamedTuple):
    kind: str
    percent: float
    text: str


class Span(NamedTuple):
    """A named part of the time axis, in percent."""

    start: float
    width: float
    text: str


class Chart(NamedTuple):
    description: str
    """For a reader who cannot see it."""
    across: Sequence[Tick]
    up: Sequence[Tick]
    shapes: Sequence[Shape]
    levels: Sequence[Label]
    """Lines across the chart."""
    ends: Sequence[Label] = ()
    spans: Sequence[Span] = ()


class FieldChart(NamedTuple):
    chart: Chart
    drawn: int
    trials: int


class AgainstLuck(NamedTuple):
    """Equity on a scale that holds it and its bands."""

    scale: Scale
    curve: Floats
    edges: list[tuple[Floats, Floats]]
    """The lower and the upper edge of each band, the widest first."""
    ending: str

    def bands(self, at: Floats | None = None) -> list[Shape]:
        return [Shape("band", self.scale.area(*each, _FEW_POINTS, at)) for each in self.edges]


def against_luck(returns: Floats, trials: int) -> AgainstLuck:
    """With a band for one strategy, and one for the best of `trials`."""
    curve = luck.log_equity(returns)
    edges = [luck.own_band(returns, count) for count in dict.fromkeys((trials, 1))]
    lower, upper = edges[0]
    side = "above" if curve[-1] > upper[-1] else "below" if curve[-1] < lower[-1] else "inside"
    whom = f" the best of {trials:,}" if trials > 1 else ""
    ending = f"It ends {side} the band that luck alone would give{whom}."
    lowest, highest = _extent(curve, lower, upper)
    if highest > _LINEAR_UP_TO:
        scale = log_scale(max(lowest, _LOWEST_LOG), highest, "\N{MULTIPLICATION SIGN}")
        return AgainstLuck(scale, curve, edges, ending)
    gains = [(np.expm1(low), np.expm1(high)) for low, high in edges]
    return AgainstLuck(percent_scale(math.expm1(lowest), math.expm1(highest)), np.expm1(curve), gains, ending)


def drawn_rows(rows: Sequence[Row]) -> list[Row]:
    """The leaders, and of the rest an even sample down to the last, so that losers are seen too."""
    rest = rows[_NAMED:]
    if len(rest) > _UNNAMED:
        rest = [rest[(len(rest) - 1) * step // (_UNNAMED - 1)] for step in range(_UNNAMED)]
    return [*rows[:_NAMED], *rest]


@dataclass(frozen=True)
class Charts:
    """Each method gives None where there is nothing to draw."""

    tracks: Tracks | None

    def only(self, entry: str) -> "Charts":
        """The charts of one entry, which are cheap to hand to another process."""
        if not (tracks := self.tracks) or entry not in tracks.returns:
            return Charts(None)
        evidence = {entry: tracks.log_e_values[entry]} if entry in tracks.log_e_values else {}
        return Charts(replace(tracks, returns={entry: tracks.returns[entry]}, log_e_values=evidence))

    def has(self, entry: str) -> bool:
        return self._returns(entry) is not None

    def is_incomplete(self, entry: str) -> bool:
        return self.tracks is not None and entry in self.tracks.incomplete

    def field(self, rows: Sequence[Row]) -> FieldChart | None:
        # A backtest's baselines must not take the colours from the strategies that they are set beside.
        rows = sorted(rows, key=lambda row: bool(row.extra.get("baseline")))
        drawn = {row.entry: own for row in drawn_rows(rows) if (own := self._returns(row.entry)) is not None}
        if not (self.tracks and drawn):
            return None
        year, trials = self.tracks.periods_per_year, min(row.trials for row in rows)
        curves = {name: luck.at_equal_risk(returns, year) for name, returns in drawn.items()}
        one, best = (luck.equal_risk_band(self._bars, year, count) for count in (1, trials))
        scale = percent_scale(*_extent(best, -best, *curves.values()), ticks=8)
        above = [name for name, curve in curves.items() if curve[-1] > best[-1]]
        kinds = _named(rows, curves.keys(), above)
        shapes = [Shape("band", scale.area(-band, band, POINTS)) for band in (best, one)]
        shapes += [
            Shape("line other", scale.line(curve, _FEW_POINTS), name)
            for name, curve in curves.items()
            if name not in kinds
        ]
        shapes += [
            Shape(f"line {kinds[name]}", scale.line(curves[name], POINTS), name) for name in reversed(kinds)
        ]
        ends = _apart([Label(kind, scale.percent(curves[name][-1]), name) for name, kind in kinds.items()])
        description = (
            f"Returns at equal risk over {self._bars:,} bars. The best of {trials:,} by luck alone could "
            f"reach {show(best[-1], '+.1%')}. Ending above that: {', '.join(above) or 'none'}."
        )
        chart = Chart(description, self._across, scale.ticks, shapes, [zero(scale)], ends)
        return FieldChart(chart, len(curves), trials)

    def equity(self, entry: str, trials: int = 1) -> Chart | None:
        if (returns := self._returns(entry)) is None:
            return None
        drawn = against_luck(returns, trials)
        shapes = [*drawn.bands(), Shape("line s1", drawn.scale.line(drawn.curve, POINTS))]
        description = f"Equity over {self._bars:,} bars. {drawn.ending}"
        return Chart(description, self._across, drawn.scale.ticks, shapes, [zero(drawn.scale)])

    def drawdown(self, entry: str) -> Chart | None:
        if (returns := self._returns(entry)) is None:
            return None
        fall = luck.drawdown(luck.log_equity(returns))
        scale = percent_scale(1.05 * fall.min(), 0.0, ticks=4)
        shape = Shape("fall", f"{scale.line(fall, POINTS)}V0Z")
        description = f"Drawdown: {abs(fall.min()):.1%} at its deepest, and {abs(fall[-1]):.1%} at the end."
        return Chart(description, self._across, scale.ticks, [shape], [zero(scale)])

    def e_value(self, entry: str, trials: int = 1) -> Chart | None:
        if not self.tracks or entry not in self.tracks.log_e_values or self._returns(entry) is None:
            return None
        needed = STRONG_EVIDENCE * trials
        logs, strong = self.tracks.log_e_values[entry], math.log(needed)
        scale = log_scale(max(min(logs.min(), -0.1), _LOWEST_LOG), max(logs.max(), strong))
        shape = Shape("line s1", scale.line(np.concatenate([logs[:1], logs]), POINTS))
        whom = f"the best of {trials:,}" if trials > 1 else "one strategy"
        levels = [zero(scale), Label("goal", scale.percent(strong), f"{needed:,}: strong for {whom}")]
        reached = "has reached" if logs.max() >= strong else "has never reached"
        description = f"The e-value over time. It {reached} {needed:,}."
        return Chart(description, self._across, scale.ticks, [shape], levels)

    def spark(self, entry: str) -> str | None:
        """The path of an equity curve on a scale of its own."""
        if (returns := self._returns(entry)) is None:
            return None
        level = luck.log_equity(returns).clip(_LOWEST_LOG)
        return Scale(level.min() - 1e-9, level.max() + 1e-9, {}).line(level, _SPARK_POINTS)

    def _returns(self, entry: str) -> Floats | None:
        return self.tracks.returns.get(entry) if self.tracks and self._bars else None

    @cached_property
    def _bars(self) -> int:
        return max(map(len, self.tracks.returns.values()), default=0) if self.tracks else 0

    @cached_property
    def _across(self) -> list[Tick]:
        times = self.tracks and self.tracks.times
        return time_ticks(tuple(times) if times else None, self._bars)


def _named(rows: Sequence[Row], drawn: Collection[str], above_luck: Collection[str]) -> dict[str, str]:
    """By name, a line's kind. An unranked entry that seems to beat luck is named, lest it pass for skill."""
    leaders = [row.entry for row in rows[:_NAMED] if row.position and row.entry in drawn]
    unranked = [row.entry for row in rows if not row.position and row.entry in above_luck]
    kinds = {name: f"s{place}" for place, name in enumerate(leaders, 1)}
    return kinds | dict.fromkeys(unranked[:_NAMED], "unranked")


def short_names(names: Sequence[str]) -> dict[str, str]:
    """Labels that fit beside a chart, no two alike. A long name keeps its start and what sets it apart."""
    labels = {name: name for name in names if len(name) <= _LABEL_LENGTH}
    for name in names:
        if name in labels:
            continue
        shared = max((_shared(name, other) for other in names if other != name), default=0)
        label, count = _around(name, shared), 1
        while label in labels.values():
            count += 1
            label = f"{_around(name, shared)[: _LABEL_LENGTH - 4]} ({count})"
        labels[name] = label
    return labels


def _shared(one: str, other: str) -> int:
    """How many characters they have in common at their start."""
    return sum(1 for _ in takewhile(bool, map(str.__eq__, one, other)))


def _around(name: str, place: int) -> str:
    """Cut to length, so that its character at `place` still shows."""
    if place < _LABEL_LENGTH - 1:
        return f"{name[: _LABEL_LENGTH - 1]}{_CUT}"
    room = _LABEL_LENGTH - _LABEL_START - 1
    rest = name[min(place - 2, len(name) - room) :]
    return f"{name[:_LABEL_START]}{_CUT}{rest if len(rest) <= room else rest[: room - 1] + _CUT}"


def _extent(*curves: Floats) -> tuple[float, float]:
    return float(min(curve.min() for curve in curves)), float(max(curve.max() for curve in curves))


def zero(scale: Scale) -> Label:
    return Label("zero", scale.percent(0.0), "")


def _apart(labels: Sequence[Label]) -> list[Label]:
    """Move labels down until none covers another, and then up until all fit."""
    placed, floor = [], 0.0
    for left, label in zip(
        range(len(labels) - 1, -1, -1), sorted(labels, key=lambda each: each.percent), strict=True
    ):
        percent = min(max(label.percent, floor), 100 - left * _LABEL_GAP)
        placed.append(label._replace(percent=round(percent, 2)))
        floor = percent + _LABEL_GAP
    return placed
