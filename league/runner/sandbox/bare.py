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
from league.runner.sandbox.base import Process, boot_arguments, spawn


@dataclass(frozen=True)
class Bare:
    name = contents = "none"
    remedy = "Check that this Python can start."

    def start(self, limits: Limits) -> Process:
        environment = {**os.environ, "PYTHONHASHSEED": "0"}
        popen = spawn([sys.executable, *boot_arguments()], self.remedy, env=environment)
        folder = tempfile.mkdtemp(prefix="league-")

        def kill() -> None:
            if sys.platform == "win32":
                popen.kill()
            else:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(popen.pid, signal.SIGKILL)
            popen.wait()
            shutil.rmtree(folder, ignore_errors=True)

        return Process(popen, kill, {"confined": False, "folder": folder, "paths": [], "processes": None})

    def shows(self, path: Path) -> bool:
        return True
