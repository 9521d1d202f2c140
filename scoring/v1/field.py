"""Returns that somebody supplies, in place of decisions and prices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from scoring.v1.inputs import Flag

if TYPE_CHECKING:
    from scoring.v1.inputs import Floats


@dataclass(frozen=True)
class Track:
    name: str
    windows: Sequence[Floats]
    """Finite simple returns, each window as seeds by bars. A plain track is one window of one seed."""
    trials: int = 0
    """This track's own trials. N is these plus the field's."""
    flags: Mapping[Flag, int | None] = field(default_factory=dict)
    benchmark: Floats | None = None
    """On the same bars as the joined windows, as are the next two."""
    incumbent: Floats | None = None
    tried: Floats | None = None
    """Bars by configurations: all that the search behind this track tried."""


@dataclass(frozen=True)
class Field:
    tracks: Sequence[Track]
    periods_per_year: float
    trials: int | None = None
    """How many were tried in all, if more than the tracks given."""
    seed: bytes = b""
