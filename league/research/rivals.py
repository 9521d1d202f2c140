"""What the judged tracks are compared with, such as a benchmark: where it is found, and how it is read."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np

from league.errors import BadInput, suggest
from league.research.alignment import align
from league.research.supplied import Supplied, read
from league.tables.choice import named
from league.tables.grid import quote
from league.tables.objects import grids
from league.tables.returns import read_returns
from league.tables.types import Reading, ReturnsTable
from scoring.v1.exact import Floats

Units = Literal["fraction", "percent", "prices"]

_FAR_CALMER = 20


class Rival(NamedTuple):
    source: object
    """Returns of its own, or the name of a track or a column of the judged source. None if there is none."""
    units: Units | None = None
    """If they are not those of the judged source."""


def reading_for(reading: Reading, role: str, units: Units | None = None) -> Reading:
    """For a source beside the judged one. Of the columns that were named, only the role's are its own."""
    if units not in (None, *get_args(Units)):
        raise BadInput(f"{role}_units is {units!r:.40}. {suggest(str(units), get_args(Units))}")
    return replace(reading, column=named(reading, role) or None, units=units or reading.units)


def require_source(reading: Reading, role: str, source: object, flag: str) -> None:
    if source is None and (names := named(reading, role)):
        raise BadInput(
            f"{quote(f'{role}={names[0]}')} names a column in the file of {flag}, but none is given."
            " Give one, which may be the judged file."
        )


def read_beside(source: object, reading: Reading, what: str, role: str) -> ReturnsTable:
    """An error names the flags that answer for this source alone, and leave the judged one as it is."""
    try:
        return read_returns(source, reading, name=what)
    except BadInput as error:
        message = re.sub(r'--column (?:"(?=[^"=]+")|(?=NAME))', rf"\g<0>{role}=", str(error))
        message = message.replace("--column.", f"--column {role}=NAME.")
        own_units = role in ("benchmark", "factor")
        raise BadInput(message.replace(" --units", f" --{role}-units") if own_units else message) from None


def labels(source: object, reading: Reading, what: str) -> list[str]:
    """Those of all its columns, whether or not they would be read as returns."""
    return [label for given, grid in grids(source, what, reading) if given is None for label in grid.names]


def read_with_rivals(
    source: object, reading: Reading, rivals: Mapping[str, Rival], *, entry: str | None = None, seeds: int = 1
) -> tuple[Supplied, dict[str, Floats]]:
    """The tracks to judge, and each rival on their bars."""
    for what, rival in rivals.items():
        require_source(reading, what, rival.source, f"--{what}")
    supplied = read(source, reading, seeds)
    names = supplied.table.names
    inside = {what: given for what, (given, _) in rivals.items() if isinstance(given, str) and given in names}
    if entry is not None and entry not in names:
        raise BadInput(f"There is no track called {quote(str(entry))}. {suggest(str(entry), names)}")
    judged = [name for name in names if name not in inside.values()] if entry is None else [entry]
    if not judged:
        raise BadInput(f"The only track is the {next(iter(inside))}. Give one to judge beside it.")
    kept = supplied if len(judged) == len(names) else supplied.only(judged)
    joined = {}
    for what, (given, units) in rivals.items():
        its = reading_for(reading, what, units)
        if given is None:
            continue
        if what in inside:
            table = _track(supplied, kept, inside[what])
        elif isinstance(given, str) and not _exists(given):
            table = _column(source, supplied, reading, its, given, what)
        else:
            table = read_beside(given, its, what, what)
        _require_one(table, what)
        joined[what], notes = _beside(kept, reading, table, its, what)
        kept = kept.noting(*notes)
    return kept, joined


def _track(given: Supplied, kept: Supplied, name: str) -> ReturnsTable:
    """A track of the same table. Without times, its rows are what joins it to the others."""
    table = given.table
    if table.times is not None:
        return replace(given.only([name]).table, notes=())
    judged = np.isin(table.names, kept.table.names)
    rows = ~np.isnan(table.values[:, judged]).all(axis=1)
    return ReturnsTable((name,), None, table.values[rows, table.names.index(name), None])


def _column(
    source: object, supplied: Supplied, reading: Reading, its: Reading, label: str, what: str
) -> ReturnsTable:
    """A column of the judged source that was not read as a track."""
    known = [] if supplied.runs or supplied.trades else labels(source, reading, "returns")
    if label not in known:
        if Path(label).suffix:
            return read_beside(label, its, what, what)
        hint = suggest(label, [*supplied.table.names, *filter(None, known)])
        raise BadInput(f"The {what} {quote(label)} is no track, no column and no file. {hint}")
    times = [f"time={name}" for name in named(reading, "time")]
    if supplied.table.times is None and (judged := named(reading)):
        # Read alone, each would lose its own empty rows, and the two could join a row apart.
        both = read_beside(source, replace(its, column=[*times, *judged, label]), "returns", what)
        rows = ~np.isnan(both.values[:, np.array(both.names) != label]).all(axis=1)
        table = ReturnsTable((label,), None, both.values[rows][:, np.array(both.names) == label])
    else:
        table = read_beside(source, replace(its, column=[*times, label]), "returns", what)
    return replace(table, notes=(f"The {what} is the column {quote(label)}.",))


def _require_one(table: ReturnsTable, what: str) -> None:
    if len(table.names) > 1:
        how = "Give just one" if what == "market" else f"Name one with --column {what}=NAME"
        raise BadInput(f"The {what} has {len(table.names)} tracks. {how}. {suggest('', table.names)}")


def _exists(path: str) -> bool:
    try:
        return Path(path).exists()
    except OSError:
        return False


def _beside(
    supplied: Supplied, reading: Reading, rival: ReturnsTable, its: Reading, what: str
) -> tuple[Floats, tuple[str, ...]]:
    """A rival's return on each of the table's bars, and notes on how it was read and joined."""
    if supplied.trades:
        return supplied.trades.beside(rival, what), rival.notes
    values, lack, notes = align(supplied.table, reading, rival, its, what)
    if lack:
        raise BadInput(
            f"{lack} Add what it lacks (0 on its holidays), or leave those bars out of the returns."
        )
    is_tiny = 0 < _FAR_CALMER * np.nanstd(values) < np.nanstd(supplied.table.values)
    if is_tiny and its.units == reading.units == "percent":
        remedy = " If it is in fractions, give --benchmark-units fraction." if what == "benchmark" else ""
        notes = (*notes, f"The {what} was read in percent too, and then hardly moves.{remedy}")
    return values[:, 0], (*rival.notes, *notes)
