"""Any source of numbers as grids: a path, an array, a list, a mapping, or a table of pandas, polars or Arrow.

pandas is never imported: its objects are known by their attributes.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from league.errors import BadInput
from league.tables import words
from league.tables.columns import Floats
from league.tables.documents import Json, documents
from league.tables.frames import frame_column, frame_grid, is_frame
from league.tables.grid import JOINT, Grid, quote
from league.tables.records import is_records, records_grid
from league.tables.rows import cell_text, check_size
from league.tables.types import Reading

_LONG_PERIODS = ("period[W", "period[Q", "period[Y", "period[A")
"""pandas' weeks, quarters and years. Each is dated by its last day, as a month is."""

Named = tuple[str | None, Grid]
"""A grid, and the name that its one series was given from outside."""


def grids(source: object, name: str, reading: Reading) -> Iterator[Named]:
    """`name` is what messages call a source that is not a file."""
    if not isinstance(source, str | PathLike):
        yield from _object_grids(source, name, name)
        return
    for found in documents(source, reading):
        yield from document_grids(found)


def document_grids(found: Grid | Json) -> Iterator[Named]:
    if isinstance(found, Grid):
        yield None, found
    else:
        yield from _object_grids(found.value, found.name, found.stem)


def _object_grids(source: Any, name: str, stem: str) -> Iterator[Named]:
    if not isinstance(source, Mapping) or _is_columns(source):
        yield None, _grid(source, name, stem)
    elif not source:
        raise BadInput(f"{name}: it is empty. Give at least one series.")
    elif not any(_is_series(value) for value in source.values()):
        yield None, _grid(source, name, stem)
    else:
        for key, value in source.items():
            yield str(key).strip(), _grid(value, f"{name}[{quote(str(key))}]", stem)


def _is_series(value: object) -> bool:
    return (is_frame(value) or hasattr(value, "__len__")) and not isinstance(value, str | bytes)


def _is_columns(source: Mapping[Any, Any]) -> bool:
    """Whether a mapping is a table's columns, with the times among them."""
    timed = [key for key in source if words.word(str(key)) in ("date", "datetime", "timestamp", "entrytime")]
    timed += [key for key in source if key in ("time", "entry")]
    if not timed or any(hasattr(value, "items") or not _is_series(value) for value in source.values()):
        return False
    return not any(isinstance(value, float | np.floating) for key in timed for value in source[key][:1])


def _grid(source: Any, name: str, stem: str) -> Grid:
    if isinstance(source, Mapping) and any(isinstance(value, Mapping) for value in source.values()):
        raise BadInput(f"{name}: no table was found in it. Give a list of rows, or a series for each name.")
    if is_frame(source):
        return frame_grid(source, name, stem)
    return records_grid(source, name, stem) if is_records(source) else _columns_grid(source, name, stem)


def _columns_grid(source: Any, name: str, stem: str) -> Grid:
    labels: list[list[str]] = []
    if hasattr(source, "columns") and hasattr(source, "iloc"):
        labels, columns = _frame(source)
    elif hasattr(source, "iloc"):
        labels, columns = _frame(source.to_frame(name="" if source.name is None else source.name))
    elif hasattr(source, "columns") and hasattr(source, "to_dict"):
        labels, columns = [list(map(str, source.columns))], [source[column] for column in source.columns]
    elif isinstance(source, Mapping) and _is_columns(source):
        labels, columns = [list(map(str, source))], list(source.values())
    elif isinstance(source, Mapping):
        labels, columns = [["date", ""]], [list(source), list(source.values())]
    else:
        columns = _array_columns(source, name)
    lengths = {len(column) for column in columns}
    if len(lengths) > 1:
        raise BadInput(f"{name}: its columns differ in length. Give them the same rows.")
    if not (rows := max(lengths, default=0)):
        raise BadInput(f"{name}: it is empty. Give at least one row.")
    check_size(name, rows, len(columns))
    grid = Grid(name, stem, [""] * len(columns), [_column(column) for column in columns], range(1, rows + 1))
    return replace(grid, names=labels[0], labels=labels) if labels else grid


def _frame(frame: Any) -> tuple[list[list[str]], list[Any]]:
    index = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    columns = [*index, *(column for _, column in frame.items())]
    levels = [frame.columns.get_level_values(level) for level in range(frame.columns.nlevels)]
    index_names = [cell_text(level.name) for level in index]
    return [index_names + [cell_text(label).strip() for label in level] for level in levels], columns


def _array_columns(source: Any, name: str) -> list[Any]:
    if np.ma.isMaskedArray(source):
        source = np.ma.filled(source.astype(np.float64), np.nan)
    try:
        array = np.asarray(list(source) if isinstance(source, Iterator) else source)
    except ValueError:
        raise BadInput(f"{name}: its rows differ in length. Give a mapping of name to series.") from None
    if array.ndim not in (1, 2):
        kind = f"an array of {array.ndim} dimensions" if array.ndim else f"of type {type(source).__name__}"
        raise BadInput(f"{name}: this is {kind}. Give a series, or a table with a row for each bar.")
    return [array] if array.ndim == 1 else list(array.T)


def _column(values: Any) -> str | Floats:
    if is_frame(values):
        return frame_column(values)
    if str(getattr(values, "dtype", "")).startswith(_LONG_PERIODS):
        values = getattr(values, "dt", values).end_time.to_numpy().astype("datetime64[D]")
    if getattr(getattr(values, "dtype", None), "tz", None) is not None:
        return JOINT.join(map(str, values.astype(str)))
    try:
        array = np.asarray(values)
    except ValueError:  # Some cells are lists. As text, they are refused in their place.
        return JOINT.join(map(cell_text, values))
    if array.dtype.kind == "f":
        return np.ascontiguousarray(array, np.float64)
    if array.dtype.kind == "M":
        return JOINT.join(np.datetime_as_string(array).tolist())
    return JOINT.join(map(cell_text, array.tolist()))
