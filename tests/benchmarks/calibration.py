"""How often the gates admit skill, and how often they admit luck.

python -m tests.benchmarks.calibration [power|nulls|tricks|escalation|falsify]...
"""

import sys
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.signal import lfilter

import league
from league.cheats import markets
from league.cheats.markets import YEAR, admits, admits_without, coin_flips, currencies, entries, final_board
from league.cheats.seasons import escalated
from scoring.v1.evalue import log_e_value, log_gains
from scoring.v1.judge import judge
from scoring.v1.presets import resolve
from scoring.v1.risk import surprises, track_risk, units
from tests.outside import ROOT
from tests.scoring.v1.seasons import field, value

ENTRIES, DEVIATION = 20, 0.01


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


def supplied_board(returns, seed=b""):
    tracks = field({str(index): DEVIATION * track for index, track in enumerate(returns.T)})
    return judge(replace(tracks, seed=seed), resolve("standard"))


def power(rng, boards, bars, sharpe):
    """The share of skilled entries admitted. Rivals count only by number, so all twenty can be skilled."""
    draws = (rng.standard_normal((bars, ENTRIES)) + sharpe / np.sqrt(YEAR) for _ in range(boards))
    return np.mean([eligible(supplied_board(returns, rng.bytes(8))) for returns in draws])


def false_boards(rng, boards, bars, null):
    """The share of skill-less boards that admit anyone."""
    return np.mean([admits(supplied_board(null(rng, (bars, ENTRIES)))) for _ in range(boards)])


def noise_world(rng, bars, tried, cost):
    """A random market, and what random weekly timings of it earn after a cost on each unit traded."""
    market = DEVIATION * rng.standard_normal(bars)
    sides = np.repeat(rng.choice([-1.0, 1.0], (bars // 7, tried)), 7, axis=0)
    return market, sides * market[:, None] - cost * np.abs(np.diff(sides, axis=0, prepend=0))


def best_in_sample(tried):
    return tried[:, tried.mean(axis=0).argmax()]


def best_out_of_sample(tried):
    """As the protocol asks: choose on each purged training set, and keep what that earns on the test set."""
    folds = league.cpcv(len(tried), embargo=7)
    return folds.join([tried[test, tried[train].mean(axis=0).argmax()] for train, test in folds])


def falsify_passes(rng, worlds, choose, cost=2e-4, bars=504, trials=50):
    """The verdicts of the worlds that get through. PBO is a soft gate, so only those need it."""
    passes = []
    for _ in range(worlds):
        market, tried = noise_world(rng, bars, trials, cost)
        check = partial(league.check, choose(tried), trials=trials, benchmark=market, preset="falsify")
        if check().eligible:
            passes.append(check(tried=tried).falsify_verdict)
    return passes


def e_value_reaches_20(rng, tracks, null, sharpe=0.0, bars=10 * YEAR):
    """The share of tracks whose e-value is ever 20 or more."""
    news = surprises(null(rng, (bars, tracks)) + sharpe / np.sqrt(YEAR))
    wealth = np.cumsum(log_gains(units(news, track_risk(news)), YEAR), axis=0)
    return np.mean(log_e_value(wealth.swapaxes(0, 1)).max(axis=0) >= np.log(20))


def _z(earned):
    return earned.sum(axis=0) / np.sqrt((earned**2).sum(axis=0) + 1e-300)


def _stop(size, earned):
    return np.where(_z(earned) > 3.7, 1e-6, size)


def _double(size, earned):
    return np.where(
        earned.sum(axis=0) < np.cumsum(earned, axis=0).max(axis=0), np.minimum(2 * size, 1), 2**-10
    )


def resized(first, resize, market, plans):
    """From the first bet size, and the next given the last one and each round's earnings so far."""
    unit = market.earned(plans).T
    sizes = np.full_like(unit, first)
    for number in range(1, len(sizes)):
        sizes[number] = resize(sizes[number - 1], sizes[:number] * unit[:number])
    return plans * sizes.T[:, :, None]


TRICKS = {
    "Constant size": lambda _market, plans: plans,
    "Stop when ahead": partial(resized, 1.0, _stop),
    "Double until back at the peak": partial(resized, 2**-10, _double),
    "Escalate, then stop": escalated,
}


def trick_boards(rng, boards, bars, trick, count=ENTRIES):
    """The shares of boards that admit anyone, with and without sizing, and of e-values that end at 20."""
    results = []
    for _ in range(boards):
        market = currencies(rng, bars, 1)
        board = final_board(market, entries(trick(market, coin_flips(rng, market, count))))
        large = np.mean([value(row, "log_e_value") >= np.log(20) for row in board])
        results.append((admits(board), admits_without(board, "sizing"), large))
    return np.mean(results, axis=0)


def portfolio_power(rng, boards, bars, sharpe):
    """The share of skilled portfolios admitted, and their mean Sharpe ratio."""
    rows = []
    for _ in range(boards):
        market = currencies(rng, bars, 4)
        rows += final_board(market, entries(markets.skilled(rng, market, ENTRIES, sharpe)))
    return np.mean(eligible(rows)), np.mean([value(row, "sharpe") for row in rows])


def percents(shares):
    return ", ".join(f"{share:.1%}" for share in shares)


def show_power(rng):
    print("Skilled entries admitted, of 4,000")
    for bars, sharpe in ((756, 2), (1260, 2), (2520, 1)):
        print(f"  Gaussian, {bars} bars, Sharpe {sharpe}: {power(rng, 200, bars, sharpe):.1%}")
    share, shown = portfolio_power(rng, 100, 756, 2)
    print(f"  ECB portfolios (half as many), 756 bars, mean Sharpe {shown:.2f}: {share:.1%}")


def show_nulls(rng):
    print("Skill-less boards that admit anyone, of 200, at 63, 252 and 756 bars; e-values that reach 20")
    for name, null in NULLS.items():
        shares = [false_boards(rng, 200, bars, null) for bars in (63, 252, 756)]
        print(f"  {name}: {percents(shares)}; {e_value_reaches_20(rng, 1000, null):.1%}")
    print(f"E-values of Sharpe 1 that reach 20: {e_value_reaches_20(rng, 1000, NULLS['Gaussian'], 1):.1%}")


def show_tricks(rng):
    print("ECB boards of 252 bars that admit anyone, of 100: all gates, no sizing; e-values ending at 20")
    for name, trick in TRICKS.items():
        print(f"  {name}: {percents(trick_boards(rng, 100, 252, trick))}")


def show_escalation(rng):
    print("The same for escalating and stopping, in other fields")
    for boards, count, bars in ((200, 1, 252), (100, 20, 1512)):
        shares = trick_boards(deepcopy(rng), boards, bars, escalated, count)
        print(f"  {boards} boards of {count} over {bars} bars: {percents(shares)}")


def show_falsify(rng):
    print("Noise worlds that falsify passes, of 4,000")
    for choose in (best_out_of_sample, best_in_sample):
        print(f"  {choose.__name__}: {falsify_passes(rng, 4000, choose)}")


PARTS = {
    "power": show_power,
    "nulls": show_nulls,
    "tricks": show_tricks,
    "escalation": show_escalation,
    "falsify": show_falsify,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part](np.random.default_rng(2014))
