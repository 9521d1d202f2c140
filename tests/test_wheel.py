"""The wheel holds one package, `league`, with the other source folders moved inside it."""

import os
import runpy
import subprocess
import sys
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.app.kit import built_app
from tests.outside import ROOT
from tests.services.loopback import serving

HOOK = runpy.run_path(str(ROOT / ".packaging/hook.py"))
rewrite = HOOK["rewrite"]
MOVED = {"ledger": "league._ledger"}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path_factory.mktemp("dist")))
    with ZipFile(wheel) as archive:
        assert len(archive.namelist()) == len(set(archive.namelist()))
        archive.extractall(folder := tmp_path_factory.mktemp("site"))
    return folder


def test_the_wheel_has_one_import_name_and_its_types(unpacked):
    assert [each.name for each in unpacked.iterdir() if each.suffix != ".dist-info"] == ["league"]
    assert {"py.typed", "__init__.pyi"} <= {each.name for each in (unpacked / "league").iterdir()}


def test_the_wheel_has_the_app_that_the_checkout_builds_and_none_of_its_sources(unpacked):
    assert (unpacked / "league/site/app.html").read_bytes() == built_app()
    assert not (unpacked / "league/app").exists()


def test_without_npms_registry_the_wheel_is_built_all_the_same(tmp_path, monkeypatch):
    with serving(lambda *_: (404, b"")) as registry:
        monkeypatch.setenv("npm_config_registry", registry)
        monkeypatch.setenv("npm_config_cache", str(tmp_path / "cache"))
        (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path))
    with ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if "site/app." in name} == {"league/site/app.py"}


def test_a_lock_file_that_does_not_fit_stops_the_build(tmp_path):
    (app := tmp_path / "league/app").mkdir(parents=True)
    (tmp_path / "league/views/assets").mkdir(parents=True)
    (app / "package.json").write_text("{}")
    with pytest.raises(RuntimeError, match="EUSAGE"):
        HOOK["build_app"](tmp_path, tmp_path / "scratch")


def test_no_module_of_the_wheel_imports_a_users_own(unpacked, tmp_path):
    for name in ("scoring", "ledger", "cli"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(f'{__name__} was imported')\n")
    script = """
import pkgutil, sys, league
assert league.__file__.startswith(sys.argv[1])
for module in pkgutil.walk_packages(league.__path__, "league."):
    if ".guest." not in module.name:
        __import__(module.name)
assert league.verify(sys.argv[2]).ok
assert len(league._ledger.anchors.roots.public_roots()) > 100
"""
    command = [sys.executable, "-c", script, unpacked, ROOT / "fixtures/golden/1/league/public"]
    env = os.environ | {"PYTHONPATH": str(unpacked)}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("source", "shipped"),
    [
        ("from ledger import ledger", "from league._ledger import ledger"),
        ("from ledger.a import (\n    b,\n)", "from league._ledger.a import (\n    b,\n)"),
        ("if ledger: from ledger import a", "if ledger: from league._ledger import a"),
    ],
)
def test_an_import_follows_its_package(source, shipped):
    assert rewrite(source.encode(), MOVED, "a.py") == shipped.encode()


@pytest.mark.parametrize(
    "source", [b"from ledgers import a", b"from .ledger import a", b"'''\nfrom ledger import a'''"]
)
def test_nothing_else_is_rewritten(source):
    assert rewrite(source, MOVED, "a.py") == source


def test_an_import_that_cannot_follow_stops_the_build():
    with pytest.raises(ValueError, match=r"a\.py:2: `import ledger\.codec` names a package"):
        rewrite(b"\nimport ledger.codec", MOVED, "a.py")
