"""The count of bars a year that a verifier reads from the dates."""

from league.reader.yardstick import shown_rate
from league.showcase.script import ecb_table

DAYS = ecb_table().times.astype("datetime64[s]").astype(int).tolist()


def test_no_run_of_holidays_makes_a_few_daily_bars_look_longer():
    runs = (DAYS[first : first + bars] for bars in range(2, 13) for first in range(520))
    assert {shown_rate(times, 252) for times in runs} == {252}


def test_a_few_weekly_bars_are_not_taken_for_daily_ones():
    assert shown_rate(DAYS[:30:5], 252) == 52
