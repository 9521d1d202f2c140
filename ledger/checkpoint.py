"""C2SP checkpoints (c2sp.org/tlog-checkpoint): a signed note of a log's origin, size and root."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ledger.errors import Corrupt
from ledger.keys import Signer
from ledger.merkle import HASH_BYTES
from ledger.note import Note, from_base64, parse_note, sign_note, to_base64


class Checkpoint(NamedTuple):
    origin: str
    size: int
    root: bytes
    note: Note


def checkpoint_text(origin: str, size: int, root: bytes) -> str:
    return f"{origin}\n{size}\n{to_base64(root)}\n"


def sign_checkpoint(origin: str, size: int, root: bytes, signers: Iterable[Signer]) -> Checkpoint:
    return Checkpoint(origin, size, root, sign_note(checkpoint_text(origin, size, root), origin, signers))


def parse_checkpoint(raw: bytes) -> Checkpoint:
    """Read a checkpoint. Who signed it is for the caller to ask of its `note`."""
    note = parse_note(raw)
    lines = note.text[:-1].split("\n")
    if len(lines) < 3 or not all(lines):
        raise Corrupt("it does not start with an origin, a size and a root")
    return Checkpoint(lines[0], parse_count(lines[1]), parse_hash(lines[2]), note)


def parse_count(text: str) -> int:
    if not re.fullmatch(r"0|[1-9][0-9]{0,17}", text):
        raise Corrupt(f"{text[:60]!r} is not a plain whole number")
    return int(text)


def parse_hash(text: str) -> bytes:
    value = from_base64(text)
    if len(value) != HASH_BYTES:
        raise Corrupt(f"{text[:60]!r} is not a SHA-256 hash")
    return value
