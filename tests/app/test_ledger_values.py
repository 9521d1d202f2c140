"""The app's codec, keys, records, checkpoints and receipts accept exactly what Python's do."""

import random
from hashlib import sha512
from types import SimpleNamespace

import pytest
from nacl import bindings

from league.reader.replay import check_signed
from ledger import codec, merkle
from ledger.checkpoint import checkpoint_text, parse_checkpoint, sign_checkpoint
from ledger.errors import Corrupt
from ledger.hashing import ZERO, prefix
from ledger.keys import Signer, is_signed, is_sound_key
from ledger.note import NoteKey, NoteSignature, sign_note, to_base64
from ledger.receipt import Receipt, make_receipt, parse_receipt
from ledger.records import check_record

OLD, NEW, STRANGER = (Signer(bytes([number]) * 32) for number in range(3))
ORIGIN = "example.org/é"
REFUSED = "refused"
ORDER, FIELD = 2**252 + 27742317777372353535851937790883648493, 2**255 - 19
ORDER_8 = bytes.fromhex("c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a")


def mutants(seeds, count, pieces):
    dice = random.Random(1)
    yield from seeds
    for _ in range(count):
        raw = bytearray(dice.choice(seeds))
        for _ in range(dice.choice([1, 1, 2])):
            at = dice.randrange(len(raw) + 1)
            raw[at : at + dice.choice([0, 1, 1, 2])] = dice.choice(
                [b"", dice.randbytes(1), dice.choice(pieces)]
            )
        yield bytes(raw)


def verdicts(results):
    return [REFUSED if type(each) is dict and each.get("fault") == "corrupt" else each for each in results]


def agree(peer, call, cases, read):
    def expected(raw):
        try:
            return read(raw)
        except Corrupt:
            return REFUSED

    wanted = {raw: expected(raw) for raw in cases}
    assert 0 < list(wanted.values()).count(REFUSED) < len(wanted)
    assert dict(zip(wanted, verdicts(peer([call, raw] for raw in wanted)), strict=True)) == wanted


def recoded(raw):
    return codec.encode(codec.decode(raw)).hex()


def test_changed_encodings_are_judged_alike(ledger_peer):
    edges = [sign * (2**bits + step) for bits in (8, 16, 32, 53) for step in (-1, 0, 1) for sign in (1, -1)]
    keys = ["", "__proto__", "constructor", "toString", "10", "9", "a", "b", "é", "\uffffa", "\U00010000"]
    values = [
        edges,
        2**63 - 1,
        -(2**63),
        dict.fromkeys(keys, 23),
        {"a": {"b": [None, True, False, b"", b"x"]}},
    ]
    values += [["\ufeffa", "\ufeff" + "long " * 9, "\U0001f600", "just over twelve"], {"__proto__": {"a": 1}}]
    pieces = "18 1800 1f 5f 7f 9f bf ff c0 c2 f7 f8 f93c00 fb 80 a0 60 40 c080 eda080 efbbbf f490"
    seeds = [codec.encode(each) for each in values]
    agree(ledger_peer, "recoded", mutants(seeds, 8000, list(map(bytes.fromhex, pieces.split()))), recoded)


def test_each_rule_on_values_is_judged_alike(ledger_peer):
    cases = ["1b8000000000000000", "3b8000000000000000", "f93c00", "f7", "c101", "c24101", "a10101"]
    cases += ["a14001", "a2616101616101", "0000"]
    cases += ["", "a2616201616101", "a262616101616201", "9bffffffffffffffff", "5affffffff", "9affffffff"]
    ends = ("00", "80", "a0")
    cases += [step * depth + end for step in ("81", "a160") for depth in (15, 16, 17, 9999) for end in ends]
    agree(ledger_peer, "recoded", map(bytes.fromhex, cases), recoded)


def test_values_and_containers_are_counted_to_the_last(ledger_peer):
    cases = [("00", 7_999_999), ("80", 1_999_999), ("82f6f6", 1_999_999), ("a26000616100", 1_599_999)]
    for more in (0, 1):
        calls = [["repeated", f"9a{count + more:08x}", item, count + more] for item, count in cases]
        assert verdicts(ledger_peer(calls)) == [REFUSED if more else count for _, count in cases]


def test_more_byte_strings_than_any_blob_has_room_for_are_refused(ledger_peer):
    calls = [["repeated", f"9a{count:08x}", "40", count] for count in (10**6, 10**6 + 1)]
    assert verdicts(ledger_peer(calls)) == [10**6, REFUSED]


def test_schemas_take_only_their_own_values(ledger_peer):
    cases = [("count", 0, 0), ("count", 2**63 - 1, float(2**63)), ("small", 1, 1), ("small", 3, 3)]
    cases += [
        ("int", 1, "1n"),
        ("int", -(2**63), f"{-(2**63)}n"),
        ("exact", {}, {}),
        ("exact", {"a": 1}, {"a": 1}),
    ]
    wrong = {"count": [-1, True, "1"], "int": [None, "1"], "small": [0, 4, 2**60, True]}
    wrong["exact"] = [[], b"", None, {"a": None}, {"b": 1}, {"constructor": 1}, {"__proto__": 1}]
    cases += [(shape, value, REFUSED) for shape, values in wrong.items() for value in values]
    found = verdicts(ledger_peer(["shaped", shape, codec.encode(value)] for shape, value, _ in cases))
    assert [float(each) if type(each) is int else each for each in found] == [each for *_, each in cases]


def test_a_map_keeps_every_key_in_the_order_of_its_encoding(ledger_peer):
    raw = codec.encode(
        dict.fromkeys(["__proto__", "constructor", "prototype", "10", "é", "a", "9", ""], 2**60)
    )
    assert ledger_peer([["mapped", raw]]) == [[list(codec.decode(raw)), raw.hex()]]
    assert verdicts(ledger_peer(["mapped", codec.encode(each)] for each in ([], b"", None))) == [REFUSED] * 3


def little(number):
    return number.to_bytes(32, "little")


def times_base(number):
    return bindings.crypto_scalarmult_ed25519_base_noclamp(little(number)) if number else little(1)


def small_points():
    points = [little(1)]
    while len(points) < 8:
        points.append(bindings.crypto_core_ed25519_add(points[-1], ORDER_8))
    return points


def twisted_signatures():
    """Keys and Rs with every part of small order, alone or added to a large one, and then malformed ones."""
    for secret, nonce in ((5, 7), (5, 0), (0, 7)):
        for key in (bindings.crypto_core_ed25519_add(times_base(secret), each) for each in small_points()):
            for r in (bindings.crypto_core_ed25519_add(times_base(nonce), each) for each in small_points()):
                k = int.from_bytes(sha512(r + key + b"m").digest(), "little")
                yield r + little((nonce + k * secret) % ORDER), b"m", key
    honest = NEW.sign(b"m")
    yield honest[:32] + little(int.from_bytes(honest[32:], "little") + ORDER), b"m", NEW.public
    yield from ((r + honest[32:], b"m", NEW.public) for r in (little(FIELD + 1), little(1 + 2**255)))
    yield from ((honest[:63], b"m", NEW.public), (honest, b"m", NEW.public[:31]))


def check_signatures(peer, cases, platform=None):
    expected = [is_signed(key, message, signature) for signature, message, key in cases]
    assert set(expected) == {True, False}
    if platform:
        assert not any(peer([["platform", platform], *(["accepted", *case] for case in cases)])[1:])
        return
    assert peer(["signed", *case] for case in cases) == expected
    sound = [good and is_sound_key(key) for good, (*_, key) in zip(expected, cases, strict=True)]
    assert peer(["accepted", *case] for case in cases) == sound


@pytest.mark.parametrize("platform", [None, "absent", "without Ed25519", "cofactored"])
def test_only_a_strict_platform_is_believed_about_signatures(ledger_peer, platform):
    check_signatures(ledger_peer, list(twisted_signatures()), platform)


def test_a_platform_is_not_asked_about_the_edges(ledger_peer):
    cases = list(twisted_signatures())
    edges = [case for case in cases if not is_sound_key(case[2]) or case[0][:32] == little(1)] + cases[-5:]
    found = ledger_peer([["platform", "lax"], *(["accepted", *case] for case in [cases[0], *edges])])
    assert found[1:] == [True] + [False] * len(edges)


def test_both_paths_pass_the_reference_vectors(ledger_peer, shared):
    lines = (shared / "vectors/ed25519-edges.txt").read_text().splitlines()
    check_signatures(ledger_peer, [[bytes.fromhex(part) for part in line.split()[:0:-1]] for line in lines])


def test_only_a_key_of_prime_order_may_enter(ledger_peer):
    dice = random.Random(1)
    keys = [bindings.crypto_core_ed25519_add(NEW.public, each) for each in small_points()] + small_points()
    keys += [little(y + sign) for y in (*range(19), *range(FIELD - 1, 2**255)) for sign in (0, 2**255)]
    keys += [b"", *(dice.randbytes(32) for _ in range(100))]
    assert ledger_peer(["key", key] for key in keys) == [is_sound_key(key) for key in keys]


def record(index=1, time=1, signer=NEW, **changes):
    key = signer and signer.public
    statement = {"version": 1, "league": ZERO, "kind": "a-b", "key": key, "after": None, "body": {}} | changes
    signature = signer and signer.sign(prefix("statement") + codec.encode(statement))
    return codec.encode(
        {"index": index, "prev": ZERO, "time": time, "statement": statement, "signature": signature}
    )


def test_records_are_judged_alike(ledger_peer):
    counts = [
        23,
        24,
        255,
        256,
        65_535,
        65_536,
        2**32 - 1,
        2**32,
        253_402_300_799,
        253_402_300_800,
        2**63 - 1,
        -1,
    ]
    cases = [record(index=each) for each in counts] + [record(time=each) for each in counts]
    cases += [record(kind=each) for each in ("", "A", "a\n", "a" * 40, "a" * 41)]
    cases += [record(body=each) for each in ([], None, b"", {"__proto__": 1})]
    cases += [record(body={"a": bytes(size)}) for size in range(65_260, 65_290)]
    cases += [record(version=each) for each in (0, 2, True)] + [record(after=ZERO), record(after=b"")]
    cases += [record(constructor=1), record(key=None), record(signer=None, key=ZERO), b"\xf6"]
    cases += mutants([record(), record(signer=None)], 1000, [b"\xf6", b"\xa0"])

    def read(raw):
        found = check_record(raw)
        return [found.hash.hex(), found.statement.key is not None]

    agree(ledger_peer, "record", cases, read)


TEXT_PIECES = [
    each.encode() for each in [*"\n\r\t +=0A—\x7f\x85\xa0\u2028\ufeff\u200b\u180e", "\n\n", "more\n"]
]


def test_checkpoints_are_judged_alike(ledger_peer):
    def read(raw):
        origin, size, root, note = parse_checkpoint(raw)
        return [
            origin,
            size,
            root.hex(),
            [[name, id_.hex(), rest.hex()] for name, id_, rest in note.signatures],
        ]

    short = f"a\n10\n{to_base64(ZERO)}\n\n— b AAAAAAA=\n".encode()
    seeds = [short, short + "— cd AAAAAAAA\n".encode(), sign_checkpoint(ORIGIN, 1, ZERO, [NEW]).note.encode()]
    cases = [b"a" * (size - len(short)) + short for size in (131_072, 131_073)]
    cases += [b"\xef\xbb\xbf" + short, *(short.replace(b"10", size) for size in (b"0", b"1" + b"0" * 18))]
    agree(ledger_peer, "checkpoint", [*cases, *mutants(seeds, 6000, TEXT_PIECES)], read)


def test_the_operators_lines_are_judged_alike(ledger_peer):
    text, dice = checkpoint_text(ORIGIN, 9, ZERO), random.Random(1)
    lines = [
        NoteSignature(name, NoteKey(ORIGIN, signer.public).id, signer.sign(signed.encode()))
        for name in (ORIGIN, "witness")
        for signer in (NEW, OLD, STRANGER)
        for signed in (text, "other")
    ]
    choices = [[one, other] for one in lines for other in lines] + [dice.sample(lines, 3) for _ in range(30)]
    cases = [f"{text}\n{''.join(map(str, each))}".encode() for each in choices]
    cases.append(sign_note(checkpoint_text("other", 9, ZERO), ORIGIN, [NEW]).encode())
    eras = [SimpleNamespace(key=signer.public, since=since) for since, signer in enumerate((OLD, NEW))]

    def read(raw):
        return check_signed(SimpleNamespace(origin=ORIGIN, keys=eras), parse_checkpoint(raw), "it") or True

    def peer(calls):
        return ledger_peer([*call, ORIGIN, [OLD.public, NEW.public]] for call in calls)

    agree(peer, "operator", cases, read)


def test_receipts_are_judged_alike(ledger_peer):
    tree, seeds = merkle.Tree(), []
    for raw in (b"", b"a", b"bc", b"def", b"g"):
        tree.add(merkle.leaf_hash(raw))
        checkpoint = sign_checkpoint("a", tree.size, merkle.root(tree.hashes, tree.size), [NEW])
        seeds.append(make_receipt(tree.hashes, tree.size - 1, raw, checkpoint).encode())
    root = merkle.node_hash(ZERO, merkle.leaf_hash(b"a"))
    huge = [Receipt(2**56, b"a", (ZERO,), sign_checkpoint("a", 2**56 + more, root, [NEW])) for more in (1, 2)]
    cases = [*(each.encode() for each in huge), *mutants(seeds, 4000, TEXT_PIECES)]
    agree(ledger_peer, "receipt", cases, lambda raw: parse_receipt(raw).record.hex())
