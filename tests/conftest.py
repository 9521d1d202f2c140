from contextlib import closing
from functools import partial

import pytest
from hypothesis import settings

from tests.app.nodes import SecondVerifier
from tests.outside import reference_data
from tests.world import World, run

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data that is not part of the project."""
    return reference_data()


@pytest.fixture(scope="session")
def second(tmp_path_factory):
    """The TypeScript verifier."""
    with closing(SecondVerifier(tmp_path_factory.mktemp("second"))) as verifier:
        yield verifier


@pytest.fixture
def world(tmp_path):
    """A rehearsal league with one open season of four weekly rounds."""
    return World(tmp_path)


@pytest.fixture
def cli(capsys):
    return partial(run, capsys)
