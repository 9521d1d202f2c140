"""Key files: short text, mode 0600, and optionally under a passphrase.

A working key signs, and opens all that its owner ever sealed. The next key's file holds all of that and
the next signing key too, so it alone recovers from a loss, and it alone can rotate.
"""

import os
import secrets
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated

from nacl.exceptions import CryptoError
from nacl.pwhash import argon2id
from nacl.secret import Aead
from pydantic import Field, PlainValidator, ValidationError

from league.config import toml
from league.config.paths import KEY_FILE_OPENING, check_unpublished
from league.errors import BadInput, Corrupt
from league.protocol.values import Name
from ledger.codec import Bytes32, Items, Wire
from ledger.disk import write_atomic
from ledger.keys import Signer, key_digest
from ledger.note import from_base64, to_base64
from ledger.records import UPGRADE

VERSION = 1
PASSPHRASE_VARIABLE = "LEAGUE_PASSPHRASE"
_PASSES, _MEMORY = 3, 64 * 2**20
"""RFC 9106's second recommended Argon2id setting, in one lane. It is fixed by the file's version."""

Ask = Callable[[Path], str]
_ask: ContextVar[Ask | None] = ContextVar("ask", default=None)


class Keys(Wire):
    name: Name
    seed: Bytes32
    previous: Bytes32 | None
    """The seed before the last rotation, for a league that has yet to see that, or for a handover."""
    seals: Annotated[Items[Bytes32], Field(min_length=1)]
    """The secrets that commitments are sealed with, newest last."""
    next_key: Bytes32
    next_seed: Bytes32 | None
    """Only in the file that is kept offline."""

    def __repr_args__(self) -> list[tuple[str, str]]:
        return [("name", self.name)]

    @cached_property
    def signer(self) -> Signer:
        return Signer(self.seed)

    @cached_property
    def signers(self) -> dict[bytes, Signer]:
        both = [self.signer, Signer(self.previous)] if self.previous else [self.signer]
        return {signer.public: signer for signer in both}

    @property
    def working(self) -> "Keys":
        return Keys.parse(self.model_dump() | {"next_seed": None})


_Base64 = Annotated[bytes, PlainValidator(lambda value: from_base64(toml.text(value)))]


class _KeyFile(toml.Table, extra="ignore"):
    """A later version may have more keys, and must be told from a damaged file."""

    version: toml.Integer
    argon2id_salt: _Base64 | None = None
    secret: _Base64
    season: object = None
    """Only a viewing key has one."""


KeySource = str | os.PathLike[str] | Keys


def new_keys(name: str, after: Keys | None = None) -> Keys:
    """Fresh keys, or those that follow `after` in a rotation. They hold the next seed."""
    next_seed = secrets.token_bytes(32)
    return Keys(
        name=name,
        seed=after.next_seed if after and after.next_seed else secrets.token_bytes(32),
        previous=after.seed if after else None,
        seals=(*(after.seals if after else ()), secrets.token_bytes(32)),
        next_key=key_digest(Signer(next_seed).public),
        next_seed=next_seed,
    )


def next_key_path(working: Path) -> Path:
    return working.parent / f"{working.stem}.next{working.suffix}"


@contextmanager
def passphrase(given: str | Ask) -> Iterator[None]:
    """Give the passphrase for the key files that are opened or written inside a `with` block.

    Outside such a block, the passphrase comes from the environment variable `LEAGUE_PASSPHRASE`.

    Args:
        given: The passphrase, or a function that takes a key file's path and returns its passphrase.

    Yields:
        Nothing. The passphrase holds until the block ends.

    Raises:
        BadInput: From a call inside the block, if it needs the passphrase and that is empty or wrong.
    """
    token = _ask.set((lambda _: given) if isinstance(given, str) else given)
    try:
        yield
    finally:
        _ask.reset(token)


def passphrase_for(path: Path) -> str:
    ask = _ask.get()
    if found := (ask(path) if ask else os.environ.get(PASSPHRASE_VARIABLE)):
        return found
    raise BadInput(f"{path} needs a passphrase. Set {PASSPHRASE_VARIABLE}, or run this in a terminal.")


def write_keys(path: Path, keys: Keys, *, locked: bool) -> None:
    check_unpublished(path)
    role = "next key. Keep it offline" if keys.next_seed else "working key. Keep it secret"
    lines = [
        f"{KEY_FILE_OPENING} {role}.",
        f"# {keys.name} {keys.signer.public.hex()}",
        f"version = {VERSION}",
    ]
    secret = keys.encode()
    if locked:
        salt = secrets.token_bytes(argon2id.SALTBYTES)
        secret = bytes(Aead(_stretch(passphrase_for(path), salt)).encrypt(secret))
        lines.append(f'argon2id_salt = "{to_base64(salt)}"')
    write_atomic(path, "\n".join([*lines, f'secret = "{to_base64(secret)}"', ""]).encode(), secret=True)


def is_locked(path: Path) -> bool:
    return _parse(path)[0] is not None


def read_keys(source: KeySource) -> Keys:
    if isinstance(source, Keys):
        return source
    path = Path(source)
    salt, secret = _parse(path)
    try:
        return _decode(Aead(_stretch(passphrase_for(path), salt)).decrypt(secret) if salt else secret)
    except CryptoError:
        raise BadInput(f"{path}: the passphrase is wrong, or the file is damaged.") from None
    except Corrupt:
        raise BadInput(f"{path} is damaged. {_remedy(path)}") from None


def _remedy(path: Path) -> str:
    """A new key from `keygen` is a stranger to every league, so only the next key can replace a lost one."""
    if path.stem.endswith(".next"):
        return "Check the path, or use a backup: nothing can replace a next key."
    is_operators = path.name == "operator.key" and path.parent.name == "private"
    words = [str(path.parent.parent)] if is_operators else ["LEAGUE", "--key", str(path)]
    if not next_key_path(path).exists():
        words += ["--next-key", "NEXT_KEY_FILE"]
    clear = "move it aside and " if path.exists() else ""
    rotate = f"{clear}replace it with `league key rotate {shlex.join(words)}`."
    if is_operators:
        return f"If you have no backup, {rotate}"
    return f"Check the path. If the key is lost, {rotate} If you never had one, run `league keygen`."


def _parse(path: Path) -> tuple[bytes | None, bytes]:
    if not path.exists():
        raise BadInput(f"there is no key file {path}. {_remedy(path)}")
    if path.is_dir():
        raise BadInput(f"{path} is a folder. Name a key file.")
    if not os.access(path, os.R_OK):
        raise BadInput(f"{path}: no permission to read it. Run this as its owner, or check its mode.")
    try:
        file = _KeyFile.model_validate(toml.read_toml(path).values)
    except (BadInput, Corrupt, ValidationError):
        raise BadInput(f"{path} is not a key file, or is damaged. {_remedy(path)}") from None
    if file.season is not None:
        raise BadInput(f"{path} is a viewing key, which cannot sign. Give your own key file.")
    if file.version != VERSION:
        raise BadInput(f"{path} is a key file of version {file.version}; {UPGRADE}.")
    return file.argon2id_salt, file.secret


@lru_cache(64)
def _decode(secret: bytes) -> Keys:
    return Keys.decode(secret)


@lru_cache(8)
def _stretch(words: str, salt: bytes) -> bytes:
    return argon2id.kdf(Aead.KEY_SIZE, words.encode(), salt, opslimit=_PASSES, memlimit=_MEMORY)
