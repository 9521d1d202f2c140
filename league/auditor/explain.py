"""`explain`: traces one row of a board from each weight and price to each figure and gate."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from league.auditor.attribution import Played, deflation, play
from league.auditor.explanation import (
    Account,
    Commit,
    Decided,
    Explanation,
    Fall,
    PricesUsed,
    RoundStory,
    Share,
)
from league.auditor.lines import LogLine
from league.auditor.turns import (
    MEANINGS,
    fate_of,
    lines_of,
    lines_of_kind,
    rounds_so_far,
    status_of,
    trials_of,
    weights_of,
)
from league.config.paths import Files
from league.config.view_keys import read_view_keys
from league.errors import BadInput
from league.protocol import calendar
from league.protocol.boards import SignedBoard, format_board
from league.protocol.decisions import within_limits
from league.protocol.delisting import Stop, stops
from league.protocol.projection import decision_of, project, released_rounds, season_input
from league.protocol.rounds import is_given_up
from league.protocol.rules.data import assets_in
from league.protocol.season import Rules
from league.protocol.state import Entry, Release, Season
from league.protocol.values import counted, show_time
from league.reader.carried import zero_notes
from league.reader.cautions import cautions_of
from league.reader.location import Location
from league.reader.owners import entered_by, owners_in_words
from league.reader.private import check_opened, checked_board, reach_notes
from league.reader.replay import Snapshot
from league.reader.selection import find_entry
from league.reader.settling import settlement_notes
from league.reader.standings import standings
from league.reader.terms import asset_changes, procedure_in_words, terms_in_words, unheld_notes
from league.store.access import view_league
from league.views.caution import Caution
from league.views.rows import Row
from ledger.hashing import blob_digest
from scoring.v1.board import FIGURE_SCALE
from scoring.v1.exact import Floats
from scoring.v1.inputs import Decision, SeasonInput
from scoring.v1.prices import marks

_NOISE = 1e-9
"""Parts that miss their sum by less differ only in the order of adding."""

_LARGEST_LOG = 700
"""The exponential of much more is too large for a float."""

_LATER = "Later records change this board, and no signed one has them yet. --live explains it with them."

_WHEN_MISSED = {
    "drift": "its positions were left to drift",
    "repeat": "its last decision was repeated",
    "flat": "it held nothing",
}


def explain(
    league: Location,
    entry: str,
    *,
    season: str | None = None,
    round: int | None = None,
    as_of: int | None = None,
    live: bool = False,
    view_key: Files = (),
) -> Explanation:
    """Follow one row of a board from each weight and price to each figure and gate.

    The board is the one that `board` gives for the season. An entry or a round that no signed board covers
    yet is explained as the log stands.

    Args:
        league: The league's folder, its published folder or its URL. It may end in `#id=HEX`.
        entry: The entry whose row to explain.
        season: The season's name. It may be left out if only one fits.
        round: Go through this round bar by bar.
        as_of: Use only the records up to this index.
        live: Explain the board of the log as it stands, even if an earlier one is signed.
        view_key: Viewing key files. A private season needs one, and is explained as far as it goes.

    Returns:
        Every step, with the index of the record behind it.

    Raises:
        BadInput: There is no league at that path, a season must be named, or there is no such round or
            record.
        Refused: The league does not verify, has another id, or has no such season or entry, or no
            key opens the rounds that are asked for.
        Unavailable: The league cannot be fetched.
    """
    held = read_view_keys(view_key)
    with view_league(league, as_of, held) as snapshot:
        found = find_entry(snapshot.state, season, entry)
        check_opened(snapshot, found.season, round)
        now = snapshot.head.time if as_of is not None else int(time.time())
        shown, signed = _projected(snapshot, found), _signed_for(snapshot, found, round)
        its, rules = snapshot.state.season(found.season)
        latest, settling = checked_board(snapshot, its.name), settlement_notes(its, rules)
        reach = reach_notes(snapshot, its.name)
        is_signed = latest is not None and latest.digest == blob_digest(format_board(shown))
        # Records can still come that would have changed a settled board, so it is explained without them.
        if latest and latest == its.board and calendar.is_settled(its, rules, snapshot.head.time):
            signed, later = latest.record, []
        elif live or as_of is not None or signed is None or (is_signed and latest == its.board):
            told = _explain(snapshot, found, shown, cautions_of(snapshot, found.season, now, shown), round)
            return replace(told, notes=(*told.notes, *(settling if shown.final else ()), *reach))
        else:
            later = reach or [_LATER]
        # The board is explained as it was signed, but what came after it still casts doubt on it.
        cautions = [each for each in cautions_of(snapshot, found.season, now) if each.code != "claimed"]
    with view_league(league, signed, held) as then:
        found = then.state.entry(found.season, found.name)
        shown = _projected(then, found)
        told = _explain(then, found, shown, cautions, round)
    return replace(told, notes=(*told.notes, *(settling if shown.final else ()), *later))


def _projected(snapshot: Snapshot, entry: Entry) -> SignedBoard:
    return project(snapshot.state, entry.season, snapshot.head.time, snapshot.archive)


def _signed_for(snapshot: Snapshot, entry: Entry, number: int | None) -> int | None:
    """The record of the latest signed board, if that covers what is asked."""
    signed = checked_board(snapshot, entry.season)
    if signed is None or signed.record < entry.strategy.record:
        return None
    is_private = snapshot.state.season(entry.season)[1].private
    covers = (number or int(is_private)) <= snapshot.archive.board(signed.digest).through_round
    return signed.record if covers else None


def _explain(
    snapshot: Snapshot, entry: Entry, shown: SignedBoard, cautions: Sequence[Caution], number: int | None
) -> Explanation:
    season, rules = snapshot.state.season(entry.season)
    if number is not None and not 1 <= number <= len(rules.rounds):
        raise BadInput(
            f"season {season.name} has {counted(len(rules.rounds), 'round')}, and no round {number}."
        )
    board = standings(snapshot, shown, cautions=[each for each in cautions if each.concerns(entry.name)])
    given = season_input(snapshot.state, season.name, snapshot.head.time, snapshot.archive)
    (played, ends), row = play(given, entry.name), board.row(entry.name)
    times = [each for place, bars in enumerate(given.rounds) for each in bars.times[bool(place) :]]
    numbers = rounds_so_far(snapshot, entry) if number is None else [number]
    stories = _stories(snapshot, entry, numbers)
    equity = _equity(played.returns)
    stopped = stops(season, released_rounds(snapshot.state, snapshot.archive, rules, len(given.rounds)))
    carried = next(each.carried_log_e for each in given.entries if each.name == entry.name)
    terms = terms_in_words(rules) | procedure_in_words(rules)
    return Explanation(
        season=season.name,
        entry=entry.name,
        entrant=entry.entrant,
        board=board.title,
        board_record=board.record,
        as_of=snapshot.head.size - 1,
        round=number,
        rules_record=season.record,
        strategy_record=entry.strategy.record,
        strategy_revealed=entry.bundle.record if entry.bundle else None,
        periods_per_year=given.terms.periods_per_year,
        rounds=tuple(
            _scored(each, given, season, rules, stopped, played, ends, equity, number is not None)
            for each in stories
        ),
        total=_account(played, rules.assets, times, None) if times else None,
        fall=_fall(equity, times),
        trials=trials_of(snapshot, entry),
        deflation=deflation(given, played.returns, row.trials, row.figures["dsr_z"]),
        row=row,
        notes=(
            *board.notes,
            *asset_changes(season, rules),
            *_carried(entry, rules, carried),
            *zero_notes(snapshot, entry, row.figures.get("log_e_value")),
            *_notes(entry, rules, row),
        ),
        cautions=board.cautions,
        terms={heading.lower().replace(" ", "_"): words for heading, words in terms.items()},
        entered_by=entered_by(entry),
    )


def _stories(snapshot: Snapshot, entry: Entry, numbers: Sequence[int]) -> Iterator[RoundStory]:
    """What the log says of each round, before any scoring."""
    state, (season, rules) = snapshot.state, snapshot.state.season(entry.season)
    releases = lines_of_kind(snapshot, "data-revealed", "data-corrected")
    own = _by_round(lines_of(snapshot, entry))
    priced = _by_round([line for line in releases if line.season == entry.season])
    for number in numbers:
        commits = tuple(
            Commit(
                line.index, line.time, line.body["revision"], fate_of(state, line), line.flagged, line.entrant
            )
            for line in own[number]
            if line.kind == "decision-committed"
        )
        seeds = range(len(entry.runs)) or (None,)
        decisions = tuple(_decided(snapshot, entry, number, seed, own[number]) for seed in seeds)
        prices = None
        if release := state.get(Release, entry.season, number):
            *earlier, latest = priced[number]
            replaced = tuple(line.index for line in earlier)
            prices = PricesUsed(release.record, latest.body.get("reason"), replaced)
        deadline = show_time(calendar.deadline(rules, number))
        made = (decision_of(state, snapshot.archive, entry, run, number) for run in entry.runs or (None,))
        notes = dict.fromkeys(
            note
            for each in made
            if isinstance(each, Decision)
            for note in unheld_notes(season, rules, number, each)
        )
        yield RoundStory(number, deadline, commits, decisions, prices, None, None, (), tuple(notes))


def _by_round(lines: Sequence[LogLine]) -> defaultdict[int, list[LogLine]]:
    grouped = defaultdict(list)
    for line in lines:
        if line.first_round and line.last_round:
            for number in range(line.first_round, line.last_round + 1):
                grouped[number].append(line)
    return grouped


def _decided(
    snapshot: Snapshot, entry: Entry, number: int, seed: int | None, lines: list[LogLine]
) -> Decided:
    run = None if seed is None else entry.runs[seed]
    status, weights = status_of(snapshot, entry, number, run), weights_of(snapshot, entry, number, run)
    says = MEANINGS[status]
    if status == "revealed" and snapshot.state.season(entry.season)[1].private:
        says = "the viewing key opens its decision"
    if status == "missed":
        says += f", so {_WHEN_MISSED[snapshot.state.season(entry.season)[1].missed]}"
    if status == "not-run" and is_given_up(entry):
        says = "the operator gave up running its code, so it counts as flat"
    told = [line for line in lines if line.kind != "decision-committed" and line.body.get("seed") == seed]
    if not told:
        return Decided(seed, status, says, None, weights)
    line = told[-1]
    if weights is None:
        return Decided(seed, status, says, line.index, line.weights)
    return Decided(seed, status, says, line.index, weights, _was_scaled(snapshot, line, number, weights))


def _was_scaled(snapshot: Snapshot, line: LogLine, number: int, weights: dict[str, float]) -> bool:
    """`line` is the reveal or the run that gave the weights."""
    if line.kind == "decision-revealed":
        return line.weights != weights
    run = snapshot.archive.run(bytes.fromhex(line.body["decisions"]))
    given = Decision(run.weights[number - (line.first_round or 0)] or b"")
    return within_limits(given, snapshot.state.season(line.body["season"])[1]) != given


def _scored(
    story: RoundStory,
    given: SeasonInput,
    season: Season,
    rules: Rules,
    stopped: Sequence[Stop],
    played: Played,
    ends: list[int],
    equity: Floats,
    by_bar: bool,
) -> RoundStory:
    if story.round > len(given.rounds):
        return story
    bars, (first, stop) = given.rounds[story.round - 1], ends[story.round - 1 : story.round + 1]
    own, prices = played.between(first, stop), marks(bars, len(rules.assets))
    assets, stated, notes = assets_in(season, rules, story.round), dict(season.last_prices), []
    for each in stopped:
        if each.round < story.round:
            since = each.row if each.round == story.round - 1 else 0
            is_stopped = ~(bars.close[since:, each.place] > 0)
            prices[since:, each.place][is_stopped] = float(stated[each.place])
        if each.round == story.round - 1:
            notes.append(
                f"{assets[each.place]} has no price from {show_time(bars.times[each.row])} on. On that bar "
                f"it moves from {each.last:.8g} to {stated[each.place]}, the last price that a ruling stated."
            )
    each_bar = (
        _account(own.between(bar, bar + 1), assets, bars.times[bar : bar + 2], prices[bar : bar + 2])
        for bar in range(stop - first)
    )
    return replace(
        story,
        account=_account(own, assets, bars.times, prices),
        equity=float(equity[stop]),
        bars=tuple(each_bar) if by_bar else (),
        notes=(*notes, *story.notes),
    )


def _equity(returns: Floats) -> Floats:
    """Before the first bar, and after each."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.cumprod(np.concatenate([[1.0], 1 + returns]))


def _account(played: Played, assets: Sequence[str], times: Sequence[int], prices: Floats | None) -> Account:
    """Each bar's parts count for the equity that it began with, so that they add up to the whole."""
    equity = _equity(played.returns)
    stake = equity[:-1]
    parts = played.earned.sum(axis=1) - played.trading - played.holding
    lost = np.where(np.abs(played.returns - parts) < _NOISE, 0.0, played.returns - parts)

    def price(row: int, place: int) -> float | None:
        return None if prices is None or np.isnan(prices[row, place]) else float(prices[row, place])

    shares = tuple(
        Share(
            asset=assets[place],
            weight=float(played.held[0, place]),
            start_price=price(0, place),
            end_price=price(-1, place),
            move=float(_equity(played.moves[:, place])[-1] - 1),
            contribution=float(stake @ played.earned[:, place]),
        )
        for place in np.flatnonzero(played.held.any(axis=0) | played.earned.any(axis=0)).tolist()
    )
    return Account(
        start=show_time(times[0]),
        end=show_time(times[-1]),
        assets=shares,
        trading_cost=float(stake @ played.trading),
        holding_cost=float(stake @ played.holding),
        cut_off=float(stake @ lost),
        net=float(equity[-1] - 1),
        turnover=float(stake @ played.turnover),
    )


def _fall(equity: Floats, times: Sequence[int]) -> Fall | None:
    trough = int(np.argmin(equity / np.maximum.accumulate(equity)))
    return Fall(show_time(times[int(equity[:trough].argmax())]), show_time(times[trough])) if trough else None


def _carried(entry: Entry, rules: Rules, log_e: int) -> Iterator[str]:
    if entry.continues:
        says = f"Its e-value carries on from that of {entry.continues[1]} in {entry.continues[0]}"
        if rules.version > 1:
            start = math.exp(min(log_e / FIGURE_SCALE, _LARGEST_LOG))
            says += f", as the log gives it, signed or not. It starts from {start:.6g}"
        yield f"{says}."


def _notes(entry: Entry, rules: Rules, row: Row) -> Iterator[str]:
    if len(entry.runs) > 1:
        yield f"Weights, costs and returns are the mean of {len(entry.runs)} seeds, bar by bar."
    if rules.private:
        yield "The row's figures are rounded to four decimals, as a private board signs them."
    if float(rules.cash_rate):
        yield f"Contributions and returns are in excess of cash, which earns {rules.cash_rate} a year."
    if rules.fill == "open":
        yield "Orders fill at the next open, so the night before it is earned by the old weights."
    if entry.handovers:
        yield owners_in_words(entry)
    if entry.withdrawn:
        yield f"Record {entry.withdrawn[1]} withdrew it, from round {entry.withdrawn[0]} on."
    if entry.ruled_out is not None:
        yield f"Record {entry.ruled_out} disqualified it."
    applied = {gate.name for gate in row.gates}
    if absent := [gate.name for gate in rules.gates if gate.name not in applied]:
        yield f"Left out, with nothing to apply to: {', '.join(absent)}."
