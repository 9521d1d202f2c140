"""The one simulator: orders and prices in, returns out.

`Books` moves many portfolios at once, as arrays of assets by books, and no book's numbers depend on
another's. `Book` is one of them, for a caller who goes bar by bar:

    book = Book(terms, assets)
    book.order(decision)
    for move in moves(bars, terms, assets):
        book.step(move)
        book.weights, book.equity
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from scoring.v1.exact import Bools, Floats, total
from scoring.v1.inputs import WEIGHT_SCALE, Decision, NoDecision, Terms
from scoring.v1.prices import BPS, MAX_RETURN, Move, Quote, moves

__all__ = ["Book", "Books", "Step", "decode", "moves"]

_MAX_WEIGHT = 1e9
"""Weights drift without bound as equity nears zero."""


class Step(NamedTuple):
    """What one bar did to each book. Costs and turnover are shares of equity."""

    returns: Floats
    """After costs, in excess of cash."""
    trading_cost: Floats
    holding_cost: Floats
    turnover: Floats
    held: Floats
    """Assets by books: the weights over the bar, as they were known before it."""


def decode(rows: Sequence[bytes], length: int) -> Floats:
    """Rows of scaled big-endian integers as columns of `length` numbers, filled out with zeros."""
    size = 8 * length
    packed = b"".join([row if len(row) == size else row[:size].ljust(size, b"\0") for row in rows])
    whole = np.frombuffer(packed, dtype=">i8").reshape(len(rows), length)
    return np.ascontiguousarray(whole.T, dtype=np.float64) / WEIGHT_SCALE


@dataclass
class Books:
    weights: Floats
    """Each position's value over equity, at the last close."""
    target: Floats
    decided: Floats
    """The last decision, which a missed round may repeat."""
    waiting: Bools
    """Orders that have not met a price yet."""
    restoring: Bools
    """Books that go back to their target every bar."""
    ruined: Bools

    @classmethod
    def flat(cls, assets: int, books: int) -> Self:
        weights, target, decided = np.zeros((3, assets, books))
        restoring, ruined = np.zeros((2, books), dtype=bool)
        return cls(weights, target, decided, np.zeros((assets, books), dtype=bool), restoring, ruined)

    def order(self, decisions: Sequence[Decision | NoDecision], terms: Terms) -> None:
        """Place one round's decisions. They trade in the steps that follow."""
        rows = [b"" if isinstance(made, NoDecision) else made.weights for made in decisions]
        missed = np.array([made is NoDecision.MISSED for made in decisions], dtype=bool)
        self.aim(decode(rows, len(self.weights)), missed, terms)

    def aim(self, weights: Floats, missed: Bools, terms: Terms) -> None:
        if terms.missed != "flat":
            weights = np.where(missed, self.decided, weights)
        acts = ~self.ruined & ~(missed & (terms.missed == "drift"))
        self.decided = weights
        self.target = np.where(acts, weights, self.target)
        self.waiting = self.waiting | acts
        self.restoring = acts & (terms.holding == "rebalance")

    def step(self, move: Move, terms: Terms, liquidate: bool = False) -> Step:
        """Fill what can be filled, earn one bar and, if asked, close every position at its close."""
        cash = terms.cash_rate / terms.periods_per_year
        if move.retired.any():
            self.weights = np.where(move.retired, 0.0, self.weights)
        before = self.weights
        night = np.zeros(len(self.ruined))
        if move.overnight is not None:
            night = total(before * move.overnight)
            self._drift(move.overnight, 1 + night)

        self.waiting = self.waiting | self.restoring
        fills = self.waiting & (move.fill.tradable & ~move.retired)
        turnover, trading = self._trade(fills, move.fill, terms)
        held = self.weights if move.overnight is None else np.where(fills, self.weights, before)
        holding = self._holding_cost(terms)
        day = total(self.weights * (move.session - cash)) - trading - holding
        self._drift(move.session, 1 + cash + day)

        stake = np.maximum(1 + night, 0.0)
        returns = night * (1 + cash) + stake * day
        turnover, trading, holding = stake * turnover, stake * trading, stake * holding
        equity = stake * (1 + cash + day)
        if liquidate:
            self.stand_down(np.ones_like(self.ruined))
            sold, paid = self._trade(self.waiting & move.close.tradable, move.close, terms)
            turnover, trading = turnover + equity * sold, trading + equity * paid
            returns = returns - equity * paid
            self._drift(0.0, 1 - paid)

        lost = (equity <= 0) | (returns <= -1)
        if lost.any():
            self.ruined = self.ruined | lost
            self.weights = np.where(lost, 0.0, self.weights)
            self.stand_down(lost)
        return Step(np.where(lost, -1.0, np.minimum(returns, MAX_RETURN)), trading, holding, turnover, held)

    def _trade(self, fills: Bools, quote: Quote, terms: Terms) -> tuple[Floats, Floats]:
        if not fills.any():
            return np.zeros(len(self.ruined)), np.zeros(len(self.ruined))
        weights = np.where(fills, self.target, self.weights)
        size = np.abs(weights - self.weights)
        self.weights, self.waiting = weights, self.waiting & ~fills
        rate = quote.charge + terms.impact_bps * BPS * np.sqrt(size) if terms.impact_bps else quote.charge
        return total(size), total(size * rate)

    def _holding_cost(self, terms: Terms) -> Floats:
        if not (terms.borrow_bps or terms.financing_bps):
            return np.zeros(len(self.ruined))
        short = total(np.maximum(-self.weights, 0.0))
        borrowed = np.maximum(total(self.weights) - 1, 0.0)
        return (terms.borrow_bps * short + terms.financing_bps * borrowed) * BPS / terms.periods_per_year

    def _drift(self, returns: Floats | float, equity: Floats) -> None:
        grown = self.weights * (1 + returns) / np.where(equity > 0, equity, np.inf)
        self.weights = np.minimum(np.maximum(grown, -_MAX_WEIGHT), _MAX_WEIGHT)

    def stand_down(self, books: Bools) -> None:
        """Order these books out of every position."""
        self.target = np.where(books, 0.0, self.target)
        self.waiting = self.waiting | books
        self.restoring = self.restoring & ~books


class Book:
    """One portfolio, which starts in cash with an equity of 1."""

    def __init__(self, terms: Terms, assets: int) -> None:
        self._terms, self._books = terms, Books.flat(assets, 1)
        self.equity = 1.0
        """Interest on cash included. It is 0 after ruin."""

    @property
    def weights(self) -> Floats:
        """Each position's value over equity, at the last close. The rest is cash."""
        return self._books.weights[:, 0].copy()

    def order(self, decision: Decision | NoDecision) -> None:
        """Place a round's decision, before the round's first step."""
        self._books.order([decision], self._terms)

    def step(self, move: Move, liquidate: bool = False) -> float:
        """Play one bar, and give its return as a board counts it."""
        earned = float(self._books.step(move, self._terms, liquidate).returns[0])
        growth = 1 + earned + self._terms.cash_rate / self._terms.periods_per_year
        self.equity = 0.0 if self._books.ruined[0] else self.equity * growth
        return earned
