"""The site's folder, and what is remembered of it so that the next publication costs only what is new.

The memory is a cache. Without it, or after an upgrade, every page is made again. `verify` never reads it.
"""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from pydantic import BaseModel, ValidationError

from league.auditor import duties
from league.config.settings import SiteSettings
from league.reader import (
    carried,
    cautions,
    chains,
    owners,
    private,
    sentences,
    settling,
    standings,
    terms,
    yardstick,
)
from league.reader.replay import Snapshot
from league.site import app, paths
from league.site.rendering import Batches, Folder, Page, plain_errors
from league.views import render
from league.views.caution import Caution
from ledger.disk import has_changed
from ledger.hashing import blob_digest
from ledger.workers import spare_cores, workers
from scoring import words

MEMORY = "site.json"
PARALLEL_FROM = 300
"""Fewer personal pages than this are made sooner than processes start."""

_DRAFT = ".site.part"
_HERE = Path(__file__).parent
_WORDING = (
    carried,
    cautions,
    chains,
    duties,
    owners,
    private,
    sentences,
    settling,
    standings,
    terms,
    words,
    yardstick,
)


class Job(NamedTuple):
    """How the site is to be written."""

    site: SiteSettings = SiteSettings()
    scratch: Path | None = None
    """Where drafts wait, on the same disk. A push may be reading the site's own folder meanwhile."""
    only_news: bool = False
    """Whether an entry's or an entrant's page can wait, if it exists and no new record names it."""
    pause: Callable[[], None] = lambda: None
    """Is called before each page, to let more urgent work go first."""


class Signing(NamedTuple):
    """A signed board, as lists of boards show it."""

    record: int
    time: int
    digest: str
    through_round: int
    final: bool
    restates: str | None
    """Only on the board that replaced this one. Later boards name it too, but replace nothing."""


class Download(NamedTuple):
    """A release of prices, or a correction."""

    record: int
    first: int
    last: int
    digest: str
    corrects: bool


class Line(NamedTuple):
    """A record, as the timeline shows it."""

    record: int
    time: int
    kind: str
    season: str | None
    entry: str | None
    sentence: str
    notable: bool


class Doubts(NamedTuple):
    """A season's cautions, as they were last found."""

    basis: str
    """A digest of all that they can change with."""
    cautions: tuple[Caution, ...]
    expires: int | None
    """When its pages go out of date, unless they are replaced. None if they never do, or have already."""

    def about(self, entry: str) -> list[Caution]:
        return [each for each in self.cautions if each.concerns(entry)]


class Memory(BaseModel):
    maker: str
    size: int = 0
    head: str = ""
    """How many records have been read, and the hash of the last."""
    boards: dict[str, list[Signing]] = {}
    downloads: dict[str, list[Download]] = {}
    notable: list[Line] = []
    days: list[int] = []
    """The time of each log page's first record."""
    contested: dict[str, bool] = {}
    """By season, whether an e-value is large enough that other seasons decide if it is a discovery."""
    changed_at: dict[str, int] = {}
    """By season, the last of its records that may have changed a caution or a curve."""
    carried_from: dict[str, list[str]] = {}
    """By season, those from which its entries carry evidence."""
    doubts: dict[str, Doubts] = {}
    times: dict[str, str] = {}
    """By season, a digest of which of its deadlines had passed."""
    unfinished: list[str] = []
    """The seasons in which pages may have been left to wait."""
    pages: dict[str, str] = {}
    """By path, a digest of all that the page was made from."""
    sums: dict[str, int] = {}
    """By path, a checksum of the file."""
    own_sum: int = 0
    """Of all the rest."""

    def checksum(self) -> int:
        return crc32(self.model_dump_json(exclude={"own_sum"}).encode())


class Pages(ExitStack):
    """Its `with` block stops any processes that it started."""

    def __init__(self, folder: Path, snapshot: Snapshot, changed_since: float, job: Job) -> None:
        super().__init__()
        self.folder, self.league, self.job = folder, snapshot.state.league, job
        self._files = Folder(folder, (job.scratch or folder) / _DRAFT)
        self._batches: Batches | None = None
        self._personal = 0
        self.site, self.has_app = job.site, app.shipped_app() is not None
        # Any page may show the operator's words, so all are made again when those change.
        maker = digest_of(_maker(), self.site, self.has_app)
        self.memory, remembered_at = _recall(folder / MEMORY, snapshot, maker)
        self.news: set[str] = set()
        """The pages of the entries and entrants that new records name."""
        # The memory is written last, so a newer page was edited, or left by a publisher that was stopped.
        self.spoilt = {
            path for path in self.memory.pages if not _is_as_old(f"{folder}/{path}", remembered_at)
        }
        self.damaged = [
            path
            for path, known in self.memory.sums.items()
            if has_changed(file := folder / path, changed_since) and _checksum(file) != known
        ]
        self.spoilt |= self.memory.pages.keys() & self.damaged
        for path in self.spoilt:
            del self.memory.pages[path]

    def can_wait(self, path: str) -> bool:
        is_old = path in self.memory.pages and path not in self.news
        return self.job.only_news and is_old and paths.is_personal(path)

    def is_due(self, path: str, *basis: object) -> bool:
        """Whether a page must be made, given all that it can change with. The caller must then make it."""
        if self.can_wait(path):
            return False
        key = digest_of(*basis)
        due, self.memory.pages[path] = self.memory.pages.get(path) != key, key
        if due and not self.job.only_news and paths.is_personal(path):
            self._personal += 1
            if self._personal == PARALLEL_FROM and spare_cores():
                pool = self.enter_context(workers(spare_cores(), "writing the site"))
                self._batches = Batches(self._files, pool)
        return due

    def make(self, path: str, template: str, **values: Any) -> None:
        self.job.pause()
        frame = {"league": self.league, "site": self.site, "has_app": self.has_app}
        page = Page(path, template, frame | values)
        if self._batches and paths.is_personal(path):
            self._batches.add(page)
        else:
            self.memory.sums |= self._files.render([page])

    def write(self, path: str, content: str | bytes) -> None:
        self.memory.sums[path] = self._files.write(path, content)

    def remember(self) -> None:
        if self._batches:
            self.memory.sums |= self._batches.finish()
        self.memory.pages = dict(sorted(self.memory.pages.items()))
        gone = self.spoilt - self.memory.pages.keys()
        self.memory.sums = {path: each for path, each in sorted(self.memory.sums.items()) if path not in gone}
        self.memory.own_sum = self.memory.checksum()
        self._files.write(MEMORY, self.memory.model_dump_json(indent=0))
        if self.spoilt:
            with plain_errors(self.folder / MEMORY):
                (self.folder / MEMORY).touch()


def digest_of(*basis: object) -> str:
    return blob_digest(repr(basis).encode()).hex()[:16]


def _recall(file: Path, snapshot: Snapshot, maker: str) -> tuple[Memory, int]:
    try:
        memory, at = Memory.model_validate_json(file.read_bytes()), file.stat().st_mtime_ns
    except (OSError, ValidationError):
        return Memory(maker=maker), 0
    if memory.own_sum != memory.checksum():
        return Memory(maker=maker), 0
    is_ours = (
        0 < memory.size <= snapshot.head.size and snapshot.record(memory.size - 1).hash.hex() == memory.head
    )
    return (memory, at) if is_ours and memory.maker == maker else (Memory(maker=maker), 0)


def _checksum(file: Path) -> int | None:
    try:
        return crc32(file.read_bytes())
    except OSError:
        return None


def _is_as_old(file: str, time: int) -> bool:
    try:
        return Path(file).stat().st_mtime_ns <= time
    except OSError:
        return False


@cache
def _maker() -> str:
    """A digest of the code and the templates that make pages."""
    patterns = ("*.py", "templates/*", "assets/*")
    files = [
        file for folder in (_HERE, render.HERE) for each in patterns for file in sorted(folder.glob(each))
    ]
    files += [Path(str(module.__file__)) for module in _WORDING]
    return blob_digest(b"".join(file.read_bytes() for file in files)).hex()[:16]
