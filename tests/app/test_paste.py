"""Two columns, as people paste them."""

import pytest

from league.config.season import read_season
from tests.world import season_file

RULES = read_season(season_file(assets=["AAA", "B B", "CASH.TO"], aliases={"Old": "AAA"})).encode()
QUARTER_AND_EIGHTH = [25 * 10**10, -125 * 10**9, 0]


@pytest.mark.parametrize(
    "text",
    [
        "AAA\t0.25\nB B\t-0.125",
        "0.25\tAAA\n-0.125\tB B",
        "\ufeffasset\tweight\r\nAAA\t25%\r\n\t\r\nB B\t-12.5 %\r\n",
        "aaa;0,25\nbb;\N{MINUS SIGN}0,125",
        '"Old","25"\n"B B","(12.5)"',
        "Symbol\tPosition\nAAA\t0.25\nB B\t-0.125",
        "AAA 25%\nB B -12,5\N{NO-BREAK SPACE}%",
        "# Mine\nAAA,+2.5e-1\nB B,-.125\nCASH.TO,",
        "My portfolio\nTicker\tWeight (%)\nAAA\t25\nB B\t-12.5\nCash\t87.5\nTotal\t100",
    ],
)
def test_each_spelling_gives_the_same_weights(peer, text):
    assert peer([["paste", RULES, text]]) == [QUARTER_AND_EIGHTH]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("AAA\t2\nB B\t1", "could be percents or fractions"),
        ("AAA\t25%\nB B\t0.5", "could be percents or fractions"),
        ("asset\t%\nAAA\t0.5", "could be percents or fractions"),
        ("Symbol\tPosition\nAAA\t20\nB B\t80", "under “Position” may count shares"),
        ("Symbol,Qty.\nAAA,1", "may count shares"),
        ("Symbol;Market Value ($)\nAAA;8000", "may count shares or money"),
        ("Symbol,Position,Mark Price,Percent of NAV\nAAA,20,400,80", "There are 4 columns"),
        ("AAA\t0.5\nZZZ\t0.1", "Line 2: “ZZZ” is not an asset"),
        ("ZZZ\t0.1\nAAA\t0.5", "Line 1: “ZZZ” is not an asset"),
        ("AAA\t0.5\nOld\t0.1", "Line 2: AAA is given twice"),
        ("AAA\t#N/A", "Line 1: “#N/A” is not a number"),
        ("AAA\t1,000", "is not a number"),
        ("AAA\t1e999999", "is not a number"),
        ("AAA,0,5", "There are 3 columns"),
        ("AAA\t\t0.5\nB B\t0.1\t", "There are 3 columns"),
        ("AAA\nB B", "There is no weight here"),
        ("\t0.25\nAAA\t0.5", "is not an asset"),
        ("", "No asset of this season"),
        ("x" * 1_000_001, "too long"),
    ],
    ids=lambda each: each[:20],
)
def test_what_is_unclear_is_refused_with_its_cause(peer, text, cause):
    assert cause in peer([["paste", RULES, text]])[0]


def test_she_says_which_units_and_thirds_are_cut_toward_zero(peer):
    calls = [["paste", RULES, "AAA\t2", units] for units in ("percent", "fraction")]
    thirds = ["paste", RULES, "AAA\t0.6666666666666666\nB B\t-0.33333333333333337"]
    assert peer([*calls, thirds]) == [
        [2 * 10**10, 0, 0],
        [2 * 10**12, 0, 0],
        [666666666666, -333333333333, 0],
    ]
