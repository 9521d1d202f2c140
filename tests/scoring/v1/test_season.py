import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from scoring.errors import ScoringError
from scoring.v1.board import FIGURE_LIMIT, FIGURE_SCALE
from scoring.v1.evalue import e_bh
from scoring.v1.inputs import Decision, Flag, NoDecision
from scoring.v1.presets import PRESETS, resolve
from scoring.v1.season import held_weights, histories, score_round, score_season
from scoring.words import row_sentence
from tests.scoring.v1.seasons import by_name, entry, gate, season, value, walk

pytestmark = pytest.mark.filterwarnings("error")

CLOSE = walk(np.random.default_rng(5), 200, 3)
EDGES = list(range(10, 201, 2))
MOVES = CLOSE[EDGES[1:]] / CLOSE[EDGES[:-1]] - 1
SEER = np.sign(MOVES) / 3
NOISE = np.random.default_rng(6).uniform(-1, 1, MOVES.shape) / 3


def board_of(*entries, **more):
    return by_name(score_season(season(CLOSE, EDGES, list(entries), **more)))


def test_only_a_final_board_makes_skill_eligible():
    entries = entry("seer", SEER), entry("noise", NOISE), entry("flat")
    final, interim = board_of(*entries), board_of(*entries, final=False)
    assert [row.verdict for row in final.values()] == ["eligible", "ineligible", "inconclusive"]
    assert [result.name for result in final["seer"].gates] == [
        rule.name for rule in resolve("standard").gates
    ]
    for name, row in interim.items():
        assert (row.verdict, row.figures, row.trials) == ("provisional", final[name].figures, 3)
        assert [result.name for result in row.gates] == ["process", "mandate"]


def test_u_the_sizing_gate_and_the_e_value_match_plain_loops():
    given = season(
        CLOSE, EDGES, [entry("a", [*NOISE[:50], NoDecision.FLAT, *NOISE[51:]], trials=4)], fee_bps=9
    )
    history, assets = histories(given).entries["a"], CLOSE[1:] / CLOSE[:-1] - 1
    u, risks = [], [0.0]
    for bar, held in enumerate(held_weights(given, "a")):
        past = assets[max(bar - 50, 0) : bar + 10]
        apart = math.sqrt(held**2 @ np.mean(past**2, axis=0))
        risks.append(max(math.sqrt(np.mean((past @ held) ** 2)), apart / 4) if len(past) >= 20 else 0.0)
        earned = held @ assets[bar + 10] / risks[-1] if risks[-1] else 0.0
        u.append(earned - (history.costs[bar] / max(risks[-2:]) if max(risks[-2:]) else 0.0))
    assert history.u == pytest.approx(u, abs=1e-4)

    (row,) = score_season(given)
    z = sum(u) / math.sqrt(180) / max(1, math.sqrt(np.dot(u, u) / np.count_nonzero(risks)))
    assert gate(row, "sizing")[2:4] == pytest.approx([z * 1e9, stats.norm.isf(0.025 / 5) * 1e9], rel=1e-4)
    wealth = [np.prod(1 + np.clip(stake * np.array(u) / math.sqrt(252), -1, 1)) for stake in (0.5, 1, 2, 3)]
    assert value(row, "log_e_value") == pytest.approx(math.log(np.mean(wealth)), abs=1e-4)
    assert history.log_e_value[-1] == pytest.approx(value(row, "log_e_value"), abs=1e-9)


def test_a_hedge_that_looked_perfect_still_has_risk():
    close = np.repeat(CLOSE[:, :1], 2, axis=1)
    close[-1, 0] *= 1.01
    u = histories(season(close, [199, 200], [entry("a", [[0.5, -0.5]])])).entries["a"].u
    assert 2 < u[0] < 4


def test_selling_nearly_everything_does_not_wipe_out_the_e_value():
    plan = [*SEER[:60], *SEER[60:] / 1e6]
    assert value(board_of(entry("a", plan), fee_bps=10)["a"], "log_e_value") > 10


def test_the_night_before_an_order_fills_at_the_open_is_sized_by_the_old_book():
    given = season(CLOSE, [100, 101, 102], [entry("a", [[1], [1e-6]])], columns={"open": CLOSE}, fill="open")
    assert 0.01 < abs(histories(given).entries["a"].u[1]) < 4


def test_a_drawdown_is_not_held_against_an_entry_while_a_round_is_unknown():
    row = board_of(entry("a", -SEER, flags={Flag.REVEAL_OWED: 2}), max_drawdown=0.1)["a"]
    assert (row.verdict, gate(row, "mandate").status) == ("provisional", "pending")


def test_large_wins_among_as_many_tiny_losses_fail_the_sizing_gate():
    plan = np.where(np.arange(len(SEER))[:, None] % 2, SEER, -SEER / 1000)
    row = board_of(entry("a", plan))["a"]
    assert [result.name for result in row.gates if result.status != "pass"] == ["sizing"]


def test_riding_the_market_fails_the_exposure_gate_alone():
    rising = CLOSE * 1.003 ** np.arange(len(CLOSE))[:, None]
    given = season(rising, EDGES, [entry("a", np.full_like(SEER, 0.3))])
    assert [result.name for result in score_season(given)[0].gates if result.status != "pass"] == ["exposure"]
    (row,) = score_season(replace(given, terms=replace(given.terms, benchmark="none")))
    assert row.verdict == "eligible"
    assert "exposure left out" in row_sentence(row, given.judging)


def test_the_benchmark_is_a_book_that_pays_no_costs():
    costly = histories(season(CLOSE, EDGES, [], fee_bps=50, impact_bps=50, benchmark=(0.6, -0.4)))
    free = histories(season(CLOSE, EDGES, [entry("a", [[0.6, -0.4, 0]] * len(SEER))]))
    assert costly.benchmark.tolist() == free.entries["a"].returns.tolist()
    assert free.benchmark[0] == pytest.approx(np.mean(CLOSE[11] / CLOSE[10]) - 1)
    assert (free.times, free.round_ends[:2]) == (tuple(range(11, 201)), (2, 4))


@pytest.mark.parametrize(
    ("flag", "verdict", "placed"),
    [
        (Flag.REVEAL_OWED, "provisional", False),
        (Flag.RUN_PENDING, "provisional", False),
        (Flag.WITHDRAWN, "ineligible", True),
        (Flag.REVEAL_WITHHELD, "disqualified", False),
        (Flag.DECISION_INVALID, "disqualified", False),
        (Flag.OUTSIDE_MANDATE, "disqualified", False),
        (Flag.RUN_FAILED, "disqualified", False),
        (Flag.BLOCKING_EVENT, "disqualified", False),
        (Flag.RULED_OUT, "disqualified", False),
    ],
)
def test_no_flagged_entry_is_eligible(flag, verdict, placed):
    entries = entry("flagged", SEER, flags={flag: 3}), entry("noise", NOISE)
    row = board_of(*entries)["flagged"]
    assert (row.verdict, row.position is not None) == (verdict, placed)
    assert (3 * FIGURE_SCALE, flag) in [(result.value, result.reason) for result in row.gates]
    interim = board_of(*entries, final=False)
    assert interim["flagged"].verdict == ("disqualified" if verdict == "disqualified" else "provisional")
    placed |= flag == Flag.RUN_PENDING  # Until the run is given up.
    assert list(interim) == (["flagged", "noise"] if placed else ["noise", "flagged"])


def test_withdrawing_hides_no_other_flag():
    flags = {Flag.WITHDRAWN: 5, Flag.REVEAL_WITHHELD: 4}
    assert board_of(entry("a", SEER, flags=flags))["a"].verdict == "disqualified"


def test_eligible_rows_come_first_and_identical_ones_tie():
    weaker = [*NOISE[:20], *SEER[20:]]
    rows = board_of(entry("b", weaker), entry("a", weaker), entry("left", SEER, flags={Flag.WITHDRAWN: 95}))
    assert rows["left"].figures["dsr_z"] > rows["a"].figures["dsr_z"]
    assert [(name, row.position) for name, row in rows.items()] == [("a", 1), ("b", 1), ("left", 3)]


def test_a_season_without_awards_says_why():
    given = replace(season(CLOSE, EDGES, [entry("a", SEER)]), no_awards="length-changed")
    (row,) = score_season(given)
    assert (row.verdict, row.position) == ("inconclusive", 1)
    assert "length changed" in row_sentence(row, given.judging)


@pytest.mark.parametrize(("limit", "verdict"), [(0.1, "provisional"), (0.0999, "disqualified")])
def test_drawdown_counts_from_the_starting_capital(limit, verdict):
    (row,) = score_season(
        season([100, 90, 94.5], [0, 2], [entry("a", [[1]])], final=False, max_drawdown=limit)
    )
    assert (value(row, "max_drawdown"), row.verdict) == (0.1, verdict)


def test_seeds_are_averaged_and_each_must_hold_up():
    rows = board_of(entry("one", SEER), entry("copies", *[SEER] * 8), entry("mixed", SEER, -SEER / 4))
    assert rows["copies"].figures == pytest.approx(rows["one"].figures, abs=2)
    assert gate(rows["mixed"], "reliability").reason == "run-lost"
    assert (
        gate(board_of(entry("a", SEER, -SEER / 4), max_drawdown=0.1)["a"], "mandate").reason
        == "run-drawdown-over"
    )


def test_an_e_value_carries_and_an_unrevealed_round_zeroes_it():
    rows = board_of(
        entry("new", SEER),
        entry("heir", SEER, carried_log_e=7),
        entry("broke", SEER, carried_log_e=-FIGURE_LIMIT),
        entry("silent", SEER, unknown=(9,), flags={Flag.REVEAL_OWED: 9}, carried_log_e=FIGURE_LIMIT),
    )
    found = {name: row.figures["log_e_value"] for name, row in rows.items()}
    assert (found["heir"] - found["new"], found["broke"], found["silent"]) == (
        7,
        -FIGURE_LIMIT,
        -FIGURE_LIMIT,
    )


@given(st.lists(st.floats(-3, 6), max_size=12))
def test_e_bh_is_benjamini_hochberg_on_the_reciprocals(logs):
    signed = [round(log * FIGURE_SCALE) for log in logs]
    adjusted = stats.false_discovery_control(np.minimum(np.exp(-np.array(logs)), 1)) if logs else np.array([])
    assert e_bh(signed) == tuple(np.atleast_1d(adjusted) <= 0.05)


def test_a_round_has_its_own_figures_and_only_the_flags_so_far():
    given = season(CLOSE, EDGES, [entry("a", SEER[:1], flags={Flag.RUN_FAILED: 4})], fee_bps=5)
    (row,) = score_round(given, 3)
    assert value(row, "total_return") == pytest.approx(
        np.prod(1 + histories(given).entries["a"].returns[4:6]) - 1, abs=1e-9
    )
    assert (row.bars, row.verdict, score_round(given, 4)[0].verdict) == (2, "provisional", "disqualified")
    with pytest.raises(ScoringError, match="from 1 to 95"):
        score_round(given, 96)


def test_alpha_gate_wants_real_positions_in_several_windows():
    early = [*SEER[:30] * 2, NoDecision.FLAT]
    entries = entry("real", SEER), entry("tiny", SEER / 20), entry("early", early), entry("thin", SEER / 5)
    reasons = {
        name: gate(row, "activity").reason for name, row in board_of(*entries, preset="alpha-gate").items()
    }
    assert reasons == {
        "real": "activity-met",
        "tiny": "activity-missed",
        "early": "few-active-windows",
        "thin": "thin-when-active",
    }


def test_liquidations_set_the_windows():
    plan = [*-SEER[:5], *SEER[5:]]
    assert gate(board_of(entry("a", plan))["a"], "reliability").status == "pass"
    assert (
        gate(board_of(entry("a", plan), liquidate_after=frozenset({5}))["a"], "reliability").status == "fail"
    )


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("final", [False, True])
def test_an_empty_season_has_a_board(preset, final):
    assert score_season(season(CLOSE, EDGES, [], preset=preset, final=final)) == ()
    for edges in ([5], [5, 5]):
        given = replace(season(CLOSE, edges, [entry("a", SEER)], preset=preset, final=final), history=None)
        (row,) = score_season(given)
        assert (row.position, row.bars, row.figures["sharpe"], row.figures["total_return"]) == (1, 0, None, 0)
        assert row.verdict != "eligible"
        assert histories(given).entries["a"].returns.size == held_weights(given, "a").size == 0


@given(st.integers(0, 10**6), st.sampled_from(list(PRESETS)), st.sampled_from([0, 5, 1e12]), st.booleans())
def test_absurd_prices_costs_and_leverage_give_a_board(seed, preset, cost, at_open):
    rng = np.random.default_rng(seed)
    close, opens, spread, carry = rng.choice([1e-300, 1e-9, 1, 1.5, 1e9, 1e300, np.nan], (4, 46, 2))
    sizes = np.array([0, 1, 10**12, -(10**12), 2**63 - 1, -(2**63)], dtype=">i8")
    plans = [
        [Decision(rng.choice(sizes, 2).tobytes(), rng.choice(sizes, 10).tobytes()) for _ in range(3)]
        for _ in range(6)
    ]
    entries = [entry(str(index), plan) for index, plan in enumerate([*plans, [[1, 0]] * 3, [[1e-12, 0]] * 3])]
    terms = dict.fromkeys(["fee_bps", "impact_bps", "borrow_bps", "financing_bps", "cash_rate"], cost)
    terms |= {"fill": "open" if at_open else "close", "holding": rng.choice(["drift", "rebalance"])}
    columns = {"open": opens, "spread": spread, "carry": carry} if at_open else {}
    given = season(
        close,
        [0, 25, 30, 45],
        entries,
        preset=preset,
        columns=columns,
        liquidate_after=frozenset({2}),
        **terms,
    )
    for row in score_season(given):
        numbers = [*row.figures.values(), *(number for result in row.gates for number in result[2:4])]
        assert all(
            number is None or (type(number) is int and abs(number) <= FIGURE_LIMIT) for number in numbers
        )
        assert row_sentence(row, given.judging).endswith(".")
    assert all(np.isfinite(history.u).all() for history in histories(given).entries.values())
