"""Open compressed files and archives in memory, and stop as soon as they pass the limit."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from league.config.limits import MAX_MEMBERS
from league.config.text import read_bytes, read_capped, too_large
from league.errors import BadInput

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_STREAMS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_FOREIGN = {
    b"FEA1": "Feather version 1",
    b"\xff\xff\xff\xff": "Arrow stream",
    b"%PDF": "PDF",
    b"SQLite f": "SQLite",
    b"\x93NUM": "NumPy",
}
_TABLES = (
    ".csv",
    ".tsv",
    ".txt",
    ".json",
    ".jsonl",
    ".xlsx",
    ".xls",
    ".ods",
    ".parquet",
    ".feather",
    ".arrow",
)
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class Member(NamedTuple):
    name: str
    """For messages."""
    stem: str
    data: bytes
    is_workbook: bool


def members(path: Path, limit: int) -> Iterator[Member]:
    """The file itself, or the tables in it. What a file is shows in its bytes, whatever its name."""
    data = read_bytes(path, limit)
    try:
        for magic, opener in _STREAMS.items():
            if data.startswith(magic):
                data = read_capped(opener(io.BytesIO(data)), str(path), limit)
                break
        if data.startswith(_ZIP) and not _is_workbook(data, str(path), limit):
            yield from _zipped(zipfile.ZipFile(io.BytesIO(data)), str(path), limit)
        else:
            yield _member(str(path), path.name, data, limit)
    except BadInput:
        raise
    except _DAMAGE:
        raise BadInput(f"{path}: it is damaged, cut short or locked. Download or save it again.") from None


def _member(name: str, file_name: str, data: bytes, limit: int) -> Member:
    for magic, kind in _FOREIGN.items():
        if data.startswith(magic):
            raise BadInput(f"{name}: {kind} files are not read. Save the table as CSV or Parquet.")
    stem = PurePosixPath(file_name)
    while stem.suffix.lower() in (*_TABLES, ".gz", ".bz2", ".xz", ".zip", ".xlsm", ".dat", ".pq", ".ipc"):
        stem = stem.with_suffix("")
    return Member(name, stem.name, data, _is_workbook(data, name, limit))


def _is_workbook(data: bytes, name: str, limit: int) -> bool:
    """Also refuses any ZIP file, workbook or not, that holds too much."""
    if not data.startswith(_ZIP):
        return data.startswith(_OLD_EXCEL)
    archive = zipfile.ZipFile(io.BytesIO(data))
    if len(archive.infolist()) > MAX_MEMBERS:
        raise BadInput(f"{name}: it holds more than {MAX_MEMBERS:,} files, the limit. Keep those needed.")
    if sum(part.file_size for part in archive.infolist()) > limit:
        raise too_large(name, limit)
    if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
        return False
    # This also holds each part to the size that it declares, which the workbook's reader does not.
    if archive.testzip():
        raise zipfile.BadZipFile
    return True


def _zipped(archive: zipfile.ZipFile, name: str, limit: int) -> Iterator[Member]:
    tables = [part for part in archive.namelist() if _is_table(PurePosixPath(part))]
    if not tables:
        raise BadInput(f"{name}: there is no CSV file or workbook in it. Unpack it and name the table.")
    for part in sorted(tables):
        data = read_capped(archive.open(part), name, limit)
        yield _member(f"{name}/{part}", PurePosixPath(part).name, data, limit)


def _is_table(part: PurePosixPath) -> bool:
    is_clutter = "__MACOSX" in part.parts or part.name.lower().startswith((".", "readme", "licen"))
    return part.suffix.lower() in _TABLES and not is_clutter
