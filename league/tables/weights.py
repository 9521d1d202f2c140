"""Read weights and forecasts as exact decimals. This does not import NumPy."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from os import PathLike
from typing import Any, NamedTuple

from league.config.limits import MAX_WEIGHTS_BYTES
from league.config.names import fold, tidy
from league.errors import BadInput
from league.tables import words
from league.tables.documents import Json, document
from league.tables.grid import Grid, nearby, quote, quote_some
from league.tables.numbers import Mark, Number, parse_number
from league.tables.records import is_records, records_grid
from league.tables.rows import cell_text
from league.tables.types import UNANSWERED, Holding, Reading

# Beyond these, bare weights are likelier to be percents than leverage.
_LARGEST_FRACTION = 3
_LARGEST_GROSS = 10
_ABSURD = 10**30
_SURE_WEIGHT = ("weight", "weights", "decision", "targetweight", "allocation")
_NO_WEIGHTS = ("shares", "quantity", "qty", "units", "amount", "score", "rank", *words.CLOSE, *words.RETURN)
_QUINTILES = len(words.RANKS)
_NO_WEIGHT = "Write one such as 0.25, or 0 for none."
_EXAMPLE = 'Give rows of asset and weight, or a mapping such as {"AAA": 0.6}.'


class _Written(NamedTuple):
    asset: str
    weight: Number
    forecast: tuple[Decimal, ...] | None
    where: str


def read_weights(source: object, reading: Reading = UNANSWERED) -> tuple[Holding, ...]:
    """The holdings in a file, a mapping of asset to weight, a pandas Series or a DataFrame.

    A value of a mapping may also be `{"weight": w, "forecast": [five probabilities]}`.
    An empty mapping holds nothing.
    """
    return weights_with_notes(source, reading)[0]


def weights_with_notes(source: object, reading: Reading) -> tuple[tuple[Holding, ...], tuple[str, ...]]:
    """The holdings, and how they were read."""
    rows, notes = weight_rows(source, reading)
    if ends_in_total(rows):
        return rows[:-1], (*notes, f"{rows[-1].where}: left out the total.")
    return rows, notes


def weight_rows(source: object, reading: Reading) -> tuple[tuple[Holding, ...], tuple[str, ...]]:
    """With any total still among them, since only a season can say whether SUM is an asset."""
    if reading.units == "prices":
        raise BadInput("Weights are not prices. Use --units fraction or --units percent.")
    found = _open(source, reading)
    if isinstance(found, Grid):
        written, label = _from_grid(found, reading)
        notes = found.notes
    else:
        written, label, notes = _from_mapping(found.value, found.name), "", ()
    _refuse_repeats(written)
    bare_percent = _bare_is_percent(written, label, reading)
    holdings = tuple(
        Holding(asset, _fraction(weight, bare_percent), forecast, where)
        for asset, weight, forecast, where in written
    )
    _refuse_absurd(holdings)
    if bare_percent or any(each.weight.unit for each in written):
        notes += ("The weights are in percent.",)
    return holdings, notes


def _open(source: Any, reading: Reading) -> Grid | Json:
    if isinstance(source, str | PathLike):
        found = document(source, reading, MAX_WEIGHTS_BYTES)
    elif hasattr(source, "columns") and hasattr(source, "reset_index"):
        frame = (
            source if source.index.name is None and source.index.dtype.kind == "i" else source.reset_index()
        )
        found = Json("weights", "", frame.rename(columns={"index": "asset"}).to_dict("records"))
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


def _from_mapping(source: Any, name: str) -> list[_Written]:
    if not hasattr(source, "items"):
        raise BadInput(f"{name}: a value of type {type(source).__name__} names no assets. {_EXAMPLE}")
    # A Series' `items` would widen a float32 to a double, and 0.6 to 0.6000000238.
    pairs = zip(source.index, source.array, strict=True) if hasattr(source, "array") else source.items()
    written = []
    for key, value in pairs:
        asset = tidy(cell_text(key))
        where = f"{name}[{quote(asset)}]"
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
        raise BadInput(f"{where}: {quote(str(value))} is not a number. {_NO_WEIGHT}")
    return number


def _given_forecast(given: object, where: str) -> tuple[Decimal, ...] | None:
    if given is None:
        return None
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else []
    if len(values) != _QUINTILES:
        raise BadInput(f"{where}: a forecast is {_QUINTILES} probabilities. List them, worst quintile first.")
    return tuple(_fraction(_given_number(value, where)) for value in values)


def _from_grid(grid: Grid, reading: Reading) -> tuple[list[_Written], str]:
    """The rows, and the label above their weights."""
    columns = [column for column in range(len(grid.names)) if not _is_date(grid, column)]
    for column in words.find(grid.names, ("date", "round")):
        cells = [cell.strip() for cell in grid.cells(column)]
        if other := next((row for row, cell in enumerate(cells) if cell not in ("", cells[0])), None):
            raise grid.bad_cell(other, column, "differs from the first row's. Give one round's weights.")
    _refuse_false_header(grid, columns)
    if _is_one_row(grid, columns):
        named = [column for column in columns if grid.names[column] and not _is_row_label(grid, column)]
        mark = grid.decimal_mark(named, reading.decimal)
        return [_Written(grid.names[c], _numbers(grid, c, mark)[0], None, grid.where(0)) for c in named], ""
    ranks = words.find(grid.names, words.RANKS)
    if ranks and tuple(words.word(grid.names[column]) for column in ranks) != words.RANKS:
        raise BadInput(f"{grid.head}: a forecast needs each of Rank1 to Rank5, once. Mend the header.")
    asset, weight = _asset_and_weight(grid, [column for column in columns if column not in ranks])
    mark = grid.decimal_mark([weight, *ranks], reading.decimal)
    forecasts = list(zip(*(map(_fraction, _numbers(grid, rank, mark)) for rank in ranks), strict=True))
    written = [
        _Written(tidy(name), number, forecasts[row] if ranks else None, grid.where(row))
        for row, (name, number) in enumerate(
            zip(grid.cells(asset), _numbers(grid, weight, mark), strict=True)
        )
    ]
    return written, " ".join([grid.names[weight], *(row[weight] for row in grid.labels)])


def _is_date(grid: Grid, column: int) -> bool:
    return not words.find([grid.names[column]], words.ASSET + words.WEIGHT) and grid.holds_times(column)


def _refuse_false_header(grid: Grid, columns: Sequence[int]) -> None:
    """A first row with a word for its weight passes for a header, and would put the blame on the next."""
    names = [grid.names[column] for column in columns]
    if len(names) != 2 or not all(names) or any(map(words.is_known, names)) or words.find(names, _NO_WEIGHTS):
        return
    if grid.holds_text(columns[0]) and not grid.holds_text(columns[1]):
        below = f"{quote(grid.cells(columns[0])[0])} on {nearby(grid.where(0), grid.head)}"
        otherwise = (
            f"If this row names assets, write a weight for {below}."
            if len(grid.lines) == 1
            else 'If this row is a header, call the columns "asset" and "weight".'
        )
        raise BadInput(f"{grid.head}: {quote(names[1])} is not a number. {_NO_WEIGHT} {otherwise}")


def _is_row_label(grid: Grid, column: int) -> bool:
    return column == 0 and words.word(grid.names[0]) in words.ASSET and grid.holds_text(0)


def _is_one_row(grid: Grid, columns: Sequence[int]) -> bool:
    """Whether the assets are across the top."""
    labelled = words.find(grid.names, words.ASSET + words.LOOSE_ASSET)
    # ID is a ticker too.
    has_asset = any(grid.holds_text(c) or all(map(str.isdigit, grid.sample(c))) for c in labelled)
    if not grid.has_header or (has_asset and words.find(grid.names, words.WEIGHT)):
        return False
    if any(grid.names[column] and grid.holds_text(column) for column in columns[:2]) and has_asset:
        return len(grid.lines) == 1 and words.word(grid.cells(0)[0]) in _SURE_WEIGHT
    if len(columns) == 2 and not grid.names[columns[0]] and grid.holds_text(columns[0]):
        return False
    if len(grid.lines) > 1 and not has_asset and not any(map(grid.holds_text, columns)):
        raise BadInput(f"{grid.where(1)}: a second row of weights, and no column of assets. Keep one row.")
    return len(grid.lines) == 1 and not words.find(grid.names, _SURE_WEIGHT)


def _asset_and_weight(grid: Grid, columns: list[int]) -> tuple[int, int]:
    if not grid.has_header:
        if len(columns) != 2:
            raise BadInput(
                f"{grid.where(0)}: there is no header, and the row is not an asset and a weight."
                " Write asset,weight rows with decimal points, or add a header."
            )
        first, second = columns
        return (second, first) if grid.holds_text(second) and not grid.holds_text(first) else (first, second)
    assets = words.find(grid.names, words.ASSET + words.LOOSE_ASSET, columns)
    weights = words.find(grid.names, words.WEIGHT, columns)
    if len(weights) > 1 and words.word(grid.names[weights[1]]) in _SURE_WEIGHT:
        first_name, second_name = (quote(grid.names[column]) for column in weights[:2])
        raise BadInput(f"{grid.head}: both {first_name} and {second_name} could be the weight. Keep one.")
    if not assets and (weights or not grid.names[columns[0]]):
        assets = [column for column in columns if column not in weights and grid.holds_text(column)]
    if not weights and assets and len(columns) == 2 and not words.find(grid.names, _NO_WEIGHTS):
        weights = [column for column in columns if column != assets[0]]
    if not assets or not weights:
        found = quote_some(grid.names)
        raise BadInput(
            f'{grid.head}: {found} is no header of weights. Call the columns "asset" and "weight".'
        )
    _refuse_sides(grid, weights[0])
    return assets[0], weights[0]


def _refuse_sides(grid: Grid, weight: int) -> None:
    """A short position with a positive weight would be read as a long one."""
    for column in range(len(grid.names)):
        if words.word(grid.names[column]) in ("side", "direction", "action", "position", "longshort"):
            for row, (side, cell) in enumerate(zip(grid.cells(column), grid.cells(weight), strict=True)):
                number = parse_number(cell, "point") or parse_number(cell, "comma")
                if fold(side) in ("short", "sell", "s") and number and Decimal(number.text) > 0:
                    raise grid.bad_cell(row, column, "has a positive weight. Write a short one as negative.")


def _numbers(grid: Grid, column: int, mark: Mark) -> list[Number]:
    numbers = []
    for row, cell in enumerate(grid.cells(column)):
        number = parse_number(cell, mark)
        if number is None:
            raise grid.not_a_number(row, column, mark, _NO_WEIGHT)
        numbers.append(number)
    return numbers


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
            raise BadInput(f"{each.where}: a number here is absurdly large. {_NO_WEIGHT}")


def _bare_is_percent(written: list[_Written], label: str, reading: Reading) -> bool:
    """Whether weights that have no percent sign are percents."""
    for each in written:
        if each.weight.unit not in ("", "%"):
            raise BadInput(
                f"{each.where}: this is an amount of money. Write a share of equity, such as 0.25."
            )
    bare = {each.where: abs(Decimal(each.weight.text)) for each in written if not each.weight.unit}
    sizes = [abs(Decimal(each.weight.text)) for each in written if not each.weight.unit]
    if reading.units or not any(sizes):
        return reading.units == "percent"
    where = max(bare, key=bare.__getitem__)
    looks_percent = max(sizes) > _LARGEST_FRACTION or sum(sizes) > _LARGEST_GROSS
    if len(sizes) < len(written):
        cause = "some weights have a percent sign and this one has none"
    elif words.says_percent(label) == looks_percent:
        return looks_percent
    elif looks_percent:
        cause = f"weights up to {max(sizes)} look like percents"
    else:
        cause = "the header says percent, but the weights look like fractions"
    raise BadInput(f"{where}: {cause}. Say which with --units percent or --units fraction.")


def _fraction(number: Number, bare_percent: bool = False) -> Decimal:
    value = Decimal(number.text)
    if number.unit == "%" or bare_percent:
        # Moving the exponent is exact, where division would round to the context's precision.
        sign, digits, exponent = value.as_tuple()
        return Decimal((sign, digits, int(exponent) - 2))
    return value


def ends_in_total(holdings: Sequence[Holding]) -> bool:
    """Whether the last row is called a total, and is the net or the gross one."""
    if len(holdings) < 3 or words.word(holdings[-1].asset) not in words.SUMMARY:
        return False
    *weights, last = (holding.weight for holding in holdings)
    shown_to = min(Decimal(1).scaleb(int(last.as_tuple().exponent)), Decimal("0.01"))
    totals = sum(weights), sum(map(abs, weights))
    return any(abs(total - last) <= max(shown_to, Decimal("1e-9")) for total in totals)
