"""Scores a backtest's runs, follows them bar by bar, and says what the figures rest on."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from league.backtests.backtester import Backtester, last_bars
from league.backtests.result import Backtest, TradedTracks
from league.protocol.values import counted
from league.runner.driver import Outcome
from league.runner.price_feed import PriceFeed
from league.tables.time_column import time_texts
from league.tables.types import PriceTable
from league.tables.warnings import price_warnings
from league.views.rows import Row, Tracks
from scoring.diagnostics.report import Trading, diagnose
from scoring.scorers import Memo
from scoring.v1.book import Books
from scoring.v1.exact import Floats
from scoring.v1.inputs import EntryInput, SeasonInput

_READING_NOTES, _STOPPED = 6, 3
_RESTS_ON_DATES = (
    "it is eligible only if no row uses a price from after its date. Check how the rows were dated: a week's "
    "signal that has the date of the week's start passes every gate"
)


def report(
    backtester: Backtester,
    prices: PriceTable,
    outcomes: Mapping[str, Sequence[Outcome]],
    *,
    trials: int,
    supplied: Collection[str],
    baselines: Collection[str],
    notes: Sequence[str],
    diagnostics: bool,
) -> Backtest:
    """`prices` has the feed's rows. The `supplied` entries are tables that the user worked out."""
    season, memo = backtester.season_input(outcomes), Memo()
    # The scorer counts every entry as a trial, and a baseline is none of the user's.
    entries = [
        each._replace(
            provenance="supplied" if each.name in supplied else each.provenance,
            trials=trials - len(baselines),
        )
        for each in season.entries
    ]
    season = replace(season, entries=entries)
    board = backtester.board(season, outcomes, memo)
    assert board.tracks
    tracks = _traded(board.tracks, season, memo, backtester.feed, prices)
    lasts = last_bars(prices.close)
    rows = tuple(_with_trading(row, tracks, prices, lasts, row.entry in baselines) for row in board.rows)
    ranked = [row.entry for row in rows if row.position is not None]
    own = [f"{row.entry}: {warning}." for row in rows for warning in row.extra["warnings"]]
    warnings = (*price_warnings(prices), *own)
    paid = [_paid(row) for row in rows if row.entry in ranked and row.entry not in baselines]
    said = (*board.notes, *_basis(backtester.feed, prices, tracks), *paid, *notes, *warnings)
    found = _diagnostics(tracks, ranked, season.seed) if diagnostics and ranked else None
    return Backtest(
        **vars(replace(board, rows=rows, notes=said, tracks=tracks, diagnostics=found)), warnings=warnings
    )


def _traded(
    tracks: Tracks, season: SeasonInput, memo: Memo, feed: PriceFeed, prices: PriceTable
) -> TradedTracks:
    """The scorer keeps no weights or costs, so its books trade once more."""
    market, cohort = memo.update(season)
    terms, runs = season.terms, [run for entry in season.entries for run in entry.runs]
    books, played = Books.flat(market.assets, len(runs)), feed.moves(terms)
    bars = market.ends[-1]
    by_run = np.zeros((bars, 2 + market.assets, len(runs)))
    for number, (start, end) in enumerate(pairwise(feed.bounds), 1):
        books.order([run(number) for run in runs], terms)
        for row in range(start, end):
            step = books.step(played[row], terms, row == end - 1 and number in terms.liquidate_after)
            by_run[row - feed.bounds[0]] = np.vstack(
                [step.turnover, step.trading_cost + step.holding_cost, step.held]
            )
    by_entry = dict(zip(cohort.names, cohort.average(by_run).transpose(2, 0, 1), strict=True))
    return TradedTracks(
        **vars(tracks),
        played={each.name: market.ends[_rounds_played(each, feed.rounds)] for each in season.entries},
        stamps=prices.times[-bars:],
        clock=prices.clock,
        assets=prices.assets,
        turnover={name: each[:, 0] for name, each in by_entry.items()},
        costs={name: each[:, 1] for name, each in by_entry.items()},
        weights={name: each[:, 2:] for name, each in by_entry.items()},
    )


def _with_trading(
    row: Row, tracks: TradedTracks, prices: PriceTable, lasts: Mapping[int, int], is_baseline: bool
) -> Row:
    stopped = [] if is_baseline else list(_stopped(tracks.weights[row.entry], prices, lasts))
    more = [f"and {len(stopped) - _STOPPED:,} more like it"] if len(stopped) > _STOPPED else []
    doubted = [_RESTS_ON_DATES] if row.eligible and row.provenance == "supplied" else []
    extra = {
        "warnings": [*row.extra["warnings"], *stopped[:_STOPPED], *more, *doubted],
        "turnover": float(tracks.turnover[row.entry].mean()) * tracks.periods_per_year,
        "costs": float(tracks.costs[row.entry].mean()) * tracks.periods_per_year,
        "baseline": is_baseline,
    }
    return replace(row, extra={**row.extra, **extra})


def _stopped(weights: Floats, prices: PriceTable, lasts: Mapping[int, int]) -> Iterator[str]:
    unscored = len(prices.times) - len(weights)
    for asset, last in lasts.items():
        if last >= unscored and weights[last - unscored, asset]:
            yield (
                f"it holds {prices.assets[asset]} when its prices stop, on "
                f"{time_texts(prices.times[[last]], prices.clock)[0]}. The position is cashed at that "
                "price, so a loss at delisting is not counted"
            )


def _rounds_played(entry: EntryInput, rounds: int) -> int:
    """Those before its code failed, or it broke the mandate."""
    return min([*entry.unknown, *filter(None, entry.flags.values()), rounds + 1]) - 1


def _basis(feed: PriceFeed, prices: PriceTable, tracks: TradedTracks) -> Iterator[str]:
    first, start, last = time_texts(prices.times[[0, feed.bounds[0], -1]], prices.clock)
    code, fill = feed.rules.code, feed.rules.fill
    yield (
        f"Prices: {counted(len(prices.assets), 'asset')} from {first} to {last}, of which the "
        f"{counted(len(tracks.stamps), 'bar')} after {start} are scored."
    )
    yield from prices.notes[:_READING_NOTES]
    if fill == "open":
        when = f"at the next open after {counted(code.lag, 'more close')}" if code.lag else "at the next open"
    else:
        when = f"at the close {counted(code.lag, 'bar')} later" if code.lag else "at that same close"
    yield f"An order is decided after a bar's close, and is filled {when}. Change that with --lag."


def _paid(row: Row) -> str:
    return (
        f"{row.entry} trades {row.extra['turnover']:,.1f} times its equity a year, and pays "
        f"{row.extra['costs']:.2%} a year in costs."
    )


def _diagnostics(tracks: TradedTracks, names: list[str], seed: bytes) -> dict[str, object]:
    return diagnose(
        names,
        np.column_stack([tracks.returns[name] for name in names]),
        tracks.periods_per_year,
        benchmark=tracks.benchmark,
        trading={name: Trading(tracks.turnover[name], tracks.costs[name]) for name in names},
        seed=seed,
    )
