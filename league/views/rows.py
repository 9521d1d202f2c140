"""The rows of a board, their gates and their tracks, as plain numbers and plain words."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from scoring.v1 import board as signed
from scoring.v1.inputs import Judging, Provenance, SeasonInput
from scoring.words import gate_sentence, row_sentence, verdict_words

if TYPE_CHECKING:
    from league.tables.types import ReturnsTable
    from scoring.v1.exact import Floats
    from scoring.v1.memo import Memo

LARGEST_LOG = 700.0


@dataclass(frozen=True)
class Gate:
    """One test that a row faces, and how the row did.

    Attributes:
        name: The gate's name, such as "deflation".
        status: "pass", "fail", "inconclusive", or "pending" until the final board.
        value: What the gate measured, if anything.
        threshold: What that value was compared with.
        reason: The result in plain words, which may change between releases.
        code: The reason as a short, fixed code, for programs.
    """

    name: str
    status: signed.Status
    value: float | None
    threshold: float | None
    reason: str
    code: str


@dataclass(frozen=True)
class Row:
    """One entry's line on a board.

    Attributes:
        entry: The entry's name.
        position: Its place, from 1. None if it is not ranked.
        verdict: "eligible", "ineligible", "inconclusive", "disqualified" or "provisional".
        eligible: Whether the verdict is "eligible", which takes a pass at every hard gate.
        provenance: Where its returns come from: "sealed" decisions, "executed" code, or "supplied" by a user.
        trials: The number of trials for which its Sharpe ratio is deflated.
        bars: The number of returns that were judged.
        figures: Its statistics by name, such as "sharpe" and "dsr". One that is undefined is None.
        gates: Its result at each gate.
        reason: Why the row stands where it does.
        entrant: Whose entry it is, in a league.
        discovery: Whether e-BH at 5% marks its e-value.
        extra: What some kinds of row also show, such as a model's tokens. It never affects rank.
    """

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
    entrant: str | None = None
    discovery: bool = False
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def verdict_words(self) -> str:
        """The verdict as people are shown it: "skill not shown" in place of "ineligible"."""
        return verdict_words(self.verdict)


@dataclass(frozen=True)
class Tracks:
    """What curves are drawn from. Each array has a value for each bar, or NaN where an entry has no bar."""

    returns: Mapping[str, Floats]
    periods_per_year: float
    times: Sequence[int] | None = None
    """When each bar closed, in seconds since 1970."""
    log_e_values: Mapping[str, Floats] = field(default_factory=dict)
    incomplete: frozenset[str] = frozenset()
    """The entries with a round that was not revealed or not run, and so stands as flat."""
    benchmark: Floats | None = None
    round_ends: Sequence[int] = ()
    """How many bars there are by the end of each round, from round 0."""

    @classmethod
    def of_season(
        cls, season: SeasonInput, names: Collection[str] | None = None, memo: Memo | None = None
    ) -> Tracks:
        """Of the named entries, or of all. The season's score cache spares playing it again."""
        from scoring.v1.histories import curves
        from scoring.v1.memo import Memo

        if not (season.rounds and season.entries):
            return cls({}, season.terms.periods_per_year)
        names = {entry.name for entry in season.entries} if names is None else names
        memo = memo or Memo()
        times, returns, log_e_values = curves(season, names, memo)
        market, _ = memo.update(season)
        incomplete = frozenset(
            entry.name for entry in season.entries if entry.unknown and entry.name in names
        )
        year = season.terms.periods_per_year
        return cls(returns, year, times, log_e_values, incomplete, market.benchmark, tuple(market.ends))

    @classmethod
    def of_table(cls, table: ReturnsTable, periods_per_year: float) -> Tracks:
        times = None if table.times is None else table.times.astype("datetime64[s]").astype("int64").tolist()
        return cls(dict(zip(table.names, table.values.T, strict=True)), periods_per_year, times)


def number(scaled: int | None) -> float | None:
    return None if scaled is None else scaled / signed.FIGURE_SCALE


def figures_view(row: signed.Row) -> dict[str, float | None]:
    figures = {name: number(value) for name, value in row.figures.items()}
    if "log_e_value" in figures:
        log_e = figures["log_e_value"]
        figures["e_value"] = None if log_e is None else math.exp(min(log_e, LARGEST_LOG))
    return figures


def row_view(row: signed.Row, judging: Judging) -> Row:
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
        figures=figures_view(row),
        gates=tuple((waiting | applied if row.verdict == "provisional" else applied).values()),
        reason=row_sentence(row, judging),
    )


def _gate_view(gate: signed.GateResult) -> Gate:
    return Gate(
        gate.name, gate.status, number(gate.value), number(gate.threshold), gate_sentence(gate), gate.reason
    )
