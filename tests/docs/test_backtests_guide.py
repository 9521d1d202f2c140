"""docs/backtests.md, as it is written."""

from itertools import pairwise

import league
from tests.docs.guides import Guide, blocks, check_shown
from tests.league.runner.kit import bubblewrap
from tests.outside import ROOT

PAGE = "docs/backtests.md"
EXAMPLES = [(code, shown) for code, shown in pairwise(blocks(PAGE)) if code.language == "python"]


def play(tmp_path, monkeypatch, capsys, examples):
    (tmp_path / "league").symlink_to(ROOT / "league")
    guide, names = Guide(PAGE, tmp_path), {"__name__": "__main__"}
    guide.follow("From a signal to a league entry")
    monkeypatch.chdir(tmp_path)
    for code, shown in examples:
        exec(code.text, names)
        check_shown(shown.text, capsys.readouterr().out)
    return guide


def test_a_pandas_signal_becomes_a_league_entry_in_under_30_lines(tmp_path, monkeypatch, capsys):
    guide = play(tmp_path, monkeypatch, capsys, EXAMPLES[:1])
    assert len(EXAMPLES[0][0].text.splitlines()) < 30
    assert league.verify("fx/public").ok
    assert "decision-committed" in [line.kind for line in league.log("fx")]
    guide.follow("A table of weights")
    assert not guide.unused


def test_the_notebook_examples_print_what_the_page_shows(tmp_path, monkeypatch, capsys):
    bubblewrap()
    assert len(EXAMPLES) > 1
    play(tmp_path, monkeypatch, capsys, EXAMPLES)
