"""An operator commits a held-out season to its prices, and keeps what opens that commitment."""

from pathlib import Path
from typing import Any

from league.config.paths import File
from league.config.times import When
from league.entrant.sealing import find_salt, new_nonce, secrets_for
from league.errors import BadInput, Refused
from league.operator.release_warnings import held_out_doubts
from league.operator.side_data import read_items, side_between
from league.operator.site import show_news
from league.outcome import Outcome, with_notes
from league.protocol.commitments import commit, data_content, data_context
from league.protocol.events import DataCommitted
from league.protocol.prices import Prices
from league.protocol.rules.data import committed_data, with_rounds
from league.protocol.season import Rules
from league.protocol.side import check_side
from league.protocol.state import Season
from league.protocol.values import counted, show_time
from league.reader.location import Location
from league.reader.selection import choose_season
from league.store.access import open_writer, writing_to
from league.store.folder import PRIVATE
from league.store.writer import Writer
from league.tables.season_prices import as_prices, read_season_prices
from league.tables.types import Reading
from league.tables.warnings import price_warnings
from ledger.disk import write_atomic
from ledger.hashing import blob_digest


def commit_data(
    folder: Location,
    prices: Any,
    *,
    side: File | None = None,
    season: str | None = None,
    dry_run: bool = False,
    reading: Reading = Reading(),
    at: When | None = None,
) -> Outcome:
    """Commit a held-out season to its prices, before anyone enters. A copy is kept in `private/`.

    Args:
        folder: The operator's folder, or the value of a `batch`.
        prices: One or more files, `NAME=FILE` for a file of one asset, or a DataFrame.
        side: A file of news and fundamentals for code, as JSON lines, to commit to as well. It needs rules 2.
        season: The season's name. It may be left out if only one fits.
        dry_run: Check everything and say what would happen, but write nothing.
        reading: Answers to what a file leaves open, such as the order of its dates.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.

    Returns:
        An outcome with the record's `index`, and `warnings` about prices that look wrong.

    Raises:
        BadInput: The folder is not an operator's, a season must be named, or the prices cannot be read.
        Refused: The season is not held-out, is committed to other prices, or gets no round from these.
        Unavailable: The operator's folder is busy or cannot be written.
    """
    with writing_to(folder, at) as (writer, now), writer.undoing(dry_run):
        chosen, rules = choose_season(
            writer.state, season, lambda _, its: its.held_out, lambda each, _: not each.data
        )
        table = read_season_prices(prices, rules, reading)
        held = as_prices(table)
        blob, side_blob = held.encode(), _held_out_side(side, rules, held)
        if chosen.data and _salt(writer, chosen, blob, side_blob):
            message = f"Season {chosen.name} is committed to these prices already. Nothing changed."
            return Outcome(message, changed=False, season=chosen.name, index=chosen.data.record)
        nonce = new_nonce()
        context = data_context(writer.state.league.id, chosen.name, nonce)
        digest = commit(context, secrets_for(writer.keys, context)[0].salt, _content(blob, side_blob))
        index = writer.record(DataCommitted(season=chosen.name, commitment=digest, nonce=nonce), now)
        rules = with_rounds(rules, held)
        warnings = (*held_out_doubts(rules, held), *price_warnings(table))
        size = f"{counted(len(held.times), 'bar')}, which make {counted(len(rules.rounds), 'round')}"
        size += ", with side data" if side_blob else ""
        if dry_run:
            message = f"Would commit season {chosen.name} to {size}. Nothing was written."
            outcome = Outcome(message, changed=False, season=chosen.name, warnings=warnings)
            return with_notes(outcome, table.notes)
        write_atomic(held_out_copy(writer, chosen), blob, secret=True)
        if side_blob:
            write_atomic(_side_copy(writer, chosen), side_blob, secret=True)
        else:
            _side_copy(writer, chosen).unlink(missing_ok=True)
    with open_writer(folder) as writer:
        warnings += show_news(writer)
    message = f"Committed season {chosen.name} to {size}. It takes entries now."
    return with_notes(Outcome(message, season=chosen.name, index=index, warnings=warnings), table.notes)


def held_out_copy(writer: Writer, season: Season) -> Path:
    return writer.folder / PRIVATE / "held-out" / f"{season.name}.cbor"


def _side_copy(writer: Writer, season: Season) -> Path:
    return held_out_copy(writer, season).with_suffix(".side")


def _held_out_side(path: File | None, rules: Rules, prices: Prices) -> bytes | None:
    """It is checked now, since a commitment to what the rules refuse could never be opened."""
    if path is None:
        return None
    if (side := side_between(read_items(path, rules), None, prices.times[-1])) is None:
        last = show_time(prices.times[-1])
        raise BadInput(f"{path} has no item up to the last bar, {last}. Check its times, or drop --side.")
    check_side(side, len(rules.assets), None, prices.times[-1])
    return side.encode()


def _content(prices: bytes, side: bytes | None) -> bytes:
    return data_content(blob_digest(prices), side and blob_digest(side))


def _salt(writer: Writer, season: Season, blob: bytes, side: bytes | None) -> bytes | None:
    if season.data is None:
        return None
    context = data_context(writer.state.league.id, season.name, season.data.nonce)
    return find_salt(writer.keys, context, _content(blob, side), season.data.digest)


def committed_blobs(
    writer: Writer, season: Season, rules: Rules, prices: Any, side: File | None, reading: Reading
) -> tuple[bytes, bytes | None, bytes]:
    """The prices, side data and salt that open the commitment: from these files, or else the kept copies."""
    copy = held_out_copy(writer, season)
    if season.data is None:
        raise Refused(
            f"season {season.name} is held-out, and has no commitment. Run `league commit data` first."
        )
    if prices is None and not copy.is_file():
        raise BadInput(f"{copy} is gone. Name the price files that were committed.")
    blob = (
        copy.read_bytes()
        if prices is None
        else as_prices(read_season_prices(prices, rules, reading)).encode()
    )
    kept = _side_copy(writer, season)
    side_blob = kept.read_bytes() if side is None and kept.is_file() else None
    if side is not None:
        side_blob = _held_out_side(side, rules, Prices.decode(blob))
    if (salt := _salt(writer, season, blob, side_blob)) is None:
        has_copy = copy.is_file() and (prices is not None or (side is not None and kept.is_file()))
        remedy = f"Leave the files out to reveal {copy}" if has_copy else "Name the original files"
        raise Refused(
            f"these are not {committed_data(rules)} that record {season.data.record} committed to. {remedy}."
        )
    return blob, side_blob, salt
