"""Where a published log is read from. A source may be hostile, so every read is bounded."""

import os
import stat
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol
from urllib.parse import urljoin, urlsplit

from ledger.errors import BadInput, Corrupt, Unavailable

if TYPE_CHECKING:
    from ssl import SSLContext

PATIENCE_SECONDS = 30
SLOWEST_BYTES_PER_SECOND = 20_000
MAX_REDIRECTS = 5
REDIRECTS = (301, 302, 303, 307, 308)
BINARY = "application/octet-stream"
_PIECE_BYTES = 2**16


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


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Web:
    """A host that may answer with too much, too slowly, for ever, or with a little that inflates to a lot."""

    def __init__(self, url: str, patience: float = PATIENCE_SECONDS) -> None:
        import httpx

        self.url, self._patience = url.rstrip("/"), patience
        self._client = httpx.Client(timeout=patience, verify=_trust(), headers={"Accept-Encoding": "gzip"})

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
        """httpx limits each wait and not their sum, so it runs in a thread that can be left behind."""
        import httpx

        pace = _Pace(time.monotonic() + self._patience)
        pace.allow(len(body or b""))
        outcome: Future[Reply] = Future()

        def work() -> None:
            try:
                outcome.set_result(self._fetch(url, body, name, limit, pace))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        try:
            while not outcome.done():
                wait([outcome], pace.left())
            return outcome.result()
        except (TimeoutError, httpx.TimeoutException):
            raise Unavailable(f"{url} is answering too slowly. Try later, or use a mirror.") from None
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError, OverflowError) as error:
            raise BadInput(f"{self.url} is not a valid address: {str(error).rstrip('.')}.") from None
        except (httpx.HTTPError, zlib.error) as error:
            cause = str(error).rstrip(".")
            raise Unavailable(f"cannot fetch {url}: {cause}. Check the address, or try later.") from None

    def _fetch(self, url: str, body: bytes | None, name: str, limit: int, pace: "_Pace") -> Reply:
        method, headers = ("GET", {}) if body is None else ("POST", {"Content-Type": BINARY})
        with self._client.stream(method, url, content=body, headers=headers) as reply:
            chunks = pace.follow(reply.iter_raw())
            encoding = reply.headers.get("content-encoding", "identity").lower()
            if reply.status_code != 200:
                return Reply(reply.status_code, reply.headers, _start_of(chunks, encoding))
            if encoding not in ("identity", "gzip"):
                raise Unavailable(f"{url} is compressed in a way that was not asked for.")
            data = bytearray()
            for chunk in _inflate(chunks, name, limit) if encoding == "gzip" else chunks:
                data += chunk
                _check_size(name, len(data), limit)
            return Reply(200, reply.headers, bytes(data))


@dataclass
class _Pace:
    """When to give up. Each byte on the wire buys a little more time."""

    until: float

    def allow(self, size: int) -> None:
        self.until += size / SLOWEST_BYTES_PER_SECOND

    def left(self) -> float:
        if (left := self.until - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    def follow(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.allow(len(chunk))
            self.left()
            yield chunk


def _inflate(chunks: Iterable[bytes], name: str, limit: int) -> Iterator[bytes]:
    """In small pieces, so that the caller can stop. Input that inflates to nothing is bounded too."""
    inflater, taken = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS), 0
    for chunk in chunks:
        taken += len(chunk)
        _check_size(name, taken // 2 - _PIECE_BYTES, limit)
        rest = chunk
        while piece := inflater.decompress(rest, _PIECE_BYTES):
            yield piece
            rest = inflater.unconsumed_tail
    if not inflater.eof or inflater.unused_data:
        raise zlib.error("it is not one whole gzip stream")


def _start_of(chunks: Iterable[bytes], encoding: str) -> bytes:
    """Enough of an error's body to hold its reason."""
    data = b""
    for chunk in _inflate(chunks, "an error page", _PIECE_BYTES) if encoding == "gzip" else chunks:
        if len(data := data + chunk) >= _PIECE_BYTES:
            break
    return data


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


@cache
def _trust() -> "SSLContext":
    """Loading the certificates takes longer than a whole commit, so it is done once."""
    import httpx

    return httpx.create_ssl_context()


def _check_size(path: str, size: int, limit: int) -> int:
    if size > limit:
        raise Corrupt(f"{path} is larger than the {limit:,} bytes that it can rightly have")
    return size
