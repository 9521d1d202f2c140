"""The columns that a user chose with `--column`. A reader asks here before it goes by a column's label."""

from collections.abc import Iterable, Mapping

from league.errors import BadInput, suggest
from league.tables import words
from league.tables.grid import Grid, quote
from league.tables.types import Reading

VALUE = "value"
"""The role of a column that is named alone: the prices, the weights or the returns."""
RIVALS = ("benchmark", "incumbent", "factor")
"""These name a column of another file than the one that is judged."""
ROLES = (VALUE, "time", "asset", "track", "weight", "entry", "exit", "side", *words.FIELDS, *RIVALS)


def named(reading: Reading, role: str = VALUE) -> list[str]:
    """The labels that were given for a role, as `NAME` or as `ROLE=NAME`."""
    if reading.column is None:
        return []
    given = [reading.column] if isinstance(reading.column, str) else reading.column or ()
    parts = ((each, *each.partition("=")) for each in map(str, given))
    pairs = [(key, name) if sign and key in ROLES else (VALUE, each) for each, key, sign, name in parts]
    return [name.strip() for key, name in pairs if key == role]


def chosen(grid: Grid, reading: Reading, role: str = VALUE) -> list[int]:
    """The columns that were named for a role, in the order given. A name that the table lacks is refused."""
    return [labelled(grid, dict(enumerate(grid.names)), name) for name in dict.fromkeys(named(reading, role))]


def refuse_roles(place: str, reading: Reading, roles: Iterable[str], holds: str) -> None:
    """Refuses a column that was named for any of `roles`, which a source that `holds` this has no use for."""
    for role in roles:
        if given := named(reading, role):
            flag = quote(given[0] if role == VALUE else f"{role}={given[0]}")
            raise BadInput(f"{place}: this holds {holds}, so --column {flag} has no use. Leave it out.")


def labelled(grid: Grid, labels: Mapping[int, str], name: str, absent: str = "no column has") -> int:
    """The one column among `labels` that has this label, in its own case or else in any."""
    found = [column for column, label in labels.items() if label == name]
    found = found or [column for column, label in labels.items() if label.casefold() == name.casefold()]
    if not found:
        hint = suggest(name, [label for label in labels.values() if label])
        raise BadInput(f"{grid.head}: --column names {quote(name)}, but {absent} that label. {hint}")
    if len(found) > 1:
        raise BadInput(f"{grid.head}: {len(found)} columns are called {quote(name)}. Rename all but one.")
    return found[0]
