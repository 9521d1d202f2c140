import shlex

import numpy as np
import pandas as pd

from cli.main import main
from tests.docs.guides import blocks


def examples(language):
    found = [block.text for block in blocks("docs/research.md") if block.language == language]
    assert found
    return found


def test_the_python_example_finds_no_skill_in_noise(capsys):
    for text in examples("python"):
        exec(text, {})
    printed = capsys.readouterr().out
    assert printed.startswith("NO_GO")
    assert printed.endswith("ineligible\n")


def test_the_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    days = pd.bdate_range("2024-01-01", periods=100, name="date")
    field = pd.DataFrame(np.random.default_rng(0).normal(0, 0.01, (100, 3)), days, ["carry", "trend", "SPY"])
    field.to_csv("field.csv")
    trades = {"entry_time": days[:-1], "exit_time": days[1:], "return": field.carry.to_numpy()[1:]}
    pd.DataFrame(trades).to_csv("trades.csv", index=False)
    for line in "".join(examples("sh")).splitlines():
        assert main(shlex.split(line)[1:]) == 0
