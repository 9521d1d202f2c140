"""Parquet and Arrow files, and the objects of polars and Arrow, read as their CSV files are."""

import sys
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from league.errors import Unavailable
from league.tables.documents import document
from league.tables.prices import read_prices
from league.tables.returns import read_returns, read_supplied
from league.tables.types import UNANSWERED
from league.tables.weights import read_weights
from tests.league.tables.samples import AAA, BBB, DATES, by_name, closes, refusal, saved, times

WIDE = pd.DataFrame({"AAA": AAA, "BBB": BBB}, pd.to_datetime(DATES))
LONG = WIDE.rename_axis(index="date", columns="symbol").stack().rename("close").reset_index()


def written(write):
    def source(frame, folder):
        write(frame, folder / "table")
        return folder / "table"

    return source


def polars(frame):
    return pl.from_pandas(frame, include_index=True)


FILES = {
    "parquet": written(lambda frame, path: frame.to_parquet(path, row_group_size=4)),
    "feather": written(lambda frame, path: feather.write_feather(frame, path, chunksize=4)),
    "polars' parquet": written(lambda frame, path: polars(frame).write_parquet(path)),
    "polars' arrow": written(lambda frame, path: polars(frame).write_ipc(path, compression="zstd")),
    "unpacked": written(lambda frame, path: polars(frame).write_ipc(path)),
}
OBJECTS = {
    "arrow": lambda frame, _: pa.table(frame),
    "polars": lambda frame, _: polars(frame),
    "lazy": lambda frame, _: polars(frame).lazy(),
}
every_file = pytest.mark.parametrize("held", FILES.values(), ids=FILES)
every_form = pytest.mark.parametrize("held", (FILES | OBJECTS).values(), ids=FILES | OBJECTS)


@every_form
def test_prices(tmp_path, held):
    for frame in (
        WIDE,
        WIDE.astype("float32").tz_localize("Asia/Tokyo"),
        WIDE.map(lambda price: Decimal(str(price))),
        LONG.astype({"symbol": "category"}),
        LONG.assign(date=LONG.date.dt.date).set_index(["date", "symbol"]),
    ):
        table = read_prices(held(frame, tmp_path))
        assert (times(table), closes(table)) == (DATES, {"AAA": AAA, "BBB": BBB})


@every_form
def test_returns_with_gaps_and_a_zone(tmp_path, held):
    index = pd.date_range("2025-03-08 16:00", periods=3, tz="America/New_York")
    frame = pd.DataFrame({"a": [0.01, None, -0.02], "b": pd.array([0, None, None], "Int8")}, index)
    table = read_returns(held(frame, tmp_path))
    assert times(table) == ["2025-03-08T21:00:00Z", "2025-03-10T20:00:00Z"]
    assert by_name(table.names, table.values) == {"a": [0.01, -0.02], "b": [0, None]}


@every_form
def test_trades(tmp_path, held):
    frame = pd.DataFrame(
        {"entry_time": WIDE.index[:2], "exit_time": WIDE.index[2:4], "return": [0.01, -0.02]}
    )
    trades = read_supplied(held(frame.assign(is_short=[True, False], orders=[[1], [2, 3]]), tmp_path))
    assert (trades.returns.tolist(), trades.sides.tolist()) == ([0.01, -0.02], [-1, 1])


@every_file
def test_float32_weights_are_the_decimals_that_they_print_as(tmp_path, held):
    frame = pd.DataFrame({"weight": np.float32([0.6, 0.4])}, pd.Index(["AAA", "BBB"], name="asset"))
    found = {each.asset: each.weight for each in read_weights(held(frame, tmp_path))}
    assert found == {"AAA": Decimal("0.6"), "BBB": Decimal("0.4")}


def test_what_pandas_stores_beside_its_columns(tmp_path):
    levels = pd.concat({"Close": WIDE, "Open": 2 * WIDE}, axis=1, names=["Price", "Ticker"])
    assert closes(read_prices(FILES["parquet"](levels, tmp_path))) == {"AAA": AAA, "BBB": BBB}
    monthly = pd.DataFrame({"a": [0.01, -0.02]}, pd.period_range("1969-12", periods=2, freq="M"))
    assert times(read_returns(FILES["parquet"](monthly, tmp_path))) == ["1969-12-31", "1970-01-31"]
    with refusal("to_timestamp"):
        read_returns(pa.table(monthly.to_timestamp().to_period("W")))
    with refusal("pandas", "damaged"):
        read_returns(pa.table({"a": [0.01]}, metadata={"pandas": "[]"}))


def test_columns_alone_and_in_a_mapping():
    values = [0.01, -0.02]
    for source in (pl.Series(values), pa.array(values), pa.chunked_array([values]), {"a": pl.Series(values)}):
        assert read_returns(source).values[:, 0].tolist() == values


def test_an_archive_may_hold_parquet_files(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for asset in WIDE:
            archive.writestr(f"{asset}.parquet", WIDE[asset].to_frame("close").to_parquet())
    assert closes(read_prices(tmp_path / "all.zip")) == {"AAA": AAA, "BBB": BBB}


@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather])
def test_a_small_file_that_unpacks_past_the_limit_is_refused(tmp_path, write):
    repeated = pa.DictionaryArray.from_arrays(np.zeros(2000, "int32"), ["x" * 1000])
    for column in (pa.array(["x" * 2**21]), repeated, pa.array(np.zeros(2**21, bool))):
        write(pa.table({"a": column}), path := tmp_path / "table", compression="zstd")
        assert path.stat().st_size < 2**16
        with refusal("more than 1 MiB"):
            document(path, UNANSWERED, 2**20)


@pytest.mark.parametrize(
    ("write", "reader", "method"),
    [
        (parquet.write_table, parquet.ParquetFile, "read"),
        (feather.write_feather, pa.ipc.RecordBatchFileReader, "read_all"),
    ],
)
def test_sizes_are_checked_before_anything_is_unpacked(tmp_path, monkeypatch, write, reader, method):
    write(pa.table({"a": ["x" * 2**21]}), path := tmp_path / "table", compression="zstd")
    monkeypatch.setattr(reader, method, lambda *_: pytest.fail("It was unpacked."))
    with refusal("more than 1 MiB"):
        document(path, UNANSWERED, 2**20)


def test_texts_in_a_delta_encoding_are_read_and_measured(tmp_path):
    path, how = (
        tmp_path / "table",
        {"use_dictionary": False, "column_encoding": {"symbol": "DELTA_BYTE_ARRAY"}},
    )
    LONG.to_parquet(path, **how)
    assert closes(read_prices(path)) == {"AAA": AAA, "BBB": BBB}
    parquet.write_table(pa.table({"symbol": ["x" * 1000] * 2000}), path, **how)
    with refusal("more than 1 MiB"):
        document(path, UNANSWERED, 2**20)


@every_file
def test_a_file_that_is_cut_short_or_empty(tmp_path, held):
    with refusal("damaged"):
        read_prices(saved(tmp_path, held(WIDE, tmp_path).read_bytes()[:-30]))
    with refusal("empty"):
        read_prices(held(WIDE[:0], tmp_path))


def test_without_pyarrow_a_file_names_the_extra_and_polars_still_works(tmp_path, monkeypatch):
    path, frame = FILES["parquet"](WIDE, tmp_path), polars(WIDE)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(Unavailable, match=r"Parquet needs an extra.*\[parquet\]"):
        read_prices(path)
    assert closes(read_prices(frame)) == {"AAA": AAA, "BBB": BBB}
