"""The reasons not to take a season's board at its word. The log alone shows each of them.

`verify`, `board`, the site and its badges all draw on these.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from league.config.times import DAY, show_duration
from league.protocol import calendar, events
from league.protocol.boards import SignedBoard
from league.protocol.projection import is_final
from league.protocol.season import Rules
from league.protocol.state import Season, State
from league.protocol.values import counted, listed, show_span, show_time
from league.reader.chains import broken_chains, input_of, is_stale, latest_board
from league.reader.private import claim_cautions, is_claimed
from league.reader.replay import Snapshot, mentioning
from league.reader.sentences import describe as sentence
from league.reader.side import side_blobs
from league.reader.usage import season_traces
from league.reader.yardstick import Variant, Yardstick, describe, is_flattered, merit, variants
from league.views.caution import Caution
from ledger.hashing import blob_digest
from ledger.records import Record
from scoring.scorers import SCORERS, Memo
from scoring.v1.board import Board, Row
from scoring.v1.inputs import Flag, SeasonInput

OVERDUE_AFTER = 7 * DAY
"""Longer than any run of market holidays."""

LONGEST_SILENCE = 92 * DAY
"""A quarter. However seldom the rules promise a board, a round that can be scored waits no longer for one."""

REHEARSAL = Caution(
    "rehearsal", None, (), (0,), "This league is a rehearsal: its times were set by hand, and prove nothing."
)


@dataclass(frozen=True)
class Rescorer:
    """Scores one season's prices under several sets of rules, playing it once for each set of terms."""

    given: SeasonInput
    """Under the season's own rules."""
    scorer: int
    memo: Callable[[str], Memo]
    """By a suffix that tells sets of terms apart, which is empty for the season's own."""
    _scored: list[tuple[SeasonInput, Board]] = field(default_factory=list)

    def score(self, variant: SeasonInput) -> Board:
        for other, rows in self._scored:
            same = (variant.terms, variant.judging) == (other.terms, other.judging)
            if same and variant.history is other.history and variant.entries is other.entries:
                return rows
        # A later scorer gives an earlier one's rows, and knows the presets that a reader may have chosen.
        scorer = SCORERS[self.scorer if variant.judging == self.given.judging else max(SCORERS)]
        self._scored.append((variant, rows := scorer(variant, self.memo(self._suffix(variant)))))
        return rows

    def _suffix(self, variant: SeasonInput) -> str:
        own, suffix = self.given, ""
        if own.terms.cash_rate and not variant.terms.cash_rate:
            suffix = "~cash"
        elif variant.terms != own.terms or variant.history is not own.history:
            suffix = "~fair"
        elif "m6_rank" in {variant.judging.rank} ^ {own.judging.rank}:
            suffix = "~rank"  # That rank needs sums of its own.
        return suffix


def cautions_of(snapshot: Snapshot, name: str, now: int, shown: SignedBoard | None = None) -> list[Caution]:
    """Of the season's latest signed board, or else of the projection `shown`."""
    board = shown or latest_board(snapshot, snapshot.state.season(name)[0])
    found = claim_cautions(snapshot, board) + history_cautions(snapshot, name, now, shown)
    return found + (rule_cautions(snapshot, board, Yardstick()) if board else [])


def setting_cautions(state: State, name: str) -> list[Caution]:
    """Those that hold for every board of a season."""
    season, rules = state.season(name)
    found = [REHEARSAL] if state.league.rehearsal else []
    if rules.held_out:
        says = (
            f"Season {name} is on past data, which the operator knew, and which an entrant or a model may "
            "have seen."
        )
        found.append(Caution("held-out", name, (), (season.record,), says))
    return found


def history_cautions(
    snapshot: Snapshot,
    name: str,
    now: int,
    shown: SignedBoard | None = None,
    *,
    rulings: Sequence[Record] | None = None,
) -> list[Caution]:
    """Those that concern what the operator did, or has left undone. `rulings` spares a search."""
    season, rules = snapshot.state.season(name)
    signed = shown or latest_board(snapshot, season)
    found = setting_cautions(snapshot.state, name)
    if signed and not shown and season.board and is_stale(season, signed):
        says = (
            f"The board of season {name} is out of date: a correction or ruling has come since record "
            f"{season.board.record} signed it. `league board --live` shows what it would be now."
        )
        found.append(Caution("stale-board", name, (), (season.board.record,), says))
    late = overdue_from(snapshot, name, *((signed.through_round, signed.final) if signed else (0, False)))
    if late and late.time <= (snapshot.head.time if snapshot.state.league.rehearsal else now):
        says = f"{late.says} A record that stops at its best looks like this."
        found.append(Caution("overdue", name, (), (season.board.record,) if season.board else (), says))
    found += _short_grace(season, rules, signed)
    found += ruling_cautions(snapshot, season, rules, rulings)
    # A disqualified entry wins nothing by its chain, and must not hold up its rivals.
    broken = broken_chains(snapshot).items()
    found += [each for key, each in broken if key[0] == name and snapshot.state.entry(*key).ruled_out is None]
    return [*found, *_side_data(snapshot, season, rules)]


class Overdue(NamedTuple):
    time: int
    says: str


def overdue_from(snapshot: Snapshot, name: str, scored: int, final: bool) -> Overdue | None:
    """When a season whose board is through round `scored` becomes overdue, if the log grows no more."""
    season, rules = snapshot.state.season(name)
    if rules.held_out or not season.entries:
        return None
    due: list[tuple[int | None, str]] = []
    if scored < season.released:
        due.append((_board_due(season, rules, scored), f"no board that scores round {scored + 1}"))
    if not calendar.all_released(season, rules):
        due.append((rules.rounds[season.released].end, f"no prices from round {season.released + 1} on"))
    elif not final:
        is_over = is_final(season, rules, list(snapshot.state.entries(name)), snapshot.head.time)
        due += [
            (calendar.grace_ends(season, rules), "no final board"),
            (snapshot.head.time if is_over else None, "no final board"),
        ]
    if not (known := [(time, lack) for time, lack in due if time is not None]):
        return None
    since, lack = min(known)
    return Overdue(since + OVERDUE_AFTER, f"Season {name} has {lack}. That was due at {show_time(since)}.")


def _board_due(season: Season, rules: Rules, scored: int) -> int | None:
    due = calendar.owed_from(season, rules, calendar.next_board(season, rules, scored))
    first = calendar.owed_from(season, rules, scored + 1)
    return due and first and min(due, first + LONGEST_SILENCE)


def has_short_grace(rules: Rules) -> bool:
    """The operator chooses when grace begins, by releasing prices. So it can catch a rival asleep."""
    return rules.reveal.grace < DAY


def _short_grace(season: Season, rules: Rules, signed: SignedBoard | None) -> Iterator[Caution]:
    rows = signed.rows if signed and has_short_grace(rules) else ()
    if late := [row.entry for row in rows if any(gate.reason == Flag.REVEAL_WITHHELD for gate in row.gates)]:
        says = (
            f"The rules of season {season.name} flatter the rivals of {listed(late)}, who had a grace of "
            f"only {show_duration(rules.reveal.grace)} for reveals, and was disqualified for missing it."
        )
        yield Caution("flattering-rules", season.name, (), (season.record,), says)


def ruling_cautions(
    snapshot: Snapshot, season: Season, rules: Rules, known: Sequence[Record] | None
) -> Iterator[Caution]:
    """One that came before the first entry is a part of the rules that every entrant saw.

    An admission never is, because it lets one entrant wait and see. To publish a key changes no result.
    """
    entries = list(snapshot.state.entries(season.name))
    first = entries[0].strategy.record if entries else math.inf
    if known is None:
        # Searching a long log is slow, and every ruling leaves a trace in the state.
        is_amended = blob_digest(rules.encode()) != snapshot.record(season.record).statement.body["rules"]
        traces = (season.last_ruling, season.retired, season.no_awards, *(each.ruled_out for each in entries))
        found = mentioning(snapshot, events.Ruling.kind, season.name, start=season.record)
        known = list(found) if is_amended or any(traces) else []
    runs: list[list[Record]] = []
    for record in known:
        kind, body = record.statement.kind, record.statement.body
        if kind != events.Ruling.kind or body["season"] != season.name:
            continue
        act = body["ruling"]["act"]
        if act == "admit" or (record.number > first and act != "publish-key"):
            if runs and _adds_with(runs[-1][-1], record):
                runs[-1].append(record)
            else:
                runs.append([record])
    for run in runs:
        numbers = tuple(record.number for record in run)
        what = f"Record {numbers[0]}"
        if len(run) > 1:
            assets = [record.statement.body["ruling"]["asset"] for record in run]
            what = f"Records {show_span(numbers)} add {len(run):,} assets: {listed(assets)}. The first"
        says = f"A ruling may have changed the result. {what}: {sentence(run[0])}"
        yield Caution("ruling", season.name, (), numbers, says)


def _adds_with(last: Record, record: Record) -> bool:
    """Whether two rulings add assets in a row, at one time and for one reason. They share a caution."""
    one, other = last.statement.body, record.statement.body
    is_together = last.number + 1 == record.number and last.time == record.time
    are_additions = one["ruling"]["act"] == other["ruling"]["act"] == "add-asset"
    return bool(is_together and are_additions and one["reason"] == other["reason"])


def masks_could_hint(rules: Rules) -> bool:
    """Held-out prices were committed to before anyone entered. Forward ones are chosen afterwards."""
    return rules.code.mask and not rules.held_out


def _side_data(snapshot: Snapshot, season: Season, rules: Rules) -> Iterator[Caution]:
    coded = tuple(entry.name for entry in snapshot.state.entries(season.name) if entry.runs)
    if told := {
        run.entry: index for index, run, trace in season_traces(snapshot, season.name) if trace.calls
    }:
        says = (
            f"The operator chose the answers that {listed(told)} got from a model, and knew the prices by "
            "then."
        )
        yield Caution("side-data", season.name, tuple(told), tuple(told.values()), says)
    # Held-out side data was committed to before anyone entered.
    if coded and not rules.held_out and (blobs := side_blobs(snapshot.state, season.name)):
        says = (
            f"The operator chose the side data that code sees in season {season.name}, and knew the prices "
            "by then."
        )
        yield Caution("side-data", season.name, coded, (blobs[min(blobs)].record,), says)
    if coded and masks_could_hint(rules):
        says = (
            f"The masked names that code sees in season {season.name} follow from the operator's prices, so "
            "they could carry a hint."
        )
        yield Caution("side-data", season.name, coded, (season.record,), says)


def rule_cautions(snapshot: Snapshot, shown: SignedBoard, yardstick: Yardstick) -> list[Caution]:
    """Those that it takes a second scoring to find, on the operator's own prices."""
    if not (shown.through_round and shown.rows) or is_claimed(snapshot, shown):
        return []
    given = input_of(snapshot, shown)
    rescorer = Rescorer(
        given, shown.scorer, lambda suffix: snapshot.archive.score_cache(shown.season + suffix)
    )
    fair = variants(given, yardstick, shown.scorer)
    has_rivals = any(other.entries for other in overlapping(snapshot.state, shown.season))
    if not (has_rivals or any(each.differences for each in fair)):
        return []
    # Other gates can flatter only a row that is eligible, and most boards have none.
    if all(each.given.terms == given.terms for each in fair) and all(
        row.verdict != "eligible" for row in shown.rows
    ):
        return []
    return compare_rules(snapshot.state, shown.season, rescorer, fair, yardstick)


def compare_rules(
    state: State, name: str, rescorer: Rescorer, fair: Sequence[Variant], yardstick: Yardstick
) -> list[Caution]:
    rows, margin = rescorer.score(rescorer.given), yardstick.margin(rescorer.given)
    boards = [{row.entry: row for row in rescorer.score(each.given)} for each in fair]
    flattered: dict[int, list[Row]] = {}
    eligible = []
    for row in rows:
        worse = [
            (merit(own[row.entry]), place)
            for place, own in enumerate(boards)
            if is_flattered(row, own[row.entry], margin)
        ]
        if worse:
            flattered.setdefault(min(worse)[1], []).append(row)
        elif row.verdict == "eligible":
            eligible.append(row.entry)
    found, record = [], state.season(name)[0].record
    for place, group in flattered.items():
        names, first = tuple(row.entry for row in group), group[0]
        plain = boards[place][first.entry]
        says = (
            f"The rules of season {name} flatter {listed(names)}: {'; '.join(fair[place].differences)}. By "
            f"those rules, {first.entry} is {describe(first, plain)}. By the plain "
            f"{yardstick.preset_for(rescorer.scorer)} "
            f"preset, it is {describe(plain, first)}."
        )
        found.append(Caution("flattering-rules", name, names, (record,), says))
    return [*found, *(_other_trials(state, name, eligible, rescorer, fair[0].given) if eligible else ())]


def overlapping(state: State, name: str) -> list[Season]:
    """The other seasons whose rounds share some time with this one's."""
    rounds = state.season(name)[1].rounds
    return [
        season
        for season, its in map(state.season, state.league.seasons)
        if season.name != name
        and rounds
        and its.rounds
        and its.rounds[0].start < rounds[-1].end
        and rounds[0].start < its.rounds[-1].end
    ]


def _other_trials(
    state: State, name: str, eligible: list[str], rescorer: Rescorer, given: SeasonInput
) -> Iterator[Caution]:
    others = overlapping(state, name)
    if not (rivals := [entry for season in others for entry in state.entries(season.name)]):
        return
    # An entry's own trials hold its entrant's earlier entries already.
    known = Counter(
        own.name
        for own in (state.entry(name, each) for each in eligible)
        for other in rivals
        if other.entrant == own.entrant and other.strategy.record < own.strategy.record
    )
    entries = [each._replace(trials=each.trials + len(rivals) - known[each.name]) for each in given.entries]
    rows = rescorer.score(replace(given, entries=entries))
    if lucky := tuple(row.entry for row in rows if row.entry in eligible and row.verdict != "eligible"):
        says = (
            f"{counted(len(rivals), 'more entry', 'more entries')} ran at the same time as season {name}, in "
            f"{listed([season.name for season in others])}. With those counted as tries, {listed(lucky)} "
            "could be luck."
        )
        yield Caution("other-trials", name, lucky, tuple(season.record for season in others), says)
