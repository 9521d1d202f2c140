"""Bars a second in lockstep with 10 assets, against a bare JSON echo over the same sandbox's pipes.

    python -m tests.benchmarks.lockstep

The echo has no driver, checks or limits. Its host encodes a ready-made message with `json` and decodes the
reply, and its child decodes the line and encodes it again. The floor's child answers with a constant in
place of the echo. No rate includes starting: lockstep's time is a whole run's, less a one-bar run's.
"""

import json
import statistics
import time

from league.runner.channel import PipeChannel
from league.runner.driver import play
from league.runner.limits import Limits
from tests.league.runner.kit import agent, backtester, bubblewrap, job, shown, table, walk

BARS, ASSETS, REPEATS = 5_000, 10, 7

ECHO = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    print(json.dumps(%s))
"""
CLASS = """
class Strategy:
    def __init__(self, symbols, seed):
        self.weights = [0.05] * len(symbols)
    def on_bar(self, bar):
        return self.weights
"""
ORDERS = [{"symbol": f"A{number}", "action": "buy", "target_weight": 0.05} for number in range(ASSETS)]
SHOWS = {
    "class": CLASS.replace("return", "import league_host; league_host.ask(bar); return"),
    "agent": agent('print(json.dumps({"ask": seen})); sys.stdin.readline()'),
}
PLAYS = {
    "class": (CLASS, {"weights": [0.05] * ASSETS}),
    "agent": (ECHO % {"orders": ORDERS}, {"orders": ORDERS}),
}


def echo_rate(messages, reply):
    setup = {"files": {"echo.py": (ECHO % reply).encode()}, "main": "echo.py", "command": [], "seed": 0}
    with PipeChannel(bubblewrap(), Limits(), "command", {**setup, "forks": True}) as channel:
        send, receive = channel._in, channel._out
        channel.exchange(b"{}\n")
        started = time.perf_counter()
        for message in messages:
            send.write(json.dumps(message).encode() + b"\n")
            send.flush()
            json.loads(receive.readline())
        return len(messages) / (time.perf_counter() - started)


def seconds(played):
    started = time.perf_counter()
    outcome = play(played)
    assert outcome.fault is None, outcome.reason
    return time.perf_counter() - started


def main():
    on = backtester(table(walk(BARS + 2, ASSETS), [f"A{number}" for number in range(ASSETS)]), warmup=1)
    for kind, (source, reply) in PLAYS.items():
        messages, whole = shown(SHOWS[kind], on), job(source, on)
        rounds = []
        for _ in range(REPEATS):
            start = seconds(whole.between(1, 1))
            ours = (BARS - 1) / (seconds(whole) - start)
            rounds.append(
                (ours, ours / echo_rate(messages, "message"), ours / echo_rate(messages, reply), start)
            )
        rate, of_echo, of_floor, start = map(statistics.median, zip(*rounds, strict=True))
        print(
            f"{kind}: {rate:,.0f} bars/s, {of_echo:.0%} of the echo, {of_floor:.0%} of the floor; "
            f"{1000 * start:.0f} ms to start"
        )


if __name__ == "__main__":
    main()
