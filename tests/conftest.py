from contextlib import ExitStack, closing
from functools import partial

import pytest
from hypothesis import settings

import league
from tests.app.nodes import SecondVerifier
from tests.app.shadow import shadowed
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
            patch.setattr(league, "verify", shadowed(request.getfixturevalue("second")))
        yield


@pytest.fixture
def lower_limit(monkeypatch, tmp_path_factory):
    """Gives a limit another value in both verifiers. It takes the dotted path of the Python constant."""

    def lower(target, value):
        monkeypatch.setattr(target, value)
        if has_node_modules():
            second = SecondVerifier(tmp_path_factory.mktemp("second"), {target.rpartition(".")[2]: value})
            monkeypatch.setattr(league, "verify", shadowed(stack.enter_context(closing(second))))

    with ExitStack() as stack:
        yield lower


@pytest.fixture
def world(tmp_path):
    """A rehearsal league with one open season of four weekly rounds."""
    return World(tmp_path)


@pytest.fixture
def cli(capsys):
    return partial(run, capsys)
