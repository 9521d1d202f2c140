"""Which of her bars count, and when their prices were fixed. The operator's dates must not choose."""

from datetime import UTC, date, datetime, time

import pytest

import league
from league.verifier.assurance.own_bars import _earlier_marks
from tests.league.runner.kit import bubblewrap
from tests.league.verifier.assurance.real import DAY, HOUR, drifting, obstacles, only
from tests.world import after, before, start


def stamped(prices, hour, assets=("AAA", "BBB", "CCC")):
    return {
        name: {datetime.combine(day, time(hour), UTC): price for day, price in prices[name].items()}
        for name in assets
    }


def filled(prices, holiday):
    return {name: series | {holiday: series[holiday - DAY]} for name, series in prices.items()}


HINTED = """
from datetime import date

class Strategy:
    def __init__(self, symbols, seed):
        self.weight = -1

    def on_bar(self, bar):
        if date.fromisoformat(bar["date"]).weekday() == 1:
            self.weight = 1
        return {"AAA": self.weight}
"""


def test_the_choice_of_earlier_days_is_no_hint_to_code(real, tmp_path):
    bubblewrap()
    made = real(periods_per_year=52)
    (code := tmp_path / "hinted.py").write_text(HINTED)
    made.now, made.plans, made.prices = before(1), {}, drifting(made.prices, 0.004)
    made.enter("ada", code, code=True)
    made.follow()
    made.now = after(4)
    league.reveal_strategy(made.folder, code, key=made.key("ada"))
    tuesday = date(2023, 12, 12)
    league.reveal_data(made.folder, only(made.prices, lambda day: day.weekday() == 4 or day == tuesday))
    league.run(made.folder)
    league.publish(made.folder)
    assert league.board(made.folder).row("ada").figures["total_return"] > 0.02
    assert made.verify(rerun=True).assurance == "contradicted"


@pytest.mark.parametrize("close", ["21:00 UTC", ()])
def test_a_close_that_makes_yesterdays_price_todays_is_hindsight(real, close):
    schedule = {"start": date(2024, 1, 9), "every": "7d", "rounds": 4, "deadline": "30m"}
    made = real(close="08:00 UTC", schedule=schedule, periods_per_year=365)
    made.now, made.plans = datetime(2024, 1, 9, 7, tzinfo=UTC), {"ada": None}
    made.enter("ada")
    made.commit("ada", 1)
    made.follow()
    next_day = {name: {day + DAY: price for day, price in each.items()} for name, each in made.prices.items()}
    report = made.finish(next_day, through=5).verify(prices=stamped(made.prices, 21), close=close)
    assert [each.code for each in report.contradictions] == ["hindsight"]


@pytest.mark.parametrize("filler", ["operator", "verifier", "both"])
def test_a_holiday_that_a_vendor_filled_changes_nothing(real, filler):
    made, holiday = real(rounds=10).decide(), date(2024, 1, 17)
    shut, padded = only(made.prices, lambda day: day != holiday), filled(made.prices, holiday)
    made.finish(shut if filler == "verifier" else padded)
    assert made.verify(prices=shut if filler == "operator" else padded).assurance == "confirmed"


def test_a_round_that_starts_on_a_filled_holiday_trades_at_a_known_price(real):
    made = real()
    made.prices, made.plans = filled(made.prices, start(2).date()), {"ada": None}
    made.enter("ada")
    made.now = before(2)
    made.commit("ada", 2)
    made.follow()
    assert "hindsight" in obstacles(made.finish().verify())


def test_two_markets_with_their_own_times_are_asked_for_by_date(real):
    made = real().decide().finish()
    report = made.verify(prices=stamped(made.prices, 16, ["AAA", "BBB"]) | stamped(made.prices, 4, ["CCC"]))
    assert (report.assurance, "Give them by date" in report.missing[0].says) == ("unconfirmed", True)


def test_daily_bars_neither_confirm_nor_contradict_an_hourly_season(real):
    made = real(rounds=1, periods_per_year=8760).decide()
    hours = [start(1) + HOUR * step for step in range(-100, 7 * 24 + 1)]
    hourly = {name: {hour: 100 + step % 7 for step, hour in enumerate(hours)} for name in made.prices}
    daily = {
        name: {hour.date(): price for hour, price in each.items() if hour.hour == 16}
        for name, each in hourly.items()
    }
    report = made.finish(hourly).verify(prices=daily)
    assert (report.assurance, "scored on shorter bars" in report.missing[0].says) == ("unconfirmed", True)
    assert made.verify(prices=hourly, close=None).assurance == "confirmed"


def test_her_close_counts_where_it_is_earlier_than_the_times_in_her_file(real):
    made = real().decide().finish()
    hers = stamped(made.prices, 16)
    assert obstacles(made.verify(prices=hers)) == []
    assert "hindsight" in obstacles(made.verify(prices=hers, close="12:00 UTC"))


def test_an_hourly_schedule_is_carried_back_by_hours():
    assert _earlier_marks([36_000, 39_600, 43_200], 2) == [32_400, 28_800]
