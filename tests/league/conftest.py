import pytest

from tests.league.auditor.eventful import eventful


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    """The eventful world, which no test may change, and its notable records."""
    return eventful(tmp_path_factory.mktemp("eventful"))
