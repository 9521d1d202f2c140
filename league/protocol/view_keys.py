"""The secrets of a private season, and the prices that they encrypt.

Each round's secret is a hash of the next one's, so one secret gives every earlier round and no later one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from nacl.bindings import sodium_pad, sodium_unpad
from nacl.exceptions import CryptoError
from nacl.public import PrivateKey
from nacl.secret import Aead
from pydantic import Field

from league.errors import Corrupt
from league.protocol.prices import Prices
from league.protocol.values import Name, RoundNumber
from ledger.codec import Count, Items, Wire, encode
from ledger.hashing import derive

_CELL_BYTES = 24
"""Room for a price of 17 digits down to 0.00001. A longer one borrows from the shorter ones around it."""


class EncryptedPrices(Wire):
    """The blob of a private season's release or correction."""

    season: Name
    round: RoundNumber
    box: Annotated[bytes, Field(min_length=Aead.NONCE_SIZE + Aead.MACBYTES + 1)]


class RoundPrices(Wire):
    """What that blob hides. The state holds nothing secret, so the rest of the round's `Release` is here."""

    prices: Prices
    start: Count
    stale: Items[Count]
    retired: Items[Count]

    @property
    def room(self) -> int:
        """The size to pad to. It follows from the table's shape, and tells nothing of its digits or gaps."""
        rows = len(self.prices.times) * (1 + len(self.prices.columns)) + 2
        return rows * _CELL_BYTES * (len(self.prices.assets) + 1) + len(encode(self.prices.assets)) + 256


@dataclass(frozen=True)
class ViewKey:
    """Opens rounds 1 to `through` of one season."""

    through: int
    secret: bytes = field(repr=False)

    @cached_property
    def _secrets(self) -> dict[int, bytes]:
        secrets = {self.through: self.secret}
        for number in range(self.through, 1, -1):
            secrets[number - 1] = derive("earlier-round", secrets[number])
        return secrets

    def up_to(self, number: int) -> "ViewKey":
        return ViewKey(number, self._secrets[number])

    def escrow_key(self, number: int) -> PrivateKey:
        return PrivateKey(derive("round-escrow-key", self._secrets[number]))

    def public_key(self, number: int) -> bytes:
        return bytes(self.escrow_key(number).public_key)

    def fits(self, round_keys: Sequence[bytes]) -> bool:
        """The cipher does not commit to its key, so two keys could open one blob to different prices.

        The public keys in the rules do commit, and a key that derives all of them is the only one.
        """
        numbers = range(self.through, 0, -1)
        return self.through <= len(round_keys) and all(
            self.public_key(number) == round_keys[number - 1] for number in numbers
        )

    def encrypt(self, number: int, plain: bytes, room: int) -> bytes:
        """With a fresh nonce, and padded to a multiple of `room`."""
        return bytes(self._cipher(number).encrypt(sodium_pad(plain, room)))

    def decrypt(self, number: int, box: bytes) -> bytes:
        try:
            padded = self._cipher(number).decrypt(box)
            return sodium_unpad(padded, len(padded))
        except CryptoError:
            raise Corrupt(f"it does not decrypt with the key of round {number}") from None

    def _cipher(self, number: int) -> Aead:
        return Aead(derive("round-cipher-key", self._secrets[number]))
