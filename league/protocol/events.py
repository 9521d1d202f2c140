"""Every kind of statement, its author and its body. The table is closed."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from league.protocol.limits import MAX_ROUNDS, MAX_SEALED_BYTES, MAX_TRIALS
from league.protocol.season import Round
from league.protocol.values import ORIGIN, Asset, Name, Nonce, Positive, Reason, RoundNumber, Text
from ledger.codec import Bytes32, Count, Items, Time, Wire
from ledger.errors import Corrupt
from ledger.records import UPGRADE, Statement

Author = Literal["operator", "entrant", "newcomer", "anyone"]
"""A newcomer signs with a key that the league has not seen. Anyone does not sign."""

Revision = Annotated[int, Field(ge=1, lt=2**63)]
Trials = Annotated[int, Field(ge=0, le=MAX_TRIALS)]


class Event(Wire):
    kind: ClassVar[str]
    author: ClassVar[Author]
    blob_fields: ClassVar[tuple[str, ...]] = ()

    @property
    def blobs(self) -> list[bytes]:
        """The digests of the blobs that are published with this event."""
        return [digest for name in self.blob_fields if (digest := getattr(self, name)) is not None]


class LeagueCreated(Event):
    kind, author = "league-created", "newcomer"

    origin: Annotated[str, Field(pattern=ORIGIN)]
    nonce: Nonce
    next_key: Bytes32
    seal_key: Bytes32
    """The X25519 key to which decisions are sealed, in seasons that seal to the operator."""
    admission: Literal["open", "invited"]
    rehearsal: bool


class KeyRotated(Event):
    """Signed by the key that it reveals."""

    kind, author = "key-rotated", "newcomer"

    entrant: Name | None
    """Null for the operator."""
    next_key: Bytes32
    seal_key: Bytes32 | None
    compromised_after: Count | None
    """After a theft, the last index at which the old key was its owner's alone."""


class EntrantInvited(Event):
    kind, author = "entrant-invited", "operator"

    name: Name
    key: Bytes32
    next_key: Bytes32


class EntrantJoined(Event):
    kind, author = "entrant-joined", "newcomer"

    name: Name
    next_key: Bytes32


class SeasonOpened(Event):
    kind, author, blob_fields = "season-opened", "operator", ("rules",)

    season: Name
    rules: Bytes32


class SeasonSettled(Event):
    """Time alone settles a season. Once this record bears that time, no ruling can be dated before it."""

    kind, author = "season-settled", "operator"

    season: Name


class EntryName(Wire):
    season: Name
    entry: Name


class StrategyCommitted(Event):
    kind, author = "strategy-committed", "entrant"

    season: Name
    entry: Name
    commitment: Bytes32
    nonce: Nonce
    decides: Literal["sealed", "code"]
    trials: Trials
    continues: EntryName | None


class StrategyRevealed(Event):
    kind, author, blob_fields = "strategy-revealed", "anyone", ("bundle",)

    season: Name
    entry: Name
    salt: Bytes32
    bundle: Bytes32


class DataCommitted(Event):
    kind, author = "data-committed", "operator"

    season: Name
    commitment: Bytes32
    nonce: Nonce


class DataRevealed(Event):
    kind, author, blob_fields = "data-revealed", "operator", ("prices", "side")

    season: Name
    first: RoundNumber
    last: RoundNumber
    prices: Bytes32
    salt: Bytes32 | None
    """Opens the commitment of a held-out season."""
    side: Bytes32 | None = None


class DataCorrected(Event):
    kind, author, blob_fields = "data-corrected", "operator", ("prices",)

    season: Name
    first: RoundNumber
    last: RoundNumber
    prices: Bytes32
    reason: Reason


class DecisionCommitted(Event):
    kind, author = "decision-committed", "entrant"

    season: Name
    entry: Name
    round: RoundNumber
    revision: Revision
    commitment: Bytes32
    nonce: Nonce
    sealed: Annotated[bytes, Field(max_length=MAX_SEALED_BYTES)]
    escrow: Annotated[bytes, Field(min_length=1, max_length=1_000)] | None
    """The decision's key, sealed to the operator or to a drand round, where the season asks for that."""


class DecisionRevealed(Event):
    kind, author = "decision-revealed", "anyone"

    season: Name
    entry: Name
    round: RoundNumber
    salt: Bytes32
    decision: bytes


class RunRecorded(Event):
    kind, author, blob_fields = "run-recorded", "operator", ("decisions", "trace")

    season: Name
    entry: Name
    seed: Count
    decisions: Bytes32 | None
    """For the rounds that follow the last one recorded."""
    trace: Bytes32 | None
    fault: Literal["entrant", "host"] | None
    reason: Text


class TrialsRecorded(Event):
    kind, author, blob_fields = "trials-recorded", "entrant", ("lineage",)

    number: Count
    """How many such events this entrant has made before."""
    trials: Annotated[Trials, Field(ge=1)]
    lineage: Bytes32


class EntryWithdrawn(Event):
    kind, author = "entry-withdrawn", "entrant"

    season: Name
    entry: Name
    round: RoundNumber
    """The next open one, so that an operator cannot hold a withdrawal back until it suits."""


class Disqualify(Wire):
    act: Literal["disqualify"]
    entry: Name


class AddAsset(Wire):
    act: Literal["add-asset"]
    asset: Asset


class RenameAsset(Wire):
    act: Literal["rename-asset"]
    asset: Asset
    to: Asset


class RetireAsset(Wire):
    act: Literal["retire-asset"]
    asset: Asset
    price: Positive | Literal["0"] | None = None
    """What a holder gets for it, if its prices have stopped."""


class AmendRounds(Wire):
    act: Literal["amend-rounds"]
    first: RoundNumber
    rounds: Annotated[Items[Round], Field(max_length=MAX_ROUNDS)]
    """These replace round `first` and all after it."""


class Cancel(Wire):
    act: Literal["cancel"]


class Admit(Wire):
    act: Literal["admit"]
    entrant: Name
    """Who need not have joined the league yet."""


class Reinstate(Wire):
    act: Literal["reinstate"]
    entry: Name


class ExtendGrace(Wire):
    act: Literal["extend-grace"]
    until: Time


class HandOver(Wire):
    act: Literal["hand-over"]
    entry: Name
    to: Name


class PublishKey(Wire):
    act: Literal["publish-key"]
    through: RoundNumber
    secret: Bytes32


Remedy = Admit | Reinstate | ExtendGrace | HandOver
"""The acts that mend a mistake. Rules 1 have none of them."""

ResultAct = Disqualify | AddAsset | RenameAsset | RetireAsset | AmendRounds | Cancel | Remedy
"""The acts that may change a result."""

Act = ResultAct | PublishKey


class Ruling(Event):
    kind, author = "ruling", "operator"

    season: Name
    ruling: Annotated[Act, Field(discriminator="act")]
    reason: Reason


class AnchorRecorded(Event):
    """Whether the evidence is good, and whose it is, only a verifier's own policy can say."""

    kind, author = "anchor-recorded", "operator"

    size: Count
    """Of the checkpoint that the evidence is about."""
    method: Literal["cosignature", "timestamp"]
    evidence: bytes


class BoardPublished(Event):
    kind, author, blob_fields = "board-published", "operator", ("board",)

    season: Name
    board: Bytes32


EVENTS = {event.kind: event for event in Event.__subclasses__()}


def is_operators(event: Event) -> bool:
    """Whether the operator makes this event, and so must bind the record before it."""
    if type(event) is KeyRotated:
        return event.entrant is None
    return event.author == "operator" or type(event) is LeagueCreated


def read_event(statement: Statement) -> Event:
    if statement.kind not in EVENTS:
        raise Corrupt(f'this program knows no event "{statement.kind}"; {UPGRADE}')
    try:
        return EVENTS[statement.kind].parse(statement.body)
    except Corrupt as error:
        raise Corrupt(f"malformed {statement.kind}: {error}") from None


def needs(statement: Statement) -> list[bytes]:
    """The blobs that must come with a statement."""
    return read_event(statement).blobs
