"""The app's timelocks open with drand's own library, and hide what they hold until then."""

import json
import os
import random
import subprocess

import pytest

from league.config.season import read_season
from league.protocol.rules.decisions import timelock_round
from ledger.timelock import age, ibe, pairing
from tests.outside import ROOT, program
from tests.services.drand import Drand, beacon_json, chain_json
from tests.services.loopback import tool
from tests.world import season_file


@pytest.fixture(scope="module")
def drand():
    return Drand()


@pytest.fixture(scope="module")
def rules(drand):
    return read_season(season_file(reveal={"seal": "drand", "chain": chain_json(drand.chain)}))


@pytest.fixture(scope="module")
def beacon(drand, rules):
    return drand.mint(timelock_round(rules, drand.chain, 1))


def test_tlock_js_opens_the_apps_timelocks(peer, drand, rules, beacon):
    secrets = [random.Random(seed).randbytes(32).hex() for seed in range(3)]
    job = {
        "chain": chain_json(drand.chain) | {"schemeID": "bls-unchained-g1-rfc9380"},
        "beacon": beacon_json(beacon),
        "open": peer(["escrow", rules.encode(), b"", secret] for secret in secrets),
        "lock": [],
    }
    printed = subprocess.check_output(
        [program("node"), ROOT / "tests/ledger/timelock/peer.js"],
        input=json.dumps(job).encode(),
        env={**os.environ, "NODE_PATH": str(tool("tlock-js/node_modules"))},
    )
    assert json.loads(printed)["opened"] == secrets


def test_each_timelock_has_its_own_file_key_sigma_and_nonce(peer, rules, beacon):
    drawn = set()
    for locked in peer([["escrow", rules.encode(), b"", bytes(32)]] * 2):
        envelope = age.parse_envelope(bytes.fromhex(locked))
        key = ibe.unwrap(beacon.signature, envelope.stanza.body)
        hash_of_sigma = bytes(a ^ b for a, b in zip(key, envelope.stanza.body[-16:], strict=True))
        drawn |= {key, hash_of_sigma, envelope.nonce}
    assert len(drawn) == 6


def test_a_chain_key_on_the_curve_but_outside_its_group_is_refused(peer, drand, rules):
    key = b"\x80" + (2).to_bytes(95)
    assert not pairing.library().G2Point.from_compressed_bytes_unchecked(key).is_in_subgroup()
    [refusal] = peer([["escrow", rules.encode().replace(drand.chain.public_key, key), b"", bytes(32)]])
    assert "unsafe. Nothing was sent" in refusal
