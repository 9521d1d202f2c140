"""The rules of a private season that a reader with no key holds its operator to."""

import os
from datetime import timedelta

import pytest

import league
from league.protocol import events
from league.protocol.season import Rules
from league.store.access import read_league
from ledger.hashing import blob_digest
from tests.forger import caught, committed, entry, opening, release, revealed, round_of, ruling
from tests.league.private.kit import Private, boxed, private_file, signing, with_figure, with_row
from tests.world import World, after, deadline, season_file, start


def test_a_reveal_is_refused(private):
    caught(private, "is private, and takes no reveals", revealed("ada", 1), at=after(1))


def test_an_entrant_cannot_reveal_by_mistake(private, tmp_path):
    private.release(1)
    size = private.size
    assert not private.reveal("ada").changed
    with pytest.raises(league.Refused, match="takes no reveals"):
        league.reveal_decision(private.public, key=private.key("ada"), round=1, out=tmp_path / "parcel")
    assert (private.size, (tmp_path / "parcel").exists()) == (size, False)


@pytest.mark.parametrize("size", [79, 81])
def test_an_escrow_has_one_size(private, size):
    event = committed(private, "ada", 1, revision=2, escrow=os.urandom(size))
    caught(private, "a sealed box of 80 bytes", event, "ada")


RELEASES = {
    "two rounds": ("covers one round", {"last": 2}, after(2)),
    "a blob of another round": ("covers one round", {"named": {"round": 2}}, after(2)),
    "a blob of another season": ("covers one round", {"named": {"season": "autumn"}}, after(1)),
    "before the round ends": ("too early: round 1 ends", {}, start(2) - timedelta(seconds=1)),
}


@pytest.mark.parametrize("case", RELEASES)
def test_a_release_is_of_one_round_that_has_ended(private, case):
    reason, changes, at = RELEASES[case]
    caught(private, reason, **boxed(1, **changes), at=at)


def test_a_release_has_no_side_data(private):
    made = boxed(1)
    event = made["event"].model_copy(update={"side": made["event"].prices})
    caught(private, "side data is for code", event, blobs=made["blobs"], at=after(1))


def test_prices_in_the_clear_are_no_release(private):
    caught(private, "blobs/", **release(0, 7, salt=None, side=None), at=after(1), check="log")


def test_rounds_cannot_be_added(private):
    added = round_of(deadline(5), start(5), start(6))
    caught(private, "cut or moved, not added", ruling(act="amend-rounds", first=5, rounds=[added]))


def test_the_rules_list_a_key_for_each_round(private, tmp_path):
    with read_league(private.folder) as log:
        rules = log.state.get(Rules, "spring")
    (tmp_path / "other").mkdir()
    short = rules.model_copy(update={"round_keys": rules.round_keys[1:]})
    caught(World(tmp_path / "other", season=False), "one key for each round", **opening(short))


@pytest.mark.parametrize(
    ("more", "need"),
    [
        ({"rules": 1}, "rules = 2"),
        ({"entries": {"kinds": "code"}}, 'kinds = "sealed"'),
        ({"reveal": {"seal": "self"}}, 'seal = "operator"'),
    ],
)
def test_a_season_file_that_cannot_be_private(tmp_path, more, need):
    with pytest.raises(league.BadInput, match=need):
        World(tmp_path, season=private_file(**more))


def test_only_a_private_season_continues_a_private_entry(private):
    later = {"start": start(5).date(), "every": "7d", "rounds": 2}
    league.open_season(private.folder, season_file(rules=2, name="summer", schedule=later))
    event = entry("ada", season="summer", continues=events.EntryName(season="spring", entry="ada"))
    caught(private, "only an entry in another private season", event, "ada")


def publishing(world, through, secret=None):
    return ruling(act="publish-key", through=through, secret=secret or world.secrets().up_to(through).secret)


def test_a_published_key_must_be_the_seasons(private):
    private.score(2)
    earlier = private.secrets().up_to(1).secret
    caught(
        private, "is not the viewing key of season spring through round 2", publishing(private, 2, earlier)
    )


def test_a_published_key_opens_no_round_in_play(private):
    private.score(1)
    caught(private, "round 2 of spring has no prices", publishing(private, 2))


def test_a_published_key_cannot_be_narrowed(private):
    private.score(2)
    index = league.rule(private.folder, publish_key=2, reason="x").index
    assert not league.rule(private.folder, publish_key=1, reason="x").changed
    caught(private, f"record {index} published the key through round 2", publishing(private, 1))


def test_a_public_season_has_no_key_to_publish(tmp_path):
    world = World(tmp_path, season=season_file(rules=2))
    caught(world, "is not private", ruling(act="publish-key", through=1, secret=bytes(32)))


def last_of(board, **changes):
    return with_row(board, board.rows[-1].entry, **changes)


def with_gate(board, **changes):
    return last_of(board, gates=(board.rows[-1].gates[0]._replace(**changes),))


CLAIMS = {
    "its rows are not the season's entries": lambda true: true._replace(rows=true.rows[:1]),
    "its rows are out of order": lambda true: true._replace(rows=true.rows[::-1]),
    "its figures are not rounded": lambda true: with_figure(true, "ada", total_return=1),
    "has the wrong provenance": lambda true: last_of(true, provenance="executed"),
    "has the wrong trials": lambda true: last_of(true, trials=1000),
    "has the wrong figures": lambda true: with_figure(true, "ada", audited=0),
    "has the wrong verdict": lambda true: last_of(true, verdict="eligible"),
    "has the wrong position": lambda true: last_of(true, position=3),
    "has the wrong bars": lambda true: last_of(true, bars=-5),
    "has the wrong gates": lambda true: with_gate(true, reason="Audited and confirmed"),
    "the wrong gates": lambda true: with_gate(true, name="audited"),
    "wrong gates": lambda true: last_of(true, gates=true.rows[-1].gates * 2),
    "the wrong verdict": lambda true: with_gate(true, status="fail", reason="decision-invalid"),
    "it has the wrong through_round": lambda true: true._replace(through_round=3),
    "it has the wrong final": lambda true: true._replace(final=True),
}


@pytest.mark.parametrize("reason", CLAIMS)
def test_a_claim_that_anyone_can_see_to_be_false(private, reason):
    private.release(2)
    caught(private, reason, **signing(CLAIMS[reason](private.true_board())), check="boards")


def test_a_claim_cannot_undo_a_disqualification(private):
    private.release(2)
    true = private.true_board()
    league.rule(private.folder, disqualify="bo", reason="x")
    caught(private, "entry bo has the wrong verdict", **signing(true), check="boards")


@pytest.mark.parametrize("blot", ["withdrawn", "cancelled"])
def test_a_claim_cannot_award_what_the_log_rules_out(tmp_path, blot):
    world = Private(tmp_path).decide()
    world.release(1)
    if blot == "withdrawn":
        league.withdraw(world.folder, key=world.key("ada"))
        world.release(4)
    else:
        league.rule(world.folder, cancel=True, reason="x")
    true = world.true_board()
    assert true.final
    caught(
        world,
        "entry ada has the wrong verdict",
        **signing(with_row(true, "ada", verdict="eligible", gates=())),
        check="boards",
    )


def test_a_blob_that_is_no_board_gives_a_report_and_not_an_error(private):
    event = events.BoardPublished(season="spring", board=blob_digest(b"\0"))
    caught(private, "not a board", event, check="boards", blobs=[b"\0"])
