"""The bytes of a board: what the operator signs the digest of, and a verifier makes again."""

from functools import cache
from typing import Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from ledger import codec
from ledger.errors import Corrupt
from scoring.v1.board import FIGURE_LIMIT, FIGURE_SCALE, Board

PRIVATE_STEP = FIGURE_SCALE // 10**4
"""A private board has four decimals. With nine, one return can give away the weights behind it."""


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


def rounded(rows: Board) -> Board:
    """As a private season signs them."""
    return tuple(
        row._replace(
            figures={name: _rounded(value) for name, value in row.figures.items()},
            gates=tuple(
                gate._replace(value=_rounded(gate.value), threshold=_rounded(gate.threshold))
                for gate in row.gates
            ),
        )
        for row in rows
    )


def _rounded(value: int | None) -> int | None:
    """Halves go away from zero. A figure at its limit stays there, since that stands for infinity."""
    if value is None:
        return None
    size = min((abs(value) + PRIVATE_STEP // 2) // PRIVATE_STEP * PRIVATE_STEP, FIGURE_LIMIT)
    return size if value > 0 else -size


def parse_board(raw: bytes) -> SignedBoard:
    try:
        return _adapter().validate_python(codec.decode(raw))
    except ValidationError as error:
        raise Corrupt(f"not a board: {codec.first_fault(error)}") from None


@cache
def _adapter() -> TypeAdapter[SignedBoard]:
    return TypeAdapter(SignedBoard)
