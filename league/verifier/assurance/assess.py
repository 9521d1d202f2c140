"""Decides which seasons and rows are judged, and puts each to the verifier's own evidence."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from league.errors import BadInput
from league.protocol import events
from league.protocol.boards import SignedBoard
from league.protocol.projection import season_input
from league.protocol.state import Changes, Entry, Season, State, put
from league.protocol.values import counted, listed, show_time
from league.reader.cautions import history_cautions, rule_cautions
from league.reader.chains import latest_board, predecessors
from league.reader.replay import Snapshot
from league.reader.selection import find_entry
from league.reader.standings import standings
from league.reader.terms import rules_sentence
from league.reader.yardstick import Yardstick
from league.tables.types import PriceTable
from league.verifier.assurance.answer import Comparison, Findings
from league.verifier.assurance.clock import CLOCK_SLACK, NO_CLOSE, NO_WITNESS, SeasonClock, clock_ahead
from league.verifier.assurance.inputs import Closes
from league.verifier.timing.deadlines import Deadlines
from league.verifier.timing.evidence import AnchorTimes
from league.views.board import Board
from league.views.caution import Caution
from ledger.records import Record
from scoring.v1.inputs import Bars, EntryInput, Flag, SeasonInput

if TYPE_CHECKING:
    from league.verifier.assurance.own_prices import OwnPrices

Scope = dict[str, set[str]]
"""By season, the entries that are judged."""

Rerun = Callable[[Snapshot, Sequence[Entry], Sequence[Bars], Sequence[int]], Mapping[str, EntryInput]]

_NO_PRICES = (
    "The prices are the operator's word. Give your own, adjusted for dividends and splits, from 60 bars "
    "before "
    "round 1 to today."
)


@dataclass
class Signings:
    """Notes each season's entries as they stood when its latest board was signed, and every ruling."""

    values: dict[str, Changes] = field(default_factory=dict)
    times: dict[str, int] = field(default_factory=dict)
    rulings: list[Record] = field(default_factory=list)

    def observe(self, record: Record, state: State) -> None:
        if record.statement.kind == events.BoardPublished.kind:
            name = record.statement.body["season"]
            seasons = (state.season(each)[0] for each in state.league.seasons)
            self.values[name], self.times[name] = put(*seasons, *state.entries(name)), record.time
        elif record.statement.kind == events.Ruling.kind:
            self.rulings.append(record)

    def input_of(self, log: Snapshot, signed: SignedBoard) -> SeasonInput:
        """A reveal or a run that came later is on no board yet, and must not count against this one."""
        then = self.values[signed.season]
        state = State(lambda key: then[key] if key in then else log.state.get(*key))
        return replace(
            season_input(state, signed.season, self.times[signed.season], log.archive), final=signed.final
        )


def scope_of(state: State, season: str | None, entry: str | None) -> Scope:
    """What was asked for comes last. Before it are the entries whose e-values it carries on."""
    if entry is not None:
        asked = [find_entry(state, season, entry)]
        names = [asked[0].season]
    else:
        names = list(state.league.seasons) if season is None else [state.season(season)[0].name]
        asked = [each for name in names for each in state.entries(name)]
    scope: Scope = {}
    for each in (earlier for one in asked for earlier in predecessors(state, one)):
        scope.setdefault(each.season, set()).add(each.name)
    scope = {name: scope[name] for name in state.league.seasons if name in scope and name not in names}
    return scope | {name: {each.name for each in asked if each.season == name} for name in names}


@dataclass
class Assessment:
    log: Snapshot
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
            signed = latest_board(self.log, season)
            if signed and signed.through_round and any(row.entry in self.scope[name] for row in signed.rows):
                found.comparisons.append(self._compare(season, signed))
        found.cautions = [each for each in dict.fromkeys(found.cautions) if self._stands(each)]
        self._need_for_cautions()
        # A league is not held up by a season that has yet to start. One that is asked for by name is.
        scored = [each.signed.season for each in found.comparisons]
        if not scored or (self.is_named and [*self.scope][-1] not in scored):
            found.need(
                "board", None, "No signed board scores a round of it yet, so there is nothing to confirm."
            )
        return found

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
            return caution.records[0] not in self.accepted
        return not caution.entries or any(map(caution.concerns, self.scope[caution.season or ""]))

    def _need_for_cautions(self) -> None:
        if rulings := [str(each.records[0]) for each in self.found.cautions if each.code == "ruling"]:
            says = (
                f"Read each ruling, and give its record if you find it fair: {listed(rulings, len(rulings))}."
            )
            self.found.need("accept", "--accept", says)

    def _compare(self, season: Season, signed: SignedBoard) -> Comparison:
        rules, given = self.log.state.season(season.name)[1], self.signings.input_of(self.log, signed)
        judged = [entry for entry in given.entries if entry.name in self.scope[season.name]]
        shown, notes = standings(self.log, signed), self._check_rows(season.name, judged)
        self._check_cash(shown, judged)
        own, prices = None, None
        if season.name in self.tables:
            from league.verifier.assurance.own_prices import own_prices  # The table readers are slow to load.

            prices = own_prices(self.tables[season.name], self.closes, season, rules, given)
            notes += prices.notes
            own = self._own_board(signed, given, judged, prices, notes)
        else:
            self.found.cautions += rule_cautions(self.log, signed, self.yardstick)
            self._need_prices(season.name)
        witnessed, rounds = self._check_timing(signed, judged, prices)
        until = rules.rounds[signed.through_round - 1].end
        later = sum(until < each.end <= self.now for each in rules.rounds)
        if later and not (rules.held_out or signed.rehearsal or signed.no_awards == "cancelled"):
            notes.append(
                f"No board scores {counted(later, 'later round')} yet, although the prices are known."
            )
        names, margin = tuple(entry.name for entry in judged), self.yardstick.margin(given)
        return Comparison(
            shown,
            own,
            names,
            rules_sentence(rules),
            show_time(until),
            rounds,
            witnessed,
            margin,
            tuple(notes),
        )

    def _need_prices(self, name: str) -> None:
        self.found.need(
            "prices", "--prices", f"Yours have no asset of {name}." if self.tables else _NO_PRICES
        )
        if not self.tables and not (self.closes.usual or self.closes.named):
            self.found.need("close", "--close", NO_CLOSE.format(whose="your daily prices"))

    def _check_rows(self, name: str, judged: Sequence[EntryInput]) -> list[str]:
        """Gives notes on the rows whose figures are not of all their rounds."""
        if unrun := [each.name for each in judged if Flag.RUN_PENDING in each.flags]:
            self.found.need(
                "runs",
                None,
                f"The operator has not run the code of {listed(unrun)} for every round of {name}.",
            )
        hidden = [
            each.name for each in judged if each.flags.keys() & {Flag.REVEAL_OWED, Flag.REVEAL_WITHHELD}
        ]
        if not hidden:
            return []
        says = (
            f"The board of season {name} lacks some decisions of {listed(hidden)}, so those figures are of "
            "chosen "
            "rounds "
            "and prove nothing. Either the entrant did not reveal them, or the operator did not take them."
        )
        if len(hidden) == len(judged):
            self.found.need("reveals", None, says)
            return []
        return [says]

    def _check_cash(self, shown: Board, judged: Sequence[EntryInput]) -> None:
        names = {entry.name for entry in judged}
        winners = [row.entry for row in shown.rows if row.entry in names and (row.eligible or row.discovery)]
        if winners and self.yardstick.cash_rate is None:
            says = (
                f"Say what cash earned during season {shown.season}, as in 4%. Interest can pass for skill, "
                "so "
                f"{listed(winners)} must beat it."
            )
            self.found.need("cash-rate", "--cash-rate", says)

    def _own_board(
        self,
        signed: SignedBoard,
        given: SeasonInput,
        judged: Sequence[EntryInput],
        prices: OwnPrices,
        notes: list[str],
    ) -> Board:
        from league.verifier.assurance.own_board import OwnBoard

        names = {entry.name for entry in judged}
        coded = self._code(signed, judged)
        rules = self.log.state.season(signed.season)[1]
        if coded and self.rerun and not rules.held_out:
            again = self.rerun(self.log, coded, *prices.for_code(rules.code.warmup))
            given = replace(
                given, entries=[_decided_again(each, again.get(each.name)) for each in given.entries]
            )
        differ = signed.season in self.differing
        return OwnBoard(self.log, signed, names, prices, self.yardstick, differ, self.found, notes).score(
            given
        )

    def _code(self, signed: SignedBoard, judged: Sequence[EntryInput]) -> list[Entry]:
        """The judged entries whose decisions are the operator's word."""
        spared = {Flag.REVEAL_OWED, Flag.REVEAL_WITHHELD, Flag.RUN_PENDING, Flag.RULED_OUT}
        names = (
            each.name for each in judged if each.provenance == "executed" and not each.flags.keys() & spared
        )
        return [self.signings.values[signed.season][Entry, signed.season, name.lower()] for name in names]

    def _check_timing(
        self, signed: SignedBoard, judged: Sequence[EntryInput], prices: OwnPrices | None
    ) -> tuple[int, int]:
        if (coded := self._code(signed, judged)) and not self.rerun:
            says = (
                f"The operator recorded what the code of {listed([each.name for each in coded])} decided, "
                "and knew the "
                "prices by then. Run it again on yours."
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
