"""The euro reference rates, from the ECB's SDMX data API: https://data.ecb.europa.eu/help/api/data."""

import json
import re
from contextlib import closing
from datetime import date, timedelta
from typing import Any

from league.config.markets import ECB, parse_market
from league.errors import Unavailable
from league.sources.bars import Bars, Query
from ledger.request import Client

_API = "https://data-api.ecb.europa.eu/service/data/EXR"
_MOST_BYTES = 2**26
_FIRST_DAY = date(1999, 1, 4)

Rates = dict[date, dict[str, float]]
"""By day and currency, the units that one euro buys."""


def download(query: Query) -> dict[str, Bars]:
    """An asset "USD" is the price of a dollar in euros, and "EUR/USD" is that of a euro in dollars."""
    pairs = {
        asset: (found[1], found[2] or "EUR")
        for asset in query.assets
        if (found := re.fullmatch(r"([A-Z]{3})(?:[/-]([A-Z]{3}))?", asset.upper()))
    }
    if not pairs or query.end < _FIRST_DAY:
        return {}
    market = parse_market(ECB)
    fixed = {
        day: rates
        for day, rates in _rates({code for pair in pairs.values() for code in pair}, query).items()
        if query.covers(day) and market.on(day) <= query.now
    }
    return {
        asset: {
            # Eight digits hold more than any rate does, and are short to read.
            day.isoformat(): {"close": float(f"{rates[quote] / rates[base]:.8g}")}
            for day, rates in fixed.items()
            if base in rates and quote in rates
        }
        for asset, (base, quote) in pairs.items()
    }


def _rates(currencies: set[str], query: Query) -> Rates:
    # The API answers an unknown currency with 404, and a span without rates with an empty body. A fault can
    # look like either. With the dollar and an earlier week always asked for, a sound reply is neither.
    key = "+".join(sorted(currencies - {"EUR"} | {"USD"}))
    start = max(query.start, _FIRST_DAY) - timedelta(weeks=1)
    # JSON, unlike CSV, shows when it has been cut short.
    options = f"startPeriod={start}&endPeriod={query.end}&format=jsondata&detail=dataonly"
    with closing(Client(query.timeout)) as client:
        reply = client.request(f"{_API}/D.{key}.EUR.SP00.A?{options}", None, {}, _MOST_BYTES)
    if reply.status == 429:
        raise Unavailable("its rate limit was reached. Try later.")
    if reply.status != 200:
        raise Unavailable(f"it answered with status {reply.status}. Try later.")
    try:
        rates = _parse(json.loads(reply.body))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        rates = {}
    if not any("USD" in each for each in rates.values()):
        raise Unavailable("its reply is cut short or malformed. Try later.")
    return rates


def _parse(message: Any) -> Rates:
    """In SDMX-JSON, series and observations are keyed by their places in the lists of `structure`."""
    dimensions = message["structure"]["dimensions"]
    place = [each["id"] for each in dimensions["series"]].index("CURRENCY")
    currencies, days = dimensions["series"][place]["values"], dimensions["observation"][0]["values"]
    rates: Rates = {}
    for key, series in message["dataSets"][0]["series"].items():
        currency = currencies[int(key.split(":")[place])]["id"]
        for index, (value, *_) in series.get("observations", {}).items():
            if value is not None and float(value) > 0:
                day = date.fromisoformat(days[int(index)]["id"])
                rates.setdefault(day, {"EUR": 1.0})[currency] = float(value)
    return rates
