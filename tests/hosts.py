"""An operator's settings for tests: a host that is a folder, and a vendor that is a file."""

import json
import sys

from ledger.checkpoint import parse_checkpoint
from tests.world import write_prices

_COPY = """
import pathlib, shutil, sys
host = pathlib.Path(sys.argv[1])
if host.with_suffix(".down").exists():
    sys.exit("the host is down")
shutil.copytree("public", host, dirs_exist_ok=True)
with host.with_suffix(".log").open("a") as log:
    print(len(list(host.glob("receipts/*"))), file=log)
"""


def python(code, *arguments):
    """A command for the settings, in TOML."""
    return json.dumps([sys.executable, "-S", "-c", code, *map(str, arguments)])


def add_settings(world, text):
    with (world.folder / "private/settings.toml").open("a") as file:
        file.write(text + "\n")


def vendor(world, table="prices"):
    path = write_prices(world.root / "vendor.csv", world.prices)
    add_settings(world, f"[{table}]\ncommand = {python('import sys; print(open(sys.argv[1]).read())', path)}")
    return path


class Host:
    def __init__(self, world):
        self.folder = world.root / "host"
        add_settings(world, f"[publish]\npush = {python(_COPY, self.folder)}")

    def go_down(self):
        self.folder.with_suffix(".down").touch()

    def come_back(self):
        self.folder.with_suffix(".down").unlink()

    @property
    def size(self):
        return parse_checkpoint((self.folder / "checkpoint").read_bytes()).size

    @property
    def pushes(self):
        """For each push so far, how many receipts and refusals the host had after it."""
        return [int(line) for line in self.folder.with_suffix(".log").read_text().split()]
