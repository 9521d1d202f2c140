from dataclasses import replace

import pytest

import league
from league.errors import Refused, Unavailable
from league.protocol.decisions import pack, unpack
from league.protocol.limits import HOST_FAULTS
from league.reader.trace import Call
from league.runner.rerun import rerun
from league.runner.sandbox.bubblewrap import Bubblewrap
from league.store.access import read_league
from league.tables.season_prices import rows_of
from tests.league.runner.kit import agent, backtester, bundle, run, strategy, table, walk
from tests.league.runner.leagues import AFTER, FORWARD, HELD_OUT, failure, forge, recorded, start, trace

PRICES = table(walk())
TREND = strategy("return [0.3 * (now > then) for now, then in zip(bar['close'], self.bars[0]['close'])]")
LEVELS = strategy("return [close / 1000 for close in bar['close']]")
KEEPER = agent(
    "answer['orders'] = [{'symbol': seen['symbols'][turn % 3]['symbol'], 'action': 'buy', "
    "'target_weight': seen['cash'] / 4}]"
)
ASKER = strategy("return [league_host.ask(bar['sequence']), 0, 0]", "import league_host")
FRIDAYS = ["2023-01-20", "2023-01-27", "2023-02-03", "2023-02-10"]


def statuses(outcome):
    return {
        (each["entry"], each["seed"]): (each["status"], each["through"]) for each in outcome.details["runs"]
    }


def test_a_backtest_and_a_held_out_season_agree(tmp_path):
    sources = {"trend": bundle(TREND), "keeper": bundle(KEEPER)}
    place = start(tmp_path, HELD_OUT, sources, PRICES, windows=2, seeds=2)
    assert set(statuses(league.run(place)).values()) == {("done", 24)}
    assert not league.run(place).changed
    league.publish(place)
    tried = league.backtest(sources, PRICES, warmup=5, windows=2, seeds=2)
    for row in league.board(place).rows:
        assert row.figures["total_return"] == tried.row(row.entry).figures["total_return"] != 0
    assert failure(place) is None


def test_a_forward_season_decides_on_bars_before_each_deadline(tmp_path):
    place = start(tmp_path, FORWARD, {"levels": LEVELS})
    league.reveal_data(place, PRICES, at=AFTER)
    league.run(place)
    thursdays = PRICES.close[[8, 13, 18, 23]]
    assert [unpack(each) for each in recorded(place, "levels")] == [
        pytest.approx(row * 1e9, abs=1) for row in thursdays
    ]


def test_a_forward_run_extends_round_by_round_and_repeats_in_one_go(tmp_path):
    sources = {"levels": LEVELS, "keeper": KEEPER}
    place, whole = (start(tmp_path / name, FORWARD, sources, windows=2) for name in ("a", "b"))
    for number, day in enumerate(FRIDAYS, 1):
        # Each download is adjusted afresh, as after a split. Halving is exact, so nothing else differs.
        league.reveal_data(
            place, replace(PRICES, close=PRICES.close / 2 ** (number - 1)), at=f"{day}T18:00:00Z"
        )
        assert set(statuses(league.run(place)).values()) == {("done", number)}
    league.reveal_data(whole, PRICES, at=AFTER)
    league.run(whole)
    for name in sources:
        assert recorded(place, name) == recorded(whole, name)
    league.publish(place)
    assert league.board(place).final
    assert failure(place) is None


def test_runs_are_checked_against_the_prices_and_assets_of_their_time(tmp_path):
    place = start(tmp_path, FORWARD, {"levels": LEVELS.replace("close / 1000", "(close or 0) / 1000")})
    league.reveal_data(place, PRICES, at="2023-01-27T18:00:00Z")
    league.run(place)
    close = PRICES.close.copy()
    close[13] *= 1.02
    league.correct(place, replace(PRICES, close=close), round=1, reason="a wrong price")
    league.rule(place, add_asset="DDD", reason="listed")
    wider = table(walk(assets=4), ["AAA", "BBB", "CCC", "DDD"])
    league.reveal_data(place, wider, at=AFTER)
    league.run(place)
    assert [len(unpack(each)) for each in recorded(place, "levels")] == [3, 3, 4, 4]
    assert failure(place) is None


def test_a_round_with_no_bar_before_its_deadline_is_missed(tmp_path):
    place = start(tmp_path, FORWARD, {"keeper": KEEPER})
    league.reveal_data(place, rows_of(PRICES, 9, 30), at=AFTER)
    league.run(place)
    assert [each is None for each in recorded(place, "keeper")] == [True, False, False, False]


def test_one_changed_weight_fails_the_rerun_and_nothing_else(tmp_path):
    place = start(tmp_path, HELD_OUT, {"trend": TREND}, PRICES)
    weights = run(TREND).decisions
    first, *rest = unpack(weights[17])
    weights[17] = pack([first + 1, *rest])
    index = forge(place, "trend", weights=weights, trace=trace())
    league.publish(place)
    assert league.verify(place / "public").ok
    assert failure(place)["index"] == index
    assert (
        "round 18. The operator says that it ran with Python 2; this is Python 3" in failure(place)["reason"]
    )


@pytest.mark.parametrize("claimed", [None, "crash", "time", "unrepeatable", "replay"])
def test_a_made_up_failure_fails_the_rerun(tmp_path, claimed):
    place = start(tmp_path, HELD_OUT, {"trend": TREND}, PRICES)
    index = forge(place, "trend", fault="entrant", trace=claimed and trace(claimed))
    assert failure(place)["index"] == index


def test_a_failure_cannot_be_made_up_by_tampering_with_calls(tmp_path):
    place = start(tmp_path, HELD_OUT, {"asker": ASKER}, PRICES)
    calls = [Call(round=1, request='"something else"', answer="0")]
    assert forge(place, "asker", fault="entrant", trace=trace("crash", calls)) == failure(place)["index"]


@pytest.mark.parametrize("source", [strategy("1 / 0"), "no program here"])
def test_decisions_for_code_that_fails_fail_the_rerun(tmp_path, source):
    place = start(tmp_path, HELD_OUT, {"broken": source}, PRICES)
    assert forge(place, "broken", weights=[pack([0, 0, 0])] * 24) == failure(place)["index"]


def test_a_fault_of_the_verifiers_host_is_no_verdict_on_the_log(tmp_path, monkeypatch):
    place = start(tmp_path, HELD_OUT, {"trend": TREND}, PRICES)
    league.run(place)
    monkeypatch.setattr("league.runner.rerun.play_all", lambda jobs, _: [Unavailable("no room.")] * len(jobs))
    with pytest.raises(Unavailable, match="no room"):
        failure(place)


def test_honest_failures_pass_the_rerun(tmp_path):
    sources = {
        "late": strategy("assert bar['sequence'] < 20"),
        "dice": strategy("return [os.urandom(1)[0] / 256, 0, 0]", "import os"),
        "prose": "no program here",
    }
    place = start(tmp_path, HELD_OUT, sources, PRICES, seeds=2)
    assert statuses(league.run(place)) == {
        ("late", 0): ("failed", 16),
        ("dice", 0): ("failed", 0),
        ("prose", 0): ("failed", 0),
    }
    league.publish(place)
    assert league.board(place).final
    assert failure(place) is None


def test_a_disqualified_entry_is_left_out_of_the_rerun_and_named(tmp_path):
    place = start(tmp_path, HELD_OUT, {"trend": TREND}, PRICES)
    forge(place, "trend", weights=[None] * 24)
    ruling = league.rule(place, disqualify="trend", reason="it reads the clock")
    with read_league(place / "public") as replayed:
        assert rerun(replayed).notes == (
            f"trend was not rerun, because record {ruling.index} disqualified it.",
        )


def test_calls_to_the_host_are_made_once_and_replayed_by_the_verifier(tmp_path):
    place, asked = start(tmp_path, HELD_OUT, {"asker": ASKER}, PRICES), []
    league.run(place, ask=lambda request: asked.append(request) or request / 100)
    assert asked == list(range(28))
    assert unpack(recorded(place, "asker")[0])[0] == 4 * 10**10
    assert failure(place) is None


def test_a_hosts_fault_leaves_a_run_pending_for_a_few_logged_tries(tmp_path):
    def down(request):
        raise Unavailable("the model's server is down.")

    place = start(tmp_path, HELD_OUT, {"asker": ASKER, "trend": TREND}, PRICES)
    with pytest.raises(Unavailable, match=r"1 done, 1 pending.*asker, the model's server is down"):
        league.run(place, ask=down)
    assert not league.board(place, live=True).final
    for _ in range(HOST_FAULTS - 1):
        with pytest.raises(Unavailable, match="Recorded 1 run: 1 pending"):
            league.run(place, ask=down)
    assert not league.run(place, ask=down).changed
    board = league.board(place, live=True)
    assert (board.final, board.row("trend").position, board.row("asker").position) == (True, 1, None)
    with read_league(place / "public") as replayed:
        assert "3 faults that only the operator saw" in rerun(replayed).notes[0]


def test_a_timer_leaves_the_last_try_to_the_operator(tmp_path):
    place = start(tmp_path, HELD_OUT, {"asker": ASKER}, PRICES)

    def down(request):
        raise Unavailable("the model's server is down.")

    for _ in range(HOST_FAULTS - 1):
        with pytest.raises(Unavailable):
            league.run(place, ask=down, unattended=True)
    waiting = league.run(place, ask=down, unattended=True)
    assert (waiting.changed, "asker has one try left" in waiting.warnings[0]) == (False, True)
    assert league.run(place, ask=lambda _: 0).details["runs"][0]["status"] == "done"


def test_an_interrupted_run_resumes(tmp_path):
    def interrupt(items, total, label):
        yield next(iter(items))
        raise KeyboardInterrupt

    place = start(tmp_path, HELD_OUT, {"one": TREND, "two": LEVELS}, PRICES)
    with league.report_progress(interrupt), pytest.raises(KeyboardInterrupt):
        league.run(place)
    assert statuses(league.run(place)) == {("two", 0): ("done", 24)}


def test_a_missing_sandbox_records_nothing(tmp_path, monkeypatch):
    place = start(tmp_path, HELD_OUT, {"trend": TREND}, PRICES)
    size = league.verify(place / "public").size
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Unavailable, match="Install podman"):
        league.run(place, sandbox="podman", image="sha256:" + "1" * 64)
    assert league.verify(place / "public").size == size


def test_a_league_that_the_sandbox_would_show_is_refused(tmp_path, monkeypatch):
    place = start(tmp_path, HELD_OUT, {"trend": TREND}, PRICES)
    monkeypatch.setattr(Bubblewrap, "shows", lambda _, path: path == place)
    with pytest.raises(Refused, match="Move it elsewhere"):
        league.run(place)


def test_a_masked_season_reruns_and_reports_leaks(tmp_path):
    cheat = bundle(strategy("assert 'AAA' not in self.symbols", f"KNOWN = {PRICES.close[:, 1].tolist()}"))
    place = start(tmp_path, HELD_OUT, {"cheat": cheat, "levels": LEVELS}, PRICES, mask=True)
    assert league.run(place).warnings == (
        "cheat: strategy.py holds held-out prices of BBB",
        "cheat: strategy.py holds the real name AAA",
    )
    assert recorded(place, "levels") != run(LEVELS, backtester()).decisions
    assert failure(place) is None


def test_a_late_entry_starts_flat_in_its_own_first_round_and_reruns(tmp_path):
    place = start(tmp_path, FORWARD | {"entries": {"late": True}}, {})
    orders = [{"symbol": "AAA", "action": "buy", "target_weight": 0.5}]
    entry = {"key": tmp_path / "ada.key", "at": "2023-01-21T00:00:00Z"}
    for name, source in (("holder", agent(f"answer['orders'] = {orders} * (turn == 0)")), ("levels", LEVELS)):
        league.commit_strategy(place, bundle(source), entry=name, code=True, **entry)
        league.reveal_strategy(place, bundle(source), entry=name, **entry)
    league.reveal_data(place, PRICES, at=AFTER)
    league.run(place)
    assert failure(place) is None
    assert recorded(place, "holder") == [pack([5 * 10**11, 0, 0]), None]


def test_a_run_that_asks_too_much_fails_in_the_rerun_too(tmp_path, monkeypatch):
    monkeypatch.setattr("league.runner.asks.CALL_BYTES", 5)
    place = start(tmp_path, HELD_OUT, {"asker": ASKER}, PRICES)
    (failed,) = league.run(place, ask=lambda _: 0).details["runs"]
    assert "calls to the host came to more than" in failed["reason"]
    assert failure(place) is None
