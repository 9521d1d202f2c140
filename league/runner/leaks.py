"""Look through bundles, traces and other text for held-out prices, returns, dates and real names.

A finding is evidence for someone to rule on. Data that was encoded or compressed is not found.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from league.protocol.values import as_datetime, counted, listed
from league.runner.copies import Copy, Runs, leading_digits, runs_of_digits, runs_of_whole, whole
from league.runner.driver import Outcome
from league.runner.price_feed import PriceFeed
from league.runner.spellings import Spellings, name_key, plain, unaccented
from league.tables.date_cells import parse_date
from scoring.v1.exact import Floats

Kind = Literal["prices", "inverse prices", "returns", "dates", "names"]
_Hit = tuple[Kind, list[str], list[int]]
"""What was found, and at which offsets."""

_WIDEST_STRIDE = 64
"""A copied table repeats each asset once a row, so every stride up to this is tried."""
_ROUNDED_RUNS = {4: 12, 3: 24}
"""By the decimals of a return, such as 1.23% and 1.2%, how many must match in order."""
_FEWEST_NUMBERS = 6
_DATES = 3
_SHORTEST_NAME = 3
_DECIMAL = re.compile(r"(?<![\d.])\d{0,18}\.\d{1,30}(?:[eE][-+]?\d{1,2})?")
_GROUPED = re.compile(r"(?<![\d.])(?:\d{1,3}(?:,\d{3}){1,5}|\d{0,18})\.\d{1,30}")
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:\.\d{3}){1,5}|\d{1,18}),\d{1,30}(?![.,]?\d)")
_SPELLINGS: tuple[tuple[re.Pattern[str], dict[int, str]], ...] = (
    (_DECIMAL, {}),
    (_GROUPED, {ord(","): ""}),
    (_DECIMAL_COMMA, {ord("."): "", ord(","): "."}),
)
_DAY, _MONTH = r"\d\d?(?:st|nd|rd|th)?", r"[a-zà-ü]{3,10}\.?"
_DATE_FORMS = [
    re.compile(rf"{form}(?!\d)", re.IGNORECASE | re.ASCII)
    for form in (
        r"(?<!\d)\d{4}[-/.年]\d\d?[-/.月]\d\d?",
        r"(?<![\d.])\d\d?([-/.])\d\d?\1\d{4}",
        rf"\b{_MONTH}[ -]?{_DAY},?[ -]\d{{4}}",
        rf"\b{_DAY}(?:[ -]| of |\. )?{_MONTH}(?:,?[ -]?\d{{4}}|-?\d\d)",
    )
]
"""What may be a date. The reader of tables says whether it is one."""
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|([bfnrt]))?")


class Finding(NamedTuple):
    kind: Kind
    says: str
    """The rest of a sentence whose subject is the text."""
    found: tuple[str, ...]
    """The assets, the dates or the names."""
    lines: tuple[int, ...]


class TextScanner:
    called = "held-out"
    """The findings' word for the data."""

    def __init__(
        self, assets: Sequence[str], close: Floats, days: Iterable[str], hidden: Collection[str] | None
    ) -> None:
        """`days` are ISO dates. `hidden` are the names that a mask hides, or None if there is no mask."""
        self.masked = hidden is not None
        self._assets, self._close, self._days = assets, np.where(close > 0, close, np.nan), set(days)
        names = sorted(name for name in hidden or () if len(name) >= _SHORTEST_NAME)
        self._spellings = Spellings(names)
        self._names: dict[str, list[str]] = {}
        """By what all their spellings share."""
        for name in names:
            self._names.setdefault(name_key(plain(name)), []).append(name)

    def in_text(self, text: str, *, returns: bool = True) -> list[Finding]:
        """At most one finding of each kind."""
        text, real = plain(_unescaped(text)), list[_Hit]()
        if self._names:
            text, pattern = self._spellings.prepare(text)
            real += self._real_names(text, pattern)
        hits: dict[Kind, tuple[set[str], set[int]]] = {}
        for kind, found, offsets in (*self._copies(text, returns), *self._dates(text), *real):
            names, places = hits.setdefault(kind, (set(), set()))
            names.update(found)
            places.update(offsets)
        breaks = [each.start() for each in re.finditer("\n", text)] if hits else []
        findings = []
        for kind, (names, places) in hits.items():
            ordered = (
                sorted(names) if kind in ("dates", "names") else [*filter(names.__contains__, self._assets)]
            )
            lines = np.unique(np.searchsorted(breaks, list(places))) + 1
            findings.append(
                Finding(kind, _says(kind, ordered, self.called), tuple(ordered), tuple(lines.tolist()))
            )
        return findings

    @cached_property
    def _returns(self) -> Floats:
        return np.abs(self._close[1:] / self._close[:-1] - 1)

    @cached_property
    def _precise(self) -> dict[Kind, Runs]:
        return {
            "prices": runs_of_digits(self._close),
            "inverse prices": runs_of_digits(1 / self._close),
            "returns": runs_of_digits(self._returns),
        }

    @cached_property
    def _rounded(self) -> dict[int, Runs]:
        return {
            places: runs_of_whole(self._returns * 10**places, run) for places, run in _ROUNDED_RUNS.items()
        }

    def _copies(self, text: str, returns: bool) -> Iterator[_Hit]:
        for numbers, offsets in _numbers(text):
            for kind, copy in self._among(numbers, returns):
                yield kind, [self._assets[column] for column in copy.columns], offsets[copy.places].tolist()

    def _among(self, numbers: Floats, returns: bool) -> Iterator[tuple[Kind, Copy]]:
        strides = {*range(1, _WIDEST_STRIDE + 1), len(self._assets)}
        strides, digits = {each for each in strides if each < len(numbers)}, leading_digits(numbers)
        for kind, runs in self._precise.items():
            if returns or kind != "returns":
                yield from ((kind, copy) for copy in runs.copies(digits, strides))
        if not returns or len(numbers) < _ROUNDED_RUNS[4]:
            return
        for places, runs in self._rounded.items():
            for scale in (10**places, 10 ** (places - 2)):  # A fraction, or a percentage.
                yield from (("returns", copy) for copy in runs.copies(whole(numbers * scale), strides))

    def _dates(self, text: str) -> Iterator[_Hit]:
        written = {found.start(): found[0] for form in _DATE_FORMS for found in form.finditer(text)}
        days = {each: self._held_day(each) for each in set(written.values())}
        held = {offset: day for offset, each in written.items() if (day := days[each])}
        if len(set(held.values())) >= _DATES:
            yield "dates", list(held.values()), list(held)

    def _held_day(self, written: str) -> str | None:
        readings = (parse_date(written, "dmy"), parse_date(written, "mdy"))
        return next((str(day) for day in readings if day and str(day) in self._days), None)

    def _real_names(self, text: str, pattern: re.Pattern[str]) -> Iterator[_Hit]:
        for found in pattern.finditer(text):
            if names := [
                name for name in self._names.get(name_key(found[1]), ()) if _is_name(found[1], name)
            ]:
                yield "names", [found[1] if found[1] in names else names[0]], [found.start()]


class Scanner(TextScanner):
    """For a season's prices, or a backtest's."""

    def __init__(self, feed: PriceFeed) -> None:
        # A bar that closes at midnight belongs to the day that has just ended.
        days = (as_datetime(time - 1).date().isoformat() for time in feed.times)
        others = (name for item in feed.side for name in item.names)
        hidden = {*feed.rules.assets, *feed.rules.aliases, *others} if feed.mask else None
        super().__init__(feed.rules.assets, feed.columns["close"], days, hidden)

    def in_run(self, files: Mapping[str, bytes], outcome: Outcome) -> list[str]:
        """Sentences. A trace may repeat what the program was shown: everything, or under a mask returns."""
        found = [
            f"{name} {finding.says}"
            for name, content in files.items()
            for finding in self.in_text(content.decode(errors="replace"))
        ]
        if self.masked:
            said = [outcome.printed, *(remark.text for remark in outcome.remarks)]
            said += [text for call in outcome.calls for text in (call.request, call.answer)]
            findings = self.in_text("\n".join(said), returns=False)
            found += [f"its trace {finding.says}" for finding in findings]
        return found


def _unescaped(text: str) -> str:
    """JSON's escapes undone at any depth, with every line left where it was. `\\nAAPL` holds a name."""

    def undone(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)).replace("\n", " ") if escape[1] else " " if escape[2] else ""

    return _ESCAPE.sub(undone, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _numbers(text: str) -> Iterator[tuple[Floats, NDArray[np.int64]]]:
    """The decimals and their offsets, under each reading of a comma that finds new ones."""
    seen: set[int] = set()
    for pattern, marks in _SPELLINGS:
        written = {found.start(): found[0] for found in pattern.finditer(text)}
        if len(written) >= _FEWEST_NUMBERS and not seen.issuperset(written):
            seen.update(written)
            yield np.array([each.translate(marks) for each in written.values()], float), np.array([*written])


def _is_name(written: str, name: str) -> bool:
    """Names such as TRY and Target are words too, so those count only as listed or in capitals."""
    may_be_word = name.isalpha() and (name.isupper() or name.istitle())
    return not may_be_word or written.isupper() or unaccented(written) == unaccented(name)


def _says(kind: Kind, found: Sequence[str], called: str) -> str:
    if kind == "dates":
        return f"holds {counted(len(found), called + ' date')}, from {found[0]}"
    if kind == "names":
        return f"holds the real {'names' if len(found) > 1 else 'name'} {listed(found)}"
    return f"holds {called} {kind} of {listed(found)}"
