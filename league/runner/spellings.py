"""The ways in which people write a name. The mask hides them, and the leak scan looks for them.

A change here changes what masked programs are shown, and their recorded runs would no longer repeat.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from league.config.names import fold

_EDGE = r"(?!(?<=[A-Za-z])[a-z]|(?<=[A-Z])[A-Z]|(?<=\d)\d)"
"""Not inside a word or a number. A capital after a small letter starts a word, as in "AppleEvent"."""
_PLURAL = r"(?:(?<=[a-z]{3})s|(?<=[A-Z]{5})S)?"
_VERSION = r"( ?\d\d?(?![\d%]|[.,/-]\d))?"
"""As in "iPhone 14"."""
_JOINT = r"[\s.'-]"
_ACCENTS = re.compile("[\u0300-\u036f]")
_TYPED = str.maketrans("\u2018\u2019\u02bc\u2010\u2011\u2013", "'''---")


class Spellings:
    def __init__(self, names: Iterable[str]) -> None:
        given = list(map(plain, names))
        self._keys = {name: name_key(name) for name in (*given, *map(unaccented, given))}

    def prepare(self, text: str) -> tuple[str, re.Pattern[str]]:
        """`plain` text with its pairs split, and a pattern whose groups are a name in it and its version."""
        folded = name_key(text)
        present = [name for name, key in self._keys.items() if key in folded]
        tickers = [name for name in present if re.fullmatch("[A-Z]{3,}", name)]
        return _unpaired(text, tickers), _loose_pattern(present)


def _loose_pattern(names: Sequence[str]) -> re.Pattern[str]:
    """A name, however it is joined, and its version. One or two capitals, such as ON, keep their case."""
    patterns = []
    for name in sorted(names, key=len, reverse=True):
        if words := re.sub(_JOINT, " ", name).split():
            loose = f"{_JOINT}*".join(map(re.escape, words))
            patterns.append(loose if re.fullmatch("[A-Z]{1,2}", "".join(words)) else f"(?i:{loose})")
    return re.compile(f"{_EDGE}({'|'.join(patterns) or '(?!)'}){_PLURAL}{_VERSION}{_EDGE}")


def _unpaired(text: str, tickers: Sequence[str]) -> str:
    """USDJPY as USD/JPY. In capitals, one half may be any currency's code."""
    if not tickers:
        return text
    one = "|".join(sorted(tickers, key=len, reverse=True))
    pair = rf"\b(?!(?i:{one})S?\b)(?:((?i:{one}))((?i:{one})|[A-Z]{{3,4}})|([A-Z]{{3,4}})({one}))\b"
    return re.sub(pair, lambda found: "/".join(filter(None, found.groups())), text)


def plain(text: str) -> str:
    """With one spelling of accents, apostrophes, hyphens and ampersands."""
    return unicodedata.normalize("NFC", text).translate(_TYPED).replace("&amp;", "&")


def unaccented(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", text))


def name_key(text: str) -> str:
    """What all the spellings of a name share."""
    return fold(re.sub(_JOINT, "", unaccented(text)))
