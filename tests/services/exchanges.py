"""The public market data of Kraken and of Coinbase Exchange. An asset is "BTC/USD" or "BTC-USD"."""

import re
from datetime import UTC, datetime, time
from typing import ClassVar

from tests.services.price_source import PriceSource, candle

DAY = 86_400


class Exchange(PriceSource):
    day_starts = 0
    """The seconds after 00:00 UTC at which a candle opens."""
    delisted = ()
    """The assets that are still listed, but not as trading."""

    def pairs(self):
        return {asset: tuple(re.split("[/-]", asset)) for asset in list(self.prices)}

    def candles(self, asset):
        """The time of the open and then `candle`, oldest first. The last may be forming."""
        opens = {
            int(datetime.combine(day, time(), UTC).timestamp()) + self.day_starts: close
            for day, close in self.closes(asset)
        }
        return [(at, *candle(close, self.now < at + DAY)) for at, close in opens.items() if at <= self.now]


class Kraken(Exchange):
    """It keeps the latest 720 candles and the forming one, whatever `since` is. Errors have status 200."""

    hosts = ("api.kraken.com",)
    rate_limited: ClassVar = 200, b'{"error":["EGeneral:Too many requests"]}'
    _IDS: ClassVar = {"BTC": "XXBT", "ETH": "XETH", "USD": "ZUSD", "EUR": "ZEUR"}

    def reply(self, path, query):
        ids = {asset: [self._IDS.get(code, code) for code in pair] for asset, pair in self.pairs().items()}
        assets = {"".join(pair): asset for asset, pair in ids.items()}
        if path == "/0/public/Assets":
            result = {
                each: {"altname": each[1:] if each in self._IDS.values() else each, "decimals": 8}
                for pair in ids.values()
                for each in pair
            }
        elif path == "/0/public/AssetPairs":
            result = {name: self._pair(asset, *ids[asset]) for name, asset in assets.items()}
        elif path == "/0/public/OHLC" and query["pair"] in assets and query["interval"] == "1440":
            kept = self.candles(assets[query["pair"]])[-721:]
            wanted = [each for each in kept if each[0] > int(query.get("since", 0))] or kept[-1:]
            rows = [[at, *map(str, (*prices, prices[-1], volume)), 10] for at, *prices, volume in wanted]
            result = {query["pair"]: rows, "last": self.now // DAY * DAY - DAY}
        else:
            return 200, {"error": ["EQuery:Unknown asset pair"]}
        return 200, {"error": [], "result": result}

    def _pair(self, asset, base, quote):
        status = "cancel_only" if asset in self.delisted else "online"
        decimals = {"pair_decimals": 1, "lot_decimals": 8}
        return {"altname": base + quote, "base": base, "quote": quote, "status": status, **decimals}


class Coinbase(Exchange):
    """It serves at most 300 days at once, newest first, and no candle for a day without trades."""

    hosts = ("api.exchange.coinbase.com",)
    rate_limited: ClassVar = 429, b'{"message":"Public rate limit exceeded"}'

    def reply(self, path, query):
        assets = {"-".join(pair): asset for asset, pair in self.pairs().items()}
        if path == "/currencies":
            codes = {code for pair in self.pairs().values() for code in pair}
            return 200, [{"id": code, "name": code, "status": "online", "details": {}} for code in codes]
        if path == "/products":
            return 200, [
                {"id": name, "status": "delisted" if asset in self.delisted else "online"}
                for name, asset in assets.items()
            ]
        product = re.fullmatch(r"/products/(.+)/candles", path)
        if not product or product[1] not in assets or query["granularity"] != str(DAY):
            return 404, {"message": "NotFound"}
        start, end = self.now - 300 * DAY, self.now
        if "start" in query and "end" in query:
            start, end = (datetime.fromisoformat(query[each]).timestamp() for each in ("start", "end"))
        if end - start > 300 * DAY:
            return 400, {"message": "granularity too small for the requested time range"}
        return 200, [
            [at, low, high, opening, close, volume]
            for at, opening, high, low, close, volume in reversed(self.candles(assets[product[1]]))
            if start <= at <= end
        ]


def exchange_double(net, name, prices):
    """ccxt waits a second between requests to Kraken, so "coinbaseexchange" makes quicker tests."""
    return {"kraken": Kraken, "coinbaseexchange": Coinbase}[name](net, prices)
