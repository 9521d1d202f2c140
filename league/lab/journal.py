"""One person's memory of every search: each proposal, each look at a holdout, and what leagues were told.

It is one SQLite file, so each row is written atomically. No trial is ever deleted.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock, Timeout

from league.config.paths import File
from league.errors import Refused, Unavailable
from league.runner.driver import Outcome
from ledger.codec import decode, encode
from ledger.disk import make_folder

Status = Literal["proposed", "scored", "failed", "invalid", "duplicate"]

_SCHEMA = """
create table if not exists searches (id text primary key, assets text, first int, last int);
create table if not exists trials (
    serial integer primary key, search text, number int, parent int, source text, status text, reason text,
    sharpe real, runs blob, unique (search, number));
create table if not exists reads (
    search text, budget int, assets text, first int, last int, primary key (search, budget));
create table if not exists winners (search text primary key, name text, bundle blob, crowned int);
create table if not exists carried (
    league blob, entrant text, number int, total int, through int, unique (league, entrant, number, through));
"""
_TRIAL = "number, parent, source, status, reason, sharpe"


class Trial(NamedTuple):
    """One proposal in a search, and what became of it.

    Attributes:
        number: Its place in the search, from 1, which is the seed program.
        parent: The number of the trial that it was made from.
        source: Its source code.
        status: What became of it, such as "scored", "invalid" or "failed".
        reason: Why it was not scored, if it was not.
        sharpe: Its annual Sharpe ratio before the holdout. None unless it was scored and took some risk.
    """

    number: int
    parent: int | None
    source: str
    status: Status
    reason: str = ""
    sharpe: float | None = None

    @property
    def name(self) -> str:
        """Its name on the search's board, such as "trial-7"."""
        return f"trial-{self.number}"


class Span(NamedTuple):
    """Some assets' bars, from one instant to another."""

    assets: Sequence[str]
    first: int
    last: int

    def row(self) -> tuple[str, int, int]:
        return json.dumps(self.assets), self.first, self.last


class Winner(NamedTuple):
    search: str
    name: str
    bundle: bytes
    crowned: bool


class Carried(NamedTuple):
    """A `trials-recorded` that was signed. It may or may not have reached its league."""

    number: int
    total: int
    """The entrant's recorded trials, once the league has taken it."""
    through: int
    """The serial number of the last trial that it covers."""


class Journal:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self._run = folder, database.execute

    @contextmanager
    def searching(self, search: str, span: Span) -> Iterator[None]:
        try:
            held = FileLock(self.folder / f".{search}.lock").acquire(timeout=0)
        except Timeout:
            raise Refused(f"search {search} is running in another process. Wait for it to end.") from None
        with held:
            self._run("insert or ignore into searches values (?, ?, ?, ?)", (search, *span.row()))
            yield

    def trials(self, search: str) -> list[Trial]:
        rows = self._run(f"select {_TRIAL} from trials where search = ? order by number", (search,))
        return [Trial(*row) for row in rows]

    def propose(self, search: str, trial: Trial) -> None:
        self._run(f"insert into trials (search, {_TRIAL}) values (?, ?, ?, ?, ?, ?, ?)", (search, *trial))

    def settle(self, search: str, trial: Trial, runs: Sequence[Outcome]) -> None:
        kept = zlib.compress(encode([[run.decisions, run.fault, run.reason, run.notes] for run in runs]))
        self._run(
            "update trials set status = ?, reason = ?, sharpe = ?, runs = ? where search = ? and number = ?",
            (trial.status, trial.reason, trial.sharpe, kept, search, trial.number),
        )

    def runs(self, search: str, trial: Trial) -> list[Outcome]:
        query = "select runs from trials where search = ? and number = ?"
        (kept,) = self._run(query, (search, trial.number)).fetchone()
        return [
            Outcome(1, list(decisions), fault, reason, notes=list(notes))
            for decisions, fault, reason, notes in decode(zlib.decompress(kept))
        ]

    def count(self) -> int:
        """Of all the trials of all the searches."""
        return int(self._run("select count(*) from trials").fetchone()[0])

    def read_holdout(self, search: str, budget: int, span: Span) -> int:
        """Note a read, and give the number of looks that these bars have had, this one included.

        A look is a read of a holdout that overlaps them, or a trial of a search that was fitted on them.
        """
        self._run("insert or ignore into reads values (?, ?, ?, ?, ?)", (search, budget, *span.row()))
        looks = self._run(
            """select assets, 1 from reads where first <= :last and last >= :first
            union all select assets, (select count(*) from trials where search = id)
            from searches where first <= :last and last >= :first""",
            {"first": span.first, "last": span.last},
        )
        return sum(count for assets, count in looks if set(json.loads(assets)) & set(span.assets))

    def keep_winner(self, winner: Winner) -> None:
        self._run("insert or replace into winners values (?, ?, ?, ?)", winner)

    def winners(self) -> list[Winner]:
        """The latest last."""
        return [Winner(*row) for row in self._run("select * from winners order by rowid")]

    def lineage(self, after: int) -> list[tuple[int, str, int, int | None, Status]]:
        query = "select serial, search, number, parent, status from trials where serial > ? order by serial"
        return self._run(query, (after,)).fetchall()

    def carried(self, league: bytes, entrant: str) -> list[Carried]:
        query = "select number, total, through from carried where league = ? and entrant = ?"
        return [Carried(*row) for row in self._run(query, (league, entrant))]

    def carry(self, league: bytes, entrant: str, carried: Carried) -> None:
        self._run("insert or replace into carried values (?, ?, ?, ?, ?)", (league, entrant, *carried))


@contextmanager
def open_journal(given: File | None) -> Iterator[Journal]:
    """By default it is in the home folder, so that changing directory forgets nothing."""
    folder = Path(given or os.environ.get("LEAGUE_JOURNAL") or Path.home() / ".forward-league" / "journal")
    make_folder(folder)
    path = folder / "journal.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
            database.executescript(_SCHEMA)
            yield Journal(folder, database)
    except sqlite3.Error as error:
        raise Unavailable(f"{path}: {error}. Mend or restore it: it holds the count of trials.") from None
