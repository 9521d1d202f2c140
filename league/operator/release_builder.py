"""From a user's price files to the table that a release holds."""

from bisect import bisect_right
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from league.config.times import DAY, parse_close
from league.errors import BadInput, Refused
from league.protocol.archive import Archive
from league.protocol.prices import Prices, boundary_row
from league.protocol.rules.data import may_lack_prices
from league.protocol.season import Rules
from league.protocol.state import Release, Season, State
from league.protocol.values import show_time, spell
from league.tables.prices import read_prices
from league.tables.types import PriceTable, Reading
from league.tables.warnings import history_changes, price_warnings
from ledger.limits import MAX_TIME

RISK_BARS = 60
"""The scorer measures risk on this many earlier bars, so the first release carries them."""

_LONG_WEEKEND = 4 * DAY
_RELEASES_COMPARED = 20
_PRICE_RANGE = (1e-20, 1e20)


def read_download(sources: Any, rules: Rules, reading: Reading) -> PriceTable:
    """The season's assets, with each bar at the instant when its price was fixed."""
    table = read_prices(sources, reading, assets=rules.assets, aliases=rules.aliases)
    if not len(table.times):
        raise BadInput(
            f"these files have no price for any asset of season {rules.name}. Check the column names."
        )
    close, doubts = parse_close(rules.close), table.doubts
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
    steps = np.diff(instants)
    if (steps <= 0).any():
        raise BadInput(
            f"{table.where(int(np.argmax(steps <= 0)) + 1, 0)}: this time is skipped or repeated when clocks "
            "change. Give times with their offsets."
        )
    if len(steps) and np.median(steps) < DAY / 2 and float(rules.periods_per_year) <= 366:
        raise BadInput(
            f"these are intraday bars, and season {rules.name} counts {rules.periods_per_year} bars a year. "
            "Give daily closes."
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


def release_of(
    table: PriceTable, season: Season, rules: Rules, first: int, last: int, previous: Release | None
) -> tuple[Prices, list[str]]:
    """The prices of rounds `first` to `last`, which the table must reach, and what looks wrong in them."""
    times = instants_of(table)
    start, stop = (
        boundary_row(times, rules.rounds[first - 1].start),
        boundary_row(times, rules.rounds[last - 1].end) + 1,
    )
    if previous is None:
        if times[0] > rules.rounds[0].start + _LONG_WEEKEND:
            raise Refused(
                f"round 1 starts at {show_time(rules.rounds[0].start)}, and these prices only at "
                f"{show_time(times[0])}. Include its first bar, or one before it."
            )
        start = _history_start(table, start, max(RISK_BARS, rules.code.warmup))
    elif previous.end in times[:stop]:
        start = times.index(previous.end)
        table = _with_gaps_of(previous, table, start)
    else:
        raise Refused(
            f"round {first} starts with the bar of {show_time(previous.end)}, which these prices lack. "
            "Download from that bar on, so that the round's returns come from one download."
        )
    exempt = may_lack_prices(season, last)
    for place in np.flatnonzero(np.isnan(table.close).all(axis=0)):
        if (
            rules.max_gap is not None
            and place not in exempt
            and not (previous and place < len(previous.stale) and previous.stale[place])
        ):
            raise BadInput(
                f"these files have no price for {rules.assets[place]}. Check its name, or add its file."
            )
    part = rows_of(table, start, stop)
    return as_prices(part, _last_prices(table, start)), [
        *price_warnings(part),
        *_moved(times, rules, first, last),
    ]


def as_prices(table: PriceTable, before: list[str | None] | None = None) -> Prices:
    with np.errstate(invalid="ignore"):
        bad = np.argwhere((table.close < _PRICE_RANGE[0]) | (table.close > _PRICE_RANGE[1]))
    for row, asset in bad[:1].tolist():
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
    values = np.where(np.abs(values) < _PRICE_RANGE[0], 0.0, values)
    lacking = values <= 0 if name in ("open", "high", "low") else np.abs(values) > _PRICE_RANGE[1]
    return np.where(lacking, np.nan, values)


def _cells(values: Any) -> list[list[str | None]]:
    return [[spell(cell) if cell == cell else None for cell in row] for row in values.tolist()]


def _history_start(table: PriceTable, start: int, bars: int) -> int:
    """History is never scored, so it just stops short of a price that has no return."""
    unusable = np.flatnonzero((table.close[:start] <= 0).any(axis=1))
    return max(start - bars, int(unusable[-1]) + 1 if len(unusable) else 0)


def _with_gaps_of(previous: Release, table: PriceTable, row: int) -> PriceTable:
    """A price that arrived after its bar was released stays a gap, so that its return is counted once."""
    close = table.close.copy()
    close[row, np.flatnonzero(previous.stale)] = np.nan
    return replace(table, close=close)


def _last_prices(table: PriceTable, row: int) -> list[str | None]:
    before: list[str | None] = [None] * len(table.assets)
    for asset in np.flatnonzero(np.isnan(table.close[row])).tolist():
        earlier = table.close[:row, asset]
        for price in earlier[~np.isnan(earlier)][-1:].tolist():
            before[asset] = spell(price) if _PRICE_RANGE[0] <= price <= _PRICE_RANGE[1] else None
    return before


def _moved(times: list[int], rules: Rules, first: int, last: int) -> list[str]:
    boundaries = [(f"The end of round {n}", rules.rounds[n - 1].end) for n in range(first, last + 1)]
    boundaries = [("The start of round 1", rules.rounds[0].start)] * (first == 1) + boundaries
    moved = [(name, bar) for name, time in boundaries if (bar := times[boundary_row(times, time)]) != time]
    more = f" So do {len(moved) - 1:,} later boundaries." if len(moved) > 1 else ""
    return [
        f"{name} has no bar, and moves to the next one, {show_time(bar)}.{more}" for name, bar in moved[:1]
    ]


def changed_history(
    state: State, archive: Archive, rules: Rules, table: PriceTable, through: int
) -> list[str]:
    """Where a download's returns differ from those of the latest releases up to round `through`."""
    spans: dict[bytes, tuple[int, int]] = {}
    earliest = min(instants_of(rows_of(table, 0, 2))[1:], default=MAX_TIME)
    for number in range(through, 0, -1):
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
