"""A digest of boards whose inputs depend on no random stream of NumPy's and no C library function.

It needs only NumPy and BLAKE3: python -m tests.scoring.v1.golden
"""

import json
from dataclasses import replace

import numpy as np
from blake3 import blake3

from scoring.v1.bootstrap import resampled_means
from scoring.v1.deflation import expected_maximum, psr
from scoring.v1.draws import integers
from scoring.v1.field import Field, Track
from scoring.v1.inputs import Flag, NoDecision
from scoring.v1.judge import judge
from scoring.v1.moments import moments
from scoring.v1.presets import PRESETS, resolve
from scoring.v1.season import histories, score_round, score_season
from tests.scoring.v1.seasons import decide, entry, season

TERMS = {
    "standard": {"fee_bps": 2, "max_drawdown": 0.3},
    "m6": {"holding": "rebalance", "gaps": "carry", "missed": "repeat"},
    "sharpebench": {"spread_bps": 9, "impact_bps": 50, "fill": "open"},
    "falsify": {"borrow_bps": 80, "financing_bps": 200, "cash_rate": 0.03, "benchmark": (0.5, 0.5)},
    "alpha-gate": {"fee_bps": 10, "missed": "flat", "liquidate_after": frozenset({10, 20, 30, 40})},
}


def noise(label, *shape):
    """Bell-shaped, with a deviation of about 1."""
    draws = integers(b"golden", label, 3 * int(np.prod(shape)), 2_000_001).reshape(3, *shape)
    return (draws.sum(axis=0) - 3_000_000) / 1e6


def seasons():
    assets, edges = 70, list(range(30, 231, 5))
    close = 100 * np.multiply.accumulate(1 + noise("prices", 231, assets) / 100)
    hindsight = np.sign(close[edges[1:]] - close[edges[:-1]])
    close[noise("gaps", *close.shape) > 2] = np.nan
    columns = {
        "open": close * (1 + noise("open", *close.shape) / 300),
        "carry": noise("carry", *close.shape) / 1e4,
    }
    entries = [
        entry("flat"),
        entry("silent", [NoDecision.UNKNOWN], unknown=(1,), flags={Flag.REVEAL_OWED: 1}),
    ]
    for index in range(24):
        weights = (noise(f"weights {index}", 1 + index % 3, 40, assets) + hindsight * (index % 6) / 40) / 50
        forecasts = 0.2 + noise(f"forecasts {index}", assets, 5) / 20
        plans = [[decide(row, forecasts) for row in plan[: 40 - index % 4]] for plan in weights]
        entries.append(entry(f"entry-{index}", *plans, trials=index, carried_log_e=index * 10**8))
    return [season(close, edges, entries, preset=name, columns=columns, **TERMS[name]) for name in PRESETS]


def field():
    returns, market = noise("returns", 40, 2, 600) / 100, noise("market", 600) / 100
    tracks = []
    for index, runs in enumerate(returns):
        bars = 600 - 100 * (index % 2)
        windows = np.split(runs[:, :bars] + market[:bars] / 3 + index / 20_000, 2, axis=1)
        tracks.append(Track(f"track-{index}", windows, index, benchmark=market[:bars]))
    tracks[-2] = replace(tracks[-2], tried=returns[:8, 0].T, incumbent=market)
    return Field(tracks, 252, seed=b"golden")


def raw_numbers(given):
    """Unrounded, so that a last bit that differs shows here before it ever tips a signed figure."""
    bars = histories(given).entries.values()
    returns = np.array([history.returns for history in bars])[2:].T
    found, trials = moments(returns), np.arange(1.0, 25)
    yield from ([history.returns, history.u, history.log_e_value] for history in bars)
    yield resampled_means(returns, b"golden", 200)[1]
    yield psr(
        found.sharpe, found.bars / found.dependence, found.skew, found.kurtosis, expected_maximum(trials) / 14
    )


def digest():
    played, supplied = seasons(), field()
    boards = [score_season(given) for given in played]
    boards += [score_season(replace(played[0], final=False)), score_round(played[1], 7)]
    boards += [judge(supplied, resolve(name)) for name in PRESETS]
    hashed = blake3(json.dumps(boards).encode())
    for numbers in raw_numbers(played[2]):
        hashed.update((np.asarray(numbers) + 0.0).astype("<f8").tobytes())  # adding 0 turns -0 into 0
    return hashed.hexdigest()


if __name__ == "__main__":
    print(digest())  # noqa: T201
