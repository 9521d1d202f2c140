"""Positions, from signed figures alone."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scoring.v1.board import FIGURE_SCALE, Board, GateResult, Row, Verdict
from scoring.v1.inputs import Provenance


class Unranked(NamedTuple):
    entry: str
    placed: bool
    """Whether it gets a position."""
    verdict: Verdict
    provenance: Provenance
    trials: int
    bars: int
    figures: dict[str, int | None]
    gates: tuple[GateResult, ...]


def ranked(rows: Sequence[Unranked], rank: str) -> Board:
    """Equal keys share the better position, and an undefined key comes after all others."""
    placed = [row for row in rows if row.placed]
    keys: Sequence[tuple[float, ...]]
    if rank == "m6_rank":
        keys = [(mean_rank,) for mean_rank in _m6_ranks([row.figures for row in placed])]
        signed = {row.entry: key for row, (key,) in zip(placed, keys, strict=True)}
        for row in rows:
            row.figures[rank] = int(signed[row.entry]) if row.placed else None
    else:
        keys = [
            (
                row.verdict != "eligible",
                _descending(row.figures[rank]),
                -(row.figures.get("mean_return") or 0),
            )
            for row in placed
        ]
    board, position, last = [], 0, None
    for place, (key, row) in enumerate(sorted(zip(keys, placed, strict=True)), 1):
        if key != last:
            position, last = place, key
        board.append(Row(row.entry, position, *row[2:]))
    return (
        *board,
        *(Row(row.entry, None, *row[2:]) for row in sorted(row for row in rows if not row.placed)),
    )


def _descending(value: int | None) -> float:
    return math.inf if value is None else -value


def _m6_ranks(figures: Sequence[Mapping[str, int | None]]) -> list[int]:
    """The mean of the rank by IR and the rank by RPS, as a signed figure. Ties take their mean rank."""
    by_ir = _doubled_ranks([_descending(own["m6_ir"]) for own in figures])
    by_rps = _doubled_ranks([own["rps"] or 0 for own in figures])
    return [(ir + rps) * FIGURE_SCALE // 4 for ir, rps in zip(by_ir, by_rps, strict=True)]


def _doubled_ranks(keys: Sequence[float]) -> list[int]:
    ordered = sorted(keys)
    return [bisect_left(ordered, key) + 1 + bisect_right(ordered, key) for key in keys]
