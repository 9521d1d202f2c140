import os
import sys

import pytest

from league.errors import Unavailable
from league.store.hooks import Hook, run_hook
from tests.outside import program


def python(code, timeout=60):
    return Hook("the command", (sys.executable, "-S", "-c", code), timeout)


def test_text_goes_to_the_shell_in_the_folder(tmp_path):
    assert run_hook(Hook("it", "echo one && echo two> made", 60), tmp_path, {}).split() == [b"one"]
    assert (tmp_path / "made").exists()


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_command_that_prints_too_much_is_stopped(tmp_path, stream):
    talker = python(f"import sys, time; print('x' * 5000, file=sys.{stream}, flush=True); time.sleep(50)")
    with pytest.raises(Unavailable, match="printed more than 4,000 bytes") as caught:
        run_hook(talker, tmp_path, {}, limit=4_000)
    assert len(str(caught.value)) < 800


def test_a_timeout_ends_all_that_the_command_started(tmp_path):
    shell = program("sh")
    os.mkfifo(tmp_path / "alive")
    watched = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)
    with pytest.raises(Unavailable, match="timeout of 1s"):
        run_hook(Hook("it", (shell, "-c", "(echo up; sleep 50; echo on) > alive & wait"), 1), tmp_path, {})
    os.set_blocking(watched, True)
    with os.fdopen(watched) as pipe:
        assert pipe.read() == "up\n"
