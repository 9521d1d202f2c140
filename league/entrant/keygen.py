"""New key files, and the card by which an entrant is invited."""

import re
from contextlib import suppress
from pathlib import Path

from league.config.keys import Keys, is_locked, new_keys, next_key_path, read_keys, write_keys
from league.config.paths import File
from league.errors import BadInput, Refused
from league.outcome import Outcome
from league.protocol.values import NAME_RULE, is_name
from ledger.disk import write_atomic
from ledger.note import to_base64


def keygen(file: File, *, name: str, passphrase: bool = False) -> Outcome:
    """Write an entrant's working key, and beside it the next key. No key file is ever overwritten.

    Args:
        file: Where to write the working key.
        name: Your name in the leagues that you join.
        passphrase: Lock both files, with the words of `league.passphrase` or of `LEAGUE_PASSPHRASE`.

    Returns:
        An outcome whose `details` hold the public `key`, the `card` for an invitation and the
        `next_key_file`.

    Raises:
        BadInput: The name is not valid, the file holds something else, or a passphrase is needed.
        Refused: The file holds the key of another name.
        Unavailable: A file cannot be written.
    """
    if not is_name(name):
        raise BadInput(f'--name "{name}" will not do: {NAME_RULE}.')
    path = Path(file)
    keys, made = ensure_keys(path, name, passphrase)
    next_key = next_key_path(path)
    hide_from_git(path, next_key)
    done = (
        f"Wrote {path}, the key of {name}."
        if made
        else f"{path} is the key of {name} already. Nothing changed."
    )
    return Outcome(
        done + (f"\n{offline_advice(next_key)}" if next_key.exists() else ""),
        changed=made,
        details={
            "name": name,
            "key": keys.signer.public.hex(),
            "card": card(keys),
            "next_key_file": str(next_key),
        },
    )


def ensure_keys(path: Path, name: str, locked: bool) -> tuple[Keys, bool]:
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


def offline_advice(next_key: Path) -> str:
    return f"Move {next_key} offline: it alone can replace a lost or stolen key."


def hide_from_git(*files: Path) -> None:
    """Inside a repository, list them in its private ignore file, which changes nothing that is tracked."""
    with suppress(OSError):
        for folder in files[0].resolve().parents:
            if (folder / ".git" / "HEAD").is_file():
                names = (file.resolve().relative_to(folder).as_posix() for file in files)
                escaped = [re.sub(r"([*?\[\\ ])", r"\\\1", name) for name in names]
                add_lines(folder / ".git/info/exclude", tuple(f"/{name}" for name in escaped))
                return


def add_lines(path: Path, lines: tuple[str, ...]) -> None:
    present = path.read_bytes().splitlines() if path.exists() else []
    if missing := [line.encode() for line in lines if line.encode() not in present]:
        write_atomic(path, b"\n".join([*present, *missing, b""]))


def card(keys: Keys) -> str:
    """What an operator needs to invite this key. It holds no secret."""
    return f"league-card:{keys.name}:{to_base64(keys.signer.public + keys.next_key)}"
