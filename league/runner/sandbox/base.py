"""The one interface that every sandbox has."""

import platform
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Protocol

from league.errors import Unavailable
from league.runner.limits import Limits

BUNDLE_FOLDER = "/tmp/bundle"

ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONHASHSEED": "0",
    # Sums split over threads come out differently on machines with different numbers of cores.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "GOMAXPROCS": "1",
}


@dataclass(frozen=True)
class Process:
    popen: subprocess.Popen[bytes]
    kill: Callable[[], None]
    """Ends it and all that it started, from any thread, any number of times."""
    settings: Mapping[str, Any]
    """What the guest must know of its sandbox: `confined`, `folder`, `paths`, `processes` and any
    `libraries`."""


@dataclass(frozen=True)
class Libraries:
    folder: Path
    versions: tuple[str, ...]
    """A pin for each library in the folder."""
    wheels: str
    """A digest of the hashes of the files that the index offers for those pins."""

    def existing(self) -> str:
        if not self.folder.is_dir():
            raise Unavailable(
                f"this machine lacks the libraries in {self.folder}. If it is a worker, leave out "
                "--scheduler, because they are installed only where the command runs."
            )
        return str(self.folder)


def python_version() -> str:
    return f"Python {platform.python_version()} on {platform.machine()}"


class Sandbox(Protocol):
    """A small, hashable value, so that it can be sent to a worker and tested there."""

    @property
    def name(self) -> str: ...

    @property
    def remedy(self) -> str:
        """What to install or change if it breaks a promise."""

    @property
    def contents(self) -> str:
        """What programs find inside. A rerun with other contents may round differently."""

    @property
    def libraries(self) -> Libraries | None:
        """Those that programs get in place of the host's."""

    def start(self, limits: Limits) -> Process: ...

    def shows(self, path: Path) -> bool:
        """Whether a program inside could read this file of the host."""


@dataclass(frozen=True)
class HostPython:
    """A sandbox that runs this machine's Python, for which libraries can therefore be installed."""

    install: bool = False
    """Whether the person in charge of this machine allows that."""
    libraries: Libraries | None = None


@cache
def guest_source(name: str) -> str:
    return files("league.runner.guest").joinpath(f"{name}.py").read_text(encoding="utf-8")


def boot_arguments() -> list[str]:
    return ["-B", "-X", "utf8", "-c", guest_source("boot")]


def spawn(arguments: Sequence[str], remedy: str, **options: Any) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(
            arguments, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True, **options
        )
    except OSError as error:
        raise Unavailable(f"cannot start {arguments[0]}: {error.strerror}. {remedy}") from None
