"""The tree of commands. All of it is slow to build, so a call gets only its own branch."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from typing import Annotated

import typer

import league
from cli import groups
from cli.help import Group
from cli.output import say

_MODULES = (
    "anchors entrant verifier auditor operator routine audit backtest demo inspect lab mcp model new "
    "researcher runner serve traces"
)
"""They are searched in this order, and a group's help lists their commands in it."""
_GROUPS = {"commit": groups.commit, "reveal": groups.reveal, "key": groups.key}
_OWN_GROUPS = ("model", "inspect")
"""The modules whose commands stand under the module's name."""


def whole_tree() -> typer.Typer:
    return _root(dict.fromkeys(_branches()))


def tree_for(arguments: Sequence[str]) -> typer.Typer:
    """With only the command that these arguments call. If they call none, help and errors need them all."""
    for group, branch in _branches():
        for command in branch.registered_commands:
            words = [group, command.name] if group else [command.name]
            if words == list(arguments[: len(words)]):
                alone = typer.Typer()
                alone.registered_commands.append(command)
                return _root([(group, alone)])
    return whole_tree()


def _branches() -> Iterator[tuple[str | None, typer.Typer]]:
    """Each with the name of its group. Any module may add to the shared groups, so those come after each."""
    for name in _MODULES.split():
        yield name if name in _OWN_GROUPS else None, import_module(f"{__package__}.{name}").app
        yield from _GROUPS.items()


def _root(branches: Iterable[tuple[str | None, typer.Typer]]) -> typer.Typer:
    root = typer.Typer(
        cls=Group,
        callback=_options,
        add_completion=False,
        context_settings={"max_content_width": 120},
        epilog="`league COMMAND --help` gives a command's flags, and an example.",
    )
    for group, branch in branches:
        root.add_typer(branch, name=group, cls=Group)
    return root


def _show_version(asked: bool) -> None:
    if asked:
        say(f"forward-league {league.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """A trading league whose results anyone can check. Start with `league demo`."""
