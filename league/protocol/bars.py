"""Released prices as the arrays that the scorer takes."""

from collections.abc import Sequence

import numpy as np

from league.protocol.prices import Prices
from ledger.codec import encode
from scoring.v1.exact import Floats
from scoring.v1.inputs import Bars
from scoring.v1.prices import marks

PRICE_COLUMNS = ("open", "high", "low")


def bars_of(digest: bytes, prices: Prices, assets: int) -> Bars:
    """Assets that were added after this release have only gaps."""

    def floats(rows: Sequence[Sequence[str | None]]) -> Floats:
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


def joined_times(spans: Sequence[Bars]) -> list[int]:
    """Each span starts with the last row of the one before."""
    return [spans[0].times[0], *(time for span in spans for time in span.times[1:])]


def joined(spans: Sequence[Bars], assets: int) -> dict[str, Floats]:
    """`close` with its gaps, `mark` without them, and whichever others some download has.

    Vendors rewrite adjusted prices, so each download is rescaled to start where the last one ended.
    """
    names = sorted({name for span in spans for name in span.columns})
    parts: dict[str, list[Floats]] = {name: [] for name in ("close", "mark", *names)}
    last = np.full(assets, np.nan)
    for place, span in enumerate(spans):
        mark = marks(span, assets)
        scale = np.nan_to_num(last / mark[0], nan=1.0)
        mark = np.where(np.isnan(mark), last, mark * scale)
        given = {"close": span.close, **span.columns}
        for name, tables in parts.items():
            table = given.get(name, np.full_like(span.close, np.nan))
            table = table * scale if name in ("close", *PRICE_COLUMNS) else table
            tables.append((mark if name == "mark" else table)[min(place, 1) :])
        last = mark[-1]
    return {name: np.concatenate(tables) for name, tables in parts.items()}
