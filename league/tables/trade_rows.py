"""Lists of trades that give each trade two rows, one for its entry and one for its exit."""

import re
from dataclasses import replace

from league.errors import BadInput
from league.tables import words
from league.tables.choice import named
from league.tables.grid import JOINT, Grid, quote
from league.tables.time_column import find_times
from league.tables.types import Reading

_LEG = re.compile(r"(entry|exit)(?:\s+(long|short))?", re.I)
_NUMBER = ("trade", "tradeid", "tradenumber", "tradeno", "id")
_SEARCHED = 1000


def leg_column(grid: Grid) -> int | None:
    """The column that says "Entry Long", "Exit Long" and the like."""
    for column, held in enumerate(grid.columns):
        if isinstance(held, str) and _LEG.search(held, endpos=_SEARCHED):
            sample = grid.sample(column)
            if 2 * sum(bool(_LEG.fullmatch(cell)) for cell in sample) >= len(sample) > 0:
                return column
    return None


def paired(grid: Grid, reading: Reading) -> Grid:
    """A row for each trade. What is not a time or a price comes from the row of its exit."""
    if (legs := leg_column(grid)) is None:
        return grid
    timed, numbers = find_times(grid, reading), words.find(grid.names, _NUMBER)
    if not timed or not numbers or named(reading, "entry") or named(reading, "exit"):
        raise BadInput(
            f"{grid.head}: {quote(grid.names[legs])} gives entries and exits a row each. Give each trade one"
            ' row, or give both of its rows a time and the same number under "trade".'
        )
    rows: dict[str, dict[str, int]] = {}
    sides = []
    for row, (number, cell) in enumerate(zip(grid.cells(numbers[0]), grid.cells(legs), strict=True)):
        if not (leg := _LEG.fullmatch(cell.strip())):
            raise grid.bad_cell(row, legs, "is no entry and no exit. Mend it, or remove the row.")
        if rows.setdefault(number.strip(), {}).setdefault(leg[1].lower(), row) != row:
            raise grid.bad_cell(
                row, numbers[0], f"has a second {leg[1].lower()}. Give each trade its number."
            )
        sides.append(leg[2] or "")
    if lone := [row for pair in rows.values() if len(pair) < 2 for row in pair.values()]:
        cause = "has only one of its two rows. Add the other, or remove the trade if it is open."
        raise grid.bad_cell(lone[0], numbers[0], cause)
    entries, exits = ([pair[leg] for pair in rows.values()] for leg in ("entry", "exit"))
    clock = [column for column in timed if column is not None]
    both = {"time": list(map(" ".join, zip(*map(grid.cells, clock), strict=True)))}
    prices = [c for c, label in enumerate(grid.names) if words.word(label).startswith("price")][:1]
    if prices:
        both["price"] = grid.cells(prices[0])
    made = [
        (f"{leg} {what}", both[what], at)
        for what in both
        for leg, at in (("entry", entries), ("exit", exits))
    ]
    made += [("side", sides, entries)] if any(sides) else []
    kept = (column for column in range(len(grid.names)) if column not in (legs, *clock, *prices))
    made += [(grid.names[column], grid.cells(column), exits) for column in kept]
    note = (
        f"{grid.name}: two rows for each trade, paired by {quote(grid.names[numbers[0]])}, with the side in"
        f" {quote(grid.names[legs])} and the times in {quote(grid.names[timed.date])}."
    )
    return replace(
        grid,
        names=[label for label, _, _ in made],
        columns=[JOINT.join(cells[row] for row in at) for _, cells, at in made],
        lines=[grid.lines[row] for row in exits],
        labels=(),
        short={},
        notes=(*grid.notes, note),
    )
