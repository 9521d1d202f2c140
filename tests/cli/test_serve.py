import json
import signal
import socket
import subprocess
import sys

import pytest

import league
from tests.benchmarks.rush import LEAGUE


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_says_its_url_and_stops_cleanly(world, number):
    command = [*LEAGUE, "serve", world.folder, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = json.loads(server.stdout.readline())
            assert said["url"].startswith("http://127.0.0.1:")
            assert league.commit_strategy(said["link"], world.notes, key=world.key("ada")).receipt
        finally:
            server.send_signal(number)
        assert (*server.communicate(timeout=60), server.returncode) == ("", "", 0)


def test_what_stops_it_starting_gets_one_line(world, cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = cli("serve", world.folder, "--port", taken.getsockname()[1])
    assert (busy.status, "Change --port" in busy.err) == (3, True)
    assert cli("serve", world.folder, "--port", 70_000).status == 2
    assert cli("serve", world.public).status == 2
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install '.[serve]'" in cli("serve", world.folder, "--json").json["error"]
