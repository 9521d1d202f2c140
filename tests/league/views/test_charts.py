import math
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import league
from league.views import luck
from league.views.axes import percent_scale, thinned, time_ticks
from league.views.charts import Charts, drawn_rows, short_names
from league.views.rows import Tracks

BARS, DRAWS = 250, 4_000


def skill_less(kind):
    """Tracks by bars. The last kind takes nearly all of its risk in a fifth of its bars."""
    draw = np.random.default_rng(5)
    normal = draw.normal(0, 0.01, (DRAWS, BARS))
    uneven = normal * np.where(np.arange(BARS) < BARS // 5, 5, 0.2)
    return {"normal": normal, "fat": draw.standard_t(3, (DRAWS, BARS)) / 500, "uneven": uneven}[kind]


@pytest.mark.parametrize("kind", ["normal", "fat", "uneven"])
def test_luck_ends_outside_the_bands_as_often_as_the_captions_say(kind):
    tracks = skill_less(kind)
    ends = np.array([luck.at_equal_risk(track, 252)[-1] for track in tracks])
    assert 0.04 < np.mean(ends > luck.equal_risk_band(BARS, 252, 1)[-1]) < 0.06
    assert 0.02 < np.mean(ends.reshape(-1, 10).max(axis=1) > luck.equal_risk_band(BARS, 252, 10)[-1]) < 0.075
    for bar in (BARS // 5, BARS):
        edges = np.array([[edge[bar] for edge in luck.own_band(track)] for track in tracks])
        equity = np.log1p(tracks[:, :bar]).sum(axis=1)
        assert 0.88 < np.mean((edges[:, 0] < equity) & (equity < edges[:, 1])) < 0.92


def test_the_edge_is_the_normal_quantile():
    assert [luck.edge(n) for n in (1, 20, 10**12)] == pytest.approx(stats.norm.isf([0.05, 0.0025, 5e-14]))


def test_leverage_does_not_move_a_curve_at_equal_risk():
    track = skill_less("normal")[0]
    assert luck.at_equal_risk(3 * track, 252) == pytest.approx(luck.at_equal_risk(track, 252))


def test_a_first_loss_counts_in_the_drawdown():
    chart = Charts(Tracks({"a": np.array([-0.10, 0.05])}, 252)).drawdown("a")
    assert chart.description == "Drawdown: 10.0% at its deepest, and 5.5% at the end."


def test_a_point_lies_where_its_axis_says():
    scale = percent_scale(-0.1, 0.3)
    assert scale.line(np.array([0.0, 0.3, -0.1]), 10) == "M0 750 500 0 1000 1000"
    assert {tick.label: tick.percent for tick in scale.ticks}["+10%"] == 50


@given(st.lists(st.floats(-1, 1), min_size=2, max_size=300))
def test_thinning_keeps_the_ends_and_the_extremes(numbers):
    kept = thinned(np.array(numbers), 20)
    assert (kept[0], kept[-1]) == (0, len(numbers) - 1)
    assert len(kept) <= 22
    assert {min(numbers), max(numbers)} <= {numbers[index] for index in kept}


def test_ticks_stand_on_the_first_bar_of_a_month():
    days = np.arange("2024-01-01", "2024-04-10", dtype="datetime64[D]").astype("datetime64[s]").astype(int)
    assert time_ticks(tuple(days.tolist()), 100) == [(32, "Feb 2024"), (61, "Mar 2024"), (92, "Apr 2024")]


@pytest.mark.parametrize(
    "returns",
    [[0.0], [0.0] * 9, [0.1, -1.0, 0.2], [-3.0, 0.5], [1e9] * 90, [1e-12, -1e-12], [math.nan, 0.01]],
)
def test_extreme_tracks_stay_inside_the_chart(returns):
    logs = np.linspace(0, 2000, len(returns))
    logs[-1] = -np.inf
    charts = Charts(Tracks({"a": np.array(returns)}, 252, None, {"a": logs}))
    rows = league.score({"a": [0.01, -0.01]}, periods_per_year=252).rows
    with np.errstate(all="raise", under="ignore"):
        drawn = [charts.equity("a"), charts.drawdown("a"), charts.e_value("a"), charts.field(rows).chart]
    for chart in drawn:
        assert 1 <= len(chart.up) <= 10
        for path in [charts.spark("a"), *(shape.path for shape in chart.shapes)]:
            assert all(0 <= int(number) <= 1000 for number in re.findall(r"-?\d+", path))


def test_an_unranked_entry_that_seems_to_beat_luck_is_named():
    noise = np.random.default_rng(2).normal(0, 0.01, 200)
    field = {"honest": noise, "selective": noise.clip(0), "broke": -abs(noise)}
    rows = league.score(field, periods_per_year=252).rows
    rows = [replace(row, position=1 if row.entry == "honest" else None) for row in rows]
    ends = Charts(Tracks(field, 252)).field(rows).chart.ends
    assert {end.text: end.kind for end in ends} == {"honest": "s1", "selective": "unranked"}


def test_a_large_field_is_drawn_down_to_its_last():
    drawn = drawn_rows(range(1000))
    assert (drawn[:6], drawn[-1], len(set(drawn))) == ([0, 1, 2, 3, 4, 5], 999, 40)


def test_the_best_of_many_ends_above_its_own_band_at_most_one_time_in_20():
    tracks = skill_less("normal")
    above = [np.log1p(track).sum() > luck.own_band(track, 10)[1][-1] for track in tracks]
    assert 0.02 < np.reshape(above, (-1, 10)).any(axis=1).mean() < 0.075


def test_an_e_value_is_held_to_20_times_the_trials():
    charts = Charts(Tracks({"a": np.array([0.01, 0.02])}, 252, None, {"a": np.log([1.0, 92.0])}))
    assert charts.e_value("a").description.endswith("It has reached 20.")
    assert charts.e_value("a", 200).description.endswith("It has never reached 4,000.")


def test_a_long_label_keeps_what_sets_it_apart():
    names = [f"university-of-somewhere-team-{each}" for each in ("red", "blue-with-a-very-long-tail")]
    assert [*short_names([*names, "ada", "a-long-name-like-no-other"]).values()] == [
        "ada",
        "univers…re-team-red",
        "univers…m-blue-wit…",
        "a-long-name-like-n…",
    ]


@given(
    st.lists(
        st.lists(st.sampled_from(["a", "b", "w" * 12]), max_size=6).map("".join), max_size=10, unique=True
    )
)
def test_labels_are_short_and_no_two_are_alike(names):
    labels = short_names(names)
    assert len({labels[name] for name in names}) == len(names)
    assert all(len(label) <= 19 for label in labels.values())
