"""Cuts the prices of some rounds from a download, so that they join those released before."""

from dataclasses import replace

import numpy as np

from league.config.markets import TradingDays, has_sessions
from league.config.times import DAY
from league.errors import BadInput, Refused
from league.protocol.prices import Prices, boundary_row
from league.protocol.rules.data import assets_in, may_lack_prices
from league.protocol.season import Rules
from league.protocol.state import Release, Season
from league.protocol.values import format_decimal, show_time
from league.tables.season_prices import PRICE_RANGE, RISK_BARS, as_prices, instants_of, rows_of
from league.tables.types import PriceTable
from league.tables.warnings import price_warnings

_LONG_WEEKEND = 4 * DAY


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
        start = _history_start(table, start, max(RISK_BARS, rules.code.longest_warmup))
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
    part = replace(rows_of(table, start, stop), assets=assets_in(season, rules, first))
    return as_prices(part, _last_prices(table, start)), [
        *price_warnings(part, exempt, _whole(part, rules)),
        *_moved(times, rules, first, last),
    ]


def _whole(table: PriceTable, rules: Rules) -> set[int]:
    """The assets that have a close on every day on which their market trades."""
    if not has_sessions(rules) or (days := TradingDays.of(rules)) is None:
        return set()
    rows = {days.date_of(time): row for row, time in enumerate(instants_of(table))}
    sessions = days.between(min(rows), max(rows))
    return {
        place
        for place, close in enumerate(table.close.T)
        if all(day in rows and close[rows[day]] > 0 for day in sessions if days.trades(place, day))
    }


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
        priced = earlier[~np.isnan(earlier)].tolist()
        if priced and PRICE_RANGE[0] <= priced[-1] <= PRICE_RANGE[1]:
            before[asset] = format_decimal(priced[-1])
    return before


def _moved(times: list[int], rules: Rules, first: int, last: int) -> list[str]:
    boundaries = [(f"The end of round {n}", rules.rounds[n - 1].end) for n in range(first, last + 1)]
    if first == 1:
        boundaries.insert(0, ("The start of round 1", rules.rounds[0].start))
    # With markets, a boundary is its day's earliest close, and the bar has the time of the latest.
    slack = DAY - 3_600 if has_sessions(rules) else 0
    moved = [
        (name, bar) for name, time in boundaries if (bar := times[boundary_row(times, time)]) > time + slack
    ]
    if not moved:
        return []
    name, bar = moved[0]
    more = f" So do {len(moved) - 1:,} later boundaries." if len(moved) > 1 else ""
    return [f"{name} has no bar, and moves to the next one, {show_time(bar)}.{more}"]
