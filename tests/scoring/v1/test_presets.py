import subprocess
import sys
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.errors import ScoringError
from scoring.v1.gates import GATES
from scoring.v1.inputs import GateRule
from scoring.v1.judge import judge
from scoring.v1.presets import PRESETS, check_judging, resolve
from scoring.v1.season import score_season
from scoring.v1.settings import CONDUCT, RANKS, SETTINGS, Number, settings_of
from tests.outside import ROOT
from tests.scoring.v1.seasons import entry, field, season, walk

pytestmark = pytest.mark.filterwarnings("error")


def test_rules_and_words_load_without_numpy_and_the_scorer_without_scipy():
    code = (
        "import sys, scoring.v1.presets, scoring.words; assert 'numpy' not in sys.modules;"
        "import scoring.scorers, scoring.v1.judge; assert 'scipy' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_every_gate_has_settings_and_is_in_some_preset():
    used = {rule.name for name in PRESETS for rule in resolve(name).gates}
    assert used == set(SETTINGS) == {*GATES, *CONDUCT}


def test_the_manual_gives_every_setting_with_its_default():
    lines = (ROOT / "docs" / "scoring.md").read_text(encoding="utf-8").splitlines()
    for name, kinds in SETTINGS.items():
        (row,) = [line for line in lines if line.startswith(f"| `{name}` |")]
        assert all(f"`{key}` {kind.default}" in row for key, kind in kinds.items()), name


@pytest.mark.parametrize("threshold", [0.9, "0.90", Decimal("9E-1"), {"min_dsr": 0.9}])
def test_a_threshold_has_one_spelling(threshold):
    assert settings_of(resolve("standard", {"deflation": threshold}), "deflation")["min_dsr"] == "0.9"


def test_overrides_change_remove_add_and_soften_gates():
    overrides = {"sample": {"min_bars": 100}, "exposure": False, "tail": True, "sizing": {"hard": False}}
    judging = resolve("standard", overrides | {"rank": "sharpe"})
    hard = [rule.name for rule in judging.gates if rule.hard]
    assert hard == ["sample", "deflation", "reliability", "significance", "tail", "process", "mandate"]
    assert (settings_of(judging, "sample")["min_bars"], judging.rank) == ("100", "sharpe")
    assert settings_of(resolve("standard"), "sample")["min_bars"] == "40"


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"deflaton": 0.9}, 'Did you mean "deflation"'),
        ({"sample": {"minbars": 3}}, 'Did you mean "min_bars"'),
        ({"rank": "sharp"}, 'Did you mean "sharpe"'),
        ({"deflation": 95}, "min_dsr is '95'. Give a number from 0 to 1"),
        ({"deflation": float("nan")}, "Give a number"),
        ({"deflation": "1e999999999"}, "Give a number"),
        ({"deflation": [0.9]}, "Give a number"),
        ({"sample": 2.5}, "whole number"),
        ({"significance": {"resamples": 10**9}}, "from 100 to 10,000"),
        ({"deflation": {"spread": "field"}}, "one of null, trials, votes"),
        ({"sizing": {"hard": 3}}, "true or false"),
        ({"folds": {"groups": 2}}, "less than groups"),
        ({"process": False}, "cannot be left out"),
        ({"mandate": {"hard": False}}, "made soft"),
        ({"process": 1}, "no threshold"),
    ],
)
def test_a_bad_override_is_refused_with_its_remedy(overrides, message):
    with pytest.raises(ScoringError, match=message):
        resolve("standard", overrides)


def test_a_misspelt_preset_gets_the_nearest():
    with pytest.raises(ScoringError, match='Did you mean "alpha-gate"'):
        resolve("alphagate")


@pytest.mark.parametrize(
    "rule",
    [
        GateRule("oracle", True, {}),
        GateRule("process", True, {}),
        GateRule("tail", True, {"max_loss": "5"}),
        GateRule("control", True, {"min_t": "2\n"}),
        GateRule("control", True, {"min_t": "\N{ARABIC-INDIC DIGIT TWO}"}),
        GateRule("control", True, {"min_t": 2}),
    ],
)
def test_rules_from_a_log_are_checked(rule):
    judging = resolve("standard")
    with pytest.raises(ScoringError):
        check_judging(replace(judging, gates=(*judging.gates, rule)))


def extremes(kind):
    return st.sampled_from(
        [kind.default, *((kind.low, kind.high) if isinstance(kind, Number) else kind.others)]
    )


EXTREME_RULES = st.fixed_dictionaries(
    {
        name: st.fixed_dictionaries({key: extremes(kind) for key, kind in kinds.items()})
        for name, kinds in SETTINGS.items()
    }
    | {"rank": st.sampled_from(RANKS)}
)


@given(EXTREME_RULES, st.sampled_from([0, 1, 2, 3, 25]))
def test_any_rules_that_pass_the_check_give_a_board(rules, bars):
    rules["folds"]["held_out"] = min(int(rules["folds"]["held_out"]), int(rules["folds"]["groups"]) - 1)
    rng = np.random.default_rng(bars)
    entries = [entry("long", [[0.5, 0.5]], trials=2**63 - 1), entry("flat")]
    assert len(score_season(season(walk(rng, bars, 2), [0, bars], entries, gates=rules))) == 2
    returns = rng.normal(0, 0.01, (bars, 4))
    supplied = field({"a": returns[:, 0]}, benchmark=returns[:, 1], incumbent=returns[:, 2], tried=returns)
    assert len(judge(supplied, resolve("standard", rules))) == 1
