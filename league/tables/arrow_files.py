"""Open Parquet and Arrow (Feather) files. Their declared sizes are checked before they are unpacked."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from typing import Any

from league.config.text import too_large
from league.errors import BadInput, Unavailable, install
from league.tables.frames import frame_grid, is_arrow_plain, is_arrow_text
from league.tables.grid import Grid, quote_some
from league.tables.rows import check_size

KINDS = {b"PAR1": "Parquet", b"ARROW1": "Arrow"}
"""By their first bytes."""
_BATCH = 2**16


def arrow_grid(data: bytes, kind: str, name: str, stem: str, limit: int) -> Grid:
    try:
        arrow = import_module("pyarrow")
    except ImportError:
        raise Unavailable(f"{name}: reading {kind} needs an extra. {install('parquet')}.") from None
    try:
        table, schema = (_parquet if kind == "Parquet" else _feather)(data, name, limit)
        check_size(name, table.num_rows, table.num_columns)
        table.validate(full=True)
        # A text that is stored once may stand in every row.
        texts = sum(_lengths(chunk).sum() for column in table.columns for chunk in column.chunks)
        if max(texts, table.num_rows * table.num_columns) > limit:
            raise too_large(name, limit)
        grid = frame_grid(table, name, stem)
    except BadInput:
        raise
    except (arrow.ArrowException, OSError, ValueError, OverflowError, struct.error):
        raise BadInput(f"{name}: this {kind} file is damaged or cut short. Save it again.") from None
    nested = [field.name for field in schema if not is_arrow_plain(field.type)]
    unread = f"; {quote_some(nested)} cannot be read as cells" if nested else ""
    return replace(grid, notes=(f"{name}: {kind}; data on rows 1 to {table.num_rows}{unread}.",))


def _parquet(data: bytes, name: str, limit: int) -> tuple[Any, Any]:
    arrow, parquet = import_module("pyarrow"), import_module("pyarrow.parquet")
    file = parquet.ParquetFile(arrow.BufferReader(data))
    about, schema = file.metadata, file.schema_arrow
    groups = [about.row_group(each) for each in range(about.num_row_groups)]
    check_size(name, sum(group.num_rows for group in groups), about.num_columns)
    chunks = [group.column(each) for group in groups for each in range(group.num_columns)]
    if sum(chunk.total_uncompressed_size for chunk in chunks) > limit:
        raise too_large(name, limit)
    # Texts are left as dictionaries, to be measured before they are written out. pyarrow cannot do so with
    # delta encodings, which are measured in batches too small to pass the limit.
    texts = {field.name for field in schema if is_arrow_text(field.type)}
    deltas = [c for c in chunks if c.path_in_schema in texts and any("DELTA" in each for each in c.encodings)]
    names, size = sorted({chunk.path_in_schema for chunk in deltas}), 0
    rows = min(limit // (sum(chunk.total_uncompressed_size for chunk in deltas) or 1), _BATCH)
    for batch in file.iter_batches(rows, columns=names) if names else ():
        if (size := size + batch.nbytes) > limit:
            raise too_large(name, limit)
    file = parquet.ParquetFile(arrow.BufferReader(data), read_dictionary=sorted(texts - {*names}))
    return file.read([field.name for field in schema if is_arrow_plain(field.type)]), schema


def _feather(data: bytes, name: str, limit: int) -> tuple[Any, Any]:
    arrow = import_module("pyarrow")
    file = arrow.ipc.open_file(data)
    if sum(_unpacked_sizes(data)) > limit:
        raise too_large(name, limit)
    return file.read_all(), file.schema


def _unpacked_sizes(data: bytes) -> Iterator[int]:
    """Of each buffer in an Arrow file, which pyarrow does not tell.

    The fields' numbers are those of Arrow's File.fbs and Message.fbs.
    """

    def number(form: str, at: int) -> int:
        found: int = struct.unpack_from(f"<{form}", data, at)[0]
        return found

    def follow(table: int, field: int) -> int | None:
        """Where a field of a FlatBuffers table points, if it is there."""
        slots, slot = table - number("i", table), 4 + 2 * field
        offset = number("H", slots + slot) if slot < number("H", slots) else 0
        return table + offset + number("I", table + offset) if offset else None

    def items(vector: int | None, size: int) -> range:
        return (
            range(0) if vector is None else range(vector + 4, vector + 4 + size * number("I", vector), size)
        )

    footer = len(data) - 10 - number("i", len(data) - 10)
    for field, is_dictionary in ((2, True), (3, False)):
        for block in items(follow(footer + number("I", footer), field), 24):
            start = number("q", block)
            body, message = start + number("i", block + 8), start + (8 if number("i", start) == -1 else 4)
            batch = follow(message + number("I", message), 2)
            if is_dictionary and batch is not None:
                batch = follow(batch, 1)
            if batch is None:
                raise ValueError
            is_compressed = follow(batch, 3) is not None
            for buffer in items(follow(batch, 2), 16):
                size = number("q", buffer + 8)
                # A compressed buffer starts with its unpacked size. An empty one takes room too.
                yield max(number("q", body + number("q", buffer)) if is_compressed and size else 0, size, 8)


def _lengths(values: Any) -> Any:
    """The bytes of each text in an Arrow array, without writing any of them out."""
    numpy = import_module("numpy")
    if hasattr(values, "dictionary") and is_arrow_text(values.type.value_type):
        return _lengths(values.dictionary)[values.indices.drop_null().to_numpy()]
    if not is_arrow_text(values.type) or not len(values):
        return numpy.zeros(0, "int64")
    if str(values.type) == "string_view":
        # A view is four words, of which the first is its length.
        words = numpy.frombuffer(values.buffers()[1], "int32", 4 * len(values), 16 * values.offset)
        return words[::4].clip(0).astype("int64")
    return import_module("pyarrow.compute").binary_length(values).fill_null(0).to_numpy().astype("int64")
