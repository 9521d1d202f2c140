"""Hides names, dates and prices in text, such as news, however people write them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from league.runner.spellings import Spellings, name_key, plain

_MONTHS = "january|february|april|june|july|august|september|october|november|december"
_SHORT_MONTHS = "Jan|Feb|March|Mar|Apr|May|Jun|Jul|Aug|Sept|Sep|Oct|Nov|Dec"
"""These are words too. In lower case they count only beside a day."""
_MONTH = rf"(?i:{_MONTHS}|{_SHORT_MONTHS})(?![A-Za-z])"
_DAY = r"\d\d?(?:st|nd|rd|th)?(?![\d%])"
_AFTER = rf"\.?[ -]?{_DAY}"
_WRITTEN_DATE = (
    rf"{_DAY}(?:[ -]| of |\. )?{_MONTH}(?:{_AFTER})?|{_MONTH}{_AFTER}|(?=[A-Z]|{_MONTHS}){_MONTH}"
    r"|(?:FY|Q[1-4]|H[12]|[1-4]Q|[12]H) ?\d\d(?!\d)"
)
_ISO_DATE = r"(\d{4}-\d\d-\d\d)(?!\d)"
_DATE_OR_FIGURE = re.compile(
    rf"(?<![A-Za-z0-9])(?:{_ISO_DATE}|{_WRITTEN_DATE})|'\d\d(?!\d)|\d+[年月日]"
    r"|\d+(?:[.,/-]\d+)+|\d{3,}|(?<=[$€£¥])\d+"
)
_FIRST_DATE_OR_FIGURE = re.compile(rf"\b{_ISO_DATE}|\d+(?:[.,/]\d+)+|\d{{3,}}")
_TIME_OF_DAY = re.compile(r"(?<=\d\d-\d\d)T\d\d:\d\d[\d:]*Z?")


@dataclass(frozen=True)
class TextMask:
    names: Mapping[str, str]
    """Each asset's masked name."""
    aliases: Mapping[str, str | None]
    shift: int
    """Seconds."""

    def mask(self, text: str) -> str:
        """Names are replaced and ISO dates shifted. Other dates, and figures that may be prices, become #."""
        text, pattern = self._spellings.prepare(_TIME_OF_DAY.sub("", plain(text)))
        first, *rest = pattern.split(text)
        parts = [_DATE_OR_FIGURE.sub(self._shifted_or_hidden, first)]
        for name, version, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            if version and name in self.names:  # A ticker has no version, so this is an amount or a day.
                version, after = "", version + after
            parts += [self._masked_name(name), " #" if version else " " if after[:1].isdigit() else ""]
            parts.append(_DATE_OR_FIGURE.sub(self._shifted_or_hidden, after))
        return "".join(parts)

    def first_mask(self, text: str) -> str:
        """Only names as they are listed, ISO dates and figures."""
        any_name = "|".join(map(re.escape, sorted([*self.names, *self.aliases], key=len, reverse=True)))
        names = re.compile(rf"(?<![A-Za-z0-9])(?:{any_name})(?![A-Za-z0-9])", re.IGNORECASE | re.ASCII)
        named = names.sub(lambda found: self._masked_name(found[0]), text)
        return _FIRST_DATE_OR_FIGURE.sub(self._shifted_or_hidden, named)

    def _masked_name(self, name: str) -> str:
        return self.names.get(name) or self._by_folded.get(name_key(name), "#")

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings([*self.names, *self.aliases])

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        stands_for = {**self.aliases, **{asset: asset for asset in self.names}}
        return {
            name_key(plain(name)): self.names[asset] if asset else "#" for name, asset in stands_for.items()
        }

    def _shifted_or_hidden(self, found: re.Match[str]) -> str:
        try:
            return (date.fromisoformat(found[1] or "") + timedelta(seconds=self.shift)).isoformat()
        except (ValueError, OverflowError):
            return "#"
