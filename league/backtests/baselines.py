"""Strategies that take no skill, as tables of weights, to set beside a user's own."""

from collections.abc import Collection

import numpy as np

from league.backtests.dated_weights import DatedWeights
from league.errors import BadInput
from league.runner.price_feed import PriceFeed

COINS = 5

BASELINES = (
    "The baselines hold every priced asset in equal sizes, and pay the same costs. Buy-and-hold never trades "
    "again. Once a month, momentum goes long what rose over the last quarter and short what fell, and each "
    "coin picks its sides at random. They add no trials and are judged as yours are, so now and then "
    "a coin is eligible."
)


def baseline_weights(feed: PriceFeed, seed: int, taken: Collection[str]) -> dict[str, DatedWeights]:
    close, mark, mandate = feed.columns["close"], feed.columns["mark"], feed.rules.mandate
    month = max(round(float(feed.rules.periods_per_year) / 12), 1)
    bars = np.arange(feed.seen[0], len(mark), month)
    priced = np.array([~np.isnan(close[max(bar + 1 - month, 0) : bar + 1]).all(axis=0) for bar in bars])
    gross = max(min(float(mandate.max_gross), 1.0), float(mandate.min_gross))
    size = np.minimum(gross / np.maximum(priced.sum(axis=1), 1), float(mandate.max_weight or gross))
    equal = priced * size[:, None]
    trend = np.sign(np.nan_to_num(mark[bars] - mark[np.maximum(bars - 3 * month, 0)]))
    tosses = np.random.default_rng(seed % 2**64).choice([-1.0, 1.0], (len(bars), COINS, mark.shape[1]))
    tables = {
        "buy-and-hold (baseline)": DatedWeights(bars[:1], equal[:1]),
        "momentum (baseline)": DatedWeights(bars, equal * trend),
        **{f"coin-{n + 1} (baseline)": DatedWeights(bars, equal * tosses[:, n]) for n in range(COINS)},
    }
    if clashes := tables.keys() & taken:
        raise BadInput(f"{min(clashes)} is the name of a baseline. Call yours something else.")
    return tables
