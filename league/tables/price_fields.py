"""Which of one asset's columns hold its close, its open and the rest."""

from collections.abc import Mapping

from league.errors import BadInput
from league.tables import words
from league.tables.choice import VALUE, labelled, named, refuse_roles
from league.tables.grid import Grid, quote
from league.tables.types import Reading

Fields = dict[str, int]
"""The columns of `close`, and of any of `adjusted`, `open`, `high`, `low`, `volume`, `spread` and `carry`."""
Given = Mapping[str, str]
"""The label that `--column` gives for a field."""

FIELD_WORDS = frozenset(
    each for group in (words.ADJUSTED, words.CLOSE, *words.FIELDS.values()) for each in group if len(each) > 1
)
SCALED = ("open", "high", "low")
"""These are on the scale of the close."""


def given_fields(grid: Grid, reading: Reading) -> Given:
    """Several bare names are assets, and so name no field."""
    refuse_roles(grid.head, reading, ("track", "entry", "exit", "side"), "prices")
    given = {}
    for role in (VALUE, *words.FIELDS):
        labels = list(dict.fromkeys(named(reading, role)))
        if len(labels) == 1:
            given["close" if role == VALUE else role] = labels[0]
        elif labels and role != VALUE:
            raise BadInput(f"{grid.head}: --column names {len(labels)} columns for the {role}. Name one.")
    return given


def find_fields(
    grid: Grid, labels: Mapping[int, str], given: Given, closes: tuple[str, ...] = words.CLOSE
) -> Fields:
    """The fields among some columns, or none if there is no close."""
    own = {field: labelled(grid, labels, label, "no prices have") for field, label in given.items()}
    columns, names = list(labels), list(labels.values())
    fields = {}
    for name, synonyms in {"adjusted": words.ADJUSTED, "close": closes, **words.FIELDS}.items():
        if found := words.find(names, synonyms):
            if found[1:] and name not in own and words.word(names[found[0]]) == words.word(names[found[1]]):
                first, second = quote(names[found[0]]), quote(names[found[1]])
                if first == second:
                    raise BadInput(f"{grid.head}: two columns are called {first}. Name each apart.")
                if not (name == "adjusted" and "close" in own):
                    flag = quote(f"{name}={names[found[0]]}") if name in words.FIELDS else first
                    raise BadInput(
                        f"{grid.head}: both {first} and {second} could be the {name}. Say which, as with"
                        f" --column {flag}."
                    )
            fields[name] = columns[found[0]]
    if ticks := words.find(names, ("tickvol", "tickvolume")):
        # MetaTrader's spread is in points, whose size it does not give, and its volume is mostly zero.
        fields.pop("spread", None)
        fields["volume"] = columns[ticks[0]]
    if "close" in own and own["close"] == fields.get("adjusted"):
        del own["close"]
    elif "close" in own:
        # Nothing says that another column is on the scale of the close, as the open is.
        is_other = fields.get("close", own["close"]) != own["close"]
        dropped = ("adjusted", *(SCALED if is_other else ()))
        fields = {name: column for name, column in fields.items() if name not in dropped}
    fields = {name: column for name, column in fields.items() if column not in own.values()} | own
    if "close" not in fields and "adjusted" in fields:
        fields["close"] = fields.pop("adjusted")
    return fields if "close" in fields else {}


def describe(fields: Fields, labels: Mapping[int, str]) -> str:
    """Such as `prices from "Adj Close", open from "Open"`."""
    used = {"prices": fields.get("adjusted", fields["close"])}
    used |= {name: fields[name] for name in words.FIELDS if name in fields}
    said = [f"{name} from {quote(labels[column] or 'close')}" for name, column in used.items()]
    if "adjusted" in fields and fields.keys() & SCALED:
        said.append(f"adjusted by the ratio to {quote(labels[fields['close']])}")
    return ", ".join(said)
