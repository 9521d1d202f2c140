"""What a log says that code did, and the state that it is said to have done it in."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from league.errors import Corrupt
from league.protocol.archive import Archive
from league.protocol.events import DataCorrected, Ruling, RunRecorded, read_event
from league.protocol.state import Changes, State
from league.protocol.step import step
from league.protocol.values import counted
from league.reader.replay import Snapshot
from league.reader.trace import Trace


class Claim(NamedTuple):
    record: int
    event: RunRecorded
    first: int
    """The first round that it decides, or the one in which it fails."""
    decisions: Sequence[bytes | None]
    trace: Trace | None

    @property
    def who(self) -> str:
        return f"{self.event.entry} with seed {self.event.seed}"

    @property
    def unrepeatable(self) -> bool:
        return self.event.fault is not None and self.trace is not None and self.trace.fault == "unrepeatable"


def claims_of(
    league: Snapshot, only: str | None
) -> tuple[dict[tuple[str, int], list[Claim]], tuple[str, ...]]:
    """By season and era, in order of each era's end. A correction or a ruling ends one."""
    eras: dict[tuple[str, int], list[Claim]] = {}
    current: dict[str, list[Claim]] = {}
    following: dict[tuple[str, str, int], int] = {}
    notes = []
    for record in league.records():
        event = read_event(record.statement)
        if isinstance(event, DataCorrected | Ruling) and event.season in current:
            eras[event.season, record.number] = current.pop(event.season)
        if not isinstance(event, RunRecorded) or only not in (None, event.entry):
            continue
        entry, key = league.state.entry(event.season, event.entry), (event.season, event.entry, event.seed)
        if entry.ruled_out is not None:
            notes.append(f"{entry.name} was not rerun, because record {entry.ruled_out} disqualified it.")
        elif event.fault != "host":
            decisions = league.archive.run(event.decisions).weights if event.decisions else ()
            trace = _trace(league.archive, event, record.number)
            claim = Claim(record.number, event, following.get(key, entry.first_round), decisions, trace)
            current.setdefault(event.season, []).append(claim)
            following[key] = claim.first + len(decisions)
        elif faults := entry.runs[event.seed].host_faults:
            notes.append(
                f"{entry.name} lacks a run after {counted(faults, 'fault')} that only the operator saw."
            )
    eras |= {(season, league.head.size): claims for season, claims in current.items()}
    return eras, tuple(dict.fromkeys(notes))


def _trace(archive: Archive, event: RunRecorded, index: int) -> Trace | None:
    try:
        return archive.read(Trace, event.trace) if event.trace else None
    except Corrupt as error:
        raise Corrupt(f"the trace of {event.entry} cannot be read: {error}", index) from None


def states_at(league: Snapshot, sizes: Sequence[int]) -> Iterator[State]:
    """The state after each of these numbers of records. Each stands only until the next is asked for."""
    values: Changes = {}
    state, archive, folded = State(values.get), Archive(league.archive.load), 0
    for size in sizes:
        if size == league.head.size:
            yield league.state
            continue
        for record in league.records(folded, size):
            values.update(step(state, record, archive))
        folded = size
        yield state
