"""What is loaded at run time, which import-linter cannot see through the lazy names of `league`."""

import subprocess
import sys

import league
from tests.outside import ROOT


def test_verifying_loads_no_store_key_file_shell_runner_or_lab():
    script = """
import sys, league
assert league.verify(sys.argv[1], season="held", entry="bo").ok
barred = ("league.runner", "league.lab", "league.store", "league.config.keys", "ledger.store", "sqlite")
assert not [name for name in sys.modules if name.startswith(barred)]
"""
    subprocess.run([sys.executable, "-c", script, ROOT / "fixtures/golden/1/league/public"], check=True)


def test_help_and_new_commitments_load_no_heavy_library(world):
    """An entry that goes straight into the operator's folder does, since its pages are written."""
    script = """
import sys
from cli.main import main
assert [main(line.split()) for line in sys.argv[1:]] == [0, 0, 0]
heavy = "numpy scipy jinja2 httpx rich cryptography dateutil sqlite_utils charset_normalizer loky ssl"
assert not (loaded := {*heavy.split(), "league.entrant.remote"} & {*sys.modules}), loaded
"""
    world.enter("ada")
    (world.root / "weights.csv").write_text("asset,weight\nAAA,0.5\n")
    commits = [
        "commit strategy league notes.md --key ada.key --entry second --out second.parcel",
        "commit decision league weights.csv --key ada.key --entry ada",
    ]
    subprocess.run([sys.executable, "-c", script, "--help", *commits], cwd=world.root, check=True)
    assert [line.kind for line in league.log(world.folder)][-2:] == [
        "strategy-committed",
        "decision-committed",
    ]
