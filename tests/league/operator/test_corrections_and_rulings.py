from datetime import timedelta

import pytest

import league
from league.protocol.decisions import format_decision, pack
from league.store.access import read_league
from scoring.v1.inputs import Decision
from tests.forger import committed, revealed, submit
from tests.world import ASSETS, World, after, before, season_file, start, write_prices


def friday(number):
    return start(number).date()


def holding(world, asset):
    world.enter("ada")
    world.commit("ada", 1, {asset: 1})
    return world


def gain(world):
    return world.board().row("ada").figures["total_return"]


def test_a_correction_restates_the_board_and_the_old_one_still_verifies(world):
    old = league.board(world.play("ada", "bo").public)
    world.prices["CCC"][friday(5)] *= 1.1
    assert league.correct(world.folder, world.prices, round=4, reason="A wrong close.").rounds == (4,)
    assert not league.correct(world.folder, world.prices, round=4, reason="A wrong close.").changed
    assert any("--live" in note for note in league.board(world.public).notes)
    league.publish(world.folder)
    new = league.board(world.public)
    assert (new.restates, new.final) == (old.digest, True)
    assert new.row("ada").figures != old.row("ada").figures
    assert league.board(world.public, as_of=old.record) == old
    assert world.verify().says["boards"].startswith("2 signed boards")
    assert not league.publish(world.folder).changed


def test_a_wrong_price_on_a_boundary_is_corrected_in_both_its_rounds(world):
    true = world.prices["AAA"][friday(2)]
    world.prices["AAA"][friday(2)] = true * 10
    holding(world, "AAA").release(2)
    world.reveal("ada")
    world.prices["AAA"][friday(2)] = true
    alone = league.correct(world.folder, world.prices, round=1, reason="A typo.", dry_run=True)
    assert "round 2 starts on it" in alone.warnings[-1]
    league.correct(world.folder, world.prices, round=[1, 2], reason="A typo.")
    assert gain(world) == pytest.approx(
        world.prices["AAA"][friday(3)] / world.prices["AAA"][friday(1)] - 1, abs=2e-9
    )


def test_only_released_rounds_are_corrected(world):
    world.release(1)
    with pytest.raises(league.Refused, match="through round 1"):
        league.correct(world.folder, world.prices, round=2, reason="x", at=after(2))


def test_a_release_warns_of_history_that_changed_and_a_dry_run_writes_nothing(world):
    world.release(1)
    size = world.size
    world.prices["BBB"][friday(2) - timedelta(days=1)] *= 1.05
    outcome = world.release(2, dry_run=True)
    assert (outcome.changed, outcome.rounds, world.size) == (False, (2,), size)
    assert any("BBB" in warning and "was released" in warning for warning in outcome.warnings)


def test_a_price_at_or_below_zero_is_refused_by_name_only_where_it_would_be_scored(world, tmp_path):
    world.prices["BBB"] |= {friday(1) - timedelta(days=7): -1, friday(2) + timedelta(days=3): -36.98}
    path = write_prices(tmp_path / "prices.csv", world.prices)
    assert league.reveal_data(world.folder, path, at=after(1)).rounds == (1,)
    with pytest.raises(league.BadInput, match=r"prices.csv line \d+: BBB is -36.98 at 2024-01-15"):
        league.reveal_data(world.folder, path, at=after(2))


def test_a_file_that_lacks_an_asset_or_a_start_is_refused(world):
    with pytest.raises(league.BadInput, match="no price for CCC"):
        league.reveal_data(
            world.folder, {asset: world.prices[asset] for asset in ("AAA", "BBB")}, at=after(1)
        )

    def since(day):
        return {
            asset: {d: p for d, p in series.items() if d >= day} for asset, series in world.prices.items()
        }

    with pytest.raises(league.Refused, match="round 1 starts at"):
        league.reveal_data(world.folder, since(friday(2)), at=after(2))
    world.release(1)
    with pytest.raises(league.Refused, match="which these prices lack"):
        league.reveal_data(world.folder, since(friday(2) + timedelta(days=1)), at=after(2))


def test_a_long_gap_holds_the_release_until_a_ruling_which_erases_no_return(world):
    last = friday(1) + timedelta(days=4)
    world.prices["AAA"] = {day: price for day, price in world.prices["AAA"].items() if day <= last}
    holding(world, "AAA")
    with pytest.raises(league.Refused, match="--retire-asset AAA"):
        world.release(4)
    league.rule(world.folder, retire_asset="AAA", reason="Delisted.", at=after(4))
    world.release(4)
    world.reveal("ada")
    assert gain(world) == pytest.approx(
        world.prices["AAA"][last] / world.prices["AAA"][friday(1)] - 1, abs=2e-9
    )


def test_an_added_asset_can_be_held_and_a_renamed_one_keeps_its_holders(world):
    holding(world, "AAA").release(1)
    league.rule(world.folder, add_asset="DDD", reason="Listed.")
    league.rule(world.folder, rename_asset=("AAA", "ZZZ"), reason="Renamed.")
    world.prices["DDD"] = {day: 1 / price for day, price in world.prices["BBB"].items()}
    world.commit("ada", 3, {"DDD": 1, "AAA": 0})
    world.release(3)
    world.reveal("ada")
    league.publish(world.folder)
    old, new = world.prices["AAA"], world.prices["DDD"]
    assert gain(world) == pytest.approx(
        old[friday(3)] / old[friday(1)] * new[friday(4)] / new[friday(3)] - 1, abs=2e-9
    )
    assert world.verify().ok


def test_a_disqualification_restates_a_final_board_and_keeps_the_count(world):
    old = league.board(world.play("ada", "bo").public)
    league.rule(world.folder, disqualify="ada", reason="Two keys, one person.")
    league.publish(world.folder)
    new = league.board(world.public)
    assert (new.row("ada").verdict, new.row("bo").trials, new.restates) == ("disqualified", 2, old.digest)


def skilled(world, rounds):
    """Knows each week's moves in advance, and so passes every gate."""
    world.enter("ada")
    with league.batch(world.folder) as writer:
        for n in range(1, rounds + 1):
            signs = {
                asset: 0.33 if days[friday(n + 1)] > days[friday(n)] else -0.33
                for asset, days in world.prices.items()
            }
            league.commit_decision(writer, signs, key=world.key("ada"), round=n)


@pytest.mark.parametrize(
    ("act", "at", "eligible"),
    [
        ({"amend_rounds": season_file(30)}, before(1), True),
        ({"amend_rounds": season_file(30)}, before(30), False),
        ({"cancel": True}, after(30), False),
    ],
)
def test_stopping_when_ahead_awards_nothing(tmp_path, act, at, eligible):
    world = World(tmp_path, season=season_file(40))
    skilled(world, 35)
    if "cancel" in act:
        world.release(30)
    league.rule(world.folder, reason="Enough.", at=at, **act)
    world.release(30)
    world.reveal("ada")
    league.publish(world.folder)
    board = league.board(world.public)
    assert (board.final, board.through_round, board.row("ada").eligible) == (True, 30, eligible)


@pytest.mark.parametrize(
    "act",
    [
        {"disqualify": "ada"},
        {"add_asset": "DDD"},
        {"rename_asset": ("AAA", "ZZZ")},
        {"retire_asset": "AAA"},
        {"amend_rounds": season_file(6)},
        {"cancel": True},
    ],
)
def test_a_ruling_repeated_changes_nothing(world, act):
    world.enter("ada")
    assert [league.rule(world.folder, reason="x", **act).changed for _ in range(2)] == [True, False]
    league.publish(world.folder)
    assert world.verify().ok


def assets_of(world):
    with read_league(world.folder) as log:
        return log.state.season("spring")[1].assets


def test_assets_are_added_in_order_and_known_ones_are_skipped(world, cli):
    flags = ["--add-asset", "DDD", "--add-asset", "AAA", "--add-assets", "EEE, DDD,\nFFF,"]
    assert cli("rule", world.folder, *flags, "--reason", "Listed.", "--json").json["message"] == (
        "Recorded 3 rulings (add-asset) in season spring. New: DDD, EEE, FFF. "
        "Skipped 1 that it has already: AAA."
    )
    assert assets_of(world) == (*ASSETS, "DDD", "EEE", "FFF")
    assert not league.rule(world.folder, add_asset=["FFF", "AAA"], reason="Listed.").changed


def test_a_name_with_a_comma_stays_one_asset(world, cli):
    ran = cli("rule", world.folder, "--add-asset", "Acme, Inc.", "--reason", "Listed.", "--json")
    assert ["--add-assets" in each for each in ran.json["warnings"]] == [True]
    assert assets_of(world) == (*ASSETS, "Acme, Inc.")


@pytest.mark.parametrize(
    ("names", "says"),
    [(["DDD", "E" * 65], '"EEE'), (["DDD", "AAA"], '"AAA" stands twice'), ([], "empty")],
)
def test_one_bad_asset_adds_none_even_in_a_batch(world, names, says):
    league.rule(world.folder, rename_asset=("AAA", "ZZZ"), reason="Renamed.")
    with league.batch(world.folder) as batch, pytest.raises(league.LeagueError, match=says):
        league.rule(batch, add_asset=names, reason="Listed.")
    assert assets_of(world) == ("ZZZ", "BBB", "CCC")


def test_many_assets_get_one_warning_one_caution_and_one_accept(world, cli):
    world.enter("ada")
    names = [f"N{number}" for number in range(40)]
    tried = league.rule(world.folder, add_asset=names, reason="Listed.", dry_run=True)
    assert assets_of(world) == ASSETS
    ruled = league.rule(world.folder, add_asset=names, reason="Listed.")
    first, last = ruled.index - 39, ruled.index
    assert ruled.message.endswith("New: N0, N1, N2, N3, N4 and 35 more.")
    assert [f"--accept {first}-{last}`" in each for each in ruled.warnings] == [True]
    assert tried.warnings == ruled.warnings
    other = league.rule(world.folder, add_asset="DDD", reason="Another reason.").index

    def standing(*flags):
        found = cli("verify", world.public, *flags, "--json").json["cautions"]
        return [each["records"] for each in found if each["code"] == "ruling"]

    together = list(range(first, last + 1))
    assert standing() == standing("--accept", f"{first}-{last - 1}") == [together, [other]]
    assert standing("--accept", f"{first}-{last}") == [[other]]
    assert standing("--accept", other) == [together]


@pytest.mark.parametrize("text", ["x", "7-", "9-7", "0-99999999999999999999"])
def test_accept_takes_an_index_or_a_range(world, cli, text):
    assert "such as 7-12" in " ".join(cli("verify", world.public, "--accept", text).err.split())


def test_an_asset_added_with_hindsight_earns_nothing_in_closed_rounds(world):
    world.enter("ada")
    room_for_one_more = format_decision(Decision(pack([0, 0, 0, 10**12])))
    submit(world, committed(world, "ada", 1, room_for_one_more), "ada")
    league.rule(world.folder, add_asset="DDD", reason="Last week's winner.", at=after(1))
    world.prices["DDD"] = {day: 1.05**step for step, day in enumerate(world.prices["AAA"])}
    world.release(1)
    submit(world, revealed("ada", 1, room_for_one_more))
    assert gain(world) == 0


def test_an_asset_that_is_listed_later_needs_no_earlier_prices(world):
    holding(world, "AAA")
    league.rule(world.folder, add_asset="DDD", reason="Listed.", at=before(4))
    world.commit("ada", 4, {"DDD": 1})
    world.release(2, at=None)
    world.prices["DDD"] = {day: price for day, price in world.prices["AAA"].items() if day >= friday(4)}
    world.release(4)
    world.reveal("ada")
    assert gain(world) == pytest.approx(
        world.prices["AAA"][friday(5)] / world.prices["AAA"][friday(1)] - 1, abs=2e-9
    )


def test_timelocked_rounds_can_be_added_and_not_moved(tmp_path):
    world = World(tmp_path, season=season_file(reveal={"seal": "drand"}))
    assert league.rule(world.folder, amend_rounds=season_file(5), reason="x").changed
    later = {"schedule": season_file()["schedule"] | {"start": friday(2)}}
    with pytest.raises(league.Refused, match="not moved"):
        league.rule(world.folder, amend_rounds=later, reason="x")


def test_a_wrong_price_before_a_gap_on_a_boundary_is_corrected_in_both_its_rounds(world):
    prices, thursday = world.prices["AAA"], friday(2) - timedelta(days=1)
    del prices[friday(2)]
    true, prices[thursday] = prices[thursday], prices[thursday] * 1.2
    holding(world, "AAA").release(1)
    world.release(2)
    world.reveal("ada")
    prices[thursday] = true
    first = league.correct(world.folder, world.prices, round=1, reason="A typo.")
    assert league.correct(world.folder, world.prices, round=2, reason="A typo.").changed
    assert not league.correct(world.folder, world.prices, round=[1, 2], reason="A typo.").changed
    assert "round 2 starts on it" in first.warnings[-1]
    assert gain(world) == pytest.approx(prices[friday(3)] / prices[friday(1)] - 1, abs=2e-9)
