"""Disguise a market's names, order, dates and price levels, so that remembering history is harder.

Each part is drawn from the key on its own, so learning one name tells nothing of the others. Returns are
left as they are, since they are what a strategy trades.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from ledger.hashing import derive

_WEEK = 7 * 86_400
_FEWEST_WEEKS, _MOST_WEEKS = 50 * 52, 150 * 52
_LOWEST_LEVEL, _HIGHEST_LEVEL = 20, 200
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_DATE_OR_FIGURE = re.compile(r"\b(\d{4}-\d\d-\d\d)(?!\d)|\d+(?:[.,/]\d+)+|\d{3,}")


@dataclass(frozen=True)
class Mask:
    key: bytes
    assets: tuple[str, ...]
    aliases: Mapping[str, str]

    @cached_property
    def names(self) -> dict[str, str]:
        """By real name."""
        names: dict[str, str] = {}
        taken = set(self.assets)
        for asset in self.assets:
            attempt = 0
            while (name := self._name(f"{attempt} {asset}")) in taken:
                attempt += 1
            names[asset] = name
            taken.add(name)
        return names

    @cached_property
    def order(self) -> list[int]:
        """The season's columns, sorted by their masked names. Its own order is public."""
        return sorted(range(len(self.assets)), key=lambda column: self.names[self.assets[column]])

    @cached_property
    def shift(self) -> int:
        """Seconds. Whole weeks keep weekdays, and adapters still get real dates."""
        return _WEEK * (_FEWEST_WEEKS + self._draw("weeks", "") % (_MOST_WEEKS - _FEWEST_WEEKS))

    def level(self, asset: str, column: str) -> float:
        """What the asset's first price, or its first volume, is shown as."""
        cents = self._draw(column, asset) % (100 * (_HIGHEST_LEVEL - _LOWEST_LEVEL))
        return _LOWEST_LEVEL + cents / 100

    def text(self, text: str) -> str:
        """Names are replaced and ISO dates shifted. Other figures may be years or prices, and become #."""
        named = self._real_names.sub(lambda found: self._by_folded[found[0].lower()], text)
        return _DATE_OR_FIGURE.sub(self._shifted_or_hidden, named)

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        stands_for = {**{asset: asset for asset in self.assets}, **self.aliases}
        return {name.lower(): self.names[asset] for name, asset in stands_for.items()}

    @cached_property
    def _real_names(self) -> re.Pattern[str]:
        return name_pattern([*self.assets, *self.aliases], re.IGNORECASE | re.ASCII)

    def _shifted_or_hidden(self, found: re.Match[str]) -> str:
        try:
            return (date.fromisoformat(found[1] or "") + timedelta(seconds=self.shift)).isoformat()
        except (ValueError, OverflowError):
            return "#"

    def _name(self, label: str) -> str:
        drawn = derive("mask-name", self.key, label.encode())
        return "".join(_LETTERS[byte % len(_LETTERS)] for byte in drawn[:5])

    def _draw(self, purpose: str, label: str) -> int:
        return int.from_bytes(derive(f"mask-{purpose}", self.key, label.encode()), "big")


def name_pattern(names: Sequence[str], flags: int = 0) -> re.Pattern[str]:
    """Any of these names as a word, or as part of a pair such as EUR/USD or USD_JPY."""
    longest_first = sorted(names, key=len, reverse=True)
    return re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, longest_first))})(?![A-Za-z0-9])", flags)
