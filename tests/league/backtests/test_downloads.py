"""`backtest` on prices from a source."""

import json
from datetime import date

import pytest

import league
from league.backtests import downloads
from league.showcase.field import ecb_prices
from tests.league.runner.kit import STRATEGIES
from tests.services.ecb import ecb_double
from tests.services.exchanges import exchange_double
from tests.services.internet import internet
from tests.services.yahoo import yahoo_double

CODE = STRATEGIES / "momentum.py"
DAYS = {day: prices for day, prices in ecb_prices().items() if day <= date(2015, 6, 30)}
PRICES = {asset: {day: prices[asset] for day, prices in DAYS.items()} for asset in ("USD", "JPY", "GBP")}
SPAN = {"start": "2015-01-01", "end": date(2015, 6, 30)}
QUICK = {"unsandboxed": True, "workers": 1}


@pytest.fixture
def net():
    with internet() as net:
        ecb_double(net, PRICES)
        yield net


def return_on(*assets):
    return (
        league.backtest(CODE, {asset: PRICES[asset] for asset in assets}, **QUICK)
        .rows[0]
        .figures["total_return"]
    )


def test_the_command_scores_what_a_file_of_those_prices_would_and_downloads_once(net, cli):
    flags = "--source ecb --assets USD,JPY --from 2015-01-01 --to 2015-06-30 --unsandboxed --workers 1 --json"
    for _ in range(2):
        (row,) = json.loads(cli("backtest", CODE, *flags.split()).out)["rows"]
        assert row["figures"]["total_return"] == return_on("USD", "JPY") != 0
    assert len(net.requests) == 1


@pytest.mark.parametrize(("assets", "held"), [(None, ["GBP", "USD"]), (["USD"], ["USD"])])
def test_a_season_gives_the_assets_unless_some_of_them_are_named(net, tmp_path, assets, held):
    season = 'name = "s"\nassets = ["GBP", "USD"]\nclose = "24:00 UTC"\n'
    season += 'schedule = { start = 2015-04-10, every = "7d", rounds = 6, deadline = "2h" }'
    (file := tmp_path / "season.toml").write_text(season)
    board = league.backtest(CODE, source="ecb", season=file, assets=assets, **SPAN, **QUICK)
    assert board.rows[0].figures["total_return"] == return_on(*held)


def test_yahoo_and_an_exchange_give_the_same_backtest_of_the_same_prices(net):
    yahoo_double(net, {"BTC-USD": PRICES["USD"]})
    exchange_double(net, "coinbaseexchange", {"BTC/USD": PRICES["USD"]})
    for source in ("yahoo", "coinbaseexchange"):
        board = league.backtest(CODE, source=source, assets="BTC/USD", **SPAN, **QUICK)
        assert board.rows[0].figures["total_return"] == pytest.approx(return_on("USD"))


def test_the_usual_span_is_700_days_to_the_last_that_has_ended_everywhere(monkeypatch):
    monkeypatch.setattr(downloads.time, "time", lambda: 1_717_243_200)  # Noon UTC on 1 June 2024.
    assert downloads.span_of(None, None) == (date(2022, 7, 1), date(2024, 5, 31))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({}, "no prices were given"),
        ({"prices": PRICES, "source": "ecb"}, "Choose one"),
        ({"prices": PRICES, **SPAN}, "is for a download"),
        ({"source": "ecb"}, "what to download"),
        ({"source": "ecb", "assets": "USD", "start": "spring"}, '"spring" is not a date'),
        ({"source": "ecb", "assets": "JPY", "season": {"assets": ["USD"]}}, "which the season lacks"),
        (
            {"source": "ecb", "assets": "USD,XXX", **SPAN},
            "ecb has no prices from 2015-01-01 to 2015-06-30 for XXX",
        ),
    ],
)
def test_a_mistake_is_named(net, given, words):
    with pytest.raises(league.BadInput, match=words):
        league.backtest(CODE, **given, **QUICK)
