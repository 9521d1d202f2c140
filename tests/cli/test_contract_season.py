"""The season in the design's `commands.md`, exactly as it is written there."""

import json
import re
import shutil

import pytest

from tests.docs.guides import Guide, blocks


def test_the_season_runs_as_written(shared, tmp_path):
    page = shared / "design/commands.md"
    script, season = (
        next(each.text for each in blocks(page) if each.language == kind) for kind in ("sh", "toml")
    )
    (tmp_path / "season.toml").write_text(season)
    (tmp_path / "notes.md").write_text("Hold what pays the most interest.\n")
    (tmp_path / "weights.csv").write_text("asset,weight\nUSD,0.5\nSTG,-0.25\n")
    shutil.copy(shared / "prices/ecb-2015-2024.csv", tmp_path / "prices.csv")
    guide, (first, rest) = Guide(page, tmp_path), script.split("\n", 1)

    league_id = re.search("[0-9a-f]{64}", guide.shell(first))[0]
    printed = guide.shell(rest.replace("LEAGUE_ID", league_id))
    assert "Unconfirmed: example.org/fx" in printed
    assert re.search(r"1 +ada-carry +provisional", printed)

    report = json.loads(guide.shell(f"league verify fx/public --id {league_id} --json"))
    expected = {
        "ok": True,
        "league_id": league_id,
        "size": 8,
        "signatures": 7,
        "rehearsal": True,
        "failure": None,
    }
    assert report.items() >= expected.items()
    checks = {"log": "pass", "identity": "pinned", "rules": "pass", "boards": "pass"}
    assert (
        report["checks"].items()
        >= (checks | {"history": "unchecked", "timing": "operator", "prices": "unchecked"}).items()
    )

    board = json.loads(guide.shell("league board fx/public --json"))
    (row,) = board["rows"]
    assert board.items() >= {"season": "fx-2024", "final": False, "through_round": 1}.items()
    assert row.items() >= {"position": 1, "eligible": False, "provenance": "sealed", "trials": 1}.items()
    assert row["figures"].keys() >= {"total_return", "sharpe", "psr", "dsr", "max_drawdown", "e_value"}
    assert all(gate.keys() >= {"name", "status", "value", "threshold", "reason"} for gate in row["gates"])
    # The ECB's rates of 5 and 12 January 2024, less 2 bp on the 0.75 that was traded.
    earned = 0.5 * (1.0942 / 1.0921 - 1) - 0.25 * (0.8595 / 0.8621 - 1) - 0.75 * 2e-4
    assert row["figures"]["total_return"] == pytest.approx(earned, abs=1e-6)
