"""Opens a private season from docs/format.md alone, with none of the product's code."""

import struct
import tomllib

import blake3
import cbor2
import pytest
from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_decrypt as decrypt
from nacl.exceptions import CryptoError
from nacl.public import PrivateKey, SealedBox

from tests.league.private.kit import PLANS, records_of
from tests.world import ASSETS, start


def prefix(domain):
    return f"forward-league/1/{domain}\n".encode()


def keyed(domain, key):
    return blake3.blake3(prefix(domain), key=key).digest()


def open_prices(secret, box):
    padded = decrypt(box[24:], None, box[:24], keyed("round-cipher-key", secret))
    assert padded.rstrip(b"\0").endswith(b"\x80")
    return cbor2.loads(padded.rstrip(b"\0")[:-1])


def open_weights(secret, league_id, body):
    key = SealedBox(PrivateKey(keyed("round-escrow-key", secret))).decrypt(body["escrow"])
    content = decrypt(body["sealed"], None, body["nonce"], keyed("box", key))
    place = [body[name] for name in ("season", "entry", "round", "revision", "nonce")]
    opened = cbor2.dumps(["decision", league_id, *place]) + keyed("salt", key) + content
    assert blake3.blake3(prefix("commitment") + opened).digest() == body["commitment"]
    weights = zip(ASSETS, struct.unpack(">3q", content[1:]), strict=True)
    return {asset: weight / 10**12 for asset, weight in weights if weight}


def test_a_key_opens_its_rounds_as_the_format_says_and_no_later_one(private):
    private.score(4)
    league_id, statements = bytes.fromhex(private.id), [each["statement"] for each in records_of(private)]

    def bodies(kind):
        return [each["body"] for each in statements if each["kind"] == kind]

    def blob(named):
        return cbor2.loads((private.public / "blobs" / named.hex()[:2] / named.hex()).read_bytes())

    secrets = {3: bytes.fromhex(tomllib.loads(private.view_key(3).read_text())["secret"])}
    for number in (2, 1):
        secrets[number] = keyed("earlier-round", secrets[number + 1])
    listed = blob(bodies("season-opened")[0]["rules"])["round_keys"]
    boxes = {each["first"]: blob(each["prices"])["box"] for each in bodies("data-revealed")}
    decided = {(each["entry"], each["round"]): each for each in bodies("decision-committed")}
    for number, secret in secrets.items():
        assert bytes(PrivateKey(keyed("round-escrow-key", secret)).public_key) == listed[number - 1]
        hidden = open_prices(secret, boxes[number])
        assert hidden["prices"]["times"][hidden["start"]] == start(number).timestamp()
        closes = [private.prices[asset][start(number + 1).date()] for asset in ASSETS]
        assert list(map(float, hidden["prices"]["close"][-1])) == closes
        assert {name: open_weights(secret, league_id, decided[name, number]) for name in PLANS} == PLANS
        with pytest.raises(CryptoError):
            open_prices(secret, boxes[4])
        with pytest.raises(CryptoError):
            open_weights(secret, league_id, decided["ada", 4])
