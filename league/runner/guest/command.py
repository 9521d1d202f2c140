"""Hands the pipes to an agent that speaks JSON lines itself, in any language."""

from __future__ import annotations

import os
import sys

from .link import prepare

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def serve(job: dict[str, Any]) -> None:
    os.environ["LEAGUE_SEED"] = str(job["seed"])
    if job["main"]:
        _run_script(job["main"], job["command"], job["seed"])
        return
    try:
        if os.name == "nt":  # There, exec starts another process and ends this one.
            import subprocess

            sys.exit(subprocess.call(job["command"]))
        os.execvp(job["command"][0], job["command"])
    except OSError as error:
        sys.exit(f"cannot start {job['command'][0]}: {error.strerror}")


def _run_script(path: str, arguments: list[str], seed: int) -> None:
    """In this interpreter, which saves starting another. Each line is sent as soon as it is printed."""
    import runpy

    prepare(os.path.abspath(path), seed)  # noqa: PTH100
    sys.argv = [path, *arguments]
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    runpy.run_path(path, run_name="__main__")
