"""Did each decision come before its price, by a clock that is not the operator's?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from league.protocol.decisions import unpack
from league.protocol.season import Rules
from league.protocol.values import counted, listed, show_rounds, show_time
from league.reader.replay import Snapshot
from league.verifier.assurance.answer import Contradiction, Findings
from league.verifier.timing.deadlines import Deadlines
from league.verifier.timing.evidence import AnchorTimes
from league.verifier.timing.levels import SeasonLevels, Shown
from scoring.v1.exact import Floats
from scoring.v1.inputs import Decision, EntryInput

CLOCK_SLACK = 600
"""Seconds by which an honest operator's clock may run ahead of another."""

NO_WITNESS = (
    "Only the operator's word says that decisions came before their prices. Name witnesses that you trust, "
    "or follow the league with `league follow` and give your mirror as --since."
)
NO_CLOSE = (
    'Say when {whose} are really fixed, as in "16:00 America/New_York", or name their market with --market. '
    "Do not copy it from the league."
)
_TWO_HISTORIES = (
    "A timestamp is not enough: an operator can stamp opposite bets in two copies of a league, and publish "
    "the copy that won. It takes a witness, or a mirror of your own given as --since."
)


def clock_ahead(deadlines: Deadlines, evidence: AnchorTimes) -> Iterator[Contradiction]:
    """A clock that runs ahead closes rounds and ends the grace for reveals early."""
    lags = [(deadlines.times[size - 1] - by, size - 1, by) for size, by in evidence.checkpoints()]
    ahead, index, by = max(lags, default=(0, 0, 0))
    if ahead > CLOCK_SLACK:
        says = (
            f"The operator's clock ran ahead: record {index} is dated {show_time(deadlines.times[index])}, "
            f"but someone whom you trust had seen it by {show_time(by)}. That shuts out decisions and "
            "reveals that are in time."
        )
        yield Contradiction("clock", None, (), (index,), says)


@dataclass
class SeasonClock:
    log: Snapshot
    rules: Rules
    through: int
    entries: Sequence[EntryInput]
    """Those that are judged."""
    fixed: Floats | None
    """Rounds by assets: when the price at which a round trades was really fixed, if she says."""
    deadlines: Deadlines
    evidence: AnchorTimes
    found: Findings

    def check(self) -> tuple[int, int]:
        """Gives how many rounds were witnessed in time, and how many were judged."""
        name = self.rules.name
        if self.fixed is not None and not self.rules.held_out:
            self._check_closes(self.fixed)
        entries = [self.log.state.entry(name, each.name) for each in self.entries]
        levels = SeasonLevels(self.log, name, self.deadlines.seasons[name], self.evidence)
        rounds = levels.rounds_of(entries)[min(each.first_round for each in entries) - 1 : self.through]
        late = [each for each in rounds if not self._is_witnessed(each)]
        if late and not self.rules.held_out:
            self._report(late, len(rounds))
        return len(rounds) - len(late), len(rounds)

    @cached_property
    def _traded(self) -> list[int]:
        """The assets that a judged entry ever held. To sell one knowing its price is hindsight too."""
        rounds = range(1, self.through + 1)
        return sorted(
            {place for entry in self.entries for number in rounds for place in _held(entry, number)}
        )

    def _before(self, shown: Shown) -> int:
        """The earlier of the round's start and the real close at which it traded."""
        if self.fixed is None or not (early := (closes := self.fixed[shown.round - 1]) < shown.before).any():
            return shown.before
        traded = closes if early.all() and closes.min() == closes.max() else closes[self._traded]
        return int(np.fmin.reduce(traded, initial=shown.before))

    def _is_witnessed(self, shown: Shown) -> bool:
        return (
            shown.level == "witnessed"
            and self.evidence.level(shown.mark.record, self._before(shown)) == "witnessed"
        )

    def _check_closes(self, fixed: Floats) -> None:
        # A row of unknown times among known ones is a bar that she lacks, which is reported as that.
        if unknown := [self.rules.assets[place] for place in np.flatnonzero(np.isnan(fixed).all(axis=0))]:
            whose = (
                "your daily prices" if len(unknown) == fixed.shape[1] else f"the prices of {listed(unknown)}"
            )
            self.found.need("close", "--close", NO_CLOSE.format(whose=whose))
        if self.rules.fill == "open":
            return
        marks, earliest = self.deadlines.seasons[self.rules.name].entries, np.fmin.reduce(fixed, axis=1)
        late = [
            (entry.name, number, mark, place)
            for entry in self.entries
            for number, mark in marks[entry.name].items()
            if number <= self.through and mark.time >= earliest[number - 1] and entry.provenance == "sealed"
            for place in _held(entry, number)
            if mark.time >= fixed[number - 1, place]
        ]
        if late:
            name, number, mark, place = late[0]
            records = tuple(sorted({mark.record for _, _, mark, _ in late}))
            says = (
                f"{counted(len(records), 'decision')} in season {self.rules.name} came after the price was "
                f"known. Record {mark.record}, for round {number} of {name}, is dated "
                f"{show_time(mark.time)}, and it traded {self.rules.assets[place]} at the close of "
                f"{show_time(int(fixed[number - 1, place]))}."
            )
            names = tuple(dict.fromkeys(name for name, *_ in late))
            self.found.contradictions.append(
                Contradiction("hindsight", self.rules.name, names, records, says)
            )

    def _report(self, late: list[Shown], rounds: int) -> None:
        first, evidence = late[0], self.evidence
        record, before = first.mark.record, self._before(first)
        if evidence.level(record, before) == "witnessed":
            why = (
                "No witness has cosigned this history since then, so a later decision could have been "
                "dropped."
            )
        elif evidence.level(record, before) == "timestamped":
            why = _TWO_HISTORIES
        elif evidence.existed_by(0) is None:
            self.found.need("witness", "--policy", NO_WITNESS)
            return
        else:
            why = f"Record {record} had to be seen by {show_time(before)}."
        which = show_rounds(each.round for each in late)
        count = f"{len(late):,} of {counted(rounds, 'round')}"
        says = f"In season {self.rules.name}, no witness of yours vouches in time for {count}: {which}. {why}"
        self.found.need("witness", "--policy", says)


def _held(entry: EntryInput, number: int) -> set[int]:
    decisions = (run(number) for run in entry.runs)
    weights = (unpack(each.weights) for each in decisions if isinstance(each, Decision))
    return {place for each in weights for place, weight in enumerate(each) if weight}
