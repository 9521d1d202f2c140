"""Puts new entries and decisions on the site, in the lulls between statements."""

from collections.abc import Callable
from pathlib import Path
from threading import Event

from league.operator.site import show_news
from league.reader.location import PUBLIC
from league.server.write_queue import WriteQueue
from league.site import paths
from league.store.access import open_writer

LULL_SECONDS = 0.25
"""Pages are begun only once nothing has been written for this long, so a rush is not slowed."""
_LOOK_SECONDS = 0.05
_SHOWN = ("strategy-committed", "decision-committed", "entry-withdrawn")


def keep_site_current(folder: Path, queue: WriteQueue, stopping: Event, warn: Callable[[str], None]) -> None:
    """It ends once `stopping` is set and all that the queue wrote has its pages."""

    def give_way() -> None:
        """To a rush that begins meanwhile. The wait is short, since `publish` may want the site's lock."""
        if not queue.is_quiet(LULL_SECONDS):
            stopping.wait(_LOOK_SECONDS)

    def show(*, push: bool) -> None:
        try:
            with open_writer(folder) as writer:
                warnings = show_news(writer, push=push, pause=give_way)
        except Exception as error:
            warnings = (f"the site is not up to date: {error}",)
        for warning in warnings:
            warn(warning)

    if not (folder / PUBLIC / paths.HOME).exists():
        show(push=False)
    seen, is_last = [0] * len(_SHOWN), False
    while not is_last:
        is_last = stopping.wait(_LOOK_SECONDS)
        counts = [queue.written[kind] for kind in _SHOWN]
        if counts != seen and (is_last or queue.is_quiet(LULL_SECONDS)):
            show(push=counts[0] != seen[0])  # A push holds up receipts, so only a new entry is worth one.
            seen = counts
