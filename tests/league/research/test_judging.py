import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import sharpebench

from league.errors import BadInput
from league.research import check, score, triple_barrier
from league.tables.types import Reading

pytestmark = pytest.mark.filterwarnings("error")

DAYS = pd.bdate_range("2020-01-01", periods=600)


def track(seed, edge=0.0, bars=600):
    return np.random.default_rng(seed).normal(edge, 0.01, bars)


def gate(board, name):
    return next((gate for gate in board.rows[0].gates if gate.name == name), None)


def noted(board, words):
    return any(words in note for note in board.notes)


@pytest.fixture
def frame():
    return pd.DataFrame({"noise": track(1), "skill": track(2, 0.003), "spy": track(3, 0.0001)}, DAYS)


def test_every_form_of_a_field_gives_the_same_rows(frame, tmp_path):
    frame.to_csv(tmp_path / "wide.csv", index_label="date")
    long = frame.rename_axis("date").reset_index().melt("date", var_name="strategy", value_name="return")
    long.sample(frac=1, random_state=0).to_csv(tmp_path / "long.csv", index=False)
    forms = [
        frame.to_dict("list"),
        frame.to_dict("series"),
        tmp_path / "wide.csv",
        str(tmp_path / "long.csv"),
    ]
    expected = score(frame).rows
    assert [(row.entry, row.eligible) for row in expected] == [
        ("skill", True),
        ("spy", False),
        ("noise", False),
    ]
    for form in forms:
        assert score(form).rows == expected
    assert [row.figures for row in score(frame.to_numpy()).rows] == [row.figures for row in expected]


def test_a_late_rival_takes_no_bar_from_anyone(frame):
    late = score({"skill": frame.skill, "late": frame.noise[400:]}, diagnostics=True)
    assert late.row("skill") == score(frame[["skill", "noise"]]).row("skill")
    assert (late.row("late").bars, late.diagnostics["field"]["bars"]) == (200, 200)


def test_a_benchmark_joins_by_time(frame):
    rider = (2 * frame.skill + frame.noise / 10)[100:500].rename("rider")
    joined = check(rider, trials=1, benchmark=frame.skill[::-1])
    assert joined.rows == check(rider, trials=1, benchmark=frame.skill[100:500].to_numpy()).rows
    assert gate(joined, "exposure").status == "fail"
    assert check(rider, trials=1, benchmark=frame.skill[:400].to_numpy()).eligible


@pytest.mark.parametrize("dated", [True, False])
def test_a_benchmark_in_the_field_is_no_entry_and_no_trial(frame, dated):
    frame = frame if dated else frame.reset_index(drop=True)
    board = score(frame, benchmark="spy")
    assert board.rows == score(frame[["noise", "skill"]], benchmark=frame.spy).rows
    assert board.rows[0].trials == 2


def test_a_benchmark_may_be_prices(frame):
    prices = 100 * (1 + frame.spy).cumprod()
    found = check(frame.skill[1:], trials=1, benchmark=prices, benchmark_units="prices")
    expected = check(frame.skill[1:], trials=1, benchmark=frame.spy)
    assert gate(found, "exposure").value == pytest.approx(gate(expected, "exposure").value)


@pytest.mark.parametrize(
    ("benchmark", "message"),
    [
        (lambda frame: frame.spy.drop(DAYS[7]), "no return for 2020-01-10"),
        (lambda frame: frame.spy.to_numpy()[1:], "599 bars and the returns have 600"),
        (lambda frame: frame.spy.resample("W-FRI").sum(), "every 7 days, but the returns every day"),
        (lambda frame: frame.spy.shift(freq="16h"), "keep time differently"),
        (lambda frame: frame, "3 tracks"),
        (lambda frame: "SPX", 'Did you mean "spy"'),
    ],
)
def test_a_benchmark_that_does_not_fit_is_refused(frame, benchmark, message):
    with pytest.raises(BadInput, match=message):
        score(frame, benchmark=benchmark(frame))


@pytest.mark.parametrize(
    ("times", "year"),
    [
        (DAYS, 252),
        (DAYS[:4], 252),
        (pd.date_range("2020-01-01", periods=90), 365),
        (pd.date_range("2020-01-03", periods=90, freq="W-FRI"), 52),
        (pd.date_range("2020-01-01", periods=90, freq="BME"), 12),
        (pd.date_range("2020-01-01", periods=9, freq="QE"), 4),
        (pd.date_range("2020-01-01", periods=900, freq="h", tz="UTC"), 8760),
        (pd.date_range("2020-01-01 09:00", periods=900, freq="bh"), 252 * 8),
        (pd.date_range("2020-01-01", periods=90, freq="3D"), 122),
        (pd.date_range("2020-01-01", periods=9, freq="3D"), 122),
        (DAYS[DAYS.day_of_week < 2], 105),
    ],
)
def test_the_year_comes_from_the_dates(times, year):
    board = score(pd.Series(track(0, bars=len(times)), times))
    assert board.periods_per_year == year
    assert noted(board, "The dates show")


def test_an_assumed_year_is_said_and_a_given_one_wins(frame):
    assert noted(score(track(0)), "no dates to go by, a year is taken to be 252 bars")
    given = score(frame, periods_per_year=63)
    assert given.rows[0].figures["sharpe"] == pytest.approx(score(frame).rows[0].figures["sharpe"] / 2)
    assert not noted(given, "a year is")


def test_days_and_months_do_not_share_a_year(frame):
    with pytest.raises(BadInput, match="Compound the shorter bars"):
        score({"daily": frame.skill, "monthly": frame.noise.resample("BME").sum()})


def test_check_refuses_to_deflate_without_a_trial_count():
    with pytest.raises(BadInput, match="without a trial count"):
        check(track(0))


def test_trials_decide_a_marginal_track():
    returns = track(2, 0.0016)
    assert check(returns, trials=1).eligible
    many = check(returns, trials=10_000)
    assert (many.verdict, gate(many, "deflation").status) == ("ineligible", "fail")


def test_configurations_tried_outvote_a_low_trial_count_and_add_their_gate():
    tried = np.column_stack([track(seed) for seed in range(30)])
    found = check(tried[:, 0], trials=2, tried=tried, incumbent=tried[:, 1])
    assert (found.rows[0].trials, found.soft_gates) == (30, ("pbo", "incumbent"))
    assert gate(found, "pbo").value > 0.2
    assert noted(found, "30 trials, not 2")


def test_the_four_falsify_verdicts(frame):
    def verdict(entry, **options):
        return check(frame, entry=entry, trials=3, preset="falsify", **options).falsify_verdict

    assert verdict("noise", benchmark="spy") == "NO_GO"
    assert verdict("skill") == "ADVISORY_ONLY"
    assert verdict("skill", benchmark="spy") == "PASS_WITH_CAUTION"
    assert verdict("skill", benchmark="spy", tried=frame, incumbent="noise") == "STRONG_GO"
    assert check(frame.skill, trials=3).falsify_verdict is None


def test_gates_override_the_preset_and_a_gate_left_out_is_said(frame):
    board = score(frame, gates={"sample": 601})
    assert {row.verdict for row in board.rows} == {"inconclusive"}
    assert noted(board, "exposure gate was left out")


def test_submissions_get_the_figures_and_verdicts_of_sharpebench():
    agents = [
        {
            "agent_id": f"a{seed}",
            "runs": [{"returns": track(10 * seed + run, edge).tolist()} for run in (0, 1)],
        }
        for seed, edge in enumerate([0.004, 0.004, 0.0, 0.001])
    ]
    agents[1]["runs"][0]["trace"] = {"events": [{"event": "denylist_bypass"}]}
    board = score(agents, preset="sharpebench", diagnostics=True)
    for peer in json.loads(sharpebench.rank_board(json.dumps(agents))):
        row = board.row(peer["agent_id"])
        assert row.figures["dsr"] == pytest.approx(peer["deflated_sharpe"], abs=1e-6)
        assert row.eligible == peer["rank_eligible"]
    assert board.row("a1").verdict == "disqualified"


def trades(returns, entries, days=1, **columns):
    exits = entries + pd.offsets.BDay(days)
    return pd.DataFrame({"entry_time": entries, "exit_time": exits, "return": returns, **columns})


def test_trades_are_annualised_by_how_often_they_happen():
    found = check(trades(track(0, bars=120), DAYS[::5]), trials=1)
    assert (found.rows[0].bars, found.periods_per_year) == (120, pytest.approx(52, abs=1))


def test_fifty_copies_of_each_trade_are_no_more_evidence():
    returns, entries = track(5, 0.001, 60), DAYS[::10]
    copied = check(trades(returns.repeat(50), entries.repeat(50)), trials=1)
    assert copied.figures == pytest.approx(check(trades(returns, entries), trials=1).figures)
    assert noted(copied, "3,000 trades overlap, so they count as 60 bars")


def test_a_benchmark_is_compounded_over_each_trade(frame):
    held = ((1 + frame.skill).rolling(3).apply(np.prod) - 1).shift(-3)[:-3:4]
    listed = trades(held.to_numpy() + track(9, bars=len(held)) / 100, held.index, days=3)
    found = check(listed, trials=1, benchmark=frame.skill, diagnostics=True)
    assert found.diagnostics["entries"]["returns"]["beta"] == pytest.approx(1, abs=0.01)
    assert gate(found, "exposure").status == "fail"
    with pytest.raises(BadInput, match="do not cover the trade entered at"):
        check(listed, trials=1, benchmark=frame.skill[:300])


def test_long_trades_in_a_rising_market_do_not_beat_the_constant_bet():
    found = check(trades(track(0, 0.004), DAYS, side="long"), trials=1, preset="falsify")
    assert (gate(found, "deflation").status, found.falsify_verdict) == ("pass", "NO_GO")


def test_overlapping_trades_with_a_tight_target_on_a_fair_price_seldom_pass():
    passed = 0
    for seed in range(60):
        prices = np.cumprod(1 + track(seed, bars=1500))
        made = triple_barrier(prices, 1, target=0.01, stop=0.1, horizon=40)
        passed += check(made, trials=1).eligible
    assert passed <= 5


ODD = {
    "empty": [],
    "one bar": [0.01],
    "constant": [0.001] * 300,
    "flat": [0.0] * 300,
    "nan": [*track(0, 0.005), np.nan, 0.01],
    "all nan": [np.nan] * 50,
    "infinite": [*track(0, 0.005), np.inf],
    "absurd": [*track(0, 0.005), 1e300],
    "ruined": [-1.0, *track(0, 0.005)],
    "tiny": track(0) * 1e-300,
    "text": ["a", "b"],
    "none": None,
}


@pytest.mark.parametrize("preset", ["standard", "falsify", "alpha-gate", "sharpebench", "m6"])
@pytest.mark.parametrize("returns", ODD.values(), ids=ODD)
def test_odd_tracks_get_a_result_or_a_refusal_and_never_pass(returns, preset):
    options = {"preset": preset, "diagnostics": True, "reading": Reading(units="fraction")}
    rows = []
    with suppress(BadInput):
        rows.append(check(returns, trials=1, **options).to_json()["rows"][0])
    with suppress(BadInput):
        board = json.loads(
            json.dumps(score({"odd": returns, "b": track(1)}, **options).to_json(), allow_nan=False)
        )
        rows += [row for row in board["rows"] if row["entry"] == "odd"]
    assert not [row for row in rows if row["eligible"] or not row["reason"]]


def test_a_track_that_never_loses_is_inconclusive_and_doubted():
    found = check(np.abs(track(0)), trials=1)
    assert (found.verdict, noted(found, "no losing bar")) == ("inconclusive", True)


def test_identical_tracks_tie_and_are_named_as_clones():
    board = score({"a": track(0), "b": track(0)}, diagnostics=True)
    assert [row.position for row in board.rows] == [1, 1]
    assert (board.diagnostics["field"]["clone_groups"], board.diagnostics["field"]["pbo"]) == (
        [["a", "b"]],
        None,
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": 0}, "trials is 0"),
        ({"trials": 2.5}, "whole number"),
        ({"trials": True}, "whole number"),
        ({"trials": 10**400}, "whole number"),
        ({"periods_per_year": float("nan")}, "periods_per_year"),
        ({"periods_per_year": "252"}, "periods_per_year"),
        ({"preset": "standrad"}, 'Did you mean "standard"'),
        ({"gates": {"deflaton": 0.9}}, 'Did you mean "deflation"'),
        ({"gates": ["deflation"]}, "not a mapping"),
        ({"benchmark_units": "price"}, 'Did you mean "prices"'),
        ({"seeds": 2}, "Only a submissions file"),
        ({"entry": "skil"}, 'Did you mean "skill"'),
        ({"entry": None}, "3 tracks.*--entry"),
    ],
)
def test_bad_arguments_are_named(frame, options, message):
    with pytest.raises(BadInput, match=message):
        check(frame, **{"trials": 5, "entry": "skill"} | options)


def marked(field, **options):
    return {row.entry for row in score(field, **options).rows if row.discovery}


def test_discoveries_allow_for_every_trial():
    noise = np.random.default_rng(3).normal(0, 0.01, (2, 1000))
    field = {"skill": noise[0] + 0.002, "luck": noise[1]}
    e_value = score(field).row("skill").figures["e_value"]
    assert marked(field) == marked(field, trials=int(e_value / 20)) == {"skill"}
    assert marked(field, trials=int(e_value / 20) + 2) == set()


def test_neither_smoothing_nor_the_market_nor_a_premium_is_a_discovery():
    noise = np.random.default_rng(4).normal(0, 0.01, (42, 1000))
    smoothed = {str(n): np.convolve(track, np.ones(20) / 20, "valid") for n, track in enumerate(noise[2:])}
    market = noise[0] + 0.003
    rider = {"rider": market + (noise[1] - noise[1].mean()) / 10}
    assert marked(smoothed) == marked({"premium": np.abs(noise[0])}) == set()
    assert (marked(rider), marked(rider, benchmark=market)) == ({"rider"}, set())
