"""What the operator's keys showed to be wrong in a log that it restored.

A store checks its own private records as it writes them. Only `restore` brings in others, such as a thief's.
"""

from collections.abc import Mapping
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from league.errors import BadInput, Refused
from league.reader.replay import Broken
from league.store.folder import FAULTS
from ledger.disk import write_atomic

_Noted = dict[str, tuple[int, str]]


def note_faults(folder: Path, faults: Mapping[str, Broken]) -> None:
    if noted := {season: (fault.index, str(fault)) for season, fault in faults.items()}:
        write_atomic(folder / FAULTS, TypeAdapter(_Noted).dump_json(noted), secret=True)
    else:
        (folder / FAULTS).unlink(missing_ok=True)


def noted_faults(folder: Path) -> dict[str, Broken]:
    if not (path := folder / FAULTS).is_file():
        return {}
    try:
        noted = TypeAdapter(_Noted).validate_json(path.read_bytes())
    except ValidationError:
        raise BadInput(f"{path} is damaged. `league restore` to a new folder writes it again.") from None
    return {season: Broken(index, Refused(reason)) for season, (index, reason) in noted.items()}
