"""Installs the libraries that a program pins, with uv, into a folder that a sandbox then shows to it.

This happens outside any sandbox, so nothing of a library may run here. Only wheels are taken, which need no
build, and they are unpacked into a folder that is on no interpreter's path, where a `.pth` file is inert.
"""

import json
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from league.config.pins import PIN, library_of
from league.errors import BadInput, Unavailable, install
from league.protocol.values import listed, show_time
from league.runner.sandbox.bare import Bare
from league.runner.sandbox.base import Libraries, Sandbox, python_version
from league.runner.sandbox.bubblewrap import Bubblewrap
from league.sources.cache import cache_folder
from ledger.display import one_line
from ledger.hashing import blob_digest

INSTALL_SECONDS = 15 * 60
OLDEST_UV = (0, 11, 15)
"""Before it, the name of a wheel's entry point could lead out of the folder, and overwrite any file."""


class NotInstalled(Unavailable):
    """Nothing was run, so this costs an entry none of its tries."""


@dataclass(frozen=True)
class Wanted:
    pins: tuple[str, ...]
    before: int | None = None
    """Files that were uploaded after this time are not taken."""
    is_entered: bool = False
    """In a league the pins are taken as they are. An entrant's own try first checks that none is missing."""

    def __str__(self) -> str:
        return listed(self.pins)


def with_libraries(sandbox: Sandbox, wanted: Wanted) -> Sandbox:
    """Raises `NotInstalled`, or `BadInput` if the pins of a try leave out a dependency."""
    if not isinstance(sandbox, Bubblewrap | Bare):
        raise NotInstalled(
            f"the code pins {wanted}, and a container has only its image's libraries. Use bubblewrap, on "
            "Linux, with --install."
        )
    if not sandbox.install:
        raise NotInstalled(f"the code pins {wanted}. To download and install that, give --install.")
    return replace(sandbox, libraries=_installed(wanted))


def _installed(wanted: Wanted) -> Libraries:
    """A folder is named for the hashes of its wheels, and appears whole or not at all."""
    try:
        home = cache_folder().resolve() / "libraries"
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".building-", dir=home) as scratch:
            lock, versions = _resolve(wanted, Path(scratch))
            wheels = blob_digest(" ".join(sorted(re.findall(r"--hash=(\S+)", lock))).encode()).hex()
            about = f"{sys.implementation.cache_tag}{getattr(sys, 'abiflags', '')} {sysconfig.get_platform()}"
            folder = home / blob_digest(f"{about}\n{wheels}".encode()).hex()[:32]
            if not folder.is_dir():
                _build(wanted, lock, Path(scratch), folder)
            return Libraries(folder, versions, wheels)
    except OSError as error:
        raise NotInstalled(
            f"cannot install {wanted}: {error}. Set LEAGUE_CACHE to a folder with room for it."
        ) from None


def _resolve(wanted: Wanted, scratch: Path) -> tuple[str, tuple[str, ...]]:
    """A requirements file with hashes, and its pins."""
    (scratch / "pins.txt").write_text("\n".join(wanted.pins))
    options = ["--generate-hashes", "--no-header", "--no-annotate"]
    options += ["--no-deps"] if wanted.is_entered else []
    lock = _uv(["compile", "pins.txt", *options], wanted, scratch)
    versions = tuple(line.split()[0] for line in lock.replace("\\\n", "").splitlines() if line.strip())
    if odd := [each for each in versions if not PIN.fullmatch(each)]:
        raise NotInstalled(f'cannot install {wanted}: uv chose "{odd[0]}", which is not a public release.')
    if unpinned := sorted(set(map(library_of, versions)) - set(map(library_of, wanted.pins))):
        raise BadInput(
            f"the code gets only the libraries that it pins, and those need {listed(unpinned)} too. Put this "
            f"line in its league.toml:\nrequires = {json.dumps(versions)}"
        )
    return lock, versions


def _build(wanted: Wanted, lock: str, scratch: Path, folder: Path) -> None:
    (scratch / "lock.txt").write_text(lock)
    # The sandbox cannot save bytecode, and compiling pandas on every run would use up a program's time.
    options = ["--target=site", "--no-deps", "--require-hashes", "--compile-bytecode", "--link-mode=copy"]
    _uv(["install", "--requirements=lock.txt", *options], wanted, scratch)
    site = scratch / "site"
    for path in (site, *site.rglob("*")):
        path.chmod(0o755)  # Under root, the program is another user.
    try:
        site.rename(folder)
    except OSError:
        if not folder.is_dir():  # Otherwise another process was quicker.
            raise


def _uv(arguments: Sequence[str], wanted: Wanted, scratch: Path) -> str:
    """In `scratch`, because uv obeys the settings of the folder that it runs in, which may be a bundle."""
    command = [_uv_program(wanted), "pip", *arguments, "--only-binary=:all:", "--quiet", "--color=never"]
    command += [f"--python={sys.executable}", "--no-python-downloads"]
    when = ""
    if wanted.before is not None:
        command.append(f"--exclude-newer={show_time(wanted.before)}")
        when = f" that were uploaded before {show_time(wanted.before)}"
    try:
        done = subprocess.run(
            command,
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=INSTALL_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise NotInstalled(f"installing {wanted} took over {INSTALL_SECONDS // 60} minutes.") from None
    if done.returncode:
        raise NotInstalled(
            f"cannot install {wanted} from wheels{when}, for {python_version()}. uv says: "
            f"{one_line(done.stderr, 600).removesuffix('.')}. Check the pins, and that uv reaches your index."
        )
    return done.stdout


def _uv_program(wanted: Wanted) -> str:
    try:
        from uv import find_uv_bin

        program = find_uv_bin()
        said = subprocess.check_output([program, "--version"], text=True)
    except (ImportError, OSError, subprocess.CalledProcessError):
        raise NotInstalled(
            f"installing {wanted} needs uv. {install('pins')}. If pip says that uv is there already, run "
            "`pip install --force-reinstall uv`."
        ) from None
    if tuple(map(int, re.findall(r"\d+", said)[:3])) < OLDEST_UV:
        raise NotInstalled(
            f"installing {wanted} needs uv {'.'.join(map(str, OLDEST_UV))} or newer, because an older one "
            f"lets a wheel overwrite your files. This is {one_line(said)}. Run `pip install --upgrade uv`."
        )
    return program
