"""Works out what became of each of an entry's rounds, and what its count of trials is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from league.auditor.lines import Lines, LogLine, by_asset
from league.protocol import calendar
from league.protocol.projection import decision_of
from league.protocol.rules.data import assets_in
from league.protocol.state import Entry, Run, Slot, State
from league.reader.owners import entered_by
from league.reader.replay import Snapshot, mentioning
from scoring.v1.inputs import Decision, Flag, NoDecision
from scoring.v1.settings import settings_of

Fate = Literal["counted", "replaced", "voided"]

MEANINGS: Mapping[str, str] = {
    "revealed": "its decision was revealed",
    "run": "its code was run",
    "open": "no decision has been made yet",
    "sealed": "its decision is sealed, and no reveal is due yet",
    "private": "its decision is encrypted, and no viewing key at hand opens it",
    "missed": "no decision was made",
    "owed": "a reveal is owed, and until then it counts as flat",
    "withheld": "nothing was revealed in time, so it counts as flat",
    "invalid": "its decision could not be read, so it counts as flat",
    "outside-mandate": "its weights were outside the mandate, so it counts as flat",
    "not-run": "its code has not been run, and until then it counts as flat",
    "run-failed": "its code failed, so it counts as flat",
    "set-aside": "a ruling disqualified it, so no board waits for this round, which counts as flat",
    "not-entered": "it had not entered yet",
    "withdrawn": "it had withdrawn",
}
"""By the status of a round."""


def status_of(snapshot: Snapshot, entry: Entry, number: int, run: Run | None = None) -> str:
    """For code, `run` is the seed that is asked about."""
    if number < entry.first_round:
        return "not-entered"
    if entry.withdrawn and number >= entry.withdrawn[0]:
        return "withdrawn"
    if breach := next((flag for each, flag in entry.breaches if each == number), None):
        return "outside-mandate" if breach is Flag.OUTSIDE_MANDATE else "invalid"
    made = decision_of(snapshot.state, snapshot.archive, entry, run, number)
    if isinstance(made, Decision):
        return "run" if run else "revealed"
    return _undecided(snapshot, entry, number, made)


def _undecided(snapshot: Snapshot, entry: Entry, number: int, made: NoDecision) -> str:
    (season, rules), now = snapshot.state.season(entry.season), snapshot.head.time
    if made is NoDecision.MISSED:
        return "missed" if entry.runs or now >= calendar.deadline(rules, number) else "open"
    if entry.runs and entry.bundle and not entry.bundle_late:
        if any(run.failed for run in entry.runs):
            return "run-failed"
        return "set-aside" if entry.set_aside else "not-run"
    if rules.private:
        return "private"
    if not calendar.is_owed(season, rules, number, now):
        return "sealed"
    if calendar.is_too_late(season, rules, entry, now):
        return "withheld"
    return "set-aside" if entry.set_aside else "owed"


def weights_of(
    snapshot: Snapshot, entry: Entry, number: int, run: Run | None, assets: Sequence[str] | None = None
) -> dict[str, float] | None:
    """The decision as the scorer is given it, by the names of that round unless `assets` gives others."""
    made = decision_of(snapshot.state, snapshot.archive, entry, run, number)
    assets = assets or assets_in(*snapshot.state.season(entry.season), number)
    return by_asset(made.weights, assets) if isinstance(made, Decision) else None


def rounds_so_far(snapshot: Snapshot, entry: Entry) -> range:
    """Through the last round that has closed, or that the entry has decided ahead of time."""
    season, rules = snapshot.state.season(entry.season)
    first_open = calendar.next_open_round(season, rules, snapshot.head.time)
    closed = calendar.last_round(season, rules) if first_open is None else first_open - 1
    return range(1, min(max((closed, *entry.pending)), len(rules.rounds)) + 1)


def counting(slot: Slot | None) -> int | None:
    """The record of the revision that counts."""
    if slot is None:
        return None
    return slot.sealed[-1].commitment.record if slot.sealed else slot.committed


def fate_of(state: State, line: LogLine) -> Fate:
    """Of a commitment to a decision. Only a claim of theft can void one with none to replace it."""
    counted = counting(state.get(Slot, line.body["season"], line.body["entry"], line.body["round"]))
    if counted == line.index:
        return "counted"
    return "replaced" if counted is not None and counted > line.index else "voided"


def lines_of(snapshot: Snapshot, entry: Entry) -> list[LogLine]:
    """Every record that names this entry."""
    records = mentioning(snapshot, entry.season, entry.name, start=entry.strategy.record)
    lines = map(Lines(snapshot).of, records)
    return [line for line in lines if (line.season, line.entry) == (entry.season, entry.name)]


def lines_of_kind(snapshot: Snapshot, *kinds: str) -> list[LogLine]:
    lines = Lines(snapshot)
    found = [
        lines.of(record)
        for kind in kinds
        for record in mentioning(snapshot, kind)
        if record.statement.kind == kind
    ]
    return sorted(found, key=lambda line: line.index)


@dataclass(frozen=True)
class Trials:
    """The parts of N, the number of tries that a Sharpe ratio is deflated for.

    The entrant is the one who entered it, whoever has it now.
    """

    entries: int
    """In this season, this one included."""
    floor: int
    """The season counts at least so many, however few enter."""
    elsewhere: tuple[int, ...]
    """The records of the entrant's earlier entries in other seasons."""
    recorded: int
    searches: tuple[int, ...]
    """The records of the entrant's searches before this entry, which tried `recorded` in all."""
    declared: int


def trials_of(snapshot: Snapshot, entry: Entry) -> Trials:
    state, entered = snapshot.state, entry.strategy.record
    (season, rules), entrant = state.season(entry.season), state.entrant(entered_by(entry))
    others = sorted(state.entry(*each).strategy.record for each in entrant.made if each[0] != entry.season)
    searches = [
        line
        for line in (lines_of_kind(snapshot, "trials-recorded") if entrant.searches else ())
        if line.entrant == entrant.name and line.index < entered
    ]
    return Trials(
        entries=season.entries,
        floor=int(float(settings_of(rules.judging, "deflation")["min_trials"])),
        elsewhere=tuple(record for record in others if record < entered),
        recorded=sum(line.body["trials"] for line in searches),
        searches=tuple(line.index for line in searches),
        declared=snapshot.record(entered).statement.body["trials"],
    )
