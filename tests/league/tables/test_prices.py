import csv
import io
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from league.errors import BadInput
from league.tables.prices import read_prices
from league.tables.types import Reading
from tests.league.tables.samples import AAA, BBB, DATES, FILES, closes, refusal, saved, times
from tests.outside import ECB_PRICES, reference_data

FRAME = pd.DataFrame({"AAA": AAA, "BBB": BBB}, index=pd.to_datetime(DATES))
BOTH = {"AAA": AAA, "BBB": BBB}
ROWS = "2025-03-13,1.5,2\n2025-03-14,2.5,3\n"
TWO_DAYS = {"AAA": [1.5, 2.5], "BBB": [2, 3]}


@pytest.mark.parametrize("path", sorted((FILES / "prices").iterdir()), ids=lambda path: path.name)
def test_every_sample_reads_as_the_clean_one(path):
    is_one = path.name.startswith("one-")
    table = read_prices(f"AAA={path}" if is_one else path)
    assert closes(table) == ({"AAA": AAA} if is_one else BOTH)
    assert table.assets == (("AAA",) if is_one else ("AAA", "BBB"))
    assert (times(table), table.clock, table.doubts) == (DATES, "date", ())


@pytest.mark.parametrize(
    "text",
    [
        "Prices, daily\nExported,2025-03-20\nRows,2\n\ndate,AAA,BBB\n" + ROWS,
        "date,AAA,BBB\n,USD,USD\n" + ROWS + "\nTotal,4,5\nSource: a vendor, 2025\n",
        ",Shares,\ndate,AAA,BBB\n" + ROWS,
        "# made by hand\ndate,AAA,BBB\n# 2025-03-12,9,9\n" + ROWS + "# 2025-03-15,9,9\n",
        "date,AAA,BBB\n2025-03-13,1.5,2\ndate,AAA,BBB\n2025-03-13,1.5,2\n,,\n2025-03-14,2.5,3",
        '"AAA","BBB"\n' + ROWS,
        "date,AAA,BBB,note\n2025-03-13,1.5,2,a; b\n2025-03-14,2.5,3\n",
        ",date,AAA,BBB\n0,2025-03-13,1.5,2\n1,2025-03-14,2.5,3",
        "BBB,AAA,day\n2,1.5,13 Mar 2025\n3,2.5,14 Mar 2025",
        "Date,AAA,BBB\n45729,1.5,2\n45730,2.5,3\nTotal,4,5",
        "| date | AAA | BBB |\n|:--|---|---|\n| 2025-03-13 | 1.5 | 2 |\n| 2025-03-14 | 2.5 | 3 |",
        "date        AAA  BBB\n2025-03-13  1.5    2\n2025-03-14  2.5    3",
        "date,AAA.Close,AAA.Volume,Close_BBB\n2025-03-13,1.5,7,2\n2025-03-14,2.5,7,3",
        ",AAA,,BBB,\nDate,Open,Close,Open,Close\n2025-03-13,9,1.5,9,2\n2025-03-14,9,2.5,9,3",
        "Price,Close,Close\nTicker,AAA,BBB\nDate,,\n\n" + ROWS,
        "Titel;Tag;Stand\nAAA;13.03.25;1,5\nBBB;13.03.25;2\naaa ;14.03.25;2,5\nBBB;14.03.25;3",
        "AAA,2025-03-13,1.5\nAAA,2025-03-14,2.5\nBBB,2025-03-13,2\nBBB,2025-03-14,3",
        '{"AAA": {"2025-03-13": 1.5, "2025-03-14": 2.5}, "BBB": {"2025-03-14": 3, "2025-03-13": 2}}',
        '{"date": "2025-03-13", "AAA": 1.5, "BBB": 2}\n{"date": "2025-03-14", "AAA": 2.5, "BBB": 3}',
    ],
)
def test_ordinary_layouts_read_alike(tmp_path, text):
    table = read_prices(saved(tmp_path, text))
    assert (closes(table), times(table)) == (TWO_DAYS, DATES[3:5])


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("", ["empty"]),
        ("date,AAA\n", ["line 1", "no row"]),
        ("<!DOCTYPE html><html>", ["web page"]),
        ("PAR1....", ["Parquet"]),
        ("date,AAA,BBB\n2025-O3-12,1,2\n" + ROWS, ["line 2", "2025-O3-12", "not a date"]),
        ("date,AAA,BBB\n,1,2\n" + ROWS, ["line 2", "no date"]),
        ("date,AAA,BBB\n" + ROWS + ",1,2", ["line 4", "no date"]),
        ("date,AAA,BBB\n2025-03-12,x,y\n" + ROWS, ["line 2", '"x"']),
        ("date,AAA,BBB\n" + ROWS + "2025-03-17,1", ["line 4", "ends after 2 of 3"]),
        ("date,AAA,BBB\n" + ROWS + "2025-03-17,1,101.2,3", ["line 4", "4 cells"]),
        ("date,AAA,BBB\n" + ROWS + "Second part\n" + ROWS, ["line 4", "not a row"]),
        ('date,AAA,note\n2025-03-12,1,"5 inch\n' + ROWS, ["line 2", "quote"]),
        ("date,AAA,AAA\n" + ROWS, ["two prices"]),
        ("date,AAA,\n" + ROWS, ["column 3", "no name"]),
        (ROWS, ["no header"]),
        ("date,open,high,low\n2025-03-13,1,2,1", ["closing price"]),
        ("asset,2025-03-13,2025-03-14\nAAA,1,2\nBBB,3,4", ["dates"]),
        ("date,AAA\n2025-03-13,1e999", ["line 2", "not finite"]),
        ("date,AAA\n2025-03-13,1.5\n2025-03-14,1_0", ["line 3", "not a number"]),
        ("date,AAA\n2025-03-13,1.5%", ["percent"]),
        ("date,AAA\n2025-03-13,$1\n2025-03-14,€1", ["line 3", "currency"]),
        ("date;AAA\n2025-03-13;1,5\n2025-03-14;2.5", ["line 3", "--decimal"]),
        ('date,AAA\n2025-03-13,"1,101.5"\n2025-03-14,"2,5"', ["line 3", "--decimal"]),
        ("date,AAA\n13/03/2025,1\n03/14/2025,2", ["line 3", "day first"]),
        ("date\tAAA\n13.03.2025\t999\n14.03.2025\t1.001", ["line 3", "--decimal"]),
        ("date,AAA\n25-03-13,1\n25-03-14,2", ["may start with its year"]),
        ("date,AAA\n2025-03-13,N/A", ["every price is missing"]),
    ],
)
def test_a_slip_is_refused_and_never_skipped(tmp_path, text, parts):
    with refusal("table.csv", *parts):
        read_prices(saved(tmp_path, text))


@pytest.mark.parametrize("cell", ["1.234", "1,234"])
def test_a_lone_mark_before_three_digits_needs_the_flag(tmp_path, cell):
    path = saved(tmp_path, f"date;AAA\n2025-03-13;{cell}")
    with refusal("line 2", "--decimal"):
        read_prices(path)
    found = [read_prices(path, Reading(decimal=mark)).close[0, 0] for mark in ("point", "comma")]
    assert found == ([1.234, 1234] if "." in cell else [1234, 1.234])


@pytest.mark.parametrize("gap", ["", ".", "N/A", "null", "NaN", "#N/A", " - "])
def test_gaps_are_never_zero(tmp_path, gap):
    path = saved(tmp_path, f"observation_date,DEXUSEU\n2025-03-12,{gap}\n2025-03-13,1.08\n2025-03-14,{gap}")
    assert closes(read_prices(path)) == {"DEXUSEU": [None, 1.08, None]}
    assert times(read_prices(path, assets=["DEXUSEU"])) == ["2025-03-13"]


@pytest.mark.parametrize("names", ["LOW,OPEN", "7203,6758", "C,NAV", "DAY,T", "NA,ID"])
def test_tickers_that_look_like_something_else(tmp_path, names):
    assert read_prices(saved(tmp_path, f"date,{names}\n{ROWS}")).assets == tuple(names.split(","))


def test_an_adjusted_close_wins_and_scales_the_bar():
    table = read_prices(FILES / "prices" / "one-yahoo-adjusted.csv")
    assert table.columns["open"][0, 0] == pytest.approx(1109.2 * 1101.2 / 1111.2)
    assert table.columns["volume"][0, 0] == 1_200_300


def test_assets_choose_the_columns_and_other_cells_do_not_matter(tmp_path):
    wide = saved(tmp_path, "date,junk,fb (USD), aaa\n2025-03-12,x,,\n2025-03-13,1O,2,1.5\n")
    long = saved(
        tmp_path, "date,symbol,close\n2025-03-12,junk,x\n2025-03-13,FB,2\n2025-03-13,AAA,1.5", "l.csv"
    )
    for path in (wide, long):
        table = read_prices(path, assets=["AAA", "ZZZ", "META"], aliases={"FB": "META"})
        assert list(closes(table).items()) == [("AAA", [1.5]), ("ZZZ", [None]), ("META", [2])]
    assert table.where(0, 2).endswith("l.csv line 3")
    with refusal("none of the assets", "NAME=FILE"):
        read_prices(wide, assets=["ZZZ"])


def test_files_join_by_time_and_may_overlap_only_in_agreement(tmp_path):
    first = saved(tmp_path, "date,close\n2025-03-12,1\n2025-03-13,2", "AAA Historical Data (1).csv")
    later = saved(tmp_path, "date,close\n2025-03-13,2\n2025-03-14,3", "a=b.csv")
    table = read_prices([first, f"AAA={later}", f"GC=F={later}"])
    assert closes(table) == {"AAA": [1, 2, 3], "GC=F": [None, 2, 3]}
    assert table.where(2, 0).endswith("a=b.csv line 3")
    with refusal("two prices for 2025-03-13", "line 3"):
        read_prices([first, {"AAA": {"2025-03-13": 2.5}}])
    with refusal("dates"):
        read_prices([first, {"BBB": {"2025-03-13T10:00Z": 1}}])


@pytest.mark.parametrize(
    "source",
    [
        FRAME,
        FRAME.tz_localize("Asia/Tokyo"),
        FRAME.reset_index(),
        FRAME.astype("Float64"),
        FRAME.rename_axis(columns="ticker").stack().rename("close").reset_index(),
        FRAME.rename_axis(columns="ticker").stack(),
        pd.concat({"Close": FRAME, "Open": FRAME + 1}, axis=1),
        pd.concat({"Close": FRAME}, axis=1),
        FRAME.to_dict(),
        {name: FRAME[name] for name in FRAME},
        [FRAME["AAA"], FRAME["BBB"]],
        {"date": [date.fromisoformat(day) for day in DATES], **BOTH},
        read_prices(FILES / "prices" / "long.csv"),
    ],
    ids=lambda source: type(source).__name__,
)
def test_objects_read_as_files_do(source):
    table = read_prices(source)
    assert (closes(table), times(table)) == (BOTH, DATES)


def test_what_pandas_writes(tmp_path):
    FRAME.to_csv(tmp_path / "p.csv.gz")
    FRAME.to_json(tmp_path / "p.json", date_format="iso")
    pd.concat({"Close": FRAME, "Open": FRAME + 1}, axis=1).to_excel(tmp_path / "p.xlsx")
    for path in tmp_path.iterdir():
        table = read_prices(path)
        assert (closes(table), times(table)) == (BOTH, DATES)


def test_a_typed_number_is_never_read_as_thousands(tmp_path):
    book, path, comma = openpyxl.Workbook(), tmp_path / "book.xlsx", Reading(decimal="comma")
    for row in (["Date", "AAA"], [DATES[0], 1.234], [DATES[1], "1,5"]):
        book.active.append(row)
    book.save(path)
    assert closes(read_prices(path, comma)) == {"AAA": [1.234, 1.5]}
    with refusal("row 3", "--decimal comma"):
        read_prices(path)
    (path := tmp_path / "p.json").write_text(f'[{{"date": "{DATES[0]}", "AAA": 1.234}}]')
    assert closes(read_prices(path)) == {"AAA": [1.234]}
    with refusal("--decimal point"):
        read_prices(path, comma)


def test_a_workbook_names_its_rows_and_sheets(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active["A1"] = "Read the next sheet"
    sheet = book.create_sheet("Prices")
    sheet["B3"], sheet["C3"], sheet["B4"], sheet["C4"] = "Date", 7203, datetime.fromisoformat(DATES[0]), 1.234
    book.save(path)
    table = read_prices(path)
    assert (closes(table), table.where(0, 0)) == ({"7203": [1.234]}, f"{path} row 4")
    book.copy_worksheet(sheet)["C4"] = 2
    book.save(path)
    with refusal("Prices, Prices Copy", "--sheet"):
        read_prices(path)
    assert closes(read_prices(path, Reading(sheet="prices copy"))) == {"7203": [2]}
    with refusal('Did you mean "Prices"'):
        read_prices(path, Reading(sheet="Price"))
    sheet["ZZ90000"] = "stray"
    book.save(path)
    with refusal("stray cells"):
        read_prices(path)


@given(
    st.lists(st.floats(1e-4, 1e7).map(lambda price: round(price, 4)), min_size=1, max_size=12),
    st.sampled_from(",;\t|"),
    st.sampled_from([",.", ".,", " ,"]),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y", "%Y%m%d"]),
    st.booleans(),
)
def test_any_dialect_reads_back(tmp_path_factory, prices, separator, marks, form, newest_first):
    rows = [
        (date(2025, 3, 13 + day).strftime(form), f"{price:,.4f}".translate(str.maketrans(",.", marks)))
        for day, price in enumerate(prices)
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("Date", "AAA"), *rows[:: -1 if newest_first else 1]])
    table = read_prices(saved(tmp_path_factory.mktemp("dialect"), text.getvalue()))
    assert (closes(table), times(table)[0]) == ({"AAA": prices}, "2025-03-13")


def test_a_damaged_file_is_read_or_refused_and_never_crashes(tmp_path):
    random, outcomes = np.random.default_rng(0), set()
    for path in sorted((FILES / "prices").iterdir()):
        for _ in range(20):
            data = bytearray(path.read_bytes())
            for at in random.integers(len(data), size=3):
                data[at] = random.choice(list(b',;"\n .-:e#0\xff'))
            try:
                outcomes.add(read_prices(saved(tmp_path, bytes(data))).close.ndim)
            except BadInput as error:
                outcomes.add(len(str(error).splitlines()))
    assert outcomes == {1, 2}


@pytest.mark.parametrize("name", [ECB_PRICES.name, "ecb-full-history.zip", "eia-wti.csv"])
def test_real_histories_agree_with_pandas(name):
    path = ECB_PRICES if name == ECB_PRICES.name else reference_data() / "prices" / name
    frame = pd.read_csv(path, index_col=0).sort_index()
    table = read_prices(path)
    assert times(table) == list(frame.index)
    np.testing.assert_array_equal(table.close, frame.loc[:, ~frame.columns.str.startswith("Unnamed")])


def test_m6_prices_agree_with_pandas(shared):
    long = pd.read_csv(shared / "m6" / "prices.csv")
    frame = long.pivot(index="date", columns="symbol", values="price")
    np.testing.assert_array_equal(read_prices(shared / "m6" / "prices.csv", assets=list(frame)).close, frame)
