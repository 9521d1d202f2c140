import pytest

from league.lab import chat
from tests.league.lab.kit import KEY, double
from tests.league.runner.kit import bubblewrap


@pytest.fixture(autouse=True)
def _alone(monkeypatch, tmp_path):
    """No test sees the user's journal or endpoints, and none waits between tries."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.delenv("LEAGUE_JOURNAL", raising=False)
    for role in ("GENERATOR", "JUDGE"):
        for name in ("BASE_URL", "API_KEY", "MODEL", "ENABLED"):
            monkeypatch.delenv(f"{role}_{name}", raising=False)
    monkeypatch.setattr(chat, "PAUSES", (0, 0))


@pytest.fixture
def sandboxed():
    bubblewrap()


@pytest.fixture
def model(monkeypatch):
    """A double on loopback, named as the generator."""
    with double() as server:
        monkeypatch.setenv("GENERATOR_BASE_URL", server.url)
        monkeypatch.setenv("GENERATOR_API_KEY", KEY)
        monkeypatch.setenv("GENERATOR_MODEL", "double")
        yield server
