"""The bytes of a board: what the operator signs the digest of, and a verifier makes again."""

from functools import cache
from typing import Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from ledger import codec
from ledger.errors import Corrupt
from scoring.v1.board import Board


class SignedBoard(NamedTuple):
    """It holds no time or index, so that it changes only when something on it does."""

    league: bytes
    season: str
    rehearsal: bool
    scorer: int
    through_round: int
    final: bool
    no_awards: Literal["length-changed", "cancelled"] | None
    restates: bytes | None
    rows: Board


def format_board(board: SignedBoard) -> bytes:
    """A map, in which each row and each gate is an array of its fields in order."""
    # Plain tuples, and maps that are in order already, encode in half the time.
    rows = [(*row[:-2], codec.in_order(row.figures), [*map(tuple, row.gates)]) for row in board.rows]
    return codec.encode_checked(codec.in_order(board._asdict() | {"rows": rows}))


def parse_board(raw: bytes) -> SignedBoard:
    try:
        return _adapter().validate_python(codec.decode(raw))
    except ValidationError as error:
        raise Corrupt(f"not a board: {codec.first_fault(error)}") from None


@cache
def _adapter() -> TypeAdapter[SignedBoard]:
    return TypeAdapter(SignedBoard)
