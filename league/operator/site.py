"""Writes the site from the operator's folder.

The site has a lock of its own, so that a server can write pages while statements go on arriving. Whoever
needs both locks takes the site's first.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from filelock import FileLock, Timeout

from league.config.settings import SiteSettings, read_settings
from league.errors import BadInput, LeagueError, Unavailable
from league.reader.private import open_private
from league.store.folder import LOCK_SECONDS, PRIVATE
from league.store.publisher import PushFailed, push_command
from league.store.writer import Writer
from ledger.store import Damaged

_LOCK = f"{PRIVATE}/.site.lock"


@contextmanager
def holding_site(writer: Writer) -> Iterator[None]:
    """A batch holds the folder's lock already, and writes no site."""
    if writer.is_writing or not (writer.log.is_writable and writer.private.is_dir()):
        yield  # The folder's own lock, or its missing key, then says what is wrong.
        return
    lock = FileLock(writer.folder / _LOCK, timeout=LOCK_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise Unavailable(
            f"another command has been writing the site in {writer.public} for {LOCK_SECONDS} s. Try later."
        ) from None
    try:
        yield
    finally:
        lock.release()


def site_settings(writer: Writer) -> tuple[SiteSettings, tuple[str, ...]]:
    """With a warning if they have a fault, which must not keep a board off the site."""
    from league.site.about import last_published

    try:
        return read_settings(writer.folder, SiteSettings), ()
    except BadInput as fault:
        kept = f"{fault} Until that is mended, the site keeps the words and names that it had."
        return last_published(writer.public), (kept,)


def write_pages(writer: Writer, site: SiteSettings, now: int, changed_since: float, **how: Any) -> list[str]:
    """The caller is `holding_site`. `how` gives more fields of the `Job`. Gives the paths that it mended."""
    from league.site import build  # It loads NumPy, which most commands never need.
    from league.site.pages import Job

    with writer.reading():
        job = Job(site, writer.folder, **how)
        return build.write_site(open_private(writer.snapshot()), writer.public, now, changed_since, job)


def show_news(
    writer: Writer, *, push: bool = True, pause: Callable[[], None] = lambda: None
) -> tuple[str, ...]:
    """Give a new league, season or entry its pages. It signs nothing, and leaves the rest to `publish`.

    The records are safe by now, so any failure but a damaged store is only among the warnings that this
    gives. It does nothing in a batch, or for a caller such as `tick` that will publish afterwards.
    """
    if writer.is_writing or writer.publisher.is_deferring:
        return ()
    try:
        site, faults = site_settings(writer)
        with holding_site(writer):
            write_pages(writer, site, int(time.time()), math.inf, only_news=True, pause=pause)
        if push and push_command(writer.folder):
            writer.published(push_again=True)
    except Damaged:
        raise
    except PushFailed:
        return ("the new pages could not be pushed to the host. `league publish` tries again, and says why.",)
    except (LeagueError, OSError) as error:
        return (f"the site is not up to date: {error}",)
    return faults
