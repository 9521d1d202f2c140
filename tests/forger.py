"""An operator who holds the real key and ignores the rules: it signs and publishes whatever it likes."""

from contextlib import closing
from datetime import timedelta

import pytest

import league
from league.config.keys import read_keys
from league.config.times import parse_instant
from league.protocol import events
from league.protocol.commitments import commit, decision_context
from league.protocol.decisions import format_decision, pack
from league.protocol.prices import Prices
from league.protocol.season import Round
from league.store.folder import OPERATOR_KEY, STORE
from league.store.parcel import Parcel, statement
from ledger.hashing import blob_digest
from ledger.publisher import publish_log
from ledger.store import Admission, Store
from scoring.v1.inputs import Decision
from tests.world import ASSETS, start

SALT, NONCE = b"s" * 32, b"n" * 24
HALF_IN_AAA = format_decision(Decision(pack([5 * 10**11, 0, 0])))


def operator_of(world):
    return read_keys(world.folder / OPERATOR_KEY).signer


def signed(world, event, by=None, **changes):
    """`by` is an entrant's name or a signer. An operator's event is signed by the operator unless told."""
    with closing(Store(world.folder / STORE)) as store:
        after = store.head().hash if events.is_operators(event) else None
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
    return events.DecisionCommitted(**fields | sealed | changes)


def revealed(entry, number, content=HALF_IN_AAA):
    return events.DecisionRevealed(season="spring", entry=entry, round=number, salt=SALT, decision=content)


def submit(world, event, by=None, *, at=None, blobs=(), **changes):
    """Put a hand-made statement to the real writer."""
    parcel = Parcel(statements=(signed(world, event, by, **changes),), blobs=tuple(blobs))
    with league.batch(world.folder) as writer:
        return writer.append(parcel, writer.now(at))[0]


def caught(world, reason, event, by=None, *, check="rules", at=None, blobs=(), **changes):
    """The writer refuses this statement, and a log that holds it all the same fails there."""
    with pytest.raises(league.Refused, match=reason):
        submit(world, event, by, at=at, blobs=blobs, **changes)
    index = force(world, signed(world, event, by, **changes), at=at, blobs=blobs)
    report = world.verify()
    assert (report.ok, report.failure.index, report.checks[check]) == (False, index, "fail")
    assert reason in report.failure.reason
    if check != "log":
        assert report.checks["log"] == "pass"


def entry(name, **changes):
    fields = {"season": "spring", "entry": name, "commitment": bytes(32), "nonce": NONCE}
    return events.StrategyCommitted(
        **fields | {"decides": "sealed", "trials": 0, "continues": None} | changes
    )


def release(*days, first=1, last=1, close=None, assets=ASSETS, kind=events.DataRevealed, **more):
    """Bars on these days after the first start."""
    times = [int((start(1) + timedelta(days=day)).timestamp()) for day in days]
    table = {"assets": assets, "times": times, "close": close or [["1"] * 3] * len(days)}
    blob = Prices.parse(table | {"before": [None] * 3, "columns": {}}).encode()
    more = more or {"salt": None}
    return {
        "event": kind(season="spring", first=first, last=last, prices=blob_digest(blob), **more),
        "blobs": [blob],
    }


def ruling(**act):
    return events.Ruling.parse({"season": "spring", "ruling": act, "reason": "x"})


def round_of(*instants):
    return Round(
        **dict(zip(("deadline", "start", "end"), (int(each.timestamp()) for each in instants), strict=True))
    )


def opening(rules):
    blob = rules if isinstance(rules, bytes) else rules.encode()
    return {"event": events.SeasonOpened(season="spring", rules=blob_digest(blob)), "blobs": [blob]}
