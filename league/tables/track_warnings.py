"""What looks wrong in tracks of returns that were read rightly."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from league.tables.columns import Floats
from league.tables.grid import quote
from league.tables.types import ReturnsTable
from league.tables.warnings import bounded

_PERSISTENT, _ENOUGH_BARS = 0.8, 20


def returns_warnings(table: ReturnsTable) -> tuple[str, ...]:
    found = (
        _odd_track(quote(name), values) for name, values in zip(table.names, table.values.T, strict=True)
    )
    return bounded(chain.from_iterable(found), [])


def _odd_track(name: str, values: Floats) -> Iterator[str]:
    given = values[~np.isnan(values)]
    if len(given) < len(values):
        yield f"{name} has no return for {len(values) - len(given):,} of {len(values):,} bars."
    if given.min() <= -1:
        yield f"{name} loses everything in one bar, which is final."
    if given.min() == given.max():
        yield f"{name} never varies, so it has no Sharpe ratio."
    elif len(given) >= _ENOUGH_BARS:
        centred = given - given.mean()
        if centred[1:] @ centred[:-1] > _PERSISTENT * (centred @ centred):
            yield f"{name} barely changes from bar to bar. Check that it is not cumulative, or a price."
        elif given.min() >= 0:
            yield f"{name} has no losing bar. Check that these are returns."
