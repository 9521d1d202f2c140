"""An operator who holds the real key and ignores the rules: it signs and publishes whatever it likes."""

from contextlib import closing

import league
from league.files.keys import read_keys
from league.files.times import parse_instant
from league.protocol.commitments import commit, decision_context
from league.protocol.decisions import format_decision, pack
from league.protocol.events import DecisionCommitted, DecisionRevealed, is_operators
from league.roles.office import OPERATOR_KEY, STORE
from league.roles.parcel import Parcel, statement
from ledger.hashing import blob_digest
from ledger.publisher import publish_log
from ledger.store import Admission, Store
from scoring.v1.inputs import Decision

SALT, NONCE = b"s" * 32, b"n" * 24
HALF_IN_AAA = format_decision(Decision(pack([5 * 10**11, 0, 0])))


def operator_of(world):
    return read_keys(world.folder / OPERATOR_KEY).signer


def signed(world, event, by=None, **changes):
    """`by` is an entrant's name or a signer. An operator's event is signed by the operator unless told."""
    with closing(Store(world.folder / STORE)) as store:
        after = store.head().hash if is_operators(event) else None
    signer = read_keys(world.key(by)).signer if isinstance(by, str) else by
    arguments = {
        "league": bytes.fromhex(world.id),
        "signer": signer or (after and operator_of(world)),
        "after": after,
    }
    return statement(event=event, **arguments | changes)


def force(world, statement, *, at=None, blobs=(), signers=None):
    """Append a statement unchecked, publish it, and give its index."""
    with closing(Store(world.folder / STORE)) as store:
        time = store.head().time if at is None else parse_instant(at)
        stored = Admission({}, {blob_digest(blob): blob for blob in blobs})
        record = store.append(statement, time, lambda _: stored)
        publish_log(store, world.public, "example.org/test", signers or [operator_of(world)])
    return record.number


def committed(world, entry, number, content=HALF_IN_AAA, revision=1, **changes):
    """A commitment to any bytes at all, which `revealed` opens."""
    context = decision_context(bytes.fromhex(world.id), "spring", entry, number, revision, NONCE)
    fields = {"season": "spring", "entry": entry, "round": number, "revision": revision, "nonce": NONCE}
    sealed = {"commitment": commit(context, SALT, content), "sealed": b"", "escrow": None}
    return DecisionCommitted(**fields | sealed | changes)


def revealed(entry, number, content=HALF_IN_AAA):
    return DecisionRevealed(season="spring", entry=entry, round=number, salt=SALT, decision=content)


def hand_in(world, event, by=None, *, at=None, blobs=(), **changes):
    """Put a hand-made statement to the real writer."""
    parcel = Parcel(statements=(signed(world, event, by, **changes),), blobs=tuple(blobs))
    with league.batch(world.folder) as office:
        return office.append(parcel, office.now(at))[0]
