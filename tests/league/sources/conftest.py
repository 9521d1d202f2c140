import pytest

from tests.services.internet import internet


@pytest.fixture
def net():
    with internet() as net:
        yield net
