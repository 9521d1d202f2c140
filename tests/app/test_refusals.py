"""Logs that `league verify` refuses, and that would mislead an entrant, are refused by the app too."""

import re
from datetime import timedelta

import pytest

import league
from league.store.access import read_league
from ledger.checkpoint import sign_checkpoint
from ledger.codec import decode, encode
from ledger.keys import Signer
from ledger.merkle import Tree, leaf_hash, root
from tests import forger
from tests.world import World, before, deadline, season_file, start

MINUTE = timedelta(minutes=1)
DRAND, PRIVATE = {"reveal": {"seal": "drand"}}, {"private": True}
HELD_OUT = {"kind": "held-out", "entries": {"close": before(1)}}


def moved(first, *instants):
    return {"act": "amend-rounds", "first": first, "rounds": (forger.round_of(*instants),)}


@pytest.mark.parametrize(
    ("terms", "act", "words"),
    [
        ({}, moved(1, deadline(1), start(1), start(0)), "out of order"),
        ({}, moved(2, deadline(2), start(2) + MINUTE, start(3)), "out of order"),
        ({}, moved(2, deadline(1), start(2), start(3)), "out of order"),
        ({}, moved(6, deadline(5), start(5), start(6)), "Only rounds whose deadline is ahead"),
        ({}, {"act": "amend-rounds", "first": 1, "rounds": ()}, "it has no rounds"),
        (DRAND, moved(1, deadline(1), start(1), start(1) + MINUTE), "A timelocked round cannot be moved"),
        (PRIVATE, moved(5, deadline(5), start(5), start(6)), "cannot have more rounds"),
        (HELD_OUT, {"act": "add-asset", "asset": "DDD"}, "are fixed with its prices"),
        ({}, {"act": "add-asset", "asset": "AAA"}, "two assets share a name"),
        ({}, {"act": "rename-asset", "asset": "AAA", "to": "BBB"}, "two assets share a name"),
        ({}, {"act": "rename-asset", "asset": "ZZZ", "to": "YYY"}, "has no asset ZZZ"),
    ],
)
def test_a_ruling_that_breaks_the_rules(peer, tmp_path, terms, act, words):
    world = World(tmp_path, season=season_file(rules=2, **terms))
    forger.force(world, forger.signed(world, forger.ruling(**act)))
    assert world.verify().checks["rules"] == "fail"
    assert words in peer([["read", world.public, []]])[0]


@pytest.mark.parametrize(
    ("forge", "words"),
    [
        (lambda world, _: {"by": "ada", "league": bytes(32)}, "made for another league"),
        (lambda world, _: {"by": "bob"}, "ada belongs to ada"),
        (lambda world, _: {"by": Signer(bytes(32))}, "not an entrant's"),
        (lambda world, _: {"by": forger.operator_of(world)}, "not an entrant's"),
        (lambda world, retired: {"by": retired}, "replaced"),
    ],
)
def test_a_decision_by_the_wrong_hand(peer, world, forge, words):
    world.enter("ada", "bob")
    retired = forger.read_keys(world.key("ada")).signer
    league.key_rotate(world.folder, key=world.key("ada"))
    forger.force(world, forger.signed(world, forger.committed(world, "ada", 1), **forge(world, retired)))
    assert not world.verify().ok
    assert words in peer([["read", world.public, []]])[0]


@pytest.mark.parametrize("change", [{"index": 7}, {"prev": bytes(32)}, {"time": 0}])
def test_a_record_that_does_not_follow_the_last(peer, world, change):
    world.enter("ada")
    with read_league(world.folder) as log:
        *records, last = (record.raw for record in log.records())
    records.append(encode(decode(last) | change))
    tree = Tree()
    for record in records:
        tree.add(leaf_hash(record))
    (world.public / f"tile/entries/000.p/{len(records)}").write_bytes(
        b"".join(len(each).to_bytes(2) + each for each in records)
    )
    signed = sign_checkpoint(
        "example.org/test", len(records), root(tree.hashes, tree.size), [forger.operator_of(world)]
    )
    (world.public / "checkpoint").write_bytes(signed.note.encode())
    (refusal,) = peer([["read", world.public, []]])
    assert re.search("record 3 (calls itself|does not name the hash|has an earlier time)", refusal)
