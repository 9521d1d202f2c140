"""What every source is asked, and what it gives."""

from datetime import date
from typing import NamedTuple

FIELDS = ("close", "open", "high", "low", "volume")

Bars = dict[str, dict[str, float]]
"""One asset's finished bars: by ISO date, the close and any other of `FIELDS`."""


class Download(NamedTuple):
    bars: dict[str, Bars]
    zones: dict[str, str]
    """By asset, the time zone of its exchange, if the source has several."""


class Query(NamedTuple):
    """The span includes `start` and `end`. `timeout` is in seconds, for all the assets together."""

    source: str
    assets: list[str]
    start: date
    end: date
    now: int
    timeout: float

    def covers(self, day: date) -> bool:
        return self.start <= day <= self.end
