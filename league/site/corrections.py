"""What a correction changed: the prices that it replaced, and the rows that moved on the next board."""

import heapq
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from league.protocol.archive import Archive
from league.protocol.opened import opened_rounds
from league.protocol.prices import Prices, cut
from league.protocol.season import Rules
from league.reader.replay import Snapshot
from league.site.pages import Download, Signing
from league.views.board import Board
from league.views.rows import Row

MOST_PRICES = 200

_Bar = dict[str, Sequence[str | None]]
"""By column, a cell for each asset."""


class Change(NamedTuple):
    time: int
    asset: str
    column: str
    old: str | None
    new: str | None

    @property
    def share(self) -> float | None:
        """Of the old value, by which the new one differs."""
        return float(self.new) / float(self.old) - 1 if self.new and self.old and float(self.old) else None


class Changes(NamedTuple):
    largest: list[Change]
    total: int
    shut: range
    """The corrected rounds of a private season that no published key opens."""


class Move(NamedTuple):
    old: Row
    new: Row


def outdates(correction: Download, signing: Signing) -> bool:
    """Whether this board was scored on prices that the correction replaced."""
    return signing.record < correction.record and signing.through_round >= correction.first


def price_changes(snapshot: Snapshot, name: str, correction: Download, known: Sequence[Download]) -> Changes:
    """`known` holds all the season's releases and corrections, in order."""
    season, rules = snapshot.state.season(name)
    last = min(correction.last, opened_rounds(snapshot.archive, season, rules))
    earlier, found = [each for each in reversed(known) if each.record < correction.record], set[Change]()
    for number in range(correction.first, last + 1):
        replaced = next(each for each in earlier if each.first <= number <= each.last)
        found.update(_differences(snapshot.archive, rules, number, replaced, correction))
    largest = heapq.nsmallest(MOST_PRICES, found, key=lambda each: (-_size(each), *map(str, each)))
    return Changes(largest, len(found), range(max(last + 1, correction.first), correction.last + 1))


def _size(change: Change) -> float:
    """A price that came or went ranks below every one that moved."""
    return -math.inf if change.share is None else abs(change.share)


def _differences(archive: Archive, rules: Rules, number: int, *downloads: Download) -> Iterator[Change]:
    old, new = (archive.prices(bytes.fromhex(each.digest)) for each in downloads)
    was, now = _bars(old, rules, number), _bars(new, rules, number)
    gaps = [None] * len(old.assets)
    for time in was.keys() | now.keys():
        before, after = was.get(time, {}), now.get(time, {})
        for column in before.keys() | after.keys():
            # An asset that was added since has no old prices, and could not be held.
            cells = zip(new.assets, before.get(column, gaps), after.get(column, gaps), strict=False)
            yield from (Change(time, asset, column, a, b) for asset, a, b in cells if a != b)


def _bars(prices: Prices, rules: Rules, number: int) -> dict[int, _Bar]:
    """By time. Round 1 also has the bars from before the season."""
    ((start, end),) = cut(prices.times, rules.rounds[number - 1 : number], number)
    columns = {"close": prices.close} | {str(name): rows for name, rows in prices.columns.items()}
    return {
        prices.times[row]: {name: rows[row] for name, rows in columns.items()}
        for row in range(start if number > 1 else 0, end + 1)
    }


def moves(before: Board, after: Board) -> list[Move]:
    """The rows whose position, verdict, return or Sharpe ratio differs. New positions come first."""
    old = {row.entry: row for row in before.rows}
    pairs = (Move(old[row.entry], row) for row in after.rows if row.entry in old)
    moved = [each for each in pairs if _standing(each.old) != _standing(each.new)]
    return sorted(moved, key=lambda each: each.old.position == each.new.position)


def _standing(row: Row) -> tuple[object, ...]:
    return row.position, row.verdict, row.figures["total_return"], row.figures["sharpe"]
