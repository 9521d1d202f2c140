"""Prices and weights that could be read in two ways are read rightly, or refused with the choice named."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import league
from league.tables.prices import read_prices
from league.tables.types import Reading
from league.tables.weights import read_weights
from tests.league.tables.samples import AAA, BBB, DATES, FILES, closes, refusal, saved, times

MISREAD = FILES / "misread"
WEEKEND = ["2024-03-01", "2024-03-02", "2024-03-03", "2024-03-04"]
INSTANTS = [f"{day}T00:00:00Z" for day in WEEKEND]
BARS = "Date,Open,Close,Adj Close,VWAP\n2025-03-13,8,10,5,9\n2025-03-14,16,20,10,18"
QUOTES = "day,code,bid,ask\n2025-03-13,7203,1,2\n2025-03-13,6758,3,4"
WIDE = "date,AAA,BBB,CCC\n2025-03-13,1,2,3"


def read(folder, text, *column, **flags):
    return read_prices(saved(folder, text), Reading(column=column, **flags))


def daily(header, stamps):
    cells = ",1" * header.count(",")
    return "\n".join([header, *(f"{stamp}{cells}" for stamp in stamps)])


def weights(source, *column, **flags):
    return {each.asset: float(each.weight) for each in read_weights(source, Reading(column=column, **flags))}


def test_snapshots_are_instants_even_with_a_row_off_midnight():
    table = read_prices(MISREAD / "midnight-snapshots.csv")
    assert (times(table)[4], table.close[3:5, 0].tolist()) == ("2024-03-05T00:00:00Z", [100, 120])
    odd = read_prices(MISREAD / "midnight-odd-row.csv")
    assert times(odd)[3:5] == ["2024-03-04T23:29:55Z", "2024-03-05T00:00:00Z"]
    assert table.doubts == odd.doubts == ()


@pytest.mark.parametrize("stamps", [INSTANTS, [1709251200000 + 86_400_000 * day for day in range(4)]])
def test_midnights_of_a_market_that_never_rests_could_be_either(tmp_path, stamps):
    text = daily("time,BTC", stamps)
    assert "--stamps close for the instant" in read(tmp_path, text).doubts[0]
    with refusal("line 2", "--stamps close", "--stamps open"):
        read_prices(saved(tmp_path, text), strict=True)
    for flag, expected in (("open", WEEKEND), ("close", INSTANTS)):
        table = read_prices(saved(tmp_path, text), Reading(stamps=flag), strict=True)
        assert (times(table), table.doubts) == (expected, ())


@pytest.mark.parametrize(
    ("header", "days", "hour"),
    [
        ("time,BTC", WEEKEND, ""),
        ("time,BTC", WEEKEND, " 00:00:00"),
        ("time,BTC", WEEKEND, "T23:59:59.999Z"),
        ("time,close", WEEKEND, "T00:00Z"),
        ("time,open,price", WEEKEND, "T00:00Z"),
        ("time,SPY", DATES, " 00:00:00-04:00"),
    ],
)
def test_daily_bars_stay_dates(tmp_path, header, days, hour):
    table = read_prices(saved(tmp_path, daily(header, [day + hour for day in days])), strict=True)
    assert (times(table), table.doubts) == (days, ())


def test_the_flag_makes_instants_only_of_written_midnights(tmp_path):
    flags = {"stamps": "close", "timezone": "UTC"}
    assert times(read(tmp_path, daily("time,BTC", [f"{day} 00:00" for day in WEEKEND]), **flags)) == INSTANTS
    for hour in ("", "T24:00Z"):
        assert times(read(tmp_path, daily("time,BTC", [day + hour for day in WEEKEND]), **flags)) == WEEKEND
    assert times(read(tmp_path, daily("close_time,BTC", INSTANTS))) == INSTANTS
    assert "a day early" in read(tmp_path, daily("time,open,close", INSTANTS), stamps="close").doubts[0]


def test_a_row_off_midnight_names_the_flag_that_reads_it(tmp_path):
    text = daily("time,BTC", [*INSTANTS, "2024-03-04T09:00:00Z"])
    with refusal("line 6", "--stamps close"):
        read(tmp_path, text)
    assert times(read(tmp_path, text, stamps="close")) == [*INSTANTS, "2024-03-04T09:00:00Z"]


def test_daily_bars_that_were_converted_to_another_zone_ask_for_their_own():
    frame = pd.read_csv(FILES / "prices" / "one-yfinance-history.csv", index_col=0)
    frame.index = pd.to_datetime(frame.index, utc=True)
    assert "--timezone" in read_prices(frame).doubts[0]
    table = read_prices(frame, Reading(timezone="America/New_York"))
    assert (times(table), table.doubts) == (DATES, ())


def test_the_odd_row_takes_the_blame(tmp_path):
    with refusal("line 6", "its day is open"):
        read_prices(MISREAD / "last-row-has-a-time.csv")
    with refusal("line 4", "its day is open"):
        read(tmp_path, daily("date,AAA", [*DATES[:2], "2025-03-12 09:30"]))
    with refusal("line 4", "has an offset"):
        read(tmp_path, daily("date,AAA", ["2025-03-12 09:00", "2025-03-12 10:00", "2025-03-12 11:00Z"]))


def test_weekly_closes_on_mondays_are_doubted_until_the_flag_says():
    path = MISREAD / "weekly-closes-on-mondays.csv"
    assert "start of its week" in read_prices(path).doubts[0]
    for flag, first in (("close", "2023-01-02"), ("open", "2023-01-08")):
        table = read_prices(path, Reading(stamps=flag))
        assert (times(table)[0], table.doubts) == (first, ())


def test_fortnightly_bars_on_mondays_are_doubted_and_moved_as_weekly_ones_are():
    frame = pd.DataFrame({"AAA": [1, 2, 3]}, index=pd.to_datetime(["2023-01-02", "2023-01-16", "2023-01-30"]))
    assert "start of its fortnight" in read_prices(frame).doubts[0]
    assert times(read_prices(frame, Reading(stamps="open"))) == ["2023-01-15", "2023-01-29", "2023-02-12"]


@pytest.mark.parametrize(("starts", "ends"), [("MS", "ME"), ("BMS", "ME"), ("QS", "QE")])
def test_longer_bars_move_from_their_first_day_to_their_last(starts, ends):
    frame = pd.DataFrame({"AAA": range(1, 9)}, index=pd.date_range("2023-01-01", periods=8, freq=starts))
    last = pd.date_range("2023-01-01", periods=8, freq=ends)
    assert "--stamps open" in read_prices(frame).doubts[0]
    assert times(read_prices(frame, Reading(stamps="open"))) == list(last.strftime("%Y-%m-%d"))
    assert read_prices(frame.set_axis(last)).doubts == ()


@pytest.mark.parametrize(
    ("stamps", "days"),
    [([199001, 199002], ["1990-01-31", "1990-02-28"]), ([19900102, 19900103], ["1990-01-02", "1990-01-03"])],
)
def test_an_unnamed_first_column_of_months_or_days_is_no_numbering(tmp_path, stamps, days):
    assert times(read(tmp_path, daily(",AAA,BBB", stamps))) == days
    assert times(read_prices(pd.DataFrame({"AAA": [1.5, 2.5]}, index=stamps))) == days


def test_chinese_headers():
    table = read_prices(MISREAD / "chinese-two-codes.csv")
    assert closes(table) == {"000009": [10.1, 10.3], "600009": [30.2, 29.9]}
    bars, frame = read_prices(MISREAD / "chinese-bars.csv"), pd.read_csv(MISREAD / "chinese-bars.csv")
    for field, label in {"open": "开盘", "high": "最高", "low": "最低", "volume": "成交量"}.items():
        assert bars.columns[field][:, 0].tolist() == frame[label].tolist()


def test_a_backtest_fills_at_chinese_opens():
    prices = MISREAD / "chinese-bars.csv"
    board = league.backtest(
        MISREAD / "flip.py", prices=prices, fill="open", lag=0, warmup=5, unsandboxed=True
    )
    assert board.rows[0].figures["total_return"] == pytest.approx(0.130, abs=5e-4)


def test_two_prices_name_the_column_that_tells_them_apart(tmp_path):
    path = MISREAD / "series-column.csv"
    with refusal(
        "line 3", '"SERIES" tells the rows apart', '--column "asset=SYMBOL" --column "asset=SERIES"'
    ):
        read_prices(path)
    table = read_prices(path, Reading(column=["asset=SYMBOL", "asset=SERIES"]))
    assert closes(table) == {"AAA EQ": [51], "AAA N2": [10], "BBB EQ": [20.5]}
    text = "date,lots,wkn,close\n2025-03-13,5,716460,1\n2025-03-13,6,723610,2\n2025-03-14,7,716460,3"
    with refusal('--column "asset=wkn"'):
        read(tmp_path, text)
    assert closes(read(tmp_path, text, "asset=wkn")) == {"716460": [1, 3], "723610": [2, None]}


@pytest.mark.parametrize(
    ("column", "close", "opens"),
    [
        ([], [5, 10], [4, 8]),
        (["adj close"], [5, 10], [4, 8]),
        (["Close"], [10, 20], [8, 16]),
        (["Open"], [8, 16], []),
        (["VWAP"], [9, 18], []),
        (["VWAP", "open=Open"], [9, 18], [8, 16]),
        (["open=VWAP"], [5, 10], [4.5, 9]),
    ],
)
def test_a_chosen_price_keeps_only_an_open_on_its_own_scale(tmp_path, column, close, opens):
    table = read(tmp_path, BARS, *column)
    assert (closes(table), np.ravel(table.columns.get("open", [])).tolist()) == ({"table": close}, opens)


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        (WIDE, ["CCC", "aaa"], {"CCC": [3], "AAA": [1]}),
        (WIDE, ["BBB"], {"BBB": [2]}),
        (QUOTES, ["ask", "asset=code"], {"6758": [4], "7203": [2]}),
        ("date,ticker,bid,ask\n2025-03-13,AAA,1,2", ["bid"], {"AAA": [1]}),
        ("date,A_bid,A_ask,B_bid,B_ask\n2025-03-13,1,2,3,4", ["ask"], {"A": [2], "B": [4]}),
        ("date,A_bid,A_ask,B_bid,B_ask\n2025-03-13,1,2,3,4", ["B_bid"], {"B_bid": [3]}),
        ("date,A.Open,A.Close,B.Open,B.Close\n2025-03-13,1,2,3,4", ["B", "Open"], {"B": [3]}),
        ("Tag,Anfang,Ende\n2025-03-13,1,2", ["Ende", "open=Anfang"], {"table": [2]}),
    ],
)
def test_named_columns(tmp_path, text, column, expected):
    assert closes(read(tmp_path, text, *column)) == expected


def test_a_name_picks_the_field_or_an_asset_of_two_header_rows():
    path = FILES / "prices" / "yfinance-download.csv"
    frame = pd.read_csv(path, header=[0, 1], index_col=0)
    for source in (path, frame):
        assert closes(read_prices(source, Reading(column="Open"))) == frame["Open"].to_dict("list")
        assert closes(read_prices(source, Reading(column="BBB"))) == {"BBB": BBB}
    quotes = pd.concat({"bid": frame["Open"], "ask": frame["Close"]}, axis=1)
    assert closes(read_prices(quotes, Reading(column="ask"))) == {"AAA": AAA, "BBB": BBB}
    with refusal('"Opem"', 'Did you mean "Open"'):
        read_prices(path, Reading(column="Opem"))


def test_named_times(tmp_path):
    text = "date,priced,at,close\n2025-03-14,2025-03-13,1600,1"
    assert times(read(tmp_path, text)) == ["2025-03-14"]
    assert times(read(tmp_path, text, "time=priced")) == ["2025-03-13"]
    assert times(read(tmp_path, text, "time=priced", "time=at")) == ["2025-03-13T16:00:00"]


@pytest.mark.parametrize(
    ("text", "column", "parts"),
    [
        (WIDE, ["DDD"], ['"DDD"', "no column"]),
        (WIDE, ["date"], ['"date"', "no prices"]),
        (WIDE, ["open=AAA"], ["no column is the closing price"]),
        (WIDE, ["side=AAA"], ["has no use"]),
        (WIDE, ["time=AAA"], ["line 2", "not a date"]),
        (WIDE, ["time=date", "time=AAA", "time=BBB"], ["3 columns of times"]),
        (BARS, ["volume=Lots"], ['"Lots"']),
        (BARS, ["open=Open", "open=VWAP"], ["Name one"]),
        (QUOTES, ["bid", "ask", "asset=code"], ["Name one"]),
        (QUOTES, ["asset=code"], ["--column", '"bid", "ask"']),
        ("date,Close (USD),Close (EUR)\n2025-03-13,1,2", [], ['--column "Close (USD)"']),
    ],
)
def test_a_name_is_never_ignored(tmp_path, text, column, parts):
    with refusal("table.csv", *parts):
        read(tmp_path, text, *column)


def test_the_notes_name_every_column_that_was_used(tmp_path):
    assert read(tmp_path, BARS).notes[-1].partition(": ")[2] == (
        'one asset, prices from "Adj Close", open from "Open", adjusted by the ratio to "Close", leaving out '
        '"VWAP"; dates, in "Date".'
    )
    assert 'prices from "Close"' in read_prices(FILES / "prices" / "yfinance-download.csv").notes[-1]
    notes = league.inspect_weights(MISREAD / "share-counts.csv").notes
    assert 'assets from "Symbol", weights from "Percent of NAV", leaving out "Position"' in notes[1]


@pytest.mark.parametrize("name", ["share-counts.csv", "percent-of-account.csv"])
@pytest.mark.parametrize("units", [None, "percent"])
def test_a_brokers_positions_give_their_share_of_the_account(name, units):
    assert weights(MISREAD / name, units=units) == {"AAA": 0.8, "BBB": 0.2}


@pytest.mark.parametrize(
    ("header", "parts"),
    [
        ("Symbol,Position,Anteil", ['"Position" may count shares', "--column", '"Anteil"']),
        ("Symbol,Weight,Target", ['--column "Weight" or --column "Target"']),
        ("Symbol,weight,new_weight", ['--column "weight" or --column "new_weight"']),
        ("Symbol,Shares,Anteil", ["no header of weights", "--column"]),
    ],
)
def test_a_doubtful_column_of_weights_must_be_named(tmp_path, header, parts):
    path = saved(tmp_path, f"{header}\nAAA,20,80\nBBB,80,20")
    with refusal("line 1", *parts):
        weights(path, units="percent")
    assert weights(path, header.split(",")[2], units="percent") == {"AAA": 0.8, "BBB": 0.2}


def test_positions_that_are_plainly_weights_are_read(tmp_path):
    assert weights(saved(tmp_path, "asset,position,price\nAAA,1,50\nBBB,-1,9")) == {"AAA": 1, "BBB": -1}
    with refusal("If they count shares"):
        weights(saved(tmp_path, "asset,position\nAAA,20\nBBB,80"))


def test_named_columns_of_weights(tmp_path):
    assert weights(saved(tmp_path, WIDE), "CCC", "AAA") == {"CCC": 3, "AAA": 1}
    path = saved(tmp_path, "name,wkn,a,b\nAlpha,716460,0.1,0.2")
    assert (weights(path, "b"), weights(path, "a", "asset=wkn")) == ({"Alpha": 0.2}, {"716460": 0.1})
    for source, column in ((path, ["a", "b"]), (path, ["a", "open=b"]), (path, ["c"]), ({"AAA": 1}, ["a"])):
        with refusal("--column"):
            weights(source, *column)


@pytest.fixture(params=[None, "date", "asof"])
def by_date(request):
    index = pd.to_datetime(DATES[:2]).rename(request.param)
    return pd.DataFrame({"AAA": [0.1, 0.6], "BBB": [0.2, -0.25]}, index=index, dtype="float32")


def test_one_date_of_a_table_by_date_is_a_decision(tmp_path, by_date):
    last, long = by_date.tail(1), by_date.tail(1).rename_axis(columns="asset").stack().to_frame("weight")
    rows = by_date.iloc[-1], last, last.reset_index(names="day"), last.T, long, long.reset_index()
    for source in (
        *rows,
        saved(tmp_path, last.to_csv()),
        by_date.astype(str).reset_index(names="day").iloc[-1],
    ):
        assert [(each.asset, each.weight) for each in read_weights(source)] == [
            ("AAA", Decimal("0.6")),
            ("BBB", Decimal("-0.25")),
        ]


def test_several_dates_are_no_decision(tmp_path, by_date):
    long = by_date.rename_axis(columns="asset").stack().to_frame("weight")
    for source in (by_date, long, saved(tmp_path, by_date.to_csv()), saved(tmp_path, long.to_csv(), "long")):
        with refusal("one round's weights"):
            read_weights(source)
    for source in (by_date["AAA"], by_date.stack()):
        with refusal("one date's weights"):
            read_weights(source)
    with refusal("no header of weights"):
        read_weights(by_date.T)


@pytest.mark.parametrize("name", ["polars", "pyarrow"])
def test_weights_in_other_libraries_tables(name):
    library = pytest.importorskip(name)
    table = getattr(library, "DataFrame" if name == "polars" else "table")
    for columns in ({"asset": ["AAA", "BBB"], "weight": [0.6, -0.25]}, {"AAA": [0.6], "BBB": [-0.25]}):
        assert weights(table(columns)) == {"AAA": 0.6, "BBB": -0.25}
