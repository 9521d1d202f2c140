"""Look through bundles and traces for held-out prices, returns, dates and real names.

A finding is evidence for the operator to rule on. Data that was encoded or compressed is not found.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from league.protocol.values import as_datetime, counted
from league.runner.driver import Outcome
from league.runner.masks import name_pattern
from league.runner.price_feed import PriceFeed

_RUN = 6
"""Values that must match in order. At four digits each, chance alone does not produce six."""
_DIGITS = 4
_WIDEST_STRIDE = 64
"""A copied table repeats each asset once a row, so every stride up to this is tried."""
_DATES = 3
_SHORTEST_NAME = 3
_LISTED = 5
_DECIMAL = re.compile(r"(?<![\d.])\d{0,18}\.\d{1,30}(?:[eE][-+]?\d{1,2})?")
_DATE = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")


class Scanner:
    """Each finding is a sentence."""

    def __init__(self, feed: PriceFeed) -> None:
        rules, close = feed.rules, feed.columns["close"]
        self._assets, self._masked = rules.assets, rules.code.mask
        # A bar that closes at midnight belongs to the day that has just ended.
        self._days = {as_datetime(time - 1).date().isoformat() for time in feed.times}
        names = [name for name in (*rules.assets, *rules.aliases) if len(name) >= _SHORTEST_NAME]
        self._names = name_pattern(names) if names and self._masked else None
        series = {"prices": close, "inverse prices": 1 / close, "returns": np.abs(close[1:] / close[:-1] - 1)}
        self._runs = {kind: _runs(_rounded(table), 1) for kind, table in series.items()}
        self._known = np.unique(np.concatenate([runs.ravel() for runs in self._runs.values()]))

    def in_run(self, files: Mapping[str, bytes], outcome: Outcome) -> list[str]:
        """A trace may repeat what the program was shown: everything, or under a mask only returns."""
        found = [
            f"{name} {finding}"
            for name, content in files.items()
            for finding in self._findings(content.decode(errors="replace"), list(self._runs))
        ]
        if self._masked:
            said = [outcome.printed, *(remark.text for remark in outcome.remarks)]
            said += [text for call in outcome.calls for text in (call.request, call.answer)]
            findings = self._findings("\n".join(said), ["prices", "inverse prices"])
            found += [f"its trace {finding}" for finding in findings]
        return found

    def _findings(self, text: str, kinds: Sequence[str]) -> Iterator[str]:
        numbers = _rounded(np.array(_DECIMAL.findall(text), dtype=float))
        strides = {*range(1, _WIDEST_STRIDE + 1), len(self._assets)}
        matched = np.concatenate([self._matches(_runs(numbers, stride)) for stride in strides])
        for kind in kinds if len(matched) else ():
            columns = np.unique(np.nonzero(np.isin(self._runs[kind], matched))[1])
            if copied := [self._assets[column] for column in columns]:
                yield f"holds held-out {kind} of {_listed(copied)}"
        if len(days := self._days.intersection(_DATE.findall(text))) >= _DATES:
            yield f"holds {counted(len(days), 'held-out date')}, from {min(days)}"
        if self._names and (names := sorted(set(self._names.findall(text)))):
            yield f"holds the real {'names' if len(names) > 1 else 'name'} {_listed(names)}"

    def _matches(self, runs: NDArray[np.uint64]) -> NDArray[np.uint64]:
        runs = runs[runs != 0] if len(self._known) else runs[:0]
        nearest = np.minimum(np.searchsorted(self._known, runs), len(self._known) - 1)
        return np.extract(self._known[nearest] == runs, runs)


def _rounded(values: NDArray[np.float64]) -> NDArray[np.uint64]:
    """An integer for each value's leading digits, whatever its power of ten. A gap or a zero gives 0."""
    with np.errstate(all="ignore"):
        # The nudge rounds a tie the same way whether it was parsed or computed.
        digits = np.rint(values * 10.0 ** (_DIGITS - 1 - np.floor(np.log10(values))) + 1e-6)
    return np.where(np.isfinite(digits), digits, 0).astype(np.uint64)


def _runs(values: NDArray[np.uint64], stride: int) -> NDArray[np.uint64]:
    """A hash of the run that starts at each row. A run with a gap or a repeat proves little, and gives 0."""
    count = max(len(values) - (_RUN - 1) * stride, 0)
    hashes = np.zeros_like(values[:count])
    usable, last = np.ones(hashes.shape, dtype=bool), hashes
    for step in range(_RUN):
        this = values[step * stride : step * stride + count]
        usable &= (this != 0) & (this != last)
        hashes, last = hashes * np.uint64(1_000_003) + this, this
    return np.where(usable, hashes, np.uint64(0))


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more
