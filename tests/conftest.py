from contextlib import closing
from functools import partial, wraps

import pytest
from hypothesis import settings

import league
from tests.app.nodes import SecondVerifier
from tests.app.shadow import compare
from tests.outside import has_node_modules, reference_data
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


@pytest.fixture(scope="session", autouse=True)
def _second_opinion(request):
    """Whatever folder a test has Python verify, the TypeScript verifier must give the same answer."""
    with pytest.MonkeyPatch.context() as patch:
        if has_node_modules():
            verify, second = league.verify, request.getfixturevalue("second")
            patch.setattr(league, "verify", wraps(verify)(partial(compare, verify, second)))
        yield


@pytest.fixture
def world(tmp_path):
    """A rehearsal league with one open season of four weekly rounds."""
    return World(tmp_path)


@pytest.fixture
def cli(capsys):
    return partial(run, capsys)
