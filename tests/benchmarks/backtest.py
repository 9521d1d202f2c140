"""A backtest of daily weights for 500 assets over ten years, against a floor in the same run.

    python -m tests.benchmarks.backtest

The floor is pandas' `(weights.shift(2) * prices.pct_change()).sum(axis=1)`, with no drift, costs or
gates. From files, each side is a whole process that reads two CSV files.
"""

import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd

import league

BARS, ASSETS, REPEATS = 2_520, 500, 5

FLOOR = """
import pandas as pd
prices, weights = (pd.read_csv(name, index_col=0, parse_dates=True) for name in ("prices.csv", "weights.csv"))
print((weights.shift(2) * prices.pct_change()).sum(axis=1).mean())
"""


def seconds(work):
    taken = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        work()
        taken.append(time.perf_counter() - started)
    return statistics.median(taken)


def main():
    random = np.random.default_rng(0)
    days, names = pd.bdate_range("2015-01-01", periods=BARS), [f"S{number}" for number in range(ASSETS)]
    prices = pd.DataFrame(100 * np.exp(random.normal(0, 0.01, (BARS, ASSETS)).cumsum(axis=0)), days, names)
    raw = pd.DataFrame(random.normal(size=(BARS, ASSETS)), days, names)
    weights = raw.div(raw.abs().sum(axis=1), axis=0)

    def floor():
        return (weights.shift(2) * prices.pct_change()).sum(axis=1)

    assert np.allclose(league.backtest(weights, prices).returns.weights, floor().iloc[2:], atol=1e-10)
    found = {"DataFrames": (seconds(lambda: league.backtest(weights, prices, fee_bps=5)), seconds(floor))}
    with tempfile.TemporaryDirectory() as folder:
        prices.to_csv(f"{folder}/prices.csv")
        weights.to_csv(f"{folder}/weights.csv")

        def process(*arguments):
            command = [sys.executable, *arguments]
            return seconds(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))

        ours = process("-m", "league", "backtest", "weights.csv", "--prices", "prices.csv", "--fee-bps", "5")
        found["CSV files"] = (ours, process("-c", FLOOR))
    for source, (ours, least) in found.items():
        print(f"{source}: {ours:.2f} s, {ours / least:,.1f} times the floor of {least:.3f} s")


if __name__ == "__main__":
    main()
