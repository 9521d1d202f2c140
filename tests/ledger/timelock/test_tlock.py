import json
import os
import random
import subprocess
from pathlib import Path

import pytest

from ledger.errors import Corrupt
from ledger.timelock import age, ibe
from ledger.timelock.chain import QUICKNET
from ledger.timelock.tlock import lock, locked_to, unlock
from tests.outside import program
from tests.services.drand import Drand, beacon_json
from tests.services.loopback import tool

CHUNK = 65536
KEY, NONCE = bytes(range(16)), bytes(16)


@pytest.fixture
def from_go(shared):
    return (shared / "vectors/tlock-round-12040883.age").read_bytes()


def stanza(chain, round):
    return age.Stanza(
        ("tlock", str(round), chain.hash.hex()), ibe.wrap(chain.public_key, round, KEY, bytes(16))
    )


def test_the_go_tools_ciphertext_opens_with_either_line_end(from_go, real_beacons):
    assert locked_to(from_go) == (QUICKNET.hash, 12040883)
    for raw in (from_go, b"\n" + from_go.replace(b"\n", b"\r\n")):
        assert unlock(QUICKNET, real_beacons[12040883], raw).strip() == b"hello world"


def test_tlock_js_opens_ours_and_we_open_its(real_beacons):
    beacon = real_beacons[1000]
    messages = [random.Random(size).randbytes(size) for size in (1, CHUNK, 2 * CHUNK + 1)]
    job = {
        "chain": {
            "hash": QUICKNET.hash.hex(),
            "public_key": QUICKNET.public_key.hex(),
            "genesis_time": QUICKNET.genesis,
            "period": QUICKNET.period,
            "schemeID": "bls-unchained-g1-rfc9380",
        },
        "beacon": beacon_json(beacon),
        "open": [lock(QUICKNET, 1000, message).hex() for message in messages],
        "lock": [message.hex() for message in messages],
    }
    done = subprocess.run(
        [program("node"), Path(__file__).with_name("peer.js")],
        input=json.dumps(job),
        env={**os.environ, "NODE_PATH": str(tool("tlock-js/node_modules"))},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert [bytes.fromhex(opened) for opened in result["opened"]] == messages
    assert [unlock(QUICKNET, beacon, locked.encode()) for locked in result["locked"]] == messages


@pytest.mark.parametrize("size", [0, 1, CHUNK - 1, CHUNK, CHUNK + 1])
def test_what_is_locked_unlocks(drand, size):
    data = random.Random(size).randbytes(size)
    assert unlock(drand.chain, drand.mint(9), lock(drand.chain, 9, data)) == data


def test_each_lock_is_fresh_unless_the_randomness_is_given(drand):
    assert lock(drand.chain, 9, b"x") != lock(drand.chain, 9, b"x")
    assert len({lock(drand.chain, 9, b"x", random=random.Random(1).randbytes) for _ in range(2)}) == 1


def test_only_the_right_beacon_of_the_right_chain_unlocks(drand):
    locked, other = lock(drand.chain, 9, b"x"), Drand(name="other")
    for chain, beacon, cause in [
        (drand.chain, drand.mint(8), "locked to round 9, not 8"),
        (drand.chain, drand.mint(8)._replace(round=9), "not the chain's signature"),
        (other.chain, other.mint(9), "locked to the chain"),
    ]:
        with pytest.raises(Corrupt, match=cause):
            unlock(chain, beacon, locked)


def test_a_ciphertext_that_lies_about_its_round_does_not_open(drand):
    lying = age.seal(stanza(drand.chain, 9)._replace(body=stanza(drand.chain, 10).body), KEY, NONCE, b"x")
    assert locked_to(lying).round == 9
    with pytest.raises(Corrupt, match="does not open"):
        unlock(drand.chain, drand.mint(9), lying)


def test_identity_points_are_refused(drand):
    identity, honest = b"\xc0" + bytes(95), stanza(drand.chain, 9)
    with pytest.raises(Corrupt, match="identity"):
        lock(drand.chain._replace(public_key=identity), 9, b"x")
    sealed = age.seal(honest._replace(body=identity + honest.body[96:]), KEY, NONCE, b"x")
    with pytest.raises(Corrupt, match="identity"):
        unlock(drand.chain, drand.mint(9), sealed)


def test_every_changed_byte_and_every_cut_is_refused(drand):
    locked, beacon = lock(drand.chain, 9, b"weights"), drand.mint(9)
    for at in range(len(locked)):
        for damaged in (locked[:at], locked[:at] + bytes([locked[at] ^ 1]) + locked[at + 1 :]):
            with pytest.raises(Corrupt):
                unlock(drand.chain, beacon, damaged)


def test_a_ciphertext_with_no_room_for_content_names_no_round(drand):
    with pytest.raises(Corrupt, match="cut short"):
        locked_to(lock(drand.chain, 9, b"")[:-1])


def test_chunks_cannot_be_dropped_swapped_or_added(drand):
    locked, size = age.seal(stanza(drand.chain, 9), KEY, NONCE, bytes(3 * CHUNK)), CHUNK + 16
    head, first, second, third = (
        locked[: -3 * size],
        *(locked[-3 * size :][at * size :][:size] for at in range(3)),
    )
    cipher = age._cipher(KEY, NONCE)
    empty_last = cipher.encrypt((1).to_bytes(11) + b"\1", b"", None)
    for chunks in (
        [first, second],
        [second, first, third],
        [first, second, third, b"x"],
        [first, empty_last],
    ):
        with pytest.raises(Corrupt):
            unlock(drand.chain, drand.mint(9), head + b"".join(chunks))


def test_only_one_plain_tlock_stanza_names_a_round(drand):
    honest, chain = stanza(drand.chain, 9), drand.chain.hash.hex()
    arguments = [
        f"tlock 09 {chain}",
        f"tlock 0 {chain}",
        f"tlock {2**64} {chain}",
        "tlock 9",
        f"X25519 9 {chain}",
    ]
    stanzas = [honest._replace(arguments=tuple(words.split())) for words in arguments]
    for wrong in [*stanzas, honest._replace(body=honest.body[:96])]:
        with pytest.raises(Corrupt, match="not timelocked"):
            locked_to(age.seal(wrong, KEY, NONCE, b"x"))
    with pytest.raises(Corrupt, match="one recipient"):
        locked_to(age.seal(honest, KEY, NONCE, b"x").replace(b"\n---", b"\n-> another\n\n---", 1))


def test_damaged_armor_is_refused(from_go):
    for damaged in (
        from_go + b"x",
        from_go.replace(b"\n", b"", 2),
        from_go[:-20],
        from_go.replace(b"Q==", b"R=="),
    ):
        with pytest.raises(Corrupt):
            locked_to(damaged)
