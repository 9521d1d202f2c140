"""Her rules in place of the operator's, and what the log alone shows."""

import pytest

import league
from league.reader.yardstick import shown_rate
from tests.league.verifier.assurance.real import CLOSE, DAY, changed, drifting, obstacles, only
from tests.world import after, before, season_file, start

WEEKS = 12
NEUTRAL = {"AAA": 0.5, "BBB": -0.5}


def codes(made, **options):
    """Plain `verify` and `board` give the same cautions."""
    found = league.verify(made.folder, **options).cautions
    assert found == list(league.board(made.folder, **options).cautions)
    return [each.code for each in found]


def skilled(made, daily=0.012):
    made.prices = drifting(made.prices, daily)
    return made.decide({"ada": NEUTRAL})


def test_an_eligible_row_is_confirmed_only_with_a_cash_rate(real):
    made = skilled(real(rounds=WEEKS)).finish()
    assert league.board(made.folder).row("ada").eligible
    assert (obstacles(made.verify()), made.verify(cash_rate="4%").assurance) == (["cash-rate"], "confirmed")


def test_interest_is_no_skill_by_her_cash_rate(real):
    made = real(rounds=WEEKS).decide({"ada": {"AAA": 1}}).finish()
    assert obstacles(made.verify(cash_rate=0.05)) == ["flattering-rules"]


@pytest.mark.parametrize(("weight", "found"), [(1, []), (-1, ["flattering-rules"])])
def test_without_hers_a_row_must_stand_up_to_the_seasons_cash_rate_and_to_none(real, weight, found):
    made = real(rounds=WEEKS, cash_rate=0.05).decide({"ada": {"AAA": weight}}).finish()
    assert codes(made) == obstacles(made.verify()) == found
    assert made.verify(cash_rate="5%").assurance == "confirmed"


def test_stricter_rules_are_no_caution(real):
    strict = {"gates": {"sample": 500}, "costs": {"fee_bps": 5}, "mandate": {"max_weight": 0.5}}
    made = skilled(real(rounds=WEEKS, **strict)).finish()
    report = made.verify(cash_rate=0)
    assert (report.assurance, report.comparisons[0].signed.row("ada").verdict) == (
        "confirmed",
        "inconclusive",
    )
    assert report.own_board.row("ada").eligible


@pytest.mark.parametrize(
    "season", [{"benchmark": "none"}, {"gates": {"exposure": False}}, {"preset": "sharpebench"}]
)
def test_a_rising_market_is_no_skill_whatever_the_season_says(real, season):
    made = real(rounds=WEEKS, **season)
    made.prices = drifting(made.prices, 0.008, list(made.prices))
    made.decide({"ada": {"AAA": 0.5, "BBB": 0.5}}).finish()
    assert league.board(made.folder).row("ada").eligible
    assert codes(made) == obstacles(made.verify(cash_rate=0)) == ["flattering-rules"]
    if "preset" in season:
        assert made.verify(cash_rate=0, preset="sharpebench").assurance == "confirmed"


def test_weekly_bars_counted_as_daily_ones_flatter(real):
    made = skilled(real(rounds=WEEKS), 0.004)
    made.finish(only(made.prices, lambda day: day.weekday() == 4))
    (caution,) = league.verify(made.folder).cautions
    assert "252 bars a year, where the dates show 52" in caution.says


def test_uneven_bars_count_by_the_time_that_they_span():
    weeks = [*range(20), *range(20, 260, 13)]
    assert shown_rate([week * 7 * 86_400 for week in weeks], 52) == pytest.approx(
        38 / (254 / 52.18), abs=0.01
    )


def test_cash_earns_for_all_the_time_that_the_bars_span(real):
    made = real(rounds=52, cash_rate=0.05, periods_per_year=271)
    bill = changed(
        made.prices,
        lambda day, price: 100 * 1.05127 ** (day.toordinal() / 365.25 - 2023) + price / 1e4,
        ["AAA"],
    )
    made.prices = bill
    made.decide({"ada": {"AAA": 1}}).finish()
    (caution,) = made.verify(cash_rate="5%").cautions
    assert "its bars earn interest for only 96" in caution.says


def test_a_short_grace_that_disqualifies_a_rival_flatters(real):
    made = real(reveal={"grace": "1s"}).decide({"ada": NEUTRAL, "bo": NEUTRAL}).finish(names=["ada"])
    assert codes(made) == []
    made.now += DAY
    league.publish(made.folder)
    assert codes(made) == obstacles(made.verify(entry="ada")) == ["flattering-rules"]


def test_another_way_to_count_daily_bars_does_not(real):
    assert codes(skilled(real(rounds=WEEKS, periods_per_year=260)).finish()) == []


def test_parallel_seasons_count_as_tries(real):
    made = real(rounds=WEEKS)
    league.open_season(made.folder, season_file(WEEKS, name="other"))
    with league.batch(made.folder) as writer:
        for number in range(100):
            league.commit_strategy(
                writer, made.notes, key=made.key("eve"), entry=f"e{number}", season="other"
            )
    made.prices, made.now, made.plans = drifting(made.prices, 0.0048), before(1), {"ada": None}
    made.enter("ada", season="spring")
    for number in range(1, WEEKS + 1):
        made.commit("ada", number, NEUTRAL)
    made.follow()
    made.finish(season="spring")
    assert league.board(made.folder, season="spring").row("ada").eligible
    assert (
        codes(made, season="spring")
        == obstacles(made.verify(season="spring", cash_rate=0))
        == ["other-trials"]
    )


def test_a_correction_is_a_caution_only_until_the_next_board(real):
    made = real().decide()
    made.finish(drifting(made.prices, 0.03))
    assert league.board(made.folder).row("ada").discovery
    league.correct(made.folder, made.prices, round=[1, 2, 3, 4], reason="The vendor erred.")
    assert not league.board(made.folder).row("ada").discovery
    assert codes(made) == ["stale-board"]
    assert league.board(made.folder, live=True).cautions == ()
    league.publish(made.folder)
    assert made.verify().assurance == "confirmed"


def test_a_ruling_is_a_caution_until_she_accepts_it_unless_it_came_before_every_entry(real):
    made = real()
    league.rule(made.folder, rename_asset=("CCC", "DDD"), reason="A typing error.")
    made.decide({"ada": NEUTRAL, "bo": {"AAA": 1}})
    ruled = league.rule(made.folder, disqualify="bo", reason="Two keys.").index
    made.finish()
    assert (codes(made), made.verify().cautions[0].records) == (["ruling"], (ruled,))
    assert made.verify(accept=ruled).assurance == "confirmed"


def test_released_prices_that_no_board_scores_become_overdue(real):
    made = real(reveal={"after": "30d"}).decide().finish()
    made.now = after(1) + 36 * DAY
    assert codes(made) == []
    made.now += DAY
    assert codes(made) == ["overdue"]


def test_a_season_that_is_over_needs_a_final_board(real):
    made = real().decide({"ada": NEUTRAL, "bo": NEUTRAL}).finish(names=["ada"])
    made.now += 13 * DAY
    assert codes(made) == []
    made.now += DAY
    assert codes(made) == ["overdue"]


def continued(made, first=6):
    schedule = {"start": start(first).date(), "every": "7d", "rounds": WEEKS, "deadline": "2h"}
    league.open_season(made.folder, season_file(name="summer", close=CLOSE, schedule=schedule))
    made.enter("ada", season="summer", continues="spring/ada")
    for number in range(1, WEEKS + 1):
        made.commit("ada", number, NEUTRAL, season="summer")
    made.follow()
    return made.finish(through=first + WEEKS - 1, season="summer")


def test_a_chain_that_skips_decided_rounds_is_broken_and_earns_no_discovery(real):
    made = skilled(real())
    made.now = after(2)
    ruled = league.rule(made.folder, cancel=True, reason="An outage.").index
    league.publish(made.folder)
    row = league.board(continued(made).folder, season="summer").row("ada")
    assert (row.figures["e_value"] > 20, row.discovery) == (True, False)
    assert obstacles(made.verify(season="summer", cash_rate=0, accept=ruled)) == ["broken-chain"]


def test_a_whole_chain_is_a_discovery_and_each_of_its_seasons_is_scored_again(real):
    made = continued(skilled(real()).finish())
    assert league.board(made.folder, season="summer").row("ada").discovery
    report = made.verify(season="summer", entry="ada", cash_rate=0)
    assert (report.assurance, [each.signed.season for each in report.comparisons]) == (
        "confirmed",
        ["spring", "summer"],
    )
    worse = changed(made.prices, lambda day, price: price * (1.2 if day <= start(2).date() else 1), ["AAA"])
    assert made.verify(season="summer", prices=worse).contradictions[0].season == "spring"


def test_evidence_from_a_board_that_was_then_corrected_breaks_the_chain_until_it_is_signed_again(real):
    made = skilled(real(), 0.002)
    continued(made.finish(drifting(made.prices, 0.02)))
    league.correct(made.folder, made.prices, season="spring", round=[1, 2, 3, 4], reason="The vendor erred.")
    assert "broken-chain" in obstacles(made.verify(season="summer"))
    league.publish(made.folder, season="spring")
    assert obstacles(made.verify(season="summer", cash_rate=0)) == ["broken-chain"]
    league.publish(made.folder)
    assert made.verify(season="summer", cash_rate=0).assurance == "confirmed"


def test_a_loss_that_a_short_history_hid_from_the_e_value_counts_in_the_next_season(real):
    made = real()
    turn = start(5).date()
    made.prices = changed(
        made.prices,
        lambda day, price: price * 1.012 ** abs((max(day, start(1).date()) - turn).days),
        ["AAA"],
    )
    made.decide({"ada": NEUTRAL}).finish(only(made.prices, lambda day: day >= start(1).date()))
    assert made.verify().assurance == "confirmed"
    (caution,) = continued(made).verify(season="summer", cash_rate=0).cautions
    assert (caution.season, "carries on an e-value that is lower" in caution.says) == ("summer", True)


def test_a_discovery_that_needs_other_entries_needs_them_judged(real):
    made = real(rounds=WEEKS)
    made.prices = drifting(made.prices, 0.0063)
    made.decide(dict.fromkeys(("ada", "bo", "cy", "di"), NEUTRAL)).finish()
    row = league.board(made.folder).row("ada")
    assert (row.discovery, 20 < row.figures["e_value"] < 4 * 20) == (True, True)
    assert (obstacles(made.verify(cash_rate=0)), obstacles(made.verify(entry="ada", cash_rate=0))) == (
        [],
        ["league"],
    )


def test_a_held_out_season_is_a_caution(real):
    made = real(kind="held-out")
    league.commit_data(made.folder, made.prices)
    assert obstacles(made.decide().finish().verify()) == ["held-out"]


def test_a_mask_that_follows_from_the_operators_prices_is_side_data(real):
    made = real(code={"mask": True})
    made.enter("ada", code=True)
    assert codes(made) == ["side-data"]
