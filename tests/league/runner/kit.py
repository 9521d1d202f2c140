"""Small markets and programs for the runner's tests."""

import subprocess
import textwrap
from functools import cache
from pathlib import Path

import numpy as np

from league.backtests.backtester import make_backtester
from league.config.program import program_of
from league.protocol.bundle import Bundle
from league.protocol.decisions import unpack
from league.runner.driver import job_for, play
from league.runner.sandbox.bubblewrap import Bubblewrap
from league.tables.types import PriceTable
from scoring.v1.inputs import WEIGHT_SCALE
from tests.outside import ROOT, missing, program

STRATEGIES = ROOT / "fixtures" / "strategies"
ASSETS = ("AAA", "BBB", "CCC")


def bubblewrap():
    if refusal := _refusal(program("bwrap")):
        missing(f"bubblewrap 0.7 or newer, allowed to make namespaces ({refusal})")
    return Bubblewrap()


@cache
def _refusal(bwrap):
    """Asked without our own code, so that a fault of ours cannot pass for a fault of the machine."""
    flags = "--unshare-all --unshare-user --ro-bind / / --proc /proc --size 4096 --tmpfs /tmp"
    done = subprocess.run([bwrap, *flags.split(), "/bin/sh", "-c", ":"], capture_output=True, text=True)
    return done.returncode and f"status {done.returncode}: {done.stderr.strip()}"


def table(close, assets=None, **columns):
    """Daily prices on weekdays from 2 January 2023."""
    close = np.array(close, dtype=float)
    times = np.busday_offset("2023-01-02", np.arange(len(close))).astype("datetime64[s]")
    names = tuple(assets or ASSETS[: close.shape[1]])
    return PriceTable(names, times, "date", close, lambda row, _: f"row {row}", columns)


def walk(bars=30, assets=3, seed=1, step=0.01):
    moves = np.random.default_rng(seed).normal(0, step, (bars, assets))
    return np.round(100 * np.exp(np.cumsum(moves, axis=0)), 4)


def backtester(prices=None, **settings):
    return make_backtester(table(walk()) if prices is None else prices, **{"warmup": 5, **settings})


def bundle(source, name="strategy.py", **others):
    files = {name: source, **{key.replace("_", "."): text for key, text in others.items()}}
    return Bundle(files={key: textwrap.dedent(text).encode() for key, text in files.items()})


def strategy(body, top=""):
    """The source of a class whose `on_bar` runs `body`, and stays flat unless that returns."""
    head = textwrap.dedent(
        """
        class Strategy:
            def __init__(self, symbols, seed):
                self.symbols, self.seed, self.bars = symbols, seed, []
            def on_bar(self, bar):
                self.bars.append(bar)
        """
    )
    lines = f"{textwrap.dedent(body).strip()}\nreturn [0] * len(self.symbols)\n"
    return f"{textwrap.dedent(top)}\n{head}{textwrap.indent(lines, ' ' * 8)}"


def agent(body):
    """The source of an agent that sets `answer` from `seen` on each of its `turn`s."""
    loop = "import json, sys\nfor turn, line in enumerate(sys.stdin):\n"
    lines = f'seen, answer = json.loads(line), {{"orders": []}}\n{textwrap.dedent(body).strip()}\n'
    return loop + textwrap.indent(lines + "print(json.dumps(answer))\n", "    ")


def job(source, on=None, sandbox=None, seed=0, ask=None):
    given = source if isinstance(source, Bundle) else bundle(source)
    return job_for(program_of(given), (on or backtester()).feed, seed, sandbox or bubblewrap(), ask)


def run(source, on=None, sandbox=None, seed=0, ask=None):
    return play(job(source, on, sandbox, seed, ask))


def shown(source, on=None, sandbox=None):
    """Whatever a program passes to `ask`."""
    requests = []
    outcome = run(source, on, sandbox, ask=requests.append)
    assert outcome.fault is None, outcome.reason
    return requests


def weights(outcome):
    return [each and [number / WEIGHT_SCALE for number in unpack(each)] for each in outcome.decisions]


def running(marker):
    """The processes of this machine that have named themselves `marker`."""
    found = []
    for path in Path("/proc").glob("[0-9]*/comm"):
        try:
            found += [int(path.parent.name)] if path.read_text().strip() == marker else []
        except OSError:
            continue
    return found


def naming(marker):
    """A line by which a program names its process, and those that it starts."""
    return f"open('/proc/self/comm', 'w').write({marker!r})\n"
