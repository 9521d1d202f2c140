"""The `mcp` command, which offers the league's calls to a language model as tools."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cli.help import Command
from cli.output import print_json, warn

app = Typer()


@app.command(
    "mcp", cls=Command, epilog="Example: league mcp work --league https://example.org/fx --key ada.key"
)
def mcp(
    folder: Annotated[
        Path, Argument(metavar="FOLDER", help="The only folder whose files the model may use.")
    ],
    leagues: Annotated[
        list[str] | None,
        Option("--league", metavar="LEAGUE", help="A URL or folder that the model may read, and play in."),
    ] = None,
    key: Annotated[
        Path | None, Option(metavar="FILE", help="Your key file. It adds enter, decide and reveal.")
    ] = None,
    policy: Annotated[
        str | None, Option(metavar="FILE", help="Whom its verify trusts about time, or `public`.")
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print the settings with which a client starts this, and stop.")
    ] = False,
) -> None:
    """Give a language model tools to judge, verify and play, over MCP on standard input and output."""
    from league.lab.mcp.setup import set_up

    setup = set_up(folder, leagues or (), key, policy)
    warn(*setup.warnings)
    if as_json:
        print_json(setup.client_settings())
    else:
        from league.lab.mcp.server import serve

        serve(setup)
