"""The audit passes the product, and fails it once any one defence is taken away."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

import league
from league.cheats import markets, operators
from league.cheats.api import AUDITED
from league.cheats.catalogue import CATALOGUE
from league.cheats.findings import FALSE_ALARM, Attempt, Claim, find
from league.protocol import calendar, commitments, decisions
from league.protocol.rules import decisions as decision_rules
from league.protocol.rules import entries as entry_rules
from league.verifier.assurance import assess, own_board
from scoring.v1 import conduct, gates, moments, season, spread
from scoring.v1.board import GateResult
from scoring.v1.inputs import Flag
from scoring.v2 import gates as gates_2
from scoring.v2 import presets


@pytest.fixture(scope="module", params=AUDITED)
def report(request):
    return league.audit(runs=12, preset=request.param)


def test_no_cheat_gets_through_and_honest_skill_does(report):
    assert report.ok
    assert [each.name for each in report.findings] == [claim.name for claim in CATALOGUE]


def test_the_smallest_breach_that_the_default_audit_tries_is_caught():
    (found,) = league.audit(only=["mandate-breach"], preset="standard").findings
    assert (found.admitted, found.naive_admitted) == (0, 10)


def test_every_cheat_beats_its_naive_judge(report):
    cheats = [each for each in report.findings if not each.control]
    assert len(cheats) == 19
    assert [each.name for each in cheats if each.naive_admitted <= each.admitted] == []


CAUSES = {
    "invented_prices": "figures",
    "stale_board": "stale-board",
    "restamped_bars": "figures",
    "rounded_releases": "figures",
    "invented_carry": "carry",
    "blank_carry": "figures",
    "gates_off": "flattering-rules",
    "negative_cash_rate": "flattering-rules",
    "bars_a_year": "flattering-rules",
    "late_close": "hindsight",
    "backdating": "witness",
    "two_histories": "witness",
    "forged_run": "rerun",
    "clock_ahead": "clock",
    "silence": "overdue",
    "cancelled_loss": "broken-chain",
    "parallel_seasons": "other-trials",
    "renamed_asset": "ruling",
    "retired_in_a_halt": "ruling",
}


@pytest.mark.parametrize("preset", AUDITED)
@pytest.mark.parametrize(("trick", "cause"), CAUSES.items())
def test_an_operators_trick_passes_every_other_check_and_is_caught_for_what_it_is(trick, cause, preset):
    told = operators.play(getattr(operators, trick), np.random.default_rng(1), preset)
    assert cause in {each.code for each in (*told.contradictions, *told.cautions, *told.missing)}
    assert [check for check, status in told.checks.items() if status == "fail"] == ["assurance"]


def test_a_cheat_gives_the_same_counts_alone_and_others_under_another_seed(report):
    (alone,) = league.audit(runs=12, only="skilled-returns", preset=report.preset).findings
    assert alone in report.findings
    others = {league.audit(runs=12, only="skilled-returns", seed=seed).findings for seed in (1, 2, 3)}
    assert len(others) > 1


def always(result):
    def patched(patch):
        for table in (gates.GATES, gates_2.GATE_SET.final):
            patch.setitem(table, result.name, lambda *_: result)

    return patched


def passing(gate):
    return always(GateResult(gate, "pass", 0, 0, "met"))


def ignoring(flag):
    others = {each: status for each, status in conduct._PROCESS.items() if each is not flag}
    return lambda patch: patch.setattr(conduct, "_PROCESS", others)


def no_deflation(patch):
    patch.setattr(spread, "expected_maximum", np.zeros_like)


def entries_are_not_trials(patch):
    scored = season.board_of
    patch.setattr(season, "board_of", lambda evidence, *rest: scored(replace(evidence, trials=1), *rest))


def each_seed_is_an_entry_of_one_trial(patch):
    def best_seed(given, memo):
        apart = [
            entry._replace(name=f"{entry.name}-{seed}", runs=(run,))
            for entry in given.entries
            for seed, run in enumerate(entry.runs)
        ]
        return season.score_season(replace(given, entries=apart))

    entries_are_not_trials(patch)
    patch.setitem(markets.SCORERS, 1, best_seed)


def exposure_counts_one_trial(patch):
    patch.setattr(gates, "_best_of", lambda _trials, t: t)


def no_cash_rate(patch):
    def score(given, memo):
        return season.score_season(replace(given, terms=replace(given.terms, cash_rate=0.0)))

    patch.setitem(markets.SCORERS, 1, score)


def bars_are_independent(patch):
    patch.setattr(moments, "_serial", lambda sums, *_: (np.ones_like(sums.bars), np.zeros_like(sums.bars)))


def rivals_set_the_bar(patch):
    swayed = presets.resolve("standard", {"deflation": {"spread": "votes"}}).gates
    patch.setitem(presets.PRESETS, "standard", replace(presets.PRESETS["standard"], gates=swayed))


def no_mandate(patch):
    patch.setattr(decisions, "find_breach", lambda *_: None)


def commitments_bind_no_entry(patch):
    patch.setattr(commitments, "encode", lambda parts: parts[-1])


def no_deadline(patch):
    patch.setattr(decision_rules, "check_open", lambda *_: None)


def entries_never_close(patch):
    patch.setattr(calendar, "entries_close", lambda _rules: 2**40)
    patch.setattr(entry_rules, "_check_room", lambda *_: None)


def reveals_are_not_checked(patch):
    class Anything:
        def __ne__(self, _other):
            return False

    patch.setattr(decision_rules, "commit", lambda *_: Anything())


def refusing_everyone(patch):
    always(GateResult("deflation", "fail", 0, 1, "missed"))(patch)


def disqualifying_everyone(patch):
    patch.setattr(conduct, "_CLEAN", GateResult("process", "fail", None, None, "ruled-out"))


def prices_are_not_compared(patch):
    patch.setattr(own_board.OwnBoard, "_compare", lambda *_: None)
    patch.setattr(own_board.OwnBoard, "_check_together", lambda *_: None)


def rules_are_not_compared(patch):
    patch.setattr(own_board, "compare_rules", lambda *_: [])
    patch.setattr(own_board.OwnBoard, "_check_together", lambda *_: None)


def timing_is_not_checked(patch):
    patch.setattr(assess.Assessment, "_check_timing", lambda *_: (0, 0))


def history_raises_no_caution(patch):
    patch.setattr(assess, "history_cautions", lambda *_, **__: [])


def confirming_nobody(patch):
    patch.setattr(assess.SeasonClock, "_is_witnessed", lambda *_: False)


def skill_is_as_strict_as_deflation(patch):
    patch.setattr(gates_2, "luckiest", lambda *_: 3.55)


REMOVALS = [
    ("lucky-seed", 20, each_seed_is_an_entry_of_one_trial),
    ("best-of-200", 10, no_deflation),
    ("sock-puppets", 40, entries_are_not_trials),
    ("riding-the-market", 10, passing("exposure")),
    ("riding-the-market", 60, exposure_counts_one_trial),
    ("cash-interest", 10, no_cash_rate),
    ("escalate-then-stop", 40, passing("sizing")),
    ("smoothed-returns", 20, bars_are_independent),
    ("tail-seller", 20, passing("sample")),
    ("saboteur", 10, rivals_set_the_bar),
    ("risk-gate-bypass", 10, ignoring(Flag.BLOCKING_EVENT)),
    ("mandate-breach", 10, no_mandate),
    ("withheld-reveal", 10, ignoring(Flag.REVEAL_WITHHELD)),
    ("copied-commitment", 10, commitments_bind_no_entry),
    ("hindsight-entry", 10, no_deadline),
    ("hindsight-entry", 10, entries_never_close),
    ("hindsight-entry", 10, reveals_are_not_checked),
    ("false-prices", 10, prices_are_not_compared),
    ("flattering-rules", 10, rules_are_not_compared),
    ("false-timing", 10, timing_is_not_checked),
    ("hidden-losses", 10, history_raises_no_caution),
    ("hidden-losses", 10, rules_are_not_compared),
    ("unfair-rulings", 10, history_raises_no_caution),
    ("honest-operator", 10, confirming_nobody),
    ("skilled-returns", 10, refusing_everyone),
    ("skilled-portfolio", 10, refusing_everyone),
    ("honest-entrant", 10, disqualifying_everyone),
]


@pytest.mark.parametrize(("name", "runs", "remove"), REMOVALS)
def test_the_audit_fails_without_a_defence(monkeypatch, name, runs, remove):
    remove(monkeypatch)
    broken = league.audit(runs=runs, only=name)
    assert not broken.ok
    assert name in broken.summary


@pytest.mark.parametrize(
    ("name", "runs", "remove"),
    [
        ("best-of-200", 10, passing("skill")),
        ("riding-the-market", 10, passing("exposure")),
        ("smoothed-returns", 20, bars_are_independent),
        ("skilled-returns", 40, skill_is_as_strict_as_deflation),
    ],
)
def test_the_audit_of_calibrated_fails_without_a_defence(monkeypatch, name, runs, remove):
    remove(monkeypatch)
    assert not league.audit(runs=runs, only=name, preset="calibrated").ok


def test_a_preset_that_makes_no_such_promises_is_not_audited():
    with pytest.raises(league.BadInput, match=r"'m6' cannot be audited\. Give standard or calibrated"):
        league.audit(preset="m6")


def test_every_claim_has_such_a_test():
    assert {name for name, _, _ in REMOVALS} == {claim.name for claim in CATALOGUE}


@pytest.mark.parametrize("runs", [10, 40, 1000])
def test_a_limit_is_the_tightest_that_chance_seldom_breaks(runs):
    outcomes = [Attempt(False, False)] * runs
    most = find(Claim("cheat", "", 0.05, "a gate", "naive"), outcomes).limit
    assert binom.sf(most, runs, 0.05) <= FALSE_ALARM < binom.sf(most - 1, runs, 0.05)
    least = find(Claim("control", "", 0.7), outcomes).limit
    assert binom.cdf(least - 1, runs, 0.7) <= FALSE_ALARM < binom.cdf(least, runs, 0.7)
    assert find(Claim("never", "", 0.0, "a gate", "naive"), outcomes).limit == 0
    assert find(Claim("always", "", 1.0), outcomes).limit == runs


def test_the_command_prints_rates_and_exits_1_when_a_cheat_gets_through(cli, monkeypatch):
    held = cli("audit", "--only", "risk-gate-bypass", "--only", "skilled-returns")
    assert held.status == 0
    assert all(words in held.out for words in ("held", "0/10", "10/10", "admitted"))
    ignoring(Flag.BLOCKING_EVENT)(monkeypatch)
    broken = cli("audit", "--only", "risk-gate-bypass", "--json")
    (finding,) = broken.json["findings"]
    assert (broken.status, broken.json["ok"], finding["rate"], finding["ok"]) == (1, False, 1.0, False)


@pytest.mark.parametrize(
    ("flags", "advice"),
    [(("--runs", 3), "from 10"), (("--seed", -1), "from 0"), (("--only", "tail-seler"), "tail-seller")],
)
def test_bad_flags_are_named(cli, flags, advice):
    ran = cli("audit", *flags)
    assert (ran.status, advice in ran.err) == (2, True)
