import subprocess
import sys

import pytest

from league.errors import BadInput, Unavailable
from league.sources import catalogue, child, parse_source
from tests.league.sources.kit import fetch


@pytest.mark.parametrize(
    ("text", "facts", "terms"),
    [
        (" ECB", ("ecb", "ECB", None, True), "European Central Bank is cited"),
        ("yahoo", ("yahoo", None, "yahoo", False), "forbids"),
        ("coinbaseexchange", ("coinbaseexchange", "24/7", "crypto", False), "written consent"),
        ("bitstamp", ("bitstamp", "24/7", "crypto", False), "read its terms"),
    ],
)
def test_a_source_says_what_it_needs_and_allows(text, facts, terms):
    source = parse_source(text)
    assert (source.name, source.market, source.extra, source.may_republish) == facts
    assert terms in source.terms


def test_the_exchanges_are_those_that_ccxt_lists():
    import ccxt

    assert sorted(catalogue._exchanges()) == sorted(ccxt.exchanges)


def test_a_misspelt_source_gets_a_suggestion():
    with pytest.raises(BadInput, match=r'is no price source\. Did you mean "kraken"'):
        parse_source("krakken")


def test_without_ccxt_a_misspelling_is_still_told_from_a_missing_extra(monkeypatch):
    monkeypatch.setattr(catalogue, "find_spec", lambda _: None)
    assert parse_source("kraken").extra == "crypto"
    with pytest.raises(BadInput, match='Did you mean "yahoo"'):
        parse_source("yaho")
    with pytest.raises(Unavailable, match=r"pip install '.\[crypto\]'"):
        parse_source("bitstamp")


@pytest.mark.parametrize(("name", "extra"), [("yahoo", "yahoo"), ("kraken", "crypto")])
def test_a_missing_extra_is_named(net, monkeypatch, name, extra):
    monkeypatch.setattr(child, "find_spec", lambda _: None)
    with pytest.raises(Unavailable, match=rf"^{name}: .*pip install '.\[{extra}\]'"):
        fetch(name, ["BTC/USD"])


def test_a_span_must_run_forward_and_one_in_the_future_asks_nothing(net):
    with pytest.raises(BadInput, match="2024-02-01, is after the last"):
        fetch("ecb", ["USD"], "2024-02-01")
    assert fetch("ecb", ["USD"], "2030-01-01", "9999-12-31").close.shape == (0, 1)
    assert net.requests == []


def test_naming_a_source_loads_no_library():
    heavy = {"numpy", "pandas", "httpx", "ccxt", "yfinance"}
    code = f"import sys, league.sources as s; s.parse_source('bitstamp'); print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
