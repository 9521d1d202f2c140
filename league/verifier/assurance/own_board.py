"""Scores a season again on the verifier's prices, and holds the signed board to the result.

First the season keeps its own rules, so that any difference is one of prices. Then her rules replace the
operator's, so that any further difference is one of rules.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from league.protocol.boards import SignedBoard
from league.protocol.delisting import with_moves
from league.protocol.values import listed
from league.reader.cautions import Rescorer, compare_rules
from league.reader.chains import as_signed, discoveries
from league.reader.replay import Snapshot
from league.reader.standings import standings
from league.reader.yardstick import (
    FIGURE_TOLERANCE,
    Variant,
    Yardstick,
    describe,
    figure,
    gain_over,
    is_flattered,
    merit,
    variants,
)
from league.verifier.assurance.answer import Contradiction, Findings
from league.verifier.assurance.own_bars import OTHER_FREQUENCY
from league.verifier.assurance.own_prices import OwnPrices
from league.views.board import Board
from scoring.scorers import Memo
from scoring.v1.board import FIGURE_LIMIT, Row
from scoring.v1.inputs import SeasonInput

_FEW_BARS = 40
"""On fewer, two vendors' last digits can move a Sharpe ratio by more than its tolerance."""

Excess = dict[tuple[str, str], tuple[int, int]]
"""By season and entry: how far its signed log e-value is above hers, by the season's rules and by her own."""


@dataclass
class OwnBoard:
    log: Snapshot
    signed: SignedBoard
    record: int
    """That signed it."""
    judged: Collection[str]
    prices: OwnPrices
    yardstick: Yardstick
    prices_differ: bool
    """Whether the price-by-price check has found a price that is not hers."""
    found: Findings
    notes: list[str]
    excess: Excess
    """Of the earlier seasons. This one's is added."""

    def score(self, given: SeasonInput) -> Board:
        """`given` is what the board was signed from, with any code's decisions made again."""
        signed_from, given = given, self._carrying(given, 0)
        rescorer = self._rescorer(self.prices.lay_out(given))
        before = len(self.found.missing), len(self.found.contradictions)
        self._compare(rescorer, given)
        fair = self._fair(rescorer.given, signed_from)
        cautions = compare_rules(self.log.state, self.signed.season, rescorer, fair, self.yardstick)
        self.found.cautions += cautions
        boards = [(rescorer.score(each.given), each.given.judging) for each in fair]
        self._note_excess(rescorer.score(rescorer.given), [rows for rows, _ in boards])
        is_flagged = any(caution.concerns(name) for caution in cautions for name in self.judged)
        if not is_flagged and before == (len(self.found.missing), len(self.found.contradictions)):
            self._check_together([rows for rows, _ in boards], self.yardstick.margin(rescorer.given))
        # Of two cash rates, she is shown the one that is worse for the leading row.
        leader = next(row.entry for row in self.signed.rows if row.entry in self.judged)
        rows, judging = min(boards, key=lambda each: merit(next(r for r in each[0] if r.entry == leader)))
        return standings(self.log, self.signed._replace(rows=rows), judging=judging)

    def _rescorer(self, given: SeasonInput) -> Rescorer:
        return Rescorer(given, self.signed.scorer, cache(lambda _: Memo()))

    def _fair(self, given: SeasonInput, signed_from: SeasonInput) -> list[Variant]:
        changed, more = given, []
        if (history := self.prices.longer_history) is not None:
            changed = replace(changed, history=history)
            more.append("it has fewer bars from before round 1 than you do, which `league correct` can add")
        entries = self._carrying(signed_from, 1).entries
        if [each.carried_log_e for each in entries] != [each.carried_log_e for each in given.entries]:
            changed = replace(changed, entries=entries)
            more.append("it carries on an e-value that is lower by your rules")
        return [
            Variant(each.given, (*each.differences, *more))
            for each in variants(changed, self.yardstick, self.signed.scorer)
        ]

    def _carrying(self, given: SeasonInput, by: int) -> SeasonInput:
        """With her e-values carried on in place of the signed ones, so that tolerances cannot add up."""
        entries = []
        for each in given.entries:
            earlier = self.log.state.entry(self.signed.season, each.name).continues
            less = self.excess[earlier][by] if earlier in self.excess else 0
            entries.append(
                each._replace(carried_log_e=max(each.carried_log_e - less, -FIGURE_LIMIT)) if less else each
            )
        return replace(given, entries=entries)

    def _note_excess(self, own: Sequence[Row], fair: Sequence[Sequence[Row]]) -> None:
        signed, same, *others = (
            {row.entry: row.figures["log_e_value"] or 0 for row in rows}
            for rows in (
                as_signed(self.log, self.signed.season, each) for each in (self.signed.rows, own, *fair)
            )
        )
        for name, log_e in signed.items():
            worst = min(each[name] for each in others)
            self.excess[self.signed.season, name] = max(log_e - same[name], 0), max(log_e - worst, 0)

    def _compare(self, rescorer: Rescorer, given: SeasonInput) -> None:
        rows, margin = rescorer.score(rescorer.given), self.yardstick.margin(rescorer.given)
        if self.prices.holes:
            self.found.need("prices", "--prices", self.prices.holes)
        for doubt in self.prices.last_prices.doubts:
            self.found.need("last-price", "--prices", doubt)
        if self.prices.last_prices.halted:
            self._weigh_halts(rescorer, margin)
        apart = self._apart(rows, margin)
        if self.prices.taken_on_trust and (apart or any(self._shifts(rows))):
            charged = self._rescorer(self.prices.lay_out(given, with_unchecked=True))
            if not self._apart(with_columns := charged.score(charged.given), margin):
                self._weigh_unchecked(with_columns, rows, margin)
                rows, apart = with_columns, []
        if apart:
            self._report(apart, margin)
        elif shift := next(self._shifts(rows), None):
            says = f"On your prices the returns of season {self.signed.season} agree, but {shift}."
            self.found.need("agreement", "--prices", says)

    def _check_together(self, boards: Sequence[Sequence[Row]], margin: float) -> None:
        """Prices, unchecked columns and rules may each stay within the tolerance, and exceed it together."""
        pairs = (pair for rows in boards for pair in self._pairs(self.signed.rows, rows))
        if flattered := next((pair for pair in pairs if is_flattered(*pair, margin)), None):
            signed, own = flattered
            says = (
                f"In season {self.signed.season}, small differences in prices and rules add up to more than "
                f"the tolerance. {signed.entry} is signed as {describe(signed)}. On your prices and by your "
                f"rules it is {describe(own)}."
            )
            self.found.need("agreement", "--prices", says)

    def _pairs(self, rows: Sequence[Row], others: Sequence[Row]) -> list[tuple[Row, Row]]:
        rows, others = (as_signed(self.log, self.signed.season, each) for each in (rows, others))
        by_name = {row.entry: row for row in others}
        return [(row, by_name[row.entry]) for row in rows if row.entry in self.judged]

    def _apart(self, rows: Sequence[Row], margin: float) -> list[tuple[Row, Row]]:
        pairs = self._pairs(self.signed.rows, rows)
        return [pair for pair in pairs if abs(gain_over(*pair)) > margin or _differ(*pair, "sharpe")]

    def _shifts(self, rows: Sequence[Row]) -> Iterator[str]:
        """What differs although the returns agree."""
        yield from self._other_standing(self.signed.rows, rows)
        for signed, own in self._pairs(self.signed.rows, rows):
            if _differ(signed, own, "log_e_value"):
                yield (
                    f"the log e-value of {own.entry} is {figure(own, 'log_e_value'):.2f}, not "
                    f"{figure(signed, 'log_e_value'):.2f}. It also rests on the 60 bars before round 1, so "
                    "include those"
                )

    def _other_standing(self, rows: Sequence[Row], others: Sequence[Row]) -> Iterator[str]:
        marks = [discoveries(self.log, self.signed._replace(rows=tuple(each))) for each in (rows, others)]
        for row, own in self._pairs(rows, others):
            if row.verdict != own.verdict:
                yield f"{own.entry} is {own.verdict}, not {row.verdict}"
            elif row.position != own.position:
                yield f"{own.entry} is in position {own.position}, not {row.position}"
            elif (row.entry in marks[0]) != (row.entry in marks[1]):
                yield f"the e-value of {own.entry} is {'a' if row.entry in marks[1] else 'no'} discovery"

    def _advantage(self, rows: Sequence[Row], plain: Sequence[Row], margin: float) -> str | None:
        """How `plain` is worse for a row than `rows`, or changes its standing."""
        for row, other in self._pairs(rows, plain):
            if is_flattered(row, other, margin, -math.inf):
                return f"{row.entry} is {describe(other)}, not {describe(row)}"
        return next(self._other_standing(rows, plain), None)

    def _weigh_halts(self, rescorer: Rescorer, margin: float) -> None:
        """An operator could state a last price when a rival holds the asset, and keep quiet when it does."""
        halted, given = self.prices.last_prices.halted, rescorer.given
        moved = self._rescorer(replace(given, rounds=with_moves(given.rounds, halted)))
        if effect := self._advantage(rescorer.score(given), moved.score(moved.given), margin):
            assets = self.log.state.season(self.signed.season)[1].assets
            says = (
                f"Season {self.signed.season} ends with no price for "
                f"{listed([assets[stop.place] for stop in halted])}, and no ruling says what a holder gets. "
                f"At your next price, {effect}. Only the operator can mend that, with `league rule DIR "
                "--retire-asset ASSET --last-price PRICE`."
            )
            self.found.need("last-price", None, says)

    def _weigh_unchecked(self, with_columns: Sequence[Row], without: Sequence[Row], margin: float) -> None:
        """What is only the operator's word counts where it costs a row, and moves nobody up."""
        what, season = " and ".join(self.prices.taken_on_trust), self.signed.season
        if effect := self._advantage(with_columns, without, margin):
            remedy = (
                "Give total-return prices, or prices with that column"
                if self.prices.unchecked
                else "Give what the retired asset paid, which may be 0, as its next price"
            )
            says = (
                f"The board of season {season} rests on the operator's {what}, which your prices lack. "
                f"Without it, {effect}. {remedy}."
            )
            self.found.need(self.prices.taken_on_trust[0].replace(" ", "-"), "--prices", says)
        else:
            self.notes.append(
                f"The signed figures are lower for the operator's {what}, which you could not check."
            )

    def _report(self, apart: list[tuple[Row, Row]], margin: float) -> None:
        signed, own = max(apart, key=lambda pair: abs(gain_over(*pair)))
        names, season = tuple(row.entry for row, _ in apart), self.log.state.season(self.signed.season)[0]
        says = (
            f"In season {season.name}, {signed.entry} is signed as {describe(signed)}. On your prices it is "
            f"{describe(own)}."
        )
        if others := [name for name in names if name != signed.entry]:
            says += f" The figures of {listed(others)} differ too."
        if doubt := self._doubt(signed, own, margin):
            self.found.need("agreement", "--prices", f"{says} {doubt}")
        else:
            if self.prices_differ:
                says += " Check first that yours are of the same assets, quoted and adjusted in the same way."
            self.found.contradictions.append(
                Contradiction("figures", season.name, names, (self.record,), says)
            )

    def _doubt(self, signed: Row, own: Row, margin: float) -> str | None:
        """Why a difference may be nobody's lie."""
        if abs(gain_over(signed, own)) <= margin:
            if max(signed.bars, own.bars) > OTHER_FREQUENCY * min(signed.bars, own.bars):
                return f"Yours have {own.bars:,} bars, where the operator released {signed.bars:,}."
            if signed.bars < _FEW_BARS:
                return "On so few bars, the last digits of a price can do that."
        if self.prices.holes and not self.prices_differ:
            return "That may come from the prices that you lack."
        if self.prices.is_coarse and not self.prices_differ:
            return "Yours are rounded too coarsely to tell. Give more digits."
        return None


def _differ(one: Row, other: Row, name: str) -> bool:
    first, second = figure(one, name), figure(other, name)
    return math.isnan(first) != math.isnan(second) or abs(first - second) > FIGURE_TOLERANCE
