"""docs/research.md, as it is written."""

from itertools import pairwise

import numpy as np
import pandas as pd
from arch.data import frenchdata, nasdaq

from tests.docs.guides import Guide, blocks, check_shown

PAGE = "docs/research.md"


def test_each_python_example_prints_what_the_page_shows(capsys):
    examples = [(code, shown) for code, shown in pairwise(blocks(PAGE)) if code.language == "python"]
    assert examples
    names = {}
    for code, shown in examples:
        exec(code.text, names)
        check_shown(shown.text, capsys.readouterr().out)


def test_each_command_prints_what_the_page_shows(tmp_path):
    days = pd.bdate_range("2024-01-01", periods=100, name="date")
    field = pd.DataFrame(np.random.default_rng(0).normal(0, 0.01, (100, 3)), days, ["carry", "trend", "SPY"])
    field.to_csv(tmp_path / "field.csv")
    trades = {"entry_time": days[:-1], "exit_time": days[1:], "return": field.carry.to_numpy()[1:]}
    pd.DataFrame(trades).to_csv(tmp_path / "trades.csv", index=False)
    french, closes = frenchdata.load(), nasdaq.load()["Adj Close"].rename("nasdaq")
    french.rename_axis(None).to_csv(tmp_path / "french.csv", date_format="%Y%m")
    closes.resample("ME").last().pct_change().dropna().to_csv(tmp_path / "fund.csv")
    guide = Guide(PAGE, tmp_path)
    headings = ("Rank several tracks", "Judge one backtest", "Changed gates", "The cash rate")
    for heading in (*headings, "Alpha against factors", "Trades", "Diagnostics"):
        guide.follow(heading)
    assert not guide.unused
