"""A drand chain: a network that signs each round's number, and publishes that signature on schedule."""

from typing import NamedTuple

MAX_ROUND = 2**64 - 1


class Chain(NamedTuple):
    """A chain of the scheme `bls-unchained-g1-rfc9380`."""

    hash: bytes
    public_key: bytes
    genesis: int
    """When round 1 was due."""
    period: int

    def time_of(self, round: int) -> int:
        return self.genesis + (round - 1) * self.period

    def round_from(self, instant: int) -> int:
        """The first round that is due at or after `instant`."""
        periods = -((self.genesis - instant) // self.period)
        return 1 + max(0, periods)


class Beacon(NamedTuple):
    round: int
    signature: bytes
    """The key to everything that was locked to the round."""


QUICKNET = Chain(
    hash=bytes.fromhex("52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971"),
    public_key=bytes.fromhex(
        "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c"
        "8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb"
        "5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a"
    ),
    genesis=1_692_803_367,
    period=3,
)
