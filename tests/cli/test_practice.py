"""The practice league of `league demo --serve`."""

import os
import re
import subprocess
import time

import httpx
import pytest

import league
from league.showcase import practice
from league.showcase.field import ecb_prices
from league.site.app import shipped_app
from tests.benchmarks.rush import LEAGUE
from tests.contract.processes import end


@pytest.fixture
def clock(monkeypatch):
    now = [time.time() // 60 * 60 + practice.NOTICE]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return now


def enter(place, folder, weights):
    key, notes = folder / "reader.key", folder / "notes.md"
    notes.write_text("A hunch.\n")
    league.keygen(key, name="reader")
    league.commit_strategy(place, notes, key=key)
    return league.commit_decision(place, weights, key=key)


def test_a_reader_who_enters_late_and_never_reveals_sees_her_standing(tmp_path, clock):
    folder = tmp_path / "league"
    running = practice.Practice(folder)

    def wait(seconds):
        for _ in range(seconds // 30):
            running.advance()
            clock[0] += 30
        running.advance()

    wait(150)
    assert enter(folder, tmp_path, {"USD": 1}).round == 2
    wait(210)
    board, days = league.board(folder / "public"), list(ecb_prices().values())
    assert (board.through_round, board.rehearsal, board.cautions) == (2, False, ())
    assert {row.entry for row in board if row.position} == {"reader", "momentum", "buy-and-hold", "coins"}
    earned = days[-131]["USD"] / days[-136]["USD"] * (1 - 1e-4) - 1
    assert board.row("reader").figures["total_return"] == pytest.approx(earned, abs=5e-6)
    page = (folder / "public/seasons/practice/index.html").read_text("utf-8")
    assert "pretend money" in (folder / "public/index.html").read_text("utf-8")
    for path in ("seasons/practice/index", "seasons/practice/entries/reader", "entrants/reader"):
        assert "volatility are about 72 times" in (folder / f"public/{path}.html").read_text("utf-8")
    assert "<dd>1,314,000." in page
    assert re.search("A replay for practice.*Source: European Central Bank", page)

    clock[0] += practice.LIFETIME - practice.ROUND - 360
    running.advance()
    assert (league.board(folder).final, league.verify(folder / "public").ok) == (True, True)


def test_it_stops_by_itself_after_an_hour(tmp_path, clock, capsys):
    def pause(_):
        clock[0] += 1_200

    began = clock[0]
    practice.run(tmp_path / "league", pause)
    assert clock[0] - began == 3_600
    assert league.board(tmp_path / "league").through_round == 19
    assert '"link": "http://127.0.0.1:' in capsys.readouterr().out


def test_the_demo_ends_with_a_link_that_outlives_it(tmp_path):
    """It would not return if the practice league held one of its pipes."""
    command = [*LEAGUE, "demo", tmp_path / "demo", "--entrants", "1", "--rounds", "1", "--serve"]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    said = " ".join(ran.stdout.split())
    pid = int(re.search(r"It stops by itself after an hour\. To stop it sooner, end process (\d+)", said)[1])
    try:
        url, page, league_id = re.search(r"(http://127\.0\.0\.1:\d+)(\S*)#id=(\w{64})$", said).groups()
        assert (ran.returncode, page) == (0, "/app.html" if shipped_app() else "")
        assert os.getsid(pid) == pid
        assert httpx.get(url + page, trust_env=False).is_success
        assert enter(f"{url}#id={league_id}", tmp_path, {"JPY": -0.5}).changed
    finally:
        end(pid)
    with pytest.raises(httpx.ConnectError):
        httpx.get(url, trust_env=False)


def test_the_demo_succeeds_and_says_why_if_the_server_cannot_start(tmp_path, monkeypatch, cli):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['uvicorn'] = None\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    ran = cli("demo", tmp_path / "demo", "--entrants", 1, "--rounds", 1, "--serve", "--json")
    if ran.json["practice_pid"]:
        end(ran.json["practice_pid"])
    assert (ran.status, ran.json["ok"], ran.json["practice_link"]) == (0, True, None)
    assert "no practice league to enter, because serving needs an extra" in ran.json["practice_says"]
