"""The age v1 envelope (c2sp.org/age), with exactly one recipient.

A second recipient would be a second way in, which the first one's lock says nothing about.
"""

import re
from hmac import compare_digest, digest
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from ledger.errors import Corrupt
from ledger.note import from_base64, to_base64

NONCE_BYTES = 16
CHUNK_BYTES = 64 * 2**10
TAG_BYTES = 16
COLUMNS = 64

_VERSION = "age-encryption.org/v1"
_HEADER = re.compile(
    rb"(?P<covered>age-encryption\.org/v1\n"
    rb"-> (?P<arguments>[!-~]++(?: [!-~]++)*+)\n"
    rb"(?P<body>(?:[A-Za-z0-9+/]{64}\n)*+[A-Za-z0-9+/]{0,63})\n"
    rb"---) (?P<mac>[A-Za-z0-9+/]{43})\n"
)
_BEGIN, _END = "-----BEGIN AGE ENCRYPTED FILE-----", "-----END AGE ENCRYPTED FILE-----"


class Stanza(NamedTuple):
    arguments: tuple[str, ...]
    body: bytes


class Envelope(NamedTuple):
    stanza: Stanza
    header: bytes
    """The part that the MAC covers."""
    mac: bytes
    nonce: bytes
    payload: bytes


def seal(stanza: Stanza, file_key: bytes, nonce: bytes, data: bytes) -> bytes:
    body = _encode(stanza.body)
    # The last line is always short, if need be empty.
    lines = [body[at : at + COLUMNS] for at in range(0, len(body) + 1, COLUMNS)]
    header = "\n".join([_VERSION, " ".join(["->", *stanza.arguments]), *lines, "---"]).encode()
    cipher = _cipher(file_key, nonce)
    payload = b"".join(cipher.encrypt(place, chunk, None) for place, chunk in _chunks(data, CHUNK_BYTES))
    return header + f" {_encode(_mac(file_key, header))}\n".encode() + nonce + payload


def parse_envelope(raw: bytes) -> Envelope:
    """Read the binary form, or the armored one."""
    if raw.lstrip().startswith(_BEGIN.encode()):
        raw = _remove_armor(raw)
    match = _HEADER.match(raw)
    if not match:
        raise Corrupt("the ciphertext is not an age v1 file with one recipient")
    rest = raw[match.end() :]
    if len(rest) < NONCE_BYTES + TAG_BYTES:
        raise Corrupt("the ciphertext is cut short")
    stanza = Stanza(tuple(match["arguments"].decode().split(" ")), _decode(match["body"].replace(b"\n", b"")))
    return Envelope(stanza, match["covered"], _decode(match["mac"]), rest[:NONCE_BYTES], rest[NONCE_BYTES:])


def open_envelope(envelope: Envelope, file_key: bytes) -> bytes:
    if not compare_digest(_mac(file_key, envelope.header), envelope.mac):
        raise Corrupt("the ciphertext's header has been changed")
    cipher, chunks = _cipher(file_key, envelope.nonce), _chunks(envelope.payload, CHUNK_BYTES + TAG_BYTES)
    try:
        opened = [cipher.decrypt(place, chunk, None) for place, chunk in chunks]
    except InvalidTag:
        raise Corrupt("the ciphertext's content has been changed or cut short") from None
    if len(opened) > 1 and not opened[-1]:
        raise Corrupt("the ciphertext ends with an empty chunk")
    return b"".join(opened)


def _chunks(data: bytes, size: int) -> list[tuple[bytes, bytes]]:
    """Each chunk with its nonce: its number, and whether it is the last."""
    starts = range(0, len(data) or 1, size)
    return [
        (number.to_bytes(11) + bytes([start == starts[-1]]), data[start : start + size])
        for number, start in enumerate(starts)
    ]


def _cipher(file_key: bytes, nonce: bytes) -> ChaCha20Poly1305:
    return ChaCha20Poly1305(HKDF(SHA256(), 32, nonce, b"payload").derive(file_key))


def _mac(file_key: bytes, header: bytes) -> bytes:
    return digest(HKDF(SHA256(), 32, None, b"header").derive(file_key), header, "sha256")


def _encode(data: bytes) -> str:
    return to_base64(data).rstrip("=")


def _decode(text: bytes) -> bytes:
    return from_base64(text.decode() + "=" * (-len(text) % 4))


def _remove_armor(raw: bytes) -> bytes:
    match re.split(r"\r?\n", raw.strip().decode("ascii", "replace")):
        case [begin, *full, last, end] if (begin, end) == (_BEGIN, _END):
            if all(len(line) == COLUMNS for line in full) and 0 < len(last) <= COLUMNS:
                return from_base64("".join(full) + last)
    raise Corrupt("the ciphertext's armor is damaged")
