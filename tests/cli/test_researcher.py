import json
from html import unescape

import numpy as np
import pandas as pd
import pytest

from cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    rng = np.random.default_rng(4)
    days = pd.bdate_range("2021-01-04", periods=500, name="date")
    frame = pd.DataFrame(rng.normal([0.003, 0, 0], 0.01, (500, 3)), days, ["carry", "noise", "SPY"])
    monkeypatch.chdir(tmp_path)
    frame.assign(twin=2 * frame.noise, cash=0.0).to_csv("field.csv")
    frame[["carry"]].to_csv("carry.csv")
    frame[["carry"]][:1].to_csv("one-bar.csv")
    (100 * frame[["carry"]]).to_csv("percent.csv")
    frame.rename(columns={"noise": "[red]\x1b[2Jx"}).to_csv("odd-name.csv")
    trades = {"entry_time": days[:-1], "exit_time": days[1:], "return": frame.carry.to_numpy()[1:]}
    pd.DataFrame(trades).to_csv("trades.csv", index=False)

    def run(line):
        status = main(line.split())
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if "--json" in line else printed.out + printed.err

    return run


def test_score_prints_a_board_as_json(run):
    status, board = run("score field.csv --benchmark SPY --trials 50 --diagnostics --json")
    best = board["rows"][0]
    assert (status, board["season"], board["final"], board["periods_per_year"]) == (0, None, True, 252)
    about = [best[key] for key in ("entry", "position", "verdict", "eligible", "provenance", "trials")]
    assert about == ["carry", 1, "eligible", True, "supplied", 50]
    assert best["figures"].keys() >= {"total_return", "sharpe", "psr", "dsr", "max_drawdown", "e_value"}
    assert best["gates"][0].keys() >= {"name", "status", "value", "threshold", "reason"}
    assert board["rows"][-1]["figures"]["sharpe"] is None
    assert board["diagnostics"]["field"]["clone_groups"] == [["noise", "twin"]]


def test_score_shows_the_verdicts_what_it_assumed_and_the_diagnostics(run):
    _, text = run("score field.csv --diagnostics")
    for words in ("eligible", "a year is 252", "exposure gate was left out", "Reality Check", "noise, twin"):
        assert words in text


def test_both_commands_show_the_falsify_verdict(run):
    assert "ADVISORY_ONLY  carry" in run("score field.csv --preset falsify")[1]
    line = "check field.csv --entry carry --trials 20 --preset falsify --benchmark SPY"
    _, text = run(f"{line} --tried field.csv --incumbent noise --diagnostics")
    assert text.startswith("carry: STRONG_GO")
    assert all(words in text for words in ("pbo (soft)", "as the best of 20", "Sortino"))
    assert run(f"{line} --json")[1]["rows"][0]["extra"] == {"falsify_verdict": "PASS_WITH_CAUTION"}


def test_both_commands_take_the_calibrated_preset_and_default_to_standard(run):
    for line in ("score field.csv", "check field.csv --entry noise --trials 20"):
        usual, chosen = (run(f"{line} {flag} --json")[1] for flag in ("", "--preset calibrated"))
        assert [board["rows"][0]["gates"][1]["name"] for board in (usual, chosen)] == ["deflation", "skill"]
        text = run(f"{line} --preset calibrated")[1]
        assert "skill not shown" in text
        assert "ineligible" not in text


def test_gate_flags_set_thresholds_and_settings_and_remove_gates(run):
    flags = (
        "--gate sample=100 --gate deflation.min_dsr=0.5 --gate deflation.hard=false --gate reliability=false"
    )
    _, board = run(f"check carry.csv --trials 9 {flags} --json")
    thresholds = {gate["name"]: gate["threshold"] for gate in board["rows"][0]["gates"]}
    assert (thresholds["sample"], thresholds["deflation"], board["soft_gates"]) == (100, 0.5, ["deflation"])
    assert "reliability" not in thresholds


def test_check_takes_trades_and_percents(run):
    assert "499 trades" in run("check trades.csv --trials 3")[1]
    assert run("check percent.csv --trials 3 --units percent")[1].startswith("carry: eligible")


@pytest.mark.parametrize("line", ["check one-bar.csv --trials 1", "score one-bar.csv"])
def test_one_bar_is_inconclusive(run, line):
    status, text = run(f"{line} --diagnostics")
    assert (status, "inconclusive" in text, "nan" in text) == (0, True, False)


def test_a_name_cannot_steer_the_terminal(run):
    _, text = run("score odd-name.csv --diagnostics --preset falsify")
    assert ("\x1b" in text, "[red]" in text) == (False, True)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("check carry.csv", "without a trial count"),
        ("check field.csv --trials 5", "--entry"),
        ("check percent.csv --trials 5", "--units"),
        ("score missing.csv", "missing.csv"),
        ("score field.csv --benchmark SPX", 'Did you mean "SPY"'),
        ("score field.csv --gate deflation", "NAME=VALUE"),
        ("score field.csv --gate deflation=2", "from 0 to 1"),
        ("score field.csv --gate sample=50 --gate sample=60", "already set"),
        ("score field.csv --periods-per-year 0", "periods_per_year"),
    ],
)
def test_wrong_usage_is_one_error_and_status_2(run, line, words):
    status, document = run(f"{line} --json")
    assert status == 2
    assert words in document["error"]


@pytest.mark.parametrize(
    "line", ["score field.csv", "check carry.csv --trials 9", "check trades.csv --trials 9"]
)
def test_html_writes_a_report_with_curves_beside_the_usual_output(run, tmp_path, line):
    assert run(f"{line} --html report.html --json") == run(f"{line} --json")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "eligible" in page
    assert "<path" in page
    assert run(f"{line} --html .")[0] == 2


@pytest.mark.parametrize("line", ["check carry.csv --trials 5", "score field.csv"])
def test_changed_gates_are_said_in_the_terminal_and_in_the_report(run, tmp_path, line):
    printed = " ".join(run(f"{line} --gate deflation=false --html report.html")[1].split())
    for text in (printed, unescape((tmp_path / "report.html").read_text("utf-8"))):
        assert "modified standard preset" in text
        assert "Passed the 7 gates that are left of the preset's 8" in text
        assert text.count("The standard preset was modified: the deflation gate is left out.") == 1
        assert "assed every" not in text


@pytest.mark.parametrize("flag", ["--tried field.csv", "--incumbent noise"])
def test_a_soft_gate_that_an_input_adds_is_no_departure(run, flag):
    line = f"check field.csv --entry carry --trials 5 {flag}"
    printed = run(line)[1]
    assert "(soft)" in printed
    assert "modified" not in printed
    assert run(f"{line} --gate sizing=false --json")[1]["departures"] == ["the sizing gate is left out"]


@pytest.mark.parametrize("name", ["score", "check"])
def test_factors_and_a_cash_rate_reach_the_terminal_and_the_json(run, name):
    line = f"{name} carry.csv --trials 1 --cash-rate 4% --factors odd-name.csv --factor-units fraction"
    line += " --column factor=SPY --column factor=[red]\x1b[2Jx"
    (status, board), (_, text) = run(f"{line} --json"), run(line)
    fit = board["factors"]["entries"]["carry"]
    assert (status, board["cash_rate"], len(fit["loadings"])) == (0, 0.04, 2)
    assert f"{fit['alpha']:+.1%} ({fit['alpha_t']:.2f})" in text
    assert "decides nothing" in text
    assert "\x1b" not in text
