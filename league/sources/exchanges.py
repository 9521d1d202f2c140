"""Crypto exchanges' daily candles, through ccxt. Only `child_main` imports this."""

from datetime import UTC, date, datetime, time
from typing import Any

import ccxt

from league.errors import BadInput, LeagueError, Unavailable
from league.sources.bars import Bars, Query
from ledger.display import one_line

_DAY = 86_400_000
"""ccxt's times are in milliseconds."""
_SMALLEST_PAGE = 90
"""In days. Some exchanges cover no more than this at once, whatever limit they are given."""

Candles = list[list[Any]]
"""Each has the time of its open, and then open, high, low, close and volume. The oldest is first."""


def download(query: Query) -> dict[str, Bars]:
    exchange = _connect(query)
    if exchange.has.get("fetchOHLCV") is not True or "1d" not in (exchange.timeframes or {}):
        raise BadInput("it has no daily candles. Choose another exchange.")
    try:
        if not (markets := exchange.load_markets()):
            raise Unavailable("its list of pairs is empty. Try later.")
        symbols = {each: each if each in markets else each.upper().replace("-", "/") for each in query.assets}
        return {
            asset: _bars(_candles(exchange, symbol, query), query)
            for asset, symbol in symbols.items()
            if symbol in markets
        }
    except LeagueError:
        raise
    except (ccxt.RateLimitExceeded, ccxt.DDoSProtection):
        raise Unavailable("its rate limit was reached. Try later.") from None
    except ccxt.BaseError as error:
        cause = one_line(str(error.__cause__ or error)).rstrip(".")
        raise Unavailable(f"a request failed: {cause}. Try later.") from None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, OSError):
        raise Unavailable("its reply is cut short or malformed. Try later.") from None


def _connect(query: Query) -> Any:
    class Exchange(getattr(ccxt, query.source)):  # type: ignore[misc]
        def fetch(self, *arguments: Any, **options: Any) -> Any:
            """ccxt passes on broken JSON as text, in which it then finds no candles."""
            if isinstance(reply := super().fetch(*arguments, **options), str):
                raise ValueError("the reply is not JSON")
            return reply

    return Exchange(
        {
            "enableRateLimit": True,
            "requests_trust_env": True,
            "timeout": query.timeout * 1000,
            "options": {"maxRetriesOnFailure": 1, "maxRetriesOnFailureDelay": 1000},
        }
    )


def _candles(exchange: Any, symbol: str, query: Query) -> Candles:
    """Page by page. They may go past the span, and the last may still be forming."""
    limit = exchange.feature_value(symbol, "fetchOHLCV", "limit") or _SMALLEST_PAGE
    since, last = _opening(query.start), min(_opening(query.end), query.now * 1000 - _DAY)
    candles: Candles = []
    latest: Candles | None = None
    while since <= last:
        page = [each for each in exchange.fetch_ohlcv(symbol, "1d", since, limit) if each[0] >= since]
        if any(each[0] % _DAY for each in page):
            raise BadInput("its daily candles do not start at 00:00 UTC. Choose another exchange.")
        if page:
            if len(page) >= limit and page[0][0] > since:
                _check_reach(exchange, symbol, page)
            candles += page
            since = page[-1][0] + _DAY
        else:
            latest = exchange.fetch_ohlcv(symbol, "1d") if latest is None else latest
            _check_gap(exchange, symbol, range(since, since + _SMALLEST_PAGE * _DAY), latest)
            since += _SMALLEST_PAGE * _DAY
    return candles


def _check_reach(exchange: Any, symbol: str, page: Candles) -> None:
    """A full page that starts late means a later listing, unless it is all that the exchange keeps."""
    if len(exchange.fetch_ohlcv(symbol, "1d", page[-1][0] + _DAY, len(page))) <= 1:
        raise Unavailable(
            f"it keeps only its latest {len(page)} daily candles, which for {symbol} start on "
            f"{_day(page[0][0])}. Start then or later, or choose another source."
        )


def _check_gap(exchange: Any, symbol: str, gap: range, latest: Candles) -> None:
    """An empty page means days without trades, unless the pair's latest candles say otherwise."""
    silent = not latest and exchange.market(symbol)["active"] is not False
    if silent or any(gap.start <= each[0] < gap.stop for each in latest):
        raise Unavailable(f"it lists {symbol} as trading, but sent no candles for it. Try later.")


def _bars(candles: Candles, query: Query) -> Bars:
    bars = {}
    for opened, *values in candles:
        if query.covers(_day(opened)) and opened + _DAY <= query.now * 1000:
            named = zip(("open", "high", "low", "close", "volume"), values, strict=False)
            bar = {field: float(value) for field, value in named if value is not None}
            if "close" not in bar:
                raise ValueError("a candle has no close")
            bars[_day(opened).isoformat()] = bar
    return bars


def _opening(day: date) -> int:
    return int(datetime.combine(day, time(), UTC).timestamp()) * 1000


def _day(milliseconds: int) -> date:
    return datetime.fromtimestamp(milliseconds // 1000, UTC).date()
