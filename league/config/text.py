"""A file to its bytes, and bytes to text with plain line ends."""

import codecs
import io
import unicodedata
from pathlib import Path
from typing import IO

from league.config.limits import MAX_FILE_BYTES
from league.errors import BadInput, Unavailable

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_SAMPLE = 65_536
_PIECE = 2**20
_WESTERN_SIGNS = "€£¥¢§©®°±·×µ–—‘’“”„…«»\xa0"  # noqa: RUF001


def read_text(path: Path, encoding: str | None = None, limit: int = MAX_FILE_BYTES) -> str:
    """The text of a file, without a byte-order mark and with every line ending in a line feed."""
    return decode(read_bytes(path, limit), str(path), encoding)[0]


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if path.is_dir():
            raise BadInput(f"{path}: this is a folder. Name a file in it.")
        if path.stat().st_size > limit:
            raise too_large(str(path), limit)
        with path.open("rb") as file:
            # A pipe has no size, so the read is capped too.
            return read_capped(file, str(path), limit)
    except (FileNotFoundError, NotADirectoryError):
        raise BadInput(f"{path}: there is no such file. Check the path.") from None
    except PermissionError:
        raise BadInput(f"{path}: no permission to read it. Close it elsewhere, or check its mode.") from None
    except OSError as error:
        raise Unavailable(f"{path}: cannot be read: {error.strerror}.") from None


def read_capped(stream: IO[bytes], name: str, limit: int) -> bytes:
    whole = io.BytesIO()
    while piece := stream.read(_PIECE):
        whole.write(piece)
        if whole.tell() > limit:
            raise too_large(name, limit)
    return whole.getvalue()


def too_large(name: str, limit: int) -> BadInput:
    return BadInput(f"{name}: it holds more than {limit // 2**20} MiB, the limit. Keep only what is needed.")


def decode(data: bytes, name: str, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the encoding in which it was read. A byte-order mark wins over `encoding`."""
    marked = next((codec for mark, codec in _MARKS if data.startswith(mark)), None)
    encoding = marked or encoding or _detect(data, name)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise BadInput(f'"{encoding}" is not an encoding. Try --encoding utf-8 or cp1252.') from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise BadInput(
            f"{name} line {line}: this is not {encoding} text. Name its encoding with --encoding."
        ) from None
    # Old Windows tools end a file with Ctrl-Z, and doubled carriage returns come from text mode.
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    if "\0" in text:
        raise _not_text(name)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text, encoding


def _detect(data: bytes, name: str) -> str:
    sample = data[:_SAMPLE]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 > 10 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    if data.isascii() or _decodes(data, "utf-8"):
        return "utf-8"
    # Only lines that are not ASCII say anything, and a table's digits drown them.
    telling = b"\n".join(line for line in data.splitlines() if not line.isascii())[:_SAMPLE]
    if _decodes(data, "cp1252") and _is_western(telling.decode("cp1252")):
        return "cp1252"

    from charset_normalizer import from_bytes

    if best := from_bytes(telling).best():
        return best.encoding
    raise _not_text(name)


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True


def _is_western(text: str) -> bool:
    """Western text has an accent here and there. Other scripts, read as Western, are runs of them."""
    run = 0
    for char in text:
        if char.isascii() or char in _WESTERN_SIGNS:
            run = 0
        elif unicodedata.category(char) in ("Ll", "Lu") and run < 2:
            run += 1
        else:
            return False
    return True


def _not_text(name: str) -> BadInput:
    return BadInput(f"{name}: this is not text. Save it as UTF-8, or name its encoding with --encoding.")
