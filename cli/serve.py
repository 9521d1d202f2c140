"""The `serve` command, which runs the operator's server."""

import signal
import sys
import time
from typing import Annotated

from typer import Option, Typer

import league
from cli import options
from cli.help import Command
from cli.output import print_json, say, warn

app = Typer()

_LOOK_SECONDS = 0.1


@app.command("serve", cls=Command, epilog="Example: league serve fx --port 8080")
def serve(
    folder: options.Folder,
    port: Annotated[int, Option(metavar="P", help="The port to listen on. 0 picks a free one.")] = 8080,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="The address to listen on. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    as_json: options.Json = False,
) -> None:
    """Take entrants' statements over HTTP and serve the published league, until interrupted."""
    caught: list[int] = []
    with league.serve(folder, port=port, host=host, warn=warn) as server:
        before = {
            number: signal.signal(number, lambda number, _: caught.append(number))
            for number in (signal.SIGINT, signal.SIGTERM)
        }
        if as_json:
            print_json(server.to_json(), indent=None)
        else:
            say(f"Serving {folder} at {server.url}")
            say(f"Give entrants and verifiers the link with its id: {server.link}")
        sys.stdout.flush()
        while not caught:
            time.sleep(_LOOK_SECONDS)
        # A second signal ends it at once.
        for number, handler in before.items():
            signal.signal(number, handler)
