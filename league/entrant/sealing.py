"""How an author makes a commitment that its key file alone can open again.

A key for each commitment derives from a seal secret and the commitment's context, which holds 24 fresh
random bytes. The salt, and the key of the sealed copy in the log, derive from that key.
"""

import secrets

from nacl.public import PrivateKey

from league.config.keys import Keys
from league.protocol.commitments import commit
from league.protocol.sealed import Secret
from ledger.hashing import derive


def new_nonce() -> bytes:
    return secrets.token_bytes(24)


def secrets_for(keys: Keys, context: bytes) -> list[Secret]:
    """One for each seal that these keys have had. The first is for new commitments."""
    return [Secret(derive("commitment-key", seal, context)) for seal in reversed(keys.seals)]


def find_salt(keys: Keys, context: bytes, content: bytes, commitment: bytes) -> bytes | None:
    """The salt with which these keys committed to this content, if they did."""
    salts = (secret.salt for secret in secrets_for(keys, context))
    return next((salt for salt in salts if commit(context, salt, content) == commitment), None)


def escrow_key(seal: bytes) -> PrivateKey:
    """An operator's X25519 key, to which entrants seal where a season asks for that."""
    return PrivateKey(derive("escrow-key", seal))
