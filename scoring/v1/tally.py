"""All the running sums behind a row's figures. Adding bars in one call or in many gives the same bits."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scoring.v1.evalue import STAKES, log_gains
from scoring.v1.exact import LOG_ZERO, Bools, Floats, exp, log, ratio, running, total
from scoring.v1.moments import Sums
from scoring.v1.prices import MAX_RETURN


@dataclass(frozen=True)
class Curve:
    """Equity in logarithms, so that it cannot overflow. It starts at 0, which is its first peak."""

    level: Floats
    peak: Floats
    deepest: Floats
    squares: Floats

    @classmethod
    def empty(cls, tracks: int) -> Self:
        return cls(*np.zeros((4, tracks)))

    def add(self, returns: Floats) -> "Curve":
        if not len(returns):
            return self
        logs = log(1 + returns)
        levels = running(logs, self.level)
        peaks = np.maximum(np.maximum.accumulate(levels), self.peak)
        deepest = np.minimum((levels - peaks).min(axis=0), self.deepest)
        return Curve(levels[-1].copy(), peaks[-1].copy(), deepest, total(logs * logs, self.squares))

    @property
    def ruined(self) -> Bools:
        return self.deepest < LOG_ZERO / 2

    @property
    def total_return(self) -> Floats:
        return exp(self.level) - 1

    @property
    def max_drawdown(self) -> Floats:
        return 1 - exp(self.deepest)

    @property
    def fall(self) -> Floats:
        """The drawdown, or infinity after ruin."""
        return np.where(self.ruined, np.inf, self.max_drawdown)

    def m6_ir(self, bars: Floats) -> Floats:
        """The sum of the log returns over their sample deviation."""
        spread = self.squares - ratio(self.level * self.level, bars)
        defined = (spread > 1e-12 * self.squares) & ~self.ruined
        return ratio(self.level, np.sqrt(ratio(np.where(defined, spread, 0.0), bars - 1)), np.nan)


@dataclass(frozen=True)
class Tally:
    sums: Sums
    curve: Curve
    best: Floats
    worst: Floats
    """The highest and the lowest return, or 0 if there is no gain or no loss."""
    exposed: Floats
    counted: Floats
    """Bars with enough history for a risk estimate."""
    active: Floats
    """Those of them with risk."""
    u_sum: Floats
    u_squares: Floats
    log_wealth: Floats
    """Bettors by tracks."""

    @classmethod
    def empty(cls, tracks: int) -> Self:
        best, worst, exposed, counted, active, u_sum, u_squares = np.zeros((7, tracks))
        sums, curve, wealth = Sums.empty(tracks), Curve.empty(tracks), np.zeros((len(STAKES), tracks))
        return cls(sums, curve, best, worst, exposed, counted, active, u_sum, u_squares, wealth)

    def add(
        self, returns: Floats, exposed: Bools, u: Floats, risk: Floats, counted: int, periods_per_year: float
    ) -> "Tally":
        """With more bars. Each array is bars by tracks."""
        return Tally(
            self.sums.add(returns),
            self.curve.add(returns),
            np.maximum(self.best, returns.max(axis=0, initial=0.0)),
            np.minimum(self.worst, returns.min(axis=0, initial=0.0)),
            self.exposed + np.count_nonzero(exposed, axis=0),
            self.counted + counted,
            self.active + np.count_nonzero(risk, axis=0),
            total(u, self.u_sum),
            total(u * u, self.u_squares),
            total(log_gains(u, periods_per_year), self.log_wealth),
        )

    @property
    def capped(self) -> Bools:
        """Whether a return was too large to be taken as it is."""
        return self.best >= MAX_RETURN

    @property
    def sizing_z(self) -> Floats:
        scale = np.maximum(np.sqrt(ratio(self.u_squares, self.active)), 1.0)
        return ratio(self.u_sum, np.sqrt(self.counted) * scale, np.nan)
