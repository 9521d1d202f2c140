from datetime import date, time
from pathlib import Path

import pytest

from league.errors import Unavailable
from tests.league.sources.kit import at, daily, fetch, rows
from tests.services.yahoo import yahoo_double


def test_bars_have_their_exchanges_own_dates_in_the_order_and_names_asked_for(net):
    symbols = ["SPY", "VOD.L", "7203.T", "BHP.AX", "BTC-USD"]
    yahoo_double(net, {symbol: daily("2024-01-08", 4) for symbol in symbols})
    assets = ["BTC/USD", "7203.T", "vod.l", "BHP.AX", "SPY", "BTC-USD"]
    table = fetch("yahoo", assets, "2024-01-09", "2024-01-10")
    assert rows(table) == {"2024-01-09": [101.0] * 6, "2024-01-10": [102.0] * 6}
    assert (table.assets, table.where(0, 0)) == (tuple(assets), "yahoo on 2024-01-09")
    assert {"fc.yahoo.com", "query2.finance.yahoo.com"} <= {each.host for each in net.requests}


def test_every_price_is_adjusted_for_splits_and_dividends(net):
    yahoo = yahoo_double(net, {"ACME": {"2024-01-08": 400.0, "2024-01-09": 100.0, "2024-01-10": 98.0}})
    yahoo.splits["ACME"], yahoo.dividends["ACME"] = {"2024-01-09": 4}, {"2024-01-10": 2.0}
    table = fetch("yahoo", ["ACME"])
    assert list(rows(table).values()) == [[98.0]] * 3
    first = {field: rows(table, field)["2024-01-08"] for field in table.columns}
    assert first == {"open": [97.02], "high": [99.96], "low": [96.04], "volume": [1000]}


@pytest.mark.parametrize(
    ("now", "finished"),
    [
        ("2024-01-09T05:00Z", [None, None, None, None]),
        ("2024-01-09T16:59Z", [101.0, None, None, None]),
        ("2024-01-09T17:00Z", [101.0, 101.0, None, None]),
        ("2024-01-09T21:30Z", [101.0, 101.0, 101.0, None]),
        ("2024-01-10T00:28Z", [101.0, 101.0, 101.0, None]),
        ("2024-01-10T00:29Z", [101.0, 101.0, 101.0, 101.0]),
    ],
)
def test_a_bar_is_taken_from_half_an_hour_after_its_close(net, now, finished):
    symbols = ["7203.T", "VOD.L", "SPY", "BTC-USD"]
    yahoo_double(net, {symbol: daily("2024-01-08", 3) for symbol in symbols}).now = at(now)
    found = rows(fetch("yahoo", symbols, now=now))
    assert found.pop("2024-01-08") == [100.0] * 4
    assert found.pop("2024-01-09", [None] * 4) == finished
    assert found == {}


def test_an_early_close_counts(net):
    yahoo = yahoo_double(net, {"SPY": {"2023-11-24": 455.0}})
    yahoo.now, yahoo.early_closes = at("2023-11-24T18:30Z"), {date(2023, 11, 24): time(13)}
    assert rows(fetch("yahoo", ["SPY"], "2023-11-20", now="2023-11-24T18:30Z")) == {"2023-11-24": [455.0]}


def test_a_bar_that_was_forming_at_an_earlier_now_is_left_out(net):
    yahoo_double(net, {"SPY": daily("2024-01-08", 4)})
    assert rows(fetch("yahoo", ["SPY"], now="2024-01-09T18:00Z")) == {"2024-01-08": [100.0]}


def test_an_unknown_a_delisted_and_a_later_asset_are_empty_columns(net):
    yahoo_double(
        net, {"SPY": daily("2024-01-08", 1), "OLD": daily("2023-01-09", 2), "NEW": daily("2024-03-04", 2)}
    )
    table = fetch("yahoo", ["NO1", "NO2", "NO3", "OLD", "NEW", "SPY?x=1", "SPY"])
    assert rows(table) == {"2024-01-08": [None] * 6 + [100.0]}


@pytest.mark.parametrize(
    "edit",
    [
        lambda result: result["indicators"].pop("adjclose"),
        lambda result: result["indicators"].update(adjclose=[{"adjclose": [100.0, None]}]),
        lambda result: result["indicators"].update(quote=[{}]),
        lambda result: result["timestamp"].pop(),
    ],
    ids=["no adjusted closes", "one adjusted close", "no quotes", "a short list"],
)
def test_a_partial_reply_is_a_fault(net, edit):
    yahoo_double(net, {"SPY": daily("2024-01-08", 2)}).edit = edit
    with pytest.raises(Unavailable, match="yahoo: cannot fetch SPY: its reply is cut short or malformed"):
        fetch("yahoo", ["SPY"])


def test_an_error_in_json_is_not_taken_for_a_missing_asset(net):
    error = {"code": "Internal Server Error", "description": "Try again"}
    yahoo_double(net, {}).reply = lambda *_: (500, {"chart": {"result": None, "error": error}})
    with pytest.raises(Unavailable, match="status 500"):
        fetch("yahoo", ["SPY"])


def test_yfinance_prints_nothing_and_leaves_no_file(net, tmp_path, monkeypatch, capfd):
    for name in ("HOME", "XDG_CACHE_HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    yahoo_double(net, {"SPY": daily("2024-01-08", 1)})
    assert rows(fetch("yahoo", ["NO", "SPY"])) == {"2024-01-08": [None, 100.0]}
    assert capfd.readouterr() == ("", "")
    assert list(tmp_path.iterdir()) == []
    assert not Path(net.env["LEAGUE_CACHE"]).exists()
