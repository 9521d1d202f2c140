import json
import subprocess
import sys

import pytest

from ledger.errors import BadInput, Corrupt, Unavailable
from ledger.timelock import pairing
from ledger.timelock.beacon import check_beacon, fetch_beacon
from ledger.timelock.chain import QUICKNET, Beacon
from tests.outside import ROOT
from tests.services.drand import beacon_json, drand_relay
from tests.services.loopback import serving


def test_the_round_from_an_instant_is_the_first_that_is_not_before_it():
    for instant in range(QUICKNET.genesis - 7, QUICKNET.genesis + 20):
        first = next(round for round in range(1, 20) if 1692803367 + 3 * (round - 1) >= instant)
        assert QUICKNET.round_from(instant) == first
        assert QUICKNET.time_of(first) == 1692803367 + 3 * (first - 1)


@pytest.mark.parametrize("round", [1000, 12040883])
def test_a_real_beacon_verifies_for_its_own_round_and_chain_only(real_beacons, drand, round):
    beacon = real_beacons[round]
    check_beacon(QUICKNET, beacon)
    for chain, wrong in [(QUICKNET, beacon._replace(round=round + 1)), (drand.chain, beacon)]:
        with pytest.raises(Corrupt, match="not the chain's signature"):
            check_beacon(chain, wrong)


def test_identity_points_are_refused_although_they_satisfy_the_equation(drand):
    chain = drand.chain._replace(public_key=b"\xc0" + bytes(95))
    beacon = Beacon(1, b"\xc0" + bytes(47))
    with pytest.raises(Corrupt, match="key is the identity"):
        check_beacon(chain, beacon)
    with pytest.raises(Corrupt, match="round 1 is the identity"):
        check_beacon(drand.chain, beacon)


def test_a_point_of_the_curve_outside_the_group_is_refused(drand):
    outside = b"\x80" + (4).to_bytes(47)
    assert not pairing.library().G1Point.from_compressed_bytes_unchecked(outside).is_in_subgroup()
    for signature in (outside, b"", bytes(48), drand.mint(1).signature + b"\0"):
        with pytest.raises(Corrupt, match="not a point"):
            check_beacon(drand.chain, Beacon(1, signature))


@pytest.mark.parametrize("round", [0, -1, 2**64])
def test_a_round_has_a_range(drand, round):
    with pytest.raises(BadInput, match="not a drand round"):
        check_beacon(drand.chain, drand.mint(1)._replace(round=round))


def test_a_relay_gives_a_round_once_it_is_due():
    with drand_relay() as relay:
        relay.time = relay.chain.time_of(500) - 1
        with pytest.raises(Unavailable, match="later"):
            fetch_beacon(relay.url, relay.chain, 500)
        relay.time += 1
        assert fetch_beacon(relay.url + "/", relay.chain, 500) == relay.mint(500)
        with pytest.raises(Unavailable, match="does not carry this chain"):
            fetch_beacon(relay.url, QUICKNET, 500)


def test_a_relay_is_not_believed(drand):
    another_round = json.dumps(beacon_json(drand.mint(6))).encode()
    for reply in (another_round, b"<html>", b"[]", b"{}", b'{"signature": 1}', b"[" * 4000, bytes(5000)):
        with (
            serving(lambda *_, reply=reply: (200, reply)) as url,
            pytest.raises(Unavailable, match="another relay"),
        ):
            fetch_beacon(url, drand.chain, 5)


def test_a_library_that_gives_another_answer_is_not_used(monkeypatch):
    right = pairing._pair
    monkeypatch.setattr(pairing, "_pair", lambda *arguments: right(*arguments)[::-1])
    with pytest.raises(Unavailable, match="self-test"):
        pairing.library.__wrapped__()


def test_without_the_extra_everything_imports_and_locking_gives_the_install_command():
    code = """
import sys
sys.modules["py_arkworks_bls12381"] = None
from ledger.timelock.chain import QUICKNET
from ledger.timelock.tlock import lock
lock(QUICKNET, QUICKNET.round_from(0), b"")
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    last = done.stderr.splitlines()[-1]
    assert last.startswith("ledger.errors.Unavailable")
    assert "pip install '.[drand]'" in last


def test_a_missing_library_is_unavailable(monkeypatch):
    monkeypatch.setitem(sys.modules, "py_arkworks_bls12381", None)
    with pytest.raises(Unavailable, match="need an extra package"):
        pairing.library.__wrapped__()
