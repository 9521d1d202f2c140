"""Puts new entries and decisions on the site, in the lulls between statements."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from threading import Event

from league.operator.site import show_news
from league.reader.location import PUBLIC
from league.server.write_queue import WriteQueue
from league.site import paths
from league.store.access import open_writer

_ENTRY = "strategy-committed"
LULL_SECONDS = {_ENTRY: 0.25, "decision-committed": 2.0, "entry-withdrawn": 2.0}
"""What each statement that has no page yet adds to the lull that is waited for. A rush comes in waves."""
LONGEST_LULL = 5.0
_LOOK_SECONDS = 0.05


def keep_site_current(folder: Path, queue: WriteQueue, stopping: Event, warn: Callable[[str], None]) -> None:
    """It ends once `stopping` is set and all that the queue wrote has its pages."""
    shown = Counter[str]()

    def unshown() -> Counter[str]:
        return Counter({kind: queue.written[kind] for kind in LULL_SECONDS}) - shown

    def is_lull() -> bool:
        wanted = sum(LULL_SECONDS[kind] * count for kind, count in unshown().items())
        return queue.is_quiet(min(wanted, LONGEST_LULL))

    def give_way() -> None:
        """To a rush that begins meanwhile. The wait is short, since `publish` may want the site's lock."""
        if not is_lull():
            stopping.wait(_LOOK_SECONDS)

    if not (folder / PUBLIC / paths.HOME).exists():
        _show(folder, give_way, warn, push=False)
    is_last = False
    while not is_last:
        is_last = stopping.wait(_LOOK_SECONDS)
        if (news := unshown()) and (is_last or is_lull()):
            shown.update(news)
            # A push holds up receipts, so only a new entry is worth one.
            _show(folder, give_way, warn, push=_ENTRY in news)


def _show(folder: Path, pause: Callable[[], None], warn: Callable[[str], None], *, push: bool) -> None:
    try:
        with open_writer(folder) as writer:
            warnings = show_news(writer, push=push, pause=pause)
    except Exception as error:
        warnings = (f"the site is not up to date: {error}",)
    for warning in warnings:
        warn(warning)
