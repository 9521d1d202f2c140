"""What a backtest gives: a board, and what each entry earned, held and paid on every bar."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from league.backtests.backtester import BacktestBoard
from league.errors import BadInput
from league.tables.time_column import time_texts
from league.tables.types import Clock
from league.views.board import import_pandas
from league.views.rows import Tracks
from ledger.disk import write_atomic
from ledger.display import inert
from scoring.v1.exact import Floats

_HEADER = ("date", "entry", "return", "turnover", "cost")


@dataclass(frozen=True, kw_only=True)
class TradedTracks(Tracks):
    """Each mapping is by entry, with the mean of its seeds."""

    played: Mapping[str, int]
    """How many bars came before it was disqualified. It is all of them if it was not."""
    stamps: NDArray[np.datetime64]
    """Each bar's date or time, as the prices give it."""
    clock: Clock
    assets: tuple[str, ...]
    turnover: Mapping[str, Floats]
    costs: Mapping[str, Floats]
    weights: Mapping[str, Floats]
    """Bars by assets."""


@dataclass(frozen=True, repr=False)
class Backtest(BacktestBoard):
    """A `Board` of strategies that were played on past prices. Its tables by bar need pandas.

    Each has a row for every bar that was scored, with the date or time of the bar's close. Where an
    entry was disqualified, its later bars are NaN.

    Attributes:
        warnings: What looks wrong in the prices, and each row's warnings. `notes` includes them.
    """

    warnings: tuple[str, ...] = ()

    def __repr__(self) -> str:
        rows = [f"{row.entry}: {row.verdict_words}. {row.reason}" for row in self.rows]
        notes = [f"Warning: {note}" if note in self.warnings else note for note in self.notes]
        return "\n".join([self.title, *rows, self.summary, *notes])

    __str__ = __repr__

    @property
    def returns(self) -> Any:
        """A DataFrame with a column for each entry: its return after costs, in excess of cash."""
        return self._frame(self._traded.returns)

    @property
    def turnover(self) -> Any:
        """A DataFrame with a column for each entry: the value bought plus the value sold, over equity."""
        return self._frame(self._traded.turnover)

    @property
    def costs(self) -> Any:
        """A DataFrame with a column for each entry: what it paid to trade and to borrow, over equity."""
        return self._frame(self._traded.costs)

    @property
    def weights(self) -> Any:
        """A DataFrame with columns by entry and then by asset: the weights that were held over each bar."""
        pandas, traded = import_pandas(), self._traded
        columns = pandas.MultiIndex.from_product([traded.weights, traded.assets], names=["entry", "asset"])
        return pandas.DataFrame(
            np.hstack(list(self._until_failure(traded.weights).values())), self._index(), columns
        )

    @property
    def benchmark(self) -> Any:
        """A Series of the benchmark's returns in excess of cash, or None if the rules have no benchmark."""
        returns = self._traded.benchmark
        return None if returns is None else import_pandas().Series(returns, self._index(), name="benchmark")

    def to_csv(self, path: str | PathLike[str]) -> None:
        """Write a row for each entry and bar: its return, turnover and cost, and a weight for each asset.

        It replaces only a file that it wrote itself, and otherwise raises `BadInput`.
        """
        check_csv(path)
        traded, writer = self._traded, csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerow([*_HEADER, *(f"weight:{asset}" for asset in traded.assets)])
        dates = time_texts(traded.stamps, traded.clock)
        for name, weights in traded.weights.items():
            table = np.column_stack(
                [traded.returns[name], traded.turnover[name], traded.costs[name], weights]
            )
            rows = zip(dates, (table + 0.0).tolist(), strict=True)  # Adding 0 turns -0.0 into 0.0.
            writer.writerows([date, inert(name), *row] for date, row in islice(rows, traded.played[name]))
        write_atomic(Path(path), text.getvalue().encode(errors="replace"))

    @property
    def _traded(self) -> TradedTracks:
        return cast(TradedTracks, self.tracks)

    def _frame(self, by_entry: Mapping[str, Floats]) -> Any:
        return (
            import_pandas()
            .DataFrame(self._until_failure(by_entry), self._index())
            .rename_axis(columns="entry")
        )

    def _until_failure(self, by_entry: Mapping[str, Floats]) -> dict[str, Floats]:
        tables = {name: table.copy() for name, table in by_entry.items()}
        for name, table in tables.items():
            table[self._traded.played[name] :] = np.nan
        return tables

    def _index(self) -> Any:
        zone = "UTC" if self._traded.clock == "utc" else None
        return import_pandas().DatetimeIndex(
            self._traded.stamps.astype("datetime64[us]"), tz=zone, name="date"
        )


def check_csv(path: str | PathLike[str]) -> None:
    """A slip of the hand must not cost the prices, or the weights."""
    file, opening = Path(path), ",".join(_HEADER).encode()
    if file.suffix.lower() != ".csv" or file.is_dir():
        raise BadInput(f"{file}: the bars are written as CSV. Give a file such as bars.csv.")
    if file.is_file():
        with file.open("rb") as opened:
            if opened.read(len(opening)) not in (opening, b""):
                raise BadInput(f"{file} holds something else than a backtest's bars. Name another file.")
