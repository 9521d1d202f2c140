"""Whether bare numbers are returns as fractions. If they may be something else, the caller must say."""

import re
from collections.abc import Callable

import numpy as np

from league.errors import BadInput
from league.protocol.values import counted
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
_CUMULATIVE = re.compile(r"cum(ulative|ul|sum|prod)?(ret(urns?)?|pnl|profit|strat(egy)?)?")
_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# What data libraries write for a missing return. Only the longer ones are no loss that a track might have.
_NO_DATA, _MAYBE_NO_DATA = (-99.99, -999, -999.9, -999.99, -9999, -99999), (-99, -99.9)
_FAR_FROM_NO_DATA = 20
_NEAREST_CODE = -0.98
"""Every code is below this, even with a percent sign."""

Location = Callable[[int], str]


def _parts(label: str) -> set[str]:
    return {part.lower() for part in _PARTS.findall(label)}


def says_return(label: str) -> bool:
    """Such as `return`, `strat_ret` or `StrategyReturns`."""
    return words.word(label) in words.RETURN or not _parts(label).isdisjoint(
        ("ret", "rets", "return", "returns")
    )


def is_cumulative(label: str) -> bool:
    return not words.may_be_ticker(label) and any(
        map(_CUMULATIVE.fullmatch, (words.word(label), *_parts(label)))
    )


def is_logarithmic(label: str) -> bool:
    return words.word(label) in words.LOG_RETURN or ("log" in _parts(label) and says_return(label))


def without_codes(grid: Grid, read: dict[int, Numbers]) -> tuple[dict[int, Numbers], list[str]]:
    """Some columns with a gap for each code that stands for no data, such as -99.99, and a note on those."""
    found = {}
    for column, numbers in read.items():
        if not (numbers.values <= _NEAREST_CODE).any():
            continue
        with np.errstate(over="ignore"):
            written = np.where(numbers.bare, numbers.values, np.round(100 * numbers.values, 6))
        coded = np.isin(written, _NO_DATA + _MAYBE_NO_DATA)
        if coded.any():
            rest = np.abs(written[~coded & ~np.isnan(written)])
            if not len(rest) or np.median(rest) < _FAR_FROM_NO_DATA:
                found[column] = np.flatnonzero(coded), written[coded]
    codes = [code for _, each in found.values() for code in each.tolist()]
    kept = dict(read)
    for column, (rows, written) in found.items():
        if (doubtful := np.isin(written, _MAYBE_NO_DATA)).any() or codes == [_NO_DATA[0]]:
            cause = "may stand for no data. If so, leave the cell empty. If all was lost, write -100%."
            raise grid.bad_cell(int(rows[doubtful.argmax()]), column, cause)
        values, bare = read[column].values.copy(), read[column].bare.copy()
        values[rows], bare[rows] = np.nan, False
        kept[column] = Numbers(values, read[column].signs, bare)
    listed = " and ".join(f"{code:g}" for code in dict.fromkeys(codes))
    return kept, [f"{listed} taken for no data in {counted(len(codes), 'cell')}"] if codes else []


@np.errstate(over="ignore")
def fractions(grid: Grid, column: int, numbers: Numbers, place: Location, reading: Reading) -> Floats:
    """One track's numbers as fractions. `numbers` may be some of a column's rows."""
    if money := [row for sign, row in numbers.signs.items() if sign != "%"]:
        cause = "is an amount of money, not a return. Give fractions, or equity with --units prices."
        raise grid.bad_cell(money[0], column, cause)
    values, units = numbers.values, reading.units
    if is_cumulative(grid.names[column]) and units is None:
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
            # Small gains and losses are neither prices nor percents.
            if not -_TYPICAL_MOVE <= values.min() < 0 <= values.max() <= _TYPICAL_MOVE:
                _refuse_prices(values, place)
                refuse_percents(values, place)
        elif np.median(np.abs(values[telling])) < _TYPICAL_MOVE:
            raise _ask(grid.head, "the header says percent, but the returns may be fractions")
        else:
            units = "percent"
    if units == "percent":
        values = np.where(numbers.bare, values / 100, values)
    if is_logarithmic(grid.names[column]):
        values = np.expm1(values)
    refuse_absurd(values, place)
    return values


@np.errstate(over="ignore")
def _refuse_prices(values: Floats, place: Location) -> None:
    items = np.flatnonzero(~np.isnan(values))
    given = values[items]
    if len(given) > 1 and given.min() > 0 and (typical := float(np.median(given))) > _LOWEST_PRICE:
        steps = np.abs(np.diff(given))
        if typical > _TYPICAL_OF_FEW or (steps.any() and np.median(steps) < _SMOOTH * typical):
            raise BadInput(
                f"{place(int(items[0]))}: values near {typical:.4g} that never fall below zero look like"
                " prices, not returns. Say which with --units prices, fraction or percent."
            )


@np.errstate(over="ignore")
def refuse_percents(values: Floats, place: Location) -> None:
    items = np.flatnonzero(~np.isnan(values))
    given = values[items]
    sizes = np.abs(given[given != 0])
    if not len(sizes):
        return
    typical = float(np.median(sizes))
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
