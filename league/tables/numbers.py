"""Numbers as people write them. Nothing here rounds: a number stays text until its reader converts it."""

import re
from typing import Literal, NamedTuple

from league.config.names import HALF_WIDTH

Mark = Literal["point", "comma"]

GAPS = frozenset(
    {"", ".", "-", "--", "\u2013", "\u2014", "n/a", "na", "n.a.", "nd", "null", "nan", "none", "nat", "<na>"}
    | {"#n/a", "#n/a n/a", "#na", "#nv"}
)

_LONGEST = 80
_PLAIN_FORMS = HALF_WIDTH | str.maketrans(
    "\u2212\u2013\u00a0\u202f\u2009\u2019", "--   '", "\u200b\u200e\u200f\ufeff"
)
_CODES = "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|CNY|HKD|SGD|INR|KRW|BRL|MXN|ZAR|TRY|RUB"
_UNIT = re.compile(rf" ?(%|[A-Z]{{0,2}}\$|[€£¥₹₩₽₺]|USDT|{_CODES}|kr|zł) ?")
_SIGNED = re.compile(r"([+-]?) ?([0-9.,' ]+?)([eE][+-]?[0-9]{1,3})?")
# Thousands come in threes, or in India in twos before the last three.
_BODY = r"([0-9]*|[1-9][0-9]{0,2}(?:[G' ][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+G[0-9]{3})(?:M([0-9]*))?"
_BODIES = {
    "point": re.compile(_BODY.replace("G", ",").replace("M", r"\.")),
    "comma": re.compile(_BODY.replace("G", r"\.").replace("M", ",")),
}
_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_NO_GROUPS = str.maketrans("", "", ".,' ")


class Number(NamedTuple):
    text: str
    """What `float` and `Decimal` both read."""
    unit: str
    """A percent sign, a currency, or nothing."""


def is_gap(cell: str) -> bool:
    return cell.strip().casefold() in GAPS


def is_number(cell: str) -> bool:
    return any_number(cell) is not None


def any_number(cell: str) -> Number | None:
    """With either decimal mark."""
    return parse_number(cell, "point") or parse_number(cell, "comma")


def parse_number(cell: str, mark: Mark) -> Number | None:
    """The number in a cell, or None if it is not one with this decimal mark."""
    text = (cell if cell.isascii() else cell.translate(_PLAIN_FORMS)).strip()
    if len(text) > _LONGEST:
        return None
    # Spreadsheets keep a number as text with a leading apostrophe, or as a formula.
    text = text[2:-1] if text.startswith('="') and text.endswith('"') else text.removeprefix("'")
    unit = ""
    if found := _UNIT.search(text):
        before, after = text[: found.start()], text[found.end() :]
        if before.strip("(+-") and after.strip(")-"):
            return None
        unit, text = found[1], before + after
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    elif text.endswith("-"):
        text = "-" + text[:-1]
    signed = _SIGNED.fullmatch(text)
    body = signed and _BODIES[mark].fullmatch(signed[2])
    if not signed or not body or not (body[1] or body[2]):
        return None
    integer = body[1].translate(_NO_GROUPS) or "0"
    fraction = f".{body[2]}" if body[2] else ""
    return Number(f"{signed[1]}{integer}{fraction}{signed[3] or ''}", unit)


def unmistakable(number: str) -> str:
    """For a number that its format holds as one: `1.2340`, which no flag or neighbour can make 1234."""
    return number + "0" if _LIKE_THOUSANDS.fullmatch(number) else number


def marks_of(cell: str) -> tuple[Mark, ...]:
    """The decimal marks with which a cell is a number. Both, for `1,234`; none, for `12` or a word."""
    if "." not in cell and "," not in cell:
        return ()
    marks: tuple[Mark, ...] = ("point", "comma")
    return tuple(mark for mark in marks if parse_number(cell, mark))
