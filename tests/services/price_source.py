"""What the stand-ins for price sources share: prices, a clock and faults."""

import json
import threading
import time
from abc import ABC, abstractmethod
from datetime import date
from typing import ClassVar
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.services.loopback import serving

FAULTS = ("down", "slow", "rate-limited", "truncated", "empty")


class PriceSource(ABC):
    """It lasts as long as `net`.

    Attributes:
        prices: `{asset: {day: close}}`, where a day is a date or its ISO text. It may be changed.
        now: Unix seconds, at first the real time. Nothing later is served.
        fault: None or one of `FAULTS`. A slow source drips its reply for ever.
        fault_on: Only requests whose path and query hold this text meet the fault.
    """

    hosts = ()
    rate_limited: ClassVar = 429, b"Too Many Requests"

    def __init__(self, net, prices):
        self.prices, self.now = prices, int(time.time())
        self.fault, self.fault_on = None, ""
        self._ended = threading.Event()
        url = net.stack.enter_context(serving(self._answer))
        net.stack.callback(self._ended.set)
        for host in self.hosts:
            net.route(host, url)

    @abstractmethod
    def reply(self, path, query):
        """A status, and bytes or what JSON can hold."""

    def closes(self, asset):
        """Pairs of a date and a price, oldest first."""
        return sorted((date.fromisoformat(str(day)), price) for day, price in self.prices[asset].items())

    def _answer(self, target, _):
        url = urlsplit(target)
        status, body = self.reply(unquote(url.path), dict(parse_qsl(url.query)))
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        return {
            None: (status, body),
            "down": (503, b"<html>Service Unavailable</html>"),
            "slow": (200, self._drip()),
            "rate-limited": self.rate_limited,
            "truncated": (status, body[: len(body) // 2]),
            "empty": (200, b""),
        }[self.fault if self.fault_on in unquote(target) else None]

    def _drip(self):
        while not self._ended.wait(0.02):
            yield b" "


def candle(close, forming=False):
    """The open, high, low, close and volume that go with a day's close. A forming bar is 0.5% short of it."""
    return close * 0.99, close * 1.02, close * 0.98, close * 0.995 if forming else close, 1000
