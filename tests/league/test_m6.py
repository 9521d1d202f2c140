"""The real M6 competition, replayed through commit, reveal, publish and verify.

M6's deadline was the Sunday after each start price. Our rules forbid that, so here it precedes the close.
"""

import csv
from datetime import UTC, datetime, timedelta

import pytest

import league

SEASON = {"cd597d34": (13.79121, 0.15689), "32cdcc24": (0.45347, 0.16)}


def friday(number, hour):
    return datetime(2022, 3, 4, hour, tzinfo=UTC) + timedelta(days=28 * (number - 1))


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def public(shared, tmp_path_factory):
    m6, root = shared / "m6", tmp_path_factory.mktemp("m6")
    folder = root / "m6"
    league.init(folder, origin="example.org/m6", rehearsal=True, at=friday(0, 9))
    season = {
        "name": "m6",
        "assets": sorted({row["symbol"] for row in rows_of(m6 / "prices.csv")}),
        "aliases": {"FB": "META"},
        "preset": "m6",
        "close": "16:30 Europe/London",
        "schedule": {"start": "2022-03-04", "every": "28d", "rounds": 12, "deadline": "2h"},
    }
    league.open_season(folder, season)
    for team in SEASON:
        league.keygen(root / team, name=team)
        league.commit_strategy(folder, m6 / "README.md", key=root / team)
    for number in range(1, 14):
        for path in m6.glob(f"submissions/*/r{number:02}.csv"):
            league.commit_decision(folder, path, key=root / path.parent.name, at=friday(number, 9))
        if number > 1:
            assert league.reveal_data(folder, m6 / "prices.csv", at=friday(number, 23)).rounds == (
                number - 1,
            )
            for team in SEASON:
                league.reveal_decision(folder, key=root / team)
            league.publish(folder)
    return folder / "public"


def test_the_replay_verifies(public):
    report = league.verify(public)
    assert (report.ok, report.says["boards"]) == (True, "12 signed boards recomputed, byte for byte")


def test_both_season_results_are_the_official_ones(public):
    board = league.board(public)
    assert (board.final, [(row.entry, row.position, row.bars) for row in board.rows]) == (
        True,
        [("cd597d34", 1, 238), ("32cdcc24", 2, 238)],
    )
    for row in board.rows:
        assert (row.figures["m6_ir"], row.figures["rps"]) == pytest.approx(SEASON[row.entry], abs=1e-5)


def test_all_24_round_results_are_the_official_ones(public, shared):
    official = rows_of(shared / "m6/official.csv")
    boards = {number: league.board(public.parent, round=number) for number in range(1, 13)}
    assert len(official) == 24
    for row in official:
        figures = boards[int(row["round"])].row(row["team"]).figures
        assert (figures["m6_ir"], figures["rps"]) == pytest.approx(
            (float(row["ir"]), float(row["rps"])), abs=1e-5
        )
