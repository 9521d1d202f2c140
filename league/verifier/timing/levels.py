"""The level that each round and entry of a season earns.

A round earns a level if one anchor, made before its start, covers every record that bears on it. An entry is
judged in the same way, on its own records and the season's rules, so a rival's late record does not taint it.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from league.protocol import calendar
from league.protocol.state import Entry
from league.reader.replay import Snapshot
from league.verifier.timing.deadlines import Mark, Marks, SeasonMarks
from league.verifier.timing.evidence import LEVELS, AnchorTimes, Level


class Shown(NamedTuple):
    """How well one record is shown to have existed by the instant that a round needs."""

    season: str
    round: int
    level: Level
    mark: Mark
    before: int
    started: bool
    held_out: bool


def strength(shown: Shown) -> tuple[int, int]:
    """Of two at one level, the earlier round is named as the weaker."""
    return LEVELS.index(shown.level), shown.round


def _weaker(one: Shown, other: Shown) -> Shown:
    return min(one, other, key=strength)


class SeasonLevels:
    def __init__(self, log: Snapshot, name: str, marks: SeasonMarks, evidence: AnchorTimes) -> None:
        season, self._rules = log.state.season(name)
        self._marks, self._evidence = marks, evidence
        # A real witness signs real time, which a rehearsal's rounds need never reach.
        self._known = 0 if log.state.league.rehearsal else season.released
        self._last = calendar.last_round(season, self._rules)
        if not self._rules.rounds and season.no_awards != "cancelled":
            self._last = 1  # Rounds that are yet to be cut from held-out data.
        # No clock is read. A round that the log's time has not reached has no prices, and is on no board.
        self._now = max(log.head.time, evidence.latest)
        self.rounds = self._each_round(marks.rules, *marks.entries.values())
        self._started = sum(each.started for each in self.rounds)
        by_rules = self._each_round(marks.rules)
        backwards = accumulate(reversed(by_rules[: self._started]), _weaker)
        self._rules_from = [*reversed(list(backwards)), *by_rules[self._started :]]

    def rounds_of(self, entries: Iterable[Entry]) -> list[Shown]:
        """Each round, judged on the rules and the records of these entries alone."""
        return self._each_round(self._marks.rules, *(self._marks.entries[each.name] for each in entries))

    def weakest_of(self, entry: Entry) -> Shown | None:
        """A later round has a later start, so each record need only be tried against its first round."""
        first = entry.first_round
        if first > self._last:
            return None
        own = self._marks.entries[entry.name].items()
        tried = (self._show(number, mark) for number, mark in own if number <= max(self._started, first))
        return min([self._rules_from[first - 1], *tried], key=strength)

    def _each_round(self, *sources: Marks) -> list[Shown]:
        newest = [self._marks.rules[1]] * self._last
        for marks in sources:
            for number, mark in marks.items():
                if number <= self._last:
                    newest[number - 1] = max(newest[number - 1], mark)
        amended = defaultdict(list)
        for first, mark, before in self._marks.amendments:
            # Rounds that were cut off the end are answered for by the last that remains.
            number = min(first, len(self._rules.rounds))
            if before <= self._now:
                amended[number].append(self._show(number, mark, before))
        return [
            min([self._show(number, mark), *amended[number]], key=strength)
            for number, mark in enumerate(accumulate(newest, max), 1)
        ]

    def _show(self, number: int, mark: Mark, before: int | None = None) -> Shown:
        """Held-out prices existed before any entry, so no anchor can earn such a round a level."""
        rules = self._rules
        start = calendar.entries_close(rules) if rules.held_out else rules.rounds[number - 1].start
        before = start if before is None else before
        level = "operator" if rules.held_out else self._evidence.level(mark.record, before)
        if (
            level == "witnessed"
            and number <= self._known
            and not self._evidence.is_whole(mark.record, before)
        ):
            level = "timestamped"  # Its prices are known, and this may not be all that the witnesses saw.
        return Shown(rules.name, number, level, mark, before, start <= self._now, rules.held_out)
