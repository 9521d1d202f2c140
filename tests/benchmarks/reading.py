"""Time and memory of `read_prices`, beside a bare `csv.reader` that only splits the same file.

python -m tests.benchmarks.reading [ROWS]
"""

import csv
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from league.tables.prices import read_prices


def minutes(rows):
    return np.datetime64("2022-01-01T00:00:00") + np.arange(rows) * np.timedelta64(60, "s")


def walk(rows, seed=0):
    return 2000 * np.exp(np.random.default_rng(seed).normal(0, 1e-4, rows).cumsum())


def long_daily(rows):
    days = np.datetime64("2010-01-01") + np.arange(rows) // 500
    yield "symbol,date,price"
    for row, (day, price) in enumerate(zip(days.astype(str), walk(rows), strict=True)):
        yield f"S{row % 500},{day},{price:.4f}"


def wide_minutes(rows):
    yield "time,AAA,BBB,CCC"
    for when, a, b, c in zip(
        minutes(rows).astype(str), *(walk(rows, seed) for seed in range(3)), strict=True
    ):
        yield f"{when}+01:00,{a:.4f},{b:.4f},{c:.4f}"


def binance(rows):
    for second, p in zip(minutes(rows).astype(np.int64).tolist(), walk(rows).tolist(), strict=True):
        yield f"{second}000,{p:.2f},{p + 1:.2f},{p - 1:.2f},{p:.2f},12.5,{second + 59}999,1260,40,6,605,0"


def european(rows):
    yield "Datum;AAA"
    for when, price in zip(minutes(rows).tolist(), walk(rows), strict=True):
        yield f"{when:%d.%m.%Y %H:%M};" + f"{price:,.4f}".translate(str.maketrans(",.", ".,"))


def split_only(path):
    with path.open(newline="") as file:
        for _ in csv.reader(file, delimiter=";" if path.stem == "european" else ","):
            pass


def seconds(function, path):
    began = time.process_time()
    function(path)
    return time.process_time() - began


def peak_bytes(path):
    tracemalloc.start()
    read_prices(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main(most):
    print(f"{'file':<13}{'rows':>10}{'MB':>6}{'CPU s':>8}{'floor s':>9}{'ratio':>7}{'peak / size':>13}")
    with tempfile.TemporaryDirectory() as folder:
        for kind in (long_daily, wide_minutes, binance, european):
            for rows in (most // 10, most):
                path = Path(folder, f"{kind.__name__}.csv")
                path.write_text("\n".join(kind(rows)))
                size, floor, ours = path.stat().st_size, seconds(split_only, path), seconds(read_prices, path)
                print(
                    f"{path.stem:<13}{rows:>10,}{size / 1e6:>6.0f}{ours:>8.2f}{floor:>9.2f}"
                    f"{ours / floor:>7.1f}{peak_bytes(path) / size:>13.1f}",
                    flush=True,
                )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
