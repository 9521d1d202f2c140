"""Ed25519, with libsodium's strict reading: canonical encodings only, and keys of prime order only."""

from nacl.bindings import crypto_core_ed25519_is_valid_point, crypto_sign_open
from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey

from ledger.hashing import digest

SIGNATURE_BYTES = 64


class Signer:
    def __init__(self, seed: bytes) -> None:
        self._key = SigningKey(seed)
        self.public = bytes(self._key.verify_key)

    def sign(self, message: bytes) -> bytes:
        return self._key.sign(message).signature


def is_sound_key(public: bytes) -> bool:
    """Libraries disagree about signatures by any other key, so no other key may be admitted."""
    return len(public) == 32 and crypto_core_ed25519_is_valid_point(public)


def is_signed(public: bytes, message: bytes, signature: bytes) -> bool:
    if len(public) != 32 or len(signature) != SIGNATURE_BYTES:
        return False
    try:
        crypto_sign_open(signature + message, public)
    except BadSignatureError:
        return False
    return True


def key_digest(public: bytes) -> bytes:
    """What a key event says of the next key, without showing it."""
    return digest("next-key", public)
