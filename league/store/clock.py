"""The time that a new record gets."""

import time

from league.config.times import When, parse_instant
from league.errors import Refused


def clock(rehearsal: bool, at: When | None, last: int) -> int:
    """The time for a new record. A rehearsal's clock stands still until `at` moves it."""
    if at is None:
        return last if rehearsal else max(int(time.time()), last)
    instant = parse_instant(at)
    if not rehearsal:
        raise Refused("only a rehearsal league takes --at; this one keeps real time. Leave it out.")
    return instant
