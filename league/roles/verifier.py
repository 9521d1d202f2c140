"""What a stranger can learn from a published league. Each question gets its own answer."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from league.errors import Corrupt, Refused
from league.files.tables import Reading
from league.protocol.rules.boards import WrongBoard
from league.protocol.state import State
from league.protocol.values import counted
from league.roles.desk import File
from league.roles.finding import Finding
from league.roles.places import OtherLeague, Place, address
from league.roles.replay import Broken, Replayed, replay
from ledger.records import Record


@dataclass(frozen=True)
class Failure:
    index: int | None
    reason: str


@dataclass
class Verification:
    ok: bool = True
    league_id: str | None = None
    origin: str | None = None
    size: int | None = None
    signatures: int | None = None
    rehearsal: bool | None = None
    checks: dict[str, str] = field(default_factory=dict)
    failure: Failure | None = None
    """The first one."""
    says: dict[str, str] = field(default_factory=dict)
    """Each check's answer in plain words."""
    flagged: list[int] = field(default_factory=list)
    """Records that a key signed after its owner says that it was stolen."""
    details: dict[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        known = asdict(self)
        details: dict[str, Any] = known.pop("details")
        return known | details

    def find(self, check: str, finding: Finding) -> None:
        self.checks[check], self.says[check] = finding.status, finding.says
        self.details |= finding.details

    def fail(self, check: str, error: Refused) -> None:
        failure = Failure(getattr(error, "index", None), str(error))
        if self.checks.get(check) != "fail":
            where = "" if failure.index is None else f"record {failure.index}: "
            self.find(check, Finding("fail", where + failure.reason))
        self.ok, self.failure = False, self.failure or failure

    def ask(self, check: str, question: Callable[[], Finding]) -> None:
        try:
            self.find(check, question())
        except Refused as error:
            self.fail(check, error)


_UNASKED = {
    "log": Finding("unchecked", "not reached"),
    "identity": Finding("unpinned", "no id was given, so this could be any league; pin it with --id"),
    "rules": Finding("unchecked", "not reached"),
    "boards": Finding("unchecked", "not reached"),
    "history": Finding(
        "unchecked", "compare with a checkpoint (--since) or a receipt (--receipt) that you kept"
    ),
    "timing": Finding("operator", "only the operator's word says when records were made"),
    "prices": Finding("unchecked", "compare with a file of your own (--prices)"),
}


def verify(
    league: Place,
    *,
    league_id: str | None = None,
    policy: File | None = None,
    since: File | Sequence[File] = (),
    receipt: File | Sequence[File] = (),
    require: str | None = None,
    prices: Any = None,
    rerun: bool = False,
    entry: str | None = None,
    season: str | None = None,
    reading: Reading = Reading(),
) -> Verification:
    """Check a published league from its first record. One that fails gives `ok = False`, not an error."""
    asked, report, seen = address(league, league_id), Verification(), _Seen()
    for check, finding in _UNASKED.items():
        report.find(check, finding)

    def on_broken(broken: Broken) -> None:
        # Once a record has been left out, later boards cannot be expected to match.
        if not isinstance(broken.cause, WrongBoard):
            report.fail("rules", broken)
        elif report.checks["rules"] != "fail":
            report.fail("boards", broken)

    with closing(asked.source()) as source:
        try:
            replayed = replay(source, asked, observe=seen.observe, on_broken=on_broken)
        except (OtherLeague, Broken, Corrupt) as error:
            report.fail({OtherLeague: "identity", Broken: "rules"}.get(type(error), "log"), error)
            replayed = None
        seen.describe(report, pinned=asked.pinned is not None)
        if replayed is None:
            return report
        _conclude(report, replayed, seen)
        if since or receipt:
            from league.roles.history import check_history

            report.ask("history", lambda: check_history(replayed, since, receipt))
        if report.checks["rules"] == "fail":
            return report
        if policy or require:
            from league.roles.timing import check_timing

            report.ask("timing", lambda: check_timing(replayed, policy, require))
        if prices is not None:
            from league.roles.auditor.comparison import compare_prices

            report.ask("prices", lambda: compare_prices(replayed, prices, season, reading))
        if (Path(__file__).parent.parent / "web/check.py").exists():
            from league.web.check import check_site

            report.ask("site", lambda: check_site(replayed))
        if rerun:
            report.ask("rerun", lambda: _rerun(replayed))
        if entry is not None:
            from league.roles.auditor.dossier import describe_entry

            report.ask("entry", lambda: describe_entry(replayed, entry, season, report.details))
    return report


def _rerun(replayed: Replayed) -> Finding:
    from league.runner.rerun import rerun

    rerun(replayed)
    return Finding("pass", "the code repeats every recorded decision")


@dataclass
class _Seen:
    """What is noted on the way through the log."""

    state: State | None = None
    boards: int = 0
    thefts: list[Record] = field(default_factory=list)

    def observe(self, record: Record, state: State) -> None:
        self.state = state
        self.boards += record.statement.kind == "board-published"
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


def _conclude(report: Verification, replayed: Replayed, seen: _Seen) -> None:
    report.size, report.signatures = replayed.head.size, replayed.signatures
    sizes = f"{counted(report.size, 'record')} and {counted(report.signatures, 'signature')}"
    report.find("log", Finding("pass", f"{sizes}; the chain, the checkpoint and every tile and blob agree"))
    if report.checks["rules"] == "fail":
        return
    report.find("rules", Finding("pass", "every record was allowed where it stands"))
    if report.checks["boards"] != "fail":
        report.find(
            "boards", Finding("pass", f"{counted(seen.boards, 'signed board')} recomputed, byte for byte")
        )
    report.flagged = sorted(index for theft in seen.thefts for index in _signed_by_thief(replayed, theft))


def _signed_by_thief(replayed: Replayed, rotation: Record) -> list[int]:
    name, good = rotation.statement.body["entrant"], rotation.statement.body["compromised_after"]
    eras = (replayed.state.league if name is None else replayed.state.entrant(name)).keys
    stolen = next(era.key for era in reversed(eras) if era.since < rotation.number)
    return [
        each.number for each in replayed.records(good + 1, rotation.number) if each.statement.key == stolen
    ]
