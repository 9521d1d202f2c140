"""What a server has proved: records under checkpoints that the operator signed, and what follows from them.

The operator's keys and a season's rules are never taken on the server's word. They are folded here from
their records, by the rules that every verifier uses. What a server can still do is leave a record out.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from league.entrant.remote.wire import Answer, Proved
from league.errors import Corrupt, Refused
from league.protocol import events
from league.protocol.archive import Archive
from league.protocol.season import Rules
from league.protocol.state import Changes, Entrant, Entry, Key, League, Slot, State
from league.protocol.step import step
from league.reader.location import Address
from league.reader.replay import check_signed
from ledger import merkle
from ledger.checkpoint import Checkpoint, parse_checkpoint
from ledger.hashing import blob_digest
from ledger.receipt import Receipt
from ledger.records import Record, check_record

Claim = tuple[int, type[events.Event], dict[str, Any]]
"""That the record at an index holds an event of this kind, with these fields."""


class Proofs:
    league: League
    """Known from the first answer on. It lists no seasons."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._checkpoint: Checkpoint | None = None
        self._records: dict[int, Record] = {}
        self._blobs: dict[bytes, bytes] = {}
        self.receipts: dict[int, Receipt] = {}

    @property
    def size(self) -> int:
        return self._checkpoint.size if self._checkpoint else 0

    def take(self, answer: Answer) -> list[Record]:
        """Check an answer's proofs, and give its records."""
        old, new = self._checkpoint, parse_checkpoint(answer.checkpoint)
        if old and not merkle.check_consistency(answer.consistency, old.size, old.root, new.size, new.root):
            raise Corrupt("its checkpoint does not extend the one that it gave a moment ago")
        records = [self._included(proved, new) for proved in answer.records]
        self._blobs |= {blob_digest(blob): blob for blob in answer.blobs}
        if 0 not in self._records:
            raise Corrupt("it does not show record 0")
        self._address.check_id(self._records[0].hash)
        if old is None or any(map(_is_operators_key, records)):
            self.league = self._fold(None).league
        if new != old:
            check_signed(self.league, new, "its checkpoint")
        self._checkpoint = new
        return records

    def rules(self, season: str) -> Rules:
        """`season` is in lower case."""
        if (rules := self._fold(season).get(Rules, season)) is None:
            raise Corrupt(f"it does not show the record that opened season {season}")
        return rules

    def check_entrant(self, entrant: Entrant) -> None:
        """A rotation overwrites key files according to which next key the log expects."""
        record = self._records.get(entrant.keys[-1].since) if entrant.keys else None
        body = record.statement.body if record else {}
        if (body.get("name") or body.get("entrant"), body.get("next_key")) != (
            entrant.name,
            entrant.next_key,
        ):
            raise Corrupt(f"it does not show the record that gave {entrant.name} this key")

    def check_claims(self, index: int, told: Iterable[tuple[Key, Any]]) -> None:
        """Check that a record is what the state said it was, before anyone is told "it is done already"."""
        if index not in self._records:
            raise Corrupt(f"it does not show record {index}")
        statement = self._records[index].statement
        for claimed, kind, fields in (claim for key, value in told for claim in _claims(key, value)):
            holds = statement.kind == kind.kind and fields.items() <= statement.body.items()
            if claimed == index and not holds:
                raise Corrupt(f"record {index} is not the {kind.kind} that it said it was")

    def _included(self, proved: Proved, checkpoint: Checkpoint) -> Record:
        record, leaf = check_record(proved.record), merkle.leaf_hash(proved.record)
        if not merkle.check_inclusion(proved.proof, record.number, leaf, checkpoint.size, checkpoint.root):
            raise Corrupt(f"its proof does not lead from record {record.number} to its checkpoint")
        self._records[record.number] = record
        self.receipts[record.number] = Receipt(record.number, record.raw, proved.proof, checkpoint)
        return record

    def _fold(self, season: str | None) -> State:
        values: Changes = {}
        state, archive = State(values.get), Archive(self._blob)
        for index, record in sorted(self._records.items()):
            if index == 0 or _is_operators_key(record) or _sets_rules(record, season):
                try:
                    values |= step(state, record, archive)
                except Refused as error:
                    raise Corrupt(f"record {index} breaks the rules: {error}") from None
        return state

    def _blob(self, digest: bytes) -> bytes:
        if digest not in self._blobs:
            raise Corrupt("the rules that it names did not come with it")
        return self._blobs[digest]


def _is_operators_key(record: Record) -> bool:
    return record.statement.kind == events.KeyRotated.kind and record.statement.body.get("entrant") is None


def _sets_rules(record: Record, season: str | None) -> bool:
    kind, named = record.statement.kind, record.statement.body.get("season")
    return kind in (events.SeasonOpened.kind, events.Ruling.kind) and str(named).lower() == season


def _claims(key: Key, value: Any) -> Iterator[Claim]:
    if isinstance(value, Entry):
        about: dict[str, Any] = {"season": value.season, "entry": value.name}
        yield value.strategy.record, events.StrategyCommitted, about | {"commitment": value.strategy.digest}
        if value.bundle:
            yield value.bundle.record, events.StrategyRevealed, about
        if value.withdrawn:
            yield value.withdrawn[1], events.EntryWithdrawn, about
    elif isinstance(value, Slot):
        about = dict(zip(("season", "entry", "round"), key[1:], strict=True))
        for commitment in (sealed.commitment for sealed in value.sealed):
            yield commitment.record, events.DecisionCommitted, about | {"commitment": commitment.digest}
        if value.committed is not None:
            yield value.committed, events.DecisionCommitted, about
