import re

import league
from cli.help import commands
from tests.docs.guides import blocks, check_shown
from tests.docs.reference import root
from tests.outside import ROOT

PAGE = "docs/python.md"


def test_the_page_runs_and_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(PAGE):
        if block.language == "text":
            check_shown(block.text, capsys.readouterr().out)
        else:
            exec(block.text, names)
    assert names["report"].checks["history"] == "pass"


def test_the_page_names_every_export_that_is_no_command():
    called = {re.sub("[ -]", "_", name) for name, _ in commands(root())}
    quoted = " ".join(re.findall(r"`([^`\n]+)`", (ROOT / PAGE).read_text("utf-8")))
    assert set(league.__all__) - called - set(re.findall(r"\w+", quoted)) == set()
