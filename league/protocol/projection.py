"""Computes a season's board from the state. It depends only on the records so far and on one instant."""

from bisect import bisect_right
from functools import partial

from league.protocol import calendar
from league.protocol.archive import Archive
from league.protocol.boards import SignedBoard
from league.protocol.limits import HOST_FAULTS
from league.protocol.season import Rules
from league.protocol.state import Entry, Release, Run, Season, Slot, State
from scoring.v1.board import Row
from scoring.v1.inputs import Decision, EntryInput, Flag, NoDecision, SeasonInput, Terms


def project(state: State, name: str, time: int, archive: Archive) -> SignedBoard:
    from scoring.scorers import SCORERS

    league, (season, rules) = state.league, state.season(name)
    given = season_input(state, name, time, archive)
    return SignedBoard(
        league=league.id,
        season=name,
        rehearsal=league.rehearsal,
        scorer=rules.scorer,
        through_round=len(given.rounds),
        final=given.final,
        no_awards=season.no_awards,
        restates=season.restates,
        rows=SCORERS[rules.scorer](given, archive.score_cache(name)),
    )


def season_input(state: State, name: str, time: int, archive: Archive) -> SeasonInput:
    season, rules = state.season(name)
    through, assets = calendar.through_round(season, rules, time), len(rules.assets)
    releases = [state.need(Release, name, number) for number in range(1, through + 1)]
    entries = list(state.entries(name))
    too_late = calendar.grace_is_over(season, rules, time)
    return SeasonInput(
        seed=season.seed,
        terms=terms(rules),
        judging=rules.judging,
        history=archive.bars(releases[0].digest, assets, (0, releases[0].rows[0]), ()) if releases else None,
        rounds=[archive.bars(each.digest, assets, each.rows, each.retired) for each in releases],
        entries=[_entry_input(state, entry, through, too_late, archive) for entry in entries],
        final=is_final(season, rules, entries, time),
        no_awards=season.no_awards,
    )


def is_final(season: Season, rules: Rules, entries: list[Entry], time: int) -> bool:
    """All prices are out, every reveal is in or its grace is over, and all revealed code has been run."""
    through = calendar.through_round(season, rules, time)
    if not calendar.all_released(season, rules) or through < season.released:
        return False
    too_late = calendar.grace_is_over(season, rules, time)
    return all(
        too_late if unrevealed(entry, through) else not any(is_due(entry, run, through) for run in entry.runs)
        for entry in entries
    )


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


def played(entry: Entry, through: int) -> range:
    """The rounds up to `through` in which an entry takes part."""
    return range(entry.first_round, min(through + 1, entry.withdrawn[0]) if entry.withdrawn else through + 1)


def unrevealed(entry: Entry, through: int) -> tuple[int, ...]:
    """The rounds up to `through` that cannot be scored for want of a reveal in time."""
    if entry.decides == "code":
        return tuple(played(entry, through)) if entry.bundle is None or entry.bundle_late else ()
    if not entry.pending or entry.pending[0] > through:
        return ()
    return tuple(filter(played(entry, through).__contains__, entry.pending))


def is_due(entry: Entry, run: Run, through: int) -> bool:
    """Whether the operator has yet to run this seed for some round up to `through`."""
    given_up = run.host_faults >= HOST_FAULTS or any(each.failed for each in entry.runs)
    return not given_up and run.through + 1 in played(entry, through)


def _entry_input(state: State, entry: Entry, through: int, too_late: bool, archive: Archive) -> EntryInput:
    flags: dict[Flag, int | None] = {}
    for number, flag in entry.breaches:
        if number in played(entry, through):
            flags.setdefault(flag, number)
    if entry.ruled_out is not None:
        flags[Flag.RULED_OUT] = None
    if entry.withdrawn:
        flags[Flag.WITHDRAWN] = entry.withdrawn[0]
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
    carried = _carried_log_e(state, entry, archive)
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
        return (
            NoDecision.MISSED if slot is None or slot.revealed is None else slot.decision or NoDecision.FLAT
        )
    if any(number > each.through for each in entry.runs):
        return NoDecision.UNKNOWN
    if any(number == breached for breached, _ in entry.breaches):
        return NoDecision.FLAT
    first, digest = run.parts[bisect_right(run.parts, number, key=lambda part: part[0]) - 1]
    weights = archive.run(digest).weights[number - first]
    return NoDecision.MISSED if weights is None else Decision(weights)


def shares_bars(earlier: Rules, later: Rules) -> bool:
    return earlier.rounds[-1].end > later.rounds[0].start


def standing_log_e(season: Season, row: Row) -> int:
    """A row's log e-value, as evidence. A cancelled season or a disqualified entry keeps only a loss.

    An operator sees prices before it releases them. So it could stop a season just ahead of a friend's loss.
    """
    log_e = row.figures["log_e_value"] or 0
    return min(log_e, 0) if season.no_awards == "cancelled" or row.verdict == "disqualified" else log_e


def _carried_log_e(state: State, entry: Entry, archive: Archive) -> int:
    """The predecessor's e-value, as last signed. Unless it is final and on other bars, it can only harm."""
    if entry.continues is None:
        return 0
    season, rules = state.season(entry.continues[0])
    if season.board is None:
        return 0
    board = archive.board(season.board.digest)
    carried = next((standing_log_e(season, row) for row in board.rows if row.entry == entry.continues[1]), 0)
    apart = not shares_bars(rules, state.season(entry.season)[1])
    return carried if board.final and apart else min(carried, 0)
