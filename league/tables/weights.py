"""Read weights and forecasts as exact decimals. This does not import NumPy."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from os import PathLike
from typing import Any, NamedTuple

from league.config.limits import MAX_WEIGHTS_BYTES
from league.config.names import fold, tidy
from league.errors import BadInput
from league.tables import words
from league.tables.date_cells import is_time
from league.tables.documents import Json, document
from league.tables.frames import frame_grid, is_frame
from league.tables.grid import Grid, nearby, quote
from league.tables.numbers import Mark, Number, is_gap, is_number, parse_number
from league.tables.records import is_records, records_grid
from league.tables.rows import cell_text
from league.tables.types import UNANSWERED, Holding, Reading
from league.tables.weight_columns import NO_WEIGHT, Across, Down, weight_columns

# Beyond these, bare weights are likelier to be percents than leverage.
_LARGEST_FRACTION, _LARGEST_GROSS = 3, 10
_ABSURD = 10**30
_TOTALS = (*words.SUMMARY, "accounttotal", "portfoliototal")
# A weight of 0.6 is taken as rounded to a whole percent, and a float32 is good to seven digits.
_COARSEST, _FINEST = Decimal("0.01"), Decimal("1e-6")
_QUINTILES = len(words.RANKS)
_EXAMPLE = 'Give rows of asset and weight, or a mapping such as {"AAA": 0.6}.'


class _Written(NamedTuple):
    asset: str
    weight: Number
    forecast: tuple[Decimal, ...] | None
    where: str


class WrittenWeights(NamedTuple):
    """Every row, since only a season can say whether CASH or SUM is an asset."""

    rows: list[_Written]
    label: str
    """Above the weights."""
    units: str | None
    notes: tuple[str, ...]


class Positions(NamedTuple):
    holdings: tuple[Holding, ...]
    notes: tuple[str, ...]
    """How they were read."""
    doubts: tuple[str, ...] = ()


def read_weights(source: object, reading: Reading = UNANSWERED) -> tuple[Holding, ...]:
    """The holdings in a file, a mapping of asset to weight, a pandas Series or a DataFrame.

    A value of a mapping may also be `{"weight": w, "forecast": [five probabilities]}`.
    An empty mapping holds nothing.
    """
    return likely_positions(written_weights(source, reading)).holdings


def written_weights(source: object, reading: Reading) -> WrittenWeights:
    if reading.units == "prices":
        raise BadInput("Weights are not prices. Use --units fraction or --units percent.")
    found = _open(source, reading)
    if isinstance(found, Grid):
        columns = weight_columns(found, reading)
        rows, label = _from_grid(found, columns, reading)
        notes = (*found.notes, f"{found.name}: {columns.note}.")
    elif reading.column:
        raise BadInput(f"{found.name}: these weights are no table, so --column has no column to name.")
    else:
        rows, label, notes = _from_mapping(found.value, found.name), "", ()
    _refuse_repeats(rows)
    _refuse_money(rows)
    return WrittenWeights(rows, label, reading.units, notes)


def positions(written: WrittenWeights, assets: Collection[str]) -> Positions:
    """The rows that are neither cash nor a total. One that is named as any of `assets` is a position."""
    taken = set(map(fold, assets))
    cash = [row for row in written.rows if words.is_cash(row.asset) and fold(row.asset) not in taken]
    bare_percent = _percent_by_sum(written, cash[0], assets) if cash else _bare_is_percent(written)
    holdings, notes = _holdings(written.rows, bare_percent, assets, bool(cash)), list(written.notes)
    if bare_percent or any(row.weight.unit for row in written.rows):
        notes.append("The weights are in percent.")
    notes += (
        f"{row.where}: left out {quote(row.asset)} as cash. A season with an asset of that name holds it."
        for row in cash
    )
    if len(holdings) < len(written.rows):
        notes.append(f"{written.rows[-1].where}: left out the total.")
    left_out = {row.asset for row in cash}
    return Positions(tuple(each for each in holdings if each.asset not in left_out), tuple(notes))


def likely_positions(written: WrittenWeights) -> Positions:
    """Without a season. A row that cannot be cash may yet be an asset, and is then kept with a doubt."""
    try:
        return positions(written, ())
    except BadInput as as_cash:
        try:
            found = positions(written, [row.asset for row in written.rows if words.is_cash(row.asset)])
        except BadInput:
            raise as_cash from None
        doubt = f"{as_cash} It is shown as an asset, and only a season that has that asset takes it."
        return found._replace(doubts=(doubt,))


def _holdings(
    rows: Sequence[_Written], bare_percent: bool, assets: Collection[str], has_cash: bool
) -> list[Holding]:
    """Without a last row that is the total."""
    found = [Holding(row.asset, _fraction(row.weight, bare_percent), row.forecast, row.where) for row in rows]
    _refuse_absurd(found)
    return found[:-1] if _ends_in_total(found, has_cash) and found[-1].asset not in assets else found


def _percent_by_sum(written: WrittenWeights, cash: _Written, assets: Collection[str]) -> bool:
    """Whether bare weights are percents, given that with cash they must add up to 100%."""
    choices = [written.units == "percent"] if written.units else [False, True]
    weights = {
        choice: [each.weight for each in _holdings(written.rows, choice, assets, has_cash=True)]
        for choice in choices
    }
    if fitting := [choice for choice in choices if _is_whole(weights[choice])]:
        return fitting[0] if len(fitting) == 1 else _bare_is_percent(written)
    if written.units or any(row.weight.unit for row in written.rows):
        total = f"{(100 * sum(weights[_bare_is_percent(written)], Decimal(0))).normalize():f}%, not 100%"
    else:
        # Whichever units find the total give the rows to add up.
        count = min(map(len, weights.values()))
        total = f"{sum(weights[False][:count], Decimal(0)).normalize():f}, which is neither 1 nor 100"
    raise BadInput(
        f"{cash.where}: with {quote(cash.asset)}, the weights add up to {total}. Mend them, or remove "
        f"{quote(cash.asset)} to keep whatever is left over in cash."
    )


def _is_whole(weights: Sequence[Decimal]) -> bool:
    """Whether rounding explains their distance from 1. The longest shows the digits, as zeros get dropped."""
    step = min(_COARSEST, *map(_last_place, weights))
    return abs(sum(weights, Decimal(0)) - 1) < max(step * sum(map(bool, weights)) / 2, _FINEST)


def _last_place(number: Decimal) -> Decimal:
    return Decimal(1).scaleb(int(number.as_tuple().exponent))


def _open(source: Any, reading: Reading) -> Grid | Json:
    if isinstance(source, str | PathLike):
        found = document(source, reading, MAX_WEIGHTS_BYTES)
    elif hasattr(source, "columns") and hasattr(source, "reset_index"):
        found = Json("weights", "", _records(source))
    elif is_frame(source):
        found = frame_grid(source, "weights", "")
    else:
        found = Json("weights", "", source)
    if isinstance(found, Grid):
        return found
    value = found.value
    if (
        isinstance(value, Mapping)
        and list(value) == ["weights"]
        and isinstance(value["weights"], dict | list)
    ):
        value = value["weights"]
    return records_grid(value, found.name, "") if is_records(value) else Json(found.name, "", value)


def _records(frame: Any) -> list[dict[str, Any]]:
    """Of a pandas DataFrame. Its `to_dict` would widen a float32, and keep one of two like columns."""
    columns = [(label[-1] if isinstance(label, tuple) else label, each) for label, each in frame.items()]
    taken = {label for label, _ in columns}
    for level in map(frame.index.get_level_values, reversed(range(frame.index.nlevels))):
        if len(level) and (level.name is not None or level.dtype.kind != "i"):
            label = level.name or ("date" if is_time(cell_text(level[0])) else "asset")
            columns.insert(0, ("" if label in taken else label, level))
    labels = [str(label) for label, _ in columns]
    if len(set(labels)) < len(labels):
        twice = next(label for label, count in Counter(labels).items() if count > 1)
        raise BadInput(f"weights: two columns are called {quote(twice)}. Keep one.")
    rows = zip(*(each.array for _, each in columns), strict=True)
    return [dict(zip(labels, row, strict=True)) for row in rows]


def _from_mapping(source: Any, name: str) -> list[_Written]:
    if not hasattr(source, "items"):
        raise BadInput(f"{name}: a value of type {type(source).__name__} names no assets. {_EXAMPLE}")
    # A Series' `items` would widen a float32 to a double, and 0.6 to 0.6000000238.
    pairs = zip(source.index, source.array, strict=True) if hasattr(source, "array") else source.items()
    written = []
    for key, value in pairs:
        asset = tidy(cell_text(key))
        where = f"{name}[{quote(asset)}]"
        if words.word(asset) in words.TIME and not is_number(when := cell_text(value)) and is_time(when):
            continue  # A row of a table by date has its date among its weights.
        if isinstance(key, tuple | date):
            raise BadInput(
                f"{where}: this is not an asset's name. Give one date's weights by asset, such as"
                " `frame.iloc[-1]` of a table with a column for each asset."
            )
        weight, forecast = value, None
        if isinstance(value, Mapping):
            if "weight" not in value or set(value) - {"weight", "forecast"}:
                raise BadInput(f'{where}: the keys must be "weight" and, if you like, "forecast". Mend them.')
            weight, forecast = value["weight"], _given_forecast(value.get("forecast"), where)
        written.append(_Written(asset, _given_number(weight, where), forecast, where))
    return written


def _given_number(value: object, where: str) -> Number:
    text = cell_text(value)
    number = None if "," in text else parse_number(text, "point")
    if number is None:
        raise BadInput(f"{where}: {quote(str(value))} is not a number. {NO_WEIGHT}")
    return number


def _given_forecast(given: object, where: str) -> tuple[Decimal, ...] | None:
    if given is None:
        return None
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else []
    if len(values) != _QUINTILES:
        raise BadInput(f"{where}: a forecast is {_QUINTILES} probabilities. List them, worst quintile first.")
    return tuple(_fraction(_given_number(value, where)) for value in values)


def _from_grid(grid: Grid, found: Across | Down, reading: Reading) -> tuple[list[_Written], str]:
    """The rows, and the label above their weights."""
    if isinstance(found, Across):
        mark = grid.decimal_mark(found.columns, reading.decimal)
        numbers = {c: _number(grid, 0, c, grid.cells(c)[0], mark) for c in found.columns}
        return [_Written(grid.names[c], number, None, grid.where(0)) for c, number in numbers.items()], ""
    asset, weight, ranks, _ = found
    mark = grid.decimal_mark([weight, *ranks], reading.decimal)
    names, texts = grid.cells(asset), {column: grid.cells(column) for column in (*ranks, weight)}
    written = []
    for row, name in enumerate(map(tidy, names)):
        is_unranked = words.is_cash(name) and all(is_gap(texts[rank][row]) for rank in ranks)
        *forecast, number = (
            _number(grid, row, column, texts[column][row], mark)
            for column in ([weight] if is_unranked else texts)
        )
        written.append(_Written(name, number, tuple(map(_fraction, forecast)) or None, grid.where(row)))
    return written, " ".join([grid.names[weight], *(row[weight] for row in grid.labels)])


def _number(grid: Grid, row: int, column: int, cell: str, mark: Mark) -> Number:
    if (number := parse_number(cell, mark)) is None:
        raise grid.not_a_number(row, column, mark, NO_WEIGHT)
    return number


def _refuse_repeats(written: list[_Written]) -> None:
    seen: dict[str, str] = {}
    for asset, _, _, where in written:
        if not (key := fold(asset)):
            raise BadInput(f"{where}: this weight has no asset. Name it, or remove the row.")
        if key in seen:
            raise BadInput(
                f"{where}: {quote(asset)} is there twice, first at {nearby(seen[key], where)}. Keep one."
            )
        seen[key] = where


def _refuse_absurd(holdings: Sequence[Holding]) -> None:
    for each in holdings:
        if max(map(abs, (each.weight, *(each.forecast or ())))) > _ABSURD:
            raise BadInput(f"{each.where}: a number here is absurdly large. {NO_WEIGHT}")


def _refuse_money(written: list[_Written]) -> None:
    for each in written:
        if each.weight.unit not in ("", "%"):
            raise BadInput(
                f"{each.where}: this is an amount of money. Write a share of equity, such as 0.25."
            )


def looks_like_percents(largest: Decimal | float, gross: Decimal | float) -> bool:
    return largest > _LARGEST_FRACTION or gross > _LARGEST_GROSS


def _bare_is_percent(written: WrittenWeights) -> bool:
    """Whether weights that have no percent sign are percents."""
    bare = {each.where: abs(Decimal(each.weight.text)) for each in written.rows if not each.weight.unit}
    sizes = [abs(Decimal(each.weight.text)) for each in written.rows if not each.weight.unit]
    if written.units or not any(sizes):
        return written.units == "percent"
    where = max(bare, key=bare.__getitem__)
    looks_percent = looks_like_percents(max(sizes), sum(sizes))
    counts = ""
    if len(sizes) < len(written.rows):
        cause = "some weights have a percent sign and this one has none"
    elif words.says_percent(written.label) == looks_percent:
        return looks_percent
    elif looks_percent:
        cause = f"weights up to {max(sizes)} look like percents"
        counts = " If they count shares or money, give each asset's share of equity instead."
    else:
        cause = "the header says percent, but the weights look like fractions"
    raise BadInput(f"{where}: {cause}. Say which with --units percent or --units fraction.{counts}")


def _fraction(number: Number, bare_percent: bool = False) -> Decimal:
    value = Decimal(number.text)
    if number.unit == "%" or bare_percent:
        # Moving the exponent is exact, where division would round to the context's precision.
        sign, digits, exponent = value.as_tuple()
        return Decimal((sign, digits, int(exponent) - 2))
    return value


def _ends_in_total(holdings: Sequence[Holding], has_cash: bool) -> bool:
    """Whether the last row is called a total, and is the net or the gross one, or with cash is 100%."""
    if len(holdings) < (2 if has_cash else 3) or words.word(holdings[-1].asset) not in _TOTALS:
        return False
    *weights, last = (holding.weight for holding in holdings)
    if has_cash and last == 1:
        return True
    shown_to = min(_last_place(last), _COARSEST)
    totals = sum(weights), sum(map(abs, weights))
    return any(abs(total - last) <= max(shown_to, Decimal("1e-9")) for total in totals)
