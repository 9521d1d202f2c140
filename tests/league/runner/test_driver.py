import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import league
from league.errors import BadInput, Unavailable
from league.runner.driver import play
from league.runner.limits import ASKS_PER_BAR
from league.runner.repeats import play_twice
from league.runner.sandbox.bare import Bare
from scoring.v1.season import histories
from tests.league.runner.kit import (
    STRATEGIES,
    agent,
    backtester,
    bubblewrap,
    bundle,
    job,
    run,
    shown,
    strategy,
    table,
    walk,
    weights,
)
from tests.outside import program

ASKS = "import league_host"
SHOW_BAR = strategy("league_host.ask(bar)", ASKS)
SHOW_OBSERVATION = 'print(json.dumps({"ask": seen})); sys.stdin.readline()\n'


def order(symbol, weight):
    return {"symbol": symbol, "action": "buy", "target_weight": weight}


def returns(on, outcome):
    return histories(on.season_input({"it": [outcome]})).entries["it"].returns


@pytest.mark.parametrize("lag", [0, 1, 3])
def test_returns_match_a_plain_loop(lag):
    close = walk()
    on = backtester(table(close), lag=lag)
    outcome = run(strategy("return [0.3 if change > 0 else -0.3 for change in bar['returns_1d']]"), on)
    changes = close[1:] / close[:-1] - 1
    expected = [0.3 * np.sign(changes[seen - 1]) @ changes[seen + lag] for seen in range(4, 29 - lag)]
    assert returns(on, outcome) == pytest.approx(expected, abs=1e-10)


def test_a_bar_has_alpha_gates_keys_and_comes_one_at_a_time():
    close = walk()
    bars = shown(SHOW_BAR, backtester(table(close), spread_bps=4))
    assert [bar["close"] for bar in bars] == close[:28].tolist()
    assert [bar["decides"] for bar in bars] == [False] * 4 + [True] * 24
    assert bars[1] == {
        "sequence": 1,
        "date": "2023-01-03",
        "time": "2023-01-04T00:00:00Z",
        "decides": False,
        "close": close[1].tolist(),
        "returns_1d": (close[1] / close[0] - 1).tolist(),
        "carry_returns_1d": [0, 0, 0],
        "spread_bps": [4, 4, 4],
        "foreign_rate_percent": [0, 0, 0],
        "base_rate_percent": [0, 0, 0],
    }


@pytest.mark.parametrize(
    "source", [SHOW_BAR + "# portfolio", agent(SHOW_OBSERVATION)], ids=["class", "agent"]
)
def test_nothing_that_a_program_sees_depends_on_later_prices(source):
    close, other = walk(), walk()
    other[20:] = walk(seed=2)[20:]
    other[24, 1] = np.nan
    one, two = (shown(source, backtester(table(each))) for each in (close, other))
    early = sum(each["date"] < "2023-01-30" for each in one)
    assert one[:early] == two[:early]
    assert one[early] != two[early]


def test_each_window_and_seed_gets_a_fresh_process_and_a_warm_up():
    source = strategy("return [len(self.bars) / 100, self.seed / 100, random.random() / 2]", "import random")
    on = backtester(windows=2, seeds=2)
    first, second = (np.array(weights(run(source, on, seed=seed))) for seed in (0, 1))
    assert first[:, 0] * 100 == pytest.approx([*range(5, 17)] * 2)
    assert (set(first[:, 1]), set(second[:, 1])) == ({0}, {0.01})
    assert first[0, 2] == first[12, 2] != second[0, 2]


def test_hashes_and_global_random_numbers_repeat():
    source = strategy("return [hash('x') % 97 / 400, numpy.random.rand() / 4, 0]", "import numpy")
    assert play_twice(job(source)).fault is None


@pytest.mark.parametrize(
    "source",
    [
        strategy("return [SIZE, 0, 0]", "import numpy; SIZE = numpy.random.rand()"),
        strategy("import numpy; return [numpy.random.rand(), 0, 0]"),
        agent(
            f"import numpy; answer['orders'] = [{order('AAA', 0)} | {{'target_weight': numpy.random.rand()}}]"
        ),
    ],
    ids=["on import", "imported late", "agent"],
)
def test_numpy_is_seeded_before_its_first_draw(source):
    assert weights(run(source, backtester(warmup=1), seed=3))[0][0] == pytest.approx(
        np.random.RandomState(3).rand()
    )


def test_a_program_that_does_not_repeat_itself_fails():
    outcome = play_twice(job(strategy("return [os.urandom(1)[0] / 256, 0, 0]", "import os")))
    assert (outcome.fault, outcome.decisions) == ("unrepeatable", [])


def test_a_time_out_that_does_not_repeat_is_the_hosts_fault(tmp_path):
    # With no sandbox the program can leave a mark, and so stall only the first time.
    mark = f"import os, time; mark = {str(tmp_path / 'mark')!r}"
    source = strategy("if not os.path.exists(mark): open(mark, 'w'); time.sleep(9)", mark)
    with pytest.raises(Unavailable, match="overloaded"):
        play_twice(job(source, backtester(timeout="2s"), Bare()))


def test_the_portfolio_is_the_scorers_own():
    on = backtester(every=5, fee_bps=10)
    seen = []
    outcome = run(
        strategy("league_host.ask(bar['portfolio']); return [0.5, -0.25, 0]", ASKS), on, ask=seen.append
    )
    equity = np.cumprod(1 + returns(on, outcome))
    assert [each["equity"] for each in seen[6:]] == pytest.approx(equity[: len(seen) - 6], abs=1e-12)
    assert seen[4]["weights"] == [0, 0, 0]
    assert seen[5]["weights"] == [0.5, -0.25, 0]
    assert "portfolio" not in shown(SHOW_BAR)[-1]


def test_a_symbol_that_an_agent_leaves_out_keeps_its_shares():
    close, seen = walk(step=0.03), []
    body = f"answer['orders'] = [{order('AAA', 0.4)}] if turn == 0 else [{order('BBB', 0.3)}]"
    assert run(agent(SHOW_OBSERVATION + body), backtester(table(close)), ask=seen.append).fault is None
    assert set(seen[0]) == {"date", "cash", "symbols", "portfolio"}
    assert (seen[0]["cash"], seen[0]["date"]) == (1.0, "2023-01-06")
    assert seen[-1]["symbols"][2] == {
        "symbol": "CCC",
        "close_history": close[8:28, 2].tolist(),
        "fundamentals": {},
        "news": [],
    }
    for later in seen[1:]:
        assert later["portfolio"][0]["shares"] == pytest.approx(0.4 / close[5, 0])
        assert later["portfolio"][0]["avg_price"] == pytest.approx(close[5, 0])


def test_kept_shares_that_drift_past_the_mandate_are_trimmed_and_no_breach():
    rising = np.outer(1.05 ** np.arange(30), [1, 0]) + np.array([0, 1])
    on = backtester(table(rising))
    outcome = run(
        agent(f"answer['orders'] = [{order('BBB', 0.5)}] + [{order('AAA', 0.5)}] * (turn == 0)"), on
    )
    assert max(map(sum, weights(outcome))) == pytest.approx(1)
    assert on.score({"it": [outcome]}).rows[0].verdict != "disqualified"


def test_an_agent_in_another_language_buys_and_holds():
    program("node"), bubblewrap()
    close = walk()
    (row,) = league.backtest(STRATEGIES / "hold.js", table(close), warmup=5).rows
    assert row.figures["total_return"] == pytest.approx(np.mean(close[-1] / close[5]) - 1, abs=1e-8)


def test_a_manifest_gives_the_command_and_the_bundle_its_files():
    script = 'read -r line < answer.txt; while read -r _; do echo "$line"; done'
    answer = json.dumps({"orders": [order("CCC", 0.5)], "reasoning": "why not", "cost": {"tokens_in": 3}})
    outcome = run(bundle(script, "go", league_toml='command = ["sh", "go"]', answer_txt=answer + "\n"))
    assert weights(outcome)[0] == [0, 0, 0.5]
    assert outcome.remarks[0].text == '{"tokens_in":3}; why not'


@pytest.mark.parametrize(
    ("source", "fault", "reason"),
    [
        (strategy("return [0, 0]"), "answer", "2 weights for 3 symbols"),
        (strategy("return [0, 1e999, 0]"), "answer", "BBB the weight Infinity"),
        (strategy("return {'ZZZ': 1}"), "answer", "'ZZZ', which is not a symbol"),
        (strategy("raise SystemExit('\\x1b[2J')"), "crash", "strategy.py line 8: SystemExit: [2J"),
        (strategy("return ("), "crash", "SyntaxError"),
        (strategy(f"for _ in range({ASKS_PER_BAR + 1}): league_host.ask(0)", ASKS), "asks", "requests"),
        (agent("print('starting up')"), "answer", 'it wrote "starting up"'),
        (agent("print('x' * 2**21)"), "output", "a line of more than"),
        (agent("print('[' * 10_000)"), "answer", "not a JSON object"),
        (agent("answer['mood'] = 1"), "answer", "mood: extra inputs"),
        (agent(f"answer['orders'] = [{order('AAA', 1.5)}]"), "answer", "target_weight"),
        (agent(f"answer['orders'] = [{order('AAB', 1)}]"), "answer", "Did you mean"),
        (agent(f"answer['orders'] = [{order('AAA', 0)}] * 2"), "answer", "two orders"),
        (agent("1 / 0"), "crash", "ZeroDivisionError: division by zero; exit status 1"),
        (bundle("", league_toml='command = ["nonesuch"]'), "crash", "cannot start nonesuch"),
    ],
    ids=lambda value: "source" if not isinstance(value, str) or "\n" in value else value,
)
def test_a_fault_says_what_the_program_did(source, fault, reason):
    outcome = run(source)
    assert outcome.fault == fault
    assert reason in outcome.reason


def test_rounds_before_a_fault_are_kept():
    outcome = run(strategy("assert bar['sequence'] < 10"))
    assert (outcome.fault, outcome.through) == ("crash", 6)


def test_printing_on_every_bar_is_not_a_flood():
    outcome = run(strategy("print('x' * 100_000, bar['sequence'])"))
    assert outcome.fault is None


def test_many_slow_answers_run_the_clock_down():
    outcome = run(strategy("time.sleep(0.3)", "import time"), backtester(timeout="1s", warmup=1))
    assert outcome.fault == "time"
    assert outcome.through < 4


def test_calls_are_recorded_and_replay_without_the_host():
    live = job(
        strategy("return [league_host.ask({'n': bar['sequence']}), 0, 0]", ASKS), ask=lambda r: r["n"] / 99
    )
    first = play(live)
    assert first.calls[0].model_dump() == {"round": 1, "request": '{"n":0}', "answer": "0.0"}
    assert play(replace(live, ask=None, recorded=first.calls)).decisions == first.decisions
    changed = [first.calls[0].model_copy(update={"request": "{}"}), *first.calls[1:]]
    for recorded in (changed, [*first.calls, first.calls[-1]]):
        assert play(replace(live, ask=None, recorded=recorded)).fault == "replay"


def test_time_in_the_host_is_not_the_programs():
    def slow(request):
        threading.Event().wait(1.3 if request == 1 else 0)

    assert (
        run(strategy("league_host.ask(bar['sequence'])", ASKS), backtester(timeout="1s"), ask=slow).fault
        is None
    )


def test_a_gap_shows_the_last_price_and_a_late_listing_none():
    close = walk()
    close[:3, 0], close[7, 1] = np.nan, np.nan
    bars = shown(SHOW_BAR, backtester(table(close)))
    assert bars[0]["close"][0] is None
    assert (bars[7]["close"][1], bars[7]["gap"]) == (close[6, 1], [False, True, False])
    assert "gap" not in bars[6]


def test_side_data_arrives_only_once_it_was_known(tmp_path):
    lines = [
        {"time": "2023-01-04T09:00:00Z", "asset": "BBB", "news": "merger", "fundamentals": {"pe": 12}},
        {"time": "2023-01-03", "news": "rates"},
    ]
    (side := tmp_path / "side.jsonl").write_text("\n".join(map(json.dumps, lines)))
    bars = shown(SHOW_BAR, backtester(side=side))
    assert [bar["news"]["BBB"] for bar in bars[:5]] == [[], [], ["rates"], ["merger"], []]
    assert [bar["fundamentals"]["BBB"] for bar in bars[2:5]] == [{}, {"pe": 12}, {"pe": 12}]
    side.write_text('{"time": "2023-01-03", "asset": "BBX"}')
    with pytest.raises(BadInput, match=r'line 1: "BBX" is not among the prices'):
        backtester(side=side)


class _Agent(BaseHTTPRequestHandler):
    def do_POST(self):
        seen = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps({"orders": [order(seen["symbols"][0]["symbol"], 1)]}, indent=1).encode()
        self.send_response(200 if self.path == "/decide" else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def test_an_http_agent_runs_only_by_the_flag():
    close = walk()
    with ThreadingHTTPServer(("127.0.0.1", 0), _Agent) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        with pytest.raises(BadInput, match="unsandboxed=True"):
            league.backtest(url, table(close))
        board = league.backtest({"it": url, "lost": f"{url}/v2"}, table(close), warmup=5, unsandboxed=True)
        server.shutdown()
    assert board.row("it").figures["total_return"] == pytest.approx(close[-1, 0] / close[5, 0] - 1, abs=1e-8)
    assert board.row("lost").extra["failure"] == "on 2023-01-06, it answered with HTTP status 404"
    with pytest.raises(Unavailable, match="cannot reach"):
        league.backtest(url, table(close), unsandboxed=True)
