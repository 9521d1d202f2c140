"""How many bars make a year, from their times."""

import numpy as np
from numpy.typing import NDArray

from league.config.times import DAY

Times = NDArray[np.datetime64]

TRADING_DAYS = 252
WEEK, SHORTEST_MONTH, YEAR = 7 * DAY, 28 * DAY, 365.25 * DAY
MONDAY, SATURDAY, SUNDAY = 0, 5, 6

_CALENDARS = (
    (6, 8, 52, "weekly"),
    (13, 15, 26, "fortnightly"),
    (27, 33, 12, "monthly"),
    (86, 95, 4, "quarterly"),
    (360, 371, 1, "yearly"),
)
"""The least and most days in a typical step, the bars a year, and the word for them."""

TELLING = 10
"""Bars, before a track's typical step says what its bars are."""


def step(times: Times | NDArray[np.int64]) -> float:
    """The typical seconds from one bar to the next, or 0 if there are under two."""
    gaps = np.sort(np.diff(times.astype(np.int64)))
    return float(gaps[(len(gaps) - 1) // 2]) if len(gaps) else 0.0


def weekdays(days: Times) -> NDArray[np.int64]:
    """From 0 for Monday. 1970 began on a Thursday."""
    return (days.astype("datetime64[D]").astype(np.int64) + 3) % 7


def bars_a_year(times: Times) -> tuple[float, str]:
    """With a word for the kind of bar. It takes two times at least."""
    typical, seconds = step(times), times.astype(np.int64)
    span = float(seconds[-1] - seconds[0])
    counted = (len(times) - 1) * YEAR / span
    usual, kind = _usual_rate(times, typical)
    # Over a few bars a holiday would distort the count. Over many, the count exposes an irregular calendar.
    if usual and (len(times) < 4 * TELLING or span < 60 * DAY or 0.8 < counted / usual < 1.2):
        return usual, kind
    return float(f"{counted:.3g}"), "irregular"


def _usual_rate(times: Times, typical: float) -> tuple[float, str]:
    # Only with very few bars can a weekend be the typical step of daily ones.
    if typical > (4 if len(times) < 4 else 1.1) * DAY:
        found = ((count, kind) for least, most, count, kind in _CALENDARS if least <= typical / DAY <= most)
        return next(found, (0, ""))
    days, bars = np.unique(times.astype("datetime64[D]"), return_counts=True)
    all_week = len(np.unique(days.astype(np.int64) % 7)) == 7
    open_days, week = (365, "seven-day") if all_week else (TRADING_DAYS, "weekday")
    if typical > 0.9 * DAY:
        return open_days, f"daily {week}"
    # The first and last days may be cut short, and so may a market's Sunday.
    return open_days * float(np.sort(bars)[len(bars) // 2]), f"intraday {week}"
