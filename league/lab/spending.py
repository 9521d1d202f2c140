"""Spending limits. Money is shared out before any call, so the order of parallel calls changes nothing."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from fractions import Fraction
from weakref import WeakKeyDictionary

from league.runner.asks import ASKER, Asker


@dataclass
class Account:
    """In US dollars."""

    limit: Fraction | None
    spent: Fraction = Fraction(0)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def left(self) -> Fraction:
        return max((self.limit or 0) - self.spent, Fraction(0))

    def covers(self, cost: Fraction) -> float:
        """How many times over."""
        return math.inf if self.limit is None or not cost else self.left // cost


class Budget:
    """An entry's limit is split equally among its runs, and a run's among its windows by their rounds."""

    def __init__(self, per_run: Fraction | None = None, per_entry: Fraction | None = None) -> None:
        self._per_run, self._per_entry = per_run, per_entry
        self._accounts: WeakKeyDictionary[Asker, Account] = WeakKeyDictionary()
        self._direct = Account(self._limit(Fraction(1), 1))
        """Calls from outside any run count as one run."""

    @contextmanager
    def account(self) -> Iterator[Account]:
        """That of whoever is asking. No other call can spend from it meanwhile."""
        account = self._direct
        if asker := ASKER.get():
            account = self._accounts.setdefault(asker, Account(self._limit(asker.share, asker.runs)))
        with nullcontext() if account.limit is None else account.lock:
            yield account

    def _limit(self, share: Fraction, runs: int) -> Fraction | None:
        limits = (self._per_run, self._per_entry and self._per_entry / runs)
        return min((each * share for each in limits if each is not None), default=None)
