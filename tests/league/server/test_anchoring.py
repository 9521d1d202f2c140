import queue
import threading
import time

import pytest

import league
from league.server import anchoring
from league.store.pending_times import pending_times
from tests.services.server import HOUR, configure, live_league, live_season
from tests.world import before

SETTINGS = '[anchor]\ntimestamps = ["http://127.0.0.1:1"]'


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(anchoring, "LOOK_SECONDS", 0.1)
    monkeypatch.setattr(anchoring, "RETRY_SECONDS", (0.01, 0.01))


def test_a_deadline_is_anchored_through_an_outage_while_commits_go_on(world, monkeypatch):
    calls, told, answer = queue.SimpleQueue(), queue.SimpleQueue(), threading.Event()
    outages = [league.Unavailable("nothing answered.")]

    def anchor(folder):
        calls.put(folder)
        if outages:
            raise outages.pop()
        answer.wait(30)
        return league.Outcome("Anchored.", warnings=("one witness is down",))

    monkeypatch.setattr("league.operator.anchors.anchor", anchor)
    world.enter("ada")
    configure(world.folder, SETTINGS)
    with league.serve(world.folder, warn=told.put) as server:
        league.commit_decision(server.link, {"AAA": 1}, key=world.key("ada"), at=before(1))
        assert calls.empty()
        league.commit_decision(server.link, {"AAA": 1}, key=world.key("ada"), at=before(2))
        assert [calls.get(timeout=30) for _ in range(2)] == [world.folder] * 2
        assert league.commit_decision(server.link, {"BBB": 1}, key=world.key("ada")).receipt
        answer.set()
        assert "nothing answered" in told.get(timeout=30)
        assert told.get(timeout=30) == "one witness is down"
        assert calls.get(timeout=30) == world.folder
        time.sleep(0.3)
    assert calls.empty()


def test_a_deadline_waits_for_settings_and_for_what_was_stamped_before_it(tmp_path, monkeypatch):
    folder, real = live_league(tmp_path / "live", live_season(deadline := int(time.time()) + HOUR)), time.time
    with pending_times(folder) as pending:
        stamp = pending.take()
        monkeypatch.setattr(time, "time", lambda: real() + 1.5 * HOUR)
        configure(folder, SETTINGS)
        assert anchoring._look(folder)[0] == 0
        pending.release(stamp)
        assert anchoring._look(folder)[0] == deadline
        configure(folder, "")
        assert anchoring._look(folder)[0] == 0
