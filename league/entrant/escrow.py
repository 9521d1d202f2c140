"""Wraps a decision's secret for the operator or a timelock, so that it opens without its entrant."""

from collections.abc import Iterator
from contextlib import suppress

from nacl.exceptions import CryptoError
from nacl.public import PublicKey, SealedBox

from league.config.keys import Keys
from league.entrant.sealing import Secret, escrow_key
from league.protocol.rules.decisions import timelock_round
from league.protocol.season import Rules
from league.protocol.state import State


def escrow(state: State, rules: Rules, number: int, secret: Secret) -> bytes | None:
    """What a commitment for this round carries besides, under the season's `seal`."""
    if rules.reveal.seal == "self":
        return None
    if chain := rules.reveal.drand:
        from ledger.timelock.tlock import lock

        return lock(chain, timelock_round(rules, chain, number), secret.key)
    return SealedBox(PublicKey(state.league.seal_key)).encrypt(secret.key)


def operators_secrets(keys: Keys, escrowed: bytes) -> Iterator[Secret]:
    for seal in reversed(keys.seals):
        with suppress(CryptoError):
            if len(key := SealedBox(escrow_key(seal)).decrypt(escrowed)) == 32:
                yield Secret(key)
