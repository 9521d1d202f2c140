"""docs/limits.md gives every limit, as the code has it."""

import re
from dataclasses import asdict
from pkgutil import resolve_name

import pytest

from league.server.limits import Limits
from tests.outside import ROOT

PAGE = (ROOT / "docs/limits.md").read_text("utf-8")
ROWS = re.findall(r"^\|[^|]+\| ([\d,.]+) ?(\w*) \| `([\w.]+)` \|$", PAGE, re.M)
UNITS = {"": 1, "bytes": 1, "s": 1, "KiB": 2**10, "MiB": 2**20}
NO_LIMITS = {"BARS_TO_REFILL", "MINUTE", "MOST_NOTES"}


@pytest.mark.parametrize(("number", "unit", "name"), ROWS, ids=[name for *_, name in ROWS])
def test_a_number_on_the_page_is_the_codes(number, unit, name):
    assert float(number.replace(",", "")) * UNITS[unit] == resolve_name(name)


def test_no_row_escapes_the_check():
    assert len(ROWS) == len(re.findall(r"^\| (?!Of \|)", PAGE, re.M))


def test_no_limit_is_left_off_the_page():
    files = [*ROOT.glob("ledger/**/limits.py"), *ROOT.glob("league/**/limits.py")]
    wanted = {
        ".".join([*file.relative_to(ROOT).with_suffix("").parts, name])
        for file in files
        for name in set(re.findall(r"^([A-Z][A-Z_]+) = ", file.read_text("utf-8"), re.M)) - NO_LIMITS
    }
    wanted |= {f"league.server.limits.Limits.{key}" for key in asdict(Limits()) if key != "proxies"}
    assert len(files) >= 5
    assert wanted - {name for *_, name in ROWS} == set()
