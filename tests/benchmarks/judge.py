"""Ranking and PBO beside SharpeBench in one run, and the memory that a very large field takes.

python -m tests.benchmarks.judge

It exits with 1 if a target is missed. The memory figure needs Linux or macOS. Each measure imports `league`
in a process of its own, so that the first release, from git's history, can take the place of today's code.
"""

import json
import multiprocessing
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import sharpebench

from tests.benchmarks.first_release import unpack

BARS = 2520
RANK_TIMES, PBO_TIMES, MEMORY_GB = 50, 200, 1.5


def field(tracks):
    return np.random.default_rng(0).normal(0.0002, 0.01, (BARS, tracks))


def timed(work, repeats):
    """The result, and the least wall and CPU seconds."""
    spent = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        result = work()
        spent.append((time.perf_counter() - wall, time.process_time() - cpu))
    return result, np.min(spent, axis=0)


def report(label, ours, theirs, target):
    times = theirs / ours
    for clock, own, peer, ratio in zip(("wall", "CPU"), ours, theirs, times, strict=True):
        print(
            f"{label:34} {clock:4} {own:6.3f} s against {peer:6.2f} s: {ratio:5.0f} times (target {target})",
            flush=True,
        )
    return times[0] >= target


def tracks():
    return {f"t{number}": track for number, track in enumerate(field(100).T)}


def own_ranking(preset, release=None):
    """By today's code, or by the release in that folder."""
    if release:
        sys.path.insert(0, str(release))
    import league
    from scoring.v1.bootstrap import kept_counts

    given = tracks()

    def rank():
        kept_counts.cache_clear()  # Each repeat pays for its own draws.
        return json.dumps(league.score(given, preset=preset, diagnostics=True).to_json())

    return timed(rank, 5)


def ranking():
    """Both take a mapping of tracks, resample 2,000 times and give JSON. Only ours also computes PBO."""
    runs = {name: [track.tolist()] for name, track in tracks().items()}
    peer, theirs = timed(lambda: sharpebench.rank_returns(runs), 1)
    met = []
    with tempfile.TemporaryDirectory() as folder:
        first = unpack(Path(folder, "release"))
        for preset in ("standard", "sharpebench"):
            board, ours = in_new_process(own_ranking, preset)
            met.append(report(f"rank 100 x {BARS:,}, {preset}", ours, theirs, RANK_TIMES))
            report("  the first release", in_new_process(own_ranking, preset, first)[1], theirs, RANK_TIMES)
    expected = {row["agent_id"]: row["deflated_sharpe"] for row in json.loads(peer)}
    assert all(
        abs(row["figures"]["dsr"] - expected[row["entry"]]) < 1e-6 for row in json.loads(board)["rows"]
    )
    return all(met)


def overfitting():
    import league

    matrix = field(200)
    expected, theirs = timed(lambda: sharpebench.probability_of_backtest_overfitting(matrix, 16), 1)
    found, ours = timed(lambda: league.pbo(matrix, splits=16), 5)
    assert found == expected
    return report(f"PBO 200 x {BARS:,}, 16 blocks", ours, theirs, PBO_TIMES)


def memory(diagnostics):
    """The peak includes the interpreter and the caller's own matrix."""
    import resource

    import league

    matrix = field(5000)
    _, (wall, cpu) = timed(lambda: league.score(matrix, diagnostics=diagnostics).to_json(), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e9 / 1024
    )
    label = f"score 5,000 x {BARS:,}{', diagnostics' * diagnostics}"
    print(
        f"{label:34} {peak:.2f} GB (target {MEMORY_GB}), in {wall:.1f} s wall and {cpu:.1f} s CPU", flush=True
    )
    return peak < MEMORY_GB


def in_new_process(measure, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(measure, arguments)


if __name__ == "__main__":
    # SharpeBench works on one thread, so this does too.
    os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    runs = [(overfitting,), (memory, False), (memory, True)]
    met = [ranking(), *(in_new_process(*run) for run in runs)]
    sys.exit(not all(met))
