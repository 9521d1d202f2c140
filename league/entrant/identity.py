"""Finds the entrant to whom a key file belongs, in one league."""

from typing import NamedTuple

from league.config.keys import Keys
from league.errors import BadInput, Refused
from league.protocol.events import EntrantJoined, Event
from league.protocol.state import Entrant, Owner, State
from league.store.parcel import statement
from ledger.keys import Signer
from ledger.records import Signed


class Author(NamedTuple):
    league: bytes
    keys: Keys
    signer: Signer
    entrant: Entrant
    joining: tuple[Signed, ...] = ()
    """For a key that is new to the league, the statement that must go before any other."""

    def sign(self, event: Event) -> Signed:
        return statement(self.league, event, self.signer)


def known_entrant(state: State, keys: Keys) -> Entrant | None:
    """The entrant whose key this is or was."""
    for public in keys.signers:
        if owner := state.get(Owner, public):
            if owner.entrant is None:
                raise Refused(
                    "this is the operator's key, which cannot enter. Make one with `league keygen`."
                )
            return state.entrant(owner.entrant)
    return None


def entrant_of(state: State, keys: Keys) -> Entrant:
    if (entrant := known_entrant(state, keys)) is None:
        raise Refused(
            f"this key of {keys.name} has not joined the league. `league commit strategy` joins it."
        )
    return entrant


def author_of(state: State, keys: Keys, *, may_join: bool = False) -> Author:
    if keys.next_seed:
        raise BadInput(
            "this is a next key, which stays offline. Sign with the working key, or `league key rotate`."
        )
    league = state.league.id
    if may_join and known_entrant(state, keys) is None:
        joined = statement(league, EntrantJoined(name=keys.name, next_key=keys.next_key), keys.signer)
        return Author(league, keys, keys.signer, Entrant(keys.name, (), keys.next_key), (joined,))
    entrant = entrant_of(state, keys)
    if entrant.keys[-1].key == keys.signer.public and entrant.next_key != keys.next_key:
        raise Refused(
            f"record {entrant.keys[-1].since} gave {entrant.name} a next key that is not yours, so somebody "
            "else could take this name over. Ask to be invited again, with a new key and name."
        )
    # A retired key signs all the same, so that the rules give the one refusal that there is for it.
    return Author(league, keys, keys.signers.get(entrant.keys[-1].key, keys.signer), entrant)
