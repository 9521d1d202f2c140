"""An operator has one tolerance to spend, and not one for each thing that she chooses."""

from dataclasses import replace
from datetime import date, timedelta

import pytest

from league.cheats.operators import verified
from league.showcase.script import HER, Script, true_prices

BARS = 250
MOST_OF_IT = 0.0017
"""Of the tolerance of 0.25% a year."""


@pytest.mark.parametrize(
    ("bent", "assurance"),
    [
        (["prices"], "confirmed"),
        (["cash"], "confirmed"),
        (["carry"], "confirmed"),
        (["prices", "cash"], "unconfirmed"),
        (["carry", "cash"], "unconfirmed"),
    ],
)
def test_small_favours_count_together(bent, assurance):
    days = [date(2022, 1, 5) + timedelta(weeks=25 * number) for number in range(3)]
    script = Script(days, true_prices(days, ["USD", "JPY"]), {HER: {1: {"USD": 1}, 2: {"USD": 1}}})
    released = script.flattering(MOST_OF_IT / BARS * ("prices" in bent))
    if "carry" in bent:
        released = replace(released, columns={"carry": MOST_OF_IT / BARS * script.held()})
    if "cash" in bent:
        script.rules = {"cash_rate": -MOST_OF_IT}
    script.download = lambda _: released
    report = verified([script])
    assert report.assurance == assurance
    assert all("add up to more than the tolerance" in each.says for each in report.missing)
