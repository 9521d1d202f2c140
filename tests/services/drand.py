"""A made-up drand chain, whose secret is known, and a relay for it."""

import json
import re
from contextlib import contextmanager
from hashlib import sha256

from ledger.timelock import pairing
from ledger.timelock.chain import Beacon, Chain
from tests.services.loopback import serving


class Drand:
    """The relay serves each round that is due by `time`. While `status` is set, it answers that."""

    def __init__(self, time=0, name="made-up", genesis=946_684_800, period=3):
        self._secret = int.from_bytes(sha256(name.encode()).digest()) % pairing.ORDER
        public = pairing.times(pairing.generator(), self._secret).to_compressed_bytes()
        self.chain = Chain(sha256(public).digest(), public, genesis, period)
        self.url = None
        self.time = time
        self.status = None

    def mint(self, round):
        """The beacon of any round, due or not."""
        return Beacon(round, pairing.times(pairing.round_point(round), self._secret).to_compressed_bytes())

    def answer(self, path, _):
        match = re.fullmatch(rf"/{self.chain.hash.hex()}/public/([1-9][0-9]*)", path)
        if self.status or not match:
            return self.status or 404, b""
        if self.chain.time_of(int(match[1])) > self.time:
            return 425, b"too early"
        return 200, json.dumps(beacon_json(self.mint(int(match[1])))).encode()


def chain_json(chain):
    """As a relay's `/info` has it, and a season file takes it."""
    keys = {"hash": chain.hash.hex(), "public_key": chain.public_key.hex()}
    return keys | {"genesis_time": chain.genesis, "period": chain.period}


def beacon_json(beacon):
    randomness = sha256(beacon.signature).hexdigest()
    return {"round": beacon.round, "randomness": randomness, "signature": beacon.signature.hex()}


@contextmanager
def drand_relay(time=0, **chain):
    drand = Drand(time, **chain)
    with serving(drand.answer) as drand.url:
        yield drand
