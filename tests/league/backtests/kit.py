"""Prices and weights as a researcher has them."""

import numpy as np
import pandas as pd

from tests.league.runner.kit import ASSETS, walk


def market(bars=120, seed=1):
    return pd.DataFrame(
        walk(bars, seed=seed), pd.bdate_range("2023-01-02", periods=bars, name="date"), ASSETS
    )


def signal(prices, seed=2):
    raw = pd.DataFrame(np.random.default_rng(seed).normal(size=prices.shape), prices.index, prices.columns)
    return raw.div(raw.abs().sum(axis=1), axis=0)


def by_shares(prices, weights, lag=1, fee=0.0):
    """A plain loop over shares and cash. By bar: the return, the turnover, the cost and each weight."""
    orders = {prices.index.get_loc(prices.index.asof(day)) + lag: row for day, row in weights.iterrows()}
    shares, cash, rows = pd.Series(0.0, prices.columns), 1.0, {}
    for bar in range(min(orders), len(prices) - 1):
        now, then = prices.iloc[bar], prices.iloc[bar + 1]
        equity, traded = cash + shares @ now, 0.0
        if bar in orders:
            change = orders[bar] * equity / now - shares
            traded = change.abs() @ now
            shares, cash = shares + change, cash - change @ now - fee * traded
        earned = (cash + shares @ then) / equity - 1
        rows[then.name] = [earned, traded / equity, fee * traded / equity, *(shares * now / equity)]
    return pd.DataFrame.from_dict(rows, "index", columns=["return", "turnover", "cost", *prices.columns])
