"""Code entries as their users meet them: from the command line, on the ECB's prices."""

import json
import secrets
import shlex
import socket
import sys

import pytest

import league
from cli.main import main
from league.protocol.decisions import pack
from tests.league.runner.kit import STRATEGIES, bubblewrap, naming, running, strategy
from tests.league.runner.leagues import forge
from tests.outside import ECB_PRICES

KINDS = {"class": "momentum.py", "agent": "reversion.py", "backtrader": "crossover"}
SEASON = """
name = "s"
assets = ["USD", "JPY", "GBP"]
close = "14:15 Europe/Berlin"
"""
HELD_OUT = """
kind = "held-out"
entries = { close = 2015-06-01T00:00:00Z }
code = { warmup = 40, mask = true, timeout = "%s", memory_mb = 128 }
"""
FORWARD = 'schedule = { start = 2015-04-10, every = "14d", rounds = 6, deadline = "2h" }'
BEFORE, AFTER = "2015-01-01T00:00:00Z", "2015-08-01T00:00:00Z"


@pytest.fixture
def prices(tmp_path):
    """The first half of 2015."""
    lines = ECB_PRICES.read_text().splitlines()[:135]
    (path := tmp_path / "prices.csv").write_text("\n".join(lines))
    return path


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line, checks its exit status, and gives its JSON or its text."""
    bubblewrap()
    monkeypatch.chdir(tmp_path)

    def call(line, *more, status=0, text=False):
        ended = main([*line.split(), *map(str, more), *["--json"] * (not text)])
        said = capsys.readouterr()
        assert ended == status, said.out + said.err
        return said.out + said.err if text else json.loads(said.out)

    return call


def enter(cli, tmp_path, rules, entries, prices=None):
    (tmp_path / "season.toml").write_text(SEASON + rules)
    cli(f"init fx --origin example.org/fx --rehearsal --at {BEFORE}")
    cli("open fx season.toml")
    cli("keygen ada.key --name ada")
    if prices:
        cli("commit data fx", prices)
    for step in ("commit strategy --code", "reveal strategy"):
        for name, code in entries.items():
            cli(f"{step} fx --key ada.key --entry {name}", code)


def finish(cli):
    cli("publish fx")
    assert cli("verify fx/public --rerun")["checks"]["rerun"] == "pass"
    board = cli("board fx/public")
    assert board["final"]
    return {row["entry"]: row for row in board["rows"]}


@pytest.mark.parametrize("kind", ["held-out", "forward"])
def test_all_three_kinds_go_from_commitment_to_a_verified_board(cli, tmp_path, prices, kind):
    entries = {name: STRATEGIES / path for name, path in KINDS.items()}
    if kind == "held-out":
        enter(cli, tmp_path, HELD_OUT % "30s", entries, prices)
    else:
        enter(cli, tmp_path, FORWARD, entries)
        assert not cli("run fx")["changed"]
        cli("reveal data fx --at 2015-05-09T00:00:00Z", prices)
        assert {each["through"] for each in cli("run fx")["runs"]} == {2}
    cli(f"reveal data fx --at {AFTER}", prices)
    assert "Recorded 3 runs: 3 done" in cli("run fx", text=True)
    for row in finish(cli).values():
        assert row["provenance"] == "executed"
        assert row["verdict"] != "disqualified"
        assert row["figures"]["total_return"] != 0


def test_a_forged_run_fails_the_rerun(cli, tmp_path, prices):
    enter(cli, tmp_path, FORWARD, {"class": STRATEGIES / "momentum.py"})
    cli(f"reveal data fx --at {AFTER}", prices)
    index = forge(tmp_path / "fx", "class", weights=[pack([10**12, 0, 0])] * 6)
    cli("publish fx")
    assert cli("verify fx/public")["ok"]
    assert cli("verify fx/public --rerun", status=1)["failure"]["index"] == index


def test_each_misbehaving_strategy_fails_only_its_own_row(cli, tmp_path, prices):
    marker = secrets.token_hex(6)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        cases = {
            "reads": (f"open({str(prices)!r}).read()", "only the bundle's files"),
            "connects": (f"socket.create_connection({listener.getsockname()!r}, 1)", "no network"),
            "forks": (
                "for _ in range(50): os.fork() or os._exit(time.sleep(5) or 0)",
                "may not start processes",
            ),
            "floods": ("for _ in range(500): print('x' * 100_000)", "printed more than"),
            "hangs": ("time.sleep(20)", "ran out of time"),
            "hoards": ("self.hoard = b'x' * (300 * 2**20)", "more than 128 MB"),
            "nan": ("return [float('nan')] * 3", "the weight NaN"),
        }
        entries = {"honest": STRATEGIES / "momentum.py"}
        for name, (body, _) in cases.items():
            entries[name] = tmp_path / f"{name}.py"
            entries[name].write_text(strategy(body, "import os, socket, time\n" + naming(marker)))
        enter(cli, tmp_path, HELD_OUT % "2s", entries, prices)
        cli(f"reveal data fx --at {AFTER}")
        runs = {each["entry"]: each for each in cli("run fx")["runs"]}
        rows = finish(cli)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    for name, (_, reason) in cases.items():
        assert reason in runs[name]["reason"]
        assert (rows[name]["verdict"], rows[name]["position"]) == ("disqualified", None)
    assert (runs["honest"]["status"], rows["honest"]["position"], rows["honest"]["trials"]) == ("done", 1, 8)
    assert running(marker) == []


def test_backtest_prints_a_board_with_the_reason_for_a_failure(cli, tmp_path, prices):
    (tmp_path / "broken.py").write_text(strategy("print('about to fail'); 1 / 0"))
    (tmp_path / "greedy.py").write_text(strategy("return [1] * 10"))
    said = cli("backtest broken.py greedy.py", STRATEGIES / "momentum.py", "--prices", prices, text=True)
    assert said.startswith("Backtest, judged by the standard preset\n")
    assert "broken.py line 8: ZeroDivisionError" in said
    assert "about to fail" in said
    assert ", gross weight is 10, and" in said
    assert "1  momentum" in said


def test_backtest_writes_a_report_whose_curves_are_the_boards(cli, tmp_path, prices):
    (tmp_path / "broken.py").write_text(strategy("1 / 0"))
    code = [STRATEGIES / "momentum.py", tmp_path / "broken.py"]
    cli("backtest --html report.html --fee-bps 2", *code, "--prices", prices)
    board = league.backtest(code, prices, fee_bps=2)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page == board.to_html()
    assert all(words in page for words in ("<h1>Backtest, judged", "Against luck", "ZeroDivisionError"))
    earned = (1 + board.tracks.returns["momentum"]).prod() - 1
    assert earned == pytest.approx(board.row("momentum").figures["total_return"], abs=1e-6)
    assert board.tracks.incomplete == {"broken"}


def test_backtest_flags_change_the_result(cli, prices):
    def result(flags):
        (row,) = cli(f"backtest {flags}", STRATEGIES / "momentum.py", "--prices", prices)["rows"]
        return row

    plain = result("")
    assert result("--warmup 20")["bars"] == plain["bars"] + 40
    assert result("--lag 0")["bars"] == plain["bars"] + 1
    assert result("--fee-bps 10")["figures"]["total_return"] < plain["figures"]["total_return"]
    assert result("--trials 99")["trials"] == 100
    assert result("--stress crash --seed 1")["figures"] != plain["figures"]


def test_backtest_takes_a_seasons_rules(cli, tmp_path, prices):
    (tmp_path / "season.toml").write_text(f"{SEASON}{FORWARD}\nmandate = {{ max_weight = 0.2 }}")
    (row,) = cli("backtest --season season.toml", STRATEGIES / "momentum.py", "--prices", prices)["rows"]
    assert "the mandate allows at most 0.2" in row["extra"]["failure"]


def test_a_command_runs_only_by_the_flag(cli, prices):
    line = shlex.join([sys.executable, str(STRATEGIES / "reversion.py")])
    assert "--unsandboxed" in cli("backtest", line, "--prices", prices, status=2)["error"]
    (bare,) = cli("backtest --unsandboxed", line, "--prices", prices)["rows"]
    (boxed,) = cli("backtest", STRATEGIES / "reversion.py", "--prices", prices)["rows"]
    assert bare["figures"] == boxed["figures"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--warmup 500", "134 bars are too few"),
        ("--lag -1", "--lag: expected a whole number"),
        ("--fill open", "needs opening prices"),
        ("--workers 0", "--workers must be at least 1"),
        ("--sandbox docker --image python:3", "not pinned"),
        ("nonesuch.py", "cannot read nonesuch.py"),
    ],
)
def test_backtest_refuses_in_one_line(cli, prices, flags, message):
    said = cli(f"backtest {flags}", STRATEGIES / "momentum.py", "--prices", prices, status=2)
    assert message in said["error"]


def test_validate_gives_findings_and_an_exit_status(cli, tmp_path):
    (tmp_path / "mine.py").write_text(strategy("time.time()", "import time"))
    assert "warning: mine.py line 8: time.time: it reads the clock" in cli("validate mine.py", text=True)
    (tmp_path / "mine.py").write_text(strategy("return ("))
    assert cli("validate mine.py", status=1)["findings"][0]["rule"] == "syntax"


def test_a_backtest_says_that_its_season_changed_the_gates(cli, tmp_path, prices):
    (tmp_path / "season.toml").write_text(SEASON + FORWARD + "\ngates = { deflation = false }")
    flags = ("--prices", prices, "--season", "season.toml", "--html", "report.html")
    printed = cli("backtest", STRATEGIES / "momentum.py", *flags, text=True)
    for text in (printed, (tmp_path / "report.html").read_text("utf-8")):
        assert "Backtest, judged by the modified standard preset" in text
        assert "The standard preset was modified: the deflation gate is left out." in text
