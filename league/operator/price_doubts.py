"""What a download shows that a person should look at before it is signed."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import numpy as np

from league.config.markets import TradingDays, halted_assets
from league.operator.holds import Doubt
from league.operator.release_builder import release_of
from league.protocol.prices import boundary_row
from league.protocol.rules.data import may_lack_prices
from league.protocol.season import Rules
from league.protocol.state import Release, Season
from league.protocol.values import show_time
from league.tables.daily_bars import is_daily
from league.tables.season_prices import instants_of
from league.tables.types import PriceTable
from league.tables.warnings import JUMP, long_breaks

_TAIL_BYTES, _LINES_COMPARED = 2**20, 20


class Check(NamedTuple):
    """A second source's prices."""

    first: str
    second: str
    table: PriceTable
    tolerance: float


@dataclass(frozen=True)
class _Download:
    table: PriceTable
    times: list[int]
    season: Season
    since: int
    """The time of the last released bar, or else the season's start."""
    start: int
    """The row on which the first unreleased round starts."""
    ends: list[int]
    """The row on which each round ends, from that one to the last that the table reaches."""

    @property
    def first_new(self) -> int:
        """The first row that is not released yet."""
        return self.start + 1 if self.season.released else self.start

    def doubt(self, row: int, kind: str, says: str, time: int | None = None) -> Doubt:
        number, time = self.season.released + 1 + bisect_left(self.ends, row), time or self.times[row]
        return Doubt(number, f"{kind} {time}", says.replace("{when}", show_time(time)))

    def missing(self, row: int, place: int) -> Doubt:
        asset = self.table.assets[place]
        return self.doubt(row, f"missing {asset}", f"{asset} has no close for {{when}} yet.")


def doubts_about(
    table: PriceTable,
    season: Season,
    rules: Rules,
    previous: Release | None,
    cut_at: int | None,
    check: Check | None,
) -> list[Doubt]:
    """The table reaches the next round's end. `cut_at` is the time of a bar whose line may be cut short."""
    times, first = instants_of(table), season.released + 1
    last = bisect_right(rules.rounds, times[-1], key=lambda each: each.end)
    release_of(table, season, rules, first, last, previous)  # What cannot be released is an error at once.
    ends = [boundary_row(times, each.end) for each in rules.rounds[first - 1 : last]]
    start, days = rules.rounds[first - 1].start, TradingDays.of(rules) if is_daily(times) else None
    download = _Download(
        table, times, season, previous.end if previous else start, boundary_row(times, start), ends
    )
    found = [*_jumps(download), *_repeated(download), *(_disagreements(download, check) if check else ())]
    halted = halted_assets(previous, days)
    unplaced = [place for place in range(len(table.assets)) if not days or len(days.markets_of(place)) > 1]
    found += _unposted(download, halted, unplaced)
    found += _off_calendar(download, days, halted) if days else _breaks(download)
    if cut_at == times[ends[-1]]:
        says = "The download seems to be cut off inside a number, on the bar of {when}."
        found.append(download.doubt(ends[-1], "cut", says)._replace(expires=False))
    return list(dict.fromkeys(found))  # Two checks can find the same missing close.


def is_cut_off(files: Sequence[Path]) -> bool:
    """Whether one stops, with no line end, in a number with fewer decimals than the lines before it have."""
    for path in filter(Path.is_file, files):
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
            lines = file.read().split(b"\n")[-_LINES_COMPARED:]
        *earlier, last = (_decimals(line) for line in lines)
        usual = [each for each in earlier if each is not None]
        if last is not None and usual and last < median_low(usual):
            return True
    return False


def _decimals(line: bytes) -> int | None:
    """Of the number that ends a line. Where a semicolon or a tab parts the cells, the mark may be a comma."""
    cell = re.split(rb"[;\t]" if re.search(rb"[;\t]", line) else rb",", line)[-1].strip(b'" \r')
    number = re.fullmatch(rb"\d+(?:[.,](\d*))?", cell)
    return len(number[1] or b"") if number else None


def _jumps(download: _Download) -> Iterator[Doubt]:
    """A split, a number that lost its last digits, or a crash."""
    retired = dict(download.season.retired)
    for place, asset in enumerate(download.table.assets):
        close = download.table.close[: download.ends[-1] + 1, place]
        rows = np.flatnonzero(close > 0)
        growth = close[rows[1:]] / close[rows[:-1]]
        for step in np.flatnonzero((np.maximum(growth, 1 / growth) >= JUMP) & (rows[1:] > download.start)):
            says = f"{asset} moves by {growth[step] - 1:+.0%} at {{when}}, as in a split or a cut-off number."
            doubt = download.doubt(int(rows[step + 1]), f"jump {asset}", says)
            if place not in retired or doubt.round < retired[place]:
                yield doubt


def _unposted(download: _Download, halted: set[int], places: Iterable[int]) -> Iterator[Doubt]:
    """A later price shows a gap to be real, as on one market's holiday. A halt is held once, as it starts."""
    for place in places:
        latest = int(np.flatnonzero(~np.isnan(download.table.close[:, place])).max(initial=-1))
        if latest < download.ends[-1] and not (latest <= download.start and place in halted):
            doubt = download.missing(download.ends[bisect_right(download.ends, latest)], place)
            if place not in may_lack_prices(download.season, doubt.round):
                yield doubt


def _off_calendar(download: _Download, days: TradingDays, halted: set[int]) -> Iterator[Doubt]:
    """The calendar says which bars there must be, and which assets have a close on each."""
    table, numbers = download.table, range(download.first_new, download.ends[-1] + 1)
    rows, halted = {days.date_of(download.times[row]): row for row in numbers}, set(halted)
    first = days.date_of(download.since) + timedelta(days=1 if download.season.released else 0)
    for day, row in rows.items():
        if not days.closes(day):
            yield download.doubt(
                row, "shut", "There is a bar for {when}, when no market of the season trades."
            )
    for day in days.between(first, days.date_of(download.times[download.ends[-1]])):
        if day not in rows:
            says, time = "There is no bar for {when}, which was a trading day.", days.close.on(day)
            yield download.doubt(bisect_left(download.times, time), "break", says, time)
            continue
        halted &= (gaps := set(np.flatnonzero(np.isnan(table.close[rows[day]])).tolist()))
        for place in sorted(gaps - halted):
            doubt = download.missing(rows[day], place)
            if days.trades(place, day) and place not in may_lack_prices(download.season, doubt.round):
                halted.add(place)
                yield doubt


def _disagreements(download: _Download, check: Check) -> Iterator[Doubt]:
    """Returns are compared, since vendors adjust a history by different factors. No price is quoted."""
    times, rows = instants_of(check.table), np.arange(download.ends[-1] + 1)
    theirs = np.full_like(download.table.close[rows], np.nan)
    _, ours_at, theirs_at = np.intersect1d(download.times[: len(rows)], times, return_indices=True)
    theirs[ours_at] = check.table.close[theirs_at]
    for place, asset in enumerate(download.table.assets):
        ours, other = download.table.close[rows, place], theirs[:, place]
        both = rows[(ours > 0) & (other > 0)]
        apart = np.abs(np.diff(ours[both]) / ours[both[:-1]] - np.diff(other[both]) / other[both[:-1]])
        found = []
        for row, gap in zip(both[1:].tolist(), apart.tolist(), strict=True):
            if gap > check.tolerance and row > download.start:
                says = f"{check.first} and {check.second} differ by {gap:.2%} on the return of {asset}"
                found.append(
                    download.doubt(row, f"differs {asset}", says + " at {when}.")._replace(expires=False)
                )
        for row in rows[(ours > 0) & ~(other > 0)].tolist():
            if row >= download.first_new:
                says = f"{check.second} has no close of {asset} for {{when}}, to check that of {check.first}."
                found.append(download.doubt(row, f"unchecked {asset}", says))
        yield from (each for each in found if place not in may_lack_prices(download.season, each.round))


def _repeated(download: _Download) -> Iterator[Doubt]:
    """Some sources fill the newest bar with the one before, until its closes come in."""
    close, row = download.table.close, download.ends[-1]
    if row == len(close) - 1 > 0 and close.shape[1] > 1 and (close[row] == close[row - 1]).all():
        yield download.doubt(row, "repeat", "Every close of {when} is the same as on the bar before.")


def _breaks(download: _Download) -> Iterator[Doubt]:
    """Rows that are left out move the ends of rounds."""
    for row in long_breaks(download.table).tolist():
        if download.start <= row < download.ends[-1]:
            says = f"There is no bar between {show_time(download.times[row])} and {{when}}."
            yield download.doubt(row + 1, "break", says)
