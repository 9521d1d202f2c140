"""One call for every source: from the cache or the network, into a table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from league.errors import BadInput, Unavailable
from league.sources import cache, child, ecb
from league.sources.bars import FIELDS, Bars, Query
from league.sources.catalogue import ECB, Source
from league.tables.types import PriceTable


def fetch_prices(
    source: Source,
    assets: Sequence[str],
    start: date,
    end: date,
    *,
    now: int,
    timeout: float = 120,
    cached: bool = False,
) -> PriceTable:
    """The daily bars from `start` to `end`, both included, under their market's own dates.

    Args:
        source: From `parse_source`.
        assets: The table's columns. One that the source lacks, or has no bar for in the span, is all NaN.
        start: The first day.
        end: The last day.
        now: Unix seconds. A bar that is still forming then is left out.
        timeout: The most seconds that the whole call may wait for the source.
        cached: Keep finished downloads, and reuse them. For research only: a source may correct a price.

    Returns:
        A table with a row for each day on which any asset has a bar. It may have no rows.

    Raises:
        BadInput: `start` is after `end`, or the exchange has no candles that are UTC days.
        Unavailable: An extra is missing, or the source is down, slow, rate-limited or answers only in part.
    """
    if start > end:
        raise BadInput(f"the first day, {start}, is after the last, {end}. Swap them.")
    # East of Greenwich, it may be tomorrow already.
    end = min(end, datetime.fromtimestamp(now, UTC).date() + timedelta(days=1))
    query = Query(source.name, list(dict.fromkeys(assets)), start, end, now, timeout)
    cached = cached and end <= cache.last_settled_day(now)
    found = cache.load(query) if cached else {}
    zones: dict[str, str] = {}
    query = query._replace(assets=[asset for asset in query.assets if asset not in found])
    if query.assets and start <= end:
        try:
            fresh, zones = (ecb.download(query), {}) if source == ECB else child.download(query)
        except (BadInput, Unavailable) as error:
            kind = BadInput if isinstance(error, BadInput) else Unavailable
            raise kind(f"{source.name}: {error}") from None
        if any(math.isinf(each) for bars in fresh.values() for bar in bars.values() for each in bar.values()):
            raise Unavailable(f"{source.name}: its reply holds a number that is too large. Try later.")
        if cached:
            cache.store(query, fresh)
        found |= fresh
    return replace(_table(source, tuple(assets), found), zones=zones)


def _table(source: Source, assets: tuple[str, ...], found: Mapping[str, Bars]) -> PriceTable:
    import numpy as np

    days = sorted({day for bars in found.values() for day in bars})
    rows = {day: row for row, day in enumerate(days)}
    fields = {field: np.full((len(days), len(assets)), np.nan) for field in FIELDS}
    for column, asset in enumerate(assets):
        for day, bar in found.get(asset, {}).items():
            for field, value in bar.items():
                fields[field][rows[day], column] = value
    close = fields.pop("close")
    return PriceTable(
        assets,
        np.array(days, dtype="datetime64[s]"),
        "date",
        close,
        lambda row, _: f"{source.name} on {days[row]}",
        {field: values for field, values in fields.items() if not np.isnan(values).all()},
    )
