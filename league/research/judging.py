"""`score` and `check`: judge a user's own returns by the same gates that judge a season."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from league.errors import BadInput, suggest
from league.research.arguments import as_bad_input, integer, real
from league.research.cash import Cash, read_rate
from league.research.factors import Factors, read_factors
from league.research.library import shared_bars
from league.research.rivals import Rival, Units, read_with_rivals, reading_for
from league.research.self_reports import with_self_reports
from league.research.supplied import Supplied
from league.tables.types import UNANSWERED, Reading
from league.views.board import Board, board_view
from league.views.rows import Gate, Tracks
from scoring.diagnostics.report import diagnose
from scoring.supplied import judge_supplied
from scoring.v1 import board as signed
from scoring.v1.evalue import e_bh
from scoring.v1.exact import Floats
from scoring.v1.field import Field
from scoring.v1.inputs import Judging
from scoring.v1.judge import falsify_verdict
from scoring.v2.presets import resolve
from scoring.words import departures, left_out

_VOUCHING = ("sample", "exposure", "control", "process", "mandate")
"""An e-value says only that a mean is positive. These gates say whether that can be put down to skill."""


@dataclass(frozen=True, kw_only=True)
class Scored(Board):
    """A `Board` of returns that were judged outside any league.

    Attributes:
        periods_per_year: The number of bars in a year, as given or as worked out.
        soft_gates: The gates that warn, but do not bar a row.
        cash_rate: The yearly rate, as a fraction, that was taken from every return before it was judged.
        factors: Each track's alpha and loadings, if factors were given. They decide nothing.
    """

    periods_per_year: float
    soft_gates: tuple[str, ...]
    cash_rate: float = 0.0
    factors: Mapping[str, Any] | None = None


@dataclass(frozen=True, kw_only=True)
class Checked(Scored):
    """A board of one row, whose parts can be read from the board itself."""

    @property
    def verdict(self) -> signed.Verdict:
        """The row's verdict, such as "eligible", "ineligible" or "inconclusive"."""
        return self.rows[0].verdict

    @property
    def eligible(self) -> bool:
        """Whether the row passed every hard gate."""
        return self.rows[0].eligible

    @property
    def figures(self) -> Mapping[str, float | None]:
        """The row's statistics by name, such as "sharpe" and "dsr"."""
        return self.rows[0].figures

    @property
    def gates(self) -> tuple[Gate, ...]:
        """The row's result at each gate."""
        return self.rows[0].gates

    @property
    def falsify_verdict(self) -> str | None:
        """`NO_GO`, `ADVISORY_ONLY`, `PASS_WITH_CAUTION` or `STRONG_GO`, under the `falsify` preset."""
        return self.rows[0].extra.get("falsify_verdict")


@as_bad_input()
def score(
    field: object,
    *,
    preset: str = "standard",
    periods_per_year: float | None = None,
    trials: int | None = None,
    benchmark: object = None,
    diagnostics: bool = False,
    gates: Mapping[str, object] | None = None,
    seeds: int = 1,
    reading: Reading = UNANSWERED,
    benchmark_units: Units | None = None,
    cash_rate: float | str | None = None,
    factors: object = None,
    factor_units: Units | None = None,
) -> Scored:
    """Rank a field of tracks, and say which show skill. A track is one strategy's returns, bar by bar.

    Args:
        field: A file, a mapping of name to returns, a table of bars by tracks, or SharpeBench's submissions.
        preset: The name of the set of gates to judge by. "calibrated" finds more skill than the default.
        periods_per_year: The number of bars in a year. By default it is worked out from their times.
        trials: How many were tried in all, if more than the field holds.
        benchmark: A track of its own, or the name of a track or a column in the field.
        diagnostics: Add statistics that decide nothing.
        gates: Changes to the preset, as in `{"deflation": 0.99, "reliability": {"windows": 4}}`.
        seeds: The number of runs to a window, in SharpeBench's submissions.
        reading: Answers to what a file leaves open, such as the order of its dates.
        benchmark_units: "fraction", "percent" or "prices", if the benchmark's units are not the field's.
        cash_rate: What cash earned a year, such as 0.04 or "4%". Every figure is then in excess of it.
        factors: A table of bars by factors, such as Ken French's, against which to measure alpha.
        factor_units: "fraction", "percent" or "prices", if the factors' numbers leave that open.

    Returns:
        A board with a row for each track.

    Raises:
        BadInput: The returns cannot be read or could be read in two ways, or an argument is not valid.
    """
    chosen = _judging(preset, gates)
    sources = {"benchmark": Rival(benchmark, benchmark_units)}
    supplied, rivals = read_with_rivals(field, reading, sources, seeds=integer("seeds", seeds, 1))
    given = _Given(
        supplied, rivals, read_rate(cash_rate), read_factors(factors, factor_units, supplied, reading)
    )
    return _board(given, chosen, trials, periods_per_year, diagnostics)


@as_bad_input()
def check(
    returns: object,
    *,
    trials: int | None = None,
    benchmark: object = None,
    incumbent: object = None,
    tried: object = None,
    preset: str = "standard",
    periods_per_year: float | None = None,
    diagnostics: bool = False,
    gates: Mapping[str, object] | None = None,
    entry: str | None = None,
    seeds: int = 1,
    reading: Reading = UNANSWERED,
    benchmark_units: Units | None = None,
    cash_rate: float | str | None = None,
    factors: object = None,
    factor_units: Units | None = None,
) -> Checked:
    """Judge one track of returns, or one list of trades, as the best of `trials` that were tried.

    Giving `incumbent` or `tried` adds its gate, as a soft one, to a preset that lacks it.

    Args:
        returns: A file, a list, an array, a mapping or a pandas object.
        trials: How many variants you tried, the discarded ones too. It must be given.
        benchmark: A track of its own, or the name of a track or a column in `returns`.
        incumbent: The returns of the strategy that this one would replace, given like `benchmark`.
        tried: A table of bars by every configuration of the search.
        preset: The name of the set of gates to judge by. "calibrated" finds more skill than the default.
        periods_per_year: The number of bars in a year. By default it is worked out from their times.
        diagnostics: Add statistics that decide nothing.
        gates: Changes to the preset, as in `{"deflation": 0.99, "reliability": {"windows": 4}}`.
        entry: The track to judge, if `returns` holds several.
        seeds: The number of runs to a window, in SharpeBench's submissions.
        reading: Answers to what a file leaves open, such as the order of its dates.
        benchmark_units: "fraction", "percent" or "prices", if the benchmark's units are not the track's.
        cash_rate: What cash earned a year, such as 0.04 or "4%". Every figure is then in excess of it.
        factors: A table of bars by factors, such as Ken French's, against which to measure alpha.
        factor_units: "fraction", "percent" or "prices", if the factors' numbers leave that open.

    Returns:
        A board of one row. Read its `eligible`, since a board is true whatever its verdict.

    Raises:
        BadInput: `trials` is missing, the returns cannot be read as one track, or an argument is not valid.
    """
    if trials is None:
        raise BadInput(
            "A Sharpe ratio cannot be deflated without a trial count. Say with --trials how many variants"
            " you tried, the discarded ones too."
        )
    wanted = [name for name, given in (("pbo", tried), ("incumbent", incumbent)) if given is not None]
    chosen = _judging(preset, gates, wanted)
    sources = {"benchmark": Rival(benchmark, benchmark_units), "incumbent": Rival(incumbent)}
    supplied, rivals = read_with_rivals(
        returns, reading, sources, entry=entry, seeds=integer("seeds", seeds, 1)
    )
    if len(names := supplied.table.names) > 1:
        raise BadInput(
            f"There are {len(names):,} tracks. Rank them with `league score`, or name one with --entry."
            f" {suggest('', names)}"
        )
    rate = read_rate(cash_rate)
    if tried is not None:
        rivals["tried"] = shared_bars(
            tried, reading_for(reading, "tried"), "tried", any_scale=not rate
        ).values
    given = _Given(supplied, rivals, rate, read_factors(factors, factor_units, supplied, reading))
    return Checked(**vars(_board(given, chosen, trials, periods_per_year, diagnostics)))


class _Given(NamedTuple):
    supplied: Supplied
    rivals: Mapping[str, Floats]
    """Any of the benchmark, the incumbent and the configurations tried."""
    cash_rate: float | None
    factors: Factors | None


class _Chosen(NamedTuple):
    judging: Judging
    departures: tuple[str, ...]
    """Only those that were asked for. A soft gate that an input brings with it changes no verdict."""


def _judging(preset: str, gates: Mapping[str, object] | None, wanted: list[str] | None = None) -> _Chosen:
    if not isinstance(gates, Mapping | None):
        raise BadInput('gates is not a mapping. Give one like {"deflation": 0.99}.')
    overrides = dict(gates or {})
    added = {name: {"hard": False} for name in wanted or () if name not in overrides}
    return _Chosen(resolve(str(preset), added | overrides), departures(resolve(str(preset), overrides)))


def _board(
    given: _Given, chosen: _Chosen, trials: int | None, year: float | None, diagnostics: bool
) -> Scored:
    judging, changed = chosen
    notes, trades = list(given.supplied.notes()), given.supplied.trades
    if year is None:
        year, basis = given.supplied.year()
        notes.append(basis)
    year = real("periods_per_year", year, 1e-6, 1e9)
    cash = Cash(given.cash_rate, year)
    supplied, taken = cash.taken_from(given.supplied, judging)
    rivals = {what: values - cash.per_bar for what, values in given.rivals.items()}
    fits, fitted = given.factors.fit(given.supplied.table, cash) if given.factors else (None, [])
    notes += [*taken, *fitted]
    benchmark = rivals.get("benchmark")
    trials = None if trials is None else integer("trials", trials, 1)
    has_control = any(rule.name == "control" for rule in judging.gates)
    if benchmark is None and has_control and trades and trades.moves is not None:
        benchmark = trades.bundled(trades.moves)
        notes.append("With no benchmark, the constant bet takes the same trades, all long or all short.")

    field = Field(supplied.tracks(benchmark, rivals.get("incumbent"), rivals.get("tried")), year, trials)
    rows, resampled = judge_supplied(field, judging)
    table, report = supplied.table, None
    if diagnostics:
        known = None if supplied.runs else resampled  # Runs are judged apart from the table.
        report = diagnose(table.names, table.values, year, benchmark=benchmark, resampled=known)
    notes += [*_trial_notes(rows, trials, judging), *left_out(rows[0], judging).values()]
    tracks = Tracks.of_table(table, year)
    board = board_view(
        rows, judging, notes=tuple(notes), diagnostics=report, tracks=tracks, departures=changed
    )
    extras = [
        {"falsify_verdict": falsify_verdict(row)} if judging.preset == "falsify" else {} for row in rows
    ]
    marked = zip(board.rows, _discoveries(field, rows), extras, strict=True)
    board = replace(
        board, rows=tuple(replace(row, discovery=mark, extra=extra) for row, mark, extra in marked)
    )
    board = with_self_reports(board, given.supplied.runs or {})
    soft = tuple(rule.name for rule in judging.gates if not rule.hard)
    return Scored(
        **vars(board), periods_per_year=year, soft_gates=soft, cash_rate=cash.rate or 0.0, factors=fits
    )


def _discoveries(field: Field, rows: signed.Board) -> tuple[bool, ...]:
    """e-BH over all that was tried. A track that was not given, or whose gain is not its own, counts as 0."""
    tried = max(field.trials or 0, len(rows)) + sum(track.trials for track in field.tracks)
    log_e = [
        -signed.FIGURE_LIMIT
        if any(gate.name in _VOUCHING and gate.status != "pass" for gate in row.gates)
        else row.figures["log_e_value"] or 0
        for row in rows
    ]
    return e_bh(log_e, among=max(tried, *(row.trials for row in rows)))


def _trial_notes(rows: signed.Board, trials: int | None, judging: Judging) -> list[str]:
    who = "The skill gate" if any(rule.name == "skill" for rule in judging.gates) else "Deflation"
    counted = min(row.trials for row in rows)
    if trials is None and counted == len(rows):
        given = "the one track" if counted == 1 else f"the {counted:,} tracks"
        return [f"{who} counts only {given} given. If more were tried, say so with --trials."]
    if trials is not None and counted > trials:
        return [f"{who} counts {counted:,} trials, not {trials:,}: the input or the preset has more."]
    return []
