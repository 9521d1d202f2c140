"""The rules that a reader holds a season to, in place of those that its operator chose.

An operator picks the gates, the benchmark, the gap rule, the bars a year and the cash rate. Each can make
luck look like skill. So the season is scored again with the reader's own, and the two boards are compared.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from league.config.times import DAY
from league.protocol.bars import joined_times
from league.tables.bar_rate import TELLING, TRADING_DAYS, YEAR, bars_a_year, step
from scoring.rulebooks import RULEBOOKS
from scoring.v1.board import FIGURE_SCALE, Row
from scoring.v1.inputs import Judging, SeasonInput, Terms
from scoring.v2.presets import PRESETS, resolve
from scoring.words import departures

TOLERANCE = 0.0025
"""Of equity, for each year or part of one, by which two total returns may differ."""
FIGURE_TOLERANCE = 0.1
"""By which two Sharpe ratios, or two log e-values, may differ."""

SAME_RATE = 0.05
"""Bars a year that differ by this share are one convention or another, such as 252 and 260."""
_SLIGHT_LOG_E = math.log(3)
"""A lower e-value is barely worth a mention, on Jeffreys' scale."""
_HOLIDAYS = 10 * DAY
"""By which a run of bars may take longer than its calendar says."""
_SETTLED = 60 * DAY
"""Over less time, one holiday distorts a count of bars."""


@dataclass(frozen=True)
class Yardstick:
    preset: str | None = None
    """None takes the default of each season's own scorer."""
    cash_rate: float | None = None
    """None tries both the season's rate and 0, and a row must stand up to each."""
    tolerance: float = TOLERANCE

    def preset_for(self, scorer: int) -> str:
        return self.preset or RULEBOOKS[scorer].default

    def margin(self, given: SeasonInput) -> float:
        """The share of equity by which total returns over these rounds may differ."""
        span = given.rounds[-1].times[-1] - given.rounds[0].times[0] if given.rounds else 0
        return self.tolerance * max(math.ceil((span - DAY) / YEAR), 1)


class Variant(NamedTuple):
    """A season under the reader's rules, and each way in which the operator's differ from them."""

    given: SeasonInput
    differences: tuple[str, ...]


def variants(given: SeasonInput, yardstick: Yardstick, scorer: int) -> list[Variant]:
    terms, judging = given.terms, resolve(preset := yardstick.preset_for(scorer))
    usual: Any = PRESETS[preset].season
    shared = rule_departures(terms, given.judging, preset)
    times = joined_times(given.rounds)
    year, span = shown_rate(times, terms.periods_per_year), times[-1] - times[0]
    if year != terms.periods_per_year:
        shared.append(f"it counts {terms.periods_per_year:,g} bars a year, where the dates show {year:,g}")
    # The scorer pays cash by the bar, and a bank by the day. Any shortfall would pass for riskless skill.
    accrual = max(year * span / YEAR / (len(times) - 1), 1) if span >= _SETTLED else 1
    found = []
    for rate in dict.fromkeys(
        (terms.cash_rate, 0.0) if yardstick.cash_rate is None else (yardstick.cash_rate,)
    ):
        own = replace(
            terms,
            benchmark=usual["benchmark"],
            gaps=usual["gaps"],
            periods_per_year=year,
            cash_rate=rate * accrual,
        )
        cash = [] if rate == terms.cash_rate else [f"its cash rate is {terms.cash_rate:.2%}, not {rate:.2%}"]
        if own.cash_rate != rate:
            cash.append(f"its bars earn interest for only {1 / accrual:.1%} of the time that they span")
        found.append(Variant(replace(given, terms=own, judging=judging), (*shared, *cash)))
    return found


def rule_departures(terms: Terms, judging: Judging, preset: str) -> list[str]:
    """How the gates, the benchmark and the gap rule differ from a preset's."""
    usual, found = PRESETS[preset].season, list(departures(judging, preset))
    if terms.benchmark != usual["benchmark"]:
        found.append("there is no benchmark" if terms.benchmark == "none" else "the benchmark is its own")
    if terms.gaps != usual["gaps"]:
        found.append(
            "an order fills at a stale price" if terms.gaps == "carry" else "orders wait for a price"
        )
    return found


def shown_rate(times: Sequence[int], claimed: float) -> float:
    """The bars a year that these times show. It is `claimed` if that is a fair way to count them."""
    if len(times) < 2:
        return claimed
    dates, span = np.array(times, "datetime64[s]"), times[-1] - times[0]
    usual = bars_a_year(dates)[0]
    counted, expected = (len(times) - 1) * YEAR / span, (len(times) - 1) * YEAR / usual
    if abs(span - expected) > SAME_RATE * expected + _HOLIDAYS:  # Its bars are uneven, or of no usual length.
        usual = float(f"{counted:.3g}")
    fair = [usual, counted]
    # Over Christmas or Easter, most steps between a few daily bars can be longer than a day.
    if len(times) <= TELLING and 0.9 * DAY < step(dates) < 6 * DAY:
        fair.append(TRADING_DAYS)
    return claimed if any(abs(claimed / rate - 1) <= SAME_RATE for rate in fair) else usual


def figure(row: Row, name: str) -> float:
    """NaN where it is undefined."""
    value = row.figures.get(name)
    return math.nan if value is None else value / FIGURE_SCALE


def gain_over(row: Row, other: Row) -> float:
    """How much more equity `row` ends with, as a share of the other's."""
    one, two = (1 + figure(each, "total_return") for each in (row, other))
    return (one - two) / max(two, 1 / FIGURE_SCALE)


def is_flattered(row: Row, fair: Row, margin: float, least_log_e: float = _SLIGHT_LOG_E) -> bool:
    """Whether `row` looks better than `fair`, beyond tolerance.

    Other rules give other e-values that are just as valid, so by default a slight one does not count.
    """
    return (
        (row.verdict == "eligible" and fair.verdict != "eligible")
        or gain_over(row, fair) > margin
        or figure(row, "sharpe") > figure(fair, "sharpe") + FIGURE_TOLERANCE
        or figure(row, "log_e_value") > max(figure(fair, "log_e_value") + FIGURE_TOLERANCE, least_log_e)
    )


def describe(row: Row, other: Row | None = None) -> str:
    """The e-value is given where it differs from the `other` row's."""
    sharpe = "no Sharpe ratio" if math.isnan(value := figure(row, "sharpe")) else f"Sharpe {value:.2f}"
    log_e = figure(row, "log_e_value")
    is_apart = other is not None and abs(log_e - figure(other, "log_e_value")) > FIGURE_TOLERANCE
    evidence = f", e-value {math.exp(min(log_e, 700)):.3g}" if is_apart else ""
    return f"{row.verdict} ({figure(row, 'total_return'):+.1%}, {sharpe}{evidence})"


def merit(row: Row) -> tuple[bool, float]:
    return row.verdict == "eligible", figure(row, "total_return")
