"""Read tracks of returns. What could be prices or percents is refused until the caller says which."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from league.errors import BadInput, suggest
from league.tables import words
from league.tables.choice import ROLES, VALUE, named, refuse_roles
from league.tables.documents import Json, document_or_value
from league.tables.grid import quote, quote_some
from league.tables.objects import Named, document_grids, grids
from league.tables.series import Series, join
from league.tables.submissions import is_submissions, submission_tracks
from league.tables.tracks import tracks_in
from league.tables.trades import is_trades, nested_trades, read_trades, trades_in
from league.tables.types import UNANSWERED, Reading, ReturnsTable, Trades
from scoring.v1.field import Track

__all__ = ["read_returns", "read_supplied", "read_trades"]


def read_supplied(
    source: object, reading: Reading = UNANSWERED, *, seeds: int = 1
) -> ReturnsTable | Trades | tuple[Track, ...]:
    """Whichever a source holds: returns by bar, a list of trades, or SharpeBench's submissions."""
    found = document_or_value(source, "returns", reading)
    if isinstance(found, Json) and is_submissions(found.value):
        return submission_tracks(found, reading, seeds)
    tables = nested_trades(found, reading) or list(document_grids(found))
    if len(tables) == 1 and is_trades(tables[0][1], reading):
        return trades_in(tables[0][1], reading)
    return _table(tables, reading)


def read_returns(source: object, reading: Reading = UNANSWERED, *, name: str = "returns") -> ReturnsTable:
    """The tracks in a file, a list, an array of bars by tracks, a DataFrame or a mapping of these.

    `name` is what to call a source that is not a file, in messages and if its one track has no name.
    """
    return _table(grids(source, name, reading), reading)


def _table(tables: Iterable[Named], reading: Reading) -> ReturnsTable:
    series: list[Series] = []
    notes: list[str] = []
    tables = list(tables)
    if named(reading) and any(given is not None for given, _ in tables):
        tables, reading, notes = _picked(tables, reading)
    for given, grid in tables:
        if is_trades(grid, reading):
            raise BadInput(
                f"{grid.head}: these are trades, not returns by bar. Judge them with `league check`."
            )
        refuse_roles(grid.head, reading, ("side", "weight", *words.FIELDS), "returns by bar")
        found, said = tracks_in(grid, reading)
        if given is not None and len(found) > 1:
            raise BadInput(
                f"{grid.name}: this is a table, where one track should be. Give each its own name."
            )
        series += [replace(each, name=given or each.name) for each in found]
        notes += said if given is None else []
    names: dict[str, Series] = {}
    for each in series:
        if names.setdefault(each.name, each) is not each:
            raise BadInput(f"{each.place(0)}: two tracks are called {quote(each.name)}. Name each apart.")
    joined = join(series, list(names), "returns")
    if len(series) == 1 and (empty := int(np.isnan(series[0].values).sum())):
        notes.append(f"Rows that have no return, and are left out: {empty:,}.")
    return ReturnsTable(
        tuple(names), joined.times if joined.clock else None, joined.values, joined.clock, tuple(notes)
    )


def _picked(tables: list[Named], reading: Reading) -> tuple[list[Named], Reading, list[str]]:
    """The keys of a mapping are its columns. With the choices that are left for each series, and a note."""
    wanted, keys = named(reading), [str(given) for given, _ in tables]
    if absent := [name for name in wanted if name not in keys]:
        hint = suggest(absent[0], keys)
        raise BadInput(f"--column names {quote(absent[0])}, but no series has that name. {hint}")
    roles = [f"{role}={name}" for role in ROLES if role != VALUE for name in named(reading, role)]
    rest = [key for key in keys if key not in wanted]
    kept: list[Named] = [(given, grid) for given, grid in tables if given in wanted]
    return kept, replace(reading, column=roles), [f"Left out {quote_some(rest)}."] if rest else []
