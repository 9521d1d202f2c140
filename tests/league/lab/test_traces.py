"""Exports for fine-tuning, and the leak scan of any file."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import league
from league.lab.chat import Completion, chat_message
from league.lab.recording import Recording
from league.reader.trace import Call
from league.runner.leaks import Scanner
from league.runner.side import SideItem
from tests.league.runner.kit import backtester, table, walk
from tests.league.runner.leagues import HELD_OUT, forge, start, trace
from tests.outside import ROOT
from tests.world import write_prices

ECB = ROOT / "league/showcase/ecb-2015-2024.csv"
RATES = pd.read_csv(ECB, index_col=0, parse_dates=True)
MOVES = RATES.pct_change()[1:]
ASKED = {"model": "m", "messages": [chat_message("system", "Trade."), chat_message("user", "Well?")]}


def record(path, *replies):
    recording = Recording(path)
    for seed, text in enumerate(replies):
        reply = Completion(text=text, truncated=text.endswith("..."), tokens_in=1, tokens_out=1)
        endpoint = SimpleNamespace(complete=lambda *_, reply=reply: reply)
        recording.send("GENERATOR", ASKED | {"seed": seed}, endpoint)
    return path


@pytest.fixture
def scan(tmp_path):
    def scanned(text, prices=RATES, **options):
        (tmp_path / "file").write_text(text, "utf-8")
        found = league.scan_leaks(tmp_path / "file", prices=prices, **options)
        return [(leak.kind, *leak.found) for leak in found.leaks]

    return scanned


def test_only_whole_conversations_are_exported_and_the_rest_are_counted():
    good = {"text": "Buy.", "truncated": False, "usage": {}}
    calls = [
        (ASKED, good),
        (ASKED, good),
        (ASKED, {"error": "no"}),
        (ASKED, good | {"truncated": True}),
        (ASKED, good | {"text": " \n"}),
        (ASKED, good | {"text": "\ud800"}),
        (ASKED, "error"),
        (7, good),
        ({"messages": []}, good),
        ({"messages": "hello"}, good),
        ({"messages": [chat_message("user", "")]}, good),
        ({"messages": [chat_message("tool", "x"), chat_message("user", "x")]}, good),
        ({"messages": [chat_message("user", "x") | {"id": 1}]}, good),
        ({"messages": [chat_message("user", "x"), chat_message("assistant", "{")]}, good),
    ]
    chat = league.Traces((*({"request": q, "answer": a} for q, a in calls), {"remark": "hm"})).chat()
    assert json.loads(chat.to_jsonl()) == {
        "messages": [*ASKED["messages"], chat_message("assistant", "Buy.")]
    }
    assert chat.left_out == {"error": 1, "cut_off": 1, "empty": 1, "not_chat": 9, "repeat": 1}
    assert chat.notes[0] == "Exported 1 of 14 calls."
    assert chat.chat() == chat


def test_recordings_export_in_the_order_of_their_rounds(cli, tmp_path):
    files = [record(tmp_path / f"calls/s.ada.{n}.jsonl", f"Round {n}", "cut...") for n in (2, 10)]
    done = cli("traces", tmp_path / "calls", "--chat")
    replies = [json.loads(line)["messages"][-1]["content"] for line in done.out.splitlines()]
    assert replies == ["Round 2", "Round 10"]
    assert "Left out 2 that had a reply that was cut off." in done.err
    assert cli("traces", *files, "--chat").out == done.out == league.traces(files).chat().to_jsonl()

    (tmp_path / "calls/chat.jsonl").write_text(done.out)
    stray = cli("traces", tmp_path / "calls", "--chat")
    assert (stray.status, stray.out) == (2, "")
    assert "move this one out, or name the others" in stray.err

    files[0].write_text(files[0].read_text().replace("Round", "Bound"))
    with pytest.raises(league.Refused, match="line 1 was changed"):
        league.traces(files)


def test_a_held_out_export_is_scanned_as_it_is_made_and_again_as_a_file(cli, tmp_path):
    prices = table(walk(200))
    place = start(tmp_path, HELD_OUT, {"ada": "pass"}, prices, mask=True)
    close = prices.close[20:60, 1]
    replies = ["Fine.", "It is:\nBBB", str(close.tolist()), str((close[1:] / close[:-1] - 1).tolist())]
    calls = [Call(round=1, request=json.dumps(ASKED), answer=json.dumps({"text": each})) for each in replies]
    forge(place, "ada", trace=trace("crash", calls), fault="entrant", reason="it crashed")

    done = cli("traces", place / "public", "--chat")
    assert "warning: the export holds held-out prices of BBB, on line 3." in done.err
    assert "warning: the export holds the real name BBB, on line 2." in done.err
    assert "returns of BBB, on line 4. A mask shows returns on purpose" in done.err

    (saved := tmp_path / "chat.jsonl").write_text(done.out)
    scanned = cli("traces", place / "public", "--scan", saved, "--json")
    found = json.loads(scanned.out)
    assert (done.status, scanned.status, found["ok"]) == (0, 1, False)
    assert [(leak["kind"], leak["lines"]) for leak in found["leaks"]] == [("prices", [3]), ("names", [2])]
    with pytest.raises(league.Refused, match="holds held-out prices"):
        league.scan_leaks(saved, place).raise_if_failed()
    saved.write_text(done.out.splitlines()[0])
    assert "found nothing" in cli("traces", place, "--scan", saved).out


def test_only_a_finding_exits_1_and_a_forward_season_is_not_held_out(cli, world):
    file = write_prices(world.root / "copy.csv", world.prices)
    for words in ([world.public], [world.public, "--season", "none"], [f"{world.public}#id={'0' * 64}"]):
        assert cli("traces", *words, "--scan", file).status == 2
    world.play("ada", rounds=2)
    done = cli("traces", world.public, "--scan", file)
    assert done.status == 1
    assert "holds released prices of AAA" in done.out
    assert "held-out" not in done.out
    (world.public / "checkpoint").write_text("damaged")
    assert cli("traces", world.public, "--scan", file).status == 2


@pytest.mark.parametrize(
    "form", ["{:+.2%}", "{:.1%}", "{:.3%}", "{:.4f}", "{:.3f}", "{:.6e}"], ids=lambda form: form
)
def test_returns_are_found_however_they_are_rounded(scan, form):
    assert scan(", ".join(map(form.format, MOVES.NOK[1300:1340]))) == [("returns", "NOK")]


def test_prices_are_found_newest_first_and_with_commas(scan):
    assert scan(RATES[["USD", "GBP"]][130:100:-1].to_csv(index=False)) == [("prices", "USD", "GBP")]
    assert scan(RATES[["USD"]][:30].to_csv(index=False, sep=";", decimal=",")) == [("prices", "USD")]
    assert scan(" ".join(f"${each * 1000:,.1f}" for each in RATES.USD[:30])) == [("prices", "USD")]


def test_a_price_on_each_line_gives_each_line(tmp_path):
    lines = ["nothing", *(json.dumps({"cost": 0.5, "close": each}) for each in RATES.USD[:7]), "0.5"]
    (file := tmp_path / "file").write_text("\r\n".join(lines), "utf-16")
    assert league.scan_leaks(file, prices=RATES).leaks[0].lines == (2, 3, 4, 5, 6, 7, 8)


def test_escapes_hide_no_name_and_only_a_mask_makes_one_a_finding(scan):
    prices = RATES[:9].rename(columns={"USD": "Nestlé", "JPY": "𠮷野家"})
    text = json.dumps(json.dumps("\nGBP\tNestle\u0301 𠮷野家 CHFX"))
    assert scan(text, prices, masked=True) == [("names", "GBP", "Nestlé", "𠮷野家")]
    assert scan(text, prices) == []


def test_written_dates_are_found(scan):
    text = "On September 7th, 2022, 8 Sep 2022 and\\n2022-09-09, but not on 10 September 2022."
    assert scan(text) == [("dates", "2022-09-07", "2022-09-08", "2022-09-09")]


def test_other_numbers_of_the_same_kind_are_no_finding(scan):
    shuffled = np.random.default_rng(0).permutation(MOVES.to_numpy().ravel())[:3000]
    for form in ("{:.2%}", "{:.1%}"):
        assert scan(" ".join(map(form.format, shuffled)) + " 0.0" * 100) == []
    pegged = RATES[:100].assign(USD=1 + np.arange(100) % 2 / 1e4)[["USD"]]
    assert scan("0.01% " * 50 + "0.0% " * 50, pegged) == []


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ((), "nothing to read"),
        ((ECB,), "line 1: this is not a recorded call"),
        (("gone.jsonl",), "no such file"),
        (("gone.jsonl", "--entry", "ada"), "choose from a league"),
        (("--scan", ECB), "either a league or --prices"),
        (("--scan", "a", "b", "--prices", ECB), "Put --scan before each file"),
        (("--scan", ECB, "--chat"), "exports nothing"),
        (("fx", "--scan", ECB, "--masked"), "goes with --prices"),
    ],
)
def test_wrong_use_is_refused(cli, words, says):
    done = cli("traces", *words)
    assert done.status == 2
    assert says in done.err


def test_the_other_names_in_side_data_are_findings_under_a_mask():
    item = SideItem(0, "AAA", None, {}, ("Acme Corp",))
    feed = replace(backtester(mask=True).feed, side=(item,))
    assert [each.found for each in Scanner(feed).in_text("Surely Acme Corp.")] == [("Acme Corp",)]
