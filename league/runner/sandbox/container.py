"""Docker or Podman. The image supplies `python3` and whatever else programs may use."""

import contextlib
import re
import secrets
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

from league.errors import BadInput
from league.runner.guest.supervisor import NOBODY
from league.runner.limits import SCRATCH_BYTES, Limits
from league.runner.sandbox.base import BUNDLE_FOLDER, ENVIRONMENT, Process, boot_arguments, spawn

ENGINES = ("docker", "podman")

_PINNED = re.compile(r"(\w[\w.:/-]*@)?sha256:[0-9a-f]{64}")
_SUPERVISOR_BYTES = 32 * 2**20
_REMOVE_SECONDS = 30


@dataclass(frozen=True)
class Container:
    name: str
    image: str
    libraries = None

    def __post_init__(self) -> None:
        if not _PINNED.fullmatch(self.image):
            raise BadInput(
                f'image "{self.image}" is not pinned, so it could change. Give --image NAME@sha256:DIGEST, '
                f"as listed by `{self.name} images --digests`."
            )

    @property
    def remedy(self) -> str:
        return (
            f"Install {self.name} with control groups that it may use, and run `{self.name} pull "
            f"{self.image}`. The image needs python3, 3.11 or newer."
        )

    @property
    def contents(self) -> str:
        return self.image

    def start(self, limits: Limits) -> Process:
        label = f"league-{secrets.token_hex(8)}"
        memory = limits.memory_bytes + SCRATCH_BYTES + _SUPERVISOR_BYTES
        arguments = [
            *(self.name, "run", "--rm", "--interactive", f"--name={label}", "--pull=never"),
            *("--network=none", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges"),
            *(f"--user={NOBODY}:{NOBODY}", "--hostname=sandbox", "--log-driver=none", "--workdir=/"),
            *(f"--memory={memory}", f"--memory-swap={memory}", f"--pids-limit={limits.processes + 1}"),
            # Podman's own defaults are higher than some hosts allow, and then nothing starts.
            *("--ulimit=nofile=1024:1024", "--ulimit=nproc=16384:16384"),
            f"--tmpfs=/tmp:rw,exec,mode=1777,size={SCRATCH_BYTES}",
            # Engines pass on the host's proxy settings, which may hold a password. `env -i` drops them.
            *("--entrypoint=env", self.image, "-i", *(f"{name}={to}" for name, to in ENVIRONMENT.items())),
            *("python3", *boot_arguments()),
        ]
        popen = spawn(arguments, self.remedy)
        once = threading.Lock()

        def kill() -> None:
            # Killing the client would leave the container running, so the engine is asked first.
            with once:
                if popen.returncode is None or popen.returncode < 0:
                    self._remove(label)
                    popen.kill()
                    popen.wait()

        # The kernel's per-user count would span every container, so the engine's limit stands alone.
        settings = {"confined": True, "folder": BUNDLE_FOLDER, "paths": [], "processes": None}
        return Process(popen, kill, settings)

    def shows(self, path: Path) -> bool:
        return False

    def _remove(self, label: str) -> None:
        at_once = ["--time=0"] if self.name == "podman" else []
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            command = [self.name, "rm", "--force", *at_once, label]
            subprocess.run(command, capture_output=True, timeout=_REMOVE_SECONDS, check=False)
