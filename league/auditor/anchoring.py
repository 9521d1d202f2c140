"""What the anchors in a log leave uncovered, going by the log's own times.

This warns an operator, and proves nothing. `verify` judges the same rounds by the times inside the anchors.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import NamedTuple

from league.config.settings import AnchorSettings
from league.protocol import calendar, events
from league.reader.replay import Snapshot, mentioning

COSIGNATURE, TIMESTAMP = "cosignature", "timestamp"
_DECIDING = (events.SeasonOpened, events.StrategyCommitted, events.DecisionCommitted, events.EntryWithdrawn)


class Anchor(NamedTuple):
    time: int
    size: int
    method: str


def methods_of(settings: AnchorSettings) -> set[str]:
    used = {COSIGNATURE: settings.witnesses, TIMESTAMP: settings.timestamps}
    return {method for method, endpoints in used.items() if endpoints}


def anchors_in(snapshot: Snapshot) -> list[Anchor]:
    return [
        Anchor(record.time, record.statement.body["size"], record.statement.body["method"])
        for record in mentioning(snapshot, events.AnchorRecorded.kind)
        if record.statement.kind == events.AnchorRecorded.kind
    ]


def unanchored_rounds(snapshot: Snapshot, name: str, anchors: Collection[Anchor], now: int) -> Iterator[int]:
    """The rounds that have started, and whose entries and decisions no anchor had covered by then."""
    season, rules = snapshot.state.season(name)
    if rules.held_out or not season.entries:
        return
    times, sizes = [each.time for each in anchors], [0, *accumulate((each.size for each in anchors), max)]
    first = min(entry.first_round for entry in snapshot.state.entries(name))
    for number in range(first, calendar.last_round(season, rules) + 1):
        if (start := rules.rounds[number - 1].start) > now:
            return
        covered = sizes[bisect_right(times, start)]
        if _bears_on(snapshot, name, number, max(covered, season.record), calendar.deadline(rules, number)):
            yield number


def _bears_on(snapshot: Snapshot, name: str, number: int, start: int, deadline: int) -> bool:
    """Whether a record from index `start` on is one that this round depends on."""
    indexes, kinds = range(snapshot.head.size), {each.kind for each in _DECIDING}
    stop = bisect_left(indexes, deadline, lo=start, key=lambda index: snapshot.record(index).time)
    statements = (record.statement for record in mentioning(snapshot, name, start=start, stop=stop))
    return any(
        each.kind in kinds and each.body["season"] == name and each.body.get("round", 0) <= number
        for each in statements
    )


def missed_deadline(snapshot: Snapshot, method: str, now: int) -> tuple[str, int] | None:
    """The season and round of a deadline that has passed while records waited for this kind of anchor."""
    covered = max((each.size for each in anchors_in(snapshot) if each.method == method), default=0)
    waiting = (
        each for each in snapshot.records(covered) if each.statement.kind != events.AnchorRecorded.kind
    )
    if oldest := next(waiting, None):
        for season, rules in map(snapshot.state.season, snapshot.state.league.seasons):
            for number in range(calendar.last_round(season, rules) if season.entries else 0, 0, -1):
                if oldest.time < calendar.deadline(rules, number) <= now:
                    return season.name, number
    return None
