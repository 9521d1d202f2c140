import re

import pytest

from ledger.timelock.chain import Beacon
from tests.services.drand import Drand


@pytest.fixture(scope="session")
def real_beacons(shared):
    listed = re.findall(r"^round (\d+) +([0-9a-f]{96})$", (shared / "vectors/README.md").read_text(), re.M)
    return {int(round): Beacon(int(round), bytes.fromhex(signature)) for round, signature in listed}


@pytest.fixture(scope="session")
def drand():
    return Drand()
