"""How one secret opens one sealed decision."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_decrypt as decrypt
from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_encrypt as encrypt
from nacl.exceptions import CryptoError
from nacl.public import PrivateKey, SealedBox

from league.protocol.commitments import commit, decision_context
from league.protocol.events import DecisionRevealed
from league.protocol.state import Entry, Sealed
from ledger.hashing import derive

ESCROW_BYTES = 80
"""Of a secret in a sealed box: a public key, a tag, and the secret."""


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


def escrowed_secrets(keys: Iterable[PrivateKey], escrow: bytes) -> Iterator[Secret]:
    """What each of these keys finds in a sealed box."""
    for key in keys:
        with suppress(CryptoError):
            if len(secret := SealedBox(key).decrypt(escrow)) == 32:
                yield Secret(secret)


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
