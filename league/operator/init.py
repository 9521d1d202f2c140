"""A league's first record, and the keys of those who take part."""

import re
import time
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock

from league.config.keys import Keys, is_locked, new_keys, next_key_path, read_keys, write_keys
from league.config.text import read_text
from league.config.times import When
from league.entrant.sealing import escrow_key, new_nonce
from league.entrant.transport import File
from league.errors import BadInput, Corrupt, Refused
from league.outcome import Outcome
from league.protocol.events import EntrantInvited, LeagueCreated
from league.protocol.state import Owner
from league.protocol.values import NAME_RULE, ORIGIN, is_name
from league.reader.location import Place, at_work
from league.store.parcel import Parcel, statement
from league.store.writer import (
    LOCK,
    LOCK_SECONDS,
    OPERATOR_KEY,
    PRIVATE,
    PUBLIC,
    STORE,
    Office,
    clock,
    is_office,
)
from ledger.disk import make_folder, sync_folder, write_whole
from ledger.hashing import ZERO
from ledger.note import NoteKey, from_base64, to_base64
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
    """Found a league in a folder. `origin` names it for ever, and is best the address that will serve it."""
    path, origin = Path(folder), re.sub(r"^https?://|/+$", "", origin)
    if not re.fullmatch(ORIGIN, origin):
        raise BadInput(
            f'--origin "{origin}" will not do: use ASCII without spaces or plus signs, as in example.org/fx.'
        )
    if path.exists() and not path.is_dir():
        raise BadInput(f"{path} is a file. Name a folder.")
    now, existed = clock(rehearsal, at, int(time.time())), is_office(path)
    admission = "invited" if invited else "open"
    if not existed:
        make_folder(path)
        with FileLock(path / LOCK, timeout=LOCK_SECONDS):
            if not is_office(path):
                _found(path, now, passphrase, origin=origin, admission=admission, rehearsal=rehearsal)
    with closing(Office(path)) as office, office.writing():
        league = office.state.league
        if (league.origin, league.admission, league.rehearsal) != (origin, admission, rehearsal):
            raise Refused(
                f"{path} holds a league already, {league.origin}, with other settings. Choose another folder."
            )
    next_key = next_key_path(path / OPERATOR_KEY)
    done = (
        f"{path} holds league {origin} already. Nothing changed."
        if existed
        else f"Founded {origin} in {path}."
    )
    message = f"{done}\nLeague id: {league.id.hex()}\nVerifiers pin that id, so publish it elsewhere too."
    return Outcome(
        message + (f"\n{_move_it(next_key)}" if next_key.exists() else ""),
        changed=not existed,
        league_id=league.id.hex(),
        details={
            "origin": origin,
            "rehearsal": rehearsal,
            "verifier_key": str(NoteKey(origin, league.keys[-1].key)),
            "next_key_file": str(next_key),
        },
    )


def _found(path: Path, now: int, locked: bool, **settings: object) -> None:
    if any((folder / CHECKPOINT).exists() for folder in (path, path / PUBLIC)):
        raise Refused(
            f"{path} holds a published league. `league restore` takes it up; a new one needs its own folder."
        )
    prepare_folder(path)
    keys, _ = _ensure_keys(path / OPERATOR_KEY, "operator", locked)
    seal_key = bytes(escrow_key(keys.seals[-1]).public_key)
    event = LeagueCreated.parse(
        {"nonce": new_nonce(), "next_key": keys.next_key, "seal_key": seal_key, **settings}
    )
    with closing(draft_office(path)) as office, office.transaction():
        office.append(Parcel(statements=(statement(ZERO, event, keys.signer, after=ZERO),), blobs=()), now)
    adopt_draft(path)


def prepare_folder(path: Path) -> None:
    make_folder(path / PRIVATE)
    (path / PRIVATE).chmod(0o700)
    _add_lines(path / ".gitignore", _UNTRACKED)


def draft_office(path: Path) -> Office:
    """An office with an empty store under another name, so that a half-made one is never taken for whole."""
    remove_draft(path)
    create_store(path / DRAFT_STORE)
    return Office(path, DRAFT_STORE)


def remove_draft(path: Path) -> None:
    for left in path.glob(f"{DRAFT_STORE}*"):
        left.unlink()


def adopt_draft(path: Path) -> None:
    for left in path.glob(f"{STORE}-*"):
        left.unlink()
    (path / DRAFT_STORE).replace(path / STORE)
    sync_folder(path)


def keygen(file: File, *, name: str, passphrase: bool = False) -> Outcome:
    """Write an entrant's working key, and beside it the next key. No key file is ever overwritten."""
    if not is_name(name):
        raise BadInput(f'--name "{name}" will not do: {NAME_RULE}.')
    path = Path(file)
    keys, made = _ensure_keys(path, name, passphrase)
    next_key = next_key_path(path)
    _hide_from_git(path, next_key)
    done = (
        f"Wrote {path}, the key of {name}."
        if made
        else f"{path} is the key of {name} already. Nothing changed."
    )
    return Outcome(
        done + (f"\n{_move_it(next_key)}" if next_key.exists() else ""),
        changed=made,
        details={
            "name": name,
            "key": keys.signer.public.hex(),
            "card": card(keys),
            "next_key_file": str(next_key),
        },
    )


def _ensure_keys(path: Path, name: str, locked: bool) -> tuple[Keys, bool]:
    """The next key is written first and holds the working key too, so a crash between them loses nothing."""
    found = next((each for each in (path, next_key_path(path)) if each.exists()), None)
    keys = read_keys(found) if found else new_keys(name)
    if keys.name != name:
        raise Refused(f"{found} is the key of {keys.name}, and is never overwritten. Choose another file.")
    if not found:
        write_keys(next_key_path(path), keys, locked=locked)
    if found != path:
        write_keys(path, keys.working, locked=locked or is_locked(next_key_path(path)))
    return keys, found != path


def _move_it(next_key: Path) -> str:
    return f"Move {next_key} offline: it alone can replace a lost or stolen key."


def _hide_from_git(*files: Path) -> None:
    """Inside a repository, list them in its private ignore file, which changes nothing that is tracked."""
    with suppress(OSError):
        for folder in files[0].resolve().parents:
            if (folder / ".git" / "HEAD").is_file():
                names = (file.resolve().relative_to(folder).as_posix() for file in files)
                escaped = [re.sub(r"([*?\[\\ ])", r"\\\1", name) for name in names]
                _add_lines(folder / ".git/info/exclude", tuple(f"/{name}" for name in escaped))
                return


def _add_lines(path: Path, lines: tuple[str, ...]) -> None:
    present = path.read_bytes().splitlines() if path.exists() else []
    if missing := [line.encode() for line in lines if line.encode() not in present]:
        write_whole(path, b"\n".join([*present, *missing, b""]))


def card(keys: Keys) -> str:
    """What an operator needs to invite this key. It holds no secret."""
    return f"league-card:{keys.name}:{to_base64(keys.signer.public + keys.next_key)}"


def invite(folder: Place, card: File, *, at: When | None = None) -> Outcome:
    """Admit an entrant by the card that `key_show` gave it, as text or in a file."""
    text = str(card) if str(card).startswith("league-card:") else read_text(Path(card))
    try:
        name, encoded = next(iter(re.findall(_CARD, text.replace('"', " "))), ("", ""))
        data = from_base64(encoded)
        event = EntrantInvited.parse({"name": name, "key": data[:32], "next_key": data[32:]})
    except Corrupt:
        raise BadInput("that is not an entrant's card. `league key show --key FILE` prints one.") from None
    with at_work(folder, at) as (office, now):
        if office.state.get(Owner, event.key) == Owner(name):
            return Outcome(f"{name} is in the league already. Nothing changed.", changed=False)
        return Outcome(f"Invited {name}.", index=office.record(event, now), details={"name": name})
