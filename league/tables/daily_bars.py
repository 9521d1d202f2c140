"""Matches daily bars to a season's closes by their dates, whatever time of day they are stamped with."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from league.config.markets import has_sessions
from league.config.times import DAY, Close, parse_close
from league.protocol.season import Rules
from league.protocol.values import as_datetime
from ledger.limits import MAX_TIME

_DAILY = 0.8 * DAY


def is_daily(times: Sequence[int]) -> bool:
    return len(times) > 1 and bool(np.median(np.diff(times)) >= _DAILY)


@lru_cache(2**14)
def nearest_close(time: int, close: Close) -> tuple[date, int]:
    time = min(max(time, 3 * DAY), MAX_TIME - 3 * DAY)  # So that the days on either side exist.
    local = (as_datetime(time) + timedelta(hours=12) - close.after_midnight).astimezone(close.zone)
    return local.date(), close.on(local.date())


def by_date(times: Sequence[int], rules: Rules, marks: list[int]) -> NDArray[np.int64]:
    """Daily bars move to the nearest of the season's closes, if its rounds run from close to close."""
    close = parse_close(rules.close)
    at_closes = has_sessions(rules) or all(nearest_close(mark, close)[1] == mark for mark in marks)
    if is_daily(times) and at_closes:
        times = [nearest_close(time, close)[1] for time in times]
    return np.array(times, dtype=np.int64)
