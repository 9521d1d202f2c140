"""A strategy's file or folder, read so that it has one digest on every platform."""

import codecs
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from league.config.paths import KEY_FILE_OPENING
from league.errors import BadInput, Corrupt
from league.protocol.bundle import Bundle
from league.protocol.limits import MAX_BUNDLE_BYTES, MAX_BUNDLE_FILES

StrategySource = str | os.PathLike[str] | Bundle

_LITTER = ("__pycache__", "Thumbs.db", "desktop.ini")


def read_bundle(source: StrategySource) -> Bundle:
    """A lone file is stored as `strategy` with its suffix, so that renaming it changes nothing."""
    if isinstance(source, Bundle):
        return source
    path, size = Path(source), 0
    files: dict[str, bytes] = {}
    try:
        for file in _walk(path) if path.is_dir() else [path]:
            name = f"strategy{path.suffix.lower()}" if file == path else file.relative_to(path).as_posix()
            size += file.stat().st_size + len(name) + 16
            if size > MAX_BUNDLE_BYTES or len(files) == MAX_BUNDLE_FILES:
                raise BadInput(
                    f"{path}: a strategy has at most {MAX_BUNDLE_FILES:,} files and "
                    f"{MAX_BUNDLE_BYTES // 2**20} MiB. Move what it does not need out of it."
                )
            files[unicodedata.normalize("NFC", name)] = _content(file)
    except OSError as error:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}.") from None
    if not any(files.values()):
        raise BadInput(f"{path} is empty. Give the strategy's code, or a description of it.")
    try:
        return Bundle.parse({"files": files})
    except Corrupt as error:
        raise BadInput(f"{path}: {error}. Rename it.") from None


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in _LITTER:
            continue
        if path.is_symlink():
            raise BadInput(f"{path} is a link. Put a copy of the file there instead.")
        yield from _walk(path) if path.is_dir() else [path]


def _content(file: Path) -> bytes:
    """Text has Unix line ends, whatever git or an editor made of them."""
    if not file.is_file():
        raise BadInput(f"{file} is not a plain file.")
    data = file.read_bytes()
    if data.removeprefix(codecs.BOM_UTF8).startswith(KEY_FILE_OPENING.encode()) and b"\nsecret = " in data:
        raise BadInput(f"{file} is a key, and a reveal would publish it. Keep it out of the strategy.")
    try:
        return data if "\0" in data.decode() else data.replace(b"\r\n", b"\n")
    except UnicodeDecodeError:
        return data


def lone_name(source: StrategySource) -> str | None:
    """What a lone file is called on disk. In its bundle it is `strategy`."""
    lone = not isinstance(source, Bundle) and os.path.isfile(source)  # noqa: PTH113
    return Path(str(source)).name if lone else None
