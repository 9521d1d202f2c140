"""Printing. Text that came from users stays text: it can neither style nor steer a terminal."""

import json
import math
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from league.errors import escaped

if TYPE_CHECKING:
    from rich.console import Console

    import league

_NOTES_SHOWN = 10
_PIPE_WIDTH = 200
_QUIET_SECONDS = 0.5


def say(text: str = "") -> None:
    sys.stdout.write(escaped(text) + "\n")


def complain(label: str, text: str) -> None:
    sys.stdout.flush()
    sys.stderr.write(f"{label}: {escaped(' '.join(text.splitlines()))}\n")


def warn(*warnings: str) -> None:
    for warning in warnings:
        complain("warning", warning)


@contextmanager
def reader_may_leave() -> Iterator[None]:
    """Printing ends quietly once the reader has seen enough, as with `| head`. The exit status stands."""
    with suppress(BrokenPipeError):
        yield
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_json(document: Any, *, indent: int | None = 2) -> None:
    sys.stdout.write(json.dumps(_finite(document), indent=indent) + "\n")


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity, so what is undefined is null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def console() -> "Console":
    """For tables. Give it text that has been through `escaped`."""
    from rich.console import Console

    class Screen(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # Rich would exit with 1, which means that the answer is no.

    return Screen(
        markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else _PIPE_WIDTH
    )


def show_outcome(outcome: "league.Outcome") -> None:
    warn(*outcome.warnings)
    say(outcome.message)
    notes = outcome.details.get("notes", ())
    for note in notes[:_NOTES_SHOWN]:
        say(note)
    if len(notes) > _NOTES_SHOWN:
        say(f"And {len(notes) - _NOTES_SHOWN:,} more notes, which --json shows.")
    if outcome.receipt_file:
        say(f"It is record {outcome.index}. Keep the receipt: {outcome.receipt_file}")


def progress_bar(items: Iterable[Any], total: int, label: str) -> Iterator[Any]:
    """Appears only on a terminal, and only once the work has taken a moment."""
    rest, began, done = iter(items), time.monotonic(), 0
    for item in rest:
        yield item
        done += 1
        if time.monotonic() - began > _QUIET_SECONDS:
            break
    if done < total:
        from rich.console import Console
        from rich.progress import track

        yield from track(
            rest, label, total=total, completed=done, transient=True, console=Console(stderr=True)
        )
    else:
        yield from rest
