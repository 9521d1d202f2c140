"""How much a server takes from whom. An operator changes these under [serve] in the settings."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, fields
from ipaddress import ip_network
from pathlib import Path

from league.config import toml
from league.config.settings import read_settings
from league.entrant.remote.wire import MAX_PARCEL_BYTES
from league.errors import BadInput, LeagueError

MINUTE = 60
SMALL_BYTES = 16 * 2**10
"""A parcel of this size holds a decision on over a thousand assets."""
_REMEMBERED = 100_000


@dataclass(frozen=True)
class Limits:
    """Allowances are per minute, and a whole minute's may be spent at once."""

    key_statements: int = 300
    """New statements signed by one entrant's key. They count against no address."""
    address_statements: int = 6_000
    """All other statements from one address: joins, reveals, repeats and rubbish."""
    address_questions: int = 30_000
    address_bytes: int = 64 * 2**20
    """Past the first `SMALL_BYTES` of each parcel."""
    parcel_bytes: int = MAX_PARCEL_BYTES
    buffer_bytes: int = 256 * 2**20
    """Of all the parcels that are arriving or waiting. Large ones may use half."""
    connections: int = 10_000
    patience: int = 10
    """Seconds for a request's head, and again for its body. Bytes that arrive buy more."""
    proxies: tuple[str, ...] = ("127.0.0.1", "::1")
    """Whose X-Forwarded-For is believed."""


def read_limits(folder: Path) -> Limits:
    table, defaults = read_settings(folder, "serve"), Limits()
    names = [field.name for field in fields(Limits)]
    table.check_keys({"serve": names})
    numbers = {
        name: table.get(name, _positive, getattr(defaults, name)) for name in names if name != "proxies"
    }
    return Limits(**numbers, proxies=table.get("proxies", _networks, defaults.proxies))


def _positive(value: object) -> int:
    if not (number := toml.integer(value)):
        raise BadInput("expected a whole number, 1 or more, not 0.")
    return number


def _networks(value: object) -> tuple[str, ...]:
    return tuple(str(ip_network(each)) for each in toml.texts(value))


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
