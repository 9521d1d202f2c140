"""What the targets share."""

import json
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from league.errors import BadInput
from league.tables.types import Reading
from tests.outside import ROOT

FIXTURES = ROOT / "fixtures"
READINGS = (
    Reading(),
    Reading(dates="dmy", decimal="comma", units="percent"),
    Reading(dates="mdy", decimal="point", units="fraction", timezone="America/New_York", stamps="open"),
    Reading(units="prices", encoding="cp1252", stamps="close"),
)


class Target(NamedTuple):
    parse: Callable[[bytes], object]
    seeds: Callable[[], list[bytes]]


@cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="league-fuzz-")


def scratch():
    return Path(_scratch().name)


def as_file(data, name="input"):
    path = scratch() / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    return path


def as_text(data):
    return data.decode(errors="replace")


def as_json(data):
    """For a reader that is given JSON which another layer has parsed."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise BadInput("it is not JSON") from None


def pick(choices, data):
    """The first byte chooses, and the rest is the input."""
    return choices[int.from_bytes(data[:1]) % len(choices)], data[1:]
