"""Verifies a published league, with a separate answer for each check."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import Any

from league.config.paths import File, Files
from league.errors import Corrupt, LeagueError, Refused
from league.outcome import Fallible
from league.protocol.rules.boards import WrongBoard
from league.protocol.state import State
from league.protocol.values import counted
from league.reader.location import Address, Location, OtherLeague, address
from league.reader.replay import Broken, Observer, Replayed, is_flagged, replay, with_record
from league.tables.types import Reading
from league.verifier.finding import Finding
from league.verifier.history import Contradicted, check_history
from ledger.records import Record
from ledger.sources import Source
from ledger.timelock.chain import QUICKNET


@dataclass(frozen=True)
class Failure:
    index: int | None
    reason: str


@dataclass
class Verification(Fallible):
    """What `verify` found. It is true only if no check failed.

    Attributes:
        ok: Whether no check failed. A check that was not asked for does not fail.
        league_id: The league's id in hex. None if its first record could not be read.
        origin: The league's name in its checkpoints.
        size: The number of records. None if the log could not be read to its end.
        signatures: The number of signatures that were checked.
        rehearsal: Whether the league's times were set by hand, and so prove nothing.
        checks: Each check's status by its name, such as "pass", "fail" or "unchecked".
        failure: The first failure, with its `reason` and the `index` of the record to blame, if any.
        says: Each check's answer in plain words.
        flagged: Records that a key signed after its owner says that it was stolen.
        details: Further keys of the JSON document, which some checks add.
    """

    ok: bool = True
    league_id: str | None = None
    origin: str | None = None
    size: int | None = None
    signatures: int | None = None
    rehearsal: bool | None = None
    checks: dict[str, str] = field(default_factory=dict)
    failure: Failure | None = None
    says: dict[str, str] = field(default_factory=dict)
    flagged: list[int] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        """The document that `league verify --json` prints."""
        known = asdict(self)
        details: dict[str, Any] = known.pop("details")
        return known | details

    def find(self, check: str, finding: Finding) -> None:
        """Note a check's answer. `verify` builds its result with this."""
        self.checks[check], self.says[check] = finding.status, finding.says
        self.details |= finding.details

    def fail(self, check: str, error: Refused) -> None:
        """Note that a check failed. Its first failure is the one that is kept."""
        failure = Failure(getattr(error, "index", None), str(error))
        if self.checks.get(check) != "fail":
            self.find(check, Finding("fail", with_record(failure.index, failure.reason)))
        self.ok, self.failure = False, self.failure or failure

    def ask(self, check: str, question: Callable[[], Finding]) -> None:
        """Run a check, and note its answer or its failure."""
        try:
            self.find(check, question())
        except Refused as error:
            self.fail(check, error)

    def _fault(self) -> LeagueError | None:
        if self.ok or self.failure is None:
            return None
        return Refused(f"the league does not verify: {with_record(self.failure.index, self.failure.reason)}")


_UNASKED = {
    "log": Finding("unchecked", "not reached"),
    "identity": Finding("unpinned", "no id was given, so this could be any league; pin it with --id"),
    "rules": Finding("unchecked", "not reached"),
    "boards": Finding("unchecked", "not reached"),
    "history": Finding(
        "unchecked", "compare with a checkpoint (--since) or a receipt (--receipt) that you kept"
    ),
    "timing": Finding("operator", "only the operator's word says when records were made; see --policy"),
    "prices": Finding("unchecked", "compare with a file of your own (--prices)"),
}


def verify(
    league: Location,
    *,
    league_id: str | None = None,
    policy: File | None = None,
    since: Files = (),
    receipt: Files = (),
    proof: File | None = None,
    require: str | None = None,
    prices: Any = None,
    rerun: bool = False,
    entry: str | None = None,
    season: str | None = None,
    whole_site: bool = False,
    reading: Reading = Reading(),
) -> Verification:
    """Check a published league from its first record, and recompute every board.

    A league that fails a check gives a result that is false, and not an error.

    Args:
        league: The league's folder, its published folder or its URL. It may end in `#id=HEX`.
        league_id: The id that the league must have, as 64 hex digits. Without one, it could be any league.
        policy: A file that says whom you trust about time, or "public" for the public timestamp roots.
        since: Checkpoints that you saved, or full copies of the league, which this log must agree with.
        receipt: Receipts, or folders of them, whose records this log must hold.
        proof: Where to write the proof if `since` or `receipt` shows a fork. By default, beside that file.
        require: Fail if any round's timing is weaker than this: "operator", "timestamped" or "witnessed".
        prices: Your own prices, as files or a DataFrame, to compare with those that were released.
        rerun: Run the entries' code again, in the sandbox, and compare its decisions with the log's.
        entry: An entry to report on: what may be believed of its row.
        season: The season that `require`, `prices` and `entry` are about.
        whole_site: Read the page of every earlier board, however many there are.
        reading: Answers to what the `prices` files leave open, such as the order of their dates.

    Returns:
        The answer to each check.

    Raises:
        BadInput: There is no league at that path, or an argument or one of your files cannot be read.
        Unavailable: The league cannot be fetched, or `rerun` has no working sandbox.
    """
    asked, report, seen = address(league, league_id), Verification(), _Seen()
    for check, finding in _UNASKED.items():
        report.find(check, finding)
    ask_timing = _prepare_timing(policy, require, season, seen)
    with closing(asked.source()) as source:
        replayed = _replay(source, asked, report, seen)
        if replayed is None:
            return report
        if since or receipt:
            _ask_history(report, replayed, since, receipt, proof)
        if report.checks["rules"] == "fail":
            return report
        if ask_timing:
            ask_timing(report, replayed)
        _tell_chains(report, replayed.state)
        if prices is not None:
            report.ask("prices", lambda: _compare_prices(replayed, prices, season, reading))
        report.ask("site", lambda: _check_site(replayed, whole_site))
        if rerun:
            report.ask("rerun", lambda: _rerun(replayed))
        if entry is not None:
            report.ask("entry", lambda: _describe_entry(replayed, entry, season, report.details))
    return report


def _replay(source: Source, asked: Address, report: Verification, seen: "_Seen") -> Replayed | None:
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


def _ask_history(
    report: Verification, replayed: Replayed, since: Files, receipt: Files, proof: File | None
) -> None:
    try:
        report.find("history", check_history(replayed, since, receipt, proof))
    except Contradicted as error:
        report.fail("history", error)
        report.details["proof"] = error.proof and str(error.proof)


def _prepare_timing(
    policy: File | None, require: str | None, season: str | None, seen: "_Seen"
) -> Callable[[Verification, Replayed], None] | None:
    """Read the policy before the long work, and have the replay note what the question will need."""
    if policy is None and require is None:
        return None
    from league.verifier import timing

    trusted, deadlines = timing.choose_policy(policy, require), timing.Deadlines()
    seen.observers.append(deadlines.observe)

    def ask(report: Verification, replayed: Replayed) -> None:
        try:
            report.find(
                "timing", timing.check_timing(replayed, trusted, require, season=season, deadlines=deadlines)
            )
        except Refused as error:
            report.fail("timing", error)
            if isinstance(error, timing.TooWeak):
                report.find("timing", error.finding)

    return ask


def _tell_chains(report: Verification, state: State) -> None:
    chains = {name: drand for name in state.league.seasons if (drand := state.season(name)[1].reveal.drand)}
    if others := [name for name, drand in chains.items() if drand != QUICKNET]:
        says = (
            f"the drand chain of {', '.join(others)} is not quicknet: whoever holds its secret could read "
            "decisions early, or keep them shut"
        )
        report.find("timelock", Finding("unchecked", says))
    elif chains:
        report.find("timelock", Finding("pass", "every timelock names the right round of drand's quicknet"))


# These are slow to load, so each is imported only once it is reached.


def _compare_prices(replayed: Replayed, prices: Any, season: str | None, reading: Reading) -> Finding:
    from league.verifier.price_check import compare_prices

    return compare_prices(replayed, prices, season, reading)


def _check_site(replayed: Replayed, whole_site: bool) -> Finding:
    from league.verifier.site_check import check_site

    return check_site(replayed, whole_site=whole_site)


def _describe_entry(replayed: Replayed, entry: str, season: str | None, details: dict[str, Any]) -> Finding:
    from league.verifier.entry_report import describe_entry

    return describe_entry(replayed, entry, season, details)


def _rerun(replayed: Replayed) -> Finding:
    from league.runner.rerun import rerun

    done = rerun(replayed)
    if not done.runs:
        return Finding("unchecked", " ".join(["the log holds no run to repeat.", *done.notes]))
    says = f"the code repeats every decision of {counted(done.runs, 'recorded run')}."
    return Finding("pass", " ".join([says, *done.notes]), {"reruns": done.runs})


@dataclass
class _Seen:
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


def _conclude(report: Verification, replayed: Replayed, seen: _Seen) -> None:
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
