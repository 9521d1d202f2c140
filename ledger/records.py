"""Statements, which authors sign, and records, which place them in the hash chain."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, NamedTuple

from pydantic import ConfigDict, Field, InstanceOf, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from ledger import codec
from ledger.codec import Bytes32, Count, Time, Wire
from ledger.errors import Corrupt
from ledger.hashing import ZERO, digest, prefix
from ledger.keys import SIGNATURE_BYTES, Signer, is_signed
from ledger.limits import MAX_RECORD_BYTES

VERSION = 1
UPGRADE = "upgrade forward-league to read it"

Signature = Annotated[bytes, Field(min_length=SIGNATURE_BYTES, max_length=SIGNATURE_BYTES)]


class Statement(Wire):
    version: Annotated[int, Field(ge=VERSION, le=VERSION)]
    league: Bytes32
    kind: Annotated[str, Field(pattern=r"^[a-z-]{1,40}$")]
    key: Bytes32 | None
    """Null where the statement proves itself and is not signed."""
    after: Bytes32 | None
    """The hash of the record that this one must follow, where its author binds that."""
    body: InstanceOf[dict[str, Any]]
    """Not copied or looked into: the codec allows only text keys, and each kind checks the rest."""


class Signed(Wire):
    statement: Statement
    signature: Signature | None


@with_config(ConfigDict(strict=True, extra="forbid"))
class _Envelope(TypedDict):
    """No model, because one would be built for every record and dropped at once."""

    index: Count
    prev: Bytes32
    time: Time
    statement: Statement
    signature: Signature | None


class Head(NamedTuple):
    """What the next record must follow."""

    size: int = 0
    hash: bytes = ZERO
    time: int = 0


class Record(NamedTuple):
    """A record whose form and signature have been checked."""

    number: int
    """Its index in the log. Tuples have a method named `index`."""
    prev: bytes
    time: int
    statement: Statement
    hash: bytes
    raw: bytes

    @property
    def head(self) -> Head:
        """Of the log that ends with this record."""
        return Head(self.number + 1, self.hash, self.time)


def sign(statement: Statement, signer: Signer | None) -> Signed:
    signature = signer.sign(prefix("statement") + statement.encode()) if signer else None
    return Signed(statement=statement, signature=signature)


def statement_id(statement: Statement) -> bytes:
    return digest("statement-id", statement.encode())


def format_record(signed: Signed, head: Head, time: int) -> bytes:
    return codec.encode({"index": head.size, "prev": head.hash, "time": time, **signed.model_dump()})


def check_record(raw: bytes) -> Record:
    """Check all that needs no other record: size, form and signature."""
    check_bytes(raw)
    return parse_record(raw)


def check_bytes(raw: bytes) -> None:
    """The costly half of `check_record`, which gives nothing back and so can run in another process."""
    if len(raw) > MAX_RECORD_BYTES:
        raise Corrupt(f"a record holds at most {MAX_RECORD_BYTES:,} bytes, and this has {len(raw):,}")
    match codec.decode(raw):
        case {"statement": {"version": int(version)}} if version > VERSION:
            raise Corrupt(f"it is in format {version}, and this program knows format {VERSION}; {UPGRADE}")
        case {"statement": {"key": None}, "signature": None}:
            pass
        case {"statement": {"key": bytes(key)} as statement, "signature": bytes(signature)}:
            if not is_signed(key, prefix("statement") + codec.encode_checked(statement), signature):
                raise Corrupt("the signature does not match the statement")
        case _:
            raise Corrupt("it is not a statement whose key and signature come together")


def parse_record(raw: bytes) -> Record:
    """The other half, for bytes that `check_bytes` has accepted."""
    try:
        found = _envelope_parser()(codec.decode_checked(raw))
    except ValidationError as error:
        raise Corrupt(codec.first_fault(error)) from None
    return Record(
        found["index"], found["prev"], found["time"], found["statement"], digest("record", raw), raw
    )


@cache
def _envelope_parser() -> Callable[[object], _Envelope]:
    return TypeAdapter(_Envelope).validator.validate_python


def check_link(head: Head, record: Record) -> Head:
    """Check that `record` may follow `head`, and give the new head."""
    if record.number != head.size:
        raise Corrupt(f"it calls itself record {record.number}, in the place of record {head.size}")
    if record.prev != head.hash:
        raise Corrupt("it does not name the hash of the record before it")
    if record.time < head.time:
        raise Corrupt("its time is earlier than that of the record before it")
    if record.statement.after not in (None, head.hash):
        raise Corrupt("it was signed to follow another record")
    return record.head
