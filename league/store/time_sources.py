"""Asks the services in an operator's settings, and no others, whether this machine's clock is right."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from functools import partial
from typing import NamedTuple

from league.config.settings import AnchorSettings, ClockSettings, DrandSettings, read_settings
from league.config.times import seconds
from league.errors import BadInput, LeagueError, Unavailable
from league.protocol.values import show_time
from league.store.database import Database
from league.store.folder import PRIVATE
from league.store.publisher import last_published
from ledger.anchors.witness import Witness, add_checkpoint
from ledger.request import PATIENCE_SECONDS, Client
from ledger.timelock.chain import QUICKNET

SLACK = 600
"""Seconds by which two clocks may differ. A verifier allows an operator's clock as much."""

_WITNESS_REST = 3_600
"""Public witnesses ration their requests, so a shorter gap is not worth one."""
_PAGE_BYTES = 2**24


class Opinion(NamedTuple):
    agrees: bool
    says: str


def opinions(store: Database, now: int, seen: int) -> Iterator[Opinion | LeagueError]:
    """Each service's answer, or why it gave none, asked one at a time. `seen` is when it last ran."""
    for ask in _sources(store, now, seen):
        try:
            yield ask()
        except LeagueError as fault:
            yield fault


def _sources(store: Database, now: int, seen: int) -> Iterator[Callable[[], Opinion]]:
    """The cheapest first. A fault in another table is for the work that needs that table to report."""
    for url in read_settings(store.folder, ClockSettings).hosts:
        yield partial(_ask_host, url, now)
    with suppress(BadInput):
        # A beacon cannot show that a clock is not slow.
        for relay in read_settings(store.folder, DrandSettings).relay if now > seen else ():
            yield partial(_ask_relay, store, relay, now, seen)
    with suppress(BadInput):
        anchors = read_settings(store.folder, AnchorSettings)
        yield from (partial(_ask_authority, url, now) for url in anchors.timestamps)
        for each in anchors.witnesses if abs(now - seen) > _WITNESS_REST else ():
            yield partial(_ask_witness, store, Witness(each.key, each.url), now)


def _opinion(who: str, now: int, time: int, age: int = 0) -> Opinion:
    return Opinion(time - SLACK <= now <= time + age + SLACK, f"{who} says {show_time(time)}")


def _ask_host(url: str, now: int) -> Opinion:
    """Some caches pass on the origin's `Date`, which is then `Age` seconds old. Others give their own."""
    with closing(Client(PATIENCE_SECONDS)) as client:
        headers = client.request(url, None, {"Cache-Control": "no-cache"}, _PAGE_BYTES).headers
    try:
        time, age = seconds(parsedate_to_datetime(headers.get("date", ""))), int(headers.get("age", 0))
    except (ValueError, TypeError, OverflowError):
        raise Unavailable(f"{url} sent no usable Date header.") from None
    return _opinion(url, now, time, max(age, 0))


def _ask_relay(store: Database, relay: str, now: int, seen: int) -> Opinion:
    """A beacon proves that its time has come. Its absence counts only at a relay that has an older one."""
    from ledger.timelock.beacon import fetch_beacon

    chains = (store.state.season(name)[1].reveal.drand for name in reversed(store.state.league.seasons))
    chain = next(filter(None, chains), QUICKNET)

    def has_beacon(time: int) -> bool:
        with suppress(Unavailable):
            return bool(fetch_beacon(relay, chain, chain.round_from(time - SLACK)))
        return False

    if has_beacon(now):
        return Opinion(True, f"{relay} has the beacon for that time")
    fetch_beacon(relay, chain, chain.round_from(seen - SLACK))
    return Opinion(has_beacon(now), f"{relay} has no beacon for that time yet")


def _ask_authority(url: str, now: int) -> Opinion:
    from ledger.anchors.authority import request_token  # X.509 is slow to load, and often not needed.
    from ledger.anchors.timestamp import parse_token

    return _opinion(url, now, parse_token(request_token(url, b"What time is it?")).time)


def _ask_witness(store: Database, witness: Witness, now: int) -> Opinion:
    """It cosigns the last checkpoint that left, so it learns of no record that could yet be lost."""
    if (checkpoint := last_published(store.folder / PRIVATE)) is None:
        raise Unavailable(f"no checkpoint has been published for witness {witness.key.name} to sign.")
    cosigned = add_checkpoint(witness, checkpoint, store.log.hashes, checkpoint.size)
    return _opinion(f"witness {witness.key.name}", now, cosigned.time)
