import multiprocessing
import os
import subprocess
import sys

import pytest

from ledger.errors import Unavailable
from ledger.workers import spare_cores, workers

PARENT = """
import os, sys
from ledger.workers import workers

with workers(1, "idling") as pool:
    print(pool.submit(os.getpid).result(), flush=True)
    sys.stdin.read()
"""


def test_workers_end_when_their_parent_is_killed():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", PARENT], **pipes) as parent:
        assert int(parent.stdout.readline()) != parent.pid
        parent.kill()
        # The worker shares this pipe, so it is closed only when the worker has ended too.
        assert parent.communicate(timeout=60)[0] == b""


def test_a_workers_death_is_reported():
    with pytest.raises(Unavailable, match="a process that was idling died"), workers(1, "idling") as pool:
        pool.submit(os._exit, 1).result()


def test_a_pools_worker_has_no_core_to_spare():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(spare_cores) == 0
