"""Positions, from signed figures alone."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence

from scoring.v1.board import FIGURE_SCALE

Figures = Mapping[str, int | None]


def positions(figures: Sequence[Figures], eligible: Sequence[bool], rank: str) -> list[int]:
    """Equal keys share the better position, and an undefined key comes after all others."""
    keys: list[tuple[float, ...]]
    if rank == "m6_rank":
        keys = [(own[rank] or 0,) for own in figures]
    else:
        keys = [
            (not first, _descending(own[rank]), -(own.get("mean_return") or 0))
            for own, first in zip(figures, eligible, strict=True)
        ]
    best = dict(zip(sorted(keys, reverse=True), range(len(keys), 0, -1), strict=True))
    return [best[key] for key in keys]


def m6_ranks(figures: Sequence[Figures]) -> list[int]:
    """The mean of the rank by IR and the rank by RPS, as a signed figure. Ties take their mean rank."""
    by_ir = _doubled_ranks([_descending(own["m6_ir"]) for own in figures])
    by_rps = _doubled_ranks([own["rps"] or 0 for own in figures])
    return [(ir + rps) * FIGURE_SCALE // 4 for ir, rps in zip(by_ir, by_rps, strict=True)]


def _descending(value: int | None) -> float:
    return math.inf if value is None else -value


def _doubled_ranks(keys: Sequence[float]) -> list[int]:
    ordered = sorted(keys)
    return [bisect_left(ordered, key) + 1 + bisect_right(ordered, key) for key in keys]
