import json
import math
import runpy
from dataclasses import replace
from random import Random
from statistics import NormalDist

import pytest

import league
from league.backtests.backtester import Backtester
from league.lab.evolvers import END, START, LiteralEvolver, Proposal, frame, literals
from league.lab.journal import Trial, open_journal
from league.protocol.events import TrialsRecorded, read_event
from league.store.access import read_league
from tests.league.lab.kit import SEED, completion, market
from tests.world import season_file, write_prices

pytestmark = pytest.mark.usefixtures("sandboxed")

SMALL = market(60)


def search(budget, prices=SMALL, **options):
    return league.search(SEED, prices, budget=budget, **{"warmup": 10} | options)


class Scripted:
    name = "scripted"

    def __init__(self, *changes):
        self.changes = list(changes)

    def propose(self, earlier, random):
        return Proposal(1, earlier[0].source.replace(*self.changes.pop(0)))


def test_two_hundred_candidates_on_noise_look_fine_and_crown_nothing():
    found = search(200, market(400), warmup=20)
    assert (found.trials, len(found.lineage), found.best.trials) == (200, 200, 200)
    assert found.best.figures["sharpe"] > 2
    assert found.best.figures["psr"] > 0.99
    assert not any(row.eligible for row in found.board.rows)
    assert found.to_json()["crowned"] is None
    # The gap between the two z-scores is about the expected best of 200 normal draws.
    gap = NormalDist().inv_cdf(found.best.figures["psr"]) - found.best.figures["dsr_z"]
    assert math.isclose(gap, 2.75, abs_tol=0.15)


def test_a_planted_edge_is_found_and_crowned():
    found = search(100, market(400, edge=-0.3), warmup=20)
    assert found.lineage[0].sharpe < 0
    assert found.crowned
    assert found.pbo < 0.2
    assert (found.holdout.bars, found.holdout.trials) == (100, 1)
    winner = runpy.run_path(found.folder / "strategy.py")
    assert (winner["DELAY"], winner["SMOOTHING"], winner["DIRECTION"] < 0) == (3, 1, True)


def test_an_interrupted_search_has_recorded_what_it_ran_and_resumes_as_the_same_search(monkeypatch, tmp_path):
    whole, play = search(11, journal=tmp_path / "other", workers=1), Backtester.play

    def interrupted(backtester, programs, *rest):
        if "trial-1" not in programs:
            raise KeyboardInterrupt
        return play(backtester, programs, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Backtester, "play", interrupted)
        with pytest.raises(KeyboardInterrupt):
            search(11)
    with open_journal(None) as journal:
        assert [(each.number, each.parent) for each in journal.trials(whole.search)] == [
            (each.number, each.parent) for each in whole.lineage[:9]
        ]
    resumed = search(11)
    assert resumed.proposed == 2
    assert replace(resumed, folder=whole.folder, proposed=11) == whole


def test_counts_add_up_with_no_flag_and_a_second_read_of_the_holdout_is_counted(monkeypatch, tmp_path):
    first, again = search(3), search(3)
    monkeypatch.chdir(tmp_path)
    other = search(2, seed=1)
    assert [(each.trials, each.best.trials, each.holdout.trials) for each in (first, again, other)] == [
        (3, 3, 1),
        (3, 3, 1),
        (5, 5, 2),
    ]
    assert other.lineage[1].source != first.lineage[1].source
    # This holdout reaches back into bars on which five trials were fitted.
    assert search(1, holdout=0.5).holdout.trials == 3 + 5


def test_a_search_says_that_its_season_changed_the_gates():
    found = search(2, season=season_file(assets=list(SMALL.assets), gates={"deflation": False}))
    assert found.board.title == "Backtest, judged by the modified standard preset"
    assert found.to_json()["departures"] == ("the deflation gate is left out",)


def test_the_holdout_has_no_say_in_the_search(tmp_path):
    close = SMALL.close.copy()
    close[45:] = close[:44:-1]
    one, other = search(4), search(4, replace(SMALL, close=close), journal=tmp_path / "other")
    assert (one.lineage, one.board, one.pbo) == (other.lineage, other.board, other.pbo)
    assert one.holdout.figures != other.holdout.figures


def test_a_winner_that_fails_its_holdout_is_not_crowned():
    prices = market(400, edge=0.5)
    prices.close[300:] = prices.close[299] * market(100, seed=2).close / 100
    found = search(2, prices, evolver=Scripted(("DELAY = 1\nSMOOTHING = 6", "DELAY = 3\nSMOOTHING = 1")))
    assert found.best.eligible
    assert not found.crowned


def test_a_leader_that_hardly_trades_does_not_shut_out_an_eligible_candidate():
    found = search(2)
    first, second = found.board.rows
    board = replace(found.board, rows=(first, replace(second, eligible=True)))
    assert (found.best.entry, replace(found, board=board).best.entry) == (first.entry, second.entry)


def test_invalid_duplicate_and_failing_proposals_all_count():
    evolver = Scripted(("= 6", "= ("), ("= 6", "= 6"), ("= 6", "= -9"), ("0.25", "0.2"), ("= 6", "= 2"))
    found = search(6, evolver=evolver)
    statuses = [each.status for each in found.lineage]
    assert statuses == ["scored", "invalid", "duplicate", "failed", "invalid", "scored"]
    assert [row.trials for row in found.board.rows] == [6, 6, 6]
    assert "lost, trial-2: strategy.py line" in found.summary[1]


def test_literals_change_only_inside_blocks():
    source = f'A = 1\n{START}\nB = ("é", -2, 0.5, True, f"{{3}}")  # 4\n{END}\nC = 5\n'
    assert sorted(each.value for each in literals(source)) == [-2, 0.5, True]
    for seed in range(50):
        child, values = LiteralEvolver().propose([Trial(1, None, source, "scored")], Random(seed)).source, {}
        exec(child, values)
        assert frame(child) == frame(source)
        assert [type(each) for each in values["B"]] == [str, int, float, bool, str]
        assert values["B"][1] < 0


def test_a_model_rewrites_blocks_and_its_search_replays(model, tmp_path):
    block = "DELAY, SMOOTHING, THRESHOLD, DIRECTION = 2, 2, 0.0, -1.0\n"
    model.script = [f"Try:\n```python\n{block}```", completion("DELAY", "length"), "", "I cannot say!"]
    found = search(5, evolver="model", record=tmp_path / "calls")
    assert [each.status for each in found.lineage] == ["scored", "scored", "invalid", "invalid", "invalid"]
    assert f"{START}\n{block}{END}" in found.lineage[1].source
    replayed = search(5, evolver="model", replay=tmp_path / "calls", journal=tmp_path / "other")
    assert (replayed.lineage, len(model.requests)) == (found.lineage, 4)


def recorded_trials(world):
    with read_league(world.folder) as snapshot:
        events = [read_event(record.statement) for record in snapshot.records()]
        lineages = [
            snapshot.archive.load(each.lineage) for each in events if isinstance(each, TrialsRecorded)
        ]
        return [[json.loads(line)["number"] for line in each.splitlines()] for each in lineages], {
            entry.name: entry.trials for entry in snapshot.state.entries("spring")
        }


def test_a_winner_enters_with_each_trial_recorded_once(world, cli, tmp_path):
    prices, key = write_prices(tmp_path / "prices.csv", made := world.prices), world.key("ada")
    found = cli("search", SEED, "--prices", prices, "--budget", 3, "--every", 20, "--json").json
    assert (found["trials"], found["holdout"]["looks"], found["rows"][0]["entry"]) == (3, 1, found["best"])

    assert cli("enter", world.folder, "--key", key, "--season", "autumn").status == 1
    assert cli("enter", world.folder, "--key", key, "--out", f"{tmp_path}/lost/").status == 0
    assert cli("enter", world.folder, "--key", key, "--json").json["trials"] == 3
    assert cli("enter", world.folder, "--key", key, "--json").json["changed"] is False
    assert cli("enter", world.folder, "--key", key, "--entry", "twin", "--json").json["trials"] == 0
    search(2, made, every=20, seed=1)
    league.enter_winner(world.folder, key=key, entry="later")

    assert recorded_trials(world) == ([[1, 2, 3], [1, 2]], {"ada": 3, "twin": 3, "later": 5})
    assert league.reveal_strategy(world.folder, found["folder"], key=key, entry="ada").changed
    assert world.verify().ok


def test_a_record_from_another_journal_is_not_taken_for_a_lost_one(world, tmp_path):
    search(2), search(1, journal=tmp_path / "other")
    league.enter_winner(world.folder, key=world.key("ada"), out=f"{tmp_path}/lost/")
    league.enter_winner(world.folder, key=world.key("ada"), journal=tmp_path / "other")
    assert league.enter_winner(world.folder, key=world.key("ada"), entry="b").details["trials"] == 2


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ((END, ""), {}, "put what may change between"),
        (("= 6", "= ("), {}, "league validate"),
        (("", ""), {"budget": 0}, "`budget`"),
        (("", ""), {"holdout": 1}, "`holdout`"),
        (("", ""), {"evolver": "model"}, "GENERATOR_BASE_URL"),
    ],
)
def test_bad_input_costs_no_trial(tmp_path, change, options, words):
    (seed := tmp_path / "seed.py").write_text(SEED.read_text().replace(*change))
    with pytest.raises(league.BadInput, match=words):
        league.search(seed, SMALL, **{"budget": 2} | options)
    with open_journal(None) as journal:
        assert journal.count() == 0
