import csv
import random
import re
import shutil
import time
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

import league
from league.config.markets import parse_market
from tests.docs.guides import Guide
from tests.docs.outside_world import prices_on
from tests.outside import program
from tests.world import write_prices

ASSETS = ("SPY", "TLT", "GLD")
IS_OPEN = parse_market("XNYS").is_open
DAYS = list(filter(IS_OPEN, (date(2027, 3, 1) + timedelta(days=n) for n in range(61))))


def in_new_york(day, hour, minute):
    return datetime(day.year, day.month, day.day, hour, minute, tzinfo=ZoneInfo("America/New_York"))


def plain_return(prices, plan):
    """Each day she trades from her drifted weights to her new ones, for 2 bp."""
    equity, held = 1.0, dict.fromkeys(ASSETS, 0.0)
    for today, tomorrow, weights in zip(DAYS, DAYS[1:], plan, strict=False):
        moves = {name: prices[name][tomorrow] / prices[name][today] - 1 for name in ASSETS}
        gain = sum(weights[name] * moves[name] - 0.0002 * abs(weights[name] - held[name]) for name in ASSETS)
        held = {name: weights[name] * (1 + moves[name]) / (1 + gain) for name in ASSETS}
        equity *= 1 + gain
    return equity - 1


def test_the_private_guide_confirms_march_and_keeps_april_shut(tmp_path, monkeypatch):
    program("curl")
    guide, host, fund = Guide("docs/guide-private.md", tmp_path), tmp_path / "www", tmp_path / "fund"
    host.mkdir()
    prices, draw = prices_on(ASSETS, IS_OPEN), random.Random(16)
    # His vendor has adjusted the same history by another factor.
    his = {
        name: {day: round(price * 0.97, 6) for day, price in each.items()} for name, each in prices.items()
    }
    write_prices(tmp_path / "his.csv", his)
    filled = {"PRICES_URL": write_prices(tmp_path / "vendor.csv", prices).as_uri(), "HOST_FOLDER": host}
    plan = [{"SPY": 0.4, "TLT": 0.35, "GLD": 0.25}]
    plan += [{name: draw.randint(-33, 33) / 100 for name in ASSETS} for _ in DAYS[2:]]

    def follow(heading, at):
        return guide.follow(heading, replace=filled, at=at)

    def call(action, at, *arguments, **options):
        """For the days that the page does not show."""
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", at.timestamp)
            return action(*arguments, **options)

    filled["LEAGUE_ID"] = re.search("League id: (.*)", follow("Set up", "2027-02-26T12:00Z"))[1]
    (tmp_path / "usb").mkdir()
    shutil.move(fund / "private/operator.next.key", tmp_path / "usb")
    follow("Each day", in_new_york(DAYS[0], 15, 30))
    follow("Let the allocator follow you", in_new_york(DAYS[0], 15, 50))
    for day, weights in zip(DAYS[1:], [*plan[1:], None], strict=True):
        if weights:
            call(league.commit_decision, in_new_york(day, 15, 30), fund, weights, key=tmp_path / "me.key")
        call(league.follow, in_new_york(day, 15, 50), host, tmp_path / "mirror")
        if day == date(2027, 3, 31):
            follow("Each evening", in_new_york(day, 19, 0))
        elif day.weekday() in (1, 4):
            call(league.tick, in_new_york(day, 19, 0), fund)

    evening = in_new_york(DAYS[-1], 20, 0)
    assert [each.body["season"] for each in league.log(host, kind="board-published")] == ["fund-2027"] * 2
    follow("What the public sees", evening)
    follow("Give a viewing key", evening)
    follow("The allocator checks it", evening)
    key = tmp_path / "march.key"
    march = league.board(host, live=True, view_key=key)
    assert march.through_round == 21
    assert march.row("me").figures["total_return"] == pytest.approx(
        plain_return(prices, plan[:21]), abs=5.1e-5
    )
    with (tmp_path / "march/weights.csv").open() as file:
        exported = {(int(row["round"]), row["asset"]): float(row["weight"]) for row in csv.DictReader(file)}
    assert exported == {(n, name): w for n, each in enumerate(plan[:21], 1) for name, w in each.items() if w}
    assert "2027-04" not in (tmp_path / "march/prices.csv").read_text()
    with pytest.raises(league.Refused, match="only through round 21"):
        league.explain(host, "me", round=22, view_key=key)

    shutil.rmtree(fund)
    follow("After losing the machine", evening)
    assert league.verify(fund / "public", view_key=key).checks["boards"] == "partial"
    follow("Make it public", evening)
    april = league.board(fund / "public")
    assert not april.claimed
    assert april.row("me").figures["total_return"] == pytest.approx(plain_return(prices, plan), abs=5.1e-5)
    assert not guide.unused
