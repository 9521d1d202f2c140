"""Her prices in place of the operator's."""

from datetime import UTC, datetime, time

import pytest

import league
from tests.league.runner.kit import bubblewrap
from tests.league.verifier.assurance.real import changed, drifting, obstacles, only, with_column
from tests.world import after, before, start

WEEKS = 10
"""Enough bars for a Sharpe ratio to count."""


def test_a_return_beyond_tolerance_is_contradicted_and_she_may_widen_it(real):
    made = real(rounds=WEEKS).decide({"ada": {"AAA": 1}})
    made.finish(drifting(made.prices, 0.0035 / (7 * WEEKS)))
    assert (made.verify().assurance, made.verify(tolerance="0.4%").assurance) == ("contradicted", "confirmed")


def test_smoothing_is_contradicted_although_the_return_is_right(real):
    made = real(rounds=WEEKS).decide({"ada": {"AAA": 1}})
    true = made.prices["AAA"]
    fridays = {start(number).date() for number in range(1, WEEKS + 2)}
    made.finish(changed(made.prices, lambda day, price: price * (1 if day in fridays else 1.05), ["AAA"]))
    report = made.verify()
    signed, own = (board.row("ada").figures for board in (report.comparisons[0].signed, report.own_board))
    assert signed["total_return"] == pytest.approx(true[max(fridays)] / true[min(fridays)] - 1, abs=1e-8)
    assert (report.assurance, own["total_return"]) == ("contradicted", pytest.approx(signed["total_return"]))


@pytest.mark.parametrize("keep", [lambda day: day < start(4).date(), lambda day: day != start(2).date()])
def test_prices_that_she_lacks_confirm_nothing_and_contradict_nothing(real, keep):
    made = real().decide().finish()
    report = made.verify(prices=only(made.prices, keep))
    assert (report.assurance, obstacles(report)) == ("unconfirmed", ["prices"])
    assert "The first is AAA at 2024-01-" in report.missing[0].says


def test_an_asset_that_she_lacks_is_named(real):
    made = real().decide().finish()
    report = made.verify(prices={name: made.prices[name] for name in ("AAA", "BBB")})
    assert (obstacles(report), "The first is CCC" in report.missing[0].says) == (["prices"], True)


def test_a_lie_in_what_she_has_is_found_although_her_prices_stop_early(real):
    made = real().decide()
    made.finish(drifting(made.prices, 0.003))
    assert (
        made.verify(prices=only(made.prices, lambda day: day < start(4).date())).assurance == "contradicted"
    )


def test_her_own_coarse_prices_contradict_nobody(real):
    made = real(rounds=WEEKS).decide({"ada": {"AAA": 1}})
    made.prices = changed(made.prices, lambda _, price: round(price / 150, 6))
    report = made.finish().verify(prices=changed(made.prices, lambda _, price: round(price, 2)))
    assert (report.assurance, "too coarsely" in report.missing[0].says) == ("unconfirmed", True)


def test_the_operator_cannot_move_a_round_by_leaving_out_its_first_bar(real):
    made = real().decide({"ada": {"AAA": 1}})
    made.prices = changed(made.prices, lambda day, price: price * (0.9 if day > start(1).date() else 1))
    report = made.finish(only(made.prices, lambda day: day != start(1).date())).verify()
    assert report.assurance == "contradicted"


def test_false_bars_before_round_one_cannot_raise_an_e_value(real):
    made = real().decide({"ada": {"AAA": 1}})
    made.prices = drifting(made.prices, 0.01)
    first = made.prices["AAA"][start(1).date()]
    calm = changed(
        made.prices,
        lambda day, price: price if day >= start(1).date() else first + price / 1e3 - first / 1e3,
        ["AAA"],
    )
    report = made.finish(calm).verify(cash_rate=0)
    assert (report.assurance, "of ada is no discovery" in report.missing[0].says) == ("unconfirmed", True)


def test_an_operator_who_released_no_earlier_bars_is_confirmed(real):
    made = real().decide()
    assert (
        made.finish(only(made.prices, lambda day: day >= start(1).date())).verify().assurance == "confirmed"
    )


def test_weekly_bars_are_confirmed_by_daily_ones_only_if_the_season_counted_them_so(real):
    made = real(rounds=WEEKS, periods_per_year=52).decide()
    made.finish(only(made.prices, lambda day: day.weekday() == 4))
    assert made.verify().assurance == "confirmed"


def test_bars_that_were_left_out_are_not_confirmed(real):
    made = real(rounds=WEEKS).decide()
    report = made.finish(only(made.prices, lambda day: day.weekday() == 4)).verify()
    assert (report.assurance, "operator released 10" in report.missing[0].says) == ("unconfirmed", True)


def test_instants_in_her_file_stand_for_the_close_and_match_by_date(real):
    made = real().decide().finish()
    stamped = {
        name: {datetime.combine(day, time(15, 59, 59), UTC): price for day, price in series.items()}
        for name, series in made.prices.items()
    }
    assert made.verify(prices=stamped, close=()).assurance == "confirmed"


@pytest.mark.parametrize(
    ("column", "value", "answer"),
    [("carry", 0.001, ["carry"]), ("carry", -0.0005, []), ("spread", 0.01, ["spread"]), ("spread", 300, [])],
)
def test_a_column_that_she_lacks_counts_only_if_it_costs_the_row(real, column, value, answer):
    made = real(costs={"spread_bps": 200}).decide({"ada": {"AAA": 1}})
    rows = with_column(made.prices, column, value)
    assert obstacles(made.finish(rows).verify()) == answer
    assert made.verify(prices=rows).assurance == "confirmed"


def test_a_column_that_costs_only_a_rival_its_place_does_not_count(real):
    made = real().decide({"ada": {"AAA": 1}, "bo": {"BBB": 1}})
    made.prices = drifting(made.prices | {"BBB": made.prices["AAA"]}, 0.002, ["BBB"])
    report = made.finish(with_column(made.prices, "carry", -0.01, ["BBB"])).verify()
    assert (report.missing[0].code, "ada is in position 2, not 1" in report.missing[0].says) == (
        "carry",
        True,
    )


def test_an_order_that_flips_within_tolerance_is_not_confirmed(real):
    made = real().decide({"ada": {"AAA": 1}, "bo": {"BBB": 1}})
    twins = made.prices | {"BBB": made.prices["AAA"]}
    made.prices = drifting(twins, 5e-6, ["BBB"])
    report = made.finish(drifting(twins, 5e-6, ["AAA"])).verify()
    assert (report.assurance, obstacles(report)) == ("unconfirmed", ["agreement"])


SIGNALLED = """
class Strategy:
    def __init__(self, symbols, seed):
        pass

    def on_bar(self, bar):
        return {"AAA": -1 if round(bar["close"][2] * 1e6) % 100 == 7 else 1}
"""


def run_code(real, tmp_path, released=None):
    bubblewrap()
    made = real()
    (code := tmp_path / "signalled.py").write_text(SIGNALLED)
    made.now, made.plans = before(1), {}
    made.prices = drifting(made.prices, -0.004)
    made.enter("ada", code, code=True)
    made.follow()
    made.now = after(4)
    league.reveal_strategy(made.folder, code, key=made.key("ada"))
    league.reveal_data(made.folder, released(made.prices) if released else made.prices)
    return made


def test_code_is_confirmed_only_by_running_it_again(real, tmp_path):
    made = run_code(real, tmp_path)
    league.publish(made.folder)
    assert obstacles(made.verify(rerun=True)) == ["runs"]
    league.run(made.folder)
    league.publish(made.folder)
    assert league.board(made.folder).row("ada").figures["total_return"] < -0.02
    report = made.verify(rerun=True)
    assert (obstacles(made.verify()), report.assurance) == (["rerun"], "confirmed")
    assert "Code can read the clock" in report.comparisons[0].notes[0]


def test_a_hint_to_code_in_the_last_digits_of_a_price_is_contradicted(real, tmp_path):
    made = run_code(real, tmp_path, lambda prices: changed(prices, lambda _, price: price + 7e-6, ["CCC"]))
    league.run(made.folder)
    league.publish(made.folder)
    report = made.verify(rerun=True)
    assert (report.checks["prices"], report.checks["rerun"], report.assurance) == (
        "pass",
        "pass",
        "contradicted",
    )


def test_code_that_a_ruling_disqualified_is_left_out_of_what_is_confirmed(real, tmp_path):
    made = run_code(real, tmp_path)
    league.run(made.folder)
    ruled = league.rule(made.folder, disqualify="ada", reason="Two keys.").index
    league.publish(made.folder)
    report = made.verify(accept=ruled)
    assert (report.assurance, report.comparisons[0].unproved) == ("unconfirmed", ("ada",))
    assert "A ruling disqualified ada" in report.missing[0].says
    assert not report.comparisons[0].notes


RESCALED = SIGNALLED.replace('round(bar["close"][2] * 1e6) % 100 == 7', 'bar["close"][0] > 1_000')


def test_a_rivals_code_is_run_again_although_she_asks_about_one_entry(real, tmp_path):
    bubblewrap()
    made = real()
    (code := tmp_path / "rescaled.py").write_text(RESCALED)
    made.prices = drifting(made.prices, 0.01)
    made.enter("bo", code, code=True)
    made.decide({"ada": {"BBB": 1}})
    made.now = after(4)
    league.reveal_strategy(made.folder, code, key=made.key("bo"))
    made.finish(changed(made.prices, lambda _, price: 100 * price))
    league.run(made.folder)
    league.publish(made.folder)
    report = made.verify(entry="ada", rerun=True, cash_rate=0)
    assert (league.board(made.folder).row("ada").position, report.assurance) == (1, "unconfirmed")
    assert "ada is in position 2, not 1" in report.missing[0].says


def test_a_season_that_trades_at_the_open_needs_her_opens(real):
    made = real(fill="open").decide({"ada": {"AAA": 1}})

    def with_opens(factor):
        return [row | {"open": row["close"] * factor} for row in with_column(made.prices, "open", 0)]

    made.finish(with_opens(0.98))
    answers = [made.verify(prices=prices) for prices in (with_opens(0.98), made.prices, with_opens(1))]
    assert [each.assurance for each in answers] == ["confirmed", "unconfirmed", "contradicted"]


def test_an_accepted_retirement_does_not_excuse_prices_that_stop_before_it(real):
    made = real().decide({"ada": {"AAA": 1}})
    made.prices, made.now = drifting(made.prices, -0.01), before(4)
    ruled = league.rule(made.folder, retire_asset="AAA", reason="Delisted.").index
    made.follow()
    made.finish(made.prices | {"AAA": only(made.prices, lambda day: day < start(2).date())["AAA"]})
    assert made.verify(accept=ruled).assurance == "contradicted"


def test_an_added_asset_earns_nothing_on_her_prices_before_it_was_added(real):
    made = real(assets=["AAA", "BBB"]).decide().finish(through=1)
    ruled = league.rule(made.folder, add_asset="CCC", reason="Listed.").index
    made.follow()
    assert made.finish().verify(accept=ruled).assurance == "confirmed"


def test_a_sharpe_ratio_of_few_bars_contradicts_nobody(real):
    made = real().decide({"ada": {"AAA": 1}})
    made.finish(changed(made.prices, lambda day, price: price * (1 if day.weekday() == 4 else 1.05), ["AAA"]))
    report = made.verify()
    assert (report.assurance, "On so few bars" in report.missing[0].says) == ("unconfirmed", True)


def test_a_difference_within_a_release_that_she_lacks_contradicts_nobody(real):
    made = real().decide({"ada": {"AAA": 1}})
    jumped = changed(made.prices, lambda day, price: price * (1.1 if day > start(3).date() else 1))
    for number in (1, 3, 4):
        made.finish(jumped, through=number)
    report = made.verify(prices=only(made.prices, lambda day: not start(2).date() < day <= start(4).date()))
    assert (report.assurance, obstacles(report)) == ("unconfirmed", ["agreement", "prices"])
    assert report.missing[1].says.endswith("That may come from the prices that you lack.")


def test_a_contradiction_names_every_row_and_warns_that_her_prices_differ(real):
    made = real().decide({"ada": {"AAA": 1}, "bo": {"AAA": 0.5}})
    (found,) = made.finish(drifting(made.prices, 0.003)).verify().contradictions
    assert "The figures of bo differ too. Check first that yours are of the same assets" in found.says


def test_an_e_value_must_agree_although_it_is_no_discovery(real):
    made = real().decide({"ada": {"AAA": 1}})
    made.prices = drifting(made.prices, 0.004)
    wild = changed(
        made.prices, lambda day, price: price * (1.2 if day < start(1).date() and day.day % 2 else 1)
    )
    report = made.finish(wild).verify(cash_rate=0)
    assert (obstacles(report), "the log e-value of ada is" in report.missing[0].says) == (["agreement"], True)


def test_a_column_that_she_lacks_may_not_change_a_verdict(real):
    made = real(rounds=12).decide({"ada": {"AAA": 0.5, "BBB": -0.5}})
    made.prices = drifting(made.prices, 0.012)
    report = made.finish(with_column(made.prices, "carry", -0.012)).verify(cash_rate=0)
    assert (report.missing[0].code, "ada is eligible, not" in report.missing[0].says) == ("carry", True)


def test_a_column_that_only_costs_a_row_is_noted(real):
    made = real().decide({"ada": {"AAA": 1}})
    (compared,) = made.finish(with_column(made.prices, "carry", -0.0005)).verify().comparisons
    assert compared.notes == (
        "The signed figures are lower for the operator's carry, which you could not check.",
    )


def test_her_longer_history_is_named_among_the_rules_that_differ(real):
    made = real().decide({"ada": {"AAA": 1}})
    made.finish(only(made.prices, lambda day: day >= start(1).date()))
    (caution,) = made.verify(cash_rate=0.2).cautions
    assert "it has fewer bars from before round 1 than you do" in caution.says
