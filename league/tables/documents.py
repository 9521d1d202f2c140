"""Open a path, whatever holds the table: text, JSON, Parquet, Arrow, a workbook or an archive of them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from league.config.limits import MAX_FILE_BYTES
from league.config.text import decode
from league.errors import BadInput
from league.tables.archives import Member, members
from league.tables.arrow_files import KINDS, arrow_grid
from league.tables.grid import Grid, lay_out, quote
from league.tables.numbers import unmistakable
from league.tables.rows import SEPARATORS, check_size, text_rows
from league.tables.types import Reading
from league.tables.workbooks import sheet_rows

_FENCED = re.compile(r"\s*```\w*\n(.*)\n```\s*", re.S)
_JSON = re.compile(r'\s*+(//.*+\s*+)*+(\{|\[\s*[\[\]{"0-9-])')
_PAGE = re.compile(r"\s*<(!doctype|html|\?xml|head|table)", re.I)


@dataclass(frozen=True)
class Json:
    name: str
    stem: str
    value: Any
    """Numbers with a point are kept as text, so that none is rounded."""


def documents(
    path: str | PathLike[str], reading: Reading, limit: int = MAX_FILE_BYTES
) -> Iterator[Grid | Json]:
    for member in members(Path(path), limit):
        yield _open(member, reading, limit)


def document(path: str | PathLike[str], reading: Reading, limit: int = MAX_FILE_BYTES) -> Grid | Json:
    found = documents(path, reading, limit)
    first = next(found)
    if next(found, None):
        raise BadInput(f"{path}: there are several tables in it. Unpack it and name one.")
    return first


def document_or_value(source: object, name: str, reading: Reading) -> Grid | Json:
    """A path is opened. Anything else is taken as it is, and called `name`."""
    return document(source, reading) if isinstance(source, str | PathLike) else Json(name, name, source)


def _open(member: Member, reading: Reading, limit: int) -> Grid | Json:
    name = member.name
    for magic, kind in KINDS.items():
        if member.data.startswith(magic):
            return arrow_grid(member.data, kind, name, member.stem, limit)
    if member.is_workbook:
        rows, sheet = sheet_rows(member.data, name, reading.sheet, reading.decimal)
        return lay_out(rows, name, member.stem, None, f"sheet {quote(sheet)}")
    text, encoding = decode(member.data, name, reading.encoding)
    if _PAGE.match(text):
        raise BadInput(f"{name} line 1: this is a web page or XML, not a table. Download it again as CSV.")
    fenced = _FENCED.fullmatch(text)
    if _JSON.match(inner := "\n" + fenced[1] if fenced else text):
        return Json(name, member.stem, _parse_json(inner, name))
    rows, separator = text_rows(text, name)
    return lay_out(rows, name, member.stem, separator, f"{encoding}, {SEPARATORS.get(separator, 'text')}")


def _parse_json(text: str, name: str) -> Any:
    """One JSON value, or a list of them if there is one on each line."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise BadInput(f"{name}: the key {quote(key)} is there twice. Keep one.")
        return found

    check_size(name, cells=sum(map(text.count, ",[{")))
    decoder = json.JSONDecoder(parse_float=unmistakable, object_pairs_hook=without_repeats)
    space = re.compile(r"(\s+|//.*)*+")
    values, position = [], 0
    try:
        while (skipped := space.match(text, position)) and skipped.end() < len(text):
            value, position = decoder.raw_decode(text, skipped.end())
            values.append(value)
    except json.JSONDecodeError as error:
        hint = "Remove the last comma." if re.search(r",\s*$", text[: error.pos][-80:]) else "Mend it."
        raise BadInput(f"{name} line {error.lineno}: this is not valid JSON: {error.msg}. {hint}") from None
    except BadInput:
        raise
    except (RecursionError, ValueError):
        raise BadInput(f"{name}: this JSON is nested too deeply or has a huge number. Mend it.") from None
    return values[0] if len(values) == 1 else values
