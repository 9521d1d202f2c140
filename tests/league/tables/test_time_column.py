import pytest

from league.tables.prices import read_prices
from league.tables.types import Reading
from tests.league.tables.samples import FILES, refusal, saved, times

METATRADER = (
    "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\r\n"
    "2025.03.10\t09:00:00\t1.081\t1.084\t1.080\t1.083\t500\t0\t2\r\n"
    "2025.03.10\t10:00:00\t1.083\t1.085\t1.082\t1.084\t600\t0\t2\r\n"
)
BARS = "timestamp,open,high,low,close\n2025-03-10T09:00Z,1,2,1,2\n2025-03-10T09:05Z,2,3,2,3\n"


def read(tmp_path, *stamps, **flags):
    text = "time,AAA\n" + "".join(f"{stamp},{row + 1}\n" for row, stamp in enumerate(stamps))
    return read_prices(saved(tmp_path, text), Reading(**flags))


@pytest.mark.parametrize(
    "stamp",
    [
        "2025-03-10T14:30:00Z",
        "2025-03-10 10:30:00-04:00",
        "2025-03-10T20:00+0530",
        "10 Mar 2025 2:30 PM UTC",
        "20250310T143000Z",
        "1741617000",
        "1741617000000",
        "1741616999999999",
        "1741617000000000000",
    ],
)
def test_formats_of_one_instant(tmp_path, stamp):
    assert times(read(tmp_path, stamp)) == ["2025-03-10T14:30:00Z"]


def test_the_flag_settles_day_or_month():
    path = FILES / "refuse" / "day-or-month.csv"
    assert times(read_prices(path, Reading(dates="dmy")))[0] == "2025-02-01"
    assert times(read_prices(path, Reading(dates="mdy")))[0] == "2025-01-02"


def test_times_without_an_offset_take_the_zone_that_is_given(tmp_path):
    stamps = "2025-03-07 16:00", "2025-03-10 16:00"
    assert read(tmp_path, *stamps).clock == "local"
    table = read(tmp_path, *stamps, timezone="America/New_York")
    assert times(table) == ["2025-03-07T21:00:00Z", "2025-03-10T20:00:00Z"]
    with refusal("Europe/Berlin"):
        read(tmp_path, *stamps, timezone="Europe/Berln")


@pytest.mark.parametrize("stamp", ["2025-03-09 02:30", "2025-11-02 01:30"])
def test_a_time_that_a_clock_change_skips_or_repeats_is_refused(tmp_path, stamp):
    with refusal("line 2", "clock change"):
        read(tmp_path, stamp, timezone="America/New_York")


def test_midnights_are_dates_across_a_clock_change(tmp_path):
    days = ["2025-03-07", "2025-03-10"]
    assert times(read(tmp_path, "2025-03-07 00:00-05:00", "2025-03-10 00:00-04:00")) == days
    assert (
        times(read(tmp_path, "2025-03-07T05:00Z", "2025-03-10T04:00Z", timezone="America/New_York")) == days
    )


def test_the_end_of_a_day_keeps_its_date(tmp_path):
    for stamp in ("2025-03-10T23:59:59.999Z", "2025-03-10 24:00", "1741651199999999"):
        assert times(read(tmp_path, stamp)) == ["2025-03-10"]


def test_a_month_is_its_last_day(tmp_path):
    assert times(read(tmp_path, "2024-01", "2024-02")) == ["2024-01-31", "2024-02-29"]
    assert times(read(tmp_path, "202401", "202402")) == ["2024-01-31", "2024-02-29"]


def test_mixed_kinds_of_time_are_refused(tmp_path):
    with refusal("line 3", "no offset"):
        read(tmp_path, "2025-03-10 09:00Z", "2025-03-10 10:00")
    with refusal("line 6", "most rows are dates"):
        read(tmp_path, *(f"2025-03-1{day}" for day in range(4)), "2025-03-14 11:02")


def test_metatrader_bars_move_to_their_close(tmp_path):
    path = saved(tmp_path, METATRADER.encode("utf-16"), "EURUSD_H1_202503100900_202503101000.csv")
    table = read_prices(path)
    assert (table.assets, times(table)) == (("EURUSD",), ["2025-03-10T10:00:00", "2025-03-10T11:00:00"])
    assert "spread" not in table.columns
    assert times(read_prices(path, Reading(stamps="close")))[0] == "2025-03-10T09:00:00"


def test_old_metatrader_bars_have_no_header(tmp_path):
    table = read_prices(saved(tmp_path, "2025.03.10,09:00,2,4,1,3,50\n2025.03.10,09:15,3,5,3,4,60"))
    assert (times(table)[0], table.close[:, 0].tolist()) == ("2025-03-10T09:15:00", [3, 4])


def test_binance_bars_take_their_close_time_in_either_unit(tmp_path):
    text = "1735686000000,1,2,1,2,9,1735689599999,0,0,0,0,0\n"
    text += "1735689600000000,2,3,2,3,9,1735693199999999,0,0,0,0,0"
    table = read_prices(saved(tmp_path, text, "BTCUSDT-1h-2025-01.csv"))
    assert (table.assets, times(table)) == (("BTCUSDT",), ["2025-01-01T00:00:00Z", "2025-01-01T01:00:00Z"])


def test_an_unknown_vendor_is_doubted_until_the_flag_says(tmp_path):
    path = saved(tmp_path, BARS)
    assert "--stamps" in read_prices(path).doubts[0]
    table = read_prices(path, Reading(stamps="open"))
    assert (times(table), table.doubts) == (["2025-03-10T09:05:00Z", "2025-03-10T09:10:00Z"], ())


def test_weekly_bars_dated_by_their_monday_are_doubted(tmp_path):
    table = read_prices(saved(tmp_path, "date,open,close\n2025-03-03,1,2\n2025-03-10,2,3"))
    assert "start of its week" in table.doubts[0]
