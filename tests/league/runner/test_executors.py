import os
import secrets
import signal
import socket
import time
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import league
from league.errors import Unavailable
from league.runner import executors
from league.runner.executors import open_executor
from league.runner.runs import play_all
from tests.league.runner.kit import (
    backtester,
    bubblewrap,
    bundle,
    job,
    naming,
    run,
    running,
    strategy,
    table,
    walk,
)

MARKER = secrets.token_hex(6)
SLOW = strategy(
    "time.sleep(0.01); return [random.random() / 3 * (change > 0) for change in bar['returns_1d']]",
    "import random, time\n" + naming(MARKER),
)


@pytest.fixture(scope="module")
def runs():
    on = backtester(windows=2)
    return [job(SLOW, on, seed=seed) for seed in range(3)]


@pytest.fixture(scope="module")
def alone():
    """One process, one window after the other."""
    return [run(SLOW, backtester(windows=2), seed=seed).decisions for seed in range(3)]


def wait_for_a_program():
    deadline = time.monotonic() + 60
    while not (found := running(MARKER)) and time.monotonic() < deadline:
        time.sleep(0.005)
    return found[0]


def ancestor_among(pid, wanted):
    while pid not in wanted:
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
    return pid


@pytest.mark.parametrize("workers", [2, 3], ids=["threads", "processes"])
def test_local_workers_give_the_same_decisions(workers, runs, alone):
    with open_executor(workers) as executor:
        assert [each.decisions for each in play_all(runs, executor)] == alone


def test_a_dask_cluster_gives_the_same_decisions_even_when_a_worker_is_killed(runs, alone):
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        with open_executor(scheduler=cluster.scheduler_address) as executor:
            assert [each.decisions for each in play_all(runs, executor)] == alone
            workers = set(client.run(os.getpid).values())
            outcomes = play_all(runs, executor)
            os.kill(ancestor_among(wait_for_a_program(), workers), signal.SIGKILL)
            assert [each.decisions for each in outcomes] == alone
        assert set(client.run(os.getpid).values()) != workers
        code, prices = bundle(SLOW), table(walk())
        spread = league.backtest(code, prices, scheduler=cluster.scheduler_address)
    assert spread == league.backtest(code, prices, workers=1)
    assert running(MARKER) == []


def test_a_scheduler_that_does_not_answer_is_the_hosts_fault(monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(Unavailable, match="no Dask scheduler answers"), open_executor(scheduler=address):
            pass


def test_an_address_with_no_port_is_refused_before_any_client_starts(monkeypatch):
    monkeypatch.setattr("distributed.Client", lambda *_, **__: pytest.fail("it made a client"))
    with pytest.raises(league.BadInput, match="missing port"), open_executor(scheduler="127.0.0.1"):
        pass


def test_a_host_that_answers_requests_is_not_sent_to_a_cluster(monkeypatch):
    monkeypatch.setattr("distributed.Client", lambda *_, **__: pytest.fail("it made a client"))
    options = {"unsandboxed": True, "scheduler": "tcp://127.0.0.1:8786", "ask": print}
    with pytest.raises(league.BadInput, match="stay on this machine"):
        league.backtest(bundle(SLOW), table(walk()), **options)


def test_leaving_the_executor_stops_what_is_running():
    bubblewrap()
    with open_executor(1) as executor:
        outcomes = play_all([job(strategy("time.sleep(25)", "import time\n" + naming(MARKER)))], executor)
        wait_for_a_program()
    assert "abandoned" in str(next(outcomes))
    assert running(MARKER) == []
