"""Prices from a named source, for research: through the cache, and with every asset present."""

import time
from collections.abc import Sequence
from datetime import date, datetime, timedelta

import numpy as np

from league.config.times import parse_moment
from league.errors import BadInput
from league.sources import fetch_prices, parse_source
from league.sources.cache import last_settled_day
from league.tables.types import PriceTable

Day = date | str
"""A date, or its ISO 8601 text."""

_USUAL_SPAN = timedelta(days=700)
"""About two years, and within the 720 days that Kraken keeps."""
_TIMEOUT_SECONDS = 600


def check_origin(prices: object, source: str | None, start: Day | None, end: Day | None) -> None:
    if source is not None and prices is not None:
        raise BadInput("--prices and --source both give prices. Choose one.")
    if source is None and (start or end):
        raise BadInput("a first or last day is for a download. Give --source too.")


def span_of(start: object, end: object) -> tuple[date, date]:
    """By default it ends on the last day that the cache can hold."""
    last = _day(end) if end else last_settled_day(int(time.time()))
    return _day(start) if start else last - _USUAL_SPAN, last


def download(source: str, assets: Sequence[str], start: date, end: date) -> PriceTable:
    chosen = parse_source(source)
    table = fetch_prices(
        chosen, assets, start, end, now=int(time.time()), timeout=_TIMEOUT_SECONDS, cached=True
    )
    if missing := [asset for asset, gaps in zip(assets, np.isnan(table.close).T, strict=True) if gaps.all()]:
        raise BadInput(
            f"{chosen.name} has no prices from {start} to {end} for {', '.join(missing)}. Check the dates, "
            "and how this source names its assets."
        )
    return table


def _day(given: object) -> date:
    moment = parse_moment(given)
    return moment.date() if isinstance(moment, datetime) else moment
