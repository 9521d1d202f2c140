"""The rules for keys. Each key event commits to a next key, which alone can replace the one in force."""

from league.errors import Refused
from league.protocol import calendar
from league.protocol.events import EntrantInvited, EntrantJoined, KeyRotated, LeagueCreated
from league.protocol.limits import ENTRANT_ROTATIONS
from league.protocol.state import Changes, Entrant, KeyEra, League, Owner, Slot, State, put
from league.protocol.turn import Turn
from ledger.keys import is_sound_key, key_digest


def check_new_key(state: State, key: bytes) -> None:
    if not is_sound_key(key):
        raise Refused("the key is not a point of prime order. Make one with `league keygen`.")
    if state.get(Owner, key) is not None:
        raise Refused("this key is or was in use in this league, and a key enters only once.")


def create_league(turn: Turn, event: LeagueCreated) -> Changes:
    _check_next_key(turn.key, event.next_key)
    league = League(
        id=turn.record.hash,
        origin=event.origin,
        admission=event.admission,
        rehearsal=event.rehearsal,
        keys=(KeyEra(turn.key, 0),),
        next_key=event.next_key,
        seal_key=event.seal_key,
    )
    return put(league) | {(Owner, turn.key): Owner(None)}


def invite_entrant(turn: Turn, event: EntrantInvited) -> Changes:
    check_new_key(turn.state, event.key)
    return _admit(turn, event.name, event.key, event.next_key)


def join_entrant(turn: Turn, event: EntrantJoined) -> Changes:
    if turn.state.league.admission == "invited":
        raise Refused(
            "this league takes only invited entrants. Send the operator what `league key show` prints."
        )
    return _admit(turn, event.name, turn.key, event.next_key)


def rotate_key(turn: Turn, event: KeyRotated) -> Changes:
    owner = turn.state.league if event.entrant is None else turn.state.entrant(event.entrant)
    *earlier, old = owner.keys
    if key_digest(turn.key) != owner.next_key:
        raise Refused(
            f"only the next key that record {old.since} committed to can rotate, and this is another."
        )
    _check_next_key(turn.key, event.next_key)
    good = event.compromised_after
    check_last_good(old, good, turn.record.number)
    keys = (*earlier, old._replace(compromised_after=good), KeyEra(turn.key, turn.record.number))
    changes: Changes = {(Owner, turn.key): Owner(event.entrant)}
    if isinstance(owner, League):
        if event.seal_key is None:
            raise Refused("an operator's rotation needs a new seal key.")
        return changes | put(owner._replace(keys=keys, next_key=event.next_key, seal_key=event.seal_key))
    if event.seal_key is not None:
        raise Refused("only an operator has a seal key.")
    if len(owner.keys) > ENTRANT_ROTATIONS:
        raise Refused(f"an entrant may rotate at most {ENTRANT_ROTATIONS:,} times.")
    changes |= put(owner._replace(keys=keys, next_key=event.next_key))
    return changes if good is None else changes | _void_after(turn, owner, good)


def check_last_good(era: KeyEra, index: int | None, size: int | None) -> None:
    """A theft is dated within the time that the key was in force, in a log of this size if that is known."""
    if index is not None and (index < era.since or (size is not None and index >= size)):
        raise Refused(
            f"the last good index must be that of a record from {era.since} on, and {index} is not."
        )


def _check_next_key(key: bytes, next_key: bytes) -> None:
    if key_digest(key) == next_key:
        raise Refused("the next key must differ from the working key.")


def _admit(turn: Turn, name: str, key: bytes, next_key: bytes) -> Changes:
    _check_next_key(key, next_key)
    if taken := turn.state.get(Entrant, name.lower()):
        raise Refused(
            f'the name "{taken.name}" belongs to another key. Use that key, or make one with a new name.'
        )
    return put(Entrant(name, (KeyEra(key, turn.record.number),), next_key)) | {(Owner, key): Owner(name)}


def _void_after(turn: Turn, entrant: Entrant, good: int) -> Changes:
    """Undo what a thief did, but only in rounds that are still open: a claim of theft is no undo button."""
    changes: Changes = {}
    for season, name in entrant.entries:
        first_open = calendar.first_changeable_round(*turn.state.season(season), turn.record.time)
        if first_open is None:
            continue
        entry, emptied = turn.state.entry(season, name), set()
        for number in (number for number in entry.pending if number >= first_open):
            slot = turn.state.need(Slot, season, name, number)
            kept = tuple(each for each in slot.sealed if each.commitment.record <= good)
            changes[Slot, season, name, number] = slot._replace(sealed=kept)
            if not kept:
                emptied.add(number)
        if entry.withdrawn and entry.withdrawn[0] >= first_open and entry.withdrawn[1] > good:
            entry = entry._replace(withdrawn=None)
        changes |= put(entry._replace(pending=tuple(each for each in entry.pending if each not in emptied)))
    return changes
