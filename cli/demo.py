"""The `demo` command, which plays and verifies a season on real prices."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import league
from cli.command import command
from cli.output import console, say
from cli.tables import show_board
from cli.verification import show_verification
from league.errors import escaped

app = Typer()


def show_demo(played: "league.Demo") -> None:
    screen, public = console(), played.folder / "public"
    screen.print(f"Played a season of sealed weekly decisions on {played.credit}.\n")
    show_board(played.board)
    say()
    for lesson in played.lessons:
        screen.print(escaped(lesson))
    say()
    show_verification(played.verification, brief=True)
    outcome = (
        f"fails: {played.edited.says['log']}" if played.edited.failure else "VERIFIES, which it must not"
    )
    screen.print(escaped(f"\nA copy with {played.edit} {outcome}."))
    say("\nNow try:")
    say(f"  league verify {public} --id {played.verification.league_id}")
    say(f"  league explain {public} {played.board.rows[0].entry}")
    say(f"  a browser on {(public / 'index.html').resolve().as_uri()}")


@command(app, "demo", example="demo --entrants 40 --rounds 260", show=show_demo)
def demo(
    folder: Annotated[
        Path | None, Argument(metavar="DIR", help="Where to put it. By default, a temporary folder.")
    ] = None,
    entrants: Annotated[int, Option(metavar="N", help="The size of the field.")] = 12,
    rounds: Annotated[int, Option(metavar="R", help="Weeks to play, up to 500.")] = 52,
) -> "league.Demo":
    """Play a season on real prices, publish it, verify it, and catch a forged copy."""
    return league.demo(folder, entrants=entrants, rounds=rounds)
