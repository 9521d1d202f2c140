import json
import re
from datetime import date

import numpy as np
import pytest

import league
from league.protocol.bundle import Bundle
from league.runner.driver import Outcome
from league.runner.leaks import Scanner, TextScanner
from league.runner.masks import Mask
from tests.league.runner.kit import (
    ASSETS,
    agent,
    backtester,
    bubblewrap,
    run,
    shown,
    strategy,
    table,
    walk,
    weights,
)

CLASS = strategy("league_host.ask([self.symbols, bar, bar['portfolio']])", "import league_host")
AGENT = agent('print(json.dumps({"ask": seen})); sys.stdin.readline()')


@pytest.mark.parametrize("source", [CLASS, AGENT], ids=["class", "agent"])
def test_no_real_name_date_or_price_reaches_a_program(source, tmp_path):
    close = walk()
    news = {"time": "2023-01-09", "news": f"aaa/BBB hit {close[5, 0]} on 2023-01-09, a record for 2023"}
    (side := tmp_path / "side.jsonl").write_text(json.dumps({**news, "fundamentals": {"CCC beta": 1}}))
    on = backtester(table(close, open=close, high=close, low=close, volume=close), mask=True, side=side)
    seen = json.dumps(shown(source, on))
    assert "a record for #" in seen
    assert not re.search(r"AAA|BBB|CCC|aaa|\b2023\b", seen)
    assert not set(map(float, re.findall(r"\d+\.\d+", seen))) & set(close.ravel().tolist())


def test_a_mask_keeps_returns_and_weekdays_and_maps_weights_back():
    prices = table(walk(assets=6), list("UVWXYZ"))
    source = strategy(
        """
        best = max(range(6), key=bar["returns_1d"].__getitem__)
        return {self.symbols[best]: (1 + date.fromisoformat(bar["date"]).weekday()) / 8}
        """,
        "from datetime import date",
    )
    masked = backtester(prices, mask=True)
    assert masked.feed.mask.order != sorted(masked.feed.mask.order)
    assert weights(run(source, masked)) == weights(run(source, backtester(prices)))


def test_each_key_gives_its_own_mask():
    masks = [Mask(bytes([key]) * 32, ASSETS, {}) for key in range(40)]
    assert len({name for mask in masks for name in mask.names.values()}) == 120
    assert len({tuple(mask.order) for mask in masks}) == 6
    assert len({mask.shift for mask in masks}) > 35
    assert date.fromisoformat(masks[0].text("2024-02-29")).weekday() == date(2024, 2, 29).weekday()


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Apple Inc unveils iPhone 14 on September 7", "<AAPL> unveils <AAPL> # on #"),
        ("APPLE  INC sold iPhones, and iPhone14s", "<AAPL> sold <AAPL>, and <AAPL> #s"),
        ("aapl's AAPL/ON pineapple", "<AAPL>'s <AAPL>/<ON> pineapple"),
        ("ON may march on", "<ON> may march on"),
        ("NESTLE\u0301 and Tim Cook", "<600519> and #"),
        ("贵州茅台2022年9月7日", "贵州<600519> ###"),
        ("7th of Sept, 07-Sep-22, 7Sep22, 9/7, in May", "#, #, #, #, in #"),
        ("on sept 7 and march 16, 2 may", "on # and #, #"),
        ("McDonald\u2019s, Coca\u2011Cola", "#, #"),
        ("Coca Cola, Nestle, #iPhoneEvent, AT&amp;T Inc", "#, <600519>, #<AAPL>Event, #"),
        ("AAPLUSDT, EURAAPL, aaplaapl, AAPL2bn", "<AAPL>/USDT, EUR/<AAPL>, <AAPL>/<AAPL>, <AAPL> 2bn"),
        ("IPHONES, McDonalds, CocaCola", "<AAPL>, #, #"),
        ("H1 22, at $62", "#, at $#"),
        ("AAPL 5 billion fine, AAPL 7 Sep", "<AAPL> 5 billion fine, <AAPL> #"),
        ("FY23, Q3'22, 3Q22", "#, Q3#, #"),
        ("iPhone 5% up, 25 points, at 150 or 1.5", "<AAPL> 5% up, 25 points, at # or #"),
    ],
)
def test_other_names_and_written_dates_are_masked(text, masked):
    others = {"Apple Inc": "AAPL", "iPhone": "AAPL", "Nestlé": "600519", "茅台": "600519", "Tim Cook": None}
    mask = Mask(
        bytes(32), ("AAPL", "ON", "600519"), others | dict.fromkeys(["McDonald's", "Coca-Cola", "AT&T Inc."])
    )
    assert mask.text(text) == re.sub(r"<(\w+)>", lambda found: mask.names[found[1]], masked)


@pytest.mark.parametrize(("names", "masked"), [([], "due on March 3, up #"), (["Alpha"], "due on #, up #")])
def test_a_program_that_may_have_recordings_keeps_its_first_mask_until_names_are_listed(
    tmp_path, names, masked
):
    line, asked = {"time": "2023-01-09", "news": "due on March 3, up 1.5", "names": names}, []
    (side := tmp_path / "side.jsonl").write_text(json.dumps(line))
    program = Bundle(files={"agent.py": AGENT.encode(), "league.toml": b"asks = true"})
    bubblewrap()
    league.backtest(program, table(walk()), warmup=5, mask=True, side=side, ask=asked.append)
    assert {text for seen in asked for each in seen["symbols"] for text in each["news"]} == {masked}


def test_a_mask_that_a_program_asks_for_does_not_depend_on_the_operators_prices():
    masks = [backtester(table(walk(seed=seed))).feed.self_masked().mask for seed in (1, 2)]
    assert (masks[0].names, masks[0].shift) == (masks[1].names, masks[1].shift)


def test_names_are_masked_from_their_time_on_and_only_they_may_lack_one(tmp_path):
    lines = [{"time": f"2023-01-{day}", "asset": "AAA", "news": "Meta"} for day in ("09", "11")]
    lines.append({"time": "2023-01-11", "names": [" Meta "]})
    (side := tmp_path / "side.jsonl").write_text("\n".join(map(json.dumps, lines)))
    seen = json.dumps(shown(AGENT, backtester(table(walk()), mask=True, side=side)))
    assert re.findall(r'"news": \["(.*?)"', seen) == ["Meta", "#"]
    side.write_text('{"names": ["Meta"], "news": "Meta"}')
    with pytest.raises(league.BadInput, match="line 1: it has no time"):
        backtester(table(walk()), side=side)


def scan(text, mask=False, printed=""):
    feed = backtester(table(walk(200)), mask=mask).feed
    return Scanner(feed).in_run({"data": text.encode()}, Outcome(1, printed=printed))


def test_copied_prices_are_found_in_any_usual_layout():
    close = walk(200)
    rows = "\n".join(",".join(map(str, row)) for row in close[50:70])
    assert scan(rows) == ["data holds held-out prices of AAA, BBB, CCC"]
    assert scan(str(np.round(1 / close[90:120, 1], 7).tolist())) == [
        "data holds held-out inverse prices of BBB"
    ]
    assert scan(str((close[1:, 2] / close[:-1, 2] - 1).tolist())) == ["data holds held-out returns of CCC"]
    assert scan("2023-03-01 2023-03-02 2023-05-04") == ["data holds 3 held-out dates, from 2023-03-01"]


def test_a_bar_that_closes_at_midnight_is_found_by_its_own_date():
    assert scan("2023-01-02 2023-01-09 2023-01-16") == ["data holds 3 held-out dates, from 2023-01-02"]
    assert scan("2023-01-07 2023-01-14 2023-01-21") == []


def test_other_numbers_at_the_same_levels_are_not_a_leak():
    assert scan(str(walk(3_000, seed=9).tolist()) + " AAA 2023-03-01") == []


def test_under_a_mask_real_names_are_found_in_bundles_and_traces():
    assert scan("if symbol == 'BBB': AAAA", mask=True, printed="surely CCC") == [
        "data holds the real name BBB",
        "its trace holds the real name CCC",
    ]


NAMES = {"Coca-Cola": "KOF", "Nestlé": None, "McDonald's": None, "iPhone": None, "Target": None}
MASK = Mask(bytes(32), ("KOF", "TRY"), NAMES)
SCANNER = TextScanner(
    MASK.assets, np.ones((3, 2)), ["2022-09-17", "2022-09-18", "2022-09-19"], [*MASK.assets, *NAMES]
)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *((each, "Coca-Cola") for each in ("coca cola", "CocaCola", "Coca\u2011Cola")),
        *(("Nestle", "Nestlé"), ("NESTLÉ", "Nestlé"), ("McDonald\u2019s", "McDonald's")),
        *(("iphones", "iPhone"), ("#iPhoneEvent", "iPhone"), ("iPhone14", "iPhone"), ("USDTRY", "TRY")),
    ],
)
def test_the_scan_finds_the_spellings_of_a_name_that_the_mask_hides(text, name):
    assert MASK.text(text) != text
    (finding,) = SCANNER.in_text(f"EURXYZ\n{text}\n")
    assert (finding.found, finding.lines) == ((name,), (2,))


def test_a_ticker_or_a_name_that_is_an_ordinary_word_in_another_case_is_no_finding():
    assert SCANNER.in_text("try:\n    target_weight = 1  # Try again.") == []


@pytest.mark.parametrize(
    "form",
    [
        *("{}th of Sept, 2022", "{}-Sep-22", "{}Sep22", "{}. September 2022", "sept. {} 2022", "Sep-{}-2022"),
        *("2022年9月{}日", "2022/09/{}", "9/{}/2022", "{}.09.2022", "2022\u201109\u2011{}"),
    ],
)
def test_the_scan_finds_the_forms_of_a_date_that_the_mask_hides(form):
    text = " and ".join(map(form.format, (17, 18, 19, 20)))
    assert "17" not in MASK.text(text)
    assert [each.found for each in SCANNER.in_text(text)] == [("2022-09-17", "2022-09-18", "2022-09-19")]
