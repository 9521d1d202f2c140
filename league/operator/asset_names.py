"""Asks a source whether it knows some assets. They are in a season for good, so that is worth a request."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta

from league.config.markets import check_zones
from league.config.times import Close
from league.errors import BadInput, Unavailable
from league.protocol.values import as_datetime, listed
from league.sources import Source, fetch_prices

_RECENT, _PATIENCE = timedelta(days=14), 30


def check_assets(
    source: Source, assets: Sequence[str], closes: Callable[[str], Iterable[Close]], remedy: str, now: int
) -> Iterator[str]:
    """Gives a warning if the source cannot say. `remedy` is for an asset that trades on another market."""
    today = as_datetime(now).date()
    try:
        table = fetch_prices(source, assets, today - _RECENT, today, now=now, timeout=_PATIENCE)
    except Unavailable as error:
        yield f"The names of the assets could not be checked: {error}"
        return
    if unknown := [
        asset for asset, close in zip(assets, table.close.T, strict=True) if not (close > 0).any()
    ]:
        raise BadInput(
            f"{source.name} has no price for {listed(unknown)} in the last {_RECENT.days} days, so nothing "
            "was written. Give each asset the name that it has there."
        )
    check_zones(table.zones, closes, remedy)
