"""The short cuts for supplied returns, against scorer 2 and the diagnostics without them."""

from dataclasses import replace

import numpy as np
import pytest

from scoring.diagnostics.report import diagnose
from scoring.supplied import judge_supplied
from scoring.v1.field import Field, Track
from scoring.v2.presets import PRESETS, resolve
from scoring.v2.scorer import judge

pytestmark = pytest.mark.filterwarnings("error")

RETURNS = np.random.default_rng(0).standard_t(4, (140, 90)) / 100 + np.linspace(0, 0.006, 140)[:, None]
PLAIN = [Track(f"t{number}", [returns[None]]) for number, returns in enumerate(RETURNS)]
ODD = [
    Track("shorter", [RETURNS[:1, :61]]),
    Track("two bars", [RETURNS[:1, :2]]),
    Track("empty", []),
    Track("constant", [np.full((1, 90), 0.01)]),
    Track("capped", [RETURNS[:1] * 1e200]),
    Track("seeds", [RETURNS[:3]]),
    Track("windows", [PLAIN[0].windows[0], RETURNS[1:2]]),
    replace(PLAIN[1], name="the same array"),
]


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_gives_the_rows_of_scorer_2(preset):
    field = Field([*ODD, *PLAIN[::20]], 252)
    assert judge_supplied(field, resolve(preset)).rows == judge(field, resolve(preset))


@pytest.mark.parametrize("windows", [1, 3])
def test_the_worst_run_of_many_tracks_is_that_of_each_alone(windows):
    field = Field([*ODD, *PLAIN], 252)
    judging = resolve("sharpebench", {"reliability": {"windows": windows}, "significance": False})
    assert judge_supplied(field, judging).rows == judge(field, judging)


@pytest.mark.parametrize(("gap", "benchmark"), [(0, None), (30, None), (0, RETURNS[1])])
def test_the_gates_resamples_change_no_diagnostic(gap, benchmark):
    table = RETURNS[::20].T.copy()
    table[:gap, 0] = np.nan
    tracks = [Track(f"t{number}", [own[None, ~np.isnan(own)]]) for number, own in enumerate(table.T)]
    names, resampled = (
        [track.name for track in tracks],
        judge_supplied(Field(tracks, 252), resolve("standard"))[1],
    )
    assert resampled is not None
    alone = diagnose(names, table, 252, benchmark=benchmark)
    assert diagnose(names, table, 252, benchmark=benchmark, resampled=resampled) == alone


@pytest.mark.parametrize(
    ("tracks", "gate"), [(PLAIN[:3], {"block": 5}), (PLAIN[:3], {"resamples": 500}), (ODD, True)]
)
def test_other_resamples_and_those_of_only_some_tracks_are_not_offered(tracks, gate):
    assert judge_supplied(Field(tracks, 252), resolve("standard", {"significance": gate})).resampled is None
