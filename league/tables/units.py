"""Whether bare numbers are returns as fractions. If they may be something else, the caller must say."""

import re
from collections.abc import Callable

import numpy as np

from league.errors import BadInput
from league.tables import words
from league.tables.columns import Floats, Numbers
from league.tables.grid import Grid, quote
from league.tables.types import Reading

LARGEST_RETURN = 1000.0
"""A thousandfold gain in one bar. Anything larger is a mistake, whatever the units."""

# A typical bar that moves by more than this is likelier to be in percent. A few bars say less.
_TYPICAL_MOVE, _TYPICAL_OF_FEW, _FEW = 0.1, 0.5, 8
# No rate of interest pays this much a bar, so a smooth series above it is a price.
_LOWEST_PRICE = 0.02
_SMOOTH = 0.1
_CUMULATIVE = re.compile(r"cum(ulative)?(ret(urns?)?|pnl)")

Location = Callable[[int], str]


@np.errstate(over="ignore")
def fractions(grid: Grid, column: int, numbers: Numbers, place: Location, reading: Reading) -> Floats:
    """One track's numbers as fractions. `numbers` may be some of a column's rows."""
    if money := [row for sign, row in numbers.signs.items() if sign != "%"]:
        cause = "is an amount of money, not a return. Give fractions, or equity with --units prices."
        raise grid.bad_cell(money[0], column, cause)
    values, units = numbers.values, reading.units
    if _CUMULATIVE.fullmatch(words.word(grid.names[column])) and units is None:
        cause = f"{quote(grid.names[column])} seems cumulative. Give each bar's own return, or use --units."
        raise BadInput(f"{grid.head}: {cause}")
    telling = numbers.bare & (values != 0)
    if units is None and telling.any():
        label = " ".join([grid.names[column], *(row[column] for row in grid.labels)])
        if "%" in numbers.signs:
            raise _ask(
                place(int(telling.argmax())), "other returns have a percent sign, and this one has none"
            )
        if not words.says_percent(label):
            refuse_doubtful(values, place)
        elif np.median(np.abs(values[telling])) < _TYPICAL_MOVE:
            raise _ask(grid.head, "the header says percent, but the returns may be fractions")
        else:
            units = "percent"
    if units == "percent":
        values = np.where(numbers.bare, values / 100, values)
    if words.word(grid.names[column]) in words.LOG_RETURN:
        values = np.expm1(values)
    refuse_absurd(values, place)
    return values


@np.errstate(over="ignore")
def refuse_doubtful(values: Floats, place: Location) -> None:
    """Refuse what looks like prices or percents."""
    items = np.flatnonzero(~np.isnan(values))
    given = values[items]
    sizes = np.abs(given[given != 0])
    if not len(sizes):
        return
    typical = float(np.median(sizes))
    if len(given) > 1 and given.min() > 0 and typical > _LOWEST_PRICE:
        steps = np.abs(np.diff(given))
        if typical > _TYPICAL_OF_FEW or (steps.any() and np.median(steps) < _SMOOTH * typical):
            raise BadInput(
                f"{place(int(items[0]))}: values near {typical:.4g} that never fall below zero look like"
                " prices, not returns. Say which with --units prices, fraction or percent."
            )
    if typical > (_TYPICAL_MOVE if len(sizes) >= _FEW else _TYPICAL_OF_FEW):
        largest = int(items[np.abs(given).argmax()])
        raise _ask(place(largest), f"returns of {typical:.3g} in a typical bar look like percents")
    refuse_absurd(values, place)
    if given.min() < -1:
        raise _ask(
            place(int(items[given.argmin()])), f"as a fraction, {given.min():g} loses more than everything"
        )


def refuse_absurd(values: Floats, place: Location) -> None:
    if (absurd := np.abs(values) > LARGEST_RETURN).any():
        item = int(absurd.argmax())
        raise BadInput(
            f"{place(item)}: a return of {values[item]:g} is absurdly large; the limit is {LARGEST_RETURN:g}."
            " Mend it, or use --units prices if these are prices."
        )


def _ask(where: str, cause: str) -> BadInput:
    return BadInput(f"{where}: {cause}. Say which with --units percent or --units fraction.")
