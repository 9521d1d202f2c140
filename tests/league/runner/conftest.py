import re
import subprocess
import tarfile
from pathlib import Path

import pytest

from league.errors import Unavailable
from league.runner.isolation import require
from league.runner.sandbox.container import Container
from tests.league.runner.kit import bubblewrap
from tests.outside import missing, program

SYSTEM_PYTHON = Path("/usr/bin/python3")
UNUSED = (
    "test",
    "config-",
    "idlelib",
    "lib2to3",
    "tkinter",
    "distutils",
    "ensurepip",
    "pydoc_data",
    "asyncio",
)


@pytest.fixture(scope="session")
def podman(tmp_path_factory):
    """Podman with storage of its own, and an image made from this machine's Python. No registry is needed."""
    program("podman"), program("runc")
    if not SYSTEM_PYTHON.exists():
        missing(str(SYSTEM_PYTHON))
    folder = tmp_path_factory.mktemp("podman")
    (folder / "storage.conf").write_text(
        f'[storage]\ndriver = "vfs"\ngraphroot = "{folder}/graph"\nrunroot = "{folder}/run"\n'
    )
    (folder / "containers.conf").write_text(
        '[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\n'
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONTAINERS_STORAGE_CONF", str(folder / "storage.conf"))
        patch.setenv("CONTAINERS_CONF", str(folder / "containers.conf"))
        _pack_python(folder / "image.tar")
        imported = subprocess.run(
            ["podman", "import", "-q", folder / "image.tar"], capture_output=True, text=True
        )
        if imported.returncode:
            pytest.skip(f"podman cannot import an image here: {imported.stderr[-200:]}")
        sandbox = Container("podman", imported.stdout.split()[-1])
        try:
            require(sandbox)
        except Unavailable as error:
            # Without control groups Podman cannot keep its promises, and refusing is the right answer.
            pytest.skip(str(error))
        yield sandbox


@pytest.fixture(params=["bubblewrap", "podman"])
def sandbox(request):
    return bubblewrap() if request.param == "bubblewrap" else request.getfixturevalue("podman")


def _pack_python(target):
    script = "import sysconfig; print(sysconfig.get_path('stdlib'))"
    library = Path(subprocess.check_output([SYSTEM_PYTHON, "-c", script], text=True).strip())
    programs = [SYSTEM_PYTHON, Path("/usr/bin/env")]
    linked = subprocess.check_output(["ldd", *programs, *library.glob("lib-dynload/_ctypes.*")], text=True)

    def needed(member):
        return None if Path(member.name).name.startswith(UNUSED) else member

    with tarfile.open(target, "w", dereference=True) as image:
        for path in {*programs, *map(Path, re.findall(r"(/\S+) \(0x", linked))}:
            image.add(path)
        image.add(library, filter=needed)
