import numpy as np
import pytest

from league.config.limits import MAX_WARNINGS
from league.tables.prices import read_prices
from league.tables.returns import read_returns
from league.tables.track_warnings import returns_warnings
from league.tables.warnings import history_changes, price_warnings, weights_warnings
from league.tables.weights import read_weights
from tests.league.tables.samples import AAA, BBB, DATES, FILES


def table(dates=DATES, **prices):
    return read_prices({"date": dates, **prices})


def test_clean_prices_have_no_warnings():
    assert price_warnings(read_prices(FILES / "prices" / "wide.csv")) == ()


@pytest.mark.parametrize(
    ("prices", "expected"),
    [
        ([10, 11, None, None, 12, 13], 'row 3: "X" has no price for 2 of 6 bars'),
        ([9, 10, 10, 10, 10, 10], 'row 2: "X" stays at 10 for 5 bars from 2025-03-11'),
        ([100, 101, 25, 26, 27, 26], "on 2025-03-12. If that is a 4-for-1 split"),
        ([1, 1.01, 10, 11, 12, 11], "1-for-10 split"),
        ([10, 11, 0, 12, 11, 12], 'row 3: "X" is 0 on 2025-03-12'),
    ],
)
def test_each_fault_gets_one_warning(prices, expected):
    (warning,) = price_warnings(table(X=prices))
    assert expected in warning


def test_missing_rows_get_a_warning():
    (warning,) = price_warnings(table([*DATES[:5], "2025-04-17"], X=AAA))
    assert "between 2025-03-14 and 2025-04-17" in warning


def test_warnings_are_bounded_and_many_gaps_do_not_hide_a_split():
    gappy = {f"G{number}": [*AAA[:5], None] for number in range(100)}
    warnings = price_warnings(table(**gappy, X=[100, 101, 50, 51, 52, 51]))
    assert (len(warnings), warnings[-1]) == (MAX_WARNINGS + 1, "And 81 more warnings.")
    assert "split" in warnings[0]


def test_a_rescaled_history_is_no_change_even_when_rounded():
    assert history_changes(table(A=AAA), table(A=np.array(AAA) * 0.987654, B=BBB)) == ()
    assert history_changes(table(B=BBB), table(B=np.round(np.array(BBB) * 0.37, 4))) == ()


def test_a_changed_return_is_named():
    (warning,) = history_changes(table(DATES[:5], A=AAA[:5]), table(A=[*AAA[:4], 1121.0, 9.0]))
    assert '"A" returns -0.218% to 2025-03-14, but -0.316% was released' in warning


def test_the_negative_oil_price_is_named(shared):
    warnings = price_warnings(read_prices(f"WTI={shared / 'prices' / 'eia-wti.csv'}"))
    assert '"WTI" is -36.98 on 2020-04-20' in warnings[0]


def test_odd_tracks_and_weights_get_warnings():
    rising = np.linspace(-0.01, 0.05, 30)
    flat, cumulative = returns_warnings(read_returns({"a": [0.0] * 30, "b": rising}))
    assert ("never varies" in flat, "cumulative" in cumulative) == (True, True)
    gross, forecast = weights_warnings(read_weights({"A": {"weight": 1.5, "forecast": [0.3] * 5}}))
    assert ("borrows" in gross, "sum to 1" in forecast) == (True, True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("released", [[None, None, 1], [1, None, 1], [0, -1, 1], [1, 1, 1]])
@pytest.mark.parametrize("given", [[None, None, 1], [None, 2, 1], [0, 0, 1]])
def test_too_little_overlap_to_compare_is_silent(released, given):
    def table(prices, last):
        days = ("2025-03-10", "2025-03-11", last)
        return read_prices({"AAA": dict(zip(days, prices, strict=True)), "BBB": dict.fromkeys(days, 1)})

    assert history_changes(table(released, "2025-03-07"), table(given, "2025-03-12")) == ()
