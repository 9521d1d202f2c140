"""The ECB's SDMX data API, as far as it serves the daily euro reference rates in JSON."""

import re
from datetime import datetime, time
from zoneinfo import ZoneInfo

from tests.services.price_source import PriceSource


class Ecb(PriceSource):
    """An asset "USD" is given in euros, and "EUR/USD" as the ECB quotes it. Rates appear at 16:00 there."""

    hosts = ("data-api.ecb.europa.eu",)

    def reply(self, path, query):
        key = re.fullmatch(r"/service/data/EXR/D\.([A-Z+]+)\.EUR\.SP00\.A", path)
        if not key or query.get("format") != "jsondata":
            return 400, b"Bad Request"
        known = {code: rates for code, rates in self._rates().items() if code in key[1].split("+")}
        if not known:
            return 404, {"title": "Not Found", "status": 404, "detail": "No results found."}
        days = sorted({day for rates in known.values() for day in rates if self._serves(day, query)})
        return 200, _message(known, days) if days else b""

    def _rates(self):
        rates = {
            asset[-3:]: {day: price if len(asset) > 3 else 1 / price for day, price in self.closes(asset)}
            for asset in self.prices
        }
        # The real one has the dollar on every day that it has any rate.
        return {"USD": {day: 1.1 for each in rates.values() for day in each}} | rates

    def _serves(self, day, query):
        published = datetime.combine(day, time(16), ZoneInfo("Europe/Berlin")).timestamp()
        return published <= self.now and query["startPeriod"] <= str(day) <= query["endPeriod"]


def _message(rates, days):
    def dimension(name, values):
        return {"id": name, "values": [{"id": str(each), "name": str(each)} for each in values]}

    series = {
        f"0:{place}:0:0:0": {
            "observations": {str(at): [each[day]] for at, day in enumerate(days) if day in each}
        }
        for place, each in enumerate(rates.values())
    }
    keys = {
        "FREQ": "D",
        "CURRENCY": rates,
        "CURRENCY_DENOM": ["EUR"],
        "EXR_TYPE": ["SP00"],
        "EXR_SUFFIX": "A",
    }
    dimensions = {
        "series": [dimension(*each) for each in keys.items()],
        "observation": [dimension("TIME_PERIOD", days)],
    }
    return {
        "header": {"sender": {"id": "ECB"}},
        "dataSets": [{"action": "Replace", "series": series}],
        "structure": {"name": "Exchange Rates", "dimensions": dimensions},
    }


def ecb_double(net, prices):
    return Ecb(net, prices)
