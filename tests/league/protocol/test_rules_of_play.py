"""Honest histories, and what the board must make of them."""

from datetime import date, timedelta

import pytest

import league
from league.protocol.decisions import format_decision, pack
from scoring.v1.inputs import Decision
from tests.forger import committed, revealed, submit
from tests.world import World, after, before, deadline, made_up_prices, season_file, start


def ratio(world, asset, first, last):
    return world.prices[asset][last] / world.prices[asset][first]


def friday(number):
    return start(number).date()


def gain(world, entry="ada", **options):
    return world.board(**options).row(entry).figures["total_return"]


def gate(row, name):
    return next(each for each in row.gates if each.name == name)


def near(value):
    return pytest.approx(value, abs=2e-9)


def test_a_round_earns_from_its_start_close_to_its_end_close(world):
    world.enter("ada")
    world.commit("ada", 1, {"AAA": 0.5, "BBB": -0.25})
    world.release(1)
    world.reveal("ada")
    moves = [ratio(world, asset, friday(1), friday(2)) - 1 for asset in ("AAA", "BBB")]
    assert gain(world) == near(0.5 * moves[0] - 0.25 * moves[1])


def test_the_last_revision_before_the_deadline_counts(world):
    world.enter("ada")
    world.commit("ada", 1, {"AAA": 1})
    assert world.commit("ada", 1, {"BBB": 1}, at=deadline(1) - timedelta(seconds=1)).revision == 2
    world.release(1)
    world.reveal("ada")
    assert gain(world) == near(ratio(world, "BBB", friday(1), friday(2)) - 1)


def test_a_sealed_decision_shows_nothing_of_its_weights(world):
    world.enter("ada", "bo")
    sizes = []
    for name, weights in (("ada", {"AAA": 0.123456}), ("bo", {"AAA": 0.1, "BBB": 0.2, "CCC": -0.3})):
        with league.batch(world.folder) as writer:
            index = league.commit_decision(writer, weights, key=world.key(name)).index
            (raw,) = writer.log.records(index, index + 1)
        sizes.append(len(raw) - len(name))
        assert pack([123456 * 10**6]) not in raw
    assert sizes[0] == sizes[1]


def test_the_key_file_alone_reveals_from_anywhere(world, tmp_path):
    world.enter("ada")
    world.commit("ada", 1)
    moved = world.key("ada").rename(tmp_path / "elsewhere")
    assert league.reveal_decision(world.folder, key=moved, at=after(1)).rounds == (1,)


@pytest.mark.parametrize("missed", ["drift", "repeat", "flat"])
def test_a_missed_round_is_what_the_season_says(tmp_path, missed):
    world = World(tmp_path, season=season_file(missed=missed))
    world.enter("ada")
    world.commit("ada", 1, {"AAA": 0.5})
    world.release(2)
    world.reveal("ada")
    one, two = (ratio(world, "AAA", friday(n), friday(n + 1)) for n in (1, 2))
    equity = {
        "drift": 0.5 + 0.5 * one * two,
        "repeat": (0.5 + 0.5 * one) * (0.5 + 0.5 * two),
        "flat": 0.5 + 0.5 * one,
    }
    assert gain(world) == near(equity[missed] - 1)
    assert world.board().row("ada").position == 1


def test_a_boundary_on_a_holiday_moves_to_the_next_bar(world):
    monday = friday(2) + timedelta(days=3)
    for series in world.prices.values():
        del series[friday(2)]
    world.enter("ada")
    world.commit("ada", 1, {"AAA": 1})
    world.commit("ada", 2, {"BBB": 1})
    with pytest.raises(league.Refused, match="needs a bar at or after its end"):
        world.release(1)
    assert "moves to the next one" in world.release(1, at=after(1) + timedelta(days=3)).warnings[-1]
    world.release(2)
    world.reveal("ada")
    assert gain(world) == near(
        ratio(world, "AAA", friday(1), monday) * ratio(world, "BBB", monday, friday(3)) - 1
    )


def test_an_order_waits_for_a_real_price(world):
    del world.prices["AAA"][friday(1)]
    world.enter("ada")
    world.commit("ada", 1, {"AAA": 1})
    world.release(1)
    world.reveal("ada")
    assert gain(world) == near(ratio(world, "AAA", friday(1) + timedelta(days=3), friday(2)) - 1)


def test_daily_rounds_survive_a_weekend(tmp_path):
    world = World(tmp_path, season=season_file(schedule={"start": "2024-01-05", "every": "1d", "rounds": 4}))
    world.enter("ada")
    for number, asset in enumerate(["AAA", "CCC", "CCC", "BBB"], 1):
        world.commit("ada", number, {asset: 1}, at=before(1))
    world.release(1)
    world.reveal("ada")
    monday, tuesday = date(2024, 1, 8), date(2024, 1, 9)
    assert gain(world) == near(
        ratio(world, "AAA", friday(1), monday) * ratio(world, "BBB", monday, tuesday) - 1
    )
    assert world.board().final


@pytest.mark.parametrize("late_price", [False, True])
def test_a_rescaled_download_changes_no_return_even_across_a_gap(world, late_price):
    whole = ratio(world, "AAA", friday(1), friday(3))
    joint = world.prices["AAA"].pop(friday(2))
    world.enter("ada")
    world.commit("ada", 1, {"AAA": 1})
    world.release(1)
    world.prices["AAA"] |= {friday(2): joint} if late_price else {}
    world.prices["AAA"] = {day: price / 2 for day, price in world.prices["AAA"].items()}
    world.release(2)
    world.reveal("ada")
    assert gain(world) == near(whole - 1)


def test_intraday_bars(tmp_path):
    schedule = {"start": start(1), "every": "2h", "rounds": 2, "deadline": "10m"}
    world = World(tmp_path, season=season_file(schedule=schedule, periods_per_year=8760))
    hours = [start(1) + timedelta(hours=hour) for hour in range(5)]
    world.prices = {
        asset: dict(zip(hours, [10, 11, 12, 9, 18], strict=True)) for asset in ("AAA", "BBB", "CCC")
    }
    world.enter("ada")
    world.commit("ada", 1, {"AAA": 1}, at=before(1))
    world.commit("ada", 2, {"AAA": -0.5}, at=hours[1])
    assert world.release(1, at=hours[3]).rounds == (1,)
    world.release(2, at=hours[4])
    world.reveal("ada")
    assert (gain(world), world.board().row("ada").bars) == (near(1.2 * 0.75 - 1), 4)


class TestWithholding:
    @pytest.fixture
    def owing(self, world):
        world.enter("ada", "bo")
        for name in ("ada", "bo"):
            world.commit(name, 1)
        world.release(4)
        world.reveal("bo")
        return world

    def test_who_owes_is_unranked_until_it_reveals(self, owing):
        board = owing.board()
        assert (board.final, board.row("ada").position, board.row("ada").verdict) == (
            False,
            None,
            "provisional",
        )
        owing.reveal("ada", at=after(4) + timedelta(days=7, seconds=-1))
        board = owing.board()
        assert (board.final, board.row("ada").position) == (True, 1)

    def test_after_the_grace_it_is_disqualified_for_good_and_still_counted(self, owing):
        league.publish(owing.folder, at=after(4) + timedelta(days=7))
        final = league.board(owing.public)
        assert (final.final, final.row("ada").verdict, final.row("bo").trials) == (True, "disqualified", 2)
        assert "does not change its board" in owing.reveal("ada").warnings[0]
        assert owing.board().digest == final.digest
        assert not owing.reveal("ada").changed

    def test_secret_rounds_are_not_scored_and_grace_waits_for_them(self, tmp_path):
        world = World(tmp_path, season=season_file(reveal={"after": "30d", "grace": "1d"}))
        world.enter("ada")
        world.commit("ada", 4)
        world.release(4)
        assert not world.reveal("ada").changed
        assert world.board().through_round == 0
        league.publish(world.folder, at=start(5) + timedelta(days=30, hours=12))
        assert (world.board().through_round, world.board().row("ada").verdict) == (4, "provisional")
        world.reveal("ada")
        assert (world.board().final, world.board().row("ada").position) == (True, 1)


@pytest.mark.parametrize(
    ("content", "failed"),
    [
        (b"junk", "process"),
        (b"", "process"),
        (b"\x02" + pack([0] * 3), "process"),
        (b"\x01" + pack([0, 10**12, 0, 0, 0, 0]) + b"\x00", "process"),
        (format_decision(Decision(pack([1, 2, 3, 4]))), "process"),
        (format_decision(Decision(b"\x00" * 7)), "process"),
        (format_decision(Decision(pack([0] * 3), pack([0] * 15))), "process"),
        (format_decision(Decision(pack([10**12, -1, 0]))), "mandate"),
        (format_decision(Decision(pack([-(2**63), 0, 0]))), "mandate"),
    ],
)
def test_a_bad_opening_is_accepted_and_fails_only_its_own_row(world, content, failed):
    world.enter("ada", "bo")
    submit(world, committed(world, "ada", 1, content), "ada")
    world.release(1)
    submit(world, revealed("ada", 1, content))
    league.publish(world.folder)
    ada, bo = world.board().row("ada"), world.board().row("bo")
    assert (ada.verdict, gate(ada, failed).status, ada.figures["total_return"]) == ("disqualified", "fail", 0)
    assert (bo.position, world.verify().ok) == (1, True)


@pytest.mark.parametrize(("count", "weight"), [(100, 0.0025), (12, 0.25 / 12), (11, 1 / 11)])
def test_weights_that_sum_to_a_limit_keep_it(tmp_path, count, weight):
    assets = [f"A{number}" for number in range(count)]
    world = World(tmp_path, season=season_file(assets=assets, preset="m6"))
    world.enter("ada")
    assert world.commit("ada", 1, dict.fromkeys(assets, weight)).changed


@pytest.mark.parametrize(
    ("mandate", "cause"),
    [({"max_weight": 0.4}, "size of AAA is 0.5"), ({"min_gross": 0.8}, "allows 0.8 to 1")],
)
def test_a_commit_that_would_disqualify_is_refused_unless_forced(tmp_path, mandate, cause):
    world = World(tmp_path, season=season_file(mandate=mandate))
    world.enter("ada")
    with pytest.raises(league.Refused, match=cause):
        world.commit("ada", 1)
    world.commit("ada", 1, force=True)
    world.release(1)
    world.reveal("ada")
    assert world.board().row("ada").verdict == "disqualified"


def test_a_withdrawn_entry_is_flat_from_the_next_open_round_and_still_owes_the_earlier(world):
    world.enter("ada")
    world.commit("ada", 1, {"AAA": 1})
    world.commit("ada", 2, {"BBB": 1}, at=before(1))
    league.withdraw(world.folder, key=world.key("ada"), at=before(2))
    with pytest.raises(league.Refused, match="withdrew"):
        world.commit("ada", 3)
    world.release(4)
    assert world.board().row("ada").position is None
    assert world.reveal("ada").rounds == (1,)
    row = world.board().row("ada")
    assert (row.bars, row.eligible, gate(row, "process").code) == (20, False, "withdrawn")
    assert gain(world) == near(ratio(world, "AAA", friday(1), friday(2)) - 1)


def test_a_late_entry_is_flat_before_it_came(tmp_path):
    world = World(tmp_path, season=season_file(entries={"late": True}))
    world.enter("ada", at=before(3))
    world.commit("ada", 3, {"AAA": 1})
    world.release(3)
    world.reveal("ada")
    assert (gain(world), world.board().row("ada").bars) == (
        near(ratio(world, "AAA", friday(3), friday(4)) - 1),
        15,
    )


def test_entries_are_capped(tmp_path):
    world = World(tmp_path, season=season_file(entries={"max": 2, "per_entrant": 1}))
    world.enter("ada")
    with pytest.raises(league.Refused, match="allows each entrant 1 entry"):
        world.enter("ada", entry="again")
    world.enter("bo")
    with pytest.raises(league.Refused, match="is full"):
        world.enter("cy")


def summer(name="summer", **more):
    return season_file(
        name=name, schedule={"start": friday(6), "every": "7d", "rounds": 2, "deadline": "2h"}, **more
    )


def foresee(world, side, rounds):
    """Ada is right about every asset in every round, or with a side of -1 wrong."""
    world.enter("ada")
    for number in range(1, rounds + 1):
        rose = {name: ratio(world, name, friday(number), friday(number + 1)) > 1 for name in world.prices}
        world.commit("ada", number, {name: 0.3 * (side if up else -side) for name, up in rose.items()})
    world.release(rounds), world.reveal("ada")


def e_values(world):
    return [world.board(season=name).row("ada").figures["e_value"] for name in ("spring", "summer")]


class TestSeveralSeasons:
    def test_trials_count_rivals_earlier_entries_and_what_was_declared(self, world):
        world.enter("ada", entry="second")
        world.enter("ada", "bo")
        world.release(4)
        league.open_season(world.folder, summer())
        world.enter("ada", trials=10)
        world.enter("cy")
        trials = {row.entry: row.trials for row in world.board(season="summer").rows}
        assert trials == {"ada": 2 + 2 + 10, "cy": 2}
        assert world.board(season="spring").row("ada").trials == 3
        with pytest.raises(league.BadInput, match="`season`: spring, summer"):
            world.board()

    @pytest.mark.parametrize("side", [1, -1])
    def test_a_disqualified_entry_carries_on_a_loss_and_no_gain(self, world, side):
        foresee(world, side, rounds=4)
        league.rule(world.folder, disqualify="ada", reason="She saw the prices.")
        league.publish(world.folder)
        league.open_season(world.folder, summer())
        world.enter("ada", continues="spring/ada")
        earned, carried = e_values(world)
        assert (earned > 1, carried) == (side > 0, min(earned, 1))

    def test_a_continued_entry_starts_from_its_predecessors_e_value(self, world):
        world.play("ada")
        league.open_season(world.folder, summer())
        world.enter("ada", continues="spring/ada")
        earned, carried = e_values(world)
        assert earned == carried != 1
        league.publish(world.folder)
        assert world.verify().ok

    @pytest.mark.parametrize("cancel", [False, True])
    @pytest.mark.parametrize("side", [1, -1])
    def test_a_season_that_was_stopped_carries_on_a_loss_and_no_gain(self, tmp_path, side, cancel):
        world = World(tmp_path, season=season_file(rounds=12))
        foresee(world, side, rounds=9)
        assert world.board().row("ada").discovery == (side > 0)
        if cancel:
            league.rule(world.folder, cancel=True, reason="Before the loss.")
            assert not world.board().row("ada").discovery
        league.publish(world.folder)
        schedule = {"start": friday(14), "every": "7d", "rounds": 2, "deadline": "2h"}
        league.open_season(world.folder, season_file(name="summer", schedule=schedule))
        world.enter("ada", season="summer", continues="spring/ada")
        earned, carried = e_values(world)
        assert (earned > 1, carried) == (side > 0, min(earned, 1))

    @pytest.mark.parametrize(
        ("season", "who", "cause"),
        [
            (season_file(name="summer"), "ada", "starts before spring ends"),
            (summer(), "bo", "belongs to ada"),
            (summer(kind="held-out"), "ada", "only from a forward season"),
        ],
    )
    def test_only_ones_own_earlier_forward_entry_is_continued(self, world, season, who, cause):
        world.enter("ada", "bo")
        league.open_season(world.folder, season)
        if "kind" in season:
            league.commit_data(world.folder, world.prices)
        with pytest.raises(league.Refused, match=cause):
            world.enter(who, season="summer", continues="spring/ada")

    def test_a_chain_does_not_branch(self, world):
        world.play("ada")
        league.open_season(world.folder, summer())
        world.enter("ada", continues="spring/ada")
        with pytest.raises(league.Refused, match="has a successor"):
            world.enter("ada", entry="twin", continues="spring/ada")


def test_a_held_out_season_in_the_past_goes_from_commitment_to_a_final_board(tmp_path):
    schedule = {"start": "2023-11-03", "every": "7d", "rounds": 2}
    world = World(
        tmp_path, season=season_file(kind="held-out", schedule=schedule, entries={"close": deadline(1)})
    )
    league.commit_data(world.folder, world.prices)
    assert not league.commit_data(world.folder, world.prices).changed
    assert not (world.public / "blobs").exists() or len(list((world.public / "blobs").rglob("*/*"))) == 1
    world.enter("ada")
    world.commit("ada", 1, {"AAA": 1})
    with pytest.raises(league.Refused, match="not the prices"):
        league.reveal_data(world.folder, made_up_prices(2), at=deadline(1))
    league.reveal_data(world.folder, at=deadline(1))
    assert not league.reveal_data(world.folder, world.prices).changed
    world.reveal("ada")
    league.reveal_strategy(world.folder, world.notes, key=world.key("ada"))
    league.publish(world.folder)
    board = league.board(world.public)
    assert (board.final, world.verify().ok) == (True, True)
    assert gain(world) == near(ratio(world, "AAA", date(2023, 11, 3), date(2023, 11, 17)) - 1)
    assert any("may have seen" in note for note in board.notes)


def test_a_bad_decision_for_a_round_after_a_withdrawal_counts_for_nothing(world):
    world.enter("ada")
    submit(world, committed(world, "ada", 2, b"junk"), "ada")
    league.withdraw(world.folder, key=world.key("ada"), at=before(2))
    world.release(2)
    submit(world, revealed("ada", 2, b"junk"))
    assert world.board().row("ada").position == 1
