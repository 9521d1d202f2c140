"""Wraps a decision's secret for the operator or a timelock, so that it opens without its entrant."""

from nacl.exceptions import CryptoError
from nacl.public import PublicKey, SealedBox

from league.errors import Refused
from league.protocol.rules.decisions import timelock_round
from league.protocol.sealed import Secret
from league.protocol.season import Rules
from league.protocol.state import State


def escrow(state: State, rules: Rules, number: int, secret: Secret) -> bytes | None:
    """What a commitment for this round carries besides, under the season's `seal`."""
    if rules.reveal.seal == "self":
        return None
    if chain := rules.reveal.drand:
        from ledger.timelock.tlock import lock

        return lock(chain, timelock_round(rules, chain, number), secret.key)
    key = rules.round_keys[number - 1] if rules.private else state.league.seal_key
    try:
        return SealedBox(PublicKey(key)).encrypt(secret.key)
    except CryptoError:
        raise Refused(
            f"the operator's key for round {number} of {rules.name} is of low order, so anyone could open "
            "what is sealed to it. Nothing was sent. Tell the operator."
        ) from None
