"""A chart's geometry. Paths lie in a square that is stretched to fit, and labels are placed in percent."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from league.protocol.values import as_datetime
from league.views.figures import show
from scoring.v1.exact import Floats, Ints

SIDE = 1000
_MOST_TICKS = 6
_YEAR_1000 = -30_610_224_000
_CALENDAR = (("Y", "%Y"), ("M", "%b %Y"), ("D", "%d %b"), ("h", "%H:%M"), ("m", "%H:%M"))
_NUMERALS = np.array([b"%d " % place for place in range(SIDE + 1)])
"""Padded with zero bytes. A page has thousands, and looking them up is far quicker than formatting them."""


class Tick(NamedTuple):
    percent: float
    label: str


class Scale(NamedTuple):
    low: float
    high: float
    labels: dict[float, str]

    def percent(self, value: float) -> float:
        """From the top."""
        return round(100 * min(max((self.high - value) / (self.high - self.low), 0.0), 1.0), 2)

    @property
    def ticks(self) -> list[Tick]:
        return [Tick(self.percent(value), label) for value, label in self.labels.items()]

    def line(self, values: Floats, points: int, at: Floats | None = None) -> str:
        """`at` places each value across the chart, from 0 to 1. By default they are evenly spaced."""
        return f"M{self._points(values, thinned(values, points), at)}"

    def area(self, lower: Floats, upper: Floats, points: int, at: Floats | None = None) -> str:
        back = thinned(lower, points)[::-1]
        return f"{self.line(upper, points, at)} {self._points(lower, back, at)}Z"

    def _points(self, values: Floats, kept: Ints, at: Floats | None) -> str:
        across = kept * (SIDE / (len(values) - 1)) if at is None else SIDE * at[kept]
        down = SIDE * (self.high - values[kept].clip(self.low, self.high)) / (self.high - self.low)
        numerals = _NUMERALS.take(np.rint([across, down]).astype(int).T, mode="clip")
        return numerals.tobytes().translate(None, b"\0").decode()[:-1]


def thinned(values: Floats, points: int) -> Ints:
    """About that many indexes: both ends, and each stretch's highest and lowest, so that no peak is lost."""
    if len(values) <= points:
        return np.arange(len(values))
    length = math.ceil(2 * len(values) / points)
    stretches = np.concatenate([values, np.full(-len(values) % length, values[-1])]).reshape(-1, length)
    starts = np.arange(0, len(values), length)
    lowest, highest = starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)
    return np.flatnonzero(np.bincount(np.concatenate([[0, len(values) - 1], lowest, highest])))


def percent_scale(low: float, high: float, ticks: int = _MOST_TICKS) -> Scale:
    """It always holds 0."""
    low, high = min(low, 0.0), max(high, 0.0)
    if high - low < 1e-6:
        low = -0.01
    step = _round_step((high - low) / ticks)
    form = f"+.{max(0, -2 - math.floor(math.log10(step)))}%"
    steps = range(math.ceil(low / step), math.floor(high / step) + 1)
    return Scale(low, high, {count * step: show(count * step, form) for count in steps})


def log_scale(low: float, high: float, unit: str = "") -> Scale:
    """For natural logarithms, labelled in powers of ten."""
    first, last = math.floor(low / math.log(10)), math.ceil(high / math.log(10))
    step = int(_round_step(max((last - first) / 4, 1)))
    labels = {
        power * math.log(10): (f"{10.0**power:,g}" if abs(power) < 5 else f"1e{power}") + unit
        for power in range(math.ceil(first / step) * step, last + 1, step)
    }
    return Scale(first * math.log(10), last * math.log(10), labels)


@lru_cache(16)  # The entries of a season all ask for the same.
def time_ticks(times: tuple[int, ...] | None, bars: int, numbered: bool = True) -> list[Tick]:
    """Bars are evenly spaced. A tick stands on the first bar of a year, month, day, hour or minute.

    Where the times give too few ticks, the bars are numbered instead, if `numbered` allows it.
    """
    if times is not None and min(times) >= _YEAR_1000:
        instants = np.array(times, dtype="datetime64[s]")
        for unit, form in _CALENDAR:
            periods = instants.astype(f"datetime64[{unit}]")
            firsts = (np.flatnonzero(periods[1:] != periods[:-1]) + 1).tolist()
            if len(firsts) >= 3:
                return [
                    Tick(round(100 * (bar + 1) / bars, 2), f"{as_datetime(times[bar]):{form}}")
                    for bar in firsts[:: math.ceil(len(firsts) / _MOST_TICKS)]
                ]
    if not numbered:
        return []
    step = int(_round_step(max(bars / _MOST_TICKS, 1)))
    return [Tick(round(100 * bar / bars, 2), f"bar {bar:,}") for bar in range(step, bars + 1, step)]


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
