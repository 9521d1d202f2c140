"""The sample files, and what the tests of the readers share."""

import re

import pytest

from league.errors import BadInput
from league.tables.time_column import time_texts
from tests.outside import ROOT

FILES = ROOT / "fixtures" / "files"
DATES = ["2025-03-10", "2025-03-11", "2025-03-12", "2025-03-13", "2025-03-14", "2025-03-17"]
AAA = [1101.2, 1098.75, 1110.0, 1123.45, 1119.9, 1130.05]
BBB = [0.8421, 0.8433, 0.8399, 0.8408, 0.8415, 0.845]


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def times(table):
    return time_texts(table.times, table.clock)


def by_name(names, values):
    return {
        name: [None if value != value else value for value in column]
        for name, column in zip(names, values.T.tolist(), strict=True)
    }


def closes(table):
    return by_name(table.assets, table.close)


def refusal(*parts):
    """Expects one line that has these parts, in this order."""
    return pytest.raises(BadInput, match=r"\A.*" + ".*".join(map(re.escape, parts)) + r".*\Z")
