"""Sends `public/` to its host, and remembers the last checkpoint that has left the machine."""

from pathlib import Path

from league.config.settings import read_settings
from league.errors import Corrupt, Refused, Unavailable
from league.store.hooks import Command, read_command, run_command
from ledger.checkpoint import Checkpoint, parse_checkpoint
from ledger.disk import write_whole

LAST_PUBLISHED = "published.checkpoint"
"""In `private/`, where it shows a store or a copy that is older to be stale."""


class PushFailed(Unavailable):
    """The records are safe in this folder, but nothing may vouch for them yet."""


def push_command(folder: Path) -> Command | None:
    table = read_settings(folder, "publish")
    table.check_keys({"publish": ("push", "timeout")})
    return read_command(table, "push", "the push command")


def push(command: Command, public: Path, checkpoint: Checkpoint) -> None:
    variables = {"LEAGUE_PUBLIC": str(public.resolve()), "LEAGUE_SIZE": str(checkpoint.size)}
    try:
        run_command(command, public.parent, variables)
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
    write_whole(private / LAST_PUBLISHED, checkpoint.note.encode(), scratch=private.parent)
