"""The app's TypeScript gives the same answers as the Python, and as libsodium."""

import random
from hashlib import sha256

import pytest
from nacl.public import PrivateKey, SealedBox

from league.config.season import read_season
from league.entrant.rounding import trim_rounding
from league.protocol import calendar
from league.protocol.decisions import find_breach, pack, unpack
from league.protocol.rules.decisions import timelock_round
from league.protocol.state import Entrant, Slot
from league.reader.location import address
from league.reader.replay import read_published
from ledger import merkle
from ledger.keys import is_signed
from ledger.receipt import parse_receipt
from ledger.timelock.tlock import unlock
from scoring.v1.inputs import Decision
from tests.fuzz.stories import EDIT, STORIES, Fold, edited, story
from tests.league.auditor.forgiving import forgiving, play
from tests.outside import ROOT
from tests.services.drand import Drand, chain_json
from tests.world import season_file


def rules_of(**more):
    return read_season(season_file(**more))


def summary(state, time, entrants):
    def season(own, rules):
        times = (
            calendar.first_changeable_round(own, rules, time),
            calendar.entries_close(rules),
            calendar.grace_ends(own, rules),
        )
        assets = [list(rules.assets), dict(rules.aliases), sorted(map(list, own.retired))]
        return [
            *assets,
            own.entries - own.set_aside,
            *times,
            list(own.admitted),
            own.board and own.board.record,
        ]

    def slots(entry):
        own, rules = state.season(entry.season)
        for number in range(1, 200):
            if slot := state.get(Slot, entry.season, entry.name, number):
                counted = slot.sealed[-1].commitment.record if slot.sealed else slot.committed
                due = (
                    calendar.owed_from(own, rules, number)
                    if number <= calendar.last_round(own, rules)
                    else None
                )
                yield [number, slot.revisions, counted, slot.revealed, due]

    def entry(each):
        ends = [each.withdrawn and each.withdrawn[0], each.ruled_out, each.bundle and each.bundle.record]
        return [each.name, each.first_round, *ends, list(slots(each))]

    return [
        state.league.seal_key.hex(),
        [season(*state.season(name)) for name in state.league.seasons],
        [
            [each.keys[-1].key.hex(), len(each.made), [entry(state.entry(*own)) for own in each.entries]]
            for each in map(state.entrant, entrants)
        ],
    ]


def entrants_in(values):
    return [value.name for value in values.values() if isinstance(value, Entrant)]


def test_every_valid_history_folds_to_the_same_state(peer):
    draw, calls, expected = random.Random(1), [], []
    for name in STORIES:
        for trial in range(60):
            lines = edited(story(name), draw.randbytes(EDIT.size * (trial % 4)))
            fold = Fold().play(lines[: len(lines) if trial % 2 else draw.randint(3, len(lines))])
            if fold.records:
                blobs = {digest.hex(): blob for digest, blob in fold.blobs.items()}
                calls.append(["fold", fold.records, blobs, entrants_in(fold.values)])
                expected.append(summary(fold.state, fold.head.time, entrants_in(fold.values)))
    assert len(calls) > 200
    assert peer(calls) == expected


def test_published_leagues_read_the_same_and_give_receipts_that_check(peer, tmp_path):
    world = forgiving(tmp_path)
    list(play(world))
    for public in (ROOT / "fixtures/golden/1/league/public", world.public):
        with read_published(address(public)) as log:
            names = entrants_in(log.values)
            ((found, receipt),) = peer([["read", public, names]])
            assert found == summary(log.state, log.head.time, names)
            assert parse_receipt(receipt.encode()).number == log.head.size // 2


def test_signatures_are_accepted_exactly_as_libsodium_accepts_them(peer, shared):
    lines = (shared / "vectors/ed25519-edges.txt").read_text().splitlines()
    cases = [[bytes.fromhex(part) for part in line.split()[1:]] for line in lines]
    expected = [is_signed(*case) for case in cases]
    assert set(expected) == {True, False}
    assert peer(["signed", signature, message, key] for key, message, signature in cases) == expected


def test_roots_and_proofs_agree_for_every_small_tree(peer):
    leaves = [sha256(bytes([number])).digest() for number in range(20)]

    def root(part):
        if len(part) == 1:
            return part[0]
        half = 1 << (len(part) - 1).bit_length() - 1
        return sha256(b"\1" + root(part[:half]) + root(part[half:])).digest()

    def hashes(level, start, end):
        return [root(leaves[at << level : at + 1 << level]) for at in range(start, end)]

    cases = []
    for size in range(1, 21):
        head = [size, root(leaves[:size])]
        for at in range(size):
            proof = merkle.prove_inclusion(hashes, at, size)
            link, old = merkle.prove_consistency(hashes, at + 1, size), [at + 1, root(leaves[: at + 1])]
            cases += [
                (["prove", leaves[:size], at], [head[1].hex(), [each.hex() for each in proof]]),
                (["included", proof, at, leaves[at], head], True),
                (["included", proof, at + 1, leaves[at], head], False),
                (["included", [*proof, leaves[0]], at, leaves[at], head], False),
                (["consistent", link, old, head], True),
                (["consistent", link, [at + 1, bytes(32)], head], False),
                (["consistent", link, old, [size, bytes(32)]], False),
            ]
    assert peer(call for call, _ in cases) == [answer for _, answer in cases]


@pytest.mark.parametrize("version", [1, 2])
def test_the_mandate_ends_at_the_same_unit(peer, version):
    rules = rules_of(rules=version, mandate={"min_gross": 0.5, "max_gross": 1.5, "max_weight": 0.7})
    edges = [(-5 * 10**11, 0, 0), (7 * 10**11, 0, 0), (5 * 10**11, -5 * 10**11, 5 * 10**11)]
    steps = [size + near for size in (0, 10**6, 15 * 10**5) for near in range(-5, 6)]
    cases = [(first + step, *rest) for first, *rest in edges for step in steps]
    expected = [find_breach(Decision(pack(case)), rules) is not None for case in cases]
    assert set(expected) == {True, False}
    assert peer(["breach", rules.encode(), case] for case in cases) == expected


@pytest.mark.parametrize("version", [1, 2])
def test_rounding_is_trimmed_to_the_same_unit(peer, version):
    rules = rules_of(rules=version, mandate={"max_gross": 1.5, "max_weight": 0.7})
    edges = [(7 * 10**11, 0, 0), (5 * 10**11, -5 * 10**11, 5 * 10**11)]
    steps = [size + near for size in (0, 60_000, 7 * 10**6, 15 * 10**6) for near in (-1, 0, 1)]
    cases = [[first + step, *rest] for first, *rest in edges for step in steps]
    expected = [list(unpack(trim_rounding(Decision(pack(case)), rules).weights)) for case in cases]
    assert expected != cases
    assert peer(["trim", rules.encode(), case] for case in cases) == expected


def test_libsodium_opens_what_is_sealed_to_the_operator_and_a_weak_key_is_refused(peer):
    rules, key, secret = rules_of(reveal={"seal": "operator"}).encode(), PrivateKey(b"k" * 32), b"s" * 32
    sealed, weak = peer(["escrow", rules, public, secret] for public in (bytes(key.public_key), bytes(32)))
    assert SealedBox(key).decrypt(bytes.fromhex(sealed)) == secret
    assert "unsafe. Nothing was sent" in weak


def test_a_timelock_opens_with_its_rounds_beacon_and_a_weak_chain_is_refused(peer):
    drand, draw = Drand(period=7), random.Random(1)
    rules = rules_of(reveal={"seal": "drand", "chain": chain_json(drand.chain)})
    secrets = [draw.randbytes(32) for _ in range(12)]
    weak = rules.encode().replace(drand.chain.public_key, b"\xc0" + bytes(95))
    *locked, refusal = peer(
        [*(["escrow", rules.encode(), b"", each] for each in secrets), ["escrow", weak, b"", b""]]
    )
    beacon = drand.mint(timelock_round(rules, drand.chain, 1))
    assert [unlock(drand.chain, beacon, bytes.fromhex(each)) for each in locked] == secrets
    assert "unsafe. Nothing was sent" in refusal
