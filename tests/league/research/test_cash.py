import numpy as np
import pandas as pd
import pytest

from league.errors import BadInput
from league.research import check, score, triple_barrier
from league.views.rows import figures_view
from scoring.v1.season import score_season
from tests.scoring.v1.seasons import entry, season, walk

FIELD = pd.DataFrame(np.random.default_rng(2).normal(0.001, 0.01, (300, 3)), columns=["a", "b", "spy"])


def test_a_track_gets_the_figures_of_a_season_with_that_rate():
    close = walk(np.random.default_rng(1), 300, 2)
    (signed,) = score_season(season(close, [0, 300], [entry("ada", [[1, 0]])], cash_rate=0.04))
    returns = close[1:] / close[:-1] - 1
    market = (close / close[0]).mean(axis=1)
    found = check(returns[:, 0], trials=1, benchmark=market[1:] / market[:-1] - 1, cash_rate="4%")
    expected = figures_view(signed)
    for name in ("total_return", "sharpe", "dsr", "max_drawdown"):
        assert found.figures[name] == pytest.approx(expected[name], abs=1e-7)
    ours, its = (next(each for each in row.gates if each.name == "exposure") for row in (found, signed))
    assert ours.value == pytest.approx(its.value / 1e9, abs=1e-7)


def test_cash_is_taken_from_every_series_at_the_rate_of_a_bar():
    def judged(field, **options):
        given = {"benchmark": "spy", "incumbent": field.b, "tried": field, "diagnostics": True}
        return check(field, entry="a", trials=3, periods_per_year=12, **given, **options)

    found, expected = judged(FIELD, cash_rate=0.06), judged(FIELD - 0.06 / 12)
    assert (found.rows, found.diagnostics) == (expected.rows, expected.diagnostics)
    assert found.cash_rate == 0.06
    assert any("Cash earns 6% a year, or 0.5% a bar" in note for note in found.notes)


def test_cash_is_taken_from_each_run_of_a_submission():
    def agents(field):
        return [{"agent_id": name, "runs": [{"returns": list(field[name])}]} for name in field]

    found = score(agents(FIELD), cash_rate="5%", benchmark="spy")
    assert found.rows == score(agents(FIELD - 0.05 / 252), benchmark="spy").rows


def test_a_cash_rate_gets_no_idle_track_past_the_sample_gate():
    idle = np.where(np.arange(500) % 30 == 0, 0.02 + np.arange(500) / 1e5, 0)
    assert check(idle, trials=1, cash_rate=1e-6).gates[0].code == "rarely-exposed"


def test_a_flat_bar_loses_to_cash_and_that_is_said():
    track = FIELD.a.where(FIELD.b > 0, 0)
    found = check(track, trials=1, cash_rate="5%")
    assert found.rows == check(track - 0.05 / 252, trials=1).rows
    assert any(f"exactly 0, as on {(track == 0).sum()} bars" in note for note in found.notes)


@pytest.mark.parametrize(
    ("rate", "message"),
    [
        (4, r"400% a year. Write 4%\."),
        ("0.5", "Write 0.5%, or 50% if that is meant"),
        ("400%", "from -50% to 100%"),
        ("four", "as in 0.04 or 4%"),
        (float("nan"), "as in 0.04 or 4%"),
        (True, "as in 0.04 or 4%"),
    ],
)
def test_a_rate_that_may_be_a_percent_or_is_none_is_refused(rate, message):
    with pytest.raises(BadInput, match=message):
        score(FIELD, cash_rate=rate)


def test_trades_take_no_cash_rate():
    trades = triple_barrier((1 + FIELD.a.to_numpy()).cumprod(), 1, target=0.02, stop=0.02, horizon=5)
    with pytest.raises(BadInput, match="how much cash was held"):
        check(trades, trials=1, cash_rate="4%")
