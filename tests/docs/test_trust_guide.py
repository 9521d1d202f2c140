import json
import re
import subprocess
import sys
import time

import pytest

from tests.docs.guides import Guide
from tests.league.verifier.assurance.real import Real
from tests.outside import ROOT
from tests.world import write_prices


def test_the_page_confirms_a_record_as_written(tmp_path, monkeypatch):
    made = Real(tmp_path)
    made.folder = tmp_path / "fx"
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: made.now.timestamp())
        made.start().decide().finish()
    write_prices(tmp_path / "mine.csv", made.prices)
    guide = Guide("docs/trust.md", tmp_path)
    assert "Unconfirmed" in guide.follow("Start with the log alone")
    assert "Confirmed" in guide.follow("Confirm a track record", replace={"LEAGUE_ID": made.id})
    assert not guide.unused


def test_the_page_says_how_many_lines_a_verifier_trusts():
    script = """
import json, sys, league
assert league.verify(sys.argv[1]).ok
ours = (each for name, each in sys.modules.items() if name.split(".")[0] in ("league", "ledger", "scoring"))
print(json.dumps({each.__name__: len(open(each.__file__, "rb").readlines()) for each in ours}))
"""
    golden = ROOT / "fixtures/golden/1/league/public"
    lines = json.loads(subprocess.check_output([sys.executable, "-c", script, golden]))
    parts = ("", ("scoring", "league.protocol"), "ledger")
    counted = [sum(count for name, count in lines.items() if name.startswith(part)) for part in parts]
    section = (ROOT / "docs/trust.md").read_text("utf-8").partition("## The code that you trust")[2]
    said = [int(each.replace(",", "")) for each in re.findall(r"[Aa]bout (\d+,\d+)", section)]
    assert said == pytest.approx(counted, rel=0.05)
