"""A sample of the random leagues on which both verifiers must agree."""

import re
from typing import get_args

import league.protocol.limits
import ledger.limits
from league.protocol.events import EVENTS, Act
from tests.app.random_settings import PRESETS
from tests.app.two_verifiers import run
from tests.outside import ROOT

SAMPLE = [*range(54), 2046]
"""In the last, a last price changes a round only for a reader whose key stops there."""


def test_they_agree_on_every_event_ruling_and_preset(second, tmp_path):
    faults, counts = run(SAMPLE, second, tmp_path)
    assert faults == []
    acts = [get_args(act.model_fields["act"].annotation)[0] for act in get_args(Act)]
    presets = [f"{preset} {version}" for version, preset in PRESETS]
    assert [name for name in (*EVENTS, *acts, *presets, "league") if not counts[name, True]] == []
    assert [name for name in ("board-published", "ruling", "league") if not counts[name, False]] == []


def test_the_bounds_of_the_format_are_the_same():
    """Random leagues are too small to reach them."""
    source = "".join(path.read_text("utf-8") for path in (ROOT / "league/app").glob("[lp]*/*.ts"))
    found = dict(re.findall(r"const ([A-Z_]+) = ([\d_* ]+);", source))
    python = vars(ledger.limits) | vars(league.protocol.limits)
    shared = python.keys() & found.keys()
    assert len(shared) >= 15
    assert {name: eval(found[name]) for name in shared} == {name: python[name] for name in shared}
