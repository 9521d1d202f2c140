"""BLS12-381, from the one optional library. Only this module imports it."""

from functools import cache
from hashlib import sha256
from types import ModuleType
from typing import Any

from ledger.errors import BadInput, Corrupt, Unavailable, install
from ledger.timelock.chain import MAX_ROUND

Point = Any

ORDER = 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001
G2_BYTES = 96

KNOWN_PAIRING = "2e0726ef566aea6cdabbcc1b47c290c44facc5280f61a0fe0d24d02c0f44646e"
"""SHA-256 of round 1's point paired with the generator, as tlock-js works it out."""

_DOMAIN = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"


@cache
def library() -> ModuleType:
    """The library, once it has given a known answer. A wrong one would lock bytes that nobody can open."""
    try:
        import py_arkworks_bls12381 as bls
    except ImportError:
        raise Unavailable(f"drand timelocks need an extra package. {install('drand')}.") from None
    try:
        sound = sha256(_pair(bls, _round_point(bls, 1), bls.G2Point())).hexdigest() == KNOWN_PAIRING
    except (AttributeError, TypeError, ValueError):
        sound = False
    if not sound:
        raise Unavailable(f"py-arkworks-bls12381 fails its self-test. {install('drand')}.")
    return bls


def round_point(round: int) -> Point:
    """The point of G1 that a chain signs for a round."""
    if not 1 <= round <= MAX_ROUND:
        raise BadInput(f"{round} is not a drand round. Give a number from 1 to 2^64 - 1.")
    return _round_point(library(), round)


def generator() -> Point:
    """Of G2, where public keys are."""
    return library().G2Point()


def times(point: Point, number: int) -> Point:
    return point * library().Scalar(number)


def pair(first: Point, second: Point) -> bytes:
    return _pair(library(), first, second)


def parse_g1(raw: bytes, what: str) -> Point:
    return _parse(library().G1Point, raw, what)


def parse_g2(raw: bytes, what: str) -> Point:
    return _parse(library().G2Point, raw, what)


def _parse(group: Any, raw: bytes, what: str) -> Point:
    try:
        point = group.from_compressed_bytes(raw)
    except ValueError:
        raise Corrupt(f"{what} is not a point of the right group") from None
    # The identity pairs to 1 with anything, so it would verify every beacon and hide nothing.
    if point == group.identity():
        raise Corrupt(f"{what} is the identity point")
    return point


def _round_point(bls: ModuleType, round: int) -> Point:
    return bls.G1Point.hash_to_curve(sha256(round.to_bytes(8)).digest(), _DOMAIN)


def _pair(bls: ModuleType, first: Point, second: Point) -> bytes:
    """The library gives a pairing's bytes only as text, and in the reverse of drand's order."""
    return bytes.fromhex(str(bls.GT.pairing(first, second)))[::-1]
