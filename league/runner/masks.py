"""Disguise a market's names, order, dates and price levels, so that remembering history is harder.

Each part is drawn from the key on its own, so learning one name tells nothing of the others. Returns are
left as they are, since they are what a strategy trades.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from league.config.times import DAY
from league.runner.text_masks import TextMask
from ledger.hashing import derive

_FEWEST_WEEKS, _MOST_WEEKS = 50 * 52, 150 * 52
_LOWEST_LEVEL, _HIGHEST_LEVEL = 20, 200
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"


@dataclass(frozen=True)
class Mask:
    key: bytes
    assets: tuple[str, ...]
    aliases: Mapping[str, str | None]
    """Other names, each with its asset. One that has none is only hidden."""
    is_first: bool = False
    """Whether text is masked as it was when the first recordings of calls were made, so that they replay."""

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
        return 7 * DAY * (_FEWEST_WEEKS + self._draw("weeks", "") % (_MOST_WEEKS - _FEWEST_WEEKS))

    def level(self, asset: str, column: str) -> float:
        """What the asset's first price, or its first volume, is shown as."""
        cents = self._draw(column, asset) % (100 * (_HIGHEST_LEVEL - _LOWEST_LEVEL))
        return _LOWEST_LEVEL + cents / 100

    def text(self, text: str) -> str:
        return self._words.first_mask(text) if self.is_first else self._words.mask(text)

    @cached_property
    def _words(self) -> TextMask:
        return TextMask(self.names, self.aliases, self.shift)

    def _name(self, label: str) -> str:
        drawn = derive("mask-name", self.key, label.encode())
        return "".join(_LETTERS[byte % len(_LETTERS)] for byte in drawn[:5])

    def _draw(self, purpose: str, label: str) -> int:
        return int.from_bytes(derive(f"mask-{purpose}", self.key, label.encode()), "big")
