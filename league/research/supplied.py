"""What a researcher brings, in any form, as tracks to judge."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from league.errors import BadInput
from league.research import calendar
from league.research.trades import TradeList, trade_list
from league.tables.returns import read_supplied
from league.tables.track_warnings import returns_warnings
from league.tables.types import Reading, ReturnsTable
from league.tables.types import Trades as ListedTrades
from scoring.v1.exact import Floats
from scoring.v1.field import Track
from scoring.v1.judge import record_of
from scoring.validation.barriers import Trades


@dataclass(frozen=True)
class Supplied:
    table: ReturnsTable
    """Seeds are averaged and windows joined. Trades are bundled where they overlap."""
    runs: Mapping[str, Track] | None = None
    trades: TradeList | None = None

    def only(self, names: list[str]) -> "Supplied":
        column_of = {name: column for column, name in enumerate(self.table.names)}
        values = self.table.values[:, [column_of[name] for name in names]]
        rows = ~np.isnan(values).all(axis=1)
        times = None if self.table.times is None else self.table.times[rows]
        return replace(self, table=replace(self.table, names=tuple(names), times=times, values=values[rows]))

    def noting(self, *notes: str) -> "Supplied":
        return replace(self, table=replace(self.table, notes=(*self.table.notes, *notes)))

    def tracks(self, benchmark: Floats | None, incumbent: Floats | None, tried: Floats | None) -> list[Track]:
        """Each on its own bars, so that no track loses a bar because a rival lacks it."""
        tracks = []
        for name, values in zip(self.table.names, np.ascontiguousarray(self.table.values.T), strict=True):
            gaps = np.isnan(values)
            own = ~gaps if gaps.any() else slice(None)
            track = self.runs[name] if self.runs else Track(name, (values[None, own],))
            market, rival = (None if each is None else each[own] for each in (benchmark, incumbent))
            tracks.append(replace(track, benchmark=market, incumbent=rival, tried=tried))
        return tracks

    def year(self) -> tuple[float, str]:
        return self.trades.per_year() if self.trades else calendar.periods_per_year(self.table)

    def notes(self) -> tuple[str, ...]:
        return (*self.table.notes, *(() if self.trades else returns_warnings(self.table)))


def read(source: object, reading: Reading, seeds: int = 1) -> Supplied:
    found = source if isinstance(source, Trades) else read_supplied(source, reading, seeds=seeds)
    if seeds != 1 and not isinstance(found, tuple):
        raise BadInput("Only a submissions file has seeds. Leave out --seeds.")
    if isinstance(found, ReturnsTable):
        return Supplied(found)
    if isinstance(found, Trades | ListedTrades):
        trades = trade_list(found)
        return Supplied(trades.table(), trades=trades)
    joined = [record_of(track).returns for track in found]
    values = np.full((max(map(len, joined)), len(joined)), np.nan)
    for column, returns in enumerate(joined):
        values[: len(returns), column] = returns
    runs = {track.name: track for track in found}
    return Supplied(ReturnsTable(tuple(runs), None, values), runs)
