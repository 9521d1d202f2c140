"""The league that the first release stored takes up rules 2, and until then nothing in it changes."""

import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

import league
from league.config.season import read_season
from league.store.access import read_league
from tests.golden.kit import later_season
from tests.golden.test_golden import identity
from tests.outside import ROOT
from tests.world import after, before, files_of, season_file

GOLDEN = ROOT / "fixtures/golden/1"


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(GOLDEN, tmp_path / "golden")


def test_it_plays_and_settles_a_season_under_rules_2_and_its_old_boards_stand(root):
    folder, public, notes = root / "league", root / "league/public", root / "notes.md"
    notes.write_text("A strategy.\n")
    old = {name: league.board(public, season=name).rows for name in ("spring", "held", "contest")}
    autumn = {"season": "autumn"}

    opened = league.open_season(folder, later_season("autumn", 18, rules=2, reveal={"seal": "operator"}))
    assert any("must upgrade" in each for each in opened.warnings)
    league.commit_strategy(folder, notes, key=root / "bo.key", **autumn)
    league.commit_decision(folder, {"AAA": 1.0000001}, key=root / "bo.key", at=before(18), **autumn)
    league.rule(folder, admit="di", reason="Her parcel was late.", at=before(19), **autumn)
    league.commit_strategy(folder, notes, key=root / "di.key", **autumn)
    league.commit_decision(folder, {"BBB": -0.5}, key=root / "di.key", **autumn)
    league.reveal_data(folder, root / "prices.csv", at=after(19), **autumn)
    league.tick(folder)
    league.publish(folder, at=after(19) + timedelta(days=14), **autumn)

    board = league.board(public, **autumn)
    assert (board.final, {row.entry for row in board.rows}) == (True, {"bo", "di"})
    assert all(row.position and "skill" in {gate.name for gate in row.gates} for row in board.rows)
    assert league.status(public, **autumn).seasons[0].settled
    kept = {"receipt": root / "receipts", "since": root / "early.checkpoint"}
    report = league.verify(public, league_id=identity(1)["league_id"], **kept)
    assert {report.checks[check] for check in ("log", "rules", "boards", "history", "site")} == {"pass"}
    assert {name: league.board(public, season=name).rows for name in old} == old
    assert files_of(GOLDEN / "league/public/blobs").items() <= files_of(public / "blobs").items()


@pytest.mark.parametrize(
    "file",
    [
        season_file(costs={"fee_bps": 2}),
        later_season("dropped", 14),
        later_season("summer", 16, reveal={"seal": "operator"}),
    ],
    ids=lambda file: file["name"],
)
def test_a_file_without_the_version_gives_the_bytes_that_the_first_release_signed(file):
    assert read_season(file).encode() in files_of(GOLDEN / "league/public/blobs").values()


def test_its_state_has_the_bytes_that_the_first_releases_clients_read(root):
    def stored(folder):
        with closing(sqlite3.connect(folder / "log.sqlite")) as store:
            return dict(store.execute("SELECT key, value FROM state WHERE key != ?", [b"version"]))

    league.restore(root / "league/public", root / "league/private", root / "replayed")
    assert len(stored(root / "league")) > 50
    assert stored(root / "replayed") == stored(root / "league")
    with read_league(root / "replayed") as snapshot:
        assert snapshot.state.league.version == 1
