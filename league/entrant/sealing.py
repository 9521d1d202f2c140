"""How an author makes a commitment that its key file alone can open again.

A key for each commitment derives from a seal secret and the commitment's context, which holds 24 fresh
random bytes. The salt, and the key of the sealed copy in the log, derive from that key.
"""

import secrets
from collections.abc import Iterable
from typing import NamedTuple

from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_decrypt as decrypt
from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_encrypt as encrypt
from nacl.exceptions import CryptoError
from nacl.public import PrivateKey

from league.config.keys import Keys
from league.protocol.commitments import commit, decision_context
from league.protocol.events import DecisionRevealed
from league.protocol.state import Entry, Sealed
from ledger.hashing import derive


class Secret(NamedTuple):
    """Opens one commitment, and tells nothing of any other."""

    key: bytes

    @property
    def salt(self) -> bytes:
        return derive("salt", self.key)

    def seal(self, content: bytes, nonce: bytes) -> bytes:
        return encrypt(content, None, nonce, derive("box", self.key))

    def unseal(self, box: bytes, nonce: bytes) -> bytes | None:
        try:
            return decrypt(box, None, nonce, derive("box", self.key))
        except (CryptoError, ValueError):
            return None


def new_nonce() -> bytes:
    return secrets.token_bytes(24)


def secrets_for(keys: Keys, context: bytes) -> list[Secret]:
    """One for each seal that these keys have had. The first is for new commitments."""
    return [Secret(derive("commitment-key", seal, context)) for seal in reversed(keys.seals)]


def find_salt(keys: Keys, context: bytes, content: bytes, commitment: bytes) -> bytes | None:
    """The salt with which these keys committed to this content, if they did."""
    salts = (secret.salt for secret in secrets_for(keys, context))
    return next((salt for salt in salts if commit(context, salt, content) == commitment), None)


def context_of(league: bytes, entry: Entry, number: int, sealed: Sealed) -> bytes:
    return decision_context(
        league, entry.season, entry.name, number, sealed.revision, sealed.commitment.nonce
    )


def open_sealed(
    league: bytes, entry: Entry, number: int, sealed: Sealed, tried: Iterable[Secret]
) -> DecisionRevealed | None:
    """The reveal of a sealed decision, if one of these secrets opens it to what was committed."""
    context = context_of(league, entry, number, sealed)
    for secret in tried:
        content = secret.unseal(sealed.box, sealed.commitment.nonce)
        if content is not None and commit(context, secret.salt, content) == sealed.commitment.digest:
            return DecisionRevealed(
                season=entry.season, entry=entry.name, round=number, salt=secret.salt, decision=content
            )
    return None


def escrow_key(seal: bytes) -> PrivateKey:
    """An operator's X25519 key, to which entrants seal where a season asks for that."""
    return PrivateKey(derive("escrow-key", seal))
