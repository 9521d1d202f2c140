"""A season's prices as one table, with the row on which each round is decided.

Nothing about a row depends on a later one. So a forward season's feed only ever grows, and a run that was
recorded round by round repeats in one go.
"""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from league.protocol.season import Rules
from league.runner.masks import Mask
from league.runner.side import SideItem
from scoring.v1.exact import Floats
from scoring.v1.inputs import Bars
from scoring.v1.prices import marks

PRICE_COLUMNS = ("open", "high", "low")


@dataclass(frozen=True)
class PriceFeed:
    rules: Rules
    spans: tuple[Bars, ...]
    """One per download, each starting with the last row of the one before. The first holds the history."""
    bounds: tuple[int, ...]
    """The row on which each round starts, and then the row on which the last one ends."""
    mask_key: bytes
    side: tuple[SideItem, ...] = ()

    @property
    def rounds(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def mask(self) -> Mask | None:
        return Mask(self.mask_key, self.rules.assets, self.rules.aliases) if self.rules.code.mask else None

    @cached_property
    def times(self) -> list[int]:
        return [self.spans[0].times[0], *(time for span in self.spans for time in span.times[1:])]

    @cached_property
    def seen(self) -> list[int]:
        """Per round, the last row that code has seen when it decides. Below 0 if there is none."""
        if self.rules.held_out:
            return [start - self.rules.code.lag for start in self.bounds[:-1]]
        return [bisect_left(self.times, each.deadline) - 1 for each in self.rules.rounds[: self.rounds]]

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """`close` with its gaps, `mark` without them, and whichever others some download has.

        Vendors rewrite adjusted prices, so each download is rescaled to start where the last one ended.
        """
        assets = len(self.rules.assets)
        names = sorted({name for span in self.spans for name in span.columns})
        parts: dict[str, list[Floats]] = {name: [] for name in ("close", "mark", *names)}
        last = np.full(assets, np.nan)
        for place, span in enumerate(self.spans):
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

    def windows(self, first: int) -> list[range]:
        """The numbers of the rounds in each window, from round `first` as far as this feed goes."""
        ends = self.rules.code.window_ends(len(self.rules.rounds))
        windows = (
            range(max(last + 1, first), min(end, self.rounds) + 1)
            for last, end in zip([0, *ends], ends, strict=False)
        )
        return [window for window in windows if window]

    def growth_to_fill(self, row: int, number: int) -> Floats:
        """Per asset, the price at which a round's orders fill, over its price on `row`."""
        start, mark = self.bounds[number - 1], self.columns["mark"]
        price = mark[start]
        if self.rules.fill == "open" and self.bounds[number] > start:
            opens = self.columns["open"][start + 1]
            price = np.where(np.isnan(opens), price, opens)
        growth: Floats = price / mark[row]
        return np.where(np.isnan(growth), 1.0, growth)
