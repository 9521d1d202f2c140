"""No price is signed at a time that was guessed, and no setting is ignored."""

from datetime import UTC, datetime

import pytest

import league
from league.config.season import read_season
from league.operator.price_feed import read_feed
from tests.hosts import add_settings, python
from tests.league.tables.samples import FILES, refusal, saved
from tests.world import OPENING, World, after, run, season_file, write_prices

MISREAD = FILES / "misread"
SNAPSHOTS = MISREAD / "midnight-snapshots.csv"
RELEASE = "2024-03-08T01:00:00Z"


@pytest.fixture
def coins(tmp_path):
    """Ada buys when the jump of 4 March is all but complete."""
    world = World(tmp_path, season=MISREAD / "midnight-snapshots.toml")
    world.enter("ada")
    world.commit("ada", 1, {"COIN": 1}, at="2024-03-04T22:55:00Z")
    return world


@pytest.fixture
def unlabelled(tmp_path):
    return saved(tmp_path, SNAPSHOTS.read_text().replace("snapped_at", "time"), "COIN.csv")


def earned(world):
    world.reveal("ada")
    league.publish(world.folder)
    return world.board().rows[0].figures["total_return"]


def test_a_move_before_the_round_earns_nothing(coins):
    league.reveal_data(coins.folder, f"COIN={SNAPSHOTS}", at=RELEASE)
    assert earned(coins) == 0
    assert coins.verify(prices=f"COIN={SNAPSHOTS}").checks["prices"] == "pass"


def test_midnights_that_could_be_either_are_neither_released_nor_verified(coins, unlabelled):
    with refusal("COIN.csv line 2", 'stamps="close"', 'stamps="open"'):
        league.reveal_data(coins.folder, unlabelled, at=RELEASE)
    league.reveal_data(coins.folder, unlabelled, reading=league.Reading(stamps="close"), at=RELEASE)
    assert earned(coins) == 0
    with refusal("every time is midnight"):
        league.correct(coins.folder, unlabelled, round=1, reason="Again")
    with refusal("every time is midnight"):
        coins.verify(prices=unlabelled)


def test_a_verifiers_snapshots_contradict_prices_that_were_released_a_day_late(coins, unlabelled):
    league.reveal_data(coins.folder, unlabelled, reading=league.Reading(stamps="open"), at=RELEASE)
    assert earned(coins) == pytest.approx(0.2)
    assert coins.verify(prices=f"COIN={SNAPSHOTS}").checks["prices"] == "fail"


def test_a_feed_is_told_its_reading_in_the_settings(coins, unlabelled):
    unlabelled.write_text(unlabelled.read_text().replace("price", "usd").replace("market_cap", "close_eur"))
    add_settings(coins, f"[prices]\ncommand = {python(f'print(open({str(unlabelled)!r}).read())')}")
    add_settings(coins, 'column = ["usd", "volume=total_volume"]')
    assert "the key `stamps` under [prices]" in league.tick(coins.folder, at=RELEASE).error
    add_settings(coins, 'stamps = "close"')
    assert league.tick(coins.folder, at=RELEASE).ok
    assert coins.verify(prices=f"COIN={SNAPSHOTS}").checks["prices"] == "pass"


def test_a_source_has_no_column_to_name(tmp_path):
    world = World(tmp_path)
    add_settings(world, '[prices]\nsource = "ecb"\ncolumn = "Open"')
    with refusal("prices.column", "Remove it"):
        read_feed(world.folder, "spring", ["spring"])
    with refusal("names a column of a file"):
        league.correct(
            world.folder, source="none", round=1, reason="x", reading=league.Reading(column="Open")
        )


def test_weekly_bars_in_a_daily_season_are_warned_of_and_judged_as_weekly(tmp_path):
    folder, key = tmp_path / "league", tmp_path / "ada.key"
    league.init(folder, origin="example.org/x", rehearsal=True, at=datetime(2023, 1, 1, tzinfo=UTC))
    league.open_season(folder, MISREAD / "weekly-bars.toml")
    league.keygen(key, name="ada")
    league.commit_strategy(folder, saved(tmp_path, "A strategy.", "notes.md"), key=key)
    league.commit_decision(folder, {"AAA": 1}, key=key)
    released = league.reveal_data(folder, MISREAD / "weekly-bars.csv", at="2024-01-08T01:00:00Z")
    assert "these dates show 52. So each Sharpe ratio is signed 2.20 times too large" in released.warnings[0]
    league.reveal_decision(folder, key=key)
    league.publish(folder)
    assert any("Sharpe 2.97" in caution.says for caution in league.board(folder).cautions)


def test_the_commands_say_which_columns_they_read(tmp_path, capsys):
    world = World(tmp_path)
    held_out = season_file(name="hidden", kind="held-out", entries={"close": OPENING.replace(day=4)})
    league.open_season(world.folder, held_out)
    path = write_prices(tmp_path / "prices.csv", world.prices)
    said = 'prices.csv: a column for each asset; dates, in "date".'
    assert said in run(capsys, "commit", "data", world.folder, path).out
    assert (
        said in run(capsys, "reveal", "data", world.folder, path, "--season", "spring", "--at", after(1)).out
    )
    write_prices(path, world.prices | {"AAA": world.prices["BBB"]})
    corrected = run(capsys, "correct", world.folder, path, "--round", 1, "--reason", "Wrong", "--json")
    assert corrected.json["notes"][-1].endswith(said)


@pytest.mark.parametrize("name", ["cap-after.toml", "cap-and-round-after.toml"])
def test_a_mandate_cannot_be_amended(tmp_path, name):
    world = World(tmp_path, season=MISREAD / "cap-before.toml")
    size = world.size
    with refusal(f"{name} line 11", "mandate.max_weight cannot change"):
        league.rule(world.folder, amend_rounds=MISREAD / name, reason="Cap", at="2024-01-08T00:00:00Z")
    assert world.size == size


def test_a_fraction_beyond_its_range_is_told_its_spelling():
    with refusal("line 4, cash_rate", 'write 0.04 or "4%"'):
        read_season(MISREAD / "cash-four.toml")
    with refusal("max_drawdown", 'write 0.25 or "25%"'):
        read_season(season_file(mandate={"max_drawdown": 25}))


@pytest.mark.parametrize(
    ("season", "said"),
    [
        (MISREAD / "cash-half.toml", '50.00% a year. It is a fraction: for 0.5%, write 0.005 or "0.5%"'),
        (season_file(mandate={"max_weight": 10}), "limits nothing. It is a fraction: for 10%, write 0.1"),
        (season_file(mandate={"max_gross": 150}), "150 times the equity"),
        (season_file(benchmark={"AAA": 60, "BBB": 40}), "100 times the equity"),
        (season_file(cash_rate="5%", mandate={"max_gross": 3, "max_weight": 2}), None),
    ],
)
def test_a_fraction_that_looks_like_a_percent_is_warned_of(tmp_path, season, said):
    warnings = league.open_season(World(tmp_path, season=False).folder, season, dry_run=True).warnings
    assert [said in each for each in warnings if "is a fraction" in each] == ([True] if said else [])


def test_a_cost_in_percent_is_a_hundred_basis_points():
    costs = read_season(season_file(costs={"fee_bps": "0.1%", "spread_bps": 0.1})).costs
    assert (costs.fee_bps, costs.spread_bps) == ("10", "0.1")
