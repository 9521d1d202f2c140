"""Prices as the log holds them."""

import numpy as np

from league.protocol.values import format_decimal
from league.tables.season_prices import as_prices
from tests.league.runner.kit import table


def test_every_cell_is_the_shortest_plain_decimal_that_reads_back():
    random = np.random.default_rng(0)
    close = random.uniform(1, 10, (3_000, 3)) * 10.0 ** random.integers(-8, 19, (3_000, 1))
    close[::3], close[::7, 0], close[0] = np.ceil(close[::3]), np.nan, [100, 10.05, 0.5]
    carry = np.where(random.random(close.shape) < 0.3, -0.0, -close)
    prices = as_prices(table(close, carry=carry))
    assert prices.close[0] == ("100", "10.05", "0.5")
    for cells, values in ((prices.close, close), (prices.columns["carry"], carry)):
        assert cells == tuple(
            tuple(None if x != x else format_decimal(x) for x in row) for row in values.tolist()
        )
