from datetime import date

import pytest

import league
from league.config.markets import parse_market
from tests.docs.guides import Guide
from tests.docs.outside_world import outside_world, prices_on
from tests.services.static import StaticHost, static_host
from tests.services.yahoo import yahoo_double

WEIGHTS = {"SPY": 0.4, "TLT": 0.35, "GLD": 0.15}


def test_the_solo_guide_confirms_a_month_with_a_split_and_a_holiday(tmp_path):
    guide, site = Guide("docs/guide-solo.md", tmp_path), tmp_path / "www"
    site.mkdir()
    true = prices_on(WEIGHTS, parse_market("XNYS").is_open)
    split = date(2027, 3, 10)
    traded = true | {"SPY": {day: price * (1 if day >= split else 4) for day, price in true["SPY"].items()}}
    with outside_world() as outside, static_host(StaticHost, site) as host:
        outside.net.route("example.org", host.url)
        outside.sources.append(yahoo := yahoo_double(outside.net, traded))
        yahoo.splits = {"SPY": {split: 4}}

        def follow(heading, at):
            return guide.follow(heading, replace={"/var/www": site}, at=outside.at(at))

        follow("Start", "2027-02-28T12:00Z")
        assert {each.host.rpartition(".finance.")[2] for each in outside.net.requests} <= {
            "yahoo.com",
            "fc.yahoo.com",
            "guce.yahoo.com",
        }
        follow("Each day", "2027-03-01T20:20Z")
        follow("Let someone follow you", "2027-03-01T20:40Z")
        _, timer = (tmp_path / "record/crontab").read_text().splitlines()
        command = "league tick" + timer.partition(" -m league tick")[2]
        for day in ("03-02", "03-12", "03-23", "03-31"):
            guide.shell(command, at=outside.at(f"2027-{day}T22:00Z"))
        follow("Let someone follow you", "2027-04-01T09:00Z")
        follow("Show it", "2027-04-01T09:05Z")
        timing = league.verify(site / "record", policy=outside.policy(tmp_path / "policy")).checks["timing"]
    assert timing == "timestamped"
    board, first = league.board(site / "record"), date(2027, 3, 1)
    last = [day for day in true["SPY"] if day >= first][board.through_round]
    gain = sum(share * (true[name][last] / true[name][first] - 1) for name, share in WEIGHTS.items())
    assert (board.claimed, board.through_round) == (True, 21)
    assert board.row("me").figures["total_return"] == pytest.approx(gain - 0.9 * 0.0002, abs=1e-4)
    assert not guide.unused
