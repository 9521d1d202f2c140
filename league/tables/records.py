"""Rows that a program or a JSON file gives, as a grid."""

from collections.abc import Mapping, Sequence
from typing import Any

from league.errors import BadInput
from league.tables.grid import JOINT, Grid
from league.tables.rows import cell_text, check_size


def is_records(value: object) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(isinstance(row, Mapping) for row in value)


def records_grid(records: Sequence[Mapping[Any, Any]], name: str, stem: str) -> Grid:
    keys = list(dict.fromkeys(key for record in records for key in record))
    if not keys:
        raise BadInput(f"{name}: its items are all empty. Give each a key for each column.")
    check_size(name, len(records), len(keys))
    columns = [JOINT.join(cell_text(record.get(key)) for record in records) for key in keys]
    return Grid(name, stem, [str(key).strip() for key in keys], columns, range(1, len(records) + 1), "item")
