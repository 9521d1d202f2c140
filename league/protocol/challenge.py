"""The bytes by which an entrant answers a challenge, to prove that she holds her key. No log takes them."""

import re
import unicodedata
from typing import NamedTuple

from league.errors import BadInput
from ledger.codec import encode
from ledger.hashing import prefix
from ledger.note import from_base64, to_base64

LABEL = "league-holder:"
_PROOF = re.compile(LABEL + "([A-Za-z0-9+/]{128})")
_ADDED_BY_MAIL = re.compile(r"[\s>]+")


class HolderProof(NamedTuple):
    key: bytes
    signature: bytes

    def __str__(self) -> str:
        return LABEL + to_base64(self.key + self.signature)


def find_proofs(text: str) -> set[HolderProof]:
    """Each proof in a text, such as an e-mail that has wrapped, indented or quoted it."""
    found = map(from_base64, _PROOF.findall(_ADDED_BY_MAIL.sub("", text)))
    return {HolderProof(each[:32], each[32:]) for each in found}


def read_challenge(text: str) -> str:
    """One spelling for texts that read alike, since both sides type or paste their own copy."""
    words = unicodedata.normalize("NFC", " ".join(text.split()))
    if not words:
        raise BadInput("--challenge is empty. It should name the account to be paid, and a new random word.")
    if not words.isprintable():
        # A signer must be able to read all that she signs.
        hidden = next(each for each in words if not each.isprintable())
        raise BadInput(f"--challenge holds the invisible character U+{ord(hidden):04X}. Type it again.")
    return words


def challenge_message(league: bytes, entrant: str, challenge: str) -> bytes:
    """It is no statement, by its prefix. It is no checkpoint, because the array's first byte is not UTF-8."""
    return prefix("holder") + encode([league, entrant, challenge])
