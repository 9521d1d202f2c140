"""What a rule is given besides its event, and the check that an entry is its author's own."""

from typing import NamedTuple

from league.errors import Refused
from league.protocol.archive import Archive
from league.protocol.state import Entrant, Entry, State
from ledger.records import Record


class Turn(NamedTuple):
    state: State
    record: Record
    archive: Archive
    signer: Entrant | None

    @property
    def entrant(self) -> Entrant:
        """The author of an entrant's event."""
        assert self.signer is not None
        return self.signer

    @property
    def key(self) -> bytes:
        """The key that signed a signed event."""
        assert self.record.statement.key is not None
        return self.record.statement.key

    def own_entry(self, season: str, name: str) -> Entry:
        return own_entry(self.state, self.entrant, season, name)


def own_entry(state: State, entrant: Entrant, season: str, name: str) -> Entry:
    entry = state.entry(season, name)
    if entry.entrant != entrant.name:
        raise Refused(f"entry {name} belongs to {entry.entrant}, and this key is {entrant.name}'s.")
    return entry
