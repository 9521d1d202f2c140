"""What an operator can hide from the public, it cannot hide from anyone who has a key."""

import os

import pytest
from nacl.public import PublicKey, SealedBox

import league
from league.config.view_keys import read_view_keys
from league.protocol import events
from league.protocol.boards import PRIVATE_STEP
from league.protocol.opened import _SHUT, _Opener
from league.protocol.sealed import Secret
from league.reader.location import address
from league.reader.private import checked_board, open_private
from league.reader.replay import read_published
from tests.forger import HALF_IN_AAA, NONCE, committed, submit
from tests.league.private.kit import PLANS, Private, boxed, continued, signing, unchecked, with_figure
from tests.world import after, before, made_up_prices


def caught_by_key(world, index, reason, through):
    """The log is valid, and only a key that reaches the record shows the fault."""
    public = world.verify()
    assert (public.ok, public.checks["rules"]) == (True, "pass")
    if through > 1:
        assert world.verify(view_key=world.view_key(through - 1)).ok
    key = world.view_key(through)
    report = world.verify(view_key=key)
    assert (report.ok, report.checks["rules"], report.checks["boards"]) == (False, "pass", "fail")
    assert report.failure.index == index
    assert reason in report.failure.reason
    with pytest.raises(league.Refused, match=f"record {index}: "):
        league.board(world.public, view_key=key)


def test_a_board_that_is_one_basis_point_better(private):
    private.score(1)
    private.release(2)
    true = private.true_board()
    better = next(row for row in true.rows if row.entry == "ada").figures["total_return"] + PRIVATE_STEP
    false = signing(with_figure(true, "ada", total_return=better))
    with pytest.raises(league.Refused, match="entry ada has the wrong figures"):
        submit(private, **false)
    index = private.bend(**false)
    caught_by_key(private, index, "entry ada has the wrong figures", 2)

    private.score(3, 4)
    assert private.verify(view_key=private.view_key(4)).failure.index == index


@pytest.mark.parametrize("rank", ["dsr_z", "log_e_value"])
def test_an_entry_that_continues_a_shut_season_shields_no_other_figure(private, rank):
    private.score(4)
    continued(private, gates={"rank": rank})
    private.score(6)
    private.release(7)
    key = private.view_key(2, "summer")
    assert private.verify(view_key=key).checks["boards"] == "claimed"
    index = private.bend(**signing(with_figure(private.true_board("summer"), "cy", total_return=10**9)))
    assert private.verify().ok
    assert private.verify(view_key=key).failure.index == index


def test_the_key_of_an_earlier_season_shows_a_false_carried_e_value(private):
    private.score(4)
    continued(private)
    index = private.bend(**signing(with_figure(private.true_board("summer"), "ada", log_e_value=50 * 10**9)))
    assert private.verify().checks["boards"] == "claimed"
    assert private.verify(view_key=private.view_key(4)).failure.index == index
    with read_published(address(private.public)) as public:
        log = open_private(public, read_view_keys(private.view_key(4)))
        assert checked_board(log, "summer") is None


def test_a_published_key_shows_a_false_board_to_everyone(private):
    private.release(1)
    index = private.bend(**signing(with_figure(private.true_board(), "bo", total_return=10**9)))
    league.rule(private.folder, publish_key=1, reason="x")
    report = private.verify()
    assert (report.checks["rules"], report.checks["boards"], report.failure.index) == ("pass", "fail", index)


def test_other_prices_are_scored_than_were_encrypted(private, tmp_path):
    rosier = Private(tmp_path / "rosier").decide()
    rosier.prices = made_up_prices(seed=2)
    rosier.release(2)
    private.release(2)
    index = private.bend(**signing(private.true_board()._replace(rows=rosier.true_board().rows)))
    caught_by_key(private, index, "is not what the log projects to", 2)


def test_a_good_escrow_is_called_invalid(private, monkeypatch):
    private.score(1)
    private.release(2)
    honest = _Opener._open
    with monkeypatch.context() as patch, unchecked():
        patch.setattr(
            _Opener,
            "_open",
            lambda self, entry, number: (
                _SHUT if (entry.name, number) == ("bo", 2) else honest(self, entry, number)
            ),
        )
        index = league.publish(private.folder).index
    assert league.board(private.public).row("bo").verdict == "disqualified"
    caught_by_key(private, index, "is not what the log projects to", 2)


def other_prices(hidden, **changes):
    return hidden.model_copy(update={"prices": hidden.prices.model_copy(update=changes)})


CONTENTS = {
    "it does not decrypt with the key of round 2": None,
    "blobs/": lambda _: b"\xa0",
    "must have the assets of season spring": lambda true: other_prices(true, assets=("BBB", "AAA", "CCC")),
    "the release must start with the bar of": lambda true: other_prices(
        true, times=(true.prices.times[0] - 1, *true.prices.times[1:])
    ),
    "misstates the first bar": lambda true: true.model_copy(update={"start": 1}),
    "the gaps": lambda true: true.model_copy(update={"stale": (1, 0, 0)}),
    "the retired assets": lambda true: true.model_copy(update={"retired": (1,)}),
}


@pytest.mark.parametrize("reason", CONTENTS)
def test_encrypted_prices_that_break_a_rule(private, reason):
    private.release(2)
    change, kind = CONTENTS[reason], events.DataCorrected
    wrong = private.encrypted(2, change(private.hidden_prices(2)), kind) if change else boxed(2, kind=kind)
    keys = private.view_key(1), private.view_key(2)
    with pytest.raises(league.Refused, match=reason):
        submit(private, **wrong)
    index = private.bend(**wrong)
    assert private.verify().ok
    assert private.verify(view_key=keys[0]).ok
    report = private.verify(view_key=keys[1])
    assert (report.checks["rules"], report.checks["boards"], report.failure.index) == ("pass", "fail", index)
    assert reason in report.failure.reason


def test_a_correction_that_moves_the_next_rounds_start_fails_at_the_next_board(private):
    private.release(2)
    true, first = private.true_board(), private.hidden_prices(1)
    *rows, last = first.prices.close
    gap = other_prices(first, close=(*rows, (None, *last[1:]))).model_copy(update={"stale": (1, 0, 0)})
    private.bend(**private.encrypted(1, gap, events.DataCorrected))
    index = private.bend(**signing(true))
    assert private.verify().ok
    failure = private.verify(view_key=private.view_key(2)).failure
    assert (failure.index, "changes the bar on which round 2 starts" in failure.reason) == (index, True)


def test_a_retirement_that_hides_a_loss_needs_its_last_price(private):
    private.prices["BBB"] = {day: p for day, p in private.prices["BBB"].items() if day < after(1).date()}
    private.release(1, at=after(1))
    with pytest.raises(league.Refused, match="must say what a holder gets"):
        league.rule(private.folder, retire_asset="BBB", reason="Delisted.")
    with unchecked():
        index = league.rule(private.folder, retire_asset="BBB", reason="Delisted.").index
    caught_by_key(private, index, "must say what a holder gets", 1)


def escrow_of(world, number, secret):
    return SealedBox(PublicKey(world.secrets().public_key(number))).encrypt(secret)


SECRET = Secret(b"k" * 32)
SEALED = {
    "random bytes": lambda _: {"escrow": os.urandom(80)},
    "sealed to a later round": lambda world: {"escrow": escrow_of(world, 3, SECRET.key)},
    "no box": lambda world: {"escrow": escrow_of(world, 2, SECRET.key)},
    "another commitment": lambda world: {
        "escrow": escrow_of(world, 2, SECRET.key),
        "sealed": SECRET.seal(HALF_IN_AAA, NONCE),
    },
}


@pytest.mark.parametrize("fault", SEALED)
def test_a_bad_escrow_disqualifies_its_entry_alone_and_a_key_holder_agrees(tmp_path, fault):
    world = Private(tmp_path).decide({"ada": PLANS["ada"]})
    world.enter("eve")
    world.commit("eve", 1)
    submit(world, committed(world, "eve", 2, **SEALED[fault](world)), "eve", at=before(2))
    world.score(1)
    assert league.board(world.public).row("eve").verdict == "provisional"
    world.score(2)
    board = league.board(world.public, view_key=world.view_key(2))
    assert [(row.entry, row.verdict) for row in board.rows] == [
        ("ada", "provisional"),
        ("eve", "disqualified"),
    ]
    assert world.verify(view_key=world.view_key(2)).checks["boards"] == "pass"
    told = league.explain(world.public, "eve", view_key=world.view_key(2))
    assert [each.decisions[0].status for each in told.rounds[:2]] == ["revealed", "invalid"]
