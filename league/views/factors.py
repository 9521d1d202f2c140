"""A fit to factors as a table of text, for a terminal or a page."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from league.views.figures import plain
from league.views.rows import Row

ABOUT_FACTORS = (
    "Alpha is the yearly return that the factors do not explain. Under each factor is the loading on it."
    " In brackets is each Newey-West t, which counts no trials."
)


def factor_table(
    factors: Mapping[str, Any], rows: Sequence[Row], form: Callable[[float, str], str] = plain
) -> tuple[list[str], list[list[str]]]:
    """The headings of the figures, and for each row its entry and those figures."""

    def cell(value: float | None, spec: str, t: float | None = None) -> str:
        if value is None:
            return "-"
        return form(value, spec) + ("" if t is None else f" ({form(t, '.2f')})")

    lines = []
    for row in rows:
        fit = factors["entries"][row.entry]
        loadings = [cell(fit["loadings"][name], ".2f", fit["loadings_t"][name]) for name in factors["names"]]
        alpha = cell(fit["alpha"], "+.1%", fit["alpha_t"])
        lines.append([row.entry, alpha, *loadings, cell(fit["r_squared"], ".2f"), f"{fit['bars']:,}"])
    return ["Alpha", *factors["names"], "R squared", "Bars"], lines
