"""What some tests need from outside the project. Without it they skip, except in CI, where they fail."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ECB_PRICES = ROOT / "league/showcase/ecb-2015-2024.csv"
NODE_MODULES = ROOT / "league/app/node_modules"


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def reference_data():
    folder = ROOT / os.environ.get("LEAGUE_REFERENCE_DATA", "../shared")
    if not (folder / "m6").is_dir():
        missing("the reference data: set LEAGUE_REFERENCE_DATA")
    return folder.resolve()


def program(name):
    return shutil.which(name) or missing(f"{name} on the PATH")


def has_node_modules():
    return bool(os.environ.get("CI")) or NODE_MODULES.is_dir()


def node_module(path):
    file = NODE_MODULES / path
    return file if file.exists() else missing(f"{path} from npm: run `make app`")
