"""Pick and join the columns of a dataclass of arrays, whose last axis is one column for each track."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from scoring.v1.exact import Ints

Table = TypeVar("Table")


def take(table: Table, columns: Ints) -> Table:
    """A copy with just these columns, in this order."""
    picked: Table = _each(lambda arrays: np.take(arrays[0], columns, axis=-1), [table])
    return picked


def join(tables: Sequence[Table]) -> Table:
    joined: Table = _each(lambda arrays: np.concatenate(arrays, axis=-1), tables)
    return joined


def _each(combine: Callable[[Sequence[Any]], Any], tables: Sequence[Any]) -> Any:
    first = tables[0]
    if isinstance(first, np.ndarray):
        return combine(tables)
    parts = ([getattr(table, field.name) for table in tables] for field in fields(first))
    return type(first)(*(_each(combine, part) for part in parts))
