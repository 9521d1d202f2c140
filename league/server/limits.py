"""How much a server takes from whom. An operator changes these under [serve] in the settings."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from ipaddress import ip_network

from league.config.settings import Limits as Limits
from league.errors import LeagueError

MINUTE = 60
SMALL_BYTES = 16 * 2**10
"""A parcel of this size holds a decision on over a thousand assets."""
_REMEMBERED = 100_000


class Limited(LeagueError):
    """A refusal that is about load, with its HTTP status and the seconds after which to try again."""

    def __init__(self, status: int, reason: str, retry_after: int | None = None) -> None:
        super().__init__(reason)
        self.status, self.retry_after = status, retry_after


class Allowance:
    """A token bucket for each spender. Only one thread may use it."""

    def __init__(self, per_minute: int, what: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._full, self._what, self._clock = per_minute, what, clock
        self._buckets: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def spend(self, spender: Hashable, amount: int = 1) -> None:
        """An amount above the whole allowance needs a full bucket, and leaves a debt."""
        now, rate = self._clock(), self._full / MINUTE
        left, then = self._buckets.get(spender, (self._full, now))
        left = min(self._full, left + (now - then) * rate)
        if (short := min(amount, self._full) - left) > 0:
            wait = math.ceil(short / rate)
            raise Limited(429, f"the server takes {self._full:,} {self._what} a minute. Wait {wait} s.", wait)
        self._buckets[spender] = (left - amount, now)
        self._buckets.move_to_end(spender)
        if len(self._buckets) > _REMEMBERED:
            self._buckets.popitem(last=False)


def network_of(host: str) -> str:
    """One subscriber has a whole /64 of IPv6 addresses."""
    if ":" not in host or "." in host:
        return host
    try:
        return str(ip_network(f"{host}/64", strict=False))
    except ValueError:
        return host
