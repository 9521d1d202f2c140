"""The return on cash, which a season takes from every return before it judges them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from league.config.season import DOUBTFUL_RATE
from league.config.toml import number
from league.errors import BadInput
from league.protocol.values import counted
from league.research.supplied import Supplied
from scoring.v1.exact import Floats
from scoring.v1.inputs import Judging


def read_rate(given: object) -> float | None:
    if given is None:
        return None
    if hasattr(given, "__len__") and not isinstance(given, str):
        raise BadInput(
            "--cash-rate takes one yearly rate. Take a rate that varies from the returns yourself."
        )
    text = str(given).strip()
    try:
        rate = float(number(text))
    except BadInput:
        rate = np.nan
    if abs(rate) > DOUBTFUL_RATE and not text.endswith("%"):
        other = f", or {100 * rate:g}% if that is meant" if -0.5 <= rate <= 1 else ""
        raise BadInput(
            f"--cash-rate is {rate:g}, which as a fraction is {100 * rate:g}% a year. Write {rate:g}%{other}."
        )
    if not -0.5 <= rate <= 1:
        raise BadInput(
            f'--cash-rate is "{text[:40]}". Give a yearly rate from -50% to 100%, as in 0.04 or 4%.'
        )
    return rate


class Cash(NamedTuple):
    rate: float | None
    """A year, if it was given."""
    periods_per_year: float

    @property
    def per_bar(self) -> float:
        return (self.rate or 0.0) / self.periods_per_year

    def taken_from(self, supplied: Supplied, judging: Judging) -> tuple[Supplied, list[str]]:
        """The tracks in excess of cash, and notes that say so."""
        if not self.rate:
            return supplied, []
        if supplied.trades:
            raise BadInput(
                "A list of trades does not say how much cash was held, or when. Give the account's returns by"
                " bar, or leave out --cash-rate."
            )
        table = supplied.table
        notes = [
            f"Cash earns {100 * self.rate:g}% a year, or {100 * self.per_bar:.3g}% a bar. As in a season,"
            " every return and figure is in excess of it, the total return and the benchmark too."
        ]
        # The sample gate counts the bars that are not 0. Taking cash away must not get a track past it.
        needed = sum(float(rule.settings["min_exposed"]) for rule in judging.gates if rule.name == "sample")
        is_flat = table.values == 0
        is_rare = np.count_nonzero(np.nan_to_num(table.values), axis=0) < needed
        if losing := int((is_flat & ~is_rare).sum()):
            notes.append(
                f"A return of exactly 0, as on {counted(losing, 'bar')}, counts as a loss against cash. If"
                " idle money earned interest, add that to the returns."
            )
        if (is_flat & is_rare).any():
            notes.append("In a track that holds a position too rarely to be judged, a return of 0 stays 0.")

        def excess(returns: Floats, rare: object) -> Floats:
            return np.where((returns == 0) & np.asarray(rare), 0.0, returns - self.per_bar)

        rare = dict(zip(table.names, is_rare, strict=True))
        runs = supplied.runs and {
            name: replace(run, windows=[excess(window, rare[name]) for window in run.windows])
            for name, run in supplied.runs.items()
            if name in rare
        }
        return replace(supplied, table=replace(table, values=excess(table.values, is_rare)), runs=runs), notes
