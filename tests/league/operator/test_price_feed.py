"""`tick` with named sources, which are stand-ins on loopback, and with a market's calendar."""

from datetime import UTC, date, datetime, timedelta

import pytest

import league
from league.config.markets import parse_market
from tests.docs.outside_world import outside_world, prices_on
from tests.hosts import add_settings, python
from tests.league.operator.test_holds import ECHO, Feed
from tests.services.ecb import ecb_double
from tests.services.exchanges import exchange_double
from tests.services.yahoo import yahoo_double
from tests.world import World, write_prices

COINS = ("BTC/USD", "ETH/USD")
FIRST, ENDED = date(2027, 3, 1), "2027-03-03T01:00Z"


@pytest.fixture
def outside():
    with outside_world() as made:
        yield made


def league_on(tmp_path, market, assets, settings="", start=FIRST, rounds=8, **more):
    schedule = {"start": start, "every": "1d", "rounds": rounds}
    season = {"name": "s", "rules": 2, "assets": list(assets), "market": market, "schedule": schedule}
    world = World(tmp_path, season=season | more)
    add_settings(world, settings)
    return world


def tick(world, outside, at, **options):
    return league.tick(world.folder, at=outside.at(at), **options)


def released(world):
    return league.status(world.folder).seasons[0].released


def said(report):
    return " ".join([report.error or "", *(warning for step in report.steps for warning in step.warnings)])


@pytest.fixture
def coins(tmp_path, outside):
    """Coinbase is released, and Yahoo checks it."""
    prices = prices_on(COINS, lambda _: True)
    other = {
        name.replace("/", "-"): {day: 1.001 * price for day, price in each.items()}
        for name, each in prices.items()
    }
    outside.sources += [
        exchange_double(outside.net, "coinbaseexchange", prices),
        yahoo_double(outside.net, other),
    ]
    return league_on(
        tmp_path, "24/7", COINS, '[prices]\nsource = ["coinbaseexchange", "yahoo"]\nrepublish = true'
    )


@pytest.mark.parametrize("fault", ["down", "slow", "rate-limited", "truncated"])
def test_a_source_that_fails_releases_nothing_and_says_what_is_awaited(tmp_path, outside, fault):
    outside.sources.append(ecb := ecb_double(outside.net, prices_on(["USD"], parse_market("ECB").is_open)))
    limit = 'timeout = "2s"' if fault in ("slow", "rate-limited", "down") else ""
    world, ecb.fault = league_on(tmp_path, "ECB", ["USD"], f'[prices]\nsource = "ecb"\n{limit}'), fault
    report = tick(world, outside, ENDED)
    assert (report.failed, released(world)) == (["prices s"], 0)
    assert "round 1 of s awaits the closes of 2027-03-02T13:10:00Z, and ecb: " in report.error
    ecb.fault = None
    assert (tick(world, outside, ENDED).ok, released(world)) == (True, 1)


def test_the_ecb_is_waited_for_until_it_has_published(tmp_path, outside):
    outside.sources.append(ecb_double(outside.net, prices_on(["USD"], parse_market("ECB").is_open)))
    world = league_on(tmp_path, "ECB", ["USD"], '[prices]\nsource = "ecb"')
    report = tick(world, outside, "2027-03-02T14:00Z")
    assert (report.ok, released(world)) == (True, 0)
    assert "the prices of ecb have no bar from then on" in said(report)


@pytest.mark.parametrize("which", [0, 1])
def test_either_source_lacking_an_asset_releases_nothing(coins, outside, which):
    outside.sources[which].prices.popitem()
    error = tick(coins, outside, ENDED).error
    assert "round 1 of s awaits" in error
    assert f"{['coinbaseexchange', 'yahoo'][which]} has no price for ETH/USD." in error
    assert released(coins) == 0


def test_two_sources_that_disagree_hold_the_round_until_it_is_released(coins, outside):
    first, second = outside.sources
    second.prices["ETH-USD"][date(2027, 3, 3)] *= 1.01
    error = tick(coins, outside, "2027-03-05T12:00Z").error
    assert "round 2 is held. coinbaseexchange and yahoo differ by " in error
    assert "on the return of ETH/USD at 2027-03-04T00:00:00Z" in error
    assert released(coins) == 1
    assert not tick(coins, outside, "2027-03-11T12:00Z")
    assert released(coins) == 1
    assert tick(coins, outside, "2027-03-11T12:00Z", release="s/3").ok
    assert coins.verify(prices=first.prices).checks["prices"] == "pass"


def test_a_close_that_the_second_source_lacks_holds_the_round(coins, outside):
    del outside.sources[1].prices["ETH-USD"][date(2027, 3, 2)]
    assert "yahoo has no close of ETH/USD for 2027-03-03T00:00:00Z" in tick(coins, outside, ENDED).error


def test_a_source_checks_the_operators_own_command(tmp_path, outside):
    prices = prices_on(["USD"], parse_market("ECB").is_open)
    outside.sources.append(ecb_double(outside.net, prices))
    own = write_prices(
        tmp_path / "own.csv", {"USD": prices["USD"] | {date(2027, 3, 2): 1.1 * prices["USD"][FIRST]}}
    )
    world = league_on(tmp_path, "ECB", ["USD"], f'[prices]\nsource = "ecb"\ncommand = {python(ECHO, own)}')
    assert "the price command and ecb differ by" in tick(world, outside, ENDED).error


def test_no_bar_is_released_while_it_forms(coins, outside):
    assert (tick(coins, outside, "2027-03-04T23:59Z").ok, released(coins)) == (True, 2)
    assert coins.verify(prices=outside.sources[0].prices).checks["prices"] == "pass"


def at_yahoo(tmp_path, outside, markets, **options):
    """`markets` lists each one's symbols. The season has them all but META."""
    prices = {
        asset: prices_on([asset], parse_market(code).is_open, seed=asset)[asset]
        for code, assets in markets.items()
        for asset in assets
    }
    outside.sources.append(yahoo_double(outside.net, prices))
    listed = {code: [] if code == "XNYS" else assets for code, assets in markets.items()}
    settings = '[prices]\nsource = "yahoo"\nrepublish = true'
    return league_on(
        tmp_path, listed, [each for each in prices if each != "META"], settings, **options
    ), prices


@pytest.mark.parametrize("symbols", [["FB", "SPY"], ["FB", "SPY", "META"]])
def test_a_round_keeps_its_old_name_whether_or_not_the_new_one_is_taken(tmp_path, outside, symbols):
    world, prices = at_yahoo(tmp_path, outside, {"XNYS": symbols})
    league.rule(world.folder, rename_asset=("FB", "META"), reason="x", at="2027-03-02T23:00Z")
    assert (tick(world, outside, "2027-03-03T23:00Z").ok, released(world)) == (True, 2)
    assert world.verify(prices=prices).checks["prices"] == "pass"


def test_the_market_that_lists_no_assets_has_the_rest(tmp_path, outside):
    world, prices = at_yahoo(
        tmp_path, outside, {"XNYS": ["SPY", "QQQ"], "XLON": ["VOD.L"]}, start=date(2027, 4, 30)
    )
    late = prices["SPY"].pop(holiday := date(2027, 5, 3))
    assert "SPY has no close" in tick(world, outside, "2027-05-03T21:00Z").error
    prices["SPY"][holiday] = late
    assert tick(world, outside, "2027-05-03T22:00Z").ok
    del prices["VOD.L"]  # Its gap was a holiday, and no halt.
    assert "yahoo has no price for VOD.L" in tick(world, outside, "2027-05-04T22:00Z").error


@pytest.mark.parametrize(
    ("asset", "says"), [("IWN", "yahoo has no price for IWN"), ("VOD.L", "VOD.L trades in Europe/London")]
)
def test_an_added_asset_is_checked_at_the_source(tmp_path, outside, asset, says):
    world, prices = at_yahoo(tmp_path, outside, {"XNYS": ["SPY", "META"]})
    prices["VOD.L"], size, at = prices["SPY"], world.size, outside.at("2027-02-26T12:00Z")
    with pytest.raises(league.BadInput, match=says):
        league.rule(world.folder, add_asset=["META", asset], reason="x", at=at)
    assert world.size == size
    assert league.rule(world.folder, add_asset="META", reason="x", at=at).changed


def test_a_correction_is_downloaded_from_a_source_that_may_be_republished(tmp_path, outside):
    world, prices = at_yahoo(tmp_path, outside, {"XNYS": ["SPY"]})
    tick(world, outside, ENDED)
    prices["SPY"][FIRST] *= 1.01
    with pytest.raises(league.BadInput, match="would republish the prices of kraken"):
        league.correct(world.folder, source="kraken", round=1, reason="x")
    assert league.correct(world.folder, source="yahoo", round=1, reason="x").rounds == (1,)
    assert world.verify(prices=prices).checks["prices"] == "pass"


def test_bars_that_are_stamped_with_an_early_close(tmp_path):
    world, market = league_on(tmp_path, "XNYS", ["SPY"], start=date(2026, 11, 25)), parse_market("XNYS")
    days = prices_on(["SPY"], market.is_open)["SPY"]
    file = write_prices(
        tmp_path / "p.csv",
        {"SPY": {datetime.fromtimestamp(market.on(day), UTC): price for day, price in days.items()}},
    )
    add_settings(world, f"[prices]\ncommand = {python(ECHO, file)}")
    assert [league.tick(world.folder, at=f"2026-11-{day}T23:00Z").ok for day in (27, 30)] == [True, True]
    assert released(world) == 2


SETTINGS = {
    "Use a private season": 'source = "yahoo"',
    'Did you mean "yahoo"': 'source = "yahooo"',
    "Name one, or one and another": 'source = ["ecb", "yahoo", "kraken"]',
    "names ecb, ecb": 'source = ["ecb", "ecb"]',
    "expected a share": 'source = "ecb"\ntolerance = 5',
}


@pytest.mark.parametrize("says", SETTINGS)
def test_settings_that_will_not_do_contact_nobody(tmp_path, outside, says):
    world = league_on(tmp_path, "ECB", ["USD"], f"[prices]\n{SETTINGS[says]}")
    assert says in tick(world, outside, ENDED).error
    assert not outside.net.requests


def test_open_warns_of_a_source_that_does_not_fit(world):
    add_settings(world, '[prices]\nsource = "kraken"')
    schedule = {"start": FIRST, "every": "1d", "rounds": 2}
    season = {"name": "t", "assets": ["BTC/USD"], "close": "16:00 UTC", "schedule": schedule}
    warnings = " ".join(league.open_season(world.folder, season).warnings)
    assert "it would republish the prices of kraken" in warnings
    assert "are fixed at 24:00 UTC, and season t closes at 16:00 UTC" in warnings


@pytest.fixture
def mixed(tmp_path):
    """Tokyo is shut on 29 April and from 3 to 5 May, and London on 3 May."""
    markets = {"XLON": ["AAA"], "XTKS": ["BBB"]}
    world = league_on(tmp_path, markets, ["AAA", "BBB"], start=date(2027, 4, 27))
    world.prices = {
        asset: prices_on([asset], parse_market(code).is_open, seed=asset)[asset]
        for code, (asset,) in markets.items()
    }
    return Feed(world)


def evening(day):
    return datetime(2027, 4, 27, 18, tzinfo=UTC) + timedelta(days=day)


def test_one_markets_holiday_holds_nothing_and_the_last_market_is_waited_for(mixed):
    assert "Waiting until 2027-04-28T15:30:00Z" in str(mixed.tick(evening(0.6)).steps[0].message)
    reports = [mixed.tick(evening(day)) for day in range(1, 11)]
    assert [said(each).strip() for each in reports] == [""] * 10
    assert mixed.released == 7


GONE = {
    "BBB has no close for 2027-04-30T15:30:00Z": lambda asset, day: (
        (asset, day) == ("BBB", date(2027, 4, 30))
    ),
    "There is no bar for 2027-04-30T15:30:00Z": lambda _, day: day == date(2027, 4, 30),
}


@pytest.mark.parametrize("says", GONE)
def test_a_close_that_the_calendar_promises_is_awaited_even_after_a_holiday(mixed, says):
    mixed.tick(evening(2))
    report = mixed.tick(evening(10), lambda asset, day, price: None if GONE[says](asset, day) else price)
    assert (says in report.error, mixed.released) == (True, 2)


def test_a_bar_on_a_day_when_no_market_trades_is_held(mixed):
    mixed.world.prices["AAA"][date(2027, 5, 3)] = mixed.world.prices["AAA"][date(2027, 4, 30)] * 1.01
    assert "when no market of the season trades" in mixed.tick(evening(10)).error


def test_a_halt_is_not_held_again_after_its_markets_holiday(mixed):
    def halted(asset, day, price):
        return None if asset == "BBB" and day >= date(2027, 4, 30) else price

    assert "BBB has no close" in mixed.tick(evening(3), halted).error
    assert mixed.tick(evening(3), halted, release="s/3").ok
    assert [mixed.tick(evening(day), halted).ok for day in (8, 9)] == [True, True]


def test_a_halt_is_held_only_as_it_starts(mixed):
    def halted(asset, day, price):
        return None if asset == "AAA" and day >= date(2027, 5, 6) else price

    assert "AAA has no close" in mixed.tick(evening(9), halted).error
    assert mixed.tick(evening(9), halted, release="s/6").ok
    assert (mixed.tick(evening(10), halted).ok, mixed.released) == (True, 7)
