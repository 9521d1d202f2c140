"""The first release, from git's history, for benchmarks to time beside today's code."""

import compileall
import shutil
import subprocess
import sys
from pathlib import Path

FIRST_RELEASE = "38da0ac"


def unpack(folder):
    """Into a new folder, which it gives back. With that first in `sys.path`, `import league` finds it."""
    archive, repository = folder.with_suffix(".zip"), Path(__file__).parents[2]
    subprocess.run(["git", "archive", "-o", archive, FIRST_RELEASE], cwd=repository, check=True)
    shutil.unpack_archive(archive, folder)
    compileall.compile_dir(folder, quiet=1)
    return folder


def first_release(folder):
    """Unpacks it, and gives the command that runs it on this environment's libraries."""
    start = f"import sys; sys.path[0] = {str(unpack(folder))!r}; from cli.main import main; sys.exit(main())"
    return sys.executable, "-c", start
