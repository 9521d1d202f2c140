import math
from datetime import date, datetime, timedelta

from league.sources import fetch_prices, parse_source

LATER = "2024-06-01T00:00Z"


def at(text):
    return int(datetime.fromisoformat(text).timestamp())


def fetch(source, assets, start="2024-01-01", end="2024-01-31", now=LATER, **options):
    span = date.fromisoformat(start), date.fromisoformat(end)
    return fetch_prices(parse_source(source), assets, *span, now=at(now), **options)


def rows(table, field="close"):
    """By date, the row of one field, with None for a gap."""
    values = table.close if field == "close" else table.columns[field]
    return {
        str(time)[:10]: [None if math.isnan(each) else round(each, 8) for each in row]
        for time, row in zip(table.times, values.tolist(), strict=True)
    }


def daily(start, count):
    """Prices that rise by 1 a day from 100."""
    return {str(date.fromisoformat(start) + timedelta(days=n)): 100.0 + n for n in range(count)}
