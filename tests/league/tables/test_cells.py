from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from league.tables.date_cells import parse_date, parse_time
from league.tables.numbers import parse_number


@pytest.mark.parametrize(
    ("cell", "mark", "value"),
    [
        ("1,234.5", "point", "1234.5"),
        ("1.234,5", "comma", "1234.5"),
        ("1\u202f234,5 €", "comma", "1234.5"),
        ("1'234.5", "point", "1234.5"),
        ("1,23,456.5", "point", "123456.5"),
        ("($1,234.50)", "point", "-1234.5"),
        ("-$3", "point", "-3"),
        ("USD 3", "point", "3"),
        ("\u22120.25", "point", "-0.25"),
        ("0,25-", "comma", "-0.25"),
        ("1,5E-03", "comma", "0.0015"),
        (".5", "point", "0.5"),
        ('="0.5"', "point", "0.5"),
        ("\uff11\uff12", "point", "12"),
    ],
)
def test_numbers_as_people_write_them(cell, mark, value):
    assert Decimal(parse_number(cell, mark).text) == Decimal(value)


@pytest.mark.parametrize(
    "cell",
    [
        "1O.5",
        "1,5",
        "0,123",
        "12,34.5",
        "1.2.3",
        "1_000",
        "--1",
        "(-1)",
        "1$5",
        "10²",
        "inf",
        "1 2",
        "%",
        ".",
    ],
)
def test_what_is_no_number_with_a_decimal_point(cell):
    assert parse_number(cell, "point") is None


@given(st.decimals(-(10**9), 10**9, places=4), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_grouped_number_reads_back(number, marks):
    cell = f"{number:,}".translate(str.maketrans(",.", marks))
    assert Decimal(parse_number(cell, "point" if marks[1] == "." else "comma").text) == number


@given(
    st.dates(date(1970, 1, 1), date(2068, 12, 31)),
    st.sampled_from(
        [
            "%Y-%m-%d",
            "%Y.%m.%d",
            "%Y%m%d",
            "%d/%m/%Y",
            "%d.%m.%y",
            "%d-%b-%y",
            "%b %d, %Y",
            "%A, %B %d, %Y",
            "%d%b%Y",
        ]
    ),
)
def test_any_date_reads_back(day, form):
    assert parse_date(day.strftime(form), "dmy") == day


@pytest.mark.parametrize(
    "cell", ["10. März 2025", "10 de marzo de 2025", "March 10th, 2025", "2025年3月10日"]
)
def test_dates_in_words(cell):
    assert parse_date(cell, "mdy") == date(2025, 3, 10)


@pytest.mark.parametrize("cell", ["2025-02-30", "2025.03", "0025-03-10", "10 Jui 2025", "1.2.3", "March"])
def test_what_is_no_date(cell):
    assert parse_date(cell, "dmy") is None


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("12:05 AM", (300, None)),
        ("4:00:00 p.m. EST", (57_600, -18_000)),
        ("09:30:00+0530", (34_200, 19_800)),
        ("23:59:59.999Z", (86_400, 0)),
        ("10:00:00.000 GMT-0400", (36_000, -14_400)),
        ("25:00", None),
        ("10:00 CST", None),
    ],
)
def test_times_of_day(cell, expected):
    assert parse_time(cell) == expected
