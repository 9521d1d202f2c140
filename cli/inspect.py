"""Commands that show how a file is read."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import league
from cli import options
from cli.command import command
from cli.output import say, warn
from cli.tables import new_table, print_table
from league.errors import escaped

if TYPE_CHECKING:
    from league.research.inspector import Inspection

app = Typer(help="Show how a file is read, and what looks wrong in it.")

_ROWS_SHOWN = 120
_FIGURES = (
    "Prices",
    "First",
    "Last",
    "Weight",
    "Bars",
    "Trades",
    "Mean",
    "Worst",
    "Best",
    "Windows",
    "Returns",
)


def _show(found: "Inspection") -> None:
    say(found.summary)
    _show_rows(found)
    if found.realism:
        _show_rows(found.realism)
        say("\n" + found.realism.summary)
    warn(*found.warnings)


def _show_rows(found: "Inspection | league.Realism") -> None:
    table = new_table(*found.headings, right=_FIGURES)
    for row in found.rows[:_ROWS_SHOWN]:
        table.add_row(*map(escaped, row))
    say()
    print_table(table)
    if hidden := found.rows[_ROWS_SHOWN:]:
        say(f"And {len(hidden):,} more, which --json lists.")
    if found.notes:
        say("\n" + "\n".join(found.notes))


@command(app, "prices", example="inspect prices AAA=aaa.csv others.xlsx", show=_show)
def prices(
    files: options.PriceFiles,
    place: Annotated[
        str | None, Option("--league", metavar="LEAGUE", help="Also compare with what it has released.")
    ] = None,
    season: options.Season = None,
    realism: Annotated[
        bool, Option("--realism", help="Also test for what real markets show, such as fat tails.")
    ] = False,
    *,
    reading: "league.Reading",
) -> "Inspection":
    """Show how prices are read. Warn of gaps, stale values and jumps that look like splits."""
    return league.inspect_prices(files, reading=reading, league=place, season=season, realism=realism)


@command(app, "weights", example="inspect weights weights.csv", show=_show)
def weights(
    file: Annotated[Path, Argument(metavar="FILE", help="Rows of asset and weight.")],
    *,
    reading: "league.Reading",
) -> "Inspection":
    """Show how weights and forecasts are read."""
    return league.inspect_weights(file, reading=reading)


@command(app, "returns", example="inspect returns returns.csv --units percent", show=_show)
def returns(
    file: Annotated[Path, Argument(metavar="FILE", help="Returns by bar, trades, or a submissions file.")],
    seeds: Annotated[
        int, Option(metavar="N", min=1, help="In a submissions file, the runs in each window.")
    ] = 1,
    *,
    reading: "league.Reading",
) -> "Inspection":
    """Show how returns, trades or submissions are read."""
    return league.inspect_returns(file, reading=reading, seeds=seeds)
