"""Which seasons and entries are judged, and what each season's latest board was signed from."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from league.protocol import events
from league.protocol.boards import SignedBoard
from league.protocol.chains import predecessors
from league.protocol.opened import opened_state
from league.protocol.projection import season_input
from league.protocol.state import Changes, State, put
from league.reader.replay import Replayed
from league.reader.selection import find_entry
from ledger.records import Record
from scoring.v1.inputs import SeasonInput

Scope = dict[str, set[str]]
"""By season, the entries that are judged."""


@dataclass
class Signings:
    """Notes each season's entries as they stood when its latest board was signed, and every ruling.

    A viewing key may reach only an earlier board, so a private season's are all kept.
    """

    boards: dict[str, dict[int, tuple[Changes, int]]] = field(default_factory=dict)
    """By season and record, the values and the time."""
    rulings: list[Record] = field(default_factory=list)

    def observe(self, record: Record, state: State) -> None:
        if record.statement.kind == events.BoardPublished.kind:
            name = record.statement.body["season"]
            seasons = (state.season(each)[0] for each in state.league.seasons)
            kept = self.boards.get(name, {}) if state.season(name)[1].private else {}
            kept[record.number] = put(*seasons, *state.entries(name)), record.time
            self.boards[name] = kept
        elif record.statement.kind == events.Ruling.kind:
            self.rulings.append(record)

    def input_of(self, log: Replayed, signed: SignedBoard, record: int) -> SeasonInput:
        """A reveal or a run that came later is on no board yet, and must not count against this one."""
        then, time = self.boards[signed.season][record]
        state = opened_state(State(lambda key: then.get(key) or log.values.get(key)), log.archive)
        return replace(season_input(state, signed.season, time, log.archive), final=signed.final)


def scope_of(state: State, season: str | None, entry: str | None) -> Scope:
    """What was asked for, and the entries whose e-values it carries on. Seasons come in order of time.

    What a disqualified entry carries on is left out, so that it cannot keep its rivals from being confirmed.
    """
    if entry is not None:
        asked = [find_entry(state, season, entry)]
        names = [asked[0].season]
    else:
        names = list(state.league.seasons) if season is None else [state.season(season)[0].name]
        asked = [each for name in names for each in state.entries(name)]
    scope: Scope = {}
    counted = (each for each in asked if each.ruled_out is None)
    for each in (earlier for one in counted for earlier in predecessors(state, one)):
        scope.setdefault(each.season, set()).add(each.name)
    scope |= {name: {each.name for each in asked if each.season == name} for name in names}
    starts = {name: [each.start for each in state.season(name)[1].rounds[:1]] for name in scope}
    return {name: scope[name] for name in sorted(scope, key=starts.__getitem__)}
