"""A Python strategy's end of the pipes: one JSON line in, one out."""

# Importing pathlib would slow every run.
# ruff: noqa: PTH109, PTH118, PTH119, PTH120, PTH123

from __future__ import annotations

import errno
import json
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any, NoReturn

READY = b"ready\n"
"""Written once, before any of the entrant's code runs. Whatever fails earlier is the host's fault."""

_CAUSES = {
    errno.EAGAIN: "A strategy may not start processes",
    errno.ENETUNREACH: "The sandbox has no network",
    errno.ENOENT: "The sandbox holds only the bundle's files",
    errno.ENOSPC: "The sandbox's scratch space is full",
}


class Link:
    """Takes over standard input and output, so that a strategy's `print` goes to standard error."""

    def __init__(self) -> None:
        self.has_received = False
        self._in = open(os.dup(0), "rb")  # noqa: SIM115 (open until the process ends)
        self._out = open(os.dup(1), "wb")  # noqa: SIM115
        self._encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
        self._decode = json.JSONDecoder().raw_decode
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    def receive(self) -> Any:
        if not (line := self._in.readline()):
            os._exit(0)
        self.has_received = True
        return self._decode(line.decode())[0]

    def send(self, message: object) -> None:
        self._out.write(self._encode(message).encode() + b"\n")
        self._out.flush()

    def ask(self, request: object) -> Any:
        """Put a request to the host, such as a model call, and wait for its answer."""
        self.send({"ask": request})
        return self.receive()["answer"]


def run(job: dict[str, Any], play: Callable[[Link, ModuleType, dict[str, Any]], None]) -> NoReturn:
    """Load the entrant's module and `play` it. Whatever it raises is reported as its fault."""
    link = Link()
    host = sys.modules["league_host"] = type(sys)("league_host")
    vars(host)["ask"] = link.ask
    folder = os.getcwd()
    try:
        play(link, _load(os.path.join(folder, job["main"]), job["seed"]), job)
    except BaseException as error:
        error.__context__ = None
        kind = "memory" if isinstance(error, MemoryError) else "crash"
        link.send({"fault": kind, "reason": _describe(error, folder), "starting": not link.has_received})
    os._exit(1)


def prepare(path: str, seed: int) -> None:
    """Make this interpreter ready for the entrant's file, with the global generators seeded."""
    import random
    import site

    site.setquit()
    random.seed(seed)
    sys.path.insert(0, os.path.dirname(path))
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(seed)
    else:
        sys.meta_path.insert(0, _NumpySeeder(seed))


class _NumpySeeder:
    """Seeds NumPy whenever the program imports it. Importing it here would slow every run."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def find_spec(self, name: str, path: Any, target: object = None) -> Any:
        if name != "numpy.random":
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_seed(module: Any) -> None:
            execute(module)
            module.seed(self._seed)

        spec.loader.exec_module = execute_and_seed
        return spec


def _load(path: str, seed: int) -> ModuleType:
    prepare(path, seed)
    name = os.path.basename(path).removesuffix(".py")
    # Backtrader and dataclasses look a class's module up by its name.
    module = sys.modules[name] = type(sys)(name)
    module.__file__ = path
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec", dont_inherit=True), vars(module))
    return module


def _describe(error: BaseException, folder: str) -> str:
    """The error, at the innermost line of the bundle that it passed through."""
    place, trace = "", error.__traceback__
    while trace:
        path = trace.tb_frame.f_code.co_filename
        if path.startswith(folder):
            place = f"{os.path.relpath(path, folder)} line {trace.tb_lineno}: "
        trace = trace.tb_next
    text = f"{place}{type(error).__name__}: {error}".removesuffix(": ")[:1000]
    system_error = getattr(error, "reason", error)  # urllib wraps it.
    cause = _CAUSES.get(system_error.errno or 0) if isinstance(system_error, OSError) else None
    return f"{text}. {cause}" if cause else text
