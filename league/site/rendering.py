"""Turns templates into files. The pages of a large season are shared out among the cores."""

import pickle
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from jinja2 import Environment

from league.errors import Unavailable
from league.protocol.values import show_rounds, show_time
from league.site import about, paths, rules
from league.views import render
from ledger.tiles import blob_path
from ledger.workers import spare_cores

_BATCH = 40


class Page(NamedTuple):
    path: str
    template: str
    values: Mapping[str, Any]


class Folder(NamedTuple):
    """Where files go, and where each waits until it is whole. No two writers may share a draft."""

    root: Path
    draft: Path

    def render(self, pages: Sequence[Page]) -> dict[str, int]:
        """Gives each file's checksum, by path."""
        sums = {}
        for path, template, values in pages:
            text = _environment().get_template(template).render(values, root=paths.root_from(path))
            sums[path] = self.write(path, text)
        return sums

    def write(self, path: str, content: str | bytes) -> int:
        """Gives its checksum. A file that has these bytes already is left alone."""
        file, data = self.root / path, content.encode() if isinstance(content, str) else content
        with plain_errors(file):
            if not file.is_file():
                file.parent.mkdir(parents=True, exist_ok=True)
            elif file.stat().st_size == len(data) and file.read_bytes() == data:
                return crc32(data)
            self.draft.write_bytes(data)
            self.draft.replace(file)
        return crc32(data)


class Batches:
    """Hands pages to other processes. This one renders any batch that they have no room for."""

    def __init__(self, folder: Folder, pool: Executor) -> None:
        self._folder, self._pool = folder, pool
        slots = range(2 * spare_cores())
        self._free = [folder._replace(draft=folder.draft.with_suffix(f".{slot}.part")) for slot in slots]
        self._sent: deque[tuple[Future[dict[str, int]], Folder]] = deque()
        self._batch: list[Page] = []
        self._sums: dict[str, int] = {}
        for _ in range(spare_cores()):
            pool.submit(folder.render, [])  # So that they start, and import this module.

    def add(self, page: Page) -> None:
        """Its values must be fit to pickle, and must not change afterwards."""
        self._batch.append(page)
        if len(self._batch) < _BATCH:
            return
        batch, self._batch = self._batch, []
        while self._sent and self._sent[0][0].done():
            self._collect()
        if self._free:
            folder = self._free.pop()
            self._sent.append((self._pool.submit(_render, folder, pickle.dumps(batch)), folder))
        else:
            self._sums |= self._folder.render(batch)

    def finish(self) -> dict[str, int]:
        """Gives the checksum of every page that was added, once all are written."""
        self._sums |= self._folder.render(self._batch)
        while self._sent:
            self._collect()
        return self._sums

    def _collect(self) -> None:
        sums, folder = self._sent.popleft()
        self._sums |= sums.result()
        self._free.append(folder)


def _render(folder: Folder, batch: bytes) -> dict[str, int]:
    """The pool's own pickler is several times slower. These bytes come from the process that started this."""
    return folder.render(pickle.loads(batch))


@cache
def _environment() -> Environment:
    environment = render.environment(Path(__file__).parent / "templates")
    environment.globals |= {
        "paths": paths,
        "called": about.called,
        "byline": about.byline,
        "pace_note": rules.pace_note,
    }
    environment.filters |= {
        "blob_path": blob_path,
        "iso": show_time,
        "rounds": show_rounds,
    }
    return environment


@contextmanager
def plain_errors(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(
            f"the log is published, but {file} cannot be written: {error.strerror}. "
            "Mend that, then publish again."
        ) from None
