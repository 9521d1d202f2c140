"""What `verify` gives."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from league.errors import LeagueError, Refused
from league.outcome import Fallible
from league.reader.replay import with_record
from league.verifier.assurance.answer import Assurance, Comparison, Contradiction, Missing
from league.verifier.assurance.settlement import Settlement
from league.verifier.finding import Finding
from league.views.board import Board
from league.views.caution import Caution

_NEVER_PROVED = (
    "that the same person did not also try under other names, in other seasons or in other leagues",
    "that the operator took every entry, decision and reveal that was sent in time",
    "that any of it was traded, or could have been at these prices",
)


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
        checks: Each check's status by its name, such as "pass", "fail" or "unchecked". `boards` is "claimed"
            or "partial" if a private season has boards that no viewing key at hand recomputes.
        failure: The first failure, with its `reason` and the `index` of the record to blame, if any.
        says: Each check's answer in plain words.
        flagged: Records that a key signed after its owner says that it was stolen.
        details: Further keys of the JSON document, which some checks add.
        assurance: Whether the record can be believed. "confirmed": your own evidence gives the same board.
            "contradicted": it disagrees with the log. "unconfirmed": anything else.
        cautions: Reasons not to take a board at its word.
        contradictions: Where your evidence disagrees with the log. Each is a `Contradiction`.
        missing: What stands in the way of "confirmed". Each is a `Missing`, with the flag that supplies it.
        comparisons: For each season that was judged, a `Comparison` of its signed board with yours.
        settlements: For each of those seasons that has rules 2, a `Settlement`: can its result still change?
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
    assurance: Assurance = "unconfirmed"
    cautions: list[Caution] = field(default_factory=list)
    contradictions: list[Contradiction] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    settlements: list[Settlement] = field(default_factory=list)

    @property
    def own_board(self) -> Board | None:
        """The board that your prices and preset give, for the season that you asked about or the latest."""
        return self.comparisons[-1].own if self.comparisons else None

    @property
    def not_proved(self) -> tuple[str, ...]:
        """What even "confirmed" leaves open."""
        return _NEVER_PROVED

    def __str__(self) -> str:
        failed = [f"{check}: {self.says[check]}" for check, status in self.checks.items() if status == "fail"]
        obstacles = (each.says for kind in (self.cautions, self.missing) for each in kind)
        return "\n".join([f"{self.origin or 'The league'} is {self.assurance}.", *failed, *obstacles])

    def to_json(self) -> dict[str, Any]:
        """The document that `league verify --json` prints."""
        known = asdict(replace(self, comparisons=[]))
        details: dict[str, Any] = known.pop("details")
        known["comparisons"] = [each.to_json() for each in self.comparisons]
        known["own_board"] = self.own_board and self.own_board.to_json()
        return known | {"not_proved": list(self.not_proved)} | details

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
