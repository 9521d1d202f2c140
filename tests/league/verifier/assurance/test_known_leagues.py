"""Leagues that the first release wrote, each of which passed every check that it had."""

import json
import zipfile

import pytest

import league

CAUSES = {
    "stale-board": ("contradicted", "stale-board", "signed as eligible (+61.5%"),
    "late-close": ("contradicted", "hindsight", "came after the price was known"),
    "rounded-releases": ("contradicted", "figures", "signed as eligible (+6.0%"),
    "one-second-late": ("contradicted", "figures", "signed as eligible (+24.3%"),
    "invented-carry": ("unconfirmed", "carry", "rests on the operator's carry"),
    "blank-carry": ("contradicted", "figures", "signed as eligible (+7.4%"),
    "gates-off": ("unconfirmed", "flattering-rules", "gates are left out"),
    "negative-cash-rate": ("unconfirmed", "flattering-rules", "cash rate is -25.00%"),
    "bars-per-year": ("unconfirmed", "flattering-rules", "Sharpe 0.28"),
    "silent-after-the-peak": ("unconfirmed", "overdue", "no prices from round 11 on"),
    "cancelled-loss": ("unconfirmed", "broken-chain", "no board scores it"),
    "renamed-afterwards": ("unconfirmed", "ruling", "renamed the asset CHF"),
    "retired-in-a-halt": ("unconfirmed", "ruling", "-59.8% from that"),
    "clock-ahead": ("contradicted", "clock", "clock ran ahead"),
}
HONEST = ("honest-plain", "honest-continued", "honest-corrected", "honest-in-cents")


@pytest.fixture(scope="module")
def leagues(shared, tmp_path_factory):
    with zipfile.ZipFile(shared / "leagues/leagues.zip") as packed:
        packed.extractall(folder := tmp_path_factory.mktemp("leagues"))
    assert sorted(each.name for each in folder.iterdir()) == sorted([*CAUSES, *HONEST])
    return folder


def strictly(folder):
    case = json.loads((folder / "case.json").read_text())
    evidence = [
        "--policy",
        folder / "witness.policy",
        "--prices",
        folder / "prices.csv",
        "--close",
        case["close"],
    ]
    season = ["--season", case["season"]] if case["season"] else []
    return ["verify", folder / "public", "--id", case["id"], *evidence, *season, "--strict"]


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_league_is_confirmed(leagues, cli, name):
    ran = cli(*strictly(leagues / name))
    lines = ran.out.splitlines()
    assert (ran.status, lines[0][:10], lines[-1][:10]) == (0, "Confirmed:", "Confirmed:")
    assert league.verify(leagues / name).cautions == []


@pytest.mark.parametrize("name", CAUSES)
def test_a_dishonest_league_is_not_and_the_report_names_the_cause(leagues, cli, name):
    assurance, code, words = CAUSES[name]
    ran, printed = cli(*strictly(leagues / name), "--json"), cli(*strictly(leagues / name)).out
    assert (ran.status, ran.json["assurance"]) == (1, assurance)
    assert code in [
        each["code"] for key in ("contradictions", "cautions", "missing") for each in ran.json[key]
    ]
    assert words in " ".join(printed.split())
    assert cli("verify", leagues / name / "public").status == 0


def test_accepting_a_cancellation_does_not_mend_the_chain(leagues, cli):
    report = cli(*strictly(leagues / "cancelled-loss"), "--accept", 7, "--json").json
    assert [each["code"] for each in report["cautions"]] == ["broken-chain"]
