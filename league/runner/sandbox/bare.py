"""No sandbox at all, for backtests of one's own code. Only the limits on time and output hold."""

import contextlib
import os
import shutil
import signal
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from league.runner.limits import Limits
from league.runner.sandbox.base import HostPython, Process, boot_arguments, spawn


@dataclass(frozen=True)
class Bare(HostPython):
    name = contents = "none"
    remedy = "Check that this Python can start."

    def start(self, limits: Limits) -> Process:
        environment = {**os.environ, "PYTHONHASHSEED": "0"}
        libraries = self.libraries and self.libraries.existing()
        python = [sys.executable, "-S"] if libraries else [sys.executable]
        popen = spawn([*python, *boot_arguments()], self.remedy, env=environment)
        folder = tempfile.mkdtemp(prefix="league-")

        def kill() -> None:
            if sys.platform == "win32":
                popen.kill()
            else:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(popen.pid, signal.SIGKILL)
            popen.wait()
            shutil.rmtree(folder, ignore_errors=True)

        settings = {"confined": False, "folder": folder, "paths": [], "processes": None}
        return Process(popen, kill, {**settings, "libraries": libraries})

    def shows(self, path: Path) -> bool:
        return True
