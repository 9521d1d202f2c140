"""A backtest is a held-out season with no log: the same rules, rounds, driver and scorer."""

import os
import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from league.backtests.dated_weights import DatedWeights
from league.backtests.stress import stressed
from league.config.names import split_names
from league.config.program import Program, program_for
from league.config.season import SeasonFile, SeasonSource, read_season
from league.config.times import parse_close
from league.config.toml import layout, read_toml
from league.errors import BadInput, EntrantFault, Refused, Unavailable
from league.progress import tracked
from league.protocol.bars import bars_of, part
from league.protocol.bundle import Bundle
from league.protocol.prices import cut, rounds_of
from league.protocol.projection import terms
from league.protocol.season import Rules
from league.protocol.values import counted
from league.reader.terms import terms_in_words
from league.reader.usage import call_warnings, usage_line, usage_of, with_return
from league.research.calendar import periods_per_year
from league.runner.asks import Ask
from league.runner.driver import Outcome, job_for
from league.runner.entries import breaches_of, entry_input
from league.runner.orders import Intent, Orders, Portfolio
from league.runner.price_feed import PriceFeed
from league.runner.runs import play_all
from league.runner.sandbox.base import Sandbox
from league.runner.side import read_side
from league.runner.view import View
from league.tables.prices import read_prices
from league.tables.season_prices import as_prices, on_clock, read_season_prices, rows_of
from league.tables.types import UNANSWERED, PriceTable, Reading, ReturnsTable
from league.views.board import Board, board_view
from league.views.rows import Tracks
from ledger.hashing import blob_digest, derive
from scoring.diagnostics.calibration import calibration, calibration_line
from scoring.rulebooks import first_scorer
from scoring.scorers import SCORERS, Memo
from scoring.v1.exact import Floats
from scoring.v1.inputs import Bars, SeasonInput

_TABLES = {name: keys for name, keys in layout(SeasonFile).items() if name in ("code", "costs", "mandate")}
_HOLIDAYS = 5
_IDLE = 5
"""Bars before a table's first row that are not worth a warning."""
_CLOSE = "24:00 UTC"
_LEFT_OUT = ("schedule", "rounds", "entries", "private", "market")


class BacktestBoard(Board):
    @property
    def title(self) -> str:
        """One line that says what this is."""
        return f"Backtest, judged by the {self._preset_name}"


@dataclass(frozen=True)
class Backtester:
    """Prices and rules, made ready once, on which any number of programs can be played and scored."""

    feed: PriceFeed
    notes: tuple[str, ...] = ()

    def play(
        self,
        programs: Mapping[str, Program | Bundle],
        sandbox: Sandbox,
        executor: Executor,
        ask: Ask | None = None,
    ) -> dict[str, list[Outcome]]:
        """By name, an outcome for each seed. Raises `Unavailable` on a fault of the host."""
        seeds = range(self.feed.rules.code.seeds)
        outcomes: dict[str, list[Outcome]] = {name: [] for name in programs}
        jobs = []
        for name, given in programs.items():
            try:
                program = program_for(given, self.feed.rules) if isinstance(given, Bundle) else given
            except EntrantFault as fault:
                outcomes[name] = [Outcome(1, fault=fault.kind, reason=fault.reason) for _ in seeds]
            else:
                jobs += [(name, job_for(program, self.feed, seed, sandbox, ask)) for seed in seeds]
        played = zip(jobs, play_all([job for _, job in jobs], executor), strict=True)
        for (name, _), outcome in tracked(played, len(jobs), "Running code"):
            if isinstance(outcome, Unavailable):
                raise outcome
            outcomes[name].append(outcome)
        return outcomes

    def follow(self, table: DatedWeights) -> list[Outcome]:
        """The one run of a table of weights. A round takes the latest row that is new since the last one."""
        feed, assets = self.feed, len(self.feed.rules.assets)
        # Where a missed round would trade, only a book can say which order keeps the shares.
        orders = (Orders if feed.rules.missed == "drift" else Portfolio)(feed, 1)
        known = np.searchsorted(table.bars, feed.seen, "right").tolist()
        for before, rows in pairwise([0, *known]):
            is_new = rows > before
            orders.add(
                Intent(table.weights[rows - 1].tolist() if is_new else [None] * assets, hold=not is_new)
            )
        idle = feed.bounds[known.count(0)] - feed.bounds[0]
        late = [f"it holds only cash for the first {counted(idle, 'bar')}, before its first row"]
        notes = [*table.warnings, *(late if idle > _IDLE else ())]
        inside = table.bars[(table.bars > feed.seen[0]) & (table.bars < feed.seen[-1])]
        if waiting := int(np.isin(inside, feed.seen, invert=True).sum()):
            notes.append(
                f"a decision is made every {feed.rules.code.every:,} bars, so {counted(waiting, 'row')} came "
                "between two, and waited or gave way to a later row. --every 1 takes each row at once"
            )
        return [Outcome(1, orders.finish(), notes=notes)]

    def season_input(self, outcomes: Mapping[str, Sequence[Outcome]], trials: int = 0) -> SeasonInput:
        """What the scorer takes. `trials` are those that each entry made besides the ones here."""
        rules, table, rounds = self.feed.rules, self.feed.spans[0], range(1, self.feed.rounds + 1)
        return SeasonInput(
            seed=table.id,
            terms=terms(rules),
            judging=rules.judging,
            history=part(table, 0, self.feed.bounds[0]),
            rounds=self._rounds,
            entries=[entry_input(name, runs, rules, rounds, trials) for name, runs in outcomes.items()],
            final=True,
        )

    def score(self, outcomes: Mapping[str, Sequence[Outcome]], trials: int = 0) -> Board:
        return self.board(self.season_input(outcomes, trials), outcomes, Memo())

    def board(self, season: SeasonInput, outcomes: Mapping[str, Sequence[Outcome]], memo: Memo) -> Board:
        """A row's `extra` has what went wrong as `failure`, any `warnings`, and a model's tokens and cost."""
        rules, rounds = self.feed.rules, self.feed.rounds
        rows = SCORERS[rules.scorer](season, memo)
        board = board_view(
            rows, rules.judging, season=rules.name, through_round=rounds, rounds=rounds, notes=self.notes
        )
        explained, notes = [], []
        for row in board.rows:
            runs = outcomes[row.entry]
            failures = [run.reason for run in runs if run.fault]
            if row.verdict == "disqualified":
                failures += self._first_breach(runs)
            calls = [call for run in runs for call in run.calls]
            total_return = row.figures.get("total_return") if row.position else None
            extra = {
                "failure": failures[0] if failures else None,
                "warnings": [
                    *dict.fromkeys(note for run in runs for note in run.notes),
                    *call_warnings(calls),
                    *_unordered(runs),
                ],
                "printed": runs[0].printed,
                **with_return(usage_of(calls), total_return, len(runs)),
            }
            if stated := [each for run in runs for each in run.stated]:
                extra["calibration"] = found = calibration(stated)
                notes.append(f"{row.entry}: {calibration_line(found)}")
            reason = (
                f"{row.reason.removesuffix('.')}: {failures[0].removesuffix('.')}."
                if failures
                else row.reason
            )
            explained.append(replace(row, reason=reason, extra=extra))
        spent = (f"{row.entry}: {line}" for row in explained if (line := usage_line(row.extra)))
        tracks = Tracks.of_season(season, memo=memo)
        board = replace(board, rows=tuple(explained), notes=(*board.notes, *spent, *notes), tracks=tracks)
        return BacktestBoard(**vars(board))

    def _first_breach(self, runs: Sequence[Outcome]) -> list[str]:
        if not (breaches := breaches_of(runs, self.feed.rules)):
            return []
        when, reason = View(self.feed).when(self.feed.seen[min(breaches) - 1]), breaches[min(breaches)].reason
        # Weights are cut to twelve places, which makes 1.999999999999 of 2.
        reason = re.sub(r"\d+\.\d{9,}", lambda number: f"{float(number[0]):.8g}", reason)
        remedy = " Scale the weights, or see --max-gross." if reason.startswith("gross") else ""
        return [f"{when}, {reason}.{remedy}"]

    @cached_property
    def _rounds(self) -> list[Bars]:
        feed = self.feed
        return [
            part(feed.spans[0], start, end, [asset for asset, row in feed.retired if row <= start])
            for start, end in pairwise(feed.bounds)
        ]


def _unordered(runs: Sequence[Outcome]) -> list[str]:
    """A warning of the rounds in which a program asked a model, and then gave no order."""
    rounds = [(run, number) for run in runs for number in sorted({call.round for call in run.calls})]
    idle = [(run, n) for run, n in rounds if n <= run.through and run.decisions[n - run.first] is None]
    if not idle:
        return []
    run, first = idle[0]
    said = next((f". At the first it said: {each.text}" for each in run.remarks if each.round == first), "")
    return [f"it gave no order in {len(idle):,} of the {counted(len(rounds), 'round')} with a call{said}"]


def last_bars(close: Floats) -> dict[int, int]:
    """For each asset whose prices stop well before the others', the row of its last."""
    missing = np.isnan(close[::-1]).argmin(axis=0).tolist()
    return {asset: len(close) - 1 - bars for asset, bars in enumerate(missing) if bars > _HOLIDAYS}


def make_backtester(prices: object, *, season: SeasonSource | None = None, **settings: Any) -> Backtester:
    """`season` lends its rules, but not its schedule. `settings` are those of `backtester_on`."""
    given = season_values(season)
    return backtester_on(read_market(prices, given, UNANSWERED, settings.get("assets")), given, **settings)


def backtester_on(
    table: PriceTable,
    given: dict[str, Any],
    /,
    *,
    side: str | os.PathLike[str] | None = None,
    stress: str | None = None,
    seed: int = 0,
    **settings: Any,
) -> Backtester:
    """From `read_market` and `season_values`. `settings` override the season's rules by their keys.

    `seed` draws the stress market and the mask.
    """
    rules, notes = _rules(table, given, {key: value for key, value in settings.items() if value is not None})
    if rules.fill == "open" and "open" not in table.columns:
        raise BadInput(
            "--fill open needs opening prices, and these have none. Name their column with --column "
            "open=NAME, or use --fill close."
        )
    if stress:
        table = stressed(table, stress, seed, rules.code.longest_warmup)
        notes.append(f"These prices have a {stress} laid over them, drawn with seed {seed}.")
    released = as_prices(read_season_prices(table, rules, UNANSWERED))
    bars = bars_of(blob_digest(released.encode()), released, len(rules.assets))
    try:
        rules = rules.model_copy(update={"rounds": rounds_of(bars.times, rules.code)})
    except Refused:
        code = rules.code
        first = f"a warm-up of {code.history}" if code.history > code.warmup else f"--warmup {code.warmup}"
        raise BadInput(
            f"{len(bars.times):,} bars are too few or too many for {first}, --lag {code.lag} and --every "
            f"{code.every}. Change those, or the prices."
        ) from None
    rows = cut(bars.times, rules.rounds, 1)
    # A season under rules 2 takes side data itself, and goes by its own time of the close.
    daily = table.clock == "date" and not (rules.version > 1 and "close" in given)
    items = read_side(Path(side), rules.assets, rules.aliases, daily=daily) if side else ()
    key = derive("mask", bars.id, str(seed).encode())
    bounds = (rows[0][0], *(end for _, end in rows))
    # An asset whose prices stop is retired from the next round on, as a season's operator would rule.
    retired = tuple((asset, bounds[bisect_left(bounds, row)]) for asset, row in last_bars(bars.close).items())
    return Backtester(PriceFeed(rules, (bars,), bounds, key, items, retired), tuple(notes))


def read_market(
    prices: object, given: Mapping[str, Any], reading: Reading, assets: Sequence[str] | None
) -> PriceTable:
    """The assets and the rows that a backtest plays. A bar has a price, and times begin in 1970."""
    wanted = assets or given.get("assets")
    wanted = split_names(wanted) if isinstance(wanted, str) else wanted
    table = read_prices(prices, reading, assets=wanted, aliases=given.get("aliases", {}))
    if wanted is None:  # Only then does the reader keep rows that have no price.
        table = replace(read_prices(table, assets=table.assets), notes=table.notes)
    bars = len(table.times)
    if early := bars - len(on_clock(table, parse_close(_CLOSE)).times):
        note = f"Left out {counted(early, 'bar')} from before 1970."
        return replace(rows_of(table, early, bars), notes=(*table.notes, note))
    return table


def season_values(season: SeasonSource | None) -> dict[str, Any]:
    if season is None:
        return {}
    values = season if isinstance(season, Mapping) else read_toml(Path(season)).values
    kept = {key: value for key, value in values.items() if key not in _LEFT_OUT}
    if isinstance(season, Mapping) and "market" not in values:
        return kept
    return kept | {"close": read_season(season).close}  # Its complaints name the file's lines.


def _rules(table: PriceTable, given: dict[str, Any], settings: dict[str, Any]) -> tuple[Rules, list[str]]:
    notes = ["A backtest is on past prices, which the code's author may have seen."]
    values = {"assets": table.assets, "close": _CLOSE, **given}
    values |= {"name": "backtest", "kind": "held-out", "entries": {"close": "1970-01-01T00:00:00Z"}}
    for key, value in settings.items():
        if home := next((name for name, keys in _TABLES.items() if key in keys), None):
            values[home] = {**values.get(home, {}), key: value}
        else:
            values[key] = value
    if (version := first_scorer(str(values.get("preset", "standard")).strip().lower())) > 1:
        values.setdefault("rules", version)
    if "history" in settings and not given and "rules" not in values:
        values = {"rules": 2, "preset": "standard"} | values
    if "periods_per_year" not in values:
        calendar = ReturnsTable(("prices",), table.times, np.zeros((len(table.times), 1)))
        values["periods_per_year"], note = periods_per_year(calendar)
        notes.append(note)
    try:
        rules = read_season(values)
    except BadInput as error:
        flagged = re.sub(
            r"^the season, (?:\w+\.)?(\w+)", lambda key: f"--{key[1].replace('_', '-')}", str(error)
        )
        raise BadInput(flagged) from None
    if "warmup" not in values.get("code", {}) and rules.code.warmup > (half := len(table.times) // 2):
        rules = rules.model_copy(update={"code": rules.code.model_copy(update={"warmup": half})})
        notes.append(f"The warm-up is cut to {half} bars, which is half of them.")
    shown = terms_in_words(rules)
    return rules, [
        *notes,
        " ".join(f"{each}: {shown[each]}." for each in ("Cash rate", "Costs", "Benchmark")),
    ]
