"""The real M6 competition's official results."""

import csv
from bisect import bisect_right
from datetime import date, timedelta

import numpy as np
import pytest

from scoring.v1.forecasts import cumulative_outcomes
from scoring.v1.inputs import NoDecision
from scoring.v1.presets import PRESETS
from scoring.v1.season import histories, score_round, score_season
from tests.scoring.v1.seasons import by_name, decide, entry, season, value

SEASON_RESULTS = {"cd597d34": (13.79121, 0.15689), "32cdcc24": (0.45347, 0.16)}


def read(path):
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    return list(csv.DictReader(lines, delimiter=";" if ";" in lines[0] else ","))


def submission(path, assets):
    rows = {row["ID"].replace("FB", "META"): row for row in read(path)}
    forecasts = [[float(rows[asset][f"Rank{rank}"]) for rank in range(1, 6)] for asset in assets]
    return decide([float(rows[asset]["Decision"]) for asset in assets], forecasts)


@pytest.fixture(scope="module")
def m6(shared):
    prices = read(shared / "m6" / "prices.csv")
    assets, days = (sorted({row[key] for row in prices}) for key in ("symbol", "date"))
    close = np.full((len(days), len(assets)), np.nan)
    for row in prices:
        close[bisect_right(days, row["date"]) - 1, assets.index(row["symbol"])] = float(row["price"])
    edges = [days.index(f"{date(2022, 3, 4) + timedelta(28 * k):%Y/%m/%d}") for k in range(13)]
    folders = {team: shared / "m6" / "submissions" / team for team in SEASON_RESULTS}
    entries = [
        entry(team, [submission(path, assets) for path in sorted(folder.iterdir())])
        for team, folder in folders.items()
    ]
    terms = {key: PRESETS["m6"].season[key] for key in ("holding", "gaps", "missed")}
    return season(close, edges, entries, preset="m6", **terms)


def test_the_season_gives_the_official_results(m6):
    board = score_season(m6)
    assert [(row.entry, row.position, row.bars) for row in board] == [
        ("cd597d34", 1, 238),
        ("32cdcc24", 2, 238),
    ]
    for row in board:
        assert (value(row, "m6_ir"), value(row, "rps")) == pytest.approx(SEASON_RESULTS[row.entry], abs=1e-5)
    assert histories(m6).entries["cd597d34"].rps == pytest.approx(0.15689, abs=1e-5)


def test_every_round_gives_the_official_results(m6, shared):
    boards = {number: by_name(score_round(m6, number)) for number in range(1, 13)}
    official = read(shared / "m6" / "official.csv")
    assert len(official) == 24
    for result in official:
        row = boards[int(result["round"])][result["team"]]
        expected = float(result["ir"]), float(result["rps"])
        assert (value(row, "m6_ir"), value(row, "rps")) == pytest.approx(expected, abs=1e-5)


def test_tied_assets_share_their_quintiles():
    outcomes = cumulative_outcomes(np.array([0.3, 0.1, 0.1, -0.2, 0.5]))
    assert outcomes.T.tolist() == [[0, 0, 0, 1, 1], *[[0, 0.5, 1, 1, 1]] * 2, [1] * 5, [0, 0, 0, 0, 1]]


def test_position_is_the_mean_of_the_two_ranks_and_ties_take_the_better_place():
    close = np.cumprod([[1] * 5, [0.98, 0.99, 1.0, 1.02, 1.03], [0.97, 1.0, 1.01, 1.0, 1.04]], axis=0)
    right, wrong = np.eye(5), np.eye(5)[::-1]
    entries = [
        entry("investor", [decide([0, 0, 0, 0, 1], wrong)]),
        entry("forecaster", [decide([0, 0, 0, 1, 0], right)]),
        entry("neither", [decide([1, 0, 0, 0, 0], wrong)]),
        entry("absent", [NoDecision.FLAT]),
    ]
    board = score_season(season(close, [0, 2], entries, preset="m6"))
    assert [(row.entry, row.position, value(row, "m6_rank")) for row in board] == [
        ("forecaster", 1, 1.5),
        ("investor", 2, 2.25),
        ("absent", 3, 3.0),
        ("neither", 4, 3.25),
    ]
