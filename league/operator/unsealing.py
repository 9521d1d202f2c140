"""Opening decisions without their entrants: by the operator's seal key, or by anyone with a drand beacon.

[drand]
relay = "https://relay.example"
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from league.config.keys import Keys
from league.config.paths import File
from league.config.settings import SETTINGS, DrandSettings, read_settings, web_address
from league.config.times import When
from league.entrant.decisions import owed
from league.entrant.dispatch import run_action
from league.entrant.sealing import escrow_key
from league.entrant.transport import LocalTransport, Transport
from league.errors import Corrupt, Unavailable
from league.outcome import Outcome
from league.protocol.events import DecisionRevealed
from league.protocol.sealed import Secret, escrowed_secrets, open_sealed
from league.protocol.state import Entry, Sealed, Slot, State
from league.protocol.values import counted, show_time
from league.reader.location import Location, address
from league.store.access import open_writer
from league.store.folder import is_operators_folder
from league.store.parcel import Parcel, statement
from league.store.writer import Writer
from ledger.timelock.beacon import fetch_beacon
from ledger.timelock.chain import Beacon, Chain
from ledger.timelock.tlock import locked_to, unlock


class Owed(NamedTuple):
    entry: Entry
    round: int
    sealed: Sealed
    chain: Chain | None
    """None where it is sealed to the operator."""

    @property
    def drand_round(self) -> int:
        """The lock's own: if the season's rounds were amended after it was made, it has not moved."""
        return locked_to(self.sealed.escrow or b"").round

    def opens_at(self) -> int:
        return self.chain.time_of(self.drand_round) if self.chain else 0


@dataclass
class Relay:
    """Asks for each beacon once, so that they can be fetched before the league's lock is taken."""

    urls: tuple[str, ...]
    """Tried in turn."""
    beacons: dict[tuple[Chain, int], Beacon] = field(default_factory=dict)
    faults: dict[Chain, Unavailable] = field(default_factory=dict)
    """After one failure a chain is not asked again: each request could take as long to fail."""

    def beacon(self, chain: Chain, round: int) -> Beacon:
        if (chain, round) not in self.beacons and chain not in self.faults:
            try:
                self.beacons[chain, round] = self._fetch(chain, round)
            except Unavailable as fault:
                self.faults[chain] = fault
        if (chain, round) not in self.beacons:
            raise self.faults[chain]
        return self.beacons[chain, round]

    def _fetch(self, chain: Chain, round: int) -> Beacon:
        if not self.urls:
            raise Unavailable(f"timelocks are due. Set relay under [drand] in {SETTINGS} to open them.")
        while len(self.urls) > 1:
            with suppress(Unavailable):
                return fetch_beacon(self.urls[0], chain, round)
            self.urls = self.urls[1:]
        return fetch_beacon(self.urls[0], chain, round)

    def gather(self, due: list[Owed], now: int) -> None:
        wanted = {(each.chain, each.drand_round) for each in due if each.chain and each.opens_at() <= now}
        for chain, round in sorted(wanted):
            with suppress(Unavailable):
                self.beacon(chain, round)


def gather_beacons(writer: Writer, at: When | None, url: str | None = None) -> Relay:
    """Outside `writing`: fetch what `open_escrowed` will need, by default from the settings' relay."""
    relay = Relay((url,) if url else read_settings(writer.folder, DrandSettings).relay)
    with writer.reading():
        now = writer.now(at)
        due = list(_escrowed(writer.state, now))
    relay.gather(due, now)
    return relay


def open_escrowed(writer: Writer, now: int, relay: Relay | None = None) -> Outcome:
    """Inside `writing`. A seal that does not open leaves its reveal owed. A relay's fault is a warning."""
    due = list(_escrowed(writer.state, now))
    relay = relay or Relay(read_settings(writer.folder, DrandSettings).relay)
    keys = writer.keys if any(each.chain is None for each in due) else None
    return _open_all(LocalTransport(writer, now), due, relay, keys)


def reveal_timelocked(
    league: Location, *, relay: str, at: When | None = None, out: File | None = None
) -> Outcome:
    """Open every timelocked decision that is due, with beacons from a drand relay.

    Anyone may call this, since it takes no key. Each beacon is checked, so the relay need not be trusted.
    A seal that does not open gives a warning, and its entrant still owes that reveal.

    Args:
        league: The operator's folder, a server's URL, or, with `out`, a published folder or its URL.
        relay: The URL of a drand relay that carries the season's chain.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.
        out: A file or folder to write the reveals to, as a parcel for the operator, in place of sending them.

    Returns:
        An outcome whose `details` has how many decisions were `opened`, and how many are `still_owed`.

    Raises:
        BadInput: `relay` is not a web address, there is no league at `league`, or `at` cannot be used.
        Refused: The league's log does not verify, or the league does not take the reveals.
        Unavailable: The relay failed and nothing was opened, the league cannot be reached, or the `drand`
            extra is not installed.
    """
    beacons = Relay((web_address(relay),))
    if is_operators_folder(address(league)):
        with open_writer(league) as writer:
            beacons = gather_beacons(writer, at, beacons.urls[0])

    def action(transport: Transport) -> Outcome:
        due = [each for each in _escrowed(transport.state, transport.time) if each.chain]
        outcome = _open_all(transport, due, beacons, None)
        if beacons.faults and not outcome.changed:
            raise next(iter(beacons.faults.values()))
        return outcome

    return run_action(league, action, at, out)


def _escrowed(state: State, now: int) -> Iterator[Owed]:
    for name in state.league.seasons:
        reveal = state.season(name)[1].reveal
        for entry, number in owed(state, [] if reveal.seal == "self" else list(state.entries(name)), now):
            yield Owed(entry, number, state.need(Slot, name, entry.name, number).sealed[-1], reveal.drand)


def _open_all(transport: Transport, due: list[Owed], relay: Relay, keys: Keys | None) -> Outcome:
    league, warnings = transport.state.league.id, []
    opened: list[DecisionRevealed] = []
    relay.gather(due, transport.time)
    for each in due:
        whose = f"{each.entry.name}'s seal for round {each.round}"
        if each.opens_at() > transport.time:
            warnings.append(f"{whose} is timelocked until {show_time(each.opens_at())}; its key opens it now")
            continue
        with suppress(Unavailable):  # The relay keeps its faults, and they are reported once.
            if event := open_sealed(league, each.entry, each.round, each.sealed, _secrets(each, relay, keys)):
                opened.append(event)
            else:
                warnings.append(f"{whose} does not open, so it still owes that reveal")
    statements = tuple(statement(league, event) for event in opened)
    return Outcome(
        f"Opened {counted(len(opened), 'sealed decision')}." if due else "No seal is due to be opened.",
        changed=bool(opened),
        index=transport.submit(Parcel(statements=statements, blobs=())) if opened else None,
        warnings=(*map(str, relay.faults.values()), *warnings),
        details={"opened": len(opened), "still_owed": len(due) - len(opened)},
    )


def _secrets(due: Owed, relay: Relay, keys: Keys | None) -> Iterator[Secret]:
    escrowed = due.sealed.escrow or b""
    if due.chain:
        beacon = relay.beacon(due.chain, due.drand_round)
        with suppress(Corrupt):
            if len(key := unlock(due.chain, beacon, escrowed)) == 32:
                yield Secret(key)
    elif keys:
        yield from escrowed_secrets(map(escrow_key, reversed(keys.seals)), escrowed)
