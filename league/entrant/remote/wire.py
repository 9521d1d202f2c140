"""What a server and its clients say to each other. docs/server.md describes it for other clients."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from league.errors import BadInput, Corrupt, LeagueError, Refused, Unavailable
from league.protocol.limits import MAX_BUNDLE_BYTES
from ledger.codec import Bytes32, Count, Items, Time, Wire
from ledger.records import Signed

STATE = "v1/state"
STATEMENTS = "v1/statements"
MARK = "forward-league"
"""A header on each reply of those routes. A reply without it is a proxy's or a static host's."""

MAX_STATEMENTS = 100
MAX_QUESTION_BYTES = 1_024
MAX_COVER_BYTES = 256 * 2**10
MAX_PARCEL_BYTES = MAX_BUNDLE_BYTES + 2 * MAX_COVER_BYTES
MAX_ANSWER_BYTES = 32 * 2**20

STATUSES: dict[type[LeagueError], int] = {BadInput: 400, Refused: 422, Unavailable: 503}
_LENGTH_BYTES = 4


class Question(Wire):
    since: Count
    """The size of the last checkpoint that the client was given, or 0."""
    at: Time | None
    key: bytes | None
    """A key of the state, whose value is wanted."""
    record: Count | None
    """A record, whose proof is wanted."""


class Cover(Wire):
    """A parcel without its blobs. They follow it raw, so a server never decodes a stranger's megabytes."""

    since: Count
    at: Time | None
    statements: Annotated[Items[Signed], Field(min_length=1, max_length=MAX_STATEMENTS)]


class Value(Wire):
    key: bytes
    value: bytes | None


class Proved(Wire):
    record: bytes
    proof: Items[Bytes32]


class Answer(Wire):
    """All its proofs lead to its one checkpoint."""

    checkpoint: bytes
    consistency: Items[Bytes32]
    time: Time
    state_version: Count
    values: Items[Value]
    records: Items[Proved]
    blobs: Items[bytes]


def format_parcel(cover: Cover, blobs: Sequence[bytes]) -> bytes:
    return b"".join(len(part).to_bytes(_LENGTH_BYTES, "big") + part for part in (cover.encode(), *blobs))


def parse_parcel(body: bytes) -> tuple[Cover, tuple[bytes, ...]]:
    parts = _parts(body)
    if len(first := next(parts, b"")) > MAX_COVER_BYTES:
        raise Corrupt(f"a parcel's statements hold at most {MAX_COVER_BYTES:,} bytes")
    cover = Cover.decode(first)
    blobs = tuple(blob for _, blob in zip(cover.statements, parts, strict=False))
    if next(parts, None) is not None:
        raise Corrupt("it has more blobs than statements")
    return cover, blobs


def _parts(body: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(body):
        start = at + _LENGTH_BYTES
        at = start + int.from_bytes(body[at:start], "big")
        if at > len(body):
            raise Corrupt("it ends before its last part does")
        yield body[start:at]
