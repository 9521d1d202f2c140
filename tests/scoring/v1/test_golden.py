"""Scorer 1 gives these bytes for ever. If a change moves the digest, it belongs in a new scorer."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from tests.outside import ROOT
from tests.scoring.v1.golden import digest

DIGEST = "827db82ee78e1b92941dce984767b8354fd1bda288743b1c32932c82836e22df"

SIMD = " ".join(np.show_config(mode="dicts")["SIMD Extensions"].get("found", []))
X86 = platform.machine().lower() in ("x86_64", "amd64")
OLDEST, OLDER = ("Prescott", "Nehalem") if X86 else ("ARMV8", "CORTEXA53")


def test_the_golden_boards_have_not_changed():
    assert digest() == DIGEST


@pytest.mark.parametrize(
    "machine",
    [
        {"OPENBLAS_CORETYPE": OLDEST, "OPENBLAS_NUM_THREADS": "1", "NPY_DISABLE_CPU_FEATURES": SIMD},
        {"OPENBLAS_CORETYPE": OLDER, "OPENBLAS_NUM_THREADS": "2", "PYTHONHASHSEED": "7"},
    ],
    ids=["oldest kernel, one thread, no SIMD", "another kernel, two threads"],
)
def test_another_machine_gives_the_same_bytes(machine):
    command = [sys.executable, "-m", "tests.scoring.v1.golden"]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | machine, capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == DIGEST
