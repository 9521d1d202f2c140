"""C2SP signed notes (c2sp.org/signed-note): text, a blank line, then one line for each signature."""

import base64
import binascii
import re
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from ledger.errors import Corrupt
from ledger.keys import Signer, is_signed
from ledger.limits import MAX_NOTE_BYTES

ED25519 = 0x01

# Unicode's White_Space above the controls, listed so that no version of Python changes what verifies.
_SPACES = r" \n\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
_LINE = re.compile(rf"— ([^{_SPACES}+]+) ([!-~]+)")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f]")


class NoteKey(NamedTuple):
    name: str
    public: bytes
    algorithm: int = ED25519

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + bytes([self.algorithm]) + self.public).digest()[:4]

    def __str__(self) -> str:
        """The verifier key, as other transparency-log tools take it."""
        return f"{self.name}+{self.id.hex()}+{to_base64(bytes([self.algorithm]) + self.public)}"


class NoteSignature(NamedTuple):
    name: str
    key_id: bytes
    signature: bytes

    def __str__(self) -> str:
        return f"— {self.name} {to_base64(self.key_id + self.signature)}\n"


class Note(NamedTuple):
    text: str
    signatures: tuple[NoteSignature, ...]

    def encode(self) -> bytes:
        return (self.text + "\n" + "".join(map(str, self.signatures))).encode()

    def signed_by(self, key: NoteKey) -> bool:
        """Whether `key` signed this. A line that names the key and does not verify spoils the note."""
        lines = [line for line in self.signatures if (line.name, line.key_id) == (key.name, key.id)]
        if not all(is_signed(key.public, self.text.encode(), line.signature) for line in lines):
            raise Corrupt(f"the signature of {key.name} does not match the text")
        return bool(lines)


def sign_note(text: str, name: str, signers: Iterable[Signer]) -> Note:
    lines = (NoteSignature(name, NoteKey(name, one.public).id, one.sign(text.encode())) for one in signers)
    return Note(text, tuple(lines))


def parse_note(raw: bytes) -> Note:
    if len(raw) > MAX_NOTE_BYTES:
        raise Corrupt(f"a signed note holds at most {MAX_NOTE_BYTES:,} bytes")
    try:
        whole = raw.decode()
    except UnicodeDecodeError:
        raise Corrupt("it is not UTF-8 text") from None
    if "\r\n" in whole:
        raise Corrupt("it has Windows line ends; copy it again, byte for byte")
    if _CONTROL.search(whole):
        raise Corrupt("it holds a control character")
    text, blank, lines = whole.rpartition("\n\n")
    if not blank or not lines.endswith("\n"):
        raise Corrupt("it is not text, a blank line, and signature lines")
    return Note(text + "\n", tuple(parse_signature(line) for line in lines[:-1].split("\n")))


def parse_signature(line: str) -> NoteSignature:
    match = _LINE.fullmatch(line)
    if not match or len(data := from_base64(match[2])) < 5:
        raise Corrupt("a signature line is not a dash, a name and a signature")
    return NoteSignature(match[1], data[:4], data[4:])


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def from_base64(text: str) -> bytes:
    """Standard base64 in its one spelling: stray bits in the last character are refused."""
    try:
        data = base64.b64decode(text, validate=True)
    except (binascii.Error, ValueError):
        data = b""
    if to_base64(data) != text:
        raise Corrupt(f"{text[:60]!r} is not standard base64")
    return data
