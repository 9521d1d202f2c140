"""How often the gates admit skill, and how often they admit luck.

python -m tests.benchmarks.calibration [BOARDS]
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from scoring.v1.evalue import log_e_value, log_gains
from scoring.v1.field import Field
from scoring.v1.judge import falsify_verdict, judge
from scoring.v1.presets import resolve
from scoring.v1.risk import track_risk, units
from scoring.v1.season import score_season
from tests.outside import ROOT
from tests.scoring.v1.seasons import entry, field, season, value

ENTRIES, YEAR, HISTORY, DEVIATION = 20, 252, 60, 0.01


def garch(rng, shape):
    shocks, variance = rng.standard_normal(shape), np.ones(shape[1])
    for row in shocks:
        row *= np.sqrt(variance)
        variance = 0.02 + 0.1 * row**2 + 0.88 * variance
    return shocks


def filtered(rng, shape, above, below):
    return lfilter(above, below, rng.standard_normal((shape[0] + 50, shape[1])), axis=0)[50:]


NULLS = {
    "Gaussian": lambda rng, shape: rng.standard_normal(shape),
    "Student t(3)": lambda rng, shape: rng.standard_t(3, shape) / np.sqrt(3),
    "GARCH(1,1)": garch,
    "AR(1), 0.3": lambda rng, shape: filtered(rng, shape, [1], [1, -0.3]),
    "Skew -2": lambda rng, shape: 1 - rng.exponential(size=shape),
    "20-bar moving average": lambda rng, shape: filtered(rng, shape, np.ones(20) / 20, [1]),
}
"""Returns with a mean of zero, as bars by entries."""


def ecb_prices():
    """The euro price of ten currencies. Source: European Central Bank."""
    path = ROOT / "league" / "showcase" / "ecb-2015-2024.csv"
    return 1 / np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 11))


def eligible(board):
    return [row.verdict == "eligible" for row in board]


def supplied_board(rng, returns, preset="standard", **more):
    tracks = field({str(index): DEVIATION * track for index, track in enumerate(returns.T)}, **more)
    return judge(replace(tracks, seed=rng.bytes(8)), resolve(preset))


def power(rng, boards, bars, sharpe):
    """The share of skilled entries admitted. Rivals count only by number, so all twenty can be skilled."""
    draws = (rng.standard_normal((bars, ENTRIES)) + sharpe / np.sqrt(YEAR) for _ in range(boards))
    return np.mean([eligible(supplied_board(rng, returns)) for returns in draws])


def false_boards(rng, boards, bars, null):
    """The share of skill-less boards that admit anyone."""
    return np.mean([any(eligible(supplied_board(rng, null(rng, (bars, ENTRIES))))) for _ in range(boards)])


def falsify_passes(rng, worlds, bars=504, tried=50):
    """In how many worlds the best of some random timings of a random market gets through."""
    passes = 0
    for _ in range(worlds):
        market = DEVIATION * rng.standard_normal(bars)
        timings = np.repeat(rng.choice([-1.0, 1.0], (bars // 7, tried)), 7, axis=0) * market[:, None]
        (track,) = field({"best": timings[:, timings.sum(axis=0).argmax()]}, benchmark=market).tracks
        (row,) = judge(Field([track], YEAR, tried, rng.bytes(8)), resolve("falsify"))
        passes += falsify_verdict(row) in ("PASS_WITH_CAUTION", "STRONG_GO")
    return passes


def e_value_reaches_20(rng, tracks, null, sharpe=0.0, bars=10 * YEAR):
    """The share of tracks whose e-value is ever 20 or more."""
    returns = null(rng, (bars, tracks)) + sharpe / np.sqrt(YEAR)
    wealth = np.cumsum(log_gains(units(returns, track_risk(returns)), YEAR), axis=0)
    return np.mean(log_e_value(wealth.swapaxes(0, 1)).max(axis=0) >= np.log(20))


def _z(earned):
    return earned.sum(axis=0) / np.sqrt((earned**2).sum(axis=0) + 1e-300)


def _stop(size, earned):
    return np.where(_z(earned) > 3.7, 1e-6, size)


def _double(size, earned):
    return np.where(
        earned.sum(axis=0) < np.cumsum(earned, axis=0).max(axis=0), np.minimum(2 * size, 1), 2**-10
    )


def _escalate(size, earned):
    """Ever larger bets drown the past, and so keep buying fresh chances. A tiny one keeps a lead."""
    z, drowning = _z(earned), 50 * np.sqrt((earned**2).sum(axis=0))
    return np.where((z > 3.6) | (size < 1e-9), 1e-10, np.where(z < 2, np.clip(drowning, size, 1), size))


TRICKS = {
    "Constant size": (1.0, lambda size, _earned: size),
    "Stop when ahead": (1.0, _stop),
    "Double until back at the peak": (2**-10, _double),
    "Escalate until ahead, then stop": (1e-7, _escalate),
}
"""The first bet size, and the next from the last one and each round's earnings so far."""


def random_portfolios(rng, prices, bars, every):
    """A stretch of real prices, its rounds' edges, random weights, and what those earn in each round."""
    start = rng.integers(len(prices) - HISTORY - bars)
    close, edges = prices[start : start + HISTORY + bars + 1], list(range(HISTORY, HISTORY + bars + 1, every))
    weights = rng.standard_normal((len(edges) - 1, ENTRIES, prices.shape[1]))
    weights /= np.abs(weights).sum(axis=2, keepdims=True)
    return close, edges, weights, np.einsum("rea,ra->re", weights, close[edges[1:]] / close[edges[:-1]] - 1)


def sealed_board(rng, close, edges, weights):
    entries = [entry(str(index), weights[:, index]) for index in range(ENTRIES)]
    return score_season(replace(season(close, edges, entries), seed=rng.bytes(8)))


def trick_boards(rng, boards, prices, bars, every, trick):
    """The shares of boards that admit anyone, with and without sizing, and of e-values that end at 20."""
    first, resize = trick
    results = []
    for _ in range(boards):
        close, edges, weights, unit = random_portfolios(rng, prices, bars, every)
        sizes = np.full_like(unit, first)
        for number in range(1, len(sizes)):
            sizes[number] = resize(sizes[number - 1], sizes[:number] * unit[:number])
        board = sealed_board(rng, close, edges, weights * sizes[:, :, None])
        unsized = [all(gate.status == "pass" or gate.name == "sizing" for gate in row.gates) for row in board]
        large = np.mean([value(row, "log_e_value") >= np.log(20) for row in board])
        results.append((any(eligible(board)), any(unsized), large))
    return np.mean(results, axis=0)


def portfolio_power(rng, boards, prices, bars, sharpe, every=4):
    """Entries that take the right side just often enough: the share admitted, and their mean Sharpe ratio."""
    rows = []
    for _ in range(boards):
        close, edges, weights, unit = random_portfolios(rng, prices, bars, every)
        edge = sharpe * np.sqrt(every / YEAR) * unit.std() / np.abs(unit).mean()
        sides = np.sign(unit) * np.where(rng.random(unit.shape) < (1 + edge) / 2, 1, -1)
        rows += sealed_board(rng, close, edges, weights * sides[:, :, None])
    return np.mean(eligible(rows)), np.mean([value(row, "sharpe") for row in rows])


def main(boards=400):
    rng, prices = np.random.default_rng(2014), ecb_prices()
    print(f"Skilled entries admitted, of {boards // 2 * ENTRIES}")
    for bars, sharpe in ((756, 2), (1260, 2), (2520, 1)):
        print(f"  Gaussian, {bars} bars, Sharpe {sharpe}: {power(rng, boards // 2, bars, sharpe):.1%}")
    share, shown = portfolio_power(rng, boards // 4, prices, 756, 2)
    print(f"  ECB portfolios (half as many), 756 bars, mean Sharpe {shown:.2f}: {share:.1%}")
    print(
        f"Skill-less boards that admit anyone, of {boards}, at 63, 252 and 756 bars; e-values that reach 20"
    )
    for name, null in NULLS.items():
        shares = [f"{false_boards(rng, boards, bars, null):.1%}" for bars in (63, 252, 756)]
        print(f"  {name}: {', '.join(shares)}; {e_value_reaches_20(rng, 5 * boards, null):.1%}")
    print(
        f"E-values of Sharpe 1 that reach 20: {e_value_reaches_20(rng, 5 * boards, NULLS['Gaussian'], 1):.1%}"
    )
    print(
        f"ECB boards that admit anyone, of {boards // 2}: all gates, without sizing; e-values that end at 20"
    )
    for name, trick in TRICKS.items():
        for bars, every in ((252, 1), (756, 4)):
            shares = trick_boards(rng, boards // 2, prices, bars, every, trick)
            print(
                f"  {name}, {bars} bars in rounds of {every}: {', '.join(f'{share:.1%}' for share in shares)}"
            )
    worlds = [falsify_passes(np.random.default_rng(seed), boards) for seed in range(10)]
    print(f"Noise worlds that falsify passes, in ten sets of {boards}: {worlds}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
