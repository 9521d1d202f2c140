"""The `demo` command, which plays and verifies a season on real prices."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import league
from cli.command import command
from cli.output import console, say
from cli.tables import FIGURES, VERDICT_STYLES, new_table, print_table, show_board
from cli.verification import show_verification
from league.errors import escaped

app = Typer()


def _show_false_prices(played: "league.Demo") -> None:
    from rich.text import Text

    screen, (comparison,) = console(), played.caught.comparisons
    screen.print("\nForgery 2: the operator lies", style="bold")
    screen.print(
        "A trader ran a league of her own, tossed coins, and released false prices that suit her bets."
    )
    screen.print(
        f"Plain `league verify` {'passes' if played.forged else 'FAILS'}, since her signatures and "
        "arithmetic are right."
    )
    screen.print("With --prices, it scores her decisions again on prices of your own:\n")
    figures = {name: FIGURES[name] for name in ("total_return", "sharpe")}
    headings = [heading for heading, _ in figures.values()]
    table = new_table("Her record", "Verdict", *headings, right=tuple(headings))
    for label, board in (("as she signed it", comparison.signed), ("on the true prices", comparison.own)):
        for row in board or ():
            cells = (show(row.figures[name] or 0) for name, (_, show) in figures.items())
            table.add_row(label, Text(row.verdict_words, style=VERDICT_STYLES.get(row.verdict, "")), *cells)
    print_table(table)
    screen.print(f"\nWith the true prices, the answer is: {played.caught.assurance}.", style="bold")


def show_demo(played: "league.Demo") -> None:
    screen, public = console(), played.folder / "public"
    screen.print(f"Played a season of sealed weekly decisions on {played.credit}.\n")
    show_board(played.board)
    say()
    for lesson in played.lessons:
        screen.print(escaped(lesson))
    say()
    show_verification(played.verification, brief=True)
    screen.print(
        "\nThis league can never be confirmed, because it is a rehearsal: it was played just now on past "
        "prices, so nothing shows that its decisions came first."
    )
    outcome = (
        f"fails: {played.edited.says['log']}" if played.edited.failure else "VERIFIES, which it must not"
    )
    screen.print("\nForgery 1: someone edits the published files", style="bold")
    screen.print(escaped(f"A copy with {played.edit} {outcome}."))
    _show_false_prices(played)
    say("\nNow try:")
    say(f"  league verify {public} --id {played.verification.league_id}")
    say(f"  league explain {public} {played.board.rows[0].entry}")
    say(f"  league verify {played.forged_public} --prices {played.true_prices}")
    say(f"  a browser on {(public / 'index.html').resolve().as_uri()}")
    if played.practice_says:
        screen.print("\nNow play", style="bold")
        screen.print(escaped(played.practice_says))
    if played.practice_link:
        say(f"\n  {played.practice_link}")


@command(app, "demo", example="demo --entrants 40 --rounds 260", show=show_demo)
def demo(
    folder: Annotated[
        Path | None, Argument(metavar="DIR", help="Where to put it. By default, a temporary folder.")
    ] = None,
    entrants: Annotated[int, Option(metavar="N", help="The size of the field.")] = 12,
    rounds: Annotated[int, Option(metavar="R", help="Weeks to play, up to 500.")] = 52,
    serve: Annotated[
        bool, Option("--serve", help="Then run a practice league for an hour, to enter from a browser.")
    ] = False,
) -> "league.Demo":
    """Play a season on real prices, publish it, verify it, and catch two forgeries."""
    return league.demo(folder, entrants=entrants, rounds=rounds, serve=serve)
