"""Puts other returns on the judged bars: by position, by date, or by compounding shorter bars."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from league.config.times import DAY
from league.errors import BadInput
from league.protocol.values import counted
from league.research import calendar
from league.research.periods import Days, Periods, Span, has_periods, periods
from league.tables.bar_rate import Times, step, weekdays
from league.tables.time_column import time_texts
from league.tables.types import Reading, ReturnsTable
from scoring.v1.exact import Floats

_LONGEST_HOLIDAY = 7
"""Trading days in a row, as at Chinese New Year."""
_EDGE_HOLIDAY = 1
"""Before a series' first day or after its last, where a longer gap is likelier to be missing data."""
_MOST_HOLIDAYS = 0.15


class Aligned(NamedTuple):
    values: Floats
    """The judged bars by the other table's columns. NaN where it does not cover a bar."""
    lack: str = ""
    """A sentence on the first bar that it does not cover, if there is one."""
    notes: tuple[str, ...] = ()


def align(table: ReturnsTable, reading: Reading, other: ReturnsTable, its: Reading, what: str) -> Aligned:
    """No bar is filled in or shifted. `what` names the other table, and `its` is how that was read."""
    if table.times is None or other.times is None:
        bars = np.count_nonzero(~np.isnan(other.values).any(axis=1))
        if not bars == len(other.values) == len(table.values):
            raise BadInput(
                f"The {what} has {bars:,} bars and the returns have {len(table.values):,}."
                " Give both dates, or the same bars."
            )
        return Aligned(other.values)
    if table.clock != other.clock:
        raise BadInput(
            f"The {what} and the returns keep time differently ({other.clock} and {table.clock})."
            " Give both dates, or both times in one --timezone."
        )
    whole = ~np.isnan(other.values).any(axis=1)
    if not whole.any():
        raise BadInput(f"The {what} has no bar that all its columns share. Give them the same dates.")
    times, values = other.times[whole], other.values[whole]
    if _by_period(table.times, times) and (bars_of := periods(table.times, reading, "the returns")):
        shorter = periods(times, its, f"the {what}")
        found, notes = _compounded(bars_of, times, values, shorter, what)
    else:
        calendar.require_alike(f"The {what}", times, "the returns", table.times)
        at = np.searchsorted(times, table.times).clip(max=len(times) - 1)
        found, notes = np.where((times[at] == table.times)[:, None], values[at], np.nan), []
    if has_periods(table.times):
        notes += _shift_warning(table.values, found[:, 0], what)
    if not len(missing := table.times[np.isnan(found[:, 0])]):
        return Aligned(found, "", tuple(notes))
    bar, first, last = time_texts(np.array([missing[0], times[0], times[-1]]), table.clock)
    lack = (
        f"The {what} has no return for {'the whole bar of ' if notes else ''}{bar}, and lacks"
        f" {len(missing):,} of {len(table.times):,} bars in all. It runs from {first} to {last}."
    )
    return Aligned(found, lack, tuple(notes))


def _by_period(times: Times, others: Times) -> bool:
    """Whether the other bars are days, or periods that are shorter or are dated in another way."""
    ratio = step(others) / max(step(times), 1)
    if not has_periods(times) or ratio >= 1.5:
        return False
    if ratio > 1 / 1.5 and np.isin(times, others).all():
        return False
    return has_periods(others) or 0.9 * DAY < step(others) < 1.1 * DAY


def _compounded(
    bars: Periods, times: Times, values: Floats, shorter: Periods | None, what: str
) -> tuple[Floats, list[str]]:
    if shorter is None:
        span, ends = bars.days, times.astype("datetime64[D]")
        covered, holidays = _covered_by_days(span, ends, what)
        done = f"The {what}'s daily returns are compounded into the {bars.kind} bars"
    else:
        span, ends = bars.whole, shorter.whole.until
        covered, holidays = _tiled(bars, shorter, what), []
        how = "matched by period to" if shorter.kind == bars.kind else "compounded into"
        done = f"The {what}'s {shorter.kind} returns are {how} the {bars.kind} bars"
    starts, stops = (np.searchsorted(ends, each, side="right") for each in span)
    found = np.full((len(starts), values.shape[1]), np.nan)
    for bar in np.flatnonzero(covered & (stops > starts)):
        within = values[starts[bar] : stops[bar]]
        found[bar] = within[0] if len(within) == 1 else np.prod(1 + within, axis=0) - 1
    example = f"the first is from {span.after[0] + 1} to {span.until[0]}"
    return found, [f"{done}, of which {example}.", *holidays]


def _covered_by_days(span: Span, days: Days, what: str) -> tuple[NDArray[np.bool_], list[str]]:
    """Which bars lack no more of the market's days than holidays explain, and a note on those."""
    by_weekday = np.bincount(weekdays(days), minlength=7)
    week = (by_weekday >= by_weekday.max() / 2).tolist()
    every = np.arange(span.after[0] + 1, span.until[-1] + 1)
    bar = np.searchsorted(span.until, every)
    is_open = np.is_busday(every, weekmask=week) & (every > span.after[bar])
    is_absent = is_open & ~np.isin(every, days)
    absent, bar = every[is_absent], bar[is_absent]
    # Absent days that have the same next return are in a row.
    following, run, lengths = np.unique(
        np.searchsorted(days, absent), return_inverse=True, return_counts=True
    )
    at_edge = (following == 0) | (following == len(days))
    longest = 0 if all(week) else np.where(at_edge, _EDGE_HOLIDAY, _LONGEST_HOLIDAY)
    covered = ~np.isin(np.arange(len(span.until)), bar[(lengths > longest)[run]])
    if not (holidays := covered[bar]).any():
        return covered, []
    count, worst = int(holidays.sum()), np.argmax(lengths[run] * holidays)
    if count > max(_MOST_HOLIDAYS * is_open.sum(), _LONGEST_HOLIDAY):
        raise BadInput(
            f"The {what} has no return on {count:,} of {is_open.sum():,} trading days, which is too many to"
            " be holidays. Add them, with 0 where it did not move."
        )
    return covered, [
        f"The {what} has no return on {counted(count, 'weekday')}, taken as holidays. The longest gap is"
        f" {counted(int(lengths[run][worst]), 'day')}, from {absent[worst]}."
    ]


def _tiled(bars: Periods, shorter: Periods, what: str) -> NDArray[np.bool_]:
    """Which bars are made up of whole shorter ones, with none left out."""
    (after, until), (begins, ends) = bars.whole, shorter.whole
    inside = (after >= begins[0]) & (until <= ends[-1])
    fits = np.isin(after, begins) & np.isin(until, ends)
    if inside.any() and np.isin(until[inside], ends).mean() < 0.5:
        raise BadInput(
            f"The {what}'s {shorter.kind} bars do not end where the {bars.kind} returns do, such as on"
            f" {bars.days.until[inside & ~fits][0]}. Give its daily returns."
        )
    days_so_far = np.concatenate([[0], np.cumsum((ends - begins).astype(int))])
    first, last = (days_so_far[np.searchsorted(ends, each, side="right")] for each in (after, until))
    covered: NDArray[np.bool_] = fits & (last - first == (until - after).astype(int))
    return covered


def _shift_warning(tracks: Floats, other: Floats, what: str) -> Iterator[str]:
    """A date that names the wrong end of its period turns beta into alpha. It shows in the next bar."""
    same = _correlations(tracks, other)
    for side, own, others in (("earlier", tracks[1:], other[:-1]), ("later", tracks[:-1], other[1:])):
        shifted = _correlations(own, others)
        bars = np.count_nonzero(~np.isnan(own + others[:, None]), axis=0)
        if (odd := (shifted > np.maximum(0.5, 2 * same)) & (shifted * np.sqrt(bars) > 4)).any():
            yield (
                f"The returns match the {what} of one bar {side} (correlation {shifted[odd][0]:.2f}) far"
                f" better than that of the same bar ({same[odd][0]:.2f}). Check which period each date names:"
                " a shift turns beta into alpha."
            )


def _correlations(tracks: Floats, other: Floats) -> Floats:
    """Without their signs, each on the bars that both have, and 0 where undefined."""
    known = ~np.isnan(tracks + other[:, None])
    x, y = (np.where(known, each, 0.0) for each in (tracks, other[:, None]))
    x, y = (known * (each - each.sum(axis=0) / np.maximum(known.sum(axis=0), 1)) for each in (x, y))
    found: Floats = np.abs((x * y).sum(axis=0)) / np.sqrt((x * x).sum(axis=0) * (y * y).sum(axis=0) + 1e-300)
    return found
