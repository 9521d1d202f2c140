"""A private season scores as a public one does, whatever befalls it, and outlives its operator's keys."""

import shutil
from datetime import timedelta

import pytest

import league
from league.operator.unsealing import open_escrowed
from league.store.folder import OPERATOR_KEY
from tests.league.private.kit import PLANS, Private, continued, private_file
from tests.world import after, start

DAY = timedelta(days=1)
PUBLIC = {"private": False, "reveal": {"seal": "operator"}}
NEXT_KEY = "private/operator.next.key"


def without(world, asset, is_gone):
    world.prices[asset] = {day: price for day, price in world.prices[asset].items() if not is_gone(day)}


def plain(world):
    world.score(1, 2, 3, 4)


def a_gap_across_rounds(world):
    without(world, "BBB", lambda day: start(3).date() - DAY <= day <= start(3).date() + 3 * DAY)
    world.score(1, 2, 3, 4)


def a_delisting(world):
    without(world, "BBB", lambda day: day > start(3).date() + 3 * DAY)
    world.score(1, 2)
    league.rule(world.folder, retire_asset="BBB", last_price="40", reason="Delisted.")
    world.score(3, 4)


def a_correction_of_two_rounds(world):
    world.score(1, 2, 3)
    world.prices["AAA"][start(2).date()] *= 1.5
    without(world, "CCC", lambda day: day == start(2).date())
    league.correct(world.folder, world.prices, round=[1, 2], reason="A close was wrong.")
    league.publish(world.folder)
    world.score(4)


def a_new_and_a_renamed_asset(world):
    world.score(1)
    league.rule(world.folder, add_asset="DDD", reason="Listed.")
    league.rule(world.folder, rename_asset=("CCC", "EEE"), reason="Renamed.")
    world.prices |= {"DDD": world.prices["AAA"], "EEE": world.prices["CCC"]}
    world.commit("ada", 3, {"DDD": 0.5, "EEE": 0.25})
    world.score(2, 3, 4)


def a_new_asset_and_then_a_correction(world):
    world.score(1, 2)
    league.rule(world.folder, add_asset="DDD", reason="Listed.")
    world.prices["DDD"] = dict(world.prices["AAA"])
    world.prices["BBB"][start(1).date()] *= 1.5
    league.correct(world.folder, world.prices, round=1, reason="A close was wrong.")
    world.score(3, 4)


def a_breach_a_withdrawal_and_a_late_entry(world):
    world.commit("bo", 2, {"AAA": 0.9, "BBB": 0.9, "CCC": -0.9}, force=True, at=None)
    world.score(1)
    league.withdraw(world.folder, key=world.key("ada"))
    league.rule(world.folder, admit="cy", reason="Asked in time.")
    world.enter("cy")
    world.commit("cy", 3)
    world.score(2, 3, 4)


def a_season_cut_short(world):
    world.score(1)
    league.rule(world.folder, amend_rounds={"schedule": private_file(3)["schedule"]}, reason="Cut.")
    world.score(2, 3)


def signed_boards(world, **options):
    records = league.log(world.public, kind="board-published")
    return [league.board(world.public, as_of=each.index, **options) for each in records]


def same_rows(private, public):
    assert [(row.entry, row.position, row.verdict) for row in private.rows] == [
        (row.entry, row.position, row.verdict) for row in public.rows
    ]
    for ours, theirs in zip(private.rows, public.rows, strict=True):
        signed = {name: value for name, value in theirs.figures.items() if name != "e_value"}
        assert {name: ours.figures[name] for name in signed} == pytest.approx(signed, abs=5.1e-5)


class Public(Private):
    """Its operator opens the same escrows, in the log."""

    def release(self, number, **options):
        super().release(number, **options)
        with league.batch(self.folder) as writer:
            open_escrowed(writer, writer.now(None))


def twins(root):
    return Private(root / "private").decide(), Public(root / "public", **PUBLIC).decide()


STORIES = (
    plain,
    a_gap_across_rounds,
    a_delisting,
    a_correction_of_two_rounds,
    a_new_and_a_renamed_asset,
    a_new_asset_and_then_a_correction,
    a_breach_a_withdrawal_and_a_late_entry,
    a_season_cut_short,
)


@pytest.mark.parametrize("story", STORIES)
def test_each_board_is_that_of_a_public_twin_and_every_key_agrees(tmp_path, story):
    private, public = twins(tmp_path)
    story(private)
    story(public)
    boards = signed_boards(private)
    for ours, theirs in zip(boards, signed_boards(public), strict=True):
        same_rows(ours, theirs)
    last = boards[-1].through_round
    for through in range(1, last + 1):
        report = private.verify(view_key=private.view_key(through))
        assert (report.ok, report.checks["boards"]) == (True, "pass" if through == last else "partial")
        assert report.details["private"][0]["recomputed"] == sum(
            each.through_round <= through for each in boards
        )


def test_a_correction_cannot_leave_the_next_round_on_another_bar(private):
    private.score(2)
    without(private, "AAA", lambda day: day == start(2).date())
    size = private.size
    with pytest.raises(league.Refused, match="Correct that round with it"):
        league.correct(private.folder, private.prices, round=1, reason="x")
    assert private.size == size


def test_a_continued_entry_needs_the_key_of_the_earlier_season(tmp_path):
    private, public = twins(tmp_path)
    for world, more in ((private, {}), (public, PUBLIC)):
        world.score(4)
        continued(world, **more)
        world.score(7)
    same_rows(league.board(private.public, season="summer"), league.board(public.public, season="summer"))
    summer, part, spring = private.view_key(2, "summer"), private.view_key(3), private.view_key(4)
    for keys, is_claimed in (
        ([summer], True),
        ([summer, part], True),
        ([spring], True),
        ([summer, spring], False),
    ):
        assert private.verify(view_key=keys).ok
        assert league.board(private.public, season="summer", view_key=keys).claimed == is_claimed


def test_it_survives_rotations_a_lost_key_and_a_restore_and_then_a_stranger_recomputes_it(tmp_path):
    private, public = twins(tmp_path)
    private.score(1)
    early = private.view_key(1)
    league.key_rotate(private.folder)
    league.key_rotate(private.folder, key=private.key("ada"))
    private.score(2)

    (private.folder / OPERATOR_KEY).unlink()
    league.key_rotate(private.folder)
    private.score(3)

    (tmp_path / "usb").mkdir()
    shutil.move(private.folder / NEXT_KEY, tmp_path / "usb")
    shutil.move(private.public, tmp_path / "host")
    shutil.rmtree(private.folder)
    restored = league.restore(tmp_path / "host", tmp_path / "usb", private.folder)
    assert ["is a copy of the next key" in each for each in restored.warnings] == [True]
    league.key_rotate(private.folder, next_key=tmp_path / "usb/operator.next.key")
    private.score(4)
    assert private.verify(view_key=early).checks["boards"] == "partial"

    league.publish(private.folder, at=after(4) + 60 * DAY)
    assert league.status(private.public).seasons[0].settled
    league.rule(private.folder, publish_key=4, reason="It is over.")
    league.publish(private.folder)
    report = private.verify()
    assert (report.ok, report.checks["boards"], report.checks["site"]) == (True, "pass", "pass")
    reach = {"released": 4, "opened": 4, "published": 4, "recomputed": 4, "claimed": 0}
    assert report.details["private"] == [{"season": "spring", **reach}]
    public.score(4)
    same_rows(league.board(private.public), league.board(public.public))
    assert league.explain(private.public, "bo").rounds[3].decisions[0].weights == PLANS["bo"]


def test_a_board_waits_until_it_is_due(tmp_path):
    world = Private(tmp_path, board_every=3).decide()
    world.release(1)
    waiting = league.publish(world.folder)
    assert not waiting.changed
    assert "The next board of spring is due with round 3" in waiting.message
    assert league.publish(world.folder, season="spring").details["boards"][0]["through_round"] == 1
