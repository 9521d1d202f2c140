"""Rehearsal leagues whose entries are code, played through the Python API."""

import league
from league.protocol.decisions import RunDecisions
from league.protocol.events import RunRecorded
from league.reader.trace import Trace
from league.store.access import read_league, writing_to
from ledger.hashing import blob_digest
from tests.league.runner.kit import ASSETS, bubblewrap, bundle

BEFORE, AFTER = "2023-01-01T00:00:00Z", "2023-06-01T00:00:00Z"
HELD_OUT = {"kind": "held-out", "entries": {"close": "2023-02-01T00:00:00Z"}}
FORWARD = {"schedule": {"start": "2023-01-13", "every": "7d", "rounds": 4, "deadline": "2h"}}


def start(folder, kind, sources, prices=None, *, rules=1, side=None, **code):
    """A league with one season, in which each of `sources` is entered and revealed."""
    bubblewrap()
    place, key = folder / "league", folder / "ada.key"
    league.init(place, origin="example.org/code", rehearsal=True, at=BEFORE)
    league.keygen(key, name="ada")
    season = {"name": "s", "assets": ASSETS, "close": "16:00 UTC", "code": {"warmup": 5, **code}, **kind}
    if rules > 1:
        season |= {"rules": rules, "entries": {**kind.get("entries", {}), "kinds": "code", "per_entrant": 9}}
    with league.batch(place) as writer:
        league.open_season(writer, season)
        if kind is HELD_OUT:
            league.commit_data(writer, prices, side=side)
        for name, source in sources.items():
            given = bundle(source) if isinstance(source, str) else source
            league.commit_strategy(writer, given, key=key, entry=name, code=True)
            league.reveal_strategy(writer, given, key=key, entry=name)
        if kind is HELD_OUT:
            league.reveal_data(writer, at=AFTER)
    return place


def trace(fault=None, calls=(), sandbox="Python 2", **more):
    return Trace(
        through=24,
        sandbox=sandbox,
        fault=fault,
        calls=tuple(calls),
        remarks=(),
        notes=(),
        leaks=(),
        printed="",
        **more,
    )


def forge(place, entry, *, weights=None, trace=None, fault=None, reason=""):
    """What a dishonest operator could sign. The rules accept it, because they run no code."""
    blobs = {"decisions": weights and RunDecisions(weights=tuple(weights)), "trace": trace}
    blobs = {name: blob.encode() for name, blob in blobs.items() if blob}
    digests = {"decisions": None, "trace": None} | {name: blob_digest(blob) for name, blob in blobs.items()}
    with writing_to(place, None) as (writer, now):
        event = RunRecorded(season="s", entry=entry, seed=0, fault=fault, reason=reason, **digests)
        return writer.record(event, now, list(blobs.values()))


def recorded(place, entry, seed=0):
    with read_league(place) as snapshot:
        parts = snapshot.state.entry("s", entry).runs[seed].parts
        return [weights for _, digest in parts for weights in snapshot.archive.run(digest).weights]


def failure(place):
    return league.verify(place / "public", rerun=True).to_json()["failure"]
