"""A second simulator, written for clarity: cash and shares, one asset and one bar at a time."""

import math

from scoring.v1.inputs import NoDecision


class Account:
    def __init__(self, terms, assets):
        self.terms, self.cash, self.shares = terms, 1.0, [0.0] * assets
        self.orders, self.decided, self.restore = {}, [0.0] * assets, False

    def equity(self, prices):
        return self.cash + sum(held * price for held, price in zip(self.shares, prices, strict=True) if held)

    def decide(self, weights):
        if weights is NoDecision.MISSED and self.terms.missed == "drift":
            self.restore = False
            return
        if weights is NoDecision.MISSED and self.terms.missed == "repeat":
            weights = self.decided
        self.decided = [0.0] * len(self.shares) if isinstance(weights, NoDecision) else weights
        self.orders, self.restore = dict(enumerate(self.decided)), self.terms.holding == "rebalance"

    def trade(self, prices, real, spreads):
        """Gives the cost, which the caller takes from cash."""
        equity, cost = self.equity(prices), 0.0
        for asset, weight in list(self.orders.items()):
            if math.isnan(prices[asset]) or not (real[asset] or self.terms.gaps == "carry"):
                continue
            shares = weight * equity / prices[asset]
            paid = (shares - self.shares[asset]) * prices[asset]
            spread = self.terms.spread_bps if math.isnan(spreads[asset]) else spreads[asset]
            impact = self.terms.impact_bps * math.sqrt(abs(paid) / equity)
            cost += abs(paid) * (self.terms.fee_bps + spread / 2 + impact) / 1e4
            self.shares[asset], self.cash = shares, self.cash - paid
            del self.orders[asset]
        return cost

    def accrue(self, prices, cost):
        terms = self.terms
        short = sum(-held * price for held, price in zip(self.shares, prices, strict=True) if held < 0)
        charges = (terms.borrow_bps * short + terms.financing_bps * max(-self.cash, 0)) / 1e4
        self.cash += (self.cash * terms.cash_rate - charges) / terms.periods_per_year - cost


def filled(prices, earlier):
    return [old if math.isnan(new) else new for new, old in zip(prices, earlier, strict=True)]


def known(prices):
    return [not math.isnan(price) for price in prices]


def simulate(close, opens, spreads, edges, plan, terms):
    """Each bar's excess return. The tables are lists of rows."""
    account, marks, returns = Account(terms, len(close[0])), close[0], []
    for row in close[: edges[0] + 1]:
        marks = filled(row, marks)
    for number, weights in enumerate(plan, 1):
        account.decide(weights)
        for row in range(edges[number - 1] + 1, edges[number] + 1):
            before = account.equity(marks)
            if account.restore:
                account.orders = dict(enumerate(account.decided))
            if terms.fill == "open":
                marks = filled(opens[row], marks)
                account.accrue(marks, account.trade(marks, known(opens[row]), spreads[row]))
            else:
                account.accrue(marks, account.trade(marks, known(close[row - 1]), spreads[row - 1]))
            marks = filled(close[row], marks)
            if row == edges[number] and number in terms.liquidate_after:
                account.orders, account.restore = dict.fromkeys(range(len(marks)), 0.0), False
                cost = account.trade(marks, known(close[row]), spreads[row])
                account.cash -= cost
            returns.append(account.equity(marks) / before - 1 - terms.cash_rate / terms.periods_per_year)
    return returns
