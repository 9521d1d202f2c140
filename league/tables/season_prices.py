"""A user's price files as a season reads them, and as the log holds them."""

from bisect import bisect_right
from dataclasses import replace
from datetime import date, datetime
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import to_json

from league.config.times import DAY, Close, parse_close
from league.errors import BadInput
from league.protocol.archive import Archive
from league.protocol.bars import PRICE_COLUMNS
from league.protocol.opened import opened_rounds
from league.protocol.prices import Prices
from league.protocol.season import Rules
from league.protocol.state import Release, Season, State
from league.protocol.values import as_datetime, format_decimal, show_time
from league.tables.prices import read_prices
from league.tables.types import PriceTable, Reading
from league.tables.warnings import history_changes
from ledger.limits import MAX_TIME

_RELEASES_COMPARED = 20

_MARGIN = 7 * DAY

PRICE_RANGE = (1e-20, 1e20)

RISK_BARS = 60
"""The scorer measures risk on this many earlier bars, so the first release carries them."""


class Wanted(NamedTuple):
    assets: tuple[str, ...]
    start: date
    end: date


def wanted_prices(season: Season, rules: Rules, first: int, until: int) -> Wanted:
    """For the rounds from `first` on. It reaches back to the bar that they start on, or to the history."""
    bars = 0 if first > 1 else max(RISK_BARS, rules.code.longest_warmup)
    history = int(1.25 * bars * 365 * DAY / float(rules.periods_per_year))
    start = max(rules.rounds[first - 1].start - history - _MARGIN, 0)
    # Under rules 2, an asset that is retired with no last price is cashed at its real one.
    live = {place for place, named in season.retired if rules.version > 1 and named > first}
    retired = dict(season.retired).keys() - (live - dict(season.last_prices).keys())
    assets = tuple(asset for place, asset in enumerate(rules.assets) if place not in retired)
    return Wanted(assets, as_datetime(start).date(), as_datetime(until).date())


def with_old_names(wanted: Wanted, season: Season, first: int) -> Wanted:
    """A round keeps the names under which it was decided, and a new name may have been another security's."""
    earlier = (before for _, since, before in season.renamed if first < since)
    return wanted._replace(assets=tuple(dict.fromkeys((*wanted.assets, *earlier))))


def read_season_prices(sources: Any, rules: Rules, reading: Reading) -> PriceTable:
    """The season's assets, with each bar at the instant when its price was fixed."""
    return for_season(read_prices(sources, reading, assets=rules.assets, aliases=rules.aliases), rules)


def for_season(table: PriceTable, rules: Rules) -> PriceTable:
    if not len(table.times):
        raise BadInput(
            f"these files have no price for any asset of season {rules.name}. Check the column names."
        )
    table = on_clock(table, parse_close(rules.close))
    steps = np.diff(table.times.astype(np.int64))
    if len(steps) and np.median(steps) < DAY / 2 and float(rules.periods_per_year) <= 366:
        raise BadInput(
            f"these are intraday bars, and season {rules.name} counts {rules.periods_per_year} bars a year. "
            "Give daily closes. If markets close at different times, give the prices by date."
        )
    return table


def on_clock(table: PriceTable, close: Close) -> PriceTable:
    """A date stands for its close, and a time that names no zone is in the close's."""
    doubts = table.doubts
    table = rows_of(table, int(np.searchsorted(table.times, np.datetime64("1970-01-03"))), len(table.times))
    if not len(table.times):
        raise BadInput("these prices all lie before 1970, where a league's times begin. Check the dates.")
    moments: list[datetime] = table.times.astype("datetime64[s]").tolist()
    if table.clock == "date":
        instants = [close.on(moment.date()) for moment in moments]
    elif table.clock == "local":
        instants = [close.instant(moment) for moment in moments]
        doubts += (
            f"The times name no zone, so they were read in the season's, {close.zone}. --timezone overrides "
            "that.",
        )
    else:
        instants = instants_of(table)
    if ((steps := np.diff(instants)) <= 0).any():
        raise BadInput(
            f"{table.where(int(np.argmax(steps <= 0)) + 1, 0)}: this time is skipped or repeated when clocks "
            "change. Give times with their offsets."
        )
    return replace(table, times=np.array(instants, "datetime64[s]"), clock="utc", doubts=doubts)


def instants_of(table: PriceTable) -> list[int]:
    return [min(int(instant), MAX_TIME) for instant in table.times.astype("datetime64[s]").astype(np.int64)]


def rows_of(table: PriceTable, start: int, stop: int) -> PriceTable:
    return replace(
        table,
        times=table.times[start:stop],
        close=table.close[start:stop],
        columns={name: column[start:stop] for name, column in table.columns.items()},
        where=lambda row, asset: table.where(row + start, asset),
    )


def until(table: PriceTable, time: int) -> PriceTable:
    """A vendor's row for today is no close until the close has come."""
    return rows_of(table, 0, bisect_right(instants_of(table), time))


def as_prices(table: PriceTable, before: list[str | None] | None = None) -> Prices:
    with np.errstate(invalid="ignore"):
        bad = np.argwhere((table.close < PRICE_RANGE[0]) | (table.close > PRICE_RANGE[1]))
    if len(bad):
        row, asset = bad[0].tolist()
        price = table.close[row, asset]
        cause = (
            "a price at or below zero has no return" if price <= 0 else "that is beyond what can be scored"
        )
        raise BadInput(
            f"{table.where(row, asset)}: {table.assets[asset]} is {price:g} at "
            f"{show_time(instants_of(table)[row])}, "
            f"and {cause}. Leave that cell empty to make it a gap."
        )
    columns = {name: _usable(name, values) for name, values in table.columns.items()}
    return Prices.parse(
        {
            "assets": table.assets,
            "times": instants_of(table),
            "close": _cells(table.close),
            "before": before or [None] * len(table.assets),
            "columns": {
                name: _cells(values) for name, values in columns.items() if not np.isnan(values).all()
            },
        }
    )


def _usable(name: str, values: Any) -> Any:
    """Vendors write 0 for an open, high or low that they lack."""
    values = np.where(np.abs(values) < PRICE_RANGE[0], 0.0, values)
    lacking = values <= 0 if name in PRICE_COLUMNS else np.abs(values) > PRICE_RANGE[1]
    return np.where(lacking, np.nan, values)


def _cells(values: Any) -> list[list[str | None]]:
    return list(map(_row_cells, (values + 0.0).tolist()))  # Adding 0 turns -0.0 into 0.0.


def _row_cells(row: list[float]) -> list[str | None]:
    """JSON has the same shortest digits ten times sooner, where it needs no exponent."""
    text = to_json(row, inf_nan_mode="null").decode()[1:-1] + ","
    if "e" in text:
        return [format_decimal(cell) if cell == cell else None for cell in row]
    return [None if cell == "null" else cell for cell in text.replace(".0,", ",").split(",")[:-1]]


def changed_history(
    state: State, archive: Archive, rules: Rules, table: PriceTable, through: int
) -> list[str]:
    """Where a download's returns differ from those of the latest releases up to round `through`."""
    spans: dict[bytes, tuple[int, int]] = {}
    earliest = min(instants_of(rows_of(table, 0, 2))[1:], default=MAX_TIME)
    for number in range(min(through, opened_rounds(archive, *state.season(rules.name))), 0, -1):
        release = state.need(Release, rules.name, number)
        if release.end < earliest or (release.digest not in spans and len(spans) == _RELEASES_COMPARED):
            break
        spans[release.digest] = (release.rows[0], spans.get(release.digest, release.rows)[1])
    found: list[str] = []
    for digest, (start, end) in spans.items():
        bars = archive.bars(digest, len(rules.assets), (start, end), ())
        earlier = PriceTable(
            rules.assets, np.array(bars.times, "datetime64[s]"), "utc", bars.close, table.where
        )
        found += history_changes(earlier, table)
    return found[:_RELEASES_COMPARED]
