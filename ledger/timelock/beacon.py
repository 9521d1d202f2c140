"""drand beacons. A beacon proves itself, so the relay that hands it over need not be trusted."""

import json
from contextlib import closing
from functools import lru_cache

from ledger.errors import Corrupt, Unavailable
from ledger.sources import Web
from ledger.timelock import pairing
from ledger.timelock.chain import Beacon, Chain

MAX_REPLY_BYTES = 4096


@lru_cache(maxsize=64)  # One beacon opens many ciphertexts.
def check_beacon(chain: Chain, beacon: Beacon) -> None:
    key = pairing.parse_g2(chain.public_key, "the chain's key")
    signature = pairing.parse_g1(beacon.signature, f"the beacon of round {beacon.round}")
    if pairing.pair(signature, pairing.generator()) != pairing.pair(pairing.round_point(beacon.round), key):
        raise Corrupt(f"the beacon is not the chain's signature for round {beacon.round}")


def fetch_beacon(relay: str, chain: Chain, round: int) -> Beacon:
    """A verified beacon. Whatever the relay gets wrong is `Unavailable`, since another may get it right."""
    try:
        with closing(Web(relay)) as web:
            reply = web.read(f"{chain.hash.hex()}/public/{round}", MAX_REPLY_BYTES)
        if reply is None:
            raise Corrupt("it has none yet, or does not carry this chain")
        beacon = Beacon(round, _signature(reply))
        check_beacon(chain, beacon)
    except Corrupt as fault:
        raise Unavailable(
            f"no beacon for round {round} from {relay}: {fault}. Try later, or use another relay."
        ) from None
    return beacon


def _signature(reply: bytes) -> bytes:
    try:
        return bytes.fromhex(json.loads(reply)["signature"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Corrupt("its reply is not a beacon") from None
