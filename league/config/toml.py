"""TOML that people write by hand, checked by pydantic. Every complaint names the file, line and key."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationError

from league.config.limits import MAX_KEY_PARTS, MAX_TOML_BYTES
from league.config.text import read_text
from league.errors import BadInput, suggest
from league.protocol.values import format_decimal

M = TypeVar("M", bound=BaseModel)
Key = str | int
"""One step of the path to a value: a key, or a place in a list."""

_UNKNOWN = ("extra_forbidden", "unexpected_keyword_argument")
_EXPECTED = {
    **dict.fromkeys(("model_type", "dataclass_type", "dict_type"), "a table of keys and values"),
    "tuple_type": "a list",
    "bool_type": "true or false without quotes",
}
_PASTED = {
    "[\u201c\u201d\u2018\u2019]": 'Use straight quotes (").',
    "[\xa0\u2000-\u200d\u202f\u3000\ufeff]": "It has a no-break or invisible space. Type that line again.",
    r"^\s*(```|~~~)": "Remove the Markdown fences around it.",
}
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(
    rf"(?:^|[\[{{,])[ \t]*+{_KEY_PART}[ \t]*+(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{{MAX_KEY_PARTS}}}", re.MULTILINE
)
"""It looks only where a key can start, since a comment may be a row of dots and dashes."""


class Table(BaseModel):
    """The keys of one table. Each that is required has an example, for the complaint that it is missing."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class UnknownKey(BadInput):
    """A key that its table does not have."""


@dataclass(frozen=True)
class Document:
    values: Mapping[str, Any]
    source: str
    lines: tuple[str, ...] = ()

    def parse(self, model: type[M], values: object, *at: Key) -> M:
        """`values` stand at the path `at`. An unknown key is named first, since it may be the missing one."""
        try:
            return model.model_validate(values)
        except UnicodeEncodeError:  # pydantic cannot carry a complaint that quotes half a character.
            raise BadInput(f"{self.source}: a value in it is not Unicode text. Type it again.") from None
        except ValidationError as error:
            fault = min(error.errors(), key=lambda each: each["type"] not in _UNKNOWN)
        path, tables = (*at, *fault["loc"]), layout(model)
        keys = tables.get(_dotted(fault["loc"][:-1]), {})
        if fault["type"] in _UNKNOWN:
            homes = " or ".join(_inside(name) for name in tables if path[-1] in tables[name])
            hint = f"It belongs {homes}." if homes else suggest(str(path[-1]), keys)
            raise UnknownKey(f"{self.place(*path)}: no such key. {hint}")
        examples = getattr(keys.get(path[-1]), "examples", None) or []
        if fault["type"] == "missing":
            raise self.missing(path[:-1], path[-1], examples[0])
        cause = fault["msg"].removeprefix("Value error, ")
        if expected := _EXPECTED.get(fault["type"]):
            cause = f"expected {' such as '.join([expected, *examples])}, not {fault['input']}."
        raise BadInput(f"{self.place(*path)}: {cause}")

    def missing(self, table: tuple[Key, ...], key: Key, example: str) -> BadInput:
        where = self.place(*table) if table else self.source
        inside = "to it" if table and isinstance(table[-1], int) else _inside(_dotted(table))
        return BadInput(f"{where}: {key} is missing. Add {key} = {example} {inside}.")

    @contextmanager
    def blame(self, *path: Key) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise BadInput(f"{self.place(*path)}: {error}") from None

    def place(self, *path: Key) -> str:
        """With the line of the key, or else of the nearest table around it. `tomllib` keeps no lines."""
        item = next((step + 1 for step in path if isinstance(step, int)), None)
        wanted, inside, nearest, found = _bare(_dotted(path)), "", 0, ""
        listed: Counter[str] = Counter()
        for number, line in enumerate(self.lines, 1):
            if header := re.match(r"\s*+\[(\[?)([^\]]*+)\]", line):
                name = inside = _bare(header[2])
                listed[inside] += len(header[1])
            elif key := re.match(r"([^=]*+)=", line):
                name = inside + _bare(key[1])
            else:
                continue
            shared, is_other_item = min(len(name), len(wanted)), item and listed[inside] not in (0, item)
            if name[:shared] == wanted[:shared] and shared > nearest and not is_other_item:
                nearest, found = shared, f" line {number}"
        return f"{self.source}{found}, {_dotted(path)}" + (f" (item {item})" if item else "")


def layout(kind: Any, *at: str) -> dict[str, dict[Any, Any]]:
    """The fields of each table in a model, by the table's dotted name. The top level is called ""."""
    if isinstance(kind, type) and issubclass(kind, Table):
        inner = [layout(field.annotation, *at, key) for key, field in kind.model_fields.items()]
        inner.insert(0, {_dotted(at): kind.model_fields})
    elif isinstance(kind, type) and is_dataclass(kind):
        inner = [{_dotted(at): kind.__dataclass_fields__}]
    else:
        inner = [layout(each, *at) for each in get_args(kind)]
    return {name: fields for tables in inner for name, fields in tables.items()}


def _dotted(path: tuple[Key, ...]) -> str:
    return ".".join(step for step in path if isinstance(step, str))


def _bare(name: str) -> str:
    return re.sub(r"""["'\s]""", "", name) + "."


def _inside(table: str) -> str:
    return f"under [{table}]" if table else "above the first [table]"


def bundled_toml(content: bytes) -> str:
    """The text of a strategy's TOML file. Raises ValueError if parsing it could fill the memory."""
    if _DEEP_KEY.search(decoded := content.decode("utf-8-sig")):
        raise ValueError(f"a key has over {MAX_KEY_PARTS} parts, the limit")
    return decoded


def read_toml(path: Path) -> Document:
    content = read_text(path, limit=MAX_TOML_BYTES)
    if deep := _DEEP_KEY.search(content):
        line = content.count("\n", 0, deep.start()) + 1
        raise BadInput(f"{path} line {line}: a key has over {MAX_KEY_PARTS} parts, the limit. Shorten it.")
    try:
        return Document(tomllib.loads(content, parse_float=Decimal), str(path), tuple(content.split("\n")))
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


def text(value: object) -> str:
    if not isinstance(value, str):
        raise BadInput(f"expected text in quotes, not {value}.")
    return value.strip()


def texts(value: object) -> tuple[str, ...]:
    if not isinstance(value, list | tuple):
        raise BadInput(f'expected a list such as ["A", "B"], not {value}.')
    return tuple(map(text, value))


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


def choice(value: object, choices: tuple[str, ...]) -> str:
    if (chosen := text(value)).lower() not in choices:
        raise BadInput(f'"{chosen}" is not one of {", ".join(choices)}. {suggest(chosen, choices)}')
    return chosen.lower()


def one_of(*choices: str) -> PlainValidator:
    return PlainValidator(lambda value: choice(value, choices))


def or_none(convert: Callable[[object], object]) -> PlainValidator:
    """TOML has no null, so the word "none" stands for it."""
    return PlainValidator(lambda value: None if value in ("none", None) else convert(value))


Text = Annotated[str, PlainValidator(text)]
Number = Annotated[str, PlainValidator(number)]
Integer = Annotated[int, PlainValidator(integer)]
