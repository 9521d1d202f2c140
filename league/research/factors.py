"""A table of factors such as Ken French's: how it is read, and what the tracks' fit to it says."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from league.errors import BadInput
from league.protocol.values import counted, listed
from league.research.alignment import align
from league.research.cash import Cash
from league.research.rivals import Units, labels, read_beside, reading_for, require_source
from league.research.supplied import Supplied
from league.tables.grid import quote
from league.tables.types import Reading, ReturnsTable
from league.tables.words import find
from scoring.diagnostics.factors import SPARE_BARS, fit_factors
from scoring.v1.exact import Floats

_RISK_FREE = ("rf", "riskfree", "riskfreerate")
_FRENCH_MARKET = ("mktrf",)
_LEAST_MARKET_MOVE = 0.001
"""The market moves by more in a typical day. Read as percents, fractions would move by less in a quarter."""
_HIGHEST_RATE = 0.25
_FEW_BARS = 60
_WHAT = "factor table"


@dataclass(frozen=True)
class Factors:
    names: tuple[str, ...]
    values: Floats
    """The judged bars by the table's columns. NaN where it does not cover a bar."""
    lack: str
    notes: tuple[str, ...]

    def fit(self, table: ReturnsTable, cash: Cash) -> tuple[dict[str, Any], list[str]]:
        """`Scored.factors` for returns from which no cash was taken yet, and notes on it."""
        riskless = find(self.names, _RISK_FREE)
        kept = [column for column in range(len(self.names)) if column not in riskless]
        if not (names := [self.names[column] for column in kept]):
            raise BadInput(f"The {_WHAT} has only the return on cash. Give it a column for each factor.")
        taken, label, said = self._cash(riskless, cash)
        entries = fit_factors(
            table.names, table.values - taken, names, self.values[:, kept], cash.periods_per_year
        )
        bars = [entry["bars"] for entry in entries.values()]
        needed = f"a fit to {counted(len(names), 'factor')} needs {len(names) + SPARE_BARS:,}"
        if max(bars) < len(names) + SPARE_BARS:
            raise BadInput(
                f"The returns and the factors share {counted(max(bars), 'bar')}, and {needed}."
                f" {self.lack or 'Give more bars, or fewer factors.'}"
            )
        notes = [*self.notes, said]
        if self.lack:
            notes.append(f"{self.lack} Only the factor fit leaves those bars out.")
        if short := [quote(name) for name, entry in entries.items() if entry["alpha"] is None]:
            notes.append(f"There are too few bars of {listed(short)}: {needed}.")
        if any(entry["alpha"] is not None and entry["bars"] < _FEW_BARS for entry in entries.values()):
            notes.append(f"On fewer than {_FEW_BARS} bars, a Newey-West t tends to be too large.")
        return {"names": names, "risk_free": label, "entries": entries}, notes

    def _cash(self, riskless: list[int], cash: Cash) -> tuple[Floats | float, str | None, str]:
        """What to take from the returns, the column that it is from, and a sentence on it."""
        if not riskless:
            less = "less the cash rate" if cash.rate else "as they are"
            said = f"The {_WHAT} has no RF column, so the returns are fitted {less}. Each factor must be a"
            return cash.per_bar, None, f"{said} long-short return, or in excess of cash."
        label, rates = self.names[riskless[0]], self.values[:, riskless[:1]]
        opening = f"{quote(label)} is the return on cash, and no factor."
        if cash.rate == 0:
            return 0.0, None, f"{opening} With a cash rate of 0 it is not used."
        known = rates[~np.isnan(rates)]
        yearly = known.mean() * cash.periods_per_year if len(known) else 0.0
        if abs(yearly) > _HIGHEST_RATE:
            raise BadInput(
                f"{quote(label)} in the {_WHAT} comes to {yearly:,.0%} a year. Give each bar's own return on"
                " cash, not a yearly rate, and see --factor-units."
            )
        said = f"{opening} It averages {yearly:.1%} a year, and is taken from the returns for the factor fit"
        if cash.rate:
            return rates, label, f"{said}, in place of the cash rate."
        return rates, label, f"{said} alone. If they are already in excess of cash, give --cash-rate 0."


def read_factors(source: object, units: Units | None, supplied: Supplied, reading: Reading) -> Factors | None:
    """The units of the judged tracks say nothing of the factors'."""
    require_source(reading, "factor", source, "--factors")
    if source is None:
        return None
    if supplied.trades:
        raise BadInput(
            "Factors are fitted bar by bar. Give the account's returns by bar, in place of trades."
        )
    its = reading_for(replace(reading, units=None), "factor", units)
    if its.column:
        every = labels(source, its, "factors")
        its = replace(its, column=[*its.column, *(every[column] for column in find(every, _RISK_FREE))])
    table = _read(source, its)
    values, lack, notes = align(supplied.table, reading, table, its, _WHAT)
    return Factors(table.names, values, lack, (*table.notes, *notes))


def _read(source: object, reading: Reading) -> ReturnsTable:
    """A market whose moves are far too large for fractions shows that a table is in percent."""
    if reading.units is None:
        table = read_beside(source, replace(reading, units="percent"), "factors", "factor")
        market = find(table.names, _FRENCH_MARKET)
        if market and np.nanmedian(np.abs(table.values[:, market[0]])) > _LEAST_MARKET_MOVE:
            note = f"The factors are in percent, by the size of {quote(table.names[market[0]])}."
            return replace(table, notes=(*table.notes, note))
    return read_beside(source, reading, "factors", "factor")
