"""Seasons on real calendars. The closes here are from the exchanges' own announcements and rules."""

import csv
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import exchange_calendars
import pytest

import league
from league.config.markets import EARLY_CLOSES, MOST_EARLY, parse_market
from league.config.season import read_season
from league.config.times import parse_close
from league.store.access import read_league
from tests.outside import ROOT
from tests.world import World, season_file

ZONES = {"XNYS": "America/New_York", "XLON": "Europe/London", "XTKS": "Asia/Tokyo"}
USUAL = {"XNYS": (16, 0), "XLON": (16, 30), "XTKS": (15, 30)}
EARLY = {"XNYS": {"11-26": (13, 0)}, "XLON": {"12-24": (12, 30), "12-31": (12, 30)}, "XTKS": {}}
SHUT = {
    "XNYS": "01-01 01-18 02-15 03-26 05-31 06-18 07-05 09-06 11-25 12-24",
    "XLON": "01-01 03-26 03-29 05-03 05-31 08-30 12-27 12-28",
    "XTKS": "01-01 01-11 02-11 02-23 03-22 04-29 05-03 05-04 05-05 07-19 08-11 09-20 09-23 10-11 11-03 11-23 "
    "12-31",
}
YEAR = [date(2027, 1, 1) + timedelta(days=n) for n in range(365)]


def real_close(code, day):
    if day.weekday() > 4 or f"{day:%m-%d}" in SHUT[code]:
        return None
    clock = EARLY[code].get(f"{day:%m-%d}", USUAL[code])
    return datetime(day.year, day.month, day.day, *clock, tzinfo=ZoneInfo(ZONES[code])).timestamp()


def season(market, every="1bd", rounds=20, start=date(2027, 1, 1), **more):
    schedule = {"start": start, "every": every, "rounds": rounds, "deadline": "15m"}
    return {"name": "s", "rules": 2, "assets": ["A", "B"], "market": market, "schedule": schedule} | more


def day_of(instant):
    return datetime.fromtimestamp(instant, UTC).date()


@pytest.mark.parametrize("every", ["1bd", "1d"])
@pytest.mark.parametrize("codes", [["XNYS"], ["XLON"], ["XTKS"], ["XNYS", "XLON", "XTKS"]], ids=" ".join)
def test_every_deadline_of_a_year_is_15_minutes_before_the_earliest_real_close(codes, every):
    closes = {day: found for day in YEAR if (found := [c for code in codes if (c := real_close(code, day))])}
    rules = read_season(season(codes, every, len(closes)))
    assert [day_of(each.start) for each in rules.rounds] == list(closes)
    assert [each.deadline for each in rules.rounds] == [min(each) - 900 for each in closes.values()]
    assert [each.start for each in rules.rounds] == list(map(min, closes.values()))
    assert abs(int(rules.periods_per_year) - len(closes)) <= 1


def test_a_weekly_round_moves_off_a_holiday_and_comes_back():
    rules = read_season(season("NYSE", "7d", 52, date(2027, 3, 5)))
    days = [day_of(each.start) for each in rules.rounds]
    assert days[2:5] == [date(2027, 3, 19), date(2027, 3, 29), date(2027, 4, 2)]
    after_thanksgiving = rules.rounds[days.index(date(2027, 11, 26))]
    assert after_thanksgiving.deadline == datetime(2027, 11, 26, 17, 45, tzinfo=UTC).timestamp()
    assert (rules.markets, rules.close) == ({"XNYS": ()}, "16:00 America/New_York")


def test_the_ecb_fixes_on_the_days_of_its_published_rates():
    with (ROOT / "league/showcase/ecb-2015-2024.csv").open() as file:
        published = sorted(date.fromisoformat(row[0]) for row in csv.reader(file) if row[0][:1].isdigit())
    days = (published[0] + timedelta(days=n) for n in range((published[-1] - published[0]).days + 1))
    assert list(filter(parse_market("ecb").is_open, days)) == published


@pytest.mark.parametrize(("every", "bars", "length"), [("1d", "365", 86_400), ("1h", "8760", 3_600)])
def test_round_the_clock(every, bars, length):
    rules = read_season(season("24/7", every))
    assert (rules.close, rules.periods_per_year) == ("24:00 UTC", bars)
    assert {(each.end - each.start, each.start - each.deadline) for each in rules.rounds} == {(length, 900)}


def test_a_close_that_is_given_stays_the_stamp_though_the_exchange_has_moved_its_own():
    (only,) = read_season(season("XTKS", rounds=1, close="15:00 Asia/Tokyo")).rounds
    assert only.start == real_close("XTKS", date(2027, 1, 4)) - 1_800


def test_listed_rounds_follow_the_calendar_too():
    def listed(deadline):
        given = season("XNYS", rounds=1)
        del given["schedule"]
        return read_season(
            given | {"rounds": [{"deadline": deadline, "start": "2027-11-25", "end": "2027-12-24"}]}
        )

    (only,) = listed("1h").rounds
    assert only.deadline == real_close("XNYS", date(2027, 11, 26)) - 3_600
    assert day_of(only.end) == date(2027, 12, 27)
    with pytest.raises(league.BadInput, match="a market closes at 2027-11-26T18:00:00Z"):
        listed("2027-11-26T19:00:00Z")


WRONG = {
    'Did you mean "XNYS"': season("XNYSE"),
    "needs rules 2": season("XNYS", rules=1),
    '"1bd"': season("XNYS", "weekly"),
    "from close to close": season("XNYS", "4h"),
    "closes before another has closed": season(["24/7", "XNZE"], rounds=365),
    '"C" is not among the assets': season({"XNYS": ["C"]}),
    '"A" stands twice': season({"XNYS": ["A"], "XLON": ["A"]}),
    "1 to 20 markets": season([]),
    "the calendar of XHKG is known from": season("XHKG", "1mo", 2_000),
    'or market = "XNYS"': {key: value for key, value in season("XNYS").items() if key != "market"},
}


@pytest.mark.parametrize("says", WRONG)
def test_a_market_that_will_not_do(says):
    with pytest.raises(league.BadInput, match=says):
        read_season(WRONG[says])


@pytest.mark.parametrize(("close", "code"), EARLY_CLOSES.items())
def test_the_list_of_early_closers_agrees_with_their_calendars(close, code):
    calendar = exchange_calendars.get_calendar(code, start="2025-01-01", end="2027-12-31")
    usual = parse_close(close)
    early = {usual.on(day.date()) - time.timestamp() for day, time in calendar.closes.items()}
    assert min(early) == 0 < max(early) <= MOST_EARLY


def test_open_warns_of_an_exchanges_close_without_its_market(tmp_path):
    world, new_york = World(tmp_path, season=False), {"close": "16:00 America/New_York"}

    def warns(given):
        return any("XNYS" in each for each in league.open_season(world.folder, given, dry_run=True).warnings)

    assert warns(season_file(**new_york))
    assert not warns(season_file())
    assert not warns(season_file(**new_york, rules=2, market="XNYS"))
    assert not warns(season_file(**new_york, schedule=season_file()["schedule"] | {"deadline": "5h"}))


def test_an_amendment_keeps_to_the_calendar_and_replay_reads_none(tmp_path, monkeypatch):
    world = World(tmp_path, season=season({"XPAR": ["A"], "XLON": ["B"]}, "7d", 2, date(2027, 12, 10)))
    longer = {"schedule": season("", "7d", 3, date(2027, 12, 10))["schedule"]}
    league.rule(world.folder, amend_rounds=longer, reason="Longer.")
    with pytest.raises(league.BadInput, match="market cannot change"):
        league.rule(
            world.folder, amend_rounds=longer | {"market": {"XPAR": ["B"], "XLON": ["A"]}}, reason="x"
        )
    league.publish(world.folder)
    monkeypatch.setattr("league.config.markets.find_spec", lambda _: None)
    assert world.verify().ok
    with read_league(world.public) as log:
        assert log.state.season("s")[1].rounds[2].deadline == real_close("XLON", date(2027, 12, 24)) - 900
    with pytest.raises(league.Unavailable, match=r"\[markets\]"):
        read_season(season("XNYS"))
