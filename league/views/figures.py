"""Figures as pages show them, and whether a shown one is a fair rounding of a signed one."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from league.views.rows import Row

NOTHING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"

_NUMBER = re.compile(r"([-+]?[0-9]{1,30}(?:\.[0-9]{1,30})?(?:e[-+]?[0-9]{1,3})?)(%?)")
_LARGE = 10_000
_WHOLE_PERCENTS = 10
"""From 1,000%, a percent has no decimals, and its thousands are grouped."""


class Column(NamedTuple):
    name: str
    heading: str
    form: str
    meaning: str
    best: str = "descending"
    """The order that puts the best first."""

    def show(self, value: float | None) -> str:
        return show(value, self.form)


COLUMNS = (
    Column("m6_ir", "IR", ".3f", "The information ratio, as the M6 competition defines it."),
    Column(
        "rps", "RPS", ".5f", "The ranked probability score of its forecasts. Lower is better.", "ascending"
    ),
    Column("total_return", "Return", "+.1%", "Compounded over every bar, after costs."),
    Column("sharpe", "Sharpe", ".2f", "Mean return over its deviation, at a yearly rate."),
    Column(
        "dsr", "DSR", ".2f", "The deflated Sharpe ratio: confidence that it beats the luckiest of all tried."
    ),
    Column("max_drawdown", "Max DD", ".1%", "The deepest fall from a peak.", "ascending"),
    Column(
        "e_value",
        "e-value",
        ",.2f",
        "Evidence of skill that may be read at any time. It counts no trials: 1 is none, and the best of "
        "N tried needs 20 times N.",
    ),
)

DIAGNOSTICS = (
    Column("sharpe_low", "Sharpe from", ".2f", "The lower end of a 95% interval."),
    Column("sharpe_high", "Sharpe to", ".2f", "The upper end of a 95% interval."),
    Column("volatility", "Volatility", ".1%", "At a yearly rate."),
    Column("sortino", "Sortino", ".2f", "Mean return over the deviation of its losses."),
    Column("expected_shortfall", "ES 5%", ".2%", "The mean loss over the worst 5% of bars."),
    Column("decay_z", "Decay z", ".1f", "How far the two halves' Sharpe ratios differ."),
    Column("step_down_p", "Max-t p", ".3f", "The p-value of its mean, allowing for every other track."),
    Column("alpha", "Alpha", "+.1%", "The yearly return that the benchmark does not explain."),
    Column("beta", "Beta", ".2f", "To the benchmark."),
)


def columns_of(rows: Sequence[Row]) -> list[Column]:
    return [column for column in COLUMNS if rows and column.name in rows[0].figures]


def show(value: float | None, form: str) -> str:
    """For a page, with a true minus sign."""
    return NOTHING if value is None else plain(value, form).replace("-", MINUS)


def plain(value: float, form: str) -> str:
    """In ASCII, and short however large. A percent stays a percent, and a zero has no sign."""
    sign = "+" if form.startswith("+") else ""
    if abs(value) >= _LARGE:
        return f"{value * 100:{sign}.1e}%" if form.endswith("%") else f"{value:.1e}"
    text = format(value, f"{sign},.0%" if form.endswith("%") and abs(value) >= _WHOLE_PERCENTS else form)
    return text if text.strip("+-0.%") else text.lstrip("+-")


def is_rounding_of(text: str, value: float | None) -> bool:
    """Any form will do that has two decimals or two significant digits, so that forms are free to change."""
    if value is None:
        return text in (NOTHING, "-", "\N{EM DASH}")
    if not (found := _NUMBER.fullmatch(text.replace(MINUS, "-").replace(",", ""))):
        return False
    shown = Decimal(found[1]).scaleb(-2 if found[2] else 0)
    step = Decimal(1).scaleb(int(shown.as_tuple().exponent))
    is_fine = step <= max(Decimal("0.01"), abs(shown) / 10)
    # The slack is for a value that lies halfway, which binary rounding may send either way.
    return is_fine and abs(shown - Decimal(value)) <= step * Decimal("0.500001")
