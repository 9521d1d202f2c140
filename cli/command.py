"""Makes a command of a function that returns a result: adds `--json`, prints, and sets the exit status."""

import inspect
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import typer

import league
from cli import options
from cli.help import Command
from cli.output import print_json, reader_may_leave, show_outcome


class Result(Protocol):
    def to_json(self) -> Any: ...


F = TypeVar("F", bound=Callable[..., Result])


def command(
    app: typer.Typer, name: str, *, example: str, show: Callable[[Any], None] = show_outcome
) -> Callable[[F], F]:
    """A parameter named `reading` becomes the flags for reading files. A result that is not `ok` exits
    with its `exit_status`, or else 1.

    Quote the annotations of that parameter and of the result, so that `--help` imports neither.
    """

    def register(function: F) -> F:
        own = dict(inspect.signature(function).parameters)
        reads = own.pop("reading", None) is not None
        added = [_flag("as_json", options.Json, False)]
        added += [_flag(flag, kind, None) for flag, kind in options.READING.items() if reads]

        def run(*, as_json: bool, **given: Any) -> None:
            if reads:
                given["reading"] = league.Reading(**{flag: given.pop(flag) for flag in options.READING})
            result = function(**given)
            with reader_may_leave():
                if as_json:
                    print_json(result.to_json())
                else:
                    show(result)
            if getattr(result, "ok", True) is False:
                raise typer.Exit(getattr(result, "exit_status", 1))

        parameters = [*own.values(), *added]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        app.command(name, cls=Command, help=function.__doc__, epilog=f"Example: league {example}")(run)
        return function

    return register


def _flag(name: str, annotation: object, default: object) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
