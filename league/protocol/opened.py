"""The state as the holder of viewing keys sees it.

The state itself never holds a secret, and is the same for every reader. This view opens a private round's
prices and decisions when they are asked for, so that the same rules and the same scorer can read them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from league.protocol.archive import Archive
from league.protocol.decisions import Breach, read_decision
from league.protocol.sealed import escrowed_secrets, open_sealed
from league.protocol.season import Rules
from league.protocol.state import Entry, Key, PublishedKey, Release, Season, Slot, State
from league.protocol.view_keys import ViewKey
from scoring.v1.inputs import Decision, Flag

_SHUT = Breach(Flag.DECISION_INVALID, "its escrow does not open it to what was committed")


def opened_rounds(archive: Archive, season: Season, rules: Rules) -> int:
    """How many of the released rounds this reader can see."""
    return min(season.released, archive.opens(season.name)) if rules.private else season.released


def published_keys(state: State) -> dict[str, ViewKey]:
    found = {name: state.get(PublishedKey, name) for name in private_seasons(state)}
    return {name: ViewKey(each.through, each.secret) for name, each in found.items() if each}


def private_seasons(state: State) -> Iterator[str]:
    league = state.league
    return (name for name in league.seasons if league.version > 1 and state.season(name)[1].private)


def opened_state(public: State, archive: Archive) -> State:
    return State(_Opener(public, archive).get) if archive.keys else public


@dataclass(frozen=True)
class _Opener:
    public: State
    archive: Archive

    def get(self, key: Key) -> Any:
        value = self.public.get(*key)
        if not isinstance(value, Release | Slot | Entry) or key[1] not in self.archive.keys:
            return value
        through = opened_rounds(self.archive, *self.public.season(key[1]))
        if isinstance(value, Entry):
            made = enumerate(self._decisions(value, through)[:through], 1)
            return value._replace(breaches=tuple((n, each.flag) for n, each in made if type(each) is Breach))
        if key[-1] > through:
            return value
        if isinstance(value, Release):
            start, last, end, stale, retired = self.archive.round_facts(value.digest)
            return value._replace(rows=(start, last), end=end, stale=stale, retired=retired)
        if not value.sealed:
            return value
        # The commitment holds its own escrow, so it stands for its reveal too.
        decision = self._decisions(self.public.entry(*key[1:3]), through)[key[-1] - 1]
        record = value.sealed[-1].commitment.record
        return Slot(value.revisions, (), record, record, decision if type(decision) is Decision else None)

    def _decisions(self, entry: Entry, through: int) -> list[Decision | Breach | None]:
        """From round 1. A released round is past its deadline, so what was opened once stays true."""
        known = self.archive.opened.setdefault((entry.season, entry.name), [])
        known += [self._open(entry, number) for number in range(len(known) + 1, through + 1)]
        return known

    def _open(self, entry: Entry, number: int) -> Decision | Breach | None:
        slot = self.public.get(Slot, entry.season, entry.name, number)
        if slot is None or not slot.sealed:
            return None
        (season, rules), sealed = self.public.season(entry.season), slot.sealed[-1]
        secrets = escrowed_secrets([self.archive.keys[season.name].escrow_key(number)], sealed.escrow or b"")
        if (reveal := open_sealed(self.public.league.id, entry, number, sealed, secrets)) is None:
            return _SHUT
        # An asset that is added later must not make a decision valid that had too many weights.
        later = sum(first > number for _, first in season.added)
        if later:
            rules = rules.model_copy(update={"assets": rules.assets[:-later]})
        return read_decision(reveal.decision, rules)
