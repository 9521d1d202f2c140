"""Dates and times of day as people write them, one cell at a time."""

import re
import unicodedata
from calendar import monthrange
from datetime import date
from typing import Literal, NamedTuple

Order = Literal["dmy", "mdy"]

_MONTH_NAMES = (
    "january januar janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mars marzo marco maart mrz mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th)\b|\b(of|de)\b")
_PARTS = re.compile(r"[0-9]+|[a-z]+")
_DATE_SIGNS = re.compile(r"[0-9a-z][0-9a-z ,./年月日-]{4,40}")
_TIME = re.compile(r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)? ?(.*)", re.I | re.A)
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])([01]?\d)(?::?([0-5]\d))?(?: \(.*\))?", re.A)
# Abbreviations that name two zones, such as CST, IST and BST, are left out.
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2, "JST": 9}
_COMPACT_TIME = re.compile(r"^((?:19|20)\d{6})[ T_]?(\d\d)(\d\d)(\d\d)(Z?)$", re.A)
_EPOCH = re.compile(r"[1-9]\d{8,9}(\d{3}){0,3}(\.\d+)?", re.A)
_CENTURY_PIVOT = 69  # As in POSIX strptime.
YEARS = range(1800, 2200)


class TimeOfDay(NamedTuple):
    seconds: int
    """A part of a second counts as a whole one: the price is not known sooner."""
    offset: int | None
    """Seconds east of UTC."""


def split_stamp(cell: str) -> tuple[str, str]:
    """The date and the time of day in a cell. Either may be empty."""
    colon = cell.find(":")
    if colon < 0:
        if len(cell) < 14 or not _COMPACT_TIME.match(cell):
            return cell, ""
        return split_stamp(_COMPACT_TIME.sub(r"\1 \2:\3:\4\5", cell))
    start = max(colon - 2, 0)
    return cell[:start], cell[start:]


def date_parts(text: str) -> list[str]:
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    text = _WEEKDAY.sub("", text.strip().lstrip("'").rstrip("T_").casefold())
    return _PARTS.findall(_FILLER.sub(" ", text)) if _DATE_SIGNS.fullmatch(text) else []


def parse_date(text: str, order: Order) -> date | None:
    """The date, or None. `order` matters only to the likes of 01/02/2025. A month is its last day."""
    parts = date_parts(text)
    try:
        found = _from_numbers(parts, order) if all(map(str.isdigit, parts)) else _from_month_name(parts)
    except (ValueError, OverflowError):
        return None
    # A decimal such as 2025.03 is no month.
    is_decimal = len(parts) == 2 and parts[0].isdigit() and parts[1].isdigit() and not set("-/年") & set(text)
    return found if found and found.year in YEARS and not is_decimal else None


def _from_numbers(parts: list[str], order: Order) -> date | None:
    lengths = [len(part) for part in parts]
    if lengths == [8]:
        return date(int(parts[0][:4]), int(parts[0][4:6]), int(parts[0][6:]))
    if lengths == [4, 2]:
        return _month_end(int(parts[0]), int(parts[1]))
    if len(parts) != 3 or lengths[1] > 2:
        return None
    first, second, third = map(int, parts)
    if lengths[0] == 4:
        return date(first, second, third)
    year = _year(parts[2])
    return date(year, second, first) if order == "dmy" else date(year, first, second)


def _from_month_name(parts: list[str]) -> date | None:
    numbers = [part for part in parts if part.isdigit()]
    names = [part for part in parts if not part.isdigit()]
    months = [
        month
        for month, variants in enumerate(_MONTH_NAMES, 1)
        if len(names[0]) >= 3 and f" {names[0]}" in f" {variants}"
    ]
    if len(names) != 1 or len(months) != 1:
        return None
    if len(numbers) == 1 and len(numbers[0]) == 4:
        return _month_end(int(numbers[0]), months[0])
    if len(numbers) != 2:
        return None
    year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
    return date(_year(year), months[0], int(day))


def _year(text: str) -> int:
    year = int(text)
    return year if len(text) != 2 else year + (1900 if year >= _CENTURY_PIVOT else 2000)


def _month_end(year: int, month: int) -> date:
    return date(year, month, monthrange(year, month)[1])


def parse_time(text: str) -> TimeOfDay | None:
    found = _TIME.fullmatch(" ".join(text.lstrip("T").split()))
    if not found:
        return None
    hour, minute, second = int(found[1]), int(found[2]), int(found[3] or 0)
    if half := found[5]:
        if hour > 12:
            return None
        hour = hour % 12 + (12 if half in "pP" else 0)
    seconds = hour * 3600 + minute * 60 + second + bool((found[4] or "").strip("0"))
    if minute > 59 or second > 59 or seconds > 86_400:
        return None
    if not (zone := found[6].upper()):
        return TimeOfDay(seconds, None)
    offset = parse_offset(zone)
    return None if offset is None else TimeOfDay(seconds, offset)


def parse_offset(zone: str) -> int | None:
    if zone in _ZONE_HOURS:
        return _ZONE_HOURS[zone] * 3600
    if found := _OFFSET.fullmatch(zone):
        return (int(found[2]) * 3600 + int(found[3] or 0) * 60) * (-1 if found[1] == "-" else 1)
    return None


def is_day_number(cell: str) -> bool:
    """Whether a cell could be a spreadsheet's day number, or a month such as 202503."""
    return bool(re.fullmatch(r"[1-7]\d{4}([.,]\d+)?|(19|20)\d{4}", cell.strip()))


def is_time(cell: str) -> bool:
    """Whether a cell starts with a date, or could be a Unix time."""
    cell = cell.strip()
    day = split_stamp(cell)[0]
    return bool(_EPOCH.fullmatch(cell) or parse_date(day, "dmy") or parse_date(day, "mdy"))
