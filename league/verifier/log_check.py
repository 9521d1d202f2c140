"""The checks that need only the log: its integrity, its identity, its rules, its boards and its timelocks."""

from dataclasses import dataclass, field
from itertools import chain

from league.errors import Corrupt
from league.protocol.rules.boards import WrongBoard
from league.protocol.state import State
from league.protocol.values import counted
from league.reader.location import Address, OtherLeague
from league.reader.replay import Broken, Observer, Replayed, is_flagged, replay
from league.verifier.finding import Finding
from league.verifier.verification import Verification
from ledger.records import Record
from ledger.sources import Source
from ledger.timelock.chain import QUICKNET


def check_log(source: Source, asked: Address, report: Verification, seen: "Seen") -> Replayed | None:
    """Answers for the log, its identity, the rules and the boards. None if the log cannot be read through."""

    def on_broken(broken: Broken) -> None:
        # Once a record has been left out, later boards cannot be expected to match.
        if not isinstance(broken.cause, WrongBoard):
            report.fail("rules", broken)
            seen.observers.clear()
        elif report.checks["rules"] != "fail":
            report.fail("boards", broken)

    try:
        replayed = replay(source, asked, observe=seen.observe, on_broken=on_broken)
    except (OtherLeague, Broken, Corrupt) as error:
        report.fail({OtherLeague: "identity", Broken: "rules"}.get(type(error), "log"), error)
        return None
    finally:
        seen.describe(report, pinned=asked.pinned is not None)
    _conclude(report, replayed, seen)
    return replayed


def check_timelocks(report: Verification, state: State) -> None:
    chains = {name: drand for name in state.league.seasons if (drand := state.season(name)[1].reveal.drand)}
    if others := [name for name, drand in chains.items() if drand != QUICKNET]:
        says = (
            f"the drand chain of {', '.join(others)} is not quicknet: whoever holds its secret could read "
            "decisions early, or keep them shut"
        )
        report.find("timelock", Finding("unchecked", says))
    elif chains:
        report.find("timelock", Finding("pass", "every timelock names the right round of drand's quicknet"))


@dataclass
class Seen:
    """What is noted on the way through the log."""

    state: State | None = None
    thefts: list[Record] = field(default_factory=list)
    observers: list[Observer] = field(default_factory=list)
    """Shown each record for as long as the rules have been kept."""

    def observe(self, record: Record, state: State) -> None:
        for observe in self.observers:
            observe(record, state)
        self.state = state
        if record.statement.kind == "key-rotated" and record.statement.body["compromised_after"] is not None:
            self.thefts.append(record)

    def describe(self, report: Verification, *, pinned: bool) -> None:
        if self.state is not None:
            league = self.state.league
            report.league_id, report.origin, report.rehearsal = (
                league.id.hex(),
                league.origin,
                league.rehearsal,
            )
            if pinned:
                report.find("identity", Finding("pinned", "its first record has the id that you gave"))


def _conclude(report: Verification, replayed: Replayed, seen: Seen) -> None:
    report.size, report.signatures = replayed.head.size, replayed.signatures
    sizes = f"{counted(report.size, 'record')} and {counted(report.signatures, 'signature')}"
    report.find("log", Finding("pass", f"{sizes}; the chain, the checkpoint and every tile and blob agree"))
    if report.checks["rules"] == "fail":
        return
    report.find("rules", Finding("pass", "every record was allowed where it stands"))
    if report.checks["boards"] != "fail":
        report.find(
            "boards",
            Finding("pass", f"{counted(len(replayed.boards), 'signed board')} recomputed, byte for byte"),
        )
    suspects = (
        replayed.records(each.statement.body["compromised_after"] + 1, each.number) for each in seen.thefts
    )
    report.flagged = sorted({each.number for each in chain(*suspects) if is_flagged(replayed.state, each)})
