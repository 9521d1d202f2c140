"""Yahoo Finance through yfinance, adjusted for splits and dividends. Only `child_main` imports this.

yfinance reports an outage, a broken reply and an unknown symbol alike, as "possibly delisted". So the session
keeps Yahoo's own reply, and only that says whether an asset is missing.
"""

import math
import re
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import yfinance
from curl_cffi.requests import Response, Session
from yfinance.exceptions import YFRateLimitError

from league.errors import Unavailable
from league.sources.bars import FIELDS, Bars, Download, Query
from ledger.display import one_line

_SETTLE_SECONDS = 30 * 60
"""Quotes are delayed, and a closing auction follows the session. yfinance allows as long for its cache."""
_NO_DATA = ("No data found", "Data doesn't exist for startDate")


class _Session(Session[Response]):
    chart: Response | None = None
    """The reply to the latest request for a chart, if one came."""

    def get(self, url: str, **options: Any) -> Response:
        if "/finance/chart/" not in url:
            return super().get(url, **options)
        self.chart = None
        self.chart = super().get(url, **options)
        return self.chart


def download(query: Query, scratch: str) -> Download:
    yfinance.set_tz_cache_location(scratch)
    yfinance.config.debug.hide_exceptions = False
    session = _Session(impersonate="chrome")
    symbols = {asset: asset.upper().replace("/", "-") for asset in query.assets}
    found, zones = {}, {}
    for symbol in dict.fromkeys(symbols.values()):
        session.chart = None
        try:
            found[symbol] = _bars(symbol, query, session)
            if found[symbol]:
                zones[symbol] = _chart(session.chart)["result"][0]["meta"]["exchangeTimezoneName"]
        except YFRateLimitError:
            raise Unavailable(f"its rate limit was reached, at {symbol}. Try later.") from None
        except Exception as error:
            if not _says_missing(session.chart):
                raise Unavailable(
                    f"cannot fetch {symbol}: {_cause(error, session.chart)}. Try later."
                ) from None
    return Download(
        {asset: found.get(symbol, {}) for asset, symbol in symbols.items()},
        {asset: zones[symbol] for asset, symbol in symbols.items() if symbol in zones},
    )


def _bars(symbol: str, query: Query, session: _Session) -> Bars:
    # yfinance puts the symbol into an address as it is.
    if not re.fullmatch(r"[\w^][\w.^=&-]*", symbol):
        return {}
    frame = yfinance.Ticker(symbol, session=session).history(
        start=query.start.isoformat(),
        end=(query.end + timedelta(days=1)).isoformat(),
        auto_adjust=True,
        timeout=query.timeout,
    )
    result = _chart(session.chart)["result"][0]
    # yfinance would take unadjusted closes in place of missing adjusted ones.
    closes, adjusted = (
        result["indicators"]["quote"][0]["close"],
        result["indicators"]["adjclose"][0]["adjclose"],
    )
    if any(close is not None and each is None for close, each in zip(closes, adjusted, strict=True)):
        raise ValueError("an adjusted close is missing")
    return {
        stamp.date().isoformat(): {field: float(row[field.title()]) for field in FIELDS}
        for stamp, row in zip(frame.index, frame.to_dict("records"), strict=True)
        if query.covers(stamp.date())
        and math.isfinite(row["Close"])
        and _final_from(stamp.date(), result["meta"]) <= query.now
    }


def _final_from(day: date, meta: Any) -> float:
    """Yahoo gives the hours of its current session only. Another may run longer, but not past midnight."""
    zone = ZoneInfo(meta["exchangeTimezoneName"])
    last_second = datetime.fromtimestamp(meta["currentTradingPeriod"]["regular"]["end"] - 1, zone)
    settled = datetime.combine(day, last_second.time(), zone).timestamp() + 1 + _SETTLE_SECONDS
    midnight = datetime.combine(day + timedelta(days=1), time(), zone).timestamp()
    return settled if day == last_second.date() else max(settled, midnight)


def _chart(reply: Response | None) -> Any:
    return reply and reply.json()["chart"]


def _says_missing(reply: Response | None) -> bool:
    """Whether Yahoo says that it lacks the symbol, or that the span has no bar."""
    try:
        chart = _chart(reply)
        if chart["error"]:
            return bool(chart["error"]["description"].startswith(_NO_DATA))
        (result,) = chart["result"]
        return (
            "symbol" in result["meta"] and "timestamp" not in result and result["indicators"]["quote"] == [{}]
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        return False


def _cause(error: Exception, reply: Response | None) -> str:
    if reply is None:
        return one_line(str(error).partition(" See https:")[0]).rstrip(".")
    if reply.status_code != 200:
        return f"it answered with status {reply.status_code}"
    return "its reply is cut short or malformed"
