"""A league's first record, and invitations to it."""

import re
import time
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from league.config.keys import Keys, next_key_path
from league.config.paths import File
from league.config.text import read_text
from league.config.times import When
from league.entrant.keygen import add_lines, ensure_keys, offline_advice
from league.entrant.sealing import escrow_key, new_nonce
from league.errors import BadInput, Corrupt, Refused
from league.operator.site import show_news
from league.outcome import Outcome
from league.protocol.events import EntrantInvited, LeagueCreated
from league.protocol.state import Owner
from league.protocol.values import ORIGIN
from league.reader.location import PUBLIC, Location
from league.store.access import writing_to
from league.store.clock import clock
from league.store.folder import LOCK, LOCK_SECONDS, OPERATOR_KEY, PRIVATE, STORE, has_store
from league.store.parcel import Parcel, statement
from league.store.writer import Writer
from ledger.disk import make_folder, sync_folder
from ledger.hashing import ZERO
from ledger.note import NoteKey, from_base64
from ledger.store import create_store
from ledger.tiles import CHECKPOINT

DRAFT_STORE = "draft.sqlite"
_CARD = r"league-card:([A-Za-z0-9._-]{1,64}):(\S+)"
_UNTRACKED = (f"/{PRIVATE}/", "*.sqlite*", f"/{LOCK}", "/anchored.json", "/cache/", "*.part", "*.key")


def init(
    folder: File,
    *,
    origin: str,
    invited: bool = False,
    rehearsal: bool = False,
    passphrase: bool = False,
    at: When | None = None,
) -> Outcome:
    """Create a league in a folder, with the operator's keys and the log's first record.

    Args:
        folder: The operator's folder, which is made if need be.
        origin: The league's name for ever. It is best the address that will serve it, as in "example.org/fx".
        invited: Admit only the entrants whom you `invite`.
        rehearsal: Take times from `at` and not from the clock. Such a league proves nothing about timing.
        passphrase: Lock the key files, with the words of `league.passphrase` or of `LEAGUE_PASSPHRASE`.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.

    Returns:
        An outcome with the `league_id`. Its `details` name the `next_key_file`, which belongs offline.

    Raises:
        BadInput: The origin is not valid, `folder` is a file, or a passphrase is needed.
        Refused: The folder holds a different league or a published copy, or `at` is given outside a
            rehearsal.
        Unavailable: The folder cannot be written.
    """
    path, origin = Path(folder), re.sub(r"^https?://|/+$", "", origin)
    if not re.fullmatch(ORIGIN, origin):
        raise BadInput(
            f'--origin "{origin}" will not do: use ASCII without spaces or plus signs, as in example.org/fx.'
        )
    if path.exists() and not path.is_dir():
        raise BadInput(f"{path} is a file. Name a folder.")
    now, existed = clock(rehearsal, at, int(time.time())), has_store(path)
    admission = "invited" if invited else "open"
    if not existed:
        make_folder(path)
        with FileLock(path / LOCK, timeout=LOCK_SECONDS):
            if not has_store(path):
                _create(path, now, passphrase, origin=origin, admission=admission, rehearsal=rehearsal)
    with closing(Writer(path)) as writer:
        with writer.writing():
            league = writer.state.league
            if (league.origin, league.admission, league.rehearsal) != (origin, admission, rehearsal):
                raise Refused(
                    f"{path} holds a league already, {league.origin}, with other settings. Choose another "
                    "folder."
                )
        warnings = show_news(writer)
    next_key = next_key_path(path / OPERATOR_KEY)
    done = (
        f"{path} holds league {origin} already. Nothing changed."
        if existed
        else f"Founded {origin} in {path}."
    )
    message = f"{done}\nLeague id: {league.id.hex()}\nVerifiers pin that id, so publish it elsewhere too."
    return Outcome(
        message + (f"\n{offline_advice(next_key)}" if next_key.exists() else ""),
        changed=not existed,
        league_id=league.id.hex(),
        warnings=warnings,
        details={
            "origin": origin,
            "rehearsal": rehearsal,
            "verifier_key": str(NoteKey(origin, league.keys[-1].key)),
            "next_key_file": str(next_key),
        },
    )


def _create(path: Path, now: int, locked: bool, **settings: object) -> None:
    if any((folder / CHECKPOINT).exists() for folder in (path, path / PUBLIC)):
        raise Refused(
            f"{path} holds a published league. `league restore` takes it up; a new one needs its own folder."
        )
    prepare_folder(path)
    keys, _ = ensure_keys(path / OPERATOR_KEY, "operator", locked)
    with closing(draft_writer(path)) as writer, writer.transaction():
        writer.append(first_parcel(keys, **settings), now)
    adopt_draft(path)


def first_parcel(keys: Keys, **settings: object) -> Parcel:
    """The statement that creates a league."""
    seal_key = bytes(escrow_key(keys.seals[-1]).public_key)
    event = LeagueCreated.parse(
        {"nonce": new_nonce(), "next_key": keys.next_key, "seal_key": seal_key, **settings}
    )
    return Parcel(statements=(statement(ZERO, event, keys.signer, after=ZERO),), blobs=())


def prepare_folder(path: Path) -> None:
    make_folder(path / PRIVATE)
    (path / PRIVATE).chmod(0o700)
    add_lines(path / ".gitignore", _UNTRACKED)


def draft_writer(path: Path) -> Writer:
    """A writer with an empty store under another name, so that a half-made one is never taken as done."""
    remove_draft(path)
    create_store(path / DRAFT_STORE)
    return Writer(path, DRAFT_STORE)


def remove_draft(path: Path) -> None:
    for left in path.glob(f"{DRAFT_STORE}*"):
        left.unlink()


def adopt_draft(path: Path) -> None:
    for left in path.glob(f"{STORE}-*"):
        left.unlink()
    (path / DRAFT_STORE).replace(path / STORE)
    sync_folder(path)


def invite(folder: Location, card: File, *, at: When | None = None) -> Outcome:
    """Admit an entrant to the league.

    Args:
        folder: The operator's folder, or the value of a `batch`.
        card: The card that `key_show` gave the entrant, as text or in a file.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.

    Returns:
        An outcome with the record's `index`. `changed` is false if the entrant is in the league already.

    Raises:
        BadInput: The folder is not an operator's, or that is not a card.
        Refused: The league's rules forbid it, as when the name or the key is taken.
        Unavailable: The operator's folder is busy or cannot be written.
    """
    text = str(card) if str(card).startswith("league-card:") else read_text(Path(card))
    try:
        name, encoded = next(iter(re.findall(_CARD, text.replace('"', " "))), ("", ""))
        data = from_base64(encoded)
        event = EntrantInvited.parse({"name": name, "key": data[:32], "next_key": data[32:]})
    except Corrupt:
        raise BadInput("that is not an entrant's card. `league key show --key FILE` prints one.") from None
    with writing_to(folder, at) as (writer, now):
        if writer.state.get(Owner, event.key) == Owner(name):
            return Outcome(f"{name} is in the league already. Nothing changed.", changed=False)
        return Outcome(f"Invited {name}.", index=writer.record(event, now), details={"name": name})
