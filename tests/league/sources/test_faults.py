"""A source that fails is `Unavailable`, by name and with the cause."""

import pytest

from league.errors import Unavailable
from tests.league.sources.kit import daily, fetch, rows
from tests.services.ecb import ecb_double
from tests.services.exchanges import exchange_double
from tests.services.yahoo import yahoo_double

ASSETS = {"ecb": ["USD", "JPY"], "yahoo": ["SPY", "TLT"], "coinbaseexchange": ["BTC/USD", "ETH/USD"]}
CAUSES = {
    "down": "503",
    "rate-limited": "rate limit",
    "truncated": "cut short or malformed",
    "empty": "cut short or malformed",
}


def double(net, name):
    prices = {asset: daily("2024-01-31", 1) for asset in ASSETS[name]}
    if name == "coinbaseexchange":
        return exchange_double(net, name, prices)
    return {"ecb": ecb_double, "yahoo": yahoo_double}[name](net, prices)


@pytest.mark.parametrize("fault", CAUSES)
@pytest.mark.parametrize("name", ASSETS)
def test_a_fault_on_the_last_asset_fails_the_whole_call(net, name, fault, capfd):
    source = double(net, name)
    source.fault, source.fault_on = fault, ASSETS[name][-1][:3]
    with pytest.raises(Unavailable, match=f"^{name}: .*{CAUSES[fault]}.* Try later"):
        fetch(name, ASSETS[name])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("name", "timeout"), [("ecb", 0.2), ("yahoo", 3), ("coinbaseexchange", 3)])
def test_a_reply_that_drips_for_ever_ends_at_the_timeout(net, name, timeout):
    double(net, name).fault = "slow"
    with pytest.raises(Unavailable, match=f"^{name}: .*did not answer within {timeout} seconds"):
        fetch(name, ASSETS[name], timeout=timeout)


@pytest.mark.parametrize("name", ASSETS)
def test_a_host_that_the_proxy_cannot_reach_is_an_outage(net, name):
    with pytest.raises(Unavailable, match=f"^{name}: .*502"):
        fetch(name, ASSETS[name])
    assert {each.method for each in net.requests} == {"CONNECT"}


def test_krakens_rate_limit_comes_with_status_200(net):
    exchange_double(net, "kraken", {"BTC/USD": {}}).fault = "rate-limited"
    with pytest.raises(Unavailable, match="kraken: its rate limit was reached"):
        fetch("kraken", ["BTC/USD"])


@pytest.mark.parametrize("name", ASSETS)
def test_ssl_cert_file_alone_makes_every_source_trust_an_authority(net, name):
    double(net, name)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("REQUESTS_CA_BUNDLE")
        patch.delenv("CURL_CA_BUNDLE")
        assert rows(fetch(name, ASSETS[name])) == {"2024-01-31": [100.0, 100.0]}
