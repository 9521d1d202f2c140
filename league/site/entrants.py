"""An entrant's whole record, over every season."""

from collections.abc import Collection

from league.reader.replay import Snapshot
from league.site.pages import Pages


def write_entrants(snapshot: Snapshot, pages: Pages, touched: Collection[str]) -> None:
    """`touched` names the seasons whose pages may have changed."""
