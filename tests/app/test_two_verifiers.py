"""A sample of the random leagues on which both verifiers must agree."""

from typing import get_args

from league.protocol.events import EVENTS, Act
from tests.app.random_leagues import PRESETS
from tests.app.two_verifiers import run

SAMPLE = range(55)


def test_they_agree_on_every_event_ruling_and_preset(second, tmp_path):
    counts = run(SAMPLE, second, tmp_path)
    acts = [get_args(act.model_fields["act"].annotation)[0] for act in get_args(Act)]
    presets = [f"{preset} {version}" for version, preset in PRESETS]
    assert [name for name in (*EVENTS, *acts, *presets, "league") if not counts[name, True]] == []
    assert [name for name in ("board-published", "ruling", "league") if not counts[name, False]] == []
