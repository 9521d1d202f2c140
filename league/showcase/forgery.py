"""The demo's forged record. An operator tosses coins in her own league, and releases false prices."""

import random
import shutil
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from league.showcase.field import coin_flips, ecb_prices
from league.showcase.script import HER, Plan, Script, true_prices
from league.showcase.stage import perform

FORGED = "forged"
TRUE_PRICES = "ecb.csv"

_START, _WEEKS = date(2024, 1, 5), 26
_EDGE = 0.003


def forge(folder: Path) -> None:
    """Write her published league, and beside it the true prices."""
    first, rng = ecb_prices()[_START], random.Random(HER)
    plan: Plan = {number: coin_flips([first], number, rng) for number in range(1, _WEEKS + 1)}
    days = [_START + timedelta(weeks=number) for number in range(_WEEKS + 1)]
    script = Script(days, true_prices(days, list(first)), {HER: plan}, "half-year")
    script.download = lambda _: script.flattering(_EDGE)
    with TemporaryDirectory() as scratch:
        shutil.copytree(perform(Path(scratch), script.cues()).public, folder / "public")
    truth = script.truth
    dates = truth.times.astype("datetime64[D]").tolist()
    rows = [
        ["date", *truth.assets],
        *([day, *row] for day, row in zip(dates, truth.close.tolist(), strict=True)),
    ]
    (folder / TRUE_PRICES).write_text("".join(",".join(map(str, row)) + "\n" for row in rows), "utf-8")
