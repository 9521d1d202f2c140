"""A parcel as a file, and where the operator's answer to it is published.

    forward-league parcel 1
    statement BASE64
    blob BASE64
    end

It is text, so that mail and git carry it, whatever they do to the ends of lines. A parcel's id is the
start of the SHA-256 of the file as it was written.
"""

import io
import os
import stat
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from league.errors import BadInput, Corrupt
from league.protocol.events import is_operators, read_event
from league.protocol.limits import MAX_BUNDLE_BYTES
from league.store.parcel import Parcel
from ledger.limits import MAX_RECORD_BYTES
from ledger.note import from_base64, to_base64
from ledger.records import UPGRADE, Signed

SUFFIX = ".parcel"
RECEIPTS = "receipts"
MAX_PARCEL_FILE_BYTES = 3 * MAX_BUNDLE_BYTES
"""Room for a strategy and the record of its search, in base64."""
MAX_LINES = 10_000

_KIND, _HEADER, _END = b"forward-league parcel ", b"forward-league parcel 1", b"end"
_BOM = b"\xef\xbb\xbf"


def format_parcel_file(parcel: Parcel) -> bytes:
    lines = [f"statement {to_base64(signed.encode())}" for signed in parcel.statements]
    lines += [f"blob {to_base64(blob)}" for blob in parcel.blobs]
    return b"\n".join([_HEADER, *map(str.encode, lines), _END, b""])


def parse_parcel_file(raw: bytes) -> Parcel:
    """Checks its form. Signatures and rules are for the log."""
    if not raw.removeprefix(_BOM).startswith(_KIND):
        raise BadInput("it is not a parcel. An entrant's command writes one with --out.")
    if raw.count(b"\n") > MAX_LINES:
        raise BadInput(f"a parcel has at most {MAX_LINES:,} lines. Send its statements a few at a time.")
    header, *lines = filter(None, map(bytes.strip, io.BytesIO(raw.removeprefix(_BOM))))
    if header != _HEADER:
        raise BadInput(f"this program knows parcels of format 1, and this is another; {UPGRADE}.")
    if len(lines) < 2 or lines.pop() != _END:
        raise BadInput("the parcel is cut short. Send the whole file again.")
    try:
        return _parse_lines(lines)
    except Corrupt as error:
        raise BadInput(f"the parcel is damaged: {error}. Send the file again as it was written.") from None


def _parse_lines(lines: list[bytes]) -> Parcel:
    statements, blobs = [], []
    for line in lines:
        label, _, text = line.partition(b" ")
        if label not in (b"statement", b"blob"):
            raise Corrupt("a line is neither a statement nor a blob")
        data = from_base64(text.decode("ascii", "replace"))
        if label == b"blob":
            blobs.append(data)
            continue
        if len(data) > MAX_RECORD_BYTES:
            raise Corrupt("a statement is larger than a record can be")
        statements.append(Signed.decode(data))
        if is_operators(read_event(statements[-1].statement)):
            raise Corrupt("it holds a statement that only the operator makes")
    if not statements:
        raise Corrupt("it holds no statement")
    return Parcel(statements=tuple(statements), blobs=tuple(blobs))


def file_id(raw: bytes) -> str:
    return sha256(raw).hexdigest()[:32]


def parcel_id(parcel: Parcel) -> str:
    return file_id(format_parcel_file(parcel))


def receipt_path(parcel_id: str) -> str:
    return f"{RECEIPTS}/{parcel_id}.tlog-proof"


def refusal_path(parcel_id: str) -> str:
    return f"{RECEIPTS}/{parcel_id}.refused.txt"


def read_plain(path: Path, limit: int = MAX_PARCEL_FILE_BYTES, *, start_only: bool = False) -> bytes:
    """A stranger's file. No link is followed, and no pipe or device is waited for."""
    flags = sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
    if not stat.S_ISREG(path.lstat().st_mode):
        raise BadInput("it is not a plain file. Send the parcel itself.")
    with os.fdopen(os.open(path, os.O_RDONLY | flags), "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size > limit and not start_only:
            raise BadInput(f"it is larger than the {limit:,} bytes that a parcel can have.")
        return file.read(min(size, limit)) or b""


def parcels_in(folder: Path) -> Iterator[tuple[Path, Parcel]]:
    """The parcels among a folder's files, oldest first. Of any other file, only the start is read."""
    found = []
    for path in folder.iterdir() if folder.is_dir() else ():
        try:
            if not path.name.startswith(".") and _KIND in read_plain(
                path, len(_BOM + _KIND), start_only=True
            ):
                found.append((path.stat().st_mtime_ns, path, parse_parcel_file(read_plain(path))))
        except (BadInput, OSError):
            continue
    return ((path, parcel) for _, path, parcel in sorted(found, key=lambda each: each[:2]))


def turn_of(parcel: Parcel) -> tuple[int, bool, int, int]:
    """Sorts parcels that arrive together, so that none shuts out another of the same sender.

    A report of theft goes before the thief's statements, and a planned rotation after the old key's.
    Decisions go before a withdrawal, and in the order of their revisions.
    """
    statements = [signed.statement for signed in parcel.statements]
    thefts = [each.body["compromised_after"] is not None for each in statements if each.kind == "key-rotated"]
    return (
        0 if any(thefts) else 2 if thefts else 1,
        any(each.kind == "entry-withdrawn" for each in statements),
        max(each.body.get("revision", 0) for each in statements),
        len(statements),
    )
