"""What a researcher brings, in any form, as tracks with their benchmark and incumbent beside them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from league.errors import BadInput, suggest
from league.research import calendar
from league.research.trades import TradeList, trade_list
from league.tables.grid import quote
from league.tables.returns import read_returns, read_supplied
from league.tables.time_column import time_texts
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


def with_rivals(
    supplied: Supplied, rivals: Mapping[str, tuple[object, Reading]], entry: str | None = None
) -> tuple[Supplied, dict[str, Floats]]:
    """The tracks to judge, and each rival on their bars. A rival is a source, or a track's name."""
    names = supplied.table.names
    inside = {what: given for what, (given, _) in rivals.items() if isinstance(given, str) and given in names}
    if entry is not None and entry not in names:
        raise BadInput(f"There is no track called {quote(str(entry))}. {suggest(str(entry), names)}")
    judged = [name for name in names if name not in inside.values()] if entry is None else [entry]
    if not judged:
        raise BadInput(f"The only track is the {next(iter(inside))}. Give one to judge beside it.")
    kept = supplied if len(judged) == len(names) else supplied.only(judged)
    joined = {}
    for what, (given, reading) in rivals.items():
        if what in inside:
            joined[what] = _beside(kept, _column(supplied, kept, inside[what]), what)
        elif given is not None:
            joined[what] = _beside(kept, _rival(given, reading, what, names), what)
    return kept, joined


def _column(given: Supplied, kept: Supplied, name: str) -> ReturnsTable:
    """A track of the same table. Without times, its rows are what joins it to the others."""
    table = given.table
    if table.times is not None:
        return given.only([name]).table
    judged = np.isin(table.names, kept.table.names)
    rows = ~np.isnan(table.values[:, judged]).all(axis=1)
    return ReturnsTable((name,), None, table.values[rows, table.names.index(name), None])


def _rival(source: object, reading: Reading, what: str, names: tuple[str, ...]) -> ReturnsTable:
    if isinstance(source, str) and not Path(source).suffix and not _exists(source):
        raise BadInput(f"The {what} {quote(source)} is no track and no file. {suggest(source, names)}")
    try:
        table = read_returns(source, reading, name=what)
    except BadInput as error:
        if what != "benchmark":
            raise
        # Answering with --units would change how the judged tracks are read too.
        raise BadInput(str(error).replace(" --units", " --benchmark-units")) from None
    if len(table.names) > 1:
        raise BadInput(f"The {what} has {len(table.names)} tracks. Give just one.")
    return table


def _exists(path: str) -> bool:
    try:
        return Path(path).exists()
    except OSError:
        return False


def _beside(supplied: Supplied, rival: ReturnsTable, what: str) -> Floats:
    """A rival's return on each of the table's bars. None is dropped, filled in or shifted."""
    if supplied.trades:
        return supplied.trades.beside(rival, what)
    table, values = supplied.table, rival.values[:, 0]
    if table.times is None or rival.times is None:
        if (bars := np.count_nonzero(~np.isnan(values))) != len(table.values) or bars != len(values):
            raise BadInput(
                f"The {what} has {bars:,} bars and the returns have {len(table.values):,}."
                " Give both dates, or the same bars."
            )
        return values
    if table.clock != rival.clock:
        raise BadInput(
            f"The {what} and the returns keep time differently ({rival.clock} and {table.clock})."
            " Give both dates, or both times in one --timezone."
        )
    calendar.require_alike(f"The {what}", rival.times, "the returns", table.times)
    if len(missing := table.times[~np.isin(table.times, rival.times)]):
        raise BadInput(
            f"The {what} has no return for {time_texts(missing[:1], table.clock)[0]}, and lacks"
            f" {len(missing):,} of {len(table.times):,} bars in all. Add them (0 on its holidays)."
        )
    return values[np.searchsorted(rival.times, table.times)]
