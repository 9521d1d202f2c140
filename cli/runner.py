"""Commands that run entrants' code."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

import league
from cli import options
from cli.command import command
from cli.output import say

if TYPE_CHECKING:
    from league.config.validate import Validation
    from league.runner.asks import Ask

app = Typer()

_WHERE, MODELS = "Where code runs", "Models"

Sandbox = Annotated[
    Literal["bubblewrap", "docker", "podman"] | None,
    Option(help="By default bubblewrap, or docker if there is an --image.", rich_help_panel=_WHERE),
]
Image = Annotated[
    str | None,
    Option(metavar="NAME@DIGEST", help="A pinned container image with python3.", rich_help_panel=_WHERE),
]
Workers = Annotated[
    int | None, Option(metavar="N", help="Runs at once. By default one per core.", rich_help_panel=_WHERE)
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Send runs to this Dask cluster.", rich_help_panel=_WHERE)
]
Install = Annotated[
    bool,
    Option("--install", help="Download and install the libraries that code pins.", rich_help_panel=_WHERE),
]
Unsandboxed = Annotated[
    bool,
    Option("--unsandboxed", help="Use no sandbox. Only for code that you trust.", rich_help_panel=_WHERE),
]
Models = Annotated[
    str | None,
    Option(metavar="FILE", help="A rate card of the models that code may ask.", rich_help_panel=MODELS),
]
Record = Annotated[
    str | None,
    Option(metavar="FILE", help="Keep calls to models here, and reuse them.", rich_help_panel=MODELS),
]
Replay = Annotated[
    str | None,
    Option(metavar="FILE", help="Answer from this recording, with no network.", rich_help_panel=MODELS),
]


def host(
    models: str | None, record: str | None, replay: str | None, scheduler: str | None
) -> "AbstractContextManager[Ask | None]":
    if not models:
        if record or replay:
            raise league.BadInput("--record and --replay are for a model's calls. Give --models too.")
        return nullcontext()
    if scheduler:
        raise league.BadInput("API keys stay on this machine, so --models does not go with --scheduler.")
    return league.model_host(models, record=record, replay=replay)


def _show_validation(found: "Validation") -> None:
    for finding in found.findings:
        say(f"{finding.level}: {finding}")
    say(found.summary)


@command(app, "validate", example="validate momentum.py", show=_show_validation)
def validate(
    code: Annotated[str, Argument(metavar="CODE", help="A strategy's file or folder.")],
    season: Annotated[
        str | None, Option(metavar="FILE", help="Check that this season file gives what the code asks for.")
    ] = None,
) -> "Validation":
    """Read code without running it, and say what looks wrong. This is advice, and no safeguard."""
    return league.validate(code, season=season)


@command(app, "run", example="run fx")
def run(
    folder: options.Folder,
    season: Annotated[str | None, Option(metavar="NAME", help="Only this season.")] = None,
    give_up: Annotated[
        list[str] | None,
        Option(metavar="ENTRY", help="Run nothing, and record that this entry never will be. Repeatable."),
    ] = None,
    at: options.At = None,
    sandbox: Sandbox = None,
    image: Image = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    install: Install = False,
    models: Models = None,
    record: Record = None,
    replay: Replay = None,
) -> "league.Outcome":
    """Run the revealed code on the released prices, and record its decisions. Safe to interrupt."""
    with host(models, record, replay, scheduler) as ask:
        return league.run(
            folder,
            season=season,
            give_up=give_up or (),
            at=at,
            sandbox=sandbox,
            image=image,
            workers=workers,
            scheduler=scheduler,
            ask=ask,
            install=install,
        )
