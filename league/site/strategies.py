"""A revealed strategy as text. It is an entrant's, so it is bounded, and nothing in it stays invisible."""

import re
from codecs import getincrementaldecoder
from typing import NamedTuple

from league.protocol.bundle import Bundle

MOST_FILES = 50
FILE_BYTES = 64 * 2**10
TOTAL_BYTES = 256 * 2**10

_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]"
)
"""Controls, and marks that hide text or reorder it, with which code can read as what it is not."""
_PROSE = (".md", ".txt", ".rst", "strategy")


class File(NamedTuple):
    path: str
    size: int
    text: str | None
    """None if it is not UTF-8 text."""
    shown: int
    """How many of its bytes the text covers."""
    is_prose: bool


def readable_files(bundle: Bundle) -> list[File]:
    """Descriptions first, and then by path."""
    files, room = [], TOTAL_BYTES
    for path in sorted(bundle.files, key=lambda path: (not _is_prose(path), path))[:MOST_FILES]:
        data = bundle.files[path]
        start = data[: min(FILE_BYTES, room)]
        text = _text(start, is_whole=start == data)
        room -= 0 if text is None else len(start)
        files.append(File(_visible(path), len(data), text, len(start), _is_prose(path)))
    return files


def _is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE)


def _text(data: bytes, *, is_whole: bool) -> str | None:
    try:
        text = getincrementaldecoder("utf-8-sig")().decode(data, is_whole)
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else _visible(text.replace("\r\n", "\n"))


def _visible(text: str) -> str:
    return _UNSEEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)
