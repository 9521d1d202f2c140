"""A board as people and programs read it: plain numbers and plain words. None of this is signed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from scoring.v1 import board as signed
from scoring.v1.inputs import Judging, Provenance
from scoring.words import gate_sentence, row_sentence

_LARGEST_LOG = 700.0
_NAMED = 10
_RANKS = {
    "dsr": "deflated Sharpe ratio (DSR)",
    "dsr_z": "deflated Sharpe ratio (DSR)",
    "m6_rank": "the mean of the ranks by IR and by RPS",
}


@dataclass(frozen=True)
class Gate:
    name: str
    status: signed.Status
    value: float | None
    threshold: float | None
    reason: str
    code: str


@dataclass(frozen=True)
class Row:
    entry: str
    position: int | None
    verdict: signed.Verdict
    eligible: bool
    provenance: Provenance
    trials: int
    bars: int
    figures: Mapping[str, float | None]
    gates: tuple[Gate, ...]
    reason: str
    """Why the row stands where it does."""
    entrant: str | None = None
    discovery: bool = False
    """Whether e-BH at 5% marks its e-value."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """What some kinds of row also show, such as a model's tokens. It never affects rank."""


@dataclass(frozen=True)
class Board:
    season: str | None
    final: bool
    through_round: int | None
    rows: tuple[Row, ...]
    preset: str
    rank: str
    """The figure that orders the rows."""
    rounds: int | None = None
    round: int | None = None
    """Set where the figures are those of one round alone."""
    league_id: str | None = None
    rehearsal: bool = False
    record: int | None = None
    """The record that signed this board. None if it is only a projection."""
    digest: str | None = None
    restates: str | None = None
    notes: tuple[str, ...] = ()
    diagnostics: Mapping[str, Any] | None = None

    @property
    def title(self) -> str:
        if self.season is None:
            return f"Supplied returns, judged by the {self.preset} preset"
        if self.round is not None:
            return f"{self.season}: round {self.round} alone"
        signed = "not signed" if self.record is None else f"signed in record {self.record}"
        progress = f"through round {self.through_round} of {self.rounds}"
        return f"{self.season}: {'final' if self.final else 'provisional'} board {progress}, {signed}"

    @property
    def summary(self) -> str:
        """Who leads, and whether anyone has shown skill. These are different questions."""
        if not self.rows:
            return "There are no entries."
        eligible = [row.entry for row in self.rows if row.eligible]
        if not self.final:
            skill = "Only the final board can show skill."
        elif eligible:
            more = f" and {len(eligible) - _NAMED:,} more" if len(eligible) > _NAMED else ""
            skill = f"Eligible, having passed every hard gate: {', '.join(eligible[:_NAMED])}{more}."
        else:
            skill = "Nobody has shown skill: a position is a place in the contest, and no more."
        marks = " A * marks an e-value that is a discovery at 5%." * any(row.discovery for row in self.rows)
        return f"Ranked by {_RANKS.get(self.rank, self.rank.replace('_', ' '))}. {skill}{marks}"

    def row(self, entry: str) -> Row:
        return {row.entry: row for row in self.rows}[entry]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def board_view(rows: Sequence[signed.Row], judging: Judging, **about: Any) -> Board:
    """Scored rows as a `Board`. `about` gives its other fields, which default to no season."""
    viewed = tuple(_row_view(row, judging) for row in rows)
    return replace(Board(None, True, None, viewed, judging.preset, judging.rank), **about)


def number(scaled: int | None) -> float | None:
    return None if scaled is None else scaled / signed.FIGURE_SCALE


def _row_view(row: signed.Row, judging: Judging) -> Row:
    figures = {name: number(value) for name, value in row.figures.items()}
    if "log_e_value" in figures:
        log_e = figures["log_e_value"]
        figures["e_value"] = None if log_e is None else math.exp(min(log_e, _LARGEST_LOG))
    applied = {gate.name: _gate_view(gate) for gate in row.gates}
    waiting = {
        rule.name: Gate(rule.name, "pending", None, None, "judged on the final board", "not-final")
        for rule in judging.gates
    }
    return Row(
        entry=row.entry,
        position=row.position,
        verdict=row.verdict,
        eligible=row.verdict == "eligible",
        provenance=row.provenance,
        trials=row.trials,
        bars=row.bars,
        figures=figures,
        gates=tuple((waiting | applied if row.verdict == "provisional" else applied).values()),
        reason=row_sentence(row, judging),
    )


def _gate_view(gate: signed.GateResult) -> Gate:
    return Gate(
        gate.name, gate.status, number(gate.value), number(gate.threshold), gate_sentence(gate), gate.reason
    )
