"""Runs an entrant's action wherever the league is: in a folder, at a server, or into a parcel file.

Each way is imported only when it is taken, which saves start-up time.
"""

from dataclasses import replace
from pathlib import Path

from league.config.paths import File, names_folder, spare_keys
from league.config.times import When
from league.entrant.transport import Action, LocalTransport
from league.errors import BadInput, Unavailable
from league.outcome import Outcome
from league.protocol.state import State
from league.reader.location import PUBLIC, Location, address
from league.store.folder import has_store
from ledger.disk import write_atomic
from ledger.tiles import CHECKPOINT


def run_action(
    place: Location, action: Action, at: When | None, out: File | None, receipt: File | None = None
) -> Outcome:
    """Run an action wherever the league is. The outcome has a receipt if the action has a record."""
    if out is not None:
        from league.entrant.outbox import write_out

        return write_out(place, action, at, out)
    if receipt is not None:
        spare_keys(Path(receipt))
    if address(place).is_url:
        from league.entrant.remote.client import run_at_server

        outcome = run_at_server(address(place), action, at)
    else:
        outcome = _run_in_folder(place, action, at)
    return _save_receipt(outcome, receipt) if receipt is not None else outcome


def _run_in_folder(place: Location, action: Action, at: When | None) -> Outcome:
    from league.store.access import open_writer

    where = Path(address(place).where)
    if not has_store(where) and any(
        (where / name).is_file() for name in (CHECKPOINT, f"{PUBLIC}/{CHECKPOINT}")
    ):
        raise BadInput(
            f"{where} is a published copy, which takes nothing. Use --out FILE, and send that to its "
            "operator."
        )
    with open_writer(place) as writer:
        with writer.writing():
            before = _entries(writer.state)
            outcome = action(LocalTransport(writer, writer.now(at)))
            has_entered = _entries(writer.state) > before
        receipt = None if outcome.index is None else writer.receipt(outcome.index)
        warnings = (*outcome.warnings, *writer.repairs())
        if has_entered:
            # Whoever enters through the operator's folder acts for the operator, whose package is above this.
            from league.operator.site import show_news

            warnings += show_news(writer)
        return replace(outcome, league_id=writer.state.league.id.hex(), receipt=receipt, warnings=warnings)


def _entries(state: State) -> int:
    return sum(state.season(name)[0].entries for name in state.league.seasons)


def receipts_beside(key: Path) -> str:
    """The folder in which a key's receipts are kept by default."""
    return f"{key.parent / f'{key.stem}.receipts'}/"


def _save_receipt(outcome: Outcome, place: File) -> Outcome:
    """In a folder, the file is named for the league and the record."""
    if outcome.receipt is None or outcome.league_id is None:
        return outcome
    path = Path(place)
    if names_folder(place):
        path /= f"{outcome.league_id[:8]}-{outcome.index}.tlog-proof"
    try:
        write_atomic(path, outcome.receipt.encode())
    except Unavailable as error:
        # An error would say that nothing took effect, and a rotation would then be made twice.
        cause = str(error).removesuffix(" Mend that, then try again.")
        lost = f"it is record {outcome.index}, but its receipt is not saved: {cause} See --receipt."
        return replace(outcome, warnings=(*outcome.warnings, lost))
    return replace(outcome, receipt_file=str(path))
