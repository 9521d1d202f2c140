import pytest

from tests.league.private.kit import Private


@pytest.fixture
def private(tmp_path):
    """A private season of four weekly rounds, all of which ada and bo have decided."""
    return Private(tmp_path).decide()
