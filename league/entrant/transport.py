"""Where an entrant hands statements in, and reads what it needs to make them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from league.config.keys import spare_keys
from league.config.times import When
from league.errors import BadInput, Unavailable
from league.outcome import Outcome
from league.protocol.state import State
from league.reader.location import Place, address, open_office
from league.store.parcel import Parcel
from league.store.writer import PUBLIC, Office, is_office
from ledger.disk import write_whole
from ledger.tiles import CHECKPOINT

File = str | os.PathLike[str]


def paths_of(files: File | Sequence[File]) -> list[Path]:
    return [Path(files)] if isinstance(files, str | os.PathLike) else [Path(each) for each in files]


def names_folder(place: File) -> bool:
    """Whether it is a folder, or ends in a slash."""
    return Path(place).is_dir() or os.fspath(place).endswith(("/", os.sep))


class Desk(Protocol):
    @property
    def state(self) -> State: ...

    @property
    def time(self) -> int:
        """Now, by the league's clock."""

    def hand_in(self, parcel: Parcel) -> int | None:
        """The index of the parcel's last statement, or None if the operator has yet to take it."""


Errand = Callable[[Desk], Outcome]


@dataclass(frozen=True)
class OfficeDesk:
    office: Office
    time: int

    @property
    def state(self) -> State:
        return self.office.state

    def hand_in(self, parcel: Parcel) -> int:
        return self.office.append(parcel, self.time)[-1]


def visit(
    place: Place, errand: Errand, at: When | None, out: File | None, receipt: File | None = None
) -> Outcome:
    """Run an errand wherever the league is. The outcome has a receipt if the errand has a record."""
    if out is not None:
        from league.entrant.outbox import write_out

        return write_out(place, errand, at, out)
    if receipt is not None:
        spare_keys(Path(receipt))
    if address(place).is_url:
        from league.entrant.remote import visit_server

        outcome = visit_server(address(place), errand, at)
    else:
        outcome = _visit_office(place, errand, at)
    return _save_receipt(outcome, receipt) if receipt is not None else outcome


def _visit_office(place: Place, errand: Errand, at: When | None) -> Outcome:
    where = Path(address(place).where)
    if not is_office(where) and any(
        (where / name).is_file() for name in (CHECKPOINT, f"{PUBLIC}/{CHECKPOINT}")
    ):
        raise BadInput(
            f"{where} is a published copy, which takes nothing. Use --out FILE, and send that to its "
            "operator."
        )
    with open_office(place) as office:
        with office.writing():
            outcome = errand(OfficeDesk(office, office.now(at)))
        receipt = None if outcome.index is None else office.receipt(outcome.index)
        return replace(outcome, league_id=office.state.league.id.hex(), receipt=receipt)


def _save_receipt(outcome: Outcome, place: File) -> Outcome:
    """In a folder, the file is named for the league and the record."""
    if outcome.receipt is None or outcome.league_id is None:
        return outcome
    path = Path(place)
    if names_folder(place):
        path /= f"{outcome.league_id[:8]}-{outcome.index}.tlog-proof"
    try:
        write_whole(path, outcome.receipt.encode())
    except Unavailable as error:
        # An error would say that nothing took effect, and a rotation would then be made twice.
        cause = str(error).removesuffix(" Mend that, then try again.")
        lost = f"it is record {outcome.index}, but its receipt is not saved: {cause} See --receipt."
        return replace(outcome, warnings=(*outcome.warnings, lost))
    return replace(outcome, receipt_file=str(path))
