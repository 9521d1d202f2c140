"""Sends `public/` to its hosts: a folder, a git repository, or whatever the operator's command reaches.

The built-in pushes write the log from the store, as it is written to `public/`: each file whole, and the
checkpoint after all that it names. Pages and receipts speak of the checkpoint, so they follow it.
"""

import filecmp
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from league.config.settings import PublishSettings
from league.errors import Corrupt, Refused, Unavailable
from league.reader.location import PUBLIC
from league.store.folder import CACHE, LOCK, PRIVATE
from league.store.hooks import Hook, run_hook
from league.store.parcel_file import receipt_path, refusal_path
from ledger.checkpoint import Checkpoint
from ledger.disk import make_folder, sweep_drafts, write_atomic
from ledger.publisher import LOG_FOLDERS, mend_log, write_log
from ledger.store import Store
from ledger.tiles import CHECKPOINT

_TURN = f"{PRIVATE}/.push.lock"
_CLONE = f"{CACHE}/git"
_GIT_OPTIONS = (
    "core.autocrlf=false",
    "core.symlinks=false",
    "gc.autoDetach=false",
    "commit.gpgSign=false",
    "user.name=forward-league",
    "user.email=league@invalid",
)


class Push(NamedTuple):
    """Its caller holds the lock on the operator's folder."""

    folder: Path
    log: Store
    checkpoint: Checkpoint
    settings: PublishSettings
    changed_since: float | None
    """None sends only the log's new files. A time also sends the rest of `public/`, and mends the log."""

    def run(self) -> None:
        if self.settings.folder:
            self._to_folder(self.folder / Path(self.settings.folder).expanduser())
        if self.settings.git:
            self._to_git()
        if self.settings.push:
            public = str((self.folder / PUBLIC).resolve())
            variables = {"LEAGUE_PUBLIC": public, "LEAGUE_SIZE": str(self.checkpoint.size)}
            self._run("the push command", self.settings.push, variables)

    def _to_folder(self, host: Path) -> None:
        if not host.is_dir():  # It is never made, since it may be a disk that is not mounted.
            raise Unavailable(f"{host}, the folder under [publish], does not exist. Make it, or mount it.")
        public = (self.folder / PUBLIC).resolve()
        if host.resolve().is_relative_to(public) or public.is_relative_to(host.resolve()):
            raise Unavailable(f"{host}, the folder under [publish], overlaps {public}. Name another.")
        try:
            with FileLock(host / LOCK, timeout=self.settings.timeout):
                self._write(host, str(host))
        except Timeout:
            raise Unavailable(f"another push is still writing to {host}.") from None

    def _write(self, host: Path, name: str) -> None:
        is_first = not (host / CHECKPOINT).exists()
        if is_first and (host / "index.html").exists() and not (host / LOG_FOLDERS[0]).exists():
            raise Unavailable(f"{name} holds another site, which would be overwritten. Name an empty one.")
        sweep_drafts(host, time.time())
        try:
            write_log(self.log, host, self.checkpoint, scratch=host)
        except Corrupt as error:
            raise Unavailable(f"{name} is damaged: {error}. Delete that file there.") from None
        except Refused:
            raise Unavailable(f"{name} has records that this league lacks, so it was left alone.") from None
        if self.changed_since is not None:
            mend_log(self.log, host, self.checkpoint.size, self.changed_since, scratch=host)
        if self.changed_since is not None or is_first:
            _copy_the_rest(self.folder / PUBLIC, host)

    def _to_git(self) -> None:
        """One commit on top of the branch as it is now, which git refuses if the branch has moved since."""
        remote, branch = self.settings.git, f"refs/heads/{self.settings.branch}"
        listed = self._git("ls-remote", "--", remote, branch)
        exists, clone = branch.encode() in listed.split(), self.folder / _CLONE
        with self._using(clone, is_fresh=not exists):
            if exists:
                self._git("fetch", "--quiet", "--depth=1", "--no-tags", "--", remote, branch)
                self._git("reset", "--quiet", "--hard", "FETCH_HEAD")
                self._git("clean", "-qffdx")
            self._write(clone, f"the branch {self.settings.branch}")
            self._git("add", "--all", "--force")
            if not self._git("status", "--porcelain"):
                return
            self._git("commit", "--quiet", "--no-verify", "-m", f"Publish {self.checkpoint.size} records")
        self._git("push", "--quiet", "--", remote, f"HEAD:{branch}")

    @contextmanager
    def _using(self, clone: Path, *, is_fresh: bool) -> Iterator[None]:
        """A git that was stopped leaves lock files, so the clone is used again only after a clean finish."""
        finished = clone / ".git/league-finished"
        if is_fresh or not finished.exists():
            shutil.rmtree(clone, ignore_errors=True)
            make_folder(clone)
            self._git("init", "--quiet")
        finished.unlink(missing_ok=True)
        yield
        finished.touch()

    def _git(self, *words: str) -> bytes:
        """It runs in the operator's folder, from which a relative path to the repository starts."""
        clone = (self.folder / _CLONE).resolve()
        variables = {
            "GIT_DIR": str(clone / ".git"),
            "GIT_WORK_TREE": str(clone),
            "GIT_INDEX_FILE": str(clone / ".git/index"),
            "GIT_TERMINAL_PROMPT": "0",
        }
        options = (word for option in _GIT_OPTIONS for word in ("-c", option))
        return self._run(f"git {words[0]}", ("git", *options, *words), variables)

    def _run(self, name: str, words: str | tuple[str, ...], variables: dict[str, str]) -> bytes:
        hook = Hook(name, words, self.settings.timeout)
        return run_hook(hook, self.folder, variables, turn=self.folder / _TURN)


def _copy_the_rest(public: Path, host: Path) -> None:
    """Files that only the host has are its owner's, such as CNAME, and stay."""
    filecmp.clear_cache()
    for root, folders, names in os.walk(public):
        folders[:] = sorted(set(folders) - {".git", *(LOG_FOLDERS if root == str(public) else ())})
        for name in sorted(names):
            file = Path(root, name)
            there = host / file.relative_to(public)
            if name in (CHECKPOINT, LOCK) or name.endswith(".part") or file.is_symlink():
                continue
            if not (there.is_file() and filecmp.cmp(file, there)):
                write_atomic(there, file.read_bytes(), scratch=host)
                with suppress(OSError):  # With the same time, the next comparison need not read it.
                    os.utime(there, ns=(file.stat().st_atime_ns, file.stat().st_mtime_ns))
    for refusal in host.glob(refusal_path("*")):
        if (public / receipt_path(refusal.name.partition(".")[0])).exists():
            refusal.unlink()
