"""TOML that people write by hand. Every complaint names the file, the line and the key."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, TypeVar

from league.config.limits import MAX_KEY_PARTS, MAX_TOML_BYTES
from league.config.text import read_text
from league.errors import BadInput, suggest
from league.protocol.values import format_decimal

T = TypeVar("T")
Layout = Mapping[str, Collection[str]]
"""The keys that each table may have. The top level is called ""."""

_PASTED = {
    "[\u201c\u201d\u2018\u2019]": 'Use straight quotes (").',
    "[\xa0\u2000-\u200d\u202f\u3000\ufeff]": "It has a no-break or invisible space. Type that line again.",
    r"^\s*(```|~~~)": "Remove the Markdown fences around it.",
}
_DEEP_KEY = re.compile(rf"""(?:\.[ \t]*[\w"'-]++[ \t]*){{{MAX_KEY_PARTS}}}""")


@dataclass(frozen=True)
class Table:
    values: Mapping[str, Any]
    source: str
    lines: tuple[str, ...] = ()
    name: str = ""

    def table(self, key: str) -> "Table":
        return Table(self.get(key, mapping, {}), self.source, self.lines, key)

    def get(self, key: str, convert: Callable[[Any], T], default: Any) -> T:
        with self.blame(key):
            value = self.values.get(key, default)
            return value if value is None else convert(value)  # type: ignore[return-value]

    def need(self, key: str, convert: Callable[[Any], T], example: str) -> T:
        if key not in self.values:
            inside = f" under [{self.name}]" if self.name else " above the first [table]"
            raise BadInput(f"{self.source}: {key} is missing. Add a line such as {key} = {example}{inside}.")
        return self.get(key, convert, None)

    def check_keys(self, layout: Layout) -> None:
        for key in self.values:
            if key not in layout[self.name]:
                homes = [name for name, keys in layout.items() if key in keys]
                places = " or ".join(
                    f"under [{name}]" if name else "above the first [table]" for name in homes
                )
                hint = f"It belongs {places}." if homes else suggest(key, layout[self.name])
                raise BadInput(f"{self.place(key)}: no such key. {hint}")

    @contextmanager
    def blame(self, key: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise BadInput(f"{self.place(key)}: {error}") from None

    def place(self, key: str) -> str:
        dotted, inside = f"{self.name}.{key}" if self.name else key, ""
        for number, line in enumerate(self.lines, 1):
            if header := re.match(r"\s*\[+\s*([\w.-]+)\s*\]", line):
                inside = header[1]
            if (header and inside == dotted) or (
                inside == self.name and re.match(rf"\s*\"?{re.escape(key)}\"?\s*=", line)
            ):
                return f"{self.source} line {number}, {dotted}"
        return f"{self.source}, {dotted}"


def read_toml(path: Path) -> Table:
    content = read_text(path, limit=MAX_TOML_BYTES)
    if deep := _DEEP_KEY.search(content):
        line = content.count("\n", 0, deep.start()) + 1
        raise BadInput(f"{path} line {line}: a key has over {MAX_KEY_PARTS} parts, the limit. Shorten it.")
    try:
        return Table(tomllib.loads(content, parse_float=Decimal), str(path), tuple(content.split("\n")))
    except InvalidOperation:
        raise BadInput(f"{path}: a number in it has far too large an exponent. Write it out.") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}. {_remedy(content, str(error))}") from None


def _remedy(content: str, complaint: str) -> str:
    """Pasting from a page or a chat brings marks that are hard to see."""
    at = re.search(r"at line (\d+)", complaint)
    faulty = content.split("\n")[int(at[1]) - 1] if at else content
    pasted = (remedy for mark, remedy in _PASTED.items() if re.search(mark, faulty))
    return next(pasted, 'Text and durations need quotes, as in every = "7d".')


def mapping(value: object) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise BadInput(f"expected a table of keys and values, not {value}.")
    return value


def text(value: object) -> str:
    if not isinstance(value, str):
        raise BadInput(f"expected text in quotes, not {value}.")
    return value.strip()


def texts(value: object) -> tuple[str, ...]:
    if not isinstance(value, list | tuple):
        raise BadInput(f'expected a list such as ["A", "B"], not {value}.')
    return tuple(map(text, value))


def flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise BadInput(f"expected true or false without quotes, not {value}.")
    return value


def number(value: object) -> str:
    """A decimal, exactly. A percent sign divides by 100."""
    written = str(value).strip()
    try:
        parsed = Decimal(written.removesuffix("%")).scaleb(-2 if written.endswith("%") else 0)
    except (InvalidOperation, ArithmeticError):
        parsed = Decimal("NaN")
    if not parsed.is_finite() or abs(parsed.adjusted()) > 20:
        raise BadInput(f"expected a number such as 0.25, not {value}.")
    return format_decimal(parsed)


def integer(value: object) -> int:
    if not (written := number(value)).isdigit():
        raise BadInput(f"expected a whole number, 0 or more, not {value}.")
    return int(written)


def one_of(*choices: str) -> Callable[[object], str]:
    def choose(value: object) -> str:
        if (choice := text(value)).lower() not in choices:
            raise BadInput(f'"{choice}" is not one of {", ".join(choices)}. {suggest(choice, choices)}')
        return choice.lower()

    return choose


def or_none(convert: Callable[[object], T]) -> Callable[[object], T | None]:
    """TOML has no null, so the word "none" stands for it."""
    return lambda value: None if value == "none" else convert(value)
