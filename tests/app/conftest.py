from contextlib import ExitStack

import pytest

from tests.app.kit import Club
from tests.app.nodes import node_peer
from tests.browsers import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def club(tmp_path, monkeypatch, browser):
    """Makes a league."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Club(tmp_path, monkeypatch, browser, **options))


@pytest.fixture(scope="session")
def peer(tmp_path_factory):
    """Runs calls of `peer.js` in Node. A refusal comes back as its message."""
    return node_peer("peer.js", tmp_path_factory.mktemp("peer"))


@pytest.fixture(scope="session")
def ledger_peer(tmp_path_factory):
    """Runs calls of `ledger_peer.js` in Node. A refusal comes back as a map with the key `fault`."""
    return node_peer("ledger_peer.js", tmp_path_factory.mktemp("peer"))
