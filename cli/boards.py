"""Commands for anyone who wants to see a league."""

from typing import Annotated

from typer import Option, Typer

import league
from cli import options
from cli.command import command
from cli.scored import show_diagnostics
from cli.tables import show_board

app = Typer()


def _show(shown: "league.Board") -> None:
    show_board(shown)
    show_diagnostics(shown)


@command(app, "board", example="board fx/public", show=_show)
def board(
    place: options.League,
    season: options.Season = None,
    round: Annotated[int | None, Option(metavar="R", help="Only this round's own figures.")] = None,
    as_of: Annotated[
        int | None, Option(metavar="INDEX", help="What the records up to this one project to.")
    ] = None,
    live: Annotated[bool, Option("--live", help="What the log projects to now, signed or not.")] = False,
    diagnostics: Annotated[bool, Option("--diagnostics", help="Add statistics that decide nothing.")] = False,
    view_key: options.ViewKeys = None,
) -> "league.Board":
    """Show a season's latest signed board, and why each row stands where it does."""
    return league.board(
        place,
        season=season,
        round=round,
        as_of=as_of,
        live=live,
        diagnostics=diagnostics,
        view_key=view_key or (),
    )
