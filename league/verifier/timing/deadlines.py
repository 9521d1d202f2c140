"""Which records must be shown to precede which round. It is noted during a replay, and believes no anchor.

The rules take the operator's time for each record on trust, so a record that was placed late under a false
early time passes them. But it cannot get under an anchor made before it, so its index is what counts.
"""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from league.protocol import calendar, events
from league.protocol.events import AnchorRecorded, read_event
from league.protocol.season import Round, Rules
from league.protocol.state import Season, State
from ledger.records import Record


class Mark(NamedTuple):
    record: int
    time: int
    """By the operator's word."""


Marks = dict[int, Mark]
"""Per round, the last record that bears on it. With drift and repeats, it bears on all later rounds too."""


class Amendment(NamedTuple):
    """New times must be fixed before the old ones passed, or they may have been chosen with hindsight."""

    round: int
    mark: Mark
    before: int


@dataclass
class SeasonMarks:
    rounds: tuple[Round, ...] = ()
    rules: Marks = field(default_factory=dict)
    entries: dict[str, Marks] = field(default_factory=lambda: defaultdict(dict))
    amendments: list[Amendment] = field(default_factory=list)
    grace_until: int = 0


@dataclass
class Deadlines:
    seasons: dict[str, SeasonMarks] = field(default_factory=lambda: defaultdict(SeasonMarks))
    anchors: list[tuple[int, AnchorRecorded]] = field(default_factory=list)
    """Each with the index of its record."""
    times: "array[int]" = field(default_factory=lambda: array("q"))
    """Of every record, by the operator's word."""

    def observe(self, record: Record, state: State) -> None:
        """Take in a record that the rules have accepted. They checked its body, so few are parsed again."""
        body, mark = record.statement.body, Mark(record.number, record.time)
        self.times.append(record.time)
        match record.statement.kind:
            case events.DecisionCommitted.kind:
                self.seasons[body["season"]].entries[body["entry"]][body["round"]] = mark
            case events.StrategyCommitted.kind | events.EntryWithdrawn.kind:
                self._mark_entry(state, body["season"], body["entry"], mark)
            case events.KeyRotated.kind if body["entrant"] and body["compromised_after"] is not None:
                for season, entry in state.entrant(body["entrant"]).entries:
                    self._mark_entry(state, season, entry, mark)
            case events.SeasonOpened.kind | events.DataCommitted.kind:
                marks = self.seasons[body["season"]]
                marks.rounds, marks.rules[1] = state.season(body["season"])[1].rounds, mark
            case events.Ruling.kind | events.AnchorRecorded.kind:
                self._take(read_event(record.statement), state, mark)

    def _mark_entry(self, state: State, season: str, entry: str, mark: Mark) -> None:
        if number := _first_open(state, season, mark):
            self.seasons[season].entries[entry][number] = mark

    def _take(self, event: events.Event, state: State, mark: Mark) -> None:
        """To disqualify or to cancel is allowed until a season is settled, which is judged on its own."""
        match event:
            case AnchorRecorded():
                self.anchors.append((mark.record, event))
            case events.Ruling(ruling=events.AmendRounds(first=first), season=season):
                self._amend(self.seasons[season], state.season(season)[1].rounds, first, mark)
            case events.Ruling(ruling=events.ExtendGrace(), season=season):
                self._extend(self.seasons[season], *state.season(season), mark)
            case events.Ruling(ruling=events.Disqualify() | events.Cancel() | events.PublishKey()):
                pass
            case events.Ruling():
                if number := _first_open(state, event.season, mark):
                    self.seasons[event.season].rules[number] = mark

    @staticmethod
    def _extend(marks: SeasonMarks, season: Season, rules: Rules, mark: Mark) -> None:
        """Grace must have been extended before it would have ended, had the last prices come by then."""
        if not rules.held_out:
            if not calendar.all_released(season, rules):
                season = season._replace(released=len(rules.rounds), released_at=mark.time)
            ends = calendar.grace_ends(season._replace(grace_until=marks.grace_until), rules)
            marks.amendments.append(Amendment(max(season.released, 1), mark, ends or 0))
            marks.grace_until = season.grace_until

    @staticmethod
    def _amend(marks: SeasonMarks, new: tuple[Round, ...], first: int, mark: Mark) -> None:
        old, marks.rounds, marks.rules[first] = marks.rounds, new, mark
        if first <= len(old):
            marks.amendments.append(Amendment(first, mark, old[first - 1].start))
        # Only a length that was changed before the first start leaves the season its awards.
        if mark.time < old[0].start and (len(new), new[-1].end) != (len(old), old[-1].end):
            marks.amendments.append(Amendment(1, mark, old[0].start))


def _first_open(state: State, name: str, mark: Mark) -> int | None:
    """A held-out season may have no rounds until its data is out, and then everything bears on the first."""
    season, rules = state.season(name)
    return calendar.next_open_round(season, rules, mark.time) if rules.rounds else 1
