"""Compares the released prices that are in force with a verifier's own.

Within one release, an asset's prices and the verifier's must differ by one factor. That is to say that every
return agrees, over one bar or many, whatever a vendor has since done to rescale the history.
"""

import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from league.config.markets import check_zones
from league.errors import Corrupt
from league.protocol.opened import opened_rounds
from league.protocol.projection import released_rounds
from league.protocol.season import Rules
from league.protocol.state import Release, Season
from league.protocol.values import counted, format_decimal, listed, show_time
from league.reader.replay import Snapshot
from league.sources import Source, fetch_prices
from league.tables.prices import NoSuchAssets
from league.tables.renames import read_renamed
from league.tables.season_prices import for_season, instants_of, wanted_prices, with_old_names
from league.tables.types import PriceTable, Reading
from league.tables.warnings import half_step
from league.verifier.assurance.inputs import Closes
from league.verifier.assurance.own_last_prices import stop_times, traded
from league.verifier.finding import Finding
from scoring.v1.exact import Bools, Floats
from scoring.v1.inputs import Bars

TOLERANCE = 1e-5
"""Of each price, beyond half of the last decimal place on either side. Some vendors keep six digits."""
COARSE = 5e-3
"""A price that rounding could move by more than this share confirms nothing, unless it is the same."""
HOLE = 5
"""So many released bars in a row that a file lacks are a hole in the file, and no invention."""
_PATIENCE = 600
"""Seconds that the download of one season may take."""

Times = NDArray[np.int64]


class _Span(NamedTuple):
    """The rounds in a row that one release is in force for. The first also has the bars before round 1."""

    record: int
    bars: Bars
    live: Bools
    """Bars by assets: whether the season held the asset then."""
    since: int
    """From when no bar may be lacking."""
    inherited: int
    """How many assets the span before had."""

    @property
    def joined(self) -> bool:
        """Whether the first bar is the last of the span before, which answers for its gaps."""
        return self.inherited > 0


@dataclass
class _Coverage:
    released: int = 0
    compared: int = 0
    largest: float = 0.0
    """The largest difference in a return over one bar."""
    lacking: dict[str, None] = field(default_factory=dict)
    """What was not wholly compared, in order."""


class _Own:
    """The verifier's prices."""

    def __init__(self, table: PriceTable, stopped: Mapping[int, int]) -> None:
        self.table, self.times = table, np.array(instants_of(table), dtype=np.int64)
        close = traded(table.close, self.times, stopped)
        self.close = np.where(close > 0, close, np.nan)
        self.priced = ~np.isnan(self.close)
        self.rounding = [half_step(column[~np.isnan(column)]) for column in self.close.T]
        self.first = np.where(self.priced, self.times[:, None], np.inf).min(axis=0, initial=np.inf)
        self.last = np.where(self.priced, self.times[:, None], -np.inf).max(axis=0, initial=-np.inf)

    def rows_at(self, times: Times) -> tuple[Times, Bools]:
        rows = np.minimum(np.searchsorted(self.times, times), len(self.times) - 1)
        return rows, self.times[rows] == times

    def last_before(self, time: int, place: int) -> int | None:
        """The row of an asset's last earlier price, if these prices go on to that time."""
        earlier = np.flatnonzero(self.priced[:, place] & (self.times < time))
        return int(earlier[-1]) if len(earlier) and self.times[-1] >= time else None

    def quote(self, row: int, place: int) -> str:
        return f"{self.table.where(row, place)} has {format_decimal(self.close[row, place])}"


def read_own_prices(
    log: Snapshot, seasons: Collection[str], prices: Any, reading: Reading, closes: Closes
) -> dict[str, PriceTable]:
    """For each of these seasons that has prices. Her files need not have the assets of every one."""
    state, tables, faults = log.state, {}, []
    released = [name for name in seasons if state.season(name)[0].released]
    if isinstance(prices, Source):
        found = {name: _download(log, name, prices, closes) for name in released}
        return {name: table for name, table in found.items() if table}
    for name in released or list(seasons)[-1:]:
        try:
            tables[name] = read_renamed(prices, *state.season(name), reading)
        except NoSuchAssets as fault:
            faults.append(fault)
    if faults and not tables:
        raise faults[-1]
    return tables


def _download(log: Snapshot, name: str, source: Source, closes: Closes) -> PriceTable | None:
    """Of all its assets, whatever the operator has retired. It runs to today, to show how a halt ended."""
    (season, rules), now = log.state.season(name), int(time.time())
    if not opened_rounds(log.archive, season, rules):
        return None
    wanted = with_old_names(wanted_prices(season, rules, 1, now)._replace(assets=rules.assets), season, 1)
    table = fetch_prices(source, *wanted, now=now, timeout=_PATIENCE)
    stated = {asset: [close] for asset, close in zip(rules.assets, closes.of(rules), strict=True) if close}
    stated |= {before: stated.get(rules.assets[place], []) for place, _, before in season.renamed}
    check_zones(
        table.zones, lambda asset: stated.get(asset, []), "Name its market, as in --market ASSET=CODE."
    )
    return None if np.isnan(table.close).all() else read_renamed(table, season, rules, Reading())


def compare_prices(replayed: Snapshot, prices: PriceTable, season: str) -> Finding:
    """Raises `Corrupt`, with the index of the release, at the first price or bar that differs."""
    chosen, rules = replayed.state.season(season)
    if not (through := opened_rounds(replayed.archive, chosen, rules)):
        why = "is private, and no key opens its prices" if chosen.released else "has released no prices yet"
        return Finding("unchecked", f"season {chosen.name} {why}")
    rounds = released_rounds(replayed.state, replayed.archive, rules, through if chosen.last_prices else 0)
    own = _Own(for_season(prices, rules), stop_times(chosen, rounds))
    spans = list(_spans(replayed, chosen, rules, through))
    times = np.unique(np.concatenate([span.bars.times for span in spans]))
    needed = f"{show_time(int(times[0]))} to {show_time(int(times[-1]))}"
    coverage = _Coverage()
    if len(own.times) and own.rows_at(times)[1].any():
        invented = _unknown_bars(own, times)
        for span in spans:
            _check_bars(span, own, rules, invented)
            _check_bridges(span, own, rules)
            for place in np.flatnonzero(span.live.any(axis=0)).tolist():
                _compare_asset(span, own, rules, place, coverage)
            _compare_charges(span, own, rules, coverage)
    found = _finding(chosen.name, coverage, len(spans), needed)
    if through == chosen.released or not coverage.compared:
        return found
    return found._replace(status="partial", says=f"{found.says}. Those after round {through} are encrypted")


def _spans(snapshot: Snapshot, season: Season, rules: Rules, through: int) -> Iterator[_Span]:
    numbers, assets = range(1, through + 1), len(rules.assets)
    releases = {number: snapshot.state.need(Release, season.name, number) for number in numbers}
    for record, together in groupby(numbers, lambda number: releases[number].record):
        rounds = list(together)
        first, joined = releases[rounds[0]], rounds[0] > 1
        start, end = first.rows[0] if joined else 0, releases[rounds[-1]].rows[1]
        bars = snapshot.archive.bars(first.digest, assets, (start, end), ())
        live = np.ones(bars.close.shape, dtype=bool)
        live[:, len(snapshot.archive.prices(first.digest).assets) :] = False
        # Only the round that a ruling named ends the duty to release an asset's prices.
        for place, named in season.retired:
            if named <= rounds[-1]:
                live[0 if named <= rounds[0] else releases[named].rows[0] - start + 1 :, place] = False
        for place, named in season.added:
            if named > rounds[0]:
                live[: releases[named].rows[0] - start if named in rounds else None, place] = False
        since = bars.times[0] if joined else min(bars.times[0], rules.rounds[0].start)
        yield _Span(record, bars, live, since, len(releases[rounds[0] - 1].stale) if joined else 0)


def _unknown_bars(own: _Own, times: Times) -> Times:
    """The released times that the verifier's file would have if they were real, and lacks."""
    if len(own.times) < 2 or np.median(np.diff(own.times)) > 2 * np.median(np.diff(times)):
        return times[:0]
    lacking = ~own.rows_at(times)[1]
    runs = np.cumsum(~lacking)
    unknown: Times = times[lacking & (np.bincount(runs, lacking)[runs] < HOLE)]
    return unknown


def _check_bars(span: _Span, own: _Own, rules: Rules, unknown: Times) -> None:
    """No bar is left out, made up, or emptied of a price."""
    times, close = np.array(span.bars.times, dtype=np.int64), span.bars.close
    between = np.arange(np.searchsorted(own.times, span.since), np.searchsorted(own.times, times[-1]))
    extra = between[~np.isin(own.times[between], times)]
    if cell := _first_cell(own.priced[extra] & span.live[np.searchsorted(times, own.times[extra])]):
        row, place = cell
        what = f"{rules.assets[place]} at {show_time(int(own.times[extra[row]]))}"
        raise Corrupt(f"{what}: the release has no such bar, and {own.quote(extra[row], place)}", span.record)

    spanned = span.live & (own.first < times[:, None]) & (times[:, None] < own.last)
    if cell := _first_cell(np.isin(times, unknown)[:, None] & spanned & ~np.isnan(close)):
        row, place = cell
        what = f"{rules.assets[place]} at {show_time(int(times[row]))}"
        raise Corrupt(
            f"{what}: the release has {format_decimal(close[row, place])}, and your prices have no such bar",
            span.record,
        )

    rows, shared = own.rows_at(times)
    shared[0] &= not span.joined
    if cell := _first_cell(shared[:, None] & own.priced[rows] & span.live & np.isnan(close)):
        row, place = cell
        what = f"{rules.assets[place]} at {show_time(int(times[row]))}"
        raise Corrupt(f"{what}: the release has a gap, and {own.quote(rows[row], place)}", span.record)


def _first_cell(marked: Bools) -> tuple[int, int] | None:
    cells = np.argwhere(marked)
    return (int(cells[0, 0]), int(cells[0, 1])) if len(cells) else None


def _check_bridges(span: _Span, own: _Own, rules: Rules) -> None:
    """A release that starts in a gap must give the price before it, or the return across the gap is lost."""
    bars = span.bars
    resumes = (span.live & ~np.isnan(bars.close)).any(axis=0)
    unbridged = np.isnan(bars.close[0]) & np.isnan(bars.before) & resumes
    for place in np.flatnonzero(unbridged[: span.inherited]).tolist():
        if (row := own.last_before(bars.times[0], place)) is not None:
            raise Corrupt(
                f"{rules.assets[place]} at {show_time(bars.times[0])}: the release has no price before this "
                f"gap, so the return across it is lost, and {own.quote(row, place)}",
                span.record,
            )


class _Pair(NamedTuple):
    time: int
    what: str
    released: float
    own: float
    row: int
    """In the verifier's table."""


def _pairs(span: _Span, own: _Own, rules: Rules, place: int) -> Iterator[_Pair]:
    """Every released price of an asset that a return is made from, beside the verifier's or NaN."""
    bars, asset = span.bars, rules.assets[place]
    rows, shared = own.rows_at(np.array(bars.times, dtype=np.int64))
    if not np.isnan(bars.before[place]):
        row = own.last_before(bars.times[0], place)
        theirs = np.nan if row is None else own.close[row, place]
        yield _Pair(
            bars.times[0], f"the last price of {asset} before its gap", bars.before[place], theirs, row or 0
        )
    columns: list[tuple[str, Floats, Floats | None]] = [(asset, bars.close, own.close)]
    if rules.fill == "open":
        columns.insert(0, (f"the open of {asset}", bars.columns["open"], own.table.columns.get("open")))
    for bar in np.flatnonzero(span.live[:, place]).tolist():
        for what, released, table in columns:
            if not np.isnan(released[bar, place]):
                theirs = table[rows[bar], place] if shared[bar] and table is not None else np.nan
                yield _Pair(bars.times[bar], what, released[bar, place], theirs, rows[bar])


def _compare_asset(span: _Span, own: _Own, rules: Rules, place: int, coverage: _Coverage) -> None:
    pairs = list(_pairs(span, own, rules, place))
    both = [pair for pair in pairs if pair.own > 0]
    compared = _compare_pairs(both, own, place, span.record, coverage) if len(both) > 1 else 0
    # A lone price makes no return, and the bar that two releases share is counted in the earlier.
    repeated = span.joined and bool(pairs)
    total = len(pairs) - repeated if len(pairs) > 1 else 0
    coverage.released += total
    coverage.compared += max(compared - repeated, 0)
    unseen = (
        own.first[place] == np.inf or own.times[0] > span.bars.times[0] or own.times[-1] < span.bars.times[-1]
    )
    if unseen or (total and compared < len(pairs)):
        coverage.lacking[rules.assets[place]] = None


def _compare_pairs(pairs: list[_Pair], own: _Own, place: int, record: int, coverage: _Coverage) -> int:
    """Gives how many of them were confirmed."""
    released, theirs = np.array([(pair.released, pair.own) for pair in pairs]).T
    if (released == theirs).all():
        return len(pairs)
    factors = np.log(theirs) - np.log(released)
    slack: Floats = half_step(released) / released + own.rounding[place] / theirs + TOLERANCE
    if (factors - slack).max() > (factors + slack).min():
        # The price to blame is the one furthest from the factor that the others share.
        usual = (
            int(np.argsort(factors)[(len(pairs) - 1) // 2])
            if len(pairs) > 2
            else int(np.abs(factors).argmin())
        )
        odd = pairs[int((np.abs(factors - factors[usual]) / slack).argmax())]
        scaled = f"{odd.own / np.exp(factors[usual]):.8g}"
        rescaled = f", or {scaled} on the release's scale" if abs(factors[usual]) > slack[usual] else ""
        raise Corrupt(
            f"{odd.what} at {show_time(odd.time)}: the release has {format_decimal(odd.released)}, and "
            f"{own.table.where(odd.row, place)} has {format_decimal(odd.own)}{rescaled}",
            record,
        )
    coverage.largest = max(coverage.largest, float(np.abs(np.diff(factors)).max()))
    return int(((slack <= COARSE) | (released == theirs)).sum())


def _compare_charges(span: _Span, own: _Own, rules: Rules, coverage: _Coverage) -> None:
    """Carry and spreads move returns too. They are rates, which no vendor rescales."""
    rows, shared = own.rows_at(np.array(span.bars.times, dtype=np.int64))
    for name in sorted({"carry", "spread"} & span.bars.columns.keys()):
        released, given = span.bars.columns[name], own.table.columns.get(name)
        theirs = np.full_like(released, np.nan) if given is None else given[rows]
        wanted, known = span.live & ~np.isnan(released), shared[:, None] & ~np.isnan(theirs)
        if cell := _first_cell(wanted & known & ~np.isclose(released, theirs, rtol=COARSE)):
            row, place = cell
            raise Corrupt(
                f"the {name} of {rules.assets[place]} at {show_time(span.bars.times[row])}: the release has "
                f"{format_decimal(released[row, place])}, and {own.table.where(rows[row], place)} has "
                f"{format_decimal(theirs[row, place])}",
                span.record,
            )
        if (wanted & ~known).any():
            coverage.lacking[f"the {name} column"] = None


def _finding(season: str, coverage: _Coverage, releases: int, needed: str) -> Finding:
    details = {
        "season": season,
        "released": coverage.released or None,
        "compared": coverage.compared,
        "not_covered": list(coverage.lacking),
        "largest_difference": coverage.largest,
    }
    if not coverage.compared:
        says = f"no return of {season} could be compared with yours. Its prices run from {needed}"
        return Finding("unchecked", says, {"prices": details})
    agree = (
        f"in {counted(releases, 'release')} of {season} give the same returns as yours, allowing each price "
        f"half of its last decimal place and {TOLERANCE * 1e4:g} bp; the largest difference is "
        f"{coverage.largest * 1e4:.2f} bp"
    )
    if not coverage.lacking:
        return Finding("pass", f"all {coverage.compared:,} prices {agree}", {"prices": details})
    says = (
        f"{coverage.compared:,} of {coverage.released:,} prices {agree}. Yours are missing or too coarse for "
        f"some of {listed(coverage.lacking)}. To cover it all, give every asset from {needed}"
    )
    return Finding("partial", says, {"prices": details})
