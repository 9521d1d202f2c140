"""Computes a season's board from the state. It depends only on the records so far and on one instant.

A private season is projected through the last round that the reader can open.
"""

from bisect import bisect_right
from collections.abc import Callable
from functools import partial

from league.protocol import calendar
from league.protocol.archive import Archive
from league.protocol.boards import SignedBoard, rounded
from league.protocol.chains import Carried
from league.protocol.decisions import within_limits
from league.protocol.opened import opened_rounds
from league.protocol.rounds import is_due, played, unrevealed
from league.protocol.season import Rules
from league.protocol.state import Entry, Release, Run, Season, Slot, State
from scoring.v1.inputs import Bars, Decision, EntryInput, Flag, NoDecision, SeasonInput, Terms


def project(state: State, name: str, time: int, archive: Archive) -> SignedBoard:
    from scoring.scorers import SCORERS

    league, (season, rules) = state.league, state.season(name)
    is_open = opened_rounds(archive, season, rules) == season.released
    if season.board and is_open and calendar.is_settled(season, rules, time):
        return archive.board(season.board.digest)
    given = season_input(state, name, time, archive)
    rows = SCORERS[rules.scorer](given, archive.score_cache(name))
    return SignedBoard(
        league=league.id,
        season=name,
        rehearsal=league.rehearsal,
        scorer=rules.scorer,
        through_round=len(given.rounds),
        final=given.final,
        no_awards=season.no_awards,
        restates=season.restates,
        rows=rounded(rows) if rules.private else rows,
    )


def season_input(state: State, name: str, time: int, archive: Archive) -> SeasonInput:
    carried = Carried(state, archive, time, partial(_input, state, archive, time, lambda _: 0))
    return _input(state, archive, time, carried.log_e, name)


def _input(
    state: State, archive: Archive, time: int, carried: Callable[[Entry], int], name: str
) -> SeasonInput:
    season, rules = state.season(name)
    due = calendar.through_round(season, rules, time)
    through = min(due, opened_rounds(archive, season, rules))
    rounds = released_rounds(state, archive, rules, through)
    first = state.need(Release, name, 1) if through else None
    if season.last_prices:
        from league.protocol.delisting import stated_moves, with_moves

        rounds = with_moves(rounds, stated_moves(season, rounds))
    entries = list(state.entries(name))
    return SeasonInput(
        seed=season.seed,
        terms=terms(rules),
        judging=rules.judging,
        history=archive.bars(first.digest, len(rules.assets), (0, first.rows[0]), ()) if first else None,
        rounds=rounds,
        entries=[
            _entry_input(
                state, archive, entry, through, _is_withheld(season, rules, entry, time), carried(entry)
            )
            for entry in entries
        ],
        final=through == due and is_final(season, rules, entries, time),
        no_awards=season.no_awards,
    )


def released_rounds(state: State, archive: Archive, rules: Rules, through: int) -> list[Bars]:
    """Mostly these are the last board's rounds and one more, so only what follows those is looked up."""
    releases, assets = state.releases(rules.name, through), len(rules.assets)
    known, rounds = archive.rounds.get((rules.name, assets), ([], []))
    if releases[: len(known)] != known:
        rounds = []
    new = [archive.bars(each.digest, assets, each.rows, each.retired) for each in releases[len(rounds) :]]
    archive.rounds[rules.name, assets] = releases, rounds + new
    return rounds + new


def is_final(season: Season, rules: Rules, entries: list[Entry], time: int) -> bool:
    """All prices are out, every reveal is in or its grace is over, and all revealed code has been run."""
    through = calendar.through_round(season, rules, time)
    if not calendar.all_released(season, rules) or through < season.released:
        return False
    return all(
        _is_withheld(season, rules, entry, time)
        if unrevealed(entry, through)
        else not any(is_due(entry, run, through) for run in entry.runs)
        for entry in entries
    )


def _is_withheld(season: Season, rules: Rules, entry: Entry, time: int) -> bool:
    """Whether no board waits any longer for what the entry has not revealed."""
    return entry.set_aside or calendar.is_too_late(season, rules, entry, time)


def terms(rules: Rules) -> Terms:
    benchmark, drawdown = rules.benchmark, rules.mandate.max_drawdown
    if isinstance(benchmark, tuple):
        benchmark += ("0",) * (len(rules.assets) - len(benchmark))
    return Terms(
        periods_per_year=float(rules.periods_per_year),
        holding=rules.holding,
        fill=rules.fill,
        gaps=rules.gaps,
        missed=rules.missed,
        fee_bps=float(rules.costs.fee_bps),
        spread_bps=float(rules.costs.spread_bps),
        impact_bps=float(rules.costs.impact_bps),
        borrow_bps=float(rules.costs.borrow_bps),
        financing_bps=float(rules.costs.financing_bps),
        cash_rate=float(rules.cash_rate),
        benchmark=tuple(map(float, benchmark)) if isinstance(benchmark, tuple) else benchmark,
        max_drawdown=None if drawdown is None else float(drawdown),
        liquidate_after=frozenset(rules.code.window_ends(len(rules.rounds)) if rules.code.liquidate else ()),
    )


def _entry_input(
    state: State, archive: Archive, entry: Entry, through: int, too_late: bool, carried: int
) -> EntryInput:
    flags: dict[Flag, int | None] = {}
    for number, flag in entry.breaches:
        if number in played(entry, through):
            flags.setdefault(flag, number)
    if entry.ruled_out is not None:
        flags[Flag.RULED_OUT] = None
    if entry.withdrawn:
        flags[Flag.WITHDRAWN] = entry.withdrawn[0]
    if entry.handovers:
        flags[Flag.HANDED_OVER] = entry.handovers[0].round
    if unknown := unrevealed(entry, through):
        flags[Flag.REVEAL_WITHHELD if too_late else Flag.REVEAL_OWED] = unknown[0]
    elif entry.runs:
        reached = min(run.through for run in entry.runs)
        unknown = tuple(number for number in played(entry, through) if number > reached)
        if failed := [run.through + 1 for run in entry.runs if run.failed]:
            flags[Flag.RUN_FAILED] = min(failed)
        elif unknown:
            flags[Flag.RUN_PENDING] = unknown[0]
    runs = tuple([partial(decision_of, state, archive, entry, run) for run in entry.runs or (None,)])
    return EntryInput(
        entry.name, "executed" if entry.runs else "sealed", entry.trials, runs, unknown, flags, carried
    )


def decision_of(
    state: State, archive: Archive, entry: Entry, run: Run | None, number: int
) -> Decision | NoDecision:
    if number not in played(entry, number):
        return NoDecision.FLAT
    if run is None:
        if number in entry.pending:
            return NoDecision.UNKNOWN
        slot = state.get(Slot, entry.season, entry.name, number)
        if slot and slot.sealed:
            return NoDecision.UNKNOWN
        return (
            NoDecision.MISSED if slot is None or slot.revealed is None else slot.decision or NoDecision.FLAT
        )
    if any(number > each.through for each in entry.runs):
        return NoDecision.UNKNOWN
    if any(number == breached for breached, _ in entry.breaches):
        return NoDecision.FLAT
    first, digest = run.parts[bisect_right(run.parts, number, key=lambda part: part[0]) - 1]
    weights = archive.run(digest).weights[number - first]
    return (
        NoDecision.MISSED
        if weights is None
        else within_limits(Decision(weights), state.season(entry.season)[1])
    )
