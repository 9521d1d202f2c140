"""A verifier's commands."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option, Typer

import league
from cli import options
from cli.command import command
from cli.tables import show_verification

app = Typer()


@command(app, "verify", example="verify fx/public --id LEAGUE_ID", show=show_verification)
def verify(
    place: options.League,
    league_id: Annotated[
        str | None, Option("--id", metavar="ID", help="The id of the league that you mean.")
    ] = None,
    policy: Annotated[Path | None, Option(metavar="FILE", help="Whom you trust for timing.")] = None,
    require: Annotated[
        Literal["operator", "timestamped", "witnessed"] | None,
        Option(help="Fail if any round's timing is weaker."),
    ] = None,
    since: Annotated[
        list[Path] | None, Option(metavar="CHECKPOINT", help="A checkpoint that you saved.")
    ] = None,
    receipt: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A receipt, or a folder of them.")
    ] = None,
    prices: Annotated[
        list[str] | None, Option(metavar="FILE", help="Prices of your own to compare with.")
    ] = None,
    rerun: Annotated[bool, Option("--rerun", help="Run the entries' code again, in the sandbox.")] = False,
    entry: Annotated[
        str | None, Option(metavar="NAME", help="Also say what may be believed of this row.")
    ] = None,
    season: options.Season = None,
    *,
    reading: "league.Reading",
) -> "league.Verification":
    """Check a published league from its first record, and recompute every board."""
    return league.verify(
        place,
        league_id=league_id,
        policy=policy,
        since=since or (),
        receipt=receipt or (),
        require=require,
        prices=prices or None,
        rerun=rerun,
        entry=entry,
        season=season,
        reading=reading,
    )
