"""tlock's files: an age envelope whose stanza is `tlock ROUND CHAINHASH`, around the wrapped file key."""

import re
import secrets
from collections.abc import Callable
from typing import NamedTuple

from ledger.errors import Corrupt
from ledger.timelock import age, ibe
from ledger.timelock.beacon import check_beacon
from ledger.timelock.chain import MAX_ROUND, Beacon, Chain

_STANZA = re.compile(r"tlock ([1-9][0-9]{0,19}) ([0-9a-f]{64})")


class Target(NamedTuple):
    chain_hash: bytes
    round: int


def lock(
    chain: Chain, round: int, data: bytes, *, random: Callable[[int], bytes] = secrets.token_bytes
) -> bytes:
    """Needs no network. Whoever can predict `random` can open the result at once."""
    file_key = random(ibe.KEY_BYTES)
    wrapped = ibe.wrap(chain.public_key, round, file_key, random(ibe.KEY_BYTES))
    stanza = age.Stanza(("tlock", str(round), chain.hash.hex()), wrapped)
    return age.seal(stanza, file_key, random(age.NONCE_BYTES), data)


def locked_to(ciphertext: bytes) -> Target:
    """The round and chain that a ciphertext names. Only unlocking it shows whether that is true."""
    return _target(age.parse_envelope(ciphertext).stanza)


def unlock(chain: Chain, beacon: Beacon, ciphertext: bytes) -> bytes:
    envelope = age.parse_envelope(ciphertext)
    target = _target(envelope.stanza)
    if target.chain_hash != chain.hash:
        raise Corrupt(
            f"the ciphertext is locked to the chain {target.chain_hash.hex()}, not {chain.hash.hex()}"
        )
    if target.round != beacon.round:
        raise Corrupt(f"the ciphertext is locked to round {target.round}, not {beacon.round}")
    check_beacon(chain, beacon)
    return age.open_envelope(envelope, ibe.unwrap(beacon.signature, envelope.stanza.body))


def _target(stanza: age.Stanza) -> Target:
    match = _STANZA.fullmatch(" ".join(stanza.arguments))
    if not match or int(match[1]) > MAX_ROUND or len(stanza.body) != ibe.WRAPPED_BYTES:
        raise Corrupt("the ciphertext is not timelocked to a drand round")
    return Target(bytes.fromhex(match[2]), int(match[1]))
