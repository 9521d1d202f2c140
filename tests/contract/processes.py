"""Ends a background process that a test has caused to start."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path


def end(pid):
    """It need not be a child, so nothing may reap it. A zombie has ended."""
    os.kill(pid, signal.SIGTERM)
    with suppress(OSError):
        while Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z":
            time.sleep(0.02)
