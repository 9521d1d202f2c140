"""Worked values of rules 2 and scorer 2.

The keys, ciphers, commitments and weights are worked out from docs/format.md with none of the product's code,
so that both verifiers are held to something that neither of them made. Bytes are in hex.
"""

import os
import random

import cbor2
from blake3 import blake3
from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_encrypt as encrypt
from nacl.public import PrivateKey, SealedBox

import league
from league.config.season import read_season
from scoring.v2.hurdle import corrected, luckiest
from scoring.v2.presets import PRESETS
from tests.league.private.test_second_reader import prefix

LEAGUE, SEAL, NONCE = bytes(range(32)), bytes(range(32, 64)), bytes(range(64, 88))
WHOLE = 10**12


def values():
    secrets = [_keyed("season-secret", SEAL, cbor2.dumps([LEAGUE, "fund"]))]
    for _ in range(2):
        secrets.insert(0, _keyed("earlier-round", secrets[0]))
    return {
        "round_secrets": list(_round_secrets(secrets)),
        "viewing_keys": list(_viewing_keys(secrets)),
        "boxes": list(_boxes(secrets)),
        "escrows": list(_escrows(secrets)),
        "data_commitments": list(_data_commitments()),
        "weights": list(_weights()),
        "rounding": list(_rounding()),
        "presets": list(_presets()),
        "hurdles": list(_hurdles()),
        "scores": list(_scores()),
    }


def _case(name, result, outcome="valid", **given):
    return {"name": name, "given": in_hex(given), "outcome": outcome, "result": in_hex(result)}


def in_hex(value):
    if isinstance(value, dict):
        return {key: in_hex(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(in_hex, value))
    return value.hex() if isinstance(value, bytes) else value


def _keyed(domain, key, data=b""):
    return blake3(prefix(domain) + data, key=key).digest()


def _hash(domain, data):
    return blake3(prefix(domain) + data).digest()


def _public_key(secret):
    return PrivateKey(_keyed("round-escrow-key", secret)).public_key


def _round_secrets(secrets):
    for number, secret in enumerate(secrets, 1):
        result = {"secret": secret, "escrow_key": _keyed("round-escrow-key", secret)}
        result["public_key"] = bytes(_public_key(secret))
        yield _case(
            f"round {number} of 3", result, seal=SEAL, league=LEAGUE, season="fund", rounds=3, round=number
        )


def _viewing_keys(secrets):
    listed = [bytes(_public_key(secret)) for secret in secrets]
    yield _case("the last key", True, through=3, secret=secrets[2], round_keys=listed)
    yield _case("an earlier key", True, through=1, secret=secrets[0], round_keys=listed)
    yield _case("another round's key", None, "key", through=2, secret=secrets[2], round_keys=listed)
    yield _case("a round too many", None, "key", through=3, secret=secrets[2], round_keys=listed[:2])
    yield _case(
        "a false earlier round", None, "key", through=3, secret=secrets[2], round_keys=[SEAL, *listed[1:]]
    )


def _boxes(secrets):
    def box(padded, secret=secrets[1]):
        return NONCE + encrypt(padded, None, NONCE, _keyed("round-cipher-key", secret))

    text, key = b"\x80text\x80\0", {"through": 3, "secret": secrets[2], "round": 2}
    yield _case("padded with zeros", text, box=box(text + b"\x80" + bytes(9)), **key)
    yield _case("with no zeros", text, box=box(text + b"\x80"), **key)
    yield _case("an empty text", b"", box=box(b"\x80"), **key)
    yield _case("under another round's key", None, "cipher", box=box(text + b"\x80", secrets[2]), **key)
    yield _case("cut short", None, "cipher", box=box(text + b"\x80")[:-1], **key)
    yield _case("with no mark", None, "padding", box=box(b"text" + bytes(4)), **key)
    yield _case("only zeros", None, "padding", box=box(bytes(4)), **key)


def _escrows(secrets):
    context, decision = (
        cbor2.dumps(["decision", LEAGUE, "fund", "ada", 2, 1, NONCE]),
        b"\0" + WHOLE.to_bytes(8),
    )
    key, to_the_round = _keyed("commitment-key", SEAL, context), SealedBox(_public_key(secrets[1]))
    given = {"secret": secrets[1], "context": context, "nonce": NONCE, "escrow": to_the_round.encrypt(key)}
    given["sealed"] = encrypt(decision, None, NONCE, _keyed("box", key))
    given["commitment"] = _hash("commitment", context + _keyed("salt", key) + decision)
    yield _case("a decision", decision, **given)
    for name, outcome, change in (
        ("sealed to another round", "escrow", {"escrow": SealedBox(_public_key(secrets[0])).encrypt(key)}),
        ("from a sender of low order", "escrow", {"escrow": bytes(32) + given["escrow"][32:]}),
        ("with another key inside", "cipher", {"escrow": to_the_round.encrypt(os.urandom(32))}),
        ("of other weights", "commitment", {"sealed": encrypt(bytes(9), None, NONCE, _keyed("box", key))}),
    ):
        yield _case(name, None, outcome, **given | change)


def _data_commitments():
    context = cbor2.dumps(["data", LEAGUE, "held", NONCE])
    for name, blobs in (("prices alone", [b"prices"]), ("prices and side data", [b"prices", b"side"])):
        result = _hash("commitment", context + SEAL + b"".join(_hash("blob", blob) for blob in blobs))
        yield _case(name, result, league=LEAGUE, season="held", nonce=NONCE, salt=SEAL, blobs=blobs)


def _weights():
    """Each result is written out, and not computed."""
    usual, half, slack = {"min_gross": "0.25", "max_gross": "1", "max_weight": "0.6"}, WHOLE // 2, 999_999
    most, geared = 6 * WHOLE // 10, {"min_gross": "0", "max_gross": "3", "max_weight": None}
    for name, mandate, weights, result in (
        ("at the limits", usual, [most, -4 * WHOLE // 10], [most, -4 * WHOLE // 10]),
        ("a weight within the slack", usual, [-most - slack, 5], [-most, 5]),
        ("a weight past the slack", usual, [-most - slack - 1, 5], None),
        ("a gross within the slack", usual, [half + slack, -half], [500_000_499_999, -499_999_500_000]),
        ("a gross past the slack", usual, [half + slack + 1, -half], None),
        ("too little, within the slack", usual, [WHOLE // 4 - slack - 2, 0], [WHOLE // 4 - slack - 2, 0]),
        ("too little, past the slack", usual, [WHOLE // 4 - slack - 3, 0], None),
        ("the slack of a higher limit", geared, [3 * WHOLE + 2_999_999, 0], [3 * WHOLE, 0]),
        ("past the slack of a higher limit", geared, [3 * WHOLE + 3_000_000, 0], None),
    ):
        yield _case(name, result, "valid" if result else "outside-mandate", mandate=mandate, weights=weights)


def _rounding():
    """The integers are text, since JSON's numbers stop at 2^53."""
    most = 2**63 - 1
    pairs = (
        (49_999, 0),
        (50_000, 10**5),
        (-50_000, -(10**5)),
        (250_000, 300_000),
        (most, most),
        (-most, -most),
    )
    return (_case(str(figure), str(result), figure=str(figure)) for figure, result in pairs)


def _presets():
    """The complete rules that a short season file stands for, under each preset and under none."""
    schedule = {"start": "2024-01-05", "every": "7d", "rounds": 1}
    file = {"rules": 2, "name": "s", "assets": ["AAA", "BBB"], "close": "16:00 UTC", "schedule": schedule}
    for name, more in (("the default", {}), *((each, {"preset": each}) for each in PRESETS)):
        yield _case(name, read_season(file | more).encode(), file=file | more)


def _hurdles():
    for trials, alpha, bars in ((1, 0.05, 40), (20, 0.05, 61.5), (5_000, 0.01, 756), (10**15, 1e-9, 1.5)):
        quantile = luckiest(trials, alpha)
        result = {"quantile": quantile, "corrected": corrected(quantile, bars)}
        yield _case(f"{trials:,} trials", result, trials=trials, alpha=alpha, effective_bars=bars)


def _scores():
    draw = random.Random(2)
    market, *noise = ([draw.gauss(0, 0.01) for _ in range(60)] for _ in range(3))
    returns = {
        name: [round(edge + own / 2 + common / 2, 4) for own, common in zip(track, market, strict=True)]
        for name, edge, track in zip(("skilled", "lucky"), (0.006, 0.001), noise, strict=True)
    }
    given = {"returns": returns, "benchmark": [round(each, 4) for each in market], "trials": 20}
    given |= {"periods_per_year": 252, "preset": "calibrated"}
    yield _case("two tracks", scored(**given), **given)


def scored(returns, **options):
    return [
        {
            "entry": row["entry"],
            "verdict": row["verdict"],
            "figures": {name: each for name, each in row["figures"].items() if name != "e_value"},
            "gates": [
                [gate[key] for key in ("name", "status", "value", "threshold")] for gate in row["gates"]
            ],
        }
        for row in league.score(returns, **options).to_json()["rows"]
    ]
