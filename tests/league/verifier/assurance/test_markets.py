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


def played(real, hour, is_open=None, **season):
    made = real(rounds=1, rules=2, close=NEW_YORK, schedule=SCHEDULE, **season)
    made.prices = prices_on(ASSETS, is_open or parse_market("XNYS").is_open, date(2024, 7, 1))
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
    made = played(real, hour, market=markets)
    with outside_world() as outside:
        yahoo_double(outside.net, made.prices).now = int(made.now.timestamp())
        report = made.verify(prices=None, close=(), source="yahoo", market="XNYS")
    assert (report.assurance, report.checks["prices"]) == ("confirmed", "pass")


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
