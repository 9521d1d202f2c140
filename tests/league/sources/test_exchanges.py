import pytest

from league.errors import BadInput, Unavailable
from tests.league.sources.kit import LATER, at, daily, fetch, rows
from tests.services.exchanges import exchange_double

COINBASE = "coinbaseexchange"


@pytest.mark.parametrize("name", ["kraken", COINBASE])
def test_a_candle_has_the_utc_day_that_it_covers_and_the_forming_one_is_left_out(net, name):
    now = "2024-01-10T23:59:59Z"
    exchange_double(net, name, {"BTC/USD": daily("2024-01-07", 5)}).now = at(now)
    table = fetch(name, ["NO/USD", "BTC-USD", "BTC/USD"], "2024-01-08", now=now)
    assert rows(table) == {"2024-01-08": [None, 101.0, 101.0], "2024-01-09": [None, 102.0, 102.0]}
    first = {field: rows(table, field)["2024-01-08"][1] for field in table.columns}
    assert first == {"open": 99.99, "high": 103.02, "low": 98.98, "volume": 1000}


def test_a_candle_is_finished_at_midnight(net):
    exchange_double(net, COINBASE, {"BTC/USD": daily("2024-01-09", 2)}).now = at("2024-01-10T00:00Z")
    assert rows(fetch(COINBASE, ["BTC/USD"], now="2024-01-10T00:00Z")) == {"2024-01-09": [100.0]}


def test_paging_goes_on_past_empty_pages_before_a_listing_and_in_a_halt(net):
    prices = daily("2020-06-01", 700) | daily("2023-06-01", 366)
    exchange_double(net, COINBASE, {"XRP/USD": prices}).now = at(LATER)
    table = fetch(COINBASE, ["XRP/USD"], "2019-01-01", "2024-05-31")
    assert rows(table) == {day: [price] for day, price in prices.items()}


def test_a_failed_later_page_is_not_a_shorter_history(net):
    exchange = exchange_double(net, COINBASE, {"BTC/USD": daily("2023-01-01", 400)})
    exchange.fault, exchange.fault_on = "truncated", "start=2023-10-28"
    with pytest.raises(Unavailable, match="cut short"):
        fetch(COINBASE, ["BTC/USD"], "2023-01-01")


@pytest.mark.parametrize("end", ["2024-05-31", "2022-01-31"])
def test_a_span_that_kraken_no_longer_keeps_is_not_a_shorter_history(net, end):
    exchange_double(net, "kraken", {"BTC/USD": daily("2022-01-01", 900)}).now = at(LATER)
    with pytest.raises(Unavailable, match=r"kraken: it keeps only its latest 720 .* start on 2022-06-12"):
        fetch("kraken", ["BTC/USD"], "2022-01-01", end)


def test_kraken_gives_all_that_it_keeps_and_a_pair_that_was_listed_later(net):
    prices = {"BTC/USD": daily("2022-01-01", 900), "SOL/USD": daily("2024-05-31", 2)}
    exchange_double(net, "kraken", prices).now = at(LATER)
    found = rows(fetch("kraken", list(prices), "2022-06-12", "2024-06-01"))
    assert (len(found), found["2022-06-12"], found["2024-05-31"]) == (720, [262.0, None], [981.0, 100.0])


def test_a_delisted_pair_is_an_empty_column(net):
    exchange_double(net, COINBASE, {"OLD/USD": daily("2020-01-01", 5)}).delisted = ["OLD/USD"]
    assert fetch(COINBASE, ["OLD/USD"]).close.shape == (0, 1)


@pytest.mark.parametrize(
    ("emptied", "cause"),
    [
        (lambda path, _: "candles" in path, "sent no candles"),
        (lambda _, query: "start" in query, "sent no candles"),
        (lambda path, _: path == "/products", "list of pairs is empty"),
    ],
    ids=["every page", "one page", "the pairs"],
)
def test_an_empty_list_is_not_a_missing_asset(net, emptied, cause):
    exchange = exchange_double(net, COINBASE, {"BTC/USD": daily("2024-01-01", 60)})
    exchange.now, reply = at(LATER), exchange.reply
    exchange.reply = lambda *request: (200, []) if emptied(*request) else reply(*request)
    with pytest.raises(Unavailable, match=cause):
        fetch(COINBASE, ["BTC/USD"])


def test_a_rate_limit_that_passes_is_waited_out(net):
    exchange = exchange_double(net, COINBASE, {"BTC/USD": daily("2024-01-31", 1)})
    refusals, reply = [exchange.rate_limited], exchange.reply
    exchange.reply = lambda path, query: refusals.pop() if refusals and query else reply(path, query)
    assert rows(fetch(COINBASE, ["BTC/USD"])) == {"2024-01-31": [100.0]}
    assert refusals == []


def test_an_exchange_whose_days_are_not_utc_days_is_refused(net):
    exchange_double(net, COINBASE, {"BTC/USD": daily("2024-01-01", 5)}).day_starts = 16 * 3600
    with pytest.raises(BadInput, match="do not start at 00:00 UTC"):
        fetch(COINBASE, ["BTC/USD"])
