"""Writes the store out to `public/`, sends that to its host, and remembers the last checkpoint that left.

Records become durable in the store, then in `public/`, then at the host if a push command is set. Only then
does a receipt or a checkpoint leave. So whichever of the three survives, nothing that left contradicts it.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from league.config.settings import PublishSettings, read_settings
from league.errors import Corrupt, Refused, Unavailable
from league.reader.location import PUBLIC
from league.store.folder import PRIVATE
from league.store.hooks import Hook, run_hook
from ledger.checkpoint import Checkpoint, parse_checkpoint
from ledger.disk import write_atomic
from ledger.keys import Signer
from ledger.publisher import check_past, drop_partial_tiles, publish_log, published_checkpoint
from ledger.store import Store

LAST_PUBLISHED = "published.checkpoint"
"""In `private/`, where it shows a store or a copy that is older to be stale."""


class PushFailed(Unavailable):
    """The records are safe in this folder, but nothing may vouch for them yet."""


class Publisher:
    """Its caller holds the folder's lock."""

    def __init__(self, folder: Path, log: Store) -> None:
        self._folder, self._log = folder, log
        self._public, self._private = folder / PUBLIC, folder / PRIVATE
        self._hook: Hook | None = None
        self._left: Checkpoint | None = None
        self.checkpoint: Checkpoint | None = None
        """What `public/` shows. None from `prepare` until `publish`."""
        self.pushed: Checkpoint | None = None
        self.is_deferring = False

    def prepare(self) -> None:
        """Before a write: refuse a store that is behind what others have seen, and tidy up after a kill."""
        self._hook, left = push_command(self._folder), last_published(self._private)
        self._left, self.checkpoint = left, None
        shown = published_checkpoint(self._log, self._public)
        if left and left != shown:
            check_past(self._log, left, self._private / LAST_PUBLISHED)
        if shown and left != shown:
            drop_partial_tiles(self._public, shown.size, left.size if left else 0)

    def publish(self, origin: str, signers: Sequence[Signer]) -> None:
        """After a write: sign a checkpoint and bring `public/` up to it. What is new is pushed."""
        self.checkpoint = publish_log(self._log, self._public, origin, signers)
        if not self._hook or (self.checkpoint != self._left and not self.is_deferring):
            self._send(self.checkpoint)

    def push(self) -> Checkpoint:
        """Push the published checkpoint, unless that has been done."""
        assert self.checkpoint is not None
        if self.pushed != self.checkpoint:
            self._send(self.checkpoint)
        return self.checkpoint

    @contextmanager
    def deferring(self) -> Iterator[None]:
        """In the block, `publish` does not push. The caller ends with a push of its own."""
        before, self.is_deferring = self.is_deferring, True
        try:
            yield
        finally:
            self.is_deferring = before

    def _send(self, checkpoint: Checkpoint) -> None:
        if hook := push_command(self._folder):
            _run_push(hook, self._public, checkpoint)
        if last_published(self._private) != checkpoint:
            note_published(self._private, checkpoint)
        self.pushed = checkpoint


def push_command(folder: Path) -> Hook | None:
    settings = read_settings(folder, PublishSettings)
    return Hook("the push command", settings.push, settings.timeout) if settings.push else None


def _run_push(command: Hook, public: Path, checkpoint: Checkpoint) -> None:
    variables = {"LEAGUE_PUBLIC": str(public.resolve()), "LEAGUE_SIZE": str(checkpoint.size)}
    try:
        run_hook(command, public.parent, variables)
    except Unavailable as error:
        raise PushFailed(
            f"{error} The records are kept in {public}, and get no receipt until they are pushed. Mend that "
            "and repeat this. If the host has other records, never force or merge: use `league restore`."
        ) from None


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
