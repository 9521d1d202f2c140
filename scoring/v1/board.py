"""What the scorer gives, and a league signs. Importing this module does not import NumPy."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from scoring.v1.inputs import Provenance

FIGURE_SCALE = 10**9
"""A signed number is a whole number of this many parts of one."""

FIGURE_LIMIT = 2**63 - 1
"""Signed numbers saturate at plus or minus this. A `log_e_value` at the lower limit is an e-value of 0."""

Status = Literal["pass", "fail", "inconclusive", "pending"]
Verdict = Literal["eligible", "ineligible", "inconclusive", "disqualified", "provisional"]


class GateResult(NamedTuple):
    name: str
    status: Status
    value: int | None
    threshold: int | None
    reason: str
    """A code. `scoring.words` has the sentence."""


class Row(NamedTuple):
    entry: str
    position: int | None
    verdict: Verdict
    provenance: Provenance
    trials: int
    bars: int
    figures: Mapping[str, int | None]
    gates: tuple[GateResult, ...]


Board = tuple[Row, ...]
"""In the order shown: by position and then name, rows without a position last."""
