"""A private season's secrets derive from the operator's seal, so they are stored nowhere else.

Every later key file holds the earlier seals, and the next key's file holds them all.
"""

from league.config.keys import Keys
from league.protocol.opened import private_seasons
from league.protocol.season import Rules
from league.protocol.state import State
from league.protocol.view_keys import ViewKey
from ledger.codec import encode
from ledger.hashing import derive


def new_key(keys: Keys, league: bytes, rules: Rules) -> ViewKey:
    return _key(keys.seals[-1], league, rules)


def find_keys(keys: Keys, state: State) -> dict[str, ViewKey]:
    """Of each private season that one of these seals opened."""
    found = {name: _find(keys, state.league.id, state.season(name)[1]) for name in private_seasons(state)}
    return {name: key for name, key in found.items() if key}


def _find(keys: Keys, league: bytes, rules: Rules) -> ViewKey | None:
    tried = (_key(seal, league, rules) for seal in reversed(keys.seals))
    return next((key for key in tried if key.public_key(key.through) == rules.round_keys[-1]), None)


def _key(seal: bytes, league: bytes, rules: Rules) -> ViewKey:
    """A league never has two seasons of one name."""
    return ViewKey(len(rules.round_keys), derive("season-secret", seal, encode([league, rules.name])))
