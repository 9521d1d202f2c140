import re

import league
from cli.help import commands
from tests.docs.guides import blocks
from tests.docs.reference import root
from tests.outside import ROOT

PAGE = "docs/python.md"


def test_the_page_runs_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(PAGE):
        exec(block.text, names)
    assert names["report"].checks["history"] == "pass"


def test_the_page_names_every_export_that_is_no_command():
    called = {re.sub("[ -]", "_", name) for name, _ in commands(root())}
    quoted = " ".join(re.findall(r"`([^`\n]+)`", (ROOT / PAGE).read_text("utf-8")))
    assert set(league.__all__) - called - set(re.findall(r"\w+", quoted)) == set()
