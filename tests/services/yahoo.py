"""Yahoo Finance's chart API, with the cookie and crumb pages that yfinance visits first."""

import math
from datetime import date, datetime, time
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tests.services.price_source import PriceSource, candle


class Venue(NamedTuple):
    zone: str
    opens: time
    closes: time
    currency: str
    kind: str = "EQUITY"

    def at(self, day, clock):
        return int(datetime.combine(day, clock, ZoneInfo(self.zone)).timestamp())


_BY_SUFFIX = {
    ".L": Venue("Europe/London", time(8), time(16, 30), "GBp"),
    ".T": Venue("Asia/Tokyo", time(9), time(15, 30), "JPY"),
    ".AX": Venue("Australia/Sydney", time(10), time(16, 12), "AUD"),
    "-USD": Venue("UTC", time(0), time(23, 59), "USD", "CRYPTOCURRENCY"),
    "": Venue("America/New_York", time(9, 30), time(16), "USD"),
}


class Yahoo(PriceSource):
    """`prices` are closes as they were traded. A symbol's suffix, such as ".L" or ".T", gives its venue.

    Like the real one, it serves closes that are divided by later splits, and `adjclose` that is also lowered
    by later dividends.

    Attributes:
        splits: `{asset: {day: new shares for each old one}}`.
        dividends: `{asset: {ex-dividend day: amount}}`.
        early_closes: `{date: local time}`.
        edit: If set, it is given each chart's result to change.
    """

    hosts = ("fc.yahoo.com", "guce.yahoo.com", "query1.finance.yahoo.com", "query2.finance.yahoo.com")

    def __init__(self, net, prices):
        self.splits, self.dividends, self.early_closes, self.edit = {}, {}, {}, None
        super().__init__(net, prices)

    def reply(self, path, query):
        if path == "/v1/test/getcrumb":
            return 200, b"made-up-crumb"
        if path == "/v7/finance/quote":
            return 200, {"quoteResponse": {"result": [], "error": None}}
        if not path.startswith("/v8/finance/chart/"):
            return 404, b"<html>Not Found</html>"
        symbol = path.rpartition("/")[2]
        asset = next((each for each in self.prices if each.replace("/", "-") == symbol), None)
        if asset is None:
            return 404, _error("Not Found", "No data found, symbol may be delisted")
        venue = next(each for suffix, each in _BY_SUFFIX.items() if symbol.endswith(suffix))
        days = [day for day, _ in self.closes(asset) if venue.at(day, venue.opens) <= self.now]
        if "range" in query:
            days = days[-1:]
        else:
            start, end = int(query["period1"]), int(query["period2"])
            if days and end <= venue.at(days[0], venue.opens):
                return 400, _error(
                    "Bad Request", f"Data doesn't exist for startDate = {start}, endDate = {end}"
                )
            days = [day for day in days if start <= venue.at(day, venue.opens) < end]
        result = {"meta": self._meta(symbol, venue), **self._series(asset, venue, days)}
        if self.edit and "range" not in query:
            self.edit(result)
        return 200, {"chart": {"result": [result], "error": None}}

    def _ends(self, venue, day):
        return venue.at(day, self.early_closes.get(day, venue.closes))

    def _meta(self, symbol, venue):
        local = datetime.fromtimestamp(self.now, ZoneInfo(venue.zone))
        zone = {"timezone": local.tzname(), "gmtoffset": int(local.utcoffset().total_seconds())}
        start, end = venue.at(local.date(), venue.opens), self._ends(venue, local.date())
        periods = {"pre": (start, start), "regular": (start, end), "post": (end, end)}
        return zone | {
            "currency": venue.currency,
            "symbol": symbol,
            "instrumentType": venue.kind,
            "exchangeTimezoneName": venue.zone,
            "regularMarketTime": min(self.now, end),
            "priceHint": 2,
            "currentTradingPeriod": {name: zone | {"start": a, "end": b} for name, (a, b) in periods.items()},
            "dataGranularity": "1d",
            "validRanges": ["1d", "5d", "1mo", "3mo", "6mo", "1y", "2y", "5y", "10y", "ytd", "max"],
        }

    def _series(self, asset, venue, days):
        if not days:
            return {"indicators": {"quote": [{}], "adjclose": [{}]}}
        closes = dict(self.closes(asset))
        splits, dividends = (self._due(each.get(asset, {}), venue) for each in (self.splits, self.dividends))
        kept = {
            ex: 1 - amount / closes[max(day for day in closes if day < ex)]
            for ex, amount in dividends.items()
        }
        forming = {day for day in days if self.now < self._ends(venue, day)}
        bars = [candle(closes[day] / _after(day, splits), day in forming) for day in days]
        quote = dict(zip(("open", "high", "low", "close", "volume"), zip(*bars, strict=True), strict=True))
        adjusted = [close * _after(day, kept) for day, close in zip(days, quote["close"], strict=True)]
        stamps = {day: venue.at(day, venue.opens) for day in days}
        events = {
            "splits": {day: {"numerator": ratio, "denominator": 1} for day, ratio in splits.items()},
            "dividends": {day: {"amount": each / _after(day, splits)} for day, each in dividends.items()},
        }
        return {
            # A forming bar has the time of its latest trade.
            "timestamp": [self.now if day in forming else stamps[day] for day in days],
            "events": {
                kind: {stamps[day]: {"date": stamps[day], **each[day]} for day in each if day in stamps}
                for kind, each in events.items()
            },
            "indicators": {"quote": [quote], "adjclose": [{"adjclose": adjusted}]},
        }

    def _due(self, events, venue):
        dated = {date.fromisoformat(str(day)): value for day, value in events.items()}
        return {day: value for day, value in dated.items() if venue.at(day, venue.opens) <= self.now}


def _after(day, factors):
    return math.prod(factor for later, factor in factors.items() if later > day)


def _error(code, description):
    return {"chart": {"result": None, "error": {"code": code, "description": description}}}


def yahoo_double(net, prices):
    return Yahoo(net, prices)
