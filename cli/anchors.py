"""Commands that speak to outside services about time: witnesses, timestamp authorities and drand."""

from typing import Annotated

from typer import Option, Typer

import league
from cli import groups, options
from cli.command import command

app = Typer()


@command(app, "anchor", example="anchor fx")
def anchor(folder: options.Folder, at: options.At = None) -> "league.Outcome":
    """Have the witnesses and authorities in the operator's settings vouch for the published log."""
    return league.anchor(folder, at=at)


@command(groups.reveal, "timelocked", example="reveal timelocked fx --relay https://api.drand.sh")
def reveal_timelocked(
    place: options.League,
    relay: Annotated[str, Option(metavar="URL", help="A drand relay. Its beacons are checked, not trusted.")],
    at: options.At = None,
    out: options.Out = None,
) -> "league.Outcome":
    """Open every timelocked decision that is due. Anyone may, and it takes no key."""
    return league.reveal_timelocked(place, relay=relay, at=at, out=out)
