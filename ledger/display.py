"""A stranger's text, made safe to show: it can neither steer a terminal nor pass for a line of ours."""

import re

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_FORMULA = re.compile("[\t\r\n]|\\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
"""How a formula may start. Some spreadsheets take the full-width signs too."""


def one_line(text: str, limit: int = 400) -> str:
    """For quoting in a message or a record: at most `limit` characters, and all of them printable."""
    line = " ".join("".join(char if char.isprintable() else " " for char in text[: 4 * limit]).split())
    return line if len(line) <= limit and len(text) <= 4 * limit else line[: limit - 3] + "..."


def escaped(text: str) -> str:
    """For printing in full. Control characters and direction marks are spelt out, and line ends stay."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def inert(cell: object) -> object:
    """Text that a spreadsheet would run gets an apostrophe before it. A negative number is not text."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
