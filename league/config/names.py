"""Match the names in a file to a season's assets."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType

NO_ALIASES: Mapping[str, str] = MappingProxyType({})
HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_COMMENT = re.compile(r"\s*(#(?!N/?A|NV|NAME\?|[A-Z/0]+!|##)|//)")


def tidy(name: str) -> str:
    """A name without surrounding space, in one spelling of its accents and with letters of normal width."""
    return (
        name.strip() if name.isascii() else unicodedata.normalize("NFC", name.translate(HALF_WIDTH)).strip()
    )


def fold(name: str) -> str:
    """A name without its case, its spaces, its invisible marks and a closing full stop."""
    if not name.isascii():
        normal = unicodedata.normalize("NFKC", name)
        name = "".join(char for char in normal if unicodedata.category(char) != "Cf")
    return "".join(name.split()).casefold().removesuffix(".")


def match_asset(name: str, assets: Sequence[str], aliases: Mapping[str, str] = NO_ALIASES) -> str | None:
    """The asset that `name` stands for, or None if it stands for none or for several.

    An exact match wins, then an exact alias, then either whatever its case and spaces.
    """
    if name in assets:
        return name
    if aliases.get(name) in assets:
        return aliases[name]
    folded = fold(name)
    found = set(_by_fold(tuple(assets)).get(folded, ())) or {
        asset for alias, asset in aliases.items() if fold(alias) == folded and asset in assets
    }
    return found.pop() if len(found) == 1 else None


@lru_cache(maxsize=8)
def _by_fold(assets: tuple[str, ...]) -> dict[str, list[str]]:
    """Kept between calls, since every name in a file is matched to the same assets."""
    found: dict[str, list[str]] = {}
    for asset in assets:
        found.setdefault(fold(asset), []).append(asset)
    return found


def is_comment(cells: list[str]) -> bool:
    return bool(_COMMENT.match(cells[0]))


def split_names(given: str | Sequence[str]) -> list[str]:
    """From a list, or from text with commas between them."""
    texts = [given] if isinstance(given, str) else given
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]
