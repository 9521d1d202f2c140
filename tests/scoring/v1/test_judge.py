import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import sharpebench
from scipy import stats

from scoring.errors import ScoringError
from scoring.v1.bootstrap import resampled_means
from scoring.v1.field import Field, Track
from scoring.v1.inputs import Flag
from scoring.v1.judge import falsify_verdict, judge
from scoring.v1.presets import PRESETS, resolve
from scoring.v1.season import histories, score_season
from scoring.words import left_out, row_sentence
from tests.benchmarks.calibration import ecb_prices
from tests.scoring.v1.seasons import by_name, entry, field, gate, season, value, walk

pytestmark = pytest.mark.filterwarnings("error")

STANDARD = resolve("standard")
NOISE = np.random.default_rng(8).normal(0, 0.01, (12, 504))
NOISE -= NOISE.mean(axis=1, keepdims=True)
GOOD, MARKET = NOISE[0] + 0.003, NOISE[1] + 0.0002


def only(returns, preset="standard", overrides=None, **more):
    (row,) = judge(field({"a": returns}, **more), resolve(preset, overrides or {}))
    return row


def test_the_deflated_sharpe_ratio_matches_its_formula():
    track = 0.01 * np.random.default_rng(0).exponential(size=300) - 0.008
    track[1::2] -= 0.3 * (track[::2] - 0.002)
    sharpe, gamma = track.mean() / track.std(ddof=1), np.euler_gamma
    luck = (1 - gamma) * stats.norm.ppf(1 - 1 / 30) + gamma * stats.norm.ppf(1 - 1 / (30 * np.e))
    # Its skew is positive and it alternates, so both floors bind.
    z = (sharpe * np.sqrt(299) - luck) / np.sqrt(1 + sharpe**2 / 2)
    row = only(track, trials=30)
    assert [value(row, name) for name in ("dsr_z", "dsr", "sharpe", "total_return")] == pytest.approx(
        [z, stats.norm.cdf(z), sharpe * np.sqrt(252), np.prod(1 + track) - 1]
    )


def test_smoothing_a_track_raises_its_sharpe_ratio_but_not_its_z():
    track = NOISE[0] + 0.0008
    plain, smoothed = only(track), only(sum(np.roll(track, lag) for lag in range(5)) / 5)
    assert value(smoothed, "sharpe") > 2 * value(plain, "sharpe")
    assert value(smoothed, "dsr_z") < value(plain, "dsr_z")


@pytest.mark.parametrize("loser", [[-0.01, -0.011], [*[-0.004] * 62, 0.1]], ids=["steady", "lottery"])
def test_a_losing_track_never_ranks_above_a_gaining_one(loser):
    gainer = NOISE[0, : len(loser)] - NOISE[0, : len(loser)].mean() + 1e-6
    board = judge(field({"loser": loser, "gainer": gainer}, trials=1000), STANDARD)
    assert [row.entry for row in board] == ["gainer", "loser"]


def test_a_crash_does_not_lift_a_track_that_is_below_the_bar():
    calm = NOISE[0, :252] - NOISE[0, :252].mean()
    crash = np.array([*calm[:251], -0.3])
    crash, calm = crash + (0.063 * crash.std() - crash.mean()), calm + 0.069 * calm.std()
    board = judge(field({"crash": crash, "calm": calm}, trials=20), STANDARD)
    assert [row.entry for row in board] == ["calm", "crash"]


def test_a_track_worth_under_one_bar_has_no_z_and_comes_last():
    wave = 0.002 * np.sin(np.linspace(0, 2 * np.pi, 100)) - 0.001
    noise, last = judge(field({"wave": wave, "noise": NOISE[0, :100]}, trials=1000), STANDARD)
    assert value(noise, "dsr_z") < 0
    assert (last.entry, last.position, last.figures["dsr_z"], last.figures["dsr"]) == ("wave", 2, None, None)


def test_the_interval_takes_its_place_exactly():
    rules = {"interval": {"level": 0.9, "resamples": 101}}
    means = np.sort(resampled_means(GOOD[:, None], b"", 101)[1][:, 0])
    assert gate(only(GOOD, "falsify", rules), "interval").value == round(means[5] * 1e9)


def test_the_e_value_takes_risk_from_earlier_bars_alone_and_clips_a_windfall():
    track, stakes = GOOD.copy(), np.array([0.5, 1, 2, 3]) / np.sqrt(252)
    track[300], wealth = 0.9, np.ones(4)
    news = track.copy()
    for bar in range(1, len(track)):
        past = track[:bar]
        news[bar] -= max(past[1:] @ past[:-1] / (past @ past), 0) * past[-1]
    for bar in range(20, len(track)):
        risk = np.sqrt(np.mean(news[max(bar - 60, 0) : bar] ** 2))
        wealth *= 1 + np.clip(stakes * news[bar] / risk, -1, 1)
    assert value(only(track), "log_e_value") == pytest.approx(np.log(wealth.mean()))


def test_a_track_that_never_loses_has_no_evidence_and_no_award():
    for preset in ("standard", "falsify", "alpha-gate"):
        (row,) = judge(field({"a": np.abs(GOOD)}), resolve(preset))
        assert (row.verdict, row.figures["log_e_value"]) == ("inconclusive", 0)


@pytest.mark.parametrize(("trials", "deflate", "rivals"), [(1, True, 1), (20, True, 20), (20, False, 1)])
def test_the_exposure_gate_counts_the_trials(trials, deflate, rivals):
    rules = resolve("standard", {"exposure": {"deflate": deflate}})
    (row,) = judge(field({"a": GOOD}, trials, benchmark=NOISE[1]), rules)
    assert gate(row, "exposure").threshold / 1e9 == pytest.approx(stats.norm.isf(stats.norm.sf(2) / rivals))


def test_supplied_returns_get_the_same_gates_as_a_season_except_sizing():
    rng = np.random.default_rng(0)
    given = season(walk(rng, 90, 2), [0, 45, 90], [entry("a", [[0.7, -0.2], [0.1, 0.4]])])
    bars, (sealed,) = histories(given), score_season(given)
    supplied = replace(field({"a": bars.entries["a"].returns}, benchmark=bars.benchmark), seed=given.seed)
    (row,) = judge(supplied, STANDARD)
    assert row.gates == tuple(result for result in sealed.gates if result.name != "sizing")
    assert (row.provenance, list(left_out(row, STANDARD))) == ("supplied", ["sizing"])


def test_rivals_count_only_by_their_number():
    alone = only(GOOD, trials=12)
    saboteurs = {str(index): track[: 100 + index] * 9 - 0.03 for index, track in enumerate(NOISE[2:])}
    assert by_name(judge(field(saboteurs | {"a": GOOD, "peer": NOISE[1]}), STANDARD))["a"] == alone


def test_skilled_entries_do_not_shut_each_other_out():
    board = judge(
        field({str(index): track + 0.002 * (index + 1) for index, track in enumerate(NOISE[:5])}), STANDARD
    )
    assert [(row.entry, row.verdict) for row in board] == [(name, "eligible") for name in "43210"]


def test_copies_of_a_run_are_not_new_data():
    assert only(np.tile(NOISE[0] + 0.0005, (8, 1))).figures == pytest.approx(
        only(NOISE[0] + 0.0005).figures, abs=2
    )


def test_trials_add_up_and_a_search_cannot_hide_its_configurations():
    tracks = [Track("own", [GOOD[None]], trials=5), Track("searched", [GOOD[None]], tried=NOISE.T)]
    assert [row.trials for row in judge(Field(tracks, 252, trials=4), STANDARD)] == [9, 12]


@pytest.mark.parametrize(
    ("returns", "reason"),
    [
        ([], "too-few-bars"),
        ([0.01], "too-few-bars"),
        (np.zeros(100), "rarely-exposed"),
        (np.full(100, 0.001), "constant"),
        (GOOD * 1e-300, "constant"),
        (np.abs(GOOD), "one-sided"),
        (np.convolve(GOOD[:160], np.ones(60) / 60, "valid") - 0.002, "smoothed"),
    ],
)
def test_a_degenerate_track_is_inconclusive_by_name(returns, reason):
    row = only(returns)
    assert (row.verdict, gate(row, "sample").reason) == ("inconclusive", reason)
    assert [result.name for result in row.gates if result.status == "pass"] == ["process", "mandate"]


def test_interest_is_no_evidence_of_skill():
    row = only(np.full(500, 0.0002))
    assert [row.figures[name] for name in ("sharpe", "psr", "dsr", "log_e_value")] == [None, None, None, 0]


@pytest.mark.parametrize("preset", PRESETS)
def test_no_preset_passes_an_empty_constant_or_absurd_track(preset):
    tracks = {
        "empty": [],
        "one": [0.1],
        "zero": np.zeros(99),
        "steady": np.full(99, 0.01),
        "vast": GOOD * 1e300,
    }
    tracks |= {"spike": [*GOOD, 1e300], "vast gains": np.where(GOOD > 0, 1e300, -0.01), "ruin": [*GOOD, -1]}
    rows = by_name(judge(field(tracks), resolve(preset)))
    assert all(row.verdict != "eligible" and row_sentence(row, resolve(preset)) for row in rows.values())
    assert [gate(rows[name], "mandate").reason for name in ("vast", "ruin", "spike")] == [
        "ruined",
        "ruined",
        "absurd-return",
    ]
    assert judge(Field([], 252), resolve(preset)) == ()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (field({"a": [0.1, np.nan]}), "returns of track 'a': bar 2 is nan"),
        (field({"a": [0.1]}, benchmark=np.array([np.inf])), "benchmark of track 'a': bar 1 is inf"),
        (field({"a": GOOD}, incumbent=MARKET[1:]), "found 503 bars. Give the same 504"),
        (field({"a": GOOD}, tried=MARKET), "found 1 dimensions"),
        (field({"a": GOOD}, trials=0), "at least 1"),
        (Field([Track("a", [], trials=-1)], 252), "-1 trials"),
        (Field([Track("a", []), Track("a", [])], 252), "2 entries are named 'a'"),
        (Field([], np.nan), "periods_per_year"),
    ],
)
def test_a_field_that_cannot_be_judged_is_refused_by_name(given, message):
    with pytest.raises(ScoringError, match=message):
        judge(given, STANDARD)


def real_fields():
    prices = ecb_prices()
    real = (prices[1:] / prices[:-1] - 1).T
    trend = np.sign(real[:, :-1]) * real[:, 1:]
    yield {str(index): np.split(track[:600] + 0.0009 * index, 2) for index, track in enumerate(real[:3])}
    yield {str(index): np.split(track[:1500] + 0.0012 * (index == 3), 3) for index, track in enumerate(trend)}
    clones = [*real[:6, -800:], -2 * real[0, -800:], real[0, -800:] + 1e-5, real[7, -800:] + 0.004]
    yield {str(index): np.split(track, 4) for index, track in enumerate(clones)}
    yield {
        str(index): [track[300:500] + 0.0004 * (index % 7)]
        for index, track in enumerate([*real, *trend, *-real] * 2)
    }


def test_the_sharpebench_preset_gives_sharpebenchs_figures_and_verdicts():
    verdicts = []
    for runs in real_fields():
        own = {name: 30 * (name == "1") for name in runs}
        submissions = [
            {
                "agent_id": name,
                "runs": [{"returns": run.tolist()} for run in runs[name]],
                "in_sample_trials": own[name],
            }
            for name in runs
        ]
        tracks = [Track(name, [run[None] for run in runs[name]], own[name]) for name in runs]
        ours = by_name(judge(Field(tracks, 252), resolve("sharpebench")))
        theirs = json.loads(sharpebench.rank_board(json.dumps(submissions)))
        for score in theirs:
            row = ours[score["agent_id"]]
            expected = [score[key] for key in ("psr", "deflated_sharpe", "max_drawdown")]
            assert [value(row, name) for name in ("psr", "dsr", "max_drawdown")] == pytest.approx(
                expected, abs=1e-6
            )
            assert (row.trials, row.verdict == "eligible") == (
                score["effective_n_trials"],
                score["rank_eligible"],
            )
            assert (gate(row, "reliability").status == "pass") == score["passed_k"]
            if score["raw_mean_return"] > 0:  # otherwise it reports 1 without resampling
                assert gate(row, "significance").value / 1e9 == pytest.approx(score["bootstrap_p"], abs=0.06)
            verdicts.append(score["rank_eligible"])
        winners = [score["agent_id"] for score in theirs if score["rank_eligible"]]
        assert list(ours)[: len(winners)] == winners
    assert 3 <= sum(verdicts) < len(verdicts)


def test_falsify_gives_each_of_its_verdicts():
    searched = np.column_stack([GOOD, NOISE[2:].T])
    assert (
        falsify_verdict(only(GOOD, "falsify", benchmark=MARKET, tried=searched, incumbent=MARKET))
        == "STRONG_GO"
    )
    for more in ({}, {"tried": NOISE.T}, {"tried": searched, "incumbent": GOOD + NOISE[3] / 9}):
        assert falsify_verdict(only(GOOD, "falsify", benchmark=MARKET, **more)) == "PASS_WITH_CAUTION"
    assert falsify_verdict(only(GOOD, "falsify")) == "ADVISORY_ONLY"
    assert falsify_verdict(only(NOISE[0], "falsify")) == "NO_GO"
    assert (
        falsify_verdict(only(GOOD, "falsify", benchmark=MARKET, flags={Flag.BLOCKING_EVENT: None})) == "NO_GO"
    )


@pytest.mark.parametrize("bet", [1, -1, 3])
def test_a_constant_bet_of_any_side_or_size_fails_the_control(bet):
    market = np.sign(bet) * GOOD
    row = only(bet * market + NOISE[2] / 10, "falsify", benchmark=market)
    assert [result.name for result in row.gates if result.status == "fail"] == ["control"]


def test_the_worst_fold_and_the_interval_match_plain_calculations():
    row = only(GOOD, "falsify")
    worst = min(np.mean(fold) for fold in combinations(np.split(GOOD, 6), 2))
    assert gate(row, "folds").value / 1e9 == pytest.approx(worst, abs=1e-9)
    assert gate(row, "interval").value / 1e9 == pytest.approx(0.003 - 1.96 * stats.sem(GOOD), abs=2e-4)


def test_alpha_gates_growth_and_tail_match_plain_calculations():
    row, risk = only(GOOD, "alpha-gate", benchmark=MARKET), MARKET.std(ddof=1)
    growth = np.sort(np.log1p(GOOD).reshape(8, 63).sum(axis=1))[:2].mean() / (risk * np.sqrt(63))
    assert gate(row, "growth").value / 1e9 == pytest.approx(growth)
    assert gate(row, "tail").value / 1e9 == pytest.approx(-np.sort(GOOD)[:26].mean() / risk)
    assert row.verdict == "eligible"
    assert gate(only(GOOD * 4, "alpha-gate", benchmark=MARKET), "tail").status == "fail"


def test_alpha_gate_deflates_by_the_spread_of_what_was_tried():
    tried = (NOISE + np.linspace(-0.003, 0.003, 12)[:, None]).T
    spread = np.std(tried.mean(axis=0) / tried.std(axis=0, ddof=1), ddof=1)
    expected = sharpebench.deflated_sharpe_ratio(GOOD.tolist(), 12, spread)
    assert value(only(GOOD, "alpha-gate", tried=tried), "dsr") == pytest.approx(expected, abs=1e-6)
