"""Times on a wall clock in a named zone."""

from contextlib import suppress
from datetime import UTC, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from league.errors import BadInput, suggest
from league.protocol.values import EPOCH
from league.tables.columns import Indexes, first_row
from league.tables.date_cells import parse_offset
from league.tables.grid import Grid, quote


def time_zone(name: str) -> tzinfo:
    if name.upper() == "UTC":
        return UTC
    if (offset := parse_offset(name.upper())) is not None and not name.isalpha():
        return timezone(timedelta(seconds=offset))
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name)
    raise BadInput(
        f"--timezone {quote(name)} is no time zone. {suggest(name, sorted(available_timezones()))}"
    )


def in_zone(grid: Grid, column: int, wall: Indexes, zone: tzinfo) -> Indexes:
    # Clocks change on a quarter of an hour.
    quarters, codes = np.unique(wall // 900, return_inverse=True)
    offsets = []
    for code, quarter in enumerate(quarters.tolist()):
        moment = (EPOCH + timedelta(seconds=900 * quarter)).replace(tzinfo=zone)
        if (offset := moment.utcoffset()) != moment.replace(fold=1).utcoffset() or offset is None:
            cause = f"is skipped or repeated by a clock change in {zone}. Export the times in UTC."
            raise grid.bad_cell(first_row(codes, code), column, cause)
        offsets.append(int(offset.total_seconds()))
    return wall - np.array(offsets, np.int64)[codes]
