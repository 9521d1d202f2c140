"""The writer says beforehand what verifiers will hold against a season, and says it once."""

import math
from datetime import UTC, date, datetime, time, timedelta

import pytest

import league
from tests.hosts import add_settings, python
from tests.world import OPENING, World, after, before, made_up_prices, season_file, write_prices

HELD_OUT = {"kind": "held-out", "entries": {"close": OPENING + timedelta(days=1)}}


def every(length, rounds=30):
    return {"schedule": {"start": date(2024, 1, 5), "every": length, "rounds": rounds, "deadline": "10m"}}


def long_prices():
    """From 2022 on, so that even weekly bars have a full history."""
    shift = timedelta(weeks=60)
    prices = made_up_prices(days=1_300)
    return {asset: {day - shift: price for day, price in series.items()} for asset, series in prices.items()}


def only(prices, keep):
    return {asset: {day: series[day] for day in series if keep(day)} for asset, series in prices.items()}


def fridays(prices):
    return only(prices, lambda day: day.weekday() == 4)


def in_cents(prices):
    return prices | {"BBB": {day: round(price / 100, 2) for day, price in prices["BBB"].items()}}


def a_second_late(prices):
    return {
        asset: {datetime.combine(day, time(16, 0, 1), UTC): price for day, price in series.items()}
        for asset, series in prices.items()
    }


def with_column(world, name, cell):
    rows = [
        f"{day},{asset},{price},{cell(day)}"
        for asset, series in world.prices.items()
        for day, price in series.items()
    ]
    (path := world.root / "long.csv").write_text("\n".join([f"date,asset,close,{name}", *rows]))
    return path


def one_by_one(world, rounds, about=""):
    """The rounds at whose release a warning with these words came."""
    return [n for n in range(1, rounds + 1) for each in world.release(n).warnings if about in each]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        every("1bd"),
        every("1d"),
        every("1h"),
        every("1mo"),
        every("1d") | {"periods_per_year": 365},
        {"close": "24:00 UTC"},
        {"close": "00:00 UTC", "periods_per_year": 365},
        {"periods_per_year": 260},
        {"periods_per_year": 52},
        {"costs": {"fee_bps": 5}, "mandate": {"max_drawdown": 0.1}},
        {"gates": {"deflation": 0.99, "significance": 0.01, "sizing": 0.001, "tail": True, "rank": "sharpe"}},
        {"gates": {"reliability": {"min_psr": 0.9}}},
    ],
    ids=str,
)
def test_usual_or_stricter_rules_open_without_a_warning(tmp_path, settings):
    assert league.open_season(World(tmp_path, season=False).folder, season_file(**settings)).warnings == ()


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"gates": {"deflation": False}}, "the deflation gate is left out"),
        ({"gates": {"deflation": 0.5, "sample": 99}}, "season deflation has min_dsr 0.5, not 0.95. A row"),
        ({"gates": {"significance": 0.2}}, "max_p 0.2"),
        ({"gates": {"exposure": {"hard": False}}}, "the exposure gate only warns"),
        ({"gates": {"reliability": {"min_psr": 0.1}}}, "min_psr 0.1"),
        ({"gates": {"reliability": 1}}, "windows 1"),
        ({"preset": "alpha-gate"}, "exposure gates are left out"),
        ({"benchmark": "none"}, "there is no benchmark"),
        ({"benchmark": "AAA"}, "the benchmark is its own"),
        ({"gaps": "carry"}, "stale price"),
        ({"cash_rate": -0.25}, "cash rate is -25.00%"),
        ({"cash_rate": 0.04}, "cash rate is 4.00%"),
        ({"periods_per_year": 8760}, "5.90 times too large"),
        ({"periods_per_year": 365}, "1.20 times too large"),
        ({"periods_per_year": 12}, "has 52 rounds a year"),
        ({"reveal": {"grace": "1h"}}, "grace for reveals is under a day"),
        (HELD_OUT | {"code": {"mask": True}}, "`held-out` caution"),
        ({"code": {"mask": True}}, "`side-data` caution"),
    ],
    ids=str,
)
def test_rules_that_could_flatter_get_one_warning_and_still_open(tmp_path, settings, said):
    folder, season = World(tmp_path, season=False).folder, season_file(**settings)
    tried, opened = league.open_season(folder, season, dry_run=True), league.open_season(folder, season)
    assert [said in each for each in opened.warnings] == [True]
    assert (opened.changed, tried.warnings) == (True, opened.warnings)
    assert league.open_season(folder, season).warnings == ()


def test_opening_shows_the_terms(tmp_path):
    season = season_file(costs={"fee_bps": 2}, cash_rate=0.04, benchmark="AAA", gates={"sample": 99})
    message = league.open_season(World(tmp_path, season=False).folder, season).message
    for term in (
        "16:00 UTC",
        "252 bars a year",
        "Cash rate: 4%",
        "fee 2 bp",
        "Benchmark: AAA",
        "min_bars 99",
    ):
        assert term in message


def test_an_overlap_is_told_unless_the_other_season_can_have_no_entry(world):
    def warnings(**settings):
        return league.open_season(world.folder, season_file(name="next", **settings), dry_run=True).warnings

    assert "overlaps spring" in warnings()[0]
    assert not warnings(schedule={"start": date(2024, 2, 2), "every": "7d", "rounds": 4})
    league.rule(world.folder, cancel=True, reason="Opened by mistake.")
    assert not warnings()


@pytest.mark.parametrize(("periods", "thin"), [(252, dict), (52, fridays)])
def test_sound_prices_get_no_warning_in_any_round(tmp_path, periods, thin):
    world = World(tmp_path, season=season_file(12, periods_per_year=periods))
    world.prices = thin(long_prices())
    assert one_by_one(world, 12) == []


@pytest.mark.parametrize("holiday", [4, 7])
def test_a_holiday_in_the_first_daily_round_is_not_taken_for_the_length_of_a_bar(tmp_path, holiday):
    world, start = World(tmp_path, season=season_file(**every("1bd"))), date(2024, 1, 5)
    world.prices = only(world.prices, lambda day: not 0 < (day - start).days <= holiday)
    outcome = world.release(1, at=datetime(2024, 1, 15 if holiday == 7 else 10, 17, tzinfo=UTC))
    assert outcome.changed
    assert not [each for each in outcome.warnings if "bars a year" in each]


def test_weekly_bars_in_a_daily_season_are_told_with_the_true_factor(tmp_path):
    sharpe, warnings = {}, {}
    for periods in (252, 52):
        (root := tmp_path / str(periods)).mkdir()
        world = World(root, season=season_file(52, periods_per_year=periods))
        world.prices = fridays(long_prices())
        world.enter("ada")
        world.commit("ada", 1)
        warnings[periods] = world.release(52).warnings
        world.reveal("ada")
        sharpe[periods] = world.board().row("ada").figures["sharpe"]
    (warning,) = warnings[252]
    assert f"{sharpe[252] / sharpe[52]:.2f} times too large" in warning
    assert "`periods_per_year = 52`" in warning
    assert warnings[52] == ()


def test_daily_bars_in_a_weekly_season_make_the_ratio_too_small(tmp_path):
    (warning,) = World(tmp_path, season=season_file(periods_per_year=52)).release(1).warnings
    assert f"{math.sqrt(252 / 52):.2f} times too small" in warning


@pytest.mark.parametrize(
    ("spoil", "said", "when"),
    [
        (fridays, "dates show 52", 1),
        (lambda prices: only(fridays(prices), lambda day: day.year > 2023), "dates show 52", 1),
        (lambda prices: only(prices, lambda day: day.year < 2024 or day.weekday() == 4), "dates show 52", 2),
        (in_cents, "prices of BBB are rounded", 1),
        (a_second_late, "one is at 2024-01-05T16:00:01Z, not 2024-01-05T16:00:00Z", 1),
        (lambda prices: only(prices, lambda day: day.year > 2023), "4 bars before round 1", 1),
    ],
)
def test_a_doubt_is_told_once_when_rounds_are_released_one_at_a_time(
    tmp_path, monkeypatch, spoil, said, when
):
    monkeypatch.setattr("league.operator.release_warnings._ROUNDS_READ", 6)
    world = World(tmp_path, season=season_file(10))
    world.prices = spoil(long_prices())
    assert one_by_one(world, 10, said) == [when]


@pytest.mark.parametrize(
    ("column", "cell", "when"),
    [
        ("carry", lambda day: 0.001, [1]),
        ("carry", lambda day: 0.001 if day in (date(2024, 1, 16), date(2024, 1, 30)) else 0, [2]),
        ("carry", lambda day: 0, []),
        ("spread", lambda day: 0, [1]),
    ],
)
def test_a_column_that_cannot_be_checked_is_told_when_it_first_counts(world, column, cell, when):
    world.prices = with_column(world, column, cell)
    assert one_by_one(world, 4, f"a {column} column") == when


def test_a_dry_run_warns_as_the_release_does(world):
    world.prices = in_cents(world.prices)
    size, tried = world.size, world.release(1, dry_run=True)
    assert (world.size, "rounded" in tried.warnings[0]) == (size, True)
    assert world.release(1).warnings == tried.warnings


def test_tick_passes_a_doubt_on_once(world):
    path = write_prices(world.root / "weekly.csv", fridays(long_prices()))
    add_settings(world, f"[prices]\ncommand = {python('import sys; print(open(sys.argv[1]).read())', path)}")
    said = [league.tick(world.folder, at=after(number)).steps[0].warnings for number in (1, 2)]
    assert [["dates show 52" in each for each in warnings] for warnings in said] == [[True], []]


def test_held_out_prices_are_doubted_when_they_are_committed(tmp_path):
    world = World(tmp_path, season=season_file(**HELD_OUT))
    size, weekly = world.size, fridays(long_prices())
    (warning,) = league.commit_data(world.folder, weekly, dry_run=True).warnings
    assert (world.size, list(world.folder.glob("private/held-out/*"))) == (size, [])
    assert league.commit_data(world.folder, weekly).warnings == (warning,)
    assert "2.20 times too large" in warning
    assert league.reveal_data(world.folder, at=after(4)).warnings == ()


def test_a_correction_can_add_the_history_that_a_release_lacked(world):
    full, world.prices = world.prices, only(world.prices, lambda day: day.year > 2023)
    world.release(2)
    mended = league.correct(world.folder, full, round=1, reason="More history.")
    assert (mended.changed, mended.warnings, world.verify().ok) == (True, (), True)
    assert not league.correct(world.folder, world.prices, round=1, reason="Less history.").changed


def test_a_correction_tells_what_it_brings_in_and_that_the_board_is_stale(world):
    world.play("ada")
    coarse = in_cents(world.prices)
    warnings = league.correct(world.folder, coarse, round=[1, 2, 3, 4], reason="Another vendor.").warnings
    assert ("rounded" in warnings[0], "`stale-board`" in warnings[-1]) == (True, True)
    assert "stale-board" in [each.code for each in world.verify().cautions]


def test_a_ruling_before_any_entry_gets_no_warning(world):
    assert league.rule(world.folder, add_asset="DDD", reason="Listed.").warnings == ()


def test_a_ruling_names_the_record_that_verifiers_must_accept(world):
    world.play("ada", rounds=1)
    ruled = league.rule(world.folder, retire_asset="CCC", reason="Delisted.")
    assert [f"--accept {ruled.index}`" in each for each in ruled.warnings] == [True]
    assert [each.records for each in world.verify().cautions if each.code == "ruling"] == [(ruled.index,)]


def test_a_dry_run_of_a_ruling_warns_and_writes_nothing(world, cli):
    size = world.play("ada").size
    tried = cli(
        "rule", world.folder, "--disqualify", "ada", "--reason", "Two keys.", "--dry-run", "--json"
    ).json
    assert (world.size, tried["changed"], "index" in tried) == (size, False, False)
    assert "`stale-board`" in tried["warnings"][-1]
    assert list(league.rule(world.folder, disqualify="ada", reason="Two keys.").warnings) == tried["warnings"]


@pytest.mark.parametrize(("at", "lost"), [(before(1), []), (after(2), ["rounds 1 to 3"])])
def test_a_cancellation_names_the_decided_rounds_that_it_leaves_unscored(world, at, lost):
    world.enter("ada")
    warnings = league.rule(world.folder, cancel=True, reason="Stopped.", at=at).warnings
    assert [each.split("leaves ")[1].split(" decided")[0] for each in warnings if "chain" in each] == lost


def test_rounding_is_told_although_each_download_has_its_own_scale(tmp_path):
    world, told = World(tmp_path, season=season_file(8)), []
    fine = world.prices["BBB"]
    for number in range(1, 9):
        scale = 50 * (1 + number % 2)
        world.prices["BBB"] = (
            {day: round(price / scale, 2) for day, price in fine.items()} if number > 1 else fine
        )
        told += [number for each in world.release(number).warnings if "rounded" in each]
    assert told == [5]
