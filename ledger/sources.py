"""Where a published log is read from. A source may be hostile, so every read is bounded."""

import os
import stat
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ledger.errors import BadInput, Corrupt, Unavailable

PATIENCE_SECONDS = 30
SLOWEST_BYTES_PER_SECOND = 20_000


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
    def __init__(self, url: str) -> None:
        import httpx

        self.url = url.rstrip("/")
        self.client = httpx.Client(timeout=PATIENCE_SECONDS, follow_redirects=True)

    def read(self, path: str, limit: int) -> bytes | None:
        import httpx

        url, began, data = f"{self.url}/{path}", time.monotonic(), bytearray()
        try:
            with self.client.stream("GET", url, headers={"Accept-Encoding": "gzip"}) as reply:
                if reply.status_code in (404, 410):
                    return None
                if reply.status_code != 200:
                    raise Unavailable(f"{url} answered {reply.status_code}. Check the address, or try later.")
                if reply.headers.get("content-encoding", "identity") not in ("identity", "gzip"):
                    raise Unavailable(f"{url} is compressed in a way that was not asked for.")
                for chunk in reply.iter_bytes():
                    data += chunk
                    _check_size(path, len(data), limit)
                    if time.monotonic() - began > PATIENCE_SECONDS + len(data) / SLOWEST_BYTES_PER_SECOND:
                        raise Unavailable(f"{url} is arriving too slowly. Try later, or use a mirror.")
        except httpx.InvalidURL as error:
            raise BadInput(f"{self.url} is not a valid address: {error}.") from None
        except httpx.HTTPError as error:
            raise Unavailable(f"cannot fetch {url}: {error}. Check the address, or try later.") from None
        return bytes(data)

    def names(self, folder: str) -> list[str]:
        return []

    def close(self) -> None:
        self.client.close()


def _check_size(path: str, size: int, limit: int) -> int:
    if size > limit:
        raise Corrupt(f"{path} is larger than the {limit:,} bytes that it can rightly have")
    return size
