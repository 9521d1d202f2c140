"""The tables of polars and of Arrow as grids. Neither library is imported until one of its objects is given.

A float32 is read as the decimal that it prints as, so a table gives what its CSV file would.
"""

from __future__ import annotations

import json
from ast import literal_eval
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from league.config.limits import MAX_ROWS
from league.errors import BadInput
from league.tables.grid import JOINT, Grid, quote
from league.tables.numbers import unmistakable
from league.tables.rows import cell_text, check_size

if TYPE_CHECKING:
    from league.tables.grid import Column

_PERIODS = {"period[M]": "datetime64[M]", "period[D]": "datetime64[D]"}


def is_frame(source: object) -> bool:
    """Whether it is a table or a column of polars or of Arrow."""
    return _library(source) in ("polars", "pyarrow") and any(
        hasattr(source, each) for each in ("null_count", "num_rows")
    )


def frame_grid(source: Any, name: str, stem: str) -> Grid:
    if _library(source) == "polars":
        frame = (source.to_frame() if hasattr(source, "to_frame") else source).lazy()
        frame = frame.head(MAX_ROWS + 1).collect()
        rows, labels, columns = frame.height, [frame.columns], frame.get_columns()
    elif hasattr(source, "num_rows"):
        rows, (labels, columns) = source.num_rows, _arrow_columns(source, name)
    else:
        rows, labels, columns = len(source), [[""]], [source]
    if not rows or not columns:
        raise BadInput(f"{name}: it is empty. Give at least one row.")
    check_size(name, rows, len(columns))
    labels = [[cell_text(label).strip() for label in row] for row in labels]
    return Grid(name, stem, labels[0], list(map(frame_column, columns)), range(1, rows + 1), labels=labels)


def frame_column(values: Any) -> Column:
    """Floats stay numbers. All else becomes text, which keeps a decimal's digits and a time's offset."""
    column: Column = _from_polars(values) if _library(values) == "polars" else _from_arrow(values)
    return column


def is_arrow_text(kind: Any) -> bool:
    return str(kind) in ("string", "large_string", "string_view")


def is_arrow_plain(kind: Any) -> bool:
    """Whether each value of an Arrow type is one cell, unlike a list or an image."""
    types = import_module("pyarrow").types
    kind = kind.value_type if types.is_dictionary(kind) else getattr(kind, "storage_type", kind)
    return bool(
        types.is_primitive(kind) or types.is_null(kind) or types.is_decimal(kind) or is_arrow_text(kind)
    )


def _library(source: object) -> str:
    return type(source).__module__.partition(".")[0]


def _joined(cells: Iterable[object], *, are_decimals: bool = False) -> str:
    texts = map(cell_text, cells)
    return JOINT.join(map(unmistakable, texts) if are_decimals else texts)


def _from_polars(values: Any) -> Any:
    kind = values.dtype
    if kind.is_float():
        return (values if str(kind) == "Float64" else values.cast(str).cast(float)).to_numpy()
    is_timed = str(kind).startswith("Date")
    return _joined((values.cast(str) if is_timed else values).to_list(), are_decimals=kind.is_decimal())


def _from_arrow(values: Any) -> Any:
    arrow = import_module("pyarrow")
    kind = values.type
    if not is_arrow_plain(kind):
        return _joined(["(not a cell)"] * len(values))
    if arrow.types.is_dictionary(kind):
        plain = "large_string" if is_arrow_text(kind.value_type) else kind.value_type
        return _from_arrow(values.cast(arrow.dictionary(kind.index_type, plain)).cast(plain))
    if arrow.types.is_floating(kind):
        doubles = values if kind == arrow.float64() else values.cast("string").cast("float64")
        return doubles.to_numpy(zero_copy_only=False)
    return _joined(values.cast("large_string").to_pylist(), are_decimals=arrow.types.is_decimal(kind))


def _arrow_columns(table: Any, name: str) -> tuple[list[list[Any]], list[Any]]:
    """The rows of labels and the columns, laid out as pandas had them if it wrote the table."""
    try:
        stored = json.loads((table.schema.metadata or {}).get(b"pandas", "{}"))
        index = [each for each in stored.get("index_columns", ()) if isinstance(each, str)]
        about = {each["field_name"]: (each["name"], each["numpy_type"]) for each in stored.get("columns", ())}
        levels = [each["name"] for each in stored.get("column_indexes", ())] or [None]
        fields = sorted(zip(table.column_names, table.columns, strict=True), key=lambda f: f[0] not in index)
        labels = [
            [about[field][0]] * len(levels) if field in index else _levels(field, len(levels))
            for field, _ in fields
        ]
        rows = list(map(list, zip(*labels, strict=True)))
    except (ValueError, TypeError, KeyError, AttributeError, SyntaxError, RecursionError):
        raise BadInput(f"{name}: what pandas stored about its index is damaged. Save it again.") from None
    kinds = [str(about.get(field, ("", ""))[1]) for field, _ in fields]
    return rows, [
        _periods(values, kind, f"{name}: {quote(field)}") if kind.startswith("period[") else values
        for (field, values), kind in zip(fields, kinds, strict=True)
    ]


def _levels(field: str, count: int) -> list[Any]:
    """pandas stores a label of several levels as the text of a tuple."""
    return list(literal_eval(field)) if count > 1 and field.startswith("(") else [field] * count


def _periods(values: Any, kind: str, place: str) -> Any:
    """pandas stores a period as its count from 1970."""
    if kind not in _PERIODS:
        raise BadInput(f"{place} holds periods other than days or months. Save it after `to_timestamp()`.")
    periods = values.cast("int64").fill_null(-(2**63)).to_numpy().astype(_PERIODS[kind])
    return import_module("pyarrow").array(periods.astype(str).tolist())
