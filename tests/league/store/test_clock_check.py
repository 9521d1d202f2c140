"""No writer believes a clock that has jumped, and no honest league is stopped for being quiet."""

import shutil
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock

import pytest

import league
from league.server import write_queue
from league.store.clock_check import WrongClock
from league.store.parcel import Parcel
from league.store.time_sources import SLACK
from league.verifier.assurance.clock import CLOCK_SLACK
from tests.hosts import add_settings, vendor
from tests.league.site.doubtful import LiveWorld
from tests.services.authority import timestamp_authority
from tests.services.drand import chain_json, drand_relay
from tests.services.server import until
from tests.services.settings import use_services
from tests.services.witness import witness_double
from tests.world import files_of, season_file

HOUR, DAY, YEAR = 3_600, 86_400, 365 * 86_400


@pytest.fixture
def live(tmp_path, monkeypatch):
    """Ada's first decision is sealed to the operator."""
    world = LiveWorld(tmp_path, monkeypatch, season_file(reveal={"seal": "operator"}), max_jump=None)
    world.enter("ada")
    world.commit("ada", 1)
    return world


def today(world, days=0):
    return datetime.fromtimestamp(world.now + days * DAY, UTC).date()


WRITERS = {
    "tick": lambda world: league.tick(world.folder),
    "publish": lambda world: league.publish(world.folder),
    "accept": lambda world: league.accept(world.folder, world.notes),
    "reveal data": lambda world: league.reveal_data(world.folder, world.prices),
    "reveal decision": lambda world: world.reveal("ada"),
    "rule": lambda world: league.rule(world.folder, disqualify="ada", reason="None."),
    "withdraw": lambda world: league.withdraw(world.folder, key=world.key("ada")),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_no_writer_acts_on_a_clock_that_is_a_year_ahead(live, writer):
    vendor(live)
    published, size = files_of(live.public), live.size
    live.now += YEAR
    with pytest.raises(WrongClock, match="365 days after the league last ran"):
        WRITERS[writer](live)
    assert (files_of(live.public), live.size) == (published, size)
    live.now -= YEAR
    assert live.commit("ada", 1, {"CCC": 1}).changed


def test_a_server_takes_nothing_on_such_a_clock_and_tells_its_operator(live, monkeypatch):
    monkeypatch.setattr("league.entrant.remote.calls.GIVE_UP_SECONDS", 0)
    warnings, size = [], live.size
    with league.serve(live.folder, warn=warnings.append) as server:
        live.now += YEAR
        with pytest.raises(league.Unavailable):
            league.reveal_decision(server.link, key=live.key("ada"))
    assert ("nothing outside confirms it" in warnings[0], live.size) == (True, size)


def test_an_idle_server_keeps_track_of_its_clock(live, monkeypatch):
    monkeypatch.setattr(write_queue, "IDLE_SECONDS", 0.01)
    note = live.folder / "cache/notes/clock.json"
    with league.serve(live.folder):
        for _ in range(3):
            live.now += 10 * DAY
            until(lambda: str(int(live.now)) in note.read_text())
    assert league.publish(live.folder).changed


def test_the_operator_confirms_with_a_date_that_goes_stale(live, cli):
    live.now += 60 * DAY
    assert cli("tick", live.folder).status == 3
    assert "--today says" in cli("tick", live.folder, "--today", today(live, -2)).err
    assert cli("tick", live.folder, "--today", "now").status == 2
    assert cli("tick", live.folder, "--today", stated := today(live)).status == 0
    assert league.reveal_data(live.folder, live.prices).changed
    live.now += YEAR
    assert cli("tick", live.folder, "--today", stated).status == 3


@pytest.mark.parametrize("keeps_its_disk", [True, False])
def test_a_quiet_league_whose_timer_runs_is_never_stopped(tmp_path, monkeypatch, keeps_its_disk):
    world = LiveWorld(tmp_path, monkeypatch, max_jump=None)
    folder = world.folder
    league.tick(folder)
    size = world.size
    for run in range(10):
        world.now += 9 * DAY
        if not keeps_its_disk:
            shutil.copytree(folder / "public", (folder := tmp_path / f"run-{run}") / "public")
            league.restore(folder / "public", world.folder / "private", folder)
        assert league.tick(folder).ok
    assert league.status(folder).size == size
    assert league.verify(folder).ok


@contextmanager
def dated_host():
    """A web host whose `Date` is its `time`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(404)
            self.send_header("Date", formatdate(host.time, usegmt=True))
            self.send_header("Age", host.age)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as host:
        host.url, host.age = f"http://127.0.0.1:{host.server_port}", 0
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.shutdown()


@pytest.fixture(params=["host", "authority", "witness", "relay"])
def outside(request, live):
    """One service that the settings name. Its clock is its `time`."""
    made = {
        "host": dated_host,
        "authority": timestamp_authority,
        "witness": witness_double,
        "relay": drand_relay,
    }
    with made[request.param]() as service:
        if request.param == "host":
            add_settings(live, f"[clock]\nhosts = ['{service.url}']")
        elif request.param == "relay":
            reveal = {"seal": "drand", "chain": chain_json(service.chain)}
            league.open_season(live.folder, season_file(name="locked", reveal=reveal))
            add_settings(live, f"[drand]\nrelay = '{service.url}'")
        else:
            use_services(live.folder, *(([service], []) if request.param == "witness" else ([], [service])))
        service.time = int(live.now)
        yield service


def test_a_service_that_agrees_lets_a_league_catch_up_unattended(live, outside):
    live.now += 100 * DAY
    outside.time = int(live.now) - 30
    assert league.reveal_data(live.folder, live.prices, season="spring").rounds == (1, 2, 3, 4)


def test_a_service_that_disagrees_refuses_even_a_small_jump(live, outside):
    live.now += 2 * HOUR
    with pytest.raises(WrongClock, match=r"clock says 2024-01-05T15:00:00Z, but .*(T13:00:00Z|no beacon)"):
        league.tick(live.folder)


def test_a_service_that_is_down_stops_only_a_far_jump(live):
    with timestamp_authority() as authority:
        use_services(live.folder, [], [authority])
        authority.status = 503
        live.now += 10 * DAY
        assert league.publish(live.folder).changed
        live.now += 20 * DAY
        with pytest.raises(WrongClock, match="answered 503"):
            league.publish(live.folder)


def test_one_broken_clock_outside_and_a_cached_page_stop_nothing(live):
    with dated_host() as broken, dated_host() as cache:
        add_settings(live, f"[clock]\nhosts = ['{broken.url}', '{cache.url}']")
        live.now += YEAR
        broken.time, cache.time, cache.age = 10**9, time.time() - DAY, DAY
        assert league.publish(live.folder).changed


def test_the_writer_allows_what_a_verifier_does():
    assert SLACK == CLOCK_SLACK


def test_a_slow_clock_lets_in_no_late_decision(live):
    with dated_host() as host:
        add_settings(live, f"[clock]\nhosts = ['{host.url}']")
        host.time = live.now + 2 * HOUR
        live.now -= 3 * DAY
        with pytest.raises(WrongClock, match="says 2024-01-05T15:00:00Z"):
            league.commit_decision(live.folder, {"CCC": 1}, key=live.key("ada"), round=1)


def test_a_clock_that_is_behind_the_log_is_told_of_and_a_reset_one_is_refused(live):
    live.now -= 3 * DAY
    report = league.tick(live.folder)
    (step,) = (each for each in report.steps if each.name == "clock")
    assert (report.ok, "last record is dated 2024-01-05T13:00:00Z" in step.warnings[0]) == (True, True)
    live.now -= 20 * YEAR
    with pytest.raises(WrongClock, match="days before the league last ran"):
        league.tick(live.folder)


def test_a_server_does_not_ask_about_a_refused_clock_at_each_retry(live, monkeypatch):
    check = Mock(side_effect=WrongClock("it has jumped."))
    monkeypatch.setattr(write_queue, "check_clock", check)
    queue = write_queue.WriteQueue(live.folder)
    for seconds in (0, 14):
        done = queue.submit(Parcel(statements=(), blobs=()), int(live.now) + seconds)
        queue.stop()
        queue.run()
        assert isinstance(done.exception(), WrongClock)
    assert check.call_count == 1
