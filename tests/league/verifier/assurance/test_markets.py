"""A verifier names a market for the real closes, and a source for the prices."""

from datetime import UTC, date, datetime

import pytest

import league
from league.config.markets import parse_market
from tests.docs.outside_world import outside_world, prices_on
from tests.league.verifier.assurance.real import obstacles
from tests.services.yahoo import yahoo_double
from tests.world import ASSETS

NEW_YORK = "16:00 America/New_York"
SCHEDULE = {"start": date(2024, 11, 29), "every": "7d", "rounds": 1, "deadline": "2h"}
"""The day after Thanksgiving, when the exchange closes at 18:00 UTC."""


def played(real, hour, change=lambda prices: prices, **season):
    made = real(rounds=1, rules=2, close=NEW_YORK, schedule=SCHEDULE, **season)
    made.prices = change(
        prices_on(season.get("assets", ASSETS), parse_market("XNYS").is_open, date(2024, 7, 1))
    )
    made.now = datetime(2024, 11, 29, hour, tzinfo=UTC)
    made.enter("ada")
    made.commit("ada", 1)
    made.follow()
    made.now = datetime(2024, 12, 7, tzinfo=UTC)
    league.reveal_data(made.folder, made.prices)
    league.reveal_decision(made.folder, key=made.key("ada"))
    league.publish(made.folder)
    return made


def test_only_the_market_shows_a_decision_after_an_early_close(real):
    made = played(real, 18)
    assert made.verify(close=NEW_YORK).assurance == "confirmed"
    report = made.verify(close=(), market="XNYS")
    assert (report.assurance, "hindsight" in obstacles(report)) == ("contradicted", True)


@pytest.mark.parametrize(("markets", "hour"), [("XNYS", 15), (["XNYS", "XTKS"], 4)])
def test_a_season_on_markets_is_confirmed_from_a_source(real, markets, hour):
    report = from_yahoo(played(real, hour, market=markets), market="XNYS")
    assert (report.assurance, report.checks["prices"]) == ("confirmed", "pass")


def from_yahoo(made, **options):
    with outside_world() as outside:
        yahoo_double(outside.net, made.prices).now = int(made.now.timestamp())
        return made.verify(prices=None, close=(), source="yahoo", **options)


def test_an_asset_that_yahoo_places_in_tokyo_is_not_taken_for_new_york(real):
    made = played(real, 15, market="XNYS", assets=["AAA", "BBB", "7203.T"])
    with pytest.raises(league.BadInput, match=r"7203\.T trades in Asia/Tokyo"):
        from_yahoo(made, market="XNYS")


def test_a_download_runs_to_today_and_so_shows_how_a_halt_ended(real):
    def halted(prices):
        before = {day: price for day, price in prices["AAA"].items() if day < date(2024, 12, 4)}
        return prices | {"AAA": before | {date(2024, 12, 27): 20.0}}

    made = played(real, 15, halted, market="XNYS")
    made.now = datetime(2024, 12, 30, tzinfo=UTC)
    assert "last-price" in obstacles(from_yahoo(made, market="XNYS"))


def test_an_assets_own_market_counts(real):
    assert "hindsight" in obstacles(played(real, 15).verify(close=(), market=["XNYS", "BBB=XTKS"]))


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"market": "XNYS"}, "is given twice"),
        ({"close": (), "market": "Mars"}, "is no market"),
        ({"source": "ecb"}, "give either"),
    ],
)
def test_flags_that_do_not_go_together(real, options, says):
    with pytest.raises(league.BadInput, match=says):
        real().verify(**options)
