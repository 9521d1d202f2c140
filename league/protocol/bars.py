"""Released prices as the arrays that the scorer takes."""

from collections.abc import Sequence

import numpy as np

from league.protocol.prices import Prices
from ledger.codec import encode
from scoring.v1.inputs import Bars


def bars_of(digest: bytes, prices: Prices, assets: int) -> Bars:
    """Assets that were added after this release have only gaps."""

    def floats(rows: Sequence[Sequence[str | None]]) -> np.typing.NDArray[np.float64]:
        table = np.full((len(rows), assets), np.nan)
        table[:, : len(prices.assets)] = [[float(cell) if cell else np.nan for cell in row] for row in rows]
        return table

    columns = {str(name): floats(rows) for name, rows in prices.columns.items()}
    return Bars(digest, prices.times, floats(prices.close), floats([prices.before])[0], columns)


def part(table: Bars, start: int, end: int, retired: Sequence[int] = ()) -> Bars:
    """Rows `start` to `end` of a table, both included."""
    before = np.full_like(table.before, np.nan)
    for asset in np.flatnonzero(np.isnan(table.close[start])):
        earlier = np.flatnonzero(~np.isnan(table.close[:start, asset]))
        before[asset] = table.close[earlier[-1], asset] if len(earlier) else table.before[asset]
    rows = slice(start, end + 1)
    return Bars(
        id=encode([table.id, start, end, len(before), list(retired)]),
        times=table.times[rows],
        close=table.close[rows],
        before=before,
        columns={name: column[rows] for name, column in table.columns.items()},
        retired=frozenset(retired),
    )
