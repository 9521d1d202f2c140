import pytest

from league.errors import Unavailable
from league.showcase.field import ecb_prices
from tests.league.sources.kit import at, fetch, rows
from tests.outside import ECB_PRICES
from tests.services.ecb import ecb_double

RATES = {"EUR/USD": {"2024-01-04": 1.25, "2024-01-05": 1.0921}, "EUR/JPY": {"2024-01-04": 160.0}}


def test_a_currency_is_priced_in_euros_and_a_pair_in_its_second_currency(net):
    ecb_double(net, RATES)
    table = fetch("ecb", ["JPY", "USD", "EUR/USD", "usd-jpy"])
    assert rows(table) == {
        "2024-01-04": [0.00625, 0.8, 1.25, 128.0],
        "2024-01-05": [None, 0.91566706, 1.0921, None],
    }
    assert (table.assets, table.clock, table.columns) == (("JPY", "USD", "EUR/USD", "usd-jpy"), "date", {})
    assert table.where(1, 0) == "ecb on 2024-01-05"


def test_the_real_rates_give_the_prices_of_the_demo(net):
    header, *lines = (line.split(",") for line in ECB_PRICES.read_text().splitlines())
    codes = header[1:]
    ecb_double(
        net, {f"EUR/{code}": {each[0]: float(each[n]) for each in lines} for n, code in enumerate(codes, 1)}
    )
    table = fetch("ecb", codes, "2015-01-01", "2024-12-31", now="2025-01-02T00:00Z")
    assert table.close.tolist() == [list(day.values()) for day in ecb_prices().values()]


@pytest.mark.parametrize("asset", ["XXX", "S&P 500"])
def test_an_unknown_asset_alone_is_an_empty_column(net, asset):
    ecb_double(net, RATES)
    assert fetch("ecb", [asset]).close.shape == (0, 1)


@pytest.mark.parametrize("span", [("2024-01-06", "2024-01-07"), ("1990-01-01", "1998-12-31")])
def test_a_span_without_rates_is_no_fault(net, span):
    ecb_double(net, RATES)
    assert rows(fetch("ecb", ["USD"], *span)) == {}


def test_a_rate_is_left_out_until_it_is_fixed_and_published(net):
    ecb = ecb_double(net, RATES)
    assert list(rows(fetch("ecb", ["USD"], now="2024-01-05T14:00+01:00"))) == ["2024-01-04"]
    ecb.now = at("2024-01-05T15:00+01:00")
    assert list(rows(fetch("ecb", ["USD"], now="2024-01-05T15:00+01:00"))) == ["2024-01-04"]
    ecb.now = at("2024-01-05T16:00+01:00")
    assert list(rows(fetch("ecb", ["USD"], now="2024-01-05T16:00+01:00"))) == ["2024-01-04", "2024-01-05"]


def test_a_404_is_a_fault_because_the_dollar_is_always_asked_for(net):
    ecb_double(net, RATES).reply = lambda *_: (404, b"")
    with pytest.raises(Unavailable, match="ecb: it answered with status 404"):
        fetch("ecb", ["JPY"])
