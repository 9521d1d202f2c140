"""What looks wrong in tracks of returns that were read rightly."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from league.config.times import DAY
from league.tables.bar_rate import step, weekdays
from league.tables.columns import Floats
from league.tables.grid import quote
from league.tables.types import ReturnsTable
from league.tables.warnings import bounded

_PERSISTENT, _ENOUGH_BARS = 0.8, 20
_WORKING_WEEK, _LONGEST_DAILY_STEP = 5, 4 * DAY
_HOLIDAYS = 0.1
"""The share of weekdays. Exchanges close on about 3% to 8% of them."""


def returns_warnings(table: ReturnsTable) -> tuple[str, ...]:
    found = (
        _odd_track(quote(name), values) for name, values in zip(table.names, table.values.T, strict=True)
    )
    return bounded(chain(_absent_days(table), *found), [])


def _absent_days(table: ReturnsTable) -> Iterator[str]:
    """A track that lists only the days on which it was invested seems to earn that on every day."""
    if table.times is None or table.clock != "date" or len(table.times) < _ENOUGH_BARS:
        return
    days = table.times.astype("datetime64[D]")
    counts = np.bincount(weekdays(days), minlength=7)
    is_open = 3 * counts >= counts.max()
    if step(table.times) > _LONGEST_DAILY_STEP or is_open.sum() < _WORKING_WEEK:
        return
    expected = int(np.busday_count(days[0], days[-1] + 1, weekmask=is_open.tolist()))
    absent = expected - int(counts[is_open].sum())
    if absent > _HOLIDAYS * expected:
        yield (
            f"{absent / expected:.0%} of {'days' if is_open.all() else 'weekdays'} have no row, which is more"
            " than holidays explain. Write 0 for flat days, or the Sharpe ratio may be overstated."
        )


def _odd_track(name: str, values: Floats) -> Iterator[str]:
    given = values[~np.isnan(values)]
    if len(given) < len(values):
        yield f"{name} has no return for {len(values) - len(given):,} of {len(values):,} bars."
    if (worst := given.min()) <= -1:
        yield f"{name} loses everything in one bar, which is final."
    if worst == given.max():
        yield f"{name} never varies, so it has no Sharpe ratio."
    elif len(given) >= _ENOUGH_BARS:
        centred = given - given.mean()
        if centred[1:] @ centred[:-1] > _PERSISTENT * (centred @ centred):
            yield f"{name} barely changes from bar to bar. Check that it is not cumulative, or a price."
        elif worst >= 0:
            yield f"{name} has no losing bar. Check that these are returns."
