"""Choose a sandbox, and test it before it runs anyone's code. One that breaks a promise runs nothing."""

import json
import os
import socket
import sys
import tempfile
import threading
from pathlib import Path

from league.errors import BadInput, EntrantFault, Refused, Unavailable, suggest
from league.runner.channel import PipeChannel
from league.runner.limits import Limits
from league.runner.sandbox.bare import Bare
from league.runner.sandbox.base import ENVIRONMENT, Sandbox
from league.runner.sandbox.bubblewrap import Bubblewrap
from league.runner.sandbox.container import ENGINES, Container

_BREACHES = {
    "network": "reach the network",
    "files": "see the host's files",
    "writing": "write to the system",
    "environment": "see the host's environment",
    "root": "run as root",
    "memory": "exceed its memory",
    "processes": "exceed its processes",
    "survivors": "outlive its run",
}
_PROBE_LIMITS = Limits(memory_mb=64, processes=8, seconds=60)

_tested: set[Sandbox] = set()
_testing = threading.Lock()


def choose(name: str | None = None, image: str | None = None, install: bool = False) -> Sandbox:
    """By default bubblewrap, or Docker where there is an image. The environment may set other defaults.

    `install` allows the libraries that programs pin to be downloaded and installed.
    """
    name = name or os.environ.get("LEAGUE_SANDBOX")
    if name != "bubblewrap":
        image = image or os.environ.get("LEAGUE_IMAGE") or None
    name = name or ("docker" if image else "bubblewrap")
    if name in ENGINES:
        if image is None:
            raise BadInput(f"--sandbox {name} needs --image NAME@sha256:DIGEST, an image with python3 in it.")
        return Container(name, image)
    if name != "bubblewrap":
        raise BadInput(f'there is no sandbox "{name}". {suggest(name, ("bubblewrap", *ENGINES))}')
    if image:
        raise BadInput("bubblewrap takes no --image. Leave it out, or use --sandbox docker or podman.")
    if sys.platform != "linux":
        raise Unavailable(
            "no code was run, because bubblewrap needs Linux. Install Docker or Podman, and set "
            "LEAGUE_SANDBOX and LEAGUE_IMAGE. To backtest code that you trust, give --unsandboxed."
        )
    return Bubblewrap(install)


def require(sandbox: Sandbox) -> None:
    """Tests the sandbox once in each process. `Bare` promises nothing."""
    with _testing:
        if isinstance(sandbox, Bare) or sandbox in _tested:
            return
        if broken := broken_promises(sandbox):
            breaches = ", ".join(_BREACHES[promise] for promise in broken)
            raise Unavailable(
                f"no code was run, because {sandbox.name} here lets a program {breaches}. {sandbox.remedy}"
            )
        _tested.add(sandbox)


def broken_promises(sandbox: Sandbox) -> list[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener, tempfile.NamedTemporaryFile() as canary:
        job: dict[str, object] = {
            "port": listener.getsockname()[1],
            "canary": canary.name,
            "environment": list(ENVIRONMENT),
            "forks_to_try": _PROBE_LIMITS.processes + 1,
            "forks": True,
            "files": {},
            "libraries": None,
        }
        try:
            with PipeChannel(sandbox, _PROBE_LIMITS, "probe", job) as channel:
                managed = json.loads(channel.exchange(b""))
        except EntrantFault as fault:
            raise Unavailable(f"{sandbox.name} failed its self-test: {fault}. {sandbox.remedy}") from None
    managed["survivors"] = channel.survivors
    return [promise for promise in _BREACHES if managed[promise]]


def check_hidden(sandbox: Sandbox, *given: object) -> None:
    """Each is a source, or a list of them."""
    sources = [source for each in given for source in (each if isinstance(each, list | tuple) else [each])]
    for path in (Path(each) for each in sources if isinstance(each, str | os.PathLike)):
        if sandbox.shows(path):
            raise Refused(
                f"{path} lies among the libraries that the sandbox shows to code. Move it elsewhere."
            )
