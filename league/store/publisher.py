"""Writes the store out to `public/`, sends that to its host, and remembers the last checkpoint that left.

Records become durable in the store, then in `public/`, then at the host if one is set. Only then
does a receipt or a checkpoint leave. So whichever of the three survives, nothing that left contradicts it.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from league.config.settings import PublishSettings, read_settings
from league.config.times import DAY
from league.errors import Corrupt, Refused, Unavailable
from league.protocol.state import League
from league.reader.location import PUBLIC
from league.store.folder import CACHE, PRIVATE
from league.store.pushes import Push
from ledger.checkpoint import Checkpoint, parse_checkpoint
from ledger.disk import write_atomic
from ledger.keys import Signer
from ledger.note import NoteKey
from ledger.published import read_checkpoint
from ledger.publisher import (
    check_not_ahead,
    check_past,
    drop_partial_tiles,
    mend_log,
    publish_log,
    published_checkpoint,
    write_log,
)
from ledger.sources import Folder
from ledger.store import Damaged, Store
from ledger.tiles import CHECKPOINT

_CHECKED = f"{CACHE}/public.checked"
"""When the last check of `public/` began."""
_CLOCK_GRAIN = 3
"""Seconds by which a file's times may lag the clock."""

LAST_PUBLISHED = "published.checkpoint"
"""In `private/`, where it shows a store or a copy that is older to be stale."""


class PushFailed(Unavailable):
    """The records are safe in this folder, but nothing may vouch for them yet."""


class Publisher:
    """Its caller holds the folder's lock."""

    def __init__(self, folder: Path, log: Store) -> None:
        self._folder, self._log = folder, log
        self._public, self._private = folder / PUBLIC, folder / PRIVATE
        self._has_host = False
        self._left: Checkpoint | None = None
        self.checkpoint: Checkpoint | None = None
        """What `public/` shows. None from `prepare` until `publish`."""
        self.pushed: Checkpoint | None = None
        self.is_deferring = False
        self.mended: list[str] = []
        """The paths in `public/` that were found missing or wrong, and were written again."""
        self._changed_since = time.time() - _CLOCK_GRAIN

    def prepare(self, league: League) -> None:
        """Before a write: refuse a store that is behind what others have seen, and tidy up after a kill."""
        self._has_host, self.checkpoint = push_command(self._folder) is not None, None
        self._left = left = last_published(self._private)
        shown = self._shown(league, left)
        if shown and left != shown:
            drop_partial_tiles(self._public, shown.size, left.size if left else 0)

    def _shown(self, league: League, left: Checkpoint | None) -> Checkpoint | None:
        """A checkpoint that is lost or damaged gives way to the last one that left."""
        if left and not _has_sound_checkpoint(self._public, league):
            check_past(self._log, left, self._private / LAST_PUBLISHED)
            check_not_ahead(self._log, self._public)
            (self._public / CHECKPOINT).unlink(missing_ok=True)
            write_log(self._log, self._public, left)
            self.mended.append(CHECKPOINT)
        shown = published_checkpoint(self._log, self._public)
        if left and left != shown:
            check_past(self._log, left, self._private / LAST_PUBLISHED)
        return shown

    def mend(self, mend_site: Callable[[float], Iterable[str]]) -> None:
        """After `publish`: write again what is missing or wrong in `public/`.

        Only files that were touched since the last check are read, but the first check of a day reads all:
        a disk can spoil a file without touching it. `mend_site` gets the same time, and gives what it mended.
        """
        assert self.checkpoint is not None
        began, last = int(time.time()), 0
        with suppress(OSError, ValueError):
            last = int((self._folder / _CHECKED).read_bytes())
        self._changed_since = since = last - _CLOCK_GRAIN if began - began % DAY <= last <= began else 0
        self.mended += mend_log(self._log, self._public, self.checkpoint.size, since)
        self.mended += mend_site(since)
        with suppress(Unavailable):
            write_atomic(self._folder / _CHECKED, b"%d" % began)

    def mend_unsigned(self, league: League) -> None:
        """Bring back the log that `public/` had. It needs no key, and publishes nothing new."""
        left = last_published(self._private)
        if known := [each for each in (self._shown(league, left), left) if each]:
            newest = max(known, key=lambda each: each.size)
            if newest != known[0]:
                write_log(self._log, self._public, newest)
                self.mended.append(CHECKPOINT)
            self.mended += mend_log(self._log, self._public, newest.size)

    def publish(self, origin: str, signers: Sequence[Signer]) -> None:
        """After a write: sign a checkpoint and bring `public/` up to it. What is new is pushed."""
        self.checkpoint = publish_log(self._log, self._public, origin, signers)
        if not self._has_host or (self.checkpoint != self._left and not self.is_deferring):
            self._send(self.checkpoint)

    def push(self, *, everything: bool = False) -> Checkpoint:
        """Push the published checkpoint, unless that has been done. `everything` pushes other files too."""
        assert self.checkpoint is not None
        if everything or self.pushed != self.checkpoint:
            self._send(self.checkpoint, self._changed_since if everything else None)
        return self.checkpoint

    @contextmanager
    def deferring(self) -> Iterator[None]:
        """In the block, `publish` does not push. The caller ends with a push of its own."""
        before, self.is_deferring = self.is_deferring, True
        try:
            yield
        finally:
            self.is_deferring = before

    def _send(self, checkpoint: Checkpoint, changed_since: float | None = None) -> None:
        if settings := push_command(self._folder):
            self.pushed = None
            _run_push(Push(self._folder, self._log, checkpoint, settings, changed_since))
        if last_published(self._private) != checkpoint:
            note_published(self._private, checkpoint)
        self.pushed = checkpoint


def push_command(folder: Path) -> PublishSettings | None:
    """The settings that say where to push, if any do."""
    settings = read_settings(folder, PublishSettings)
    return settings if settings.folder or settings.git or settings.push else None


def _run_push(push: Push) -> None:
    try:
        push.run()
    except Damaged:
        raise
    except (Unavailable, OSError) as error:
        cause = str(error).removesuffix(" Mend that, then try again.").rstrip(".")
        raise PushFailed(
            f"{cause}. The records are kept in {push.folder / PUBLIC}, and get no receipt until they are "
            "pushed. Mend that and repeat this. If the host has other records, never force or merge: use "
            "`league restore`."
        ) from None


def _has_sound_checkpoint(public: Path, league: League) -> bool:
    """One that an unknown key signed is sound: it may follow a rotation that a stale store lacks."""
    try:
        note = read_checkpoint(Folder(public)).note
        for era in league.keys:
            note.signed_by(NoteKey(league.origin, era.key))
    except Corrupt:
        return False
    return True


def last_published(private: Path) -> Checkpoint | None:
    path = private / LAST_PUBLISHED
    try:
        return parse_checkpoint(path.read_bytes())
    except FileNotFoundError:
        return None
    except Corrupt as error:
        raise Refused(f"{path} is damaged: {error}. Put the host's checkpoint in its place.") from None


def note_published(private: Path, checkpoint: Checkpoint) -> None:
    write_atomic(private / LAST_PUBLISHED, checkpoint.note.encode(), scratch=private.parent)
