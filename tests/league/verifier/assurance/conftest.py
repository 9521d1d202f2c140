import time

import pytest

from tests.league.verifier.assurance.real import Real


@pytest.fixture
def real(tmp_path, monkeypatch):
    """Opens a league that keeps real time, given its season's settings. Every clock then shows its time."""

    def found(**season):
        made = Real(tmp_path)
        monkeypatch.setattr(time, "time", lambda: made.now.timestamp())
        return made.start(**season)

    return found
