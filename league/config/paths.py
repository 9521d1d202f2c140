"""The paths that callers give, and the guard that keeps a key file from being written over."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from league.errors import BadInput

File = str | os.PathLike[str]
Files = File | Sequence[File]

KEY_FILE_OPENING = "# A forward-league"


def paths_of(files: Files) -> list[Path]:
    return [Path(files)] if isinstance(files, str | os.PathLike) else [Path(each) for each in files]


def names_folder(place: File) -> bool:
    """Whether it is a folder, or ends in a slash."""
    return Path(place).is_dir() or os.fspath(place).endswith(("/", os.sep))


def check_unpublished(path: Path) -> None:
    """For a file of secrets that is about to be written."""
    if any((each / "checkpoint").is_file() and (each / "tile").is_dir() for each in path.resolve().parents):
        raise BadInput(
            f"{path} lies in a published folder, where anyone could read it. Choose another place."
        )


def spare_keys(path: Path) -> None:
    """For a file that is about to be written over. A slip of the hand must not cost a key."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                if KEY_FILE_OPENING.encode() in file.read(2 * len(KEY_FILE_OPENING)):
                    raise BadInput(f"{path} is a key file, and would be written over. Name another file.")
