"""Where a published log is read from. A source may be hostile, so every read is bounded."""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from urllib.parse import urljoin, urlsplit

from ledger.errors import Corrupt, Unavailable
from ledger.request import Client, Reply, TooLarge, TooSlow

PATIENCE_SECONDS = 30
SLOWEST_BYTES_PER_SECOND = 20_000
MAX_REDIRECTS = 5
REDIRECTS = (301, 302, 303, 307, 308)
BINARY = "application/octet-stream"


class Source(Protocol):
    def read(self, path: str, limit: int) -> bytes | None:
        """The file at a path below the log's prefix, or None if there is none."""

    def names(self, folder: str) -> list[str]:
        """The names in a folder, where the source can list them."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Folder:
    root: Path

    def read(self, path: str, limit: int) -> bytes | None:
        try:
            file = self._inside(path)
            if not stat.S_ISREG((found := file.lstat()).st_mode):
                raise Corrupt(f"{path} is not a plain file")
            _check_size(path, found.st_size, limit)
            with file.open("rb") as opened:
                # The file may have been replaced since, by a publisher that is at work.
                size = _check_size(path, os.fstat(opened.fileno()).st_size, limit)
                return opened.read(size)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise Unavailable(f"cannot read {self.root / path}: {error.strerror}.") from None

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(each.name for each in self._inside(folder).iterdir())
        except OSError:
            return []

    def close(self) -> None:
        """A folder holds nothing open."""

    def _inside(self, path: str) -> Path:
        place = self.root
        for part in path.split("/"):
            place /= part
            if place.is_symlink():
                raise Corrupt(f"{path} goes through a link, and a published log holds only plain files")
        return place


class Web:
    """A host that may answer with too much, too slowly, for ever, or with a little that inflates to a lot."""

    def __init__(self, url: str, patience: float = PATIENCE_SECONDS) -> None:
        self.url = url.rstrip("/")
        self._client = Client(patience, slowest=SLOWEST_BYTES_PER_SECOND)

    def read(self, path: str, limit: int) -> bytes | None:
        url = f"{self.url}/{path}"
        for _ in range(MAX_REDIRECTS + 1):
            reply = self._exchange(url, None, path, limit)
            if reply.status == 200:
                return reply.body
            if reply.status in (404, 410):
                return None
            if reply.status not in REDIRECTS or "location" not in reply.headers:
                raise Unavailable(f"{url} answered {reply.status}. Check the address, or try later.")
            url = _redirected(url, reply.headers["location"])
        raise Unavailable(f"{self.url}/{path} redirects more than {MAX_REDIRECTS} times. Check the address.")

    def post(self, path: str, body: bytes, limit: int) -> Reply:
        """A redirect is not followed, so the body goes only where it was addressed."""
        return self._exchange(f"{self.url}/{path}", body, f"the reply to {path}", limit)

    def names(self, folder: str) -> list[str]:
        return []

    def close(self) -> None:
        self._client.close()

    def _exchange(self, url: str, body: bytes | None, name: str, limit: int) -> Reply:
        try:
            return self._client.request(url, body, {} if body is None else {"Content-Type": BINARY}, limit)
        except TooSlow:
            raise Unavailable(f"{url} is answering too slowly. Try later, or use a mirror.") from None
        except TooLarge:
            raise _too_large(name, limit) from None


def _redirected(url: str, location: str) -> str:
    """Plain HTTP is followed only within one site: no host may aim its readers at their own networks."""
    with suppress(ValueError):
        target = urljoin(url, location)
        old, new = urlsplit(url), urlsplit(target)
        if new.scheme == "https" or (new.scheme, new.netloc) == (old.scheme, old.netloc):
            return target
    raise Unavailable(
        f"{url} redirects to {location[:200]}, which is not HTTPS. Use it only if you trust it."
    )


def _check_size(path: str, size: int, limit: int) -> int:
    if size > limit:
        raise _too_large(path, limit)
    return size


def _too_large(name: str, limit: int) -> Corrupt:
    return Corrupt(f"{name} is larger than the {limit:,} bytes that it can rightly have")
