"""Boneh-Franklin identity-based encryption of a 16-byte key, as tlock does it (eprint.iacr.org/2023/189).

The identity is a round, and its private key is that round's beacon. With the round's point Q, the chain's
key P, the generator G, random bytes s and r = H3(s, key), the ciphertext is

    r G  ||  s xor H2(e(r Q, P))  ||  key xor H4(s)
"""

from hashlib import sha256
from itertools import count

from ledger.errors import Corrupt
from ledger.timelock import pairing

KEY_BYTES = 16
WRAPPED_BYTES = pairing.G2_BYTES + 2 * KEY_BYTES


def wrap(public_key: bytes, round: int, key: bytes, sigma: bytes) -> bytes:
    chain_key, r = pairing.parse_g2(public_key, "the chain's key"), _exponent(sigma, key)
    shared = pairing.pair(pairing.times(pairing.round_point(round), r), chain_key)
    return _commitment(r) + _mask(sigma, b"IBE-H2", shared) + _mask(key, b"IBE-H4", sigma)


def unwrap(signature: bytes, wrapped: bytes) -> bytes:
    commitment, masked = wrapped[: pairing.G2_BYTES], wrapped[pairing.G2_BYTES :]
    point = pairing.parse_g2(commitment, "the timelock's first part")
    shared = pairing.pair(pairing.parse_g1(signature, "the beacon"), point)
    sigma = _mask(masked[:KEY_BYTES], b"IBE-H2", shared)
    key = _mask(masked[KEY_BYTES:], b"IBE-H4", sigma)
    if _commitment(_exponent(sigma, key)) != commitment:
        raise Corrupt("the timelock does not open with the beacon of the round that it names")
    return key


def _commitment(r: int) -> bytes:
    return bytes(pairing.times(pairing.generator(), r).to_compressed_bytes())


def _mask(data: bytes, label: bytes, secret: bytes) -> bytes:
    pad = sha256(label + secret).digest()[:KEY_BYTES]
    return bytes(a ^ b for a, b in zip(data, pad, strict=True))


def _exponent(sigma: bytes, key: bytes) -> int:
    """H3: draw 255-bit numbers until one is below the group's order."""
    seed = sha256(b"IBE-H3" + sigma + key).digest()
    draws = (sha256(attempt.to_bytes(2, "little") + seed).digest() for attempt in count(1))
    numbers = (int.from_bytes(bytes([draw[0] >> 1]) + draw[1:]) for draw in draws)
    return next(number for number in numbers if number < pairing.ORDER)
