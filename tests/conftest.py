import pytest
from hypothesis import settings

from tests.outside import reference_data

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data that is not part of the project."""
    return reference_data()
