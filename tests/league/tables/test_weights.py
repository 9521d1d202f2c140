import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from league.tables.types import Reading
from league.tables.weights import read_weights
from tests.league.tables.samples import FILES, refusal, saved

EXPECTED = {"AAA": Decimal("0.6"), "BBB": Decimal("-0.25")}
SERIES = pd.Series({"AAA": 0.6, "BBB": -0.25})


def weights(source, **flags):
    return {holding.asset.upper(): holding.weight for holding in read_weights(source, Reading(**flags))}


@pytest.mark.parametrize("path", sorted((FILES / "weights").iterdir()), ids=lambda path: path.name)
def test_every_sample_reads_alike(path):
    assert weights(path) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "My portfolio\nRound,3\n\nTicker,Name,Weight\nAAA,Alpha,0.6\nBBB,Beta,-0.25\nTotal,,0.35",
        "Symbol,Weight (%)\nAAA,60\nBBB,-25\nSource: my model",
        "weight,asset\n0.6,AAA\n# CCC,0.1\n-0.25,BBB",
        "date,asset,weight\n2025-03-13,AAA,0.6\n2025-03-13,BBB,-0.25",
        "date,AAA,BBB\n2025-03-13,60%,-25%",
        ",0\nAAA,0.6\nBBB,-0.25",
        ",AAA,BBB\n0,0.6,-0.25",
        ",asset,weight\n0,AAA,0.6\n1,BBB,-0.25",
        "asset,AAA,BBB\nweight,0.6,-0.25",
        "AAA 0.6\nBBB -0.25",
        "AAA: 0.6\nBBB: -0.25",
        "AAA=0.6\nBBB=-0.25",
        '[{"symbol": "AAA", "weight": 0.6}, {"symbol": "BBB", "weight": "-0.25"}]',
        '{"weights": {"AAA": 0.6, "BBB": -0.25}}',
    ],
)
def test_ordinary_layouts_read_alike(tmp_path, text):
    assert weights(saved(tmp_path, text)) == EXPECTED


@pytest.mark.parametrize(
    "source",
    [
        {"AAA": 0.6, "BBB": "-0.25"},
        {"AAA": np.float32(0.6), "BBB": np.float64(-0.25)},
        {"AAA": {"weight": Decimal("0.6")}, "BBB": -0.25},
        SERIES,
        SERIES.astype("float32"),
        SERIES.to_frame("weight"),
        SERIES.rename_axis("asset").reset_index(name="weight"),
    ],
    ids=lambda source: type(source).__name__,
)
def test_objects_give_their_shortest_decimals(source):
    assert weights(source) == EXPECTED


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("asset,weight\nAAA,0.6\naaa ,0.1", ["line 3", "twice", "line 2"]),
        ('{"AAA": 0.6, "AAA": 0.1}', ["twice"]),
        ("asset,weight\nAAA,abc\nBBB,0.2", ["line 2", '"abc"']),
        ("asset,weight\nAAA,\nBBB,0.2", ["line 2", "empty"]),
        ("asset,weight\nAAA,0.2\nBBB", ["line 3"]),
        ("asset,weight\nAAA,0.2\nBBB: 0.3", ["line 3"]),
        ("AAA,half", ["line 1", "as numbers"]),
        ("asset,weight\nAAA,half", ['line 2: "half"']),
        ("BBB,0.2\nAAA,half", ['line 2: "half"']),
        ("AAA,half\nBBB,0.2", ['line 1: "half" is not a number', '"BBB" on line 2']),
        ("AAA,half\nBBB,0.2\nCCC,0.1", ['line 1: "half" is not a number', "a header"]),
        ("AAA,BBB\n0.2,half", ['line 2: "half"']),
        ("AAA,O.6\nBBB,0.2\nCCC,0.1", ["line 1"]),
        ("AAA,0.6\nasset,weight\nBBB,0.2", ["line 2"]),
        ("asset,weight\nAAA,0.6\n\nasset,share\nBBB,0.2", ["line 4"]),
        ("asset,weight\nUSD,-\nEUR,0.5", ["line 2"]),
        ("date,asset,weight\n2025-03-13,AAA,0.5\n2025-03-14,BBB,0.5", ["line 3", "one round"]),
        ("asset,weight\nAAA,0,6", ["line 2", "3 cells"]),
        ("AAA,0,6\nBBB,-0,25", ["line 1", "decimal points"]),
        ("asset,weight\n,0.6", ["line 2", "no asset"]),
        ("asset,weight\nAAA,60\nBBB,40", ["line 2", "--units"]),
        ("asset,weight\nAAA,60%\nBBB,0.25", ["line 3", "--units"]),
        ("asset,weight %\nAAA,0.6", ["--units"]),
        ("asset,weight\nAAA,$600", ["money"]),
        ("asset,shares\nAAA,1\nBBB,2", ["line 1", '"weight"']),
        ("asset,side,weight\nAAA,short,0.6", ["line 2", "negative"]),
        ("asset,weight,target weight\nAAA,0.1,0.2", ['--column "target weight"']),
        ("ID,Rank1,Rank2,Decision\nAAA,0.5,0.5,0.1", ["Rank5"]),
        ("AAA,BBB\n0.1,0.2\n0.3,0.4", ["line 3", "one row"]),
        ('{"AAA": true}', ["not a number"]),
        ('{"AAA": NaN}', ["not a number"]),
        ('{"AAA": 0.6,}', ["line 1", "comma"]),
        ("[0.6, 0.4]", ["names no assets"]),
    ],
)
def test_a_slip_is_refused_and_never_skipped(tmp_path, text, parts):
    with refusal("table.csv", *parts):
        read_weights(saved(tmp_path, text))


def test_the_flag_settles_percent_or_fraction():
    assert weights({"AAA": 60, "BBB": "-25%"}, units="percent") == EXPECTED
    assert weights({"AAA": 4}, units="fraction") == {"AAA": 4}


def test_tickers_that_look_like_a_header(tmp_path):
    assert list(weights(saved(tmp_path, "W,ID\n0.5,0.5"))) == ["W", "ID"]


def test_a_row_called_total_stays_unless_it_is_one(tmp_path):
    assert "TOTAL" in weights(saved(tmp_path, "AAA,0.6\nBBB,0.2\nTOTAL,0.1"))


def test_decimals_are_exact(tmp_path):
    digits = "1234567890" * 4
    assert sum(weights({f"A{number}": 0.0025 for number in range(100)}).values()) == Decimal("0.25")
    assert weights(saved(tmp_path, f"AAA,0.{digits}%")) == {"AAA": Decimal(f"0.00{digits}")}
    assert weights(saved(tmp_path, f'{{"AAA": 0.{digits}}}')) == {"AAA": Decimal(f"0.{digits}")}


def test_a_mapping_may_have_forecasts():
    (holding,) = read_weights({"AAA": {"weight": 0, "forecast": np.array([0.1, 0.2, 0.4, 0.2, 0.1])}})
    assert holding.forecast == tuple(map(Decimal, ["0.1", "0.2", "0.4", "0.2", "0.1"]))
    with refusal('["AAA"]', "5 probabilities"):
        read_weights({"AAA": {"weight": 0, "forecast": [1]}})


def test_m6_submissions_agree_with_pandas(shared):
    paths = sorted((shared / "m6" / "submissions").glob("*/*.csv"))
    assert len(paths) == 13
    for path in paths:
        rows = pd.read_csv(path, sep="[,;]", engine="python", dtype=str).itertuples(index=False)
        expected = [(asset, *map(Decimal, numbers)) for asset, *numbers in rows]
        assert [(each.asset, *each.forecast, each.weight) for each in read_weights(path)] == expected


def test_reading_weights_does_not_import_numpy():
    code = (
        "import sys, league.tables.weights as w; w.read_weights(sys.argv[1]); print('numpy' in sys.modules)"
    )
    command = [sys.executable, "-c", code, FILES / "weights" / "percent.csv"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == "False"
