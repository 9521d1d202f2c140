"""Puts each season that is judged to the verifier's own evidence."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from league.errors import BadInput
from league.protocol.boards import SignedBoard
from league.protocol.projection import released_rounds
from league.protocol.season import Rules
from league.protocol.state import Entry, Published, Season
from league.protocol.values import listed, show_span, show_time
from league.reader.cautions import history_cautions, rule_cautions
from league.reader.chains import discoveries, latest_board
from league.reader.private import checked_board, claim_cautions, has_changed, is_claimed, keys_in_words
from league.reader.replay import Replayed, Snapshot
from league.reader.standings import standings
from league.reader.terms import rules_sentence
from league.reader.yardstick import Yardstick
from league.tables.types import PriceTable
from league.verifier.assurance.answer import Comparison, Findings
from league.verifier.assurance.clock import CLOCK_SLACK, NO_CLOSE, NO_WITNESS, SeasonClock, clock_ahead
from league.verifier.assurance.inputs import Closes
from league.verifier.assurance.scope import Scope, Signings
from league.verifier.timing.deadlines import Deadlines
from league.verifier.timing.evidence import AnchorTimes
from league.views.board import Board
from league.views.caution import Caution
from scoring.v1.inputs import Bars, EntryInput, Flag, SeasonInput
from scoring.v1.risk import WINDOW

if TYPE_CHECKING:
    from league.verifier.assurance.own_prices import OwnPrices


Rerun = Callable[[Snapshot, Sequence[Entry], Sequence[Bars], Sequence[int]], Mapping[str, EntryInput]]

_UNREVEALED = {Flag.REVEAL_OWED, Flag.REVEAL_WITHHELD}
_NO_PRICES = (
    "The prices are the operator's word. Give your own, adjusted for dividends and splits, from 60 bars "
    "before round 1 to today. Or have --source download them."
)


@dataclass
class Assessment:
    log: Replayed
    scope: Scope
    is_named: bool
    """Whether she asked about one season or entry, and not the whole league."""
    signings: Signings
    deadlines: Deadlines | None
    """None if she gave no evidence that needs them."""
    evidence: AnchorTimes
    tables: Mapping[str, PriceTable]
    """Her prices, by season."""
    differing: Collection[str]
    """The seasons that failed the price-by-price check."""
    closes: Closes
    yardstick: Yardstick
    accepted: Collection[int]
    rerun: Rerun | None
    now: int
    found: Findings = field(default_factory=Findings)
    _excess: dict[tuple[str, str], tuple[int, int]] = field(default_factory=dict)

    def assess(self) -> Findings:
        found, state = self.found, self.log.state
        self.closes.check_names([state.season(name)[1] for name in state.league.seasons])
        if strays := set(self.accepted) - {record.number for record in self.signings.rulings}:
            raise BadInput(
                f"--accept takes a ruling, and record {min(strays)} is none. `league log --kind ruling` "
                "lists them."
            )
        if not state.league.rehearsal:
            self._check_clock()
        for name in self.scope:
            found.cautions += history_cautions(self.log, name, self.now, rulings=self.signings.rulings)
            season = state.season(name)[0]
            boards = (checked_board(self.log, name), season.board)
            if judged := next((each for each in boards if each and self._scores_scope(each)), None):
                found.comparisons.append(self._compare(season, judged))
        found.cautions = [each for each in dict.fromkeys(found.cautions) if self._stands(each)]
        self._need_for_cautions()
        # A league is not held up by a season that has yet to start. One that is asked for by name is.
        scored = [each.signed.season for each in found.comparisons]
        if not scored or (self.is_named and [*self.scope][-1] not in scored):
            found.need(
                "board", None, "No signed board scores a round of it yet, so there is nothing to confirm."
            )
        return found

    def _scores_scope(self, board: Published) -> bool:
        signed = self.log.archive.board(board.digest)
        return bool(signed.through_round) and any(
            row.entry in self.scope[signed.season] for row in signed.rows
        )

    def _check_clock(self) -> None:
        if self.deadlines:
            self.found.contradictions += clock_ahead(self.deadlines, self.evidence)
        if self.log.head.time > self.now + CLOCK_SLACK:
            says = (
                f"The last record is dated {show_time(self.log.head.time)}, which by your clock is still to "
                "come."
            )
            self.found.need("clock", None, says)

    def _stands(self, caution: Caution) -> bool:
        if caution.code == "ruling":
            return not set(caution.records).issubset(self.accepted)
        return not caution.entries or any(map(caution.concerns, self.scope[caution.season or ""]))

    def _need_for_cautions(self) -> None:
        if rulings := [show_span(each.records) for each in self.found.cautions if each.code == "ruling"]:
            says = (
                f"Read each ruling, and give its record if you find it fair: {listed(rulings, len(rulings))}."
            )
            self.found.need("accept", "--accept", says)

    def _compare(self, season: Season, board: Published) -> Comparison:
        rules, signed = self.log.state.season(season.name)[1], self.log.archive.board(board.digest)
        given, latest = self.signings.input_of(self.log, signed, board.record), latest_board(self.log, season)
        judged = [entry for entry in given.entries if entry.name in self.scope[season.name]]
        shown = standings(self.log, signed, record=board.record)
        unproved, notes = self._check_rows(season.name, given)
        later = standings(self.log, latest) if latest and board != season.board else None
        self._check_winners(signed, shown)
        own, prices = None, None
        if is_claimed(self.log, signed):
            self._need_keys(signed)
        elif later and has_changed(self.log, signed):
            says = (
                f"The board of record {board.record} is out of date: a correction or ruling has changed it "
                "since, and the board that replaces it is past your key."
            )
            self.found.cautions.append(Caution("stale-board", season.name, (), (board.record,), says))
            self._need_keys(latest or signed)
        elif season.name in self.tables:
            prices = self._own_prices(season, given)
        if season.name not in self.tables:
            self._need_prices(season.name)
        if prices:
            notes += prices.notes
            own = self._own_board(signed, board.record, given, prices, notes)
        else:
            self.found.cautions += rule_cautions(self.log, signed, self.yardstick)
        witnessed, rounds = self._check_timing(signed, judged, prices)
        until = rules.rounds[signed.through_round - 1].end
        scored = rules.rounds[(latest or signed).through_round - 1].end
        is_live = not (rules.held_out or signed.rehearsal or signed.no_awards == "cancelled")
        return Comparison(
            signed=shown,
            own=own,
            entries=tuple(entry.name for entry in judged),
            unproved=unproved,
            rules=rules_sentence(rules),
            until=show_time(until),
            unscored=sum(scored < each.end <= self.now for each in rules.rounds) if is_live else 0,
            rounds=rounds,
            witnessed=witnessed,
            tolerance=self.yardstick.margin(given),
            notes=tuple(notes),
            later=later,
        )

    def _need_keys(self, signed: SignedBoard) -> None:
        self.found.cautions += claim_cautions(self.log, signed)
        says = (
            f"Ask the operator for {keys_in_words(self.log, signed)}. Only then can its board be recomputed."
        )
        self.found.need("view-key", "--view-key", says)

    def _own_prices(self, season: Season, given: SeasonInput) -> OwnPrices | None:
        # The table readers are slow to load.
        from league.verifier.assurance.own_bars import other_bars
        from league.verifier.assurance.own_prices import own_prices

        table, rules = self.tables[season.name], self.log.state.season(season.name)[1]
        if why := other_bars(table, given):
            self.found.need("prices", "--prices", f"Your prices for season {season.name} {why}.")
            return None
        released = released_rounds(self.log.state, self.log.archive, rules, len(given.rounds))
        return own_prices(table, self.closes, season, rules, replace(given, rounds=released))

    def _need_prices(self, name: str) -> None:
        self.found.need(
            "prices", "--prices", f"Yours have no asset of {name}." if self.tables else _NO_PRICES
        )
        if not self.tables and not (self.closes.usual or self.closes.named):
            self.found.need("close", "--close", NO_CLOSE.format(whose="your daily prices"))

    def _check_rows(self, name: str, given: SeasonInput) -> tuple[tuple[str, ...], list[str]]:
        """Gives the unranked entries whose figures cannot be checked, and notes on why."""
        entries = given.entries
        judged = {each.name for each in entries} & self.scope[name]
        # A rival whose run was given up has no position on a final board, which lifts every row below it.
        if unrun := [
            each.name for each in entries if (given.final or each.name in judged) and _is_unrun(each)
        ]:
            says = f"The operator has not run the code of {listed(unrun)} for every round of season {name}."
            self.found.need("runs", None, says)
        hidden = [each.name for each in entries if each.flags.keys() & _UNREVEALED]
        ruled_out = [
            each.name
            for each in entries
            if Flag.RULED_OUT in each.flags
            and (each.provenance == "executed" or self.log.state.entry(name, each.name).continues)
        ]
        notes = []
        if hidden:
            notes.append(
                f"The board of season {name} lacks some decisions of {listed(hidden)}, so those figures are "
                "of chosen rounds and prove nothing. The entrant did not reveal them in time, or the "
                "operator did not take them."
            )
        if ruled_out:
            notes.append(
                f"A ruling disqualified {listed(ruled_out)} from season {name}, so its figures prove "
                "nothing: no code is run again, and no evidence from an earlier season is checked."
            )
        unproved = tuple(dict.fromkeys((*hidden, *ruled_out)))
        if judged <= set(unproved):
            self.found.need("reveals", None, " ".join(notes))
            return unproved, []
        return unproved, notes

    def _check_winners(self, signed: SignedBoard, shown: Board) -> None:
        rows = [row for row in shown.rows if row.entry in self.scope[signed.season]]
        winners = [row.entry for row in rows if row.eligible or row.discovery]
        if winners and self.yardstick.cash_rate is None:
            says = (
                f"Say what cash earned during season {signed.season}, as in 4%. Interest can pass for skill, "
                f"so {listed(winners)} must beat it."
            )
            self.found.need("cash-rate", "--cash-rate", says)
        # Other discoveries lower the threshold for one more, and those that nobody checks may be forged.
        if self.is_named and (marked := {row.entry for row in rows if row.discovery}):
            judged = {(season, name) for season, names in self.scope.items() for name in names}
            if helped := sorted(marked - discoveries(self.log, signed, judged)):
                says = (
                    f"The e-value of {listed(helped)} is a discovery only together with those of entries "
                    "that you did not judge. Verify the whole league, with no --season or --entry."
                )
                self.found.need("league", None, says)

    def _own_board(
        self, signed: SignedBoard, record: int, given: SeasonInput, prices: OwnPrices, notes: list[str]
    ) -> Board:
        from league.verifier.assurance.own_board import OwnBoard

        # A position depends on every row, so rivals' code is run again too.
        name, coded = signed.season, self._code(signed, given.entries)
        rules = self.log.state.season(name)[1]
        if coded and self.rerun and not rules.held_out and self._has_warmup(rules, given, prices):
            again = self.rerun(self.log, coded, *prices.for_code(rules.code.longest_warmup))
            given = replace(
                given, entries=[_decided_again(each, again.get(each.name)) for each in given.entries]
            )
            notes.append("Code can read the clock. To rule out that it used it, run it again on another day.")
        own = OwnBoard(
            self.log,
            signed,
            record,
            self.scope[name],
            prices,
            self.yardstick,
            name in self.differing,
            self.found,
            notes,
            self._excess,
        )
        return own.score(given)

    def _has_warmup(self, rules: Rules, given: SeasonInput, prices: OwnPrices) -> bool:
        """On a shorter history, code would decide differently, and an honest operator would be blamed."""
        assert given.history is not None
        bars = rules.code.longest_warmup
        # Vendors differ in their holidays, so to start as early as the operator's prices is enough.
        starts_later = prices.table.times[0] > given.history.times[0]
        if is_short := bars > WINDOW and prices.bounds[0] < bars and starts_later:
            says = (
                f"Code in season {rules.name} may see {bars:,} bars before round 1, and your prices have "
                f"{prices.bounds[0]:,}. Give them from {show_time(given.history.times[0])} on."
            )
            self.found.need("prices", "--prices", says)
        return not is_short

    def _code(self, signed: SignedBoard, judged: Sequence[EntryInput]) -> list[Entry]:
        """The judged entries whose decisions are the operator's word."""
        spared = {*_UNREVEALED, Flag.RUN_PENDING, Flag.RULED_OUT}
        names = (
            each.name for each in judged if each.provenance == "executed" and not each.flags.keys() & spared
        )
        then, _ = self.signings.boards[signed.season][max(self.signings.boards[signed.season])]
        return [then[Entry, signed.season, name.lower()] for name in names]

    def _check_timing(
        self, signed: SignedBoard, judged: Sequence[EntryInput], prices: OwnPrices | None
    ) -> tuple[int, int]:
        if (coded := self._code(signed, judged)) and not self.rerun:
            says = (
                f"The operator recorded what the code of {listed([each.name for each in coded])} decided, "
                "and knew the prices by then. Run it again on yours."
            )
            self.found.need("rerun", "--rerun", says)
        if self.deadlines is None:
            self.found.need("witness", "--policy", NO_WITNESS)
            return 0, signed.through_round
        rules, fixed = self.log.state.season(signed.season)[1], prices.fixed if prices else None
        return SeasonClock(
            self.log, rules, signed.through_round, judged, fixed, self.deadlines, self.evidence, self.found
        ).check()


def _decided_again(entry: EntryInput, again: EntryInput | None) -> EntryInput:
    if again is None:
        return entry
    withdrawn = {Flag.WITHDRAWN: entry.flags[Flag.WITHDRAWN]} if Flag.WITHDRAWN in entry.flags else {}
    return entry._replace(runs=again.runs, unknown=again.unknown, flags={**again.flags, **withdrawn})


def _is_unrun(entry: EntryInput) -> bool:
    return Flag.RUN_PENDING in entry.flags and Flag.RULED_OUT not in entry.flags
