"""Fits what the public API says to a model: in the tools' own names, and short enough for its context."""

import inspect
import json
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from league.errors import suggest
from league.keywords import flags_in, with_keywords
from league.tables.grid import quote
from scoring.v1.board import FIGURE_LIMIT, FIGURE_SCALE

MAX_CHARACTERS = 30_000
"""What an answer is cut down to, as far as shortening its lists can do that."""

_MOST_ITEMS, _FEWEST_ITEMS, _FEWEST_KEYS = 256, 4, 48
_CHARACTERS_PER_ITEM, _FEWEST_CHARACTERS = 32, 1_000
_INFINITE = FIGURE_LIMIT / FIGURE_SCALE
"""How a board signs infinity, such as the log of an e-value of 0."""
_MOST_FAULTS = 5
_PAGED = ("rows", "rounds", "duties", "rules.assets", "left_out")
_WHOLE = ("gates", "missing", "not_proved")
_WORDED = ("notes", "warnings", "command")
_TOOLS = {
    "commit strategy": "enter",
    "commit decision": "decide",
    "reveal decision": "reveal",
    "reveal strategy": 'reveal(what="strategy")',
    "score": "score",
    "check": "check",
}
_COMMAND = re.compile(rf"(?:^|(?<=`))league ({'|'.join(_TOOLS)})(?=`|$)")


def reworded(text: str, tool: Callable[..., Any], root: Path) -> str:
    """A message that was written for the command line, with this tool's arguments and the folder's names."""
    text = with_keywords(text, inspect.signature(tool).parameters)
    text = re.sub(r"`reading=league\.Reading\((.*?)\)`", r"`reading.\1`", text)
    text = _COMMAND.sub(lambda found: _TOOLS[found[1]], text).replace(f"{root}/", "")
    if flags := flags_in(text):
        return f"{text} (Only the user can give {' or '.join(flags)}, at the command line.)"
    return text


def wrong_arguments(error: ValidationError, arguments: dict[str, Any], known: Collection[str]) -> str:
    """A sentence for each place. Pydantic reports each type of a union apart, under the type's name."""
    causes: dict[str, dict[str, None]] = {}
    for fault in error.errors():
        (name, *steps), cause = fault["loc"], fault["msg"].removeprefix("Value error, ")
        place, value = str(name), arguments.get(str(name))
        for step in steps:
            if isinstance(step, int) or (isinstance(value, dict) and step in value):
                place, value = f"{place}.{step}", value.get(step) if isinstance(value, dict) else None
        if fault["type"] == "missing":
            cause = "is required"
        elif fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            cause = f"is no argument here. {'' if steps else suggest(place, known)}"
        causes.setdefault(place, {})[cause.removeprefix("Input ").rstrip(". ")] = None
    said = [
        f"{quote(place)} {' or '.join(its).replace(' or should be ', ' or ')}"
        for place, its in list(causes.items())[:_MOST_FAULTS]
        if not any(other.startswith(f"{place}.") for other in causes)
    ]
    return " ".join(each if each.endswith("?") else f"{each}." for each in said)


def compact(document: Any) -> str:
    return json.dumps(document, ensure_ascii=False, separators=(",", ":"))


def fitted(document: dict[str, Any], reword: Callable[[str], str]) -> dict[str, Any]:
    """Lists that have no pages are shortened until it fits, and `left_out` names each of them."""
    most = _MOST_ITEMS
    while True:
        cut: dict[str, int] = {}
        short: dict[str, Any] = _shortened(document, "", most, cut, reword)
        if len(compact(short)) <= MAX_CHARACTERS or most <= _FEWEST_ITEMS:
            break
        most //= 2
    if cut:
        places = ", ".join(f"{place} (of {size:,})" for place, size in cut.items())
        short["left_out"].append(
            f"Only the start of {places}. Ask about less, or ask the user to run the command with --json."
        )
    return short


def _shortened(value: Any, place: str, most: int, cut: dict[str, int], reword: Callable[[str], str]) -> Any:
    if not isinstance(value, str | list | dict):
        return None if value in (_INFINITE, -_INFINITE) else value
    name = place.rpartition(".")[2]
    if isinstance(value, str):
        value = reword(value) if name in _WORDED else value
        kept = max(most * _CHARACTERS_PER_ITEM, _FEWEST_CHARACTERS)
    elif isinstance(value, dict):
        kept = max(most, _FEWEST_KEYS)  # No record has so many fields, so only a mapping by asset is cut.
    else:
        kept = len(value) if place in _PAGED or name in _WHOLE else most
    if len(value) > kept:
        cut[place] = max(len(value), cut.get(place, 0))
    if isinstance(value, str):
        return value[:kept]
    if isinstance(value, list):
        return [_shortened(each, place, most, cut, reword) for each in value[:kept]]
    return {
        key: _shortened(each, f"{place}.{key}".lstrip("."), most, cut, reword)
        for key, each in list(value.items())[:kept]
    }
