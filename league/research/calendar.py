"""How many bars make a year in a table of returns, whose tracks must have bars of one length."""

import numpy as np

from league.config.times import DAY
from league.errors import BadInput
from league.tables.bar_rate import TELLING, TRADING_DAYS, Times, bars_a_year, step
from league.tables.grid import quote
from league.tables.types import ReturnsTable


def require_alike(first: str, times: Times, second: str, others: Times) -> None:
    """Refuses bars of clearly different lengths, such as days and weeks."""
    if min(len(times), len(others)) < TELLING:
        return
    one, other = step(times), step(others)
    if max(one, other) >= 1.5 * min(one, other):
        raise BadInput(
            f"{first} has a bar every {_duration(one)}, but {second} every {_duration(other)}."
            " Compound the shorter bars into the longer ones."
        )


def periods_per_year(table: ReturnsTable) -> tuple[float, str]:
    """The bars in a year, and a sentence on where that number came from."""
    change = "Change that with --periods-per-year."
    if table.times is None or len(table.times) < 2:
        return TRADING_DAYS, f"With no dates to go by, a year is taken to be {TRADING_DAYS} bars. {change}"
    present = ~np.isnan(table.values)
    fullest = int(present.sum(axis=0).argmax())
    times = table.times[present[:, fullest]]
    for track in np.flatnonzero(~present.all(axis=0)):
        require_alike(
            quote(table.names[track]), table.times[present[:, track]], quote(table.names[fullest]), times
        )
    count, kind = bars_a_year(times if len(times) > 1 else table.times)
    return count, f"The dates show {kind} bars, so a year is {count:,g} of them. {change}"


def _duration(seconds: float) -> str:
    for size, unit in ((DAY, "day"), (3600, "hour"), (60, "minute"), (1, "second")):
        if seconds >= size:
            return unit if seconds == size else f"{seconds / size:.3g} {unit}s"
    return "instant"
