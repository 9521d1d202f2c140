"""Runs a command from the operator's own settings, within a time and a size of output."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from league.config.keys import PASSPHRASE_VARIABLE
from league.config.limits import MAX_FILE_BYTES
from league.config.times import show_duration
from league.errors import Unavailable

_POLL_SECONDS = 0.01
_QUOTED_BYTES = 600


class Hook(NamedTuple):
    name: str
    """What messages call it."""
    words: str | tuple[str, ...]
    """Text goes to the system's shell, and a list is run as it stands."""
    timeout: int


def run_hook(command: Hook, folder: Path, variables: Mapping[str, str], limit: int = MAX_FILE_BYTES) -> bytes:
    """What it printed. It runs in `folder`, with no input and without the key's passphrase."""
    inherited = {name: value for name, value in os.environ.items() if name != PASSPHRASE_VARIABLE}
    # Files, because a pipe stays open for as long as any helper that the command leaves running, such as ssh.
    with TemporaryFile() as output, TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                command.words,
                shell=isinstance(command.words, str),
                cwd=folder,
                env=inherited | dict(variables),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
        except OSError as error:
            raise Unavailable(f"{command.name} could not start: {error.strerror}.") from None
        try:
            fault = _watch(process, command.timeout, limit, output, errors)
        finally:
            if process.poll() is None:
                _stop(process)
        if fault:
            said = _last_words(errors)
            raise Unavailable(f"{command.name} {fault}" + (f' and said "{said}".' if said else "."))
        output.seek(0)
        return output.read(limit)


def _watch(process: "subprocess.Popen[bytes]", timeout: int, limit: int, *files: IO[bytes]) -> str | None:
    """Wait for it, and say what went wrong, if anything did."""
    until = time.monotonic() + timeout
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
        if sum(map(_size, files)) > limit:
            return f"printed more than {limit:,} bytes"
        if process.returncode is not None:
            return f"ended with status {process.returncode}" if process.returncode else None
        if time.monotonic() > until:
            return f"was stopped after its timeout of {show_duration(timeout)}"


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """End it, and all that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _last_words(file: IO[bytes]) -> str:
    file.seek(max(0, _size(file) - _QUOTED_BYTES))
    return " ".join(file.read(_QUOTED_BYTES).decode(errors="replace").split())
