"""Replacing a key: as planned, after its loss, or after its theft.

The files move on first and the log second. Each new file still holds the key before it, so a rotation that
is interrupted or refused loses nothing, and running it again finishes it.
"""

from dataclasses import replace
from pathlib import Path

from league.config.keys import Keys, is_locked, new_keys, next_key_path, read_keys, write_keys
from league.config.paths import File
from league.config.settings import SETTINGS, AnchorSettings, read_settings
from league.config.times import When
from league.entrant.dispatch import run_action
from league.entrant.identity import entrant_of
from league.entrant.sealing import escrow_key
from league.entrant.transport import Transport
from league.errors import BadInput, Refused, Unavailable
from league.outcome import Outcome
from league.protocol.calendar import all_released
from league.protocol.events import KeyRotated
from league.protocol.opened import private_seasons
from league.protocol.rules.keys import check_last_good
from league.protocol.state import Entrant, League, State
from league.reader.anchors import last_cosigned
from league.reader.location import Location
from league.store.access import open_writer, writing_to
from league.store.folder import OPERATOR_KEY
from league.store.parcel import Parcel, statement
from league.store.writer import Writer
from ledger.anchors.witness import NotRegistered, Witness, add_checkpoint
from ledger.checkpoint import sign_checkpoint
from ledger.keys import Signer, key_digest
from ledger.note import NoteKey


def key_rotate(
    league: Location,
    *,
    key: File | None = None,
    next_key: File | None = None,
    compromised_after: int | None = None,
    passphrase: bool = False,
    at: When | None = None,
    receipt: File | None = None,
    out: File | None = None,
) -> Outcome:
    """Put the next key to work, and write a new next key in its file. The working key's file may be lost.

    Args:
        league: The operator's folder or a server's URL. With `out`, a published folder or its URL will do.
        key: An entrant's working key file. Without it, the operator's key is rotated, in its own folder.
        next_key: The next key's file. By default, beside the working key.
        compromised_after: After a theft, the index of the last record that you trust.
        passphrase: Lock both files. A file that is locked already stays so.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.
        receipt: For an entrant, a file or folder in which to save the receipt.
        out: For an entrant, a file or folder to write a parcel to, in place of submitting.

    Returns:
        An outcome whose `details` hold the new public `key` and the `next_key_file`.

    Raises:
        BadInput: A key file cannot be read, or `out` is given without `key`.
        Refused: The next key is missing or is not the one committed to, or `compromised_after` is out of
            range.
        Unavailable: The league cannot be reached or written to.
    """
    if key is None:
        if out is not None:
            raise BadInput("--out is for an entrant's rotation. Add --key, or leave it out.")
        with writing_to(league, at) as (writer, now):
            working = writer.folder / OPERATOR_KEY
            offline = _next_key_file(working, next_key)
            check_last_good(writer.state.league.keys[-1], compromised_after, writer.log.head().size)
            keys = _advance(writer.state.league, working, offline, passphrase)
            event = _event(None, keys, compromised_after)
            done = _rotated(working, offline, keys, writer.record(event, now, signer=keys.signer))
            return done if compromised_after is None else replace(done, warnings=_exposed(writer.state))
    working = Path(key)
    offline = _next_key_file(working, next_key)

    def action(transport: Transport) -> Outcome:
        entrant = entrant_of(transport.state, read_keys(offline))
        check_last_good(entrant.keys[-1], compromised_after, None)
        keys = _advance(entrant, working, offline, passphrase)
        signed = statement(
            transport.state.league.id, _event(entrant.name, keys, compromised_after), keys.signer
        )
        return _rotated(working, offline, keys, transport.submit(Parcel(statements=(signed,), blobs=())))

    return run_action(league, action, at, out, receipt)


def _exposed(state: State) -> tuple[str, ...]:
    return tuple(
        f"Whoever has the old key can read every round of the private season {name}, later ones too. To stop "
        "that, cut its rounds with `league rule --amend-rounds`, and continue its entries in a new season."
        for name in private_seasons(state)
        if not all_released(*state.season(name))
    )


def _next_key_file(working: Path, given: File | None) -> Path:
    path = next_key_path(working) if given is None else Path(given)
    if given is None and not path.exists():
        raise Refused(f"only the next key can rotate, and it is not at {path}. Name it with --next-key.")
    return path


def _advance(owner: League | Entrant, working: Path, offline: Path, lock: bool) -> Keys:
    keys = read_keys(offline)
    if keys.next_seed is None:
        raise Refused(
            f"{offline} is a working key, and only the next key can rotate. Name it with --next-key."
        )
    if working.exists() and not read_keys(working).signers.keys() & keys.signers.keys():
        raise Refused(f"{working} and {offline} are not the same owner's keys, so neither was touched.")
    lock_working = lock or is_locked(working if working.exists() else offline)
    if key_digest(Signer(keys.next_seed).public) == owner.next_key:
        keys = new_keys(keys.name, after=keys)
        write_keys(offline, keys, locked=lock or is_locked(offline))
    elif key_digest(keys.signer.public) != owner.next_key:
        raise Refused(
            f"{offline} is not the next key that record {owner.keys[-1].since} committed to. Name the file "
            "that was written then with --next-key."
        )
    write_keys(working, keys.working, locked=lock_working)
    return keys


def _event(entrant: str | None, keys: Keys, compromised_after: int | None) -> KeyRotated:
    seal_key = None if entrant else bytes(escrow_key(keys.seals[-1]).public_key)
    return KeyRotated(
        entrant=entrant, next_key=keys.next_key, seal_key=seal_key, compromised_after=compromised_after
    )


def _rotated(working: Path, offline: Path, keys: Keys, index: int | None) -> Outcome:
    message = (
        f"Rotated: {working} is the new working key.\n"
        f"{offline} holds a new next key. Keep it offline, in place of any older copy."
    )
    return Outcome(
        message, index=index, details={"key": keys.signer.public.hex(), "next_key_file": str(offline)}
    )


def key_finish(folder: Location) -> Outcome:
    """End an operator's handover, once witnesses know the new key: the old one stops signing checkpoints.

    Each witness in the settings is first asked to cosign a checkpoint that only the new key has signed.

    Args:
        folder: The operator's folder.

    Returns:
        An outcome. `changed` is false if no handover was under way.

    Raises:
        BadInput: The folder is not an operator's, or its key or its settings cannot be read.
        Refused: The last rotation is not in the log yet, or a witness does not know the new key.
        Unavailable: A witness does not answer, or the operator's folder is busy or cannot be written.
    """
    with open_writer(folder) as writer:
        with writer.writing():
            keys, signers, path = writer.keys, writer.signers(), writer.folder / OPERATOR_KEY
        if signers[0].public != keys.signer.public:
            raise Refused("the last rotation is not in the log yet. Run `league key rotate` again.")
        if keys.previous is None:
            return Outcome("No handover is under way. Nothing changed.", changed=False)
        if len(signers) > 1:  # A stolen key has stopped signing already.
            _check_known(writer, keys.signer)
        with writer.writing():
            if writer.keys.seed != keys.seed:
                raise Refused("the key was rotated again meanwhile. Tell the witnesses the newest one.")
            write_keys(path, Keys.parse(keys.model_dump() | {"previous": None}), locked=is_locked(path))
        return Outcome(f"The handover is over: the old key is gone from {path}.")


def _check_known(writer: Writer, new: Signer) -> None:
    """A witness that knows only the old key would never cosign again. No lock is held while they answer."""
    witnesses = [
        Witness(each.key, each.url) for each in read_settings(writer.folder, AnchorSettings).witnesses
    ]
    if not witnesses:
        return
    origin, size, root, _ = writer.published()
    checkpoint, unaware, silent = sign_checkpoint(origin, size, root, [new]), [], []
    for witness in witnesses:
        with writer.reading():
            held = last_cosigned(writer.snapshot(), witness.key)
        try:
            add_checkpoint(witness, checkpoint, writer.log.hashes, held)
        except NotRegistered:
            unaware.append(witness.key.name)
        except Unavailable as fault:
            silent.append(str(fault))
    way_out = f"If a witness is gone for good, take it out of {writer.folder / SETTINGS}."
    if unaware:
        raise Refused(
            f"the old key is kept, because the new one is unknown to {', '.join(unaware)}. Ask each to "
            f"register {NoteKey(origin, new.public)}, and run this again. {way_out}"
        )
    if silent:
        raise Unavailable(f"the old key is kept until every witness answers: {' '.join(silent)} {way_out}")
